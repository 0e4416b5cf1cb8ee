//! Which rewritten nests are worth the compiler's time, under [`Options::sparing`].
//!
//! A compiler spends more on the new code for one nest than on a typical source file. So a nest is
//! kept if it gains an order of magnitude, if its whole file gains well, or if it does heavy work and
//! its whole function gains well (Amdahl's law).
//!
//! Work is judged by depth alone, as if every loop had the same length.

use std::collections::BTreeMap;

use motzkin_ir::{Function, FunctionId, Program, Span, Stmt, StmtKind};
use motzkin_schedule::Options;
use motzkin_scop::{Scop, Storage};

use crate::{pipeline::Candidate, steering::covers};

/// The gain from which any nest is kept.
const GREAT_GAIN: f64 = 10.0;
/// The gain of a function or a file that counts as good.
const GOOD_GAIN: f64 = 2.0;
/// The iterations that a loop is taken to have.
const N_ITERATIONS: f64 = 100.0;

/// Whether the user leaves it to us to spare the compiler this nest.
pub(crate) fn applies(options: &Options) -> bool {
    options.sparing && !options.always && options.tile_sizes.is_empty()
}

/// The loops within each other that a nest must have to be worth trying under these options.
pub fn least_depth(options: &Options) -> usize {
    if applies(options) { 2 } else { 1 }
}

/// The most loops around a statement.
pub(crate) fn depth(scop: &Scop) -> usize {
    scop.statements.iter().map(|it| it.counters.len()).max().unwrap_or(0)
}

/// A nest that has new code.
struct Gainer<'a> {
    /// Its position among the candidates.
    position: usize,
    scop: &'a Scop,
    gain: f64,
    is_spared: bool,
    /// The loops of its function around it.
    n_outer: usize,
    /// The weight of the loops in its text.
    work: f64,
}

/// The positions of the candidates that are better left alone, given the gain of each that has one.
pub(crate) fn minor(
    program: &Program,
    candidates: &[Candidate],
    gains: &[Option<f64>],
) -> Vec<usize> {
    let mut by_function = BTreeMap::<FunctionId, Vec<Gainer>>::new();
    for (position, candidate) in candidates.iter().enumerate() {
        if let (Ok((region, options)), Some(gain)) = (&candidate.work, gains[position]) {
            let (scop, is_spared) = (&region.scop, applies(options));
            let gainer = Gainer { position, scop, gain, is_spared, n_outer: 0, work: 0.0 };
            by_function.entry(candidate.function).or_default().push(gainer);
        }
    }
    let mut minor = Vec::new();
    if !by_function.values().flatten().any(|it| it.is_spared) {
        return minor;
    }
    let (mut file_before, mut file_after) = (0.0, 0.0);
    for (id, function) in program.functions.iter_enumerated().filter(|it| it.1.span.file == 0) {
        let mut gainers = by_function.remove(&id).unwrap_or_default();
        let (before, after) = work_of(function, &mut gainers);
        (file_before, file_after) = (file_before + before, file_after + after);
        let pays =
            |it: &Gainer| it.gain >= GREAT_GAIN || (it.is_heavy() && before >= GOOD_GAIN * after);
        minor.extend(gainers.iter().filter(|it| it.is_spared && !pays(it)).map(|it| it.position));
    }
    if file_before >= GOOD_GAIN * file_after { Vec::new() } else { minor }
}

impl Gainer<'_> {
    /// Whether it does more than pass once over its data, which takes at most as long as making that.
    fn is_heavy(&self) -> bool {
        let arrays =
            self.scop.arrays.iter().filter(|it| matches!(it.storage, Storage::Memory { .. }));
        let rank = arrays.map(|it| it.n_dims).max().unwrap_or(0);
        self.n_outer + depth(self.scop) > rank.min(2)
    }
}

/// The work of a function as it is, and with the new code of all its `gainers`.
fn work_of(function: &Function, gainers: &mut [Gainer]) -> (f64, f64) {
    let rest = weigh(&function.body, 0, gainers);
    // The loops of an inlined function are not in the text.
    let work = |it: &Gainer| it.work.max(weight(it.n_outer + depth(it.scop)));
    let before: f64 = gainers.iter().map(work).sum();
    let after: f64 = gainers.iter().map(|it| work(it) / it.gain).sum();
    (rest + before, rest + after)
}

/// Adds the weight of each loop in `block` to its gainer, and returns that of the other loops.
fn weigh(block: &[Stmt], n_outer: usize, gainers: &mut [Gainer]) -> f64 {
    let mut rest = 0.0;
    for stmt in block {
        let is_own =
            |span: Span| matches!(stmt.kind, StmtKind::Fragment(_)) && covers(span, stmt.span);
        if let Some(gainer) = gainers.iter_mut().find(|it| is_own(it.scop.span)) {
            gainer.n_outer = n_outer;
            gainer.work += weigh(std::slice::from_ref(stmt), n_outer, &mut []);
            continue;
        }
        let is_loop = matches!(stmt.kind, StmtKind::Loop(_));
        let n_around = n_outer + usize::from(is_loop);
        rest += if is_loop { weight(n_around) } else { 0.0 };
        rest += stmt.blocks().into_iter().map(|it| weigh(it, n_around, gainers)).sum::<f64>();
    }
    rest
}

fn weight(depth: usize) -> f64 {
    N_ITERATIONS.powi(depth as i32)
}
