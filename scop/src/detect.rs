//! The search for maximal regions.
//!
//! A run of statements is tried as a whole. If that fails, each is tried alone, and the runs
//! between those that fail are tried, and halved until they succeed. A statement that fails alone
//! is searched for inner regions. So each statement is modelled a number of times that is bounded
//! by its depth and by the logarithm of [`MAX_NESTS`].

use alloc::{collections::BTreeSet, vec::Vec};
use core::cell::OnceCell;

use index_vec::IndexVec;
use motzkin_ir::{
    Fragment, FragmentId, Function, FunctionId, Live, Liveness, LoopOrigin, Program, Span, Stmt,
    StmtKind,
    normal::{Node, Normal},
};
use motzkin_presburger::Budget;

use crate::{Reason, Region, Rejection, build};

/// The most nests in one region. Later stages take more than linear time in them.
const MAX_NESTS: usize = 32;

/// The steps that failed attempts may waste on one outermost nest, or on joining one run of nests,
/// unless the caller has a budget. An attempt gets what remains of them.
const STEPS_FOR_A_NEST: u64 = 1_000_000;

/// What an attempt gets when those are gone, so that simple inner loops are still found.
const LEAST_STEPS: u64 = 20_000;

/// The most statements without loops between two nests of one region.
const MAX_GAP: usize = 32;

/// The maximal regions of a function and the nests that are refused, in source order.
///
/// A nest has at least `least_depth` loops within each other, and a refused one comes before what
/// is found inside it. A budget that is given covers the whole function; without one, each
/// outermost nest has a limit of its own.
pub fn detect<'b>(
    program: &Program,
    function: FunctionId,
    least_depth: usize,
    budget: impl Into<Option<&'b Budget>>,
) -> Vec<Result<Region, Rejection>> {
    let source = &program.functions[function];
    let mut loops = Loops::new(program, least_depth.max(1));
    if loops.mark(&source.body, 0) < loops.least_depth {
        return Vec::new();
    }
    let liveness = OnceCell::new();
    let (budget, arguments) = (budget.into(), unchanged_arguments(source));
    let mut search = Search {
        program,
        function,
        budget,
        loops,
        liveness,
        arguments,
        found: Vec::new(),
        steps_left: STEPS_FOR_A_NEST,
        depth: 0,
    };
    search.block(&source.body);
    search.found
}

/// The parameters that a function never assigns.
fn unchanged_arguments(function: &Function) -> Live {
    let mut arguments: Live = function.parameters.iter().copied().collect();
    for stmt in &function.body {
        stmt.visit(&mut |stmt| match &stmt.kind {
            StmtKind::Opaque(opaque) => {
                opaque.mentions.iter().for_each(|var| _ = arguments.remove(var))
            }
            _ => _ = stmt.target().map(|var| arguments.remove(&var)),
        });
    }
    arguments
}

/// Which fragments hold enough loops, themselves or in a function that they call.
struct Loops<'a> {
    program: &'a Program,
    least_depth: usize,
    /// The most loops within each other in a call of each function, as far as that is known.
    depths: IndexVec<FunctionId, Option<usize>>,
    nests: BTreeSet<FragmentId>,
}

impl<'a> Loops<'a> {
    /// Loops below this many calls are not looked for.
    const MAX_CALLS: usize = 4;

    fn new(program: &'a Program, least_depth: usize) -> Self {
        let depths = program.functions.iter().map(|_| None).collect();
        Self { program, least_depth, depths, nests: BTreeSet::new() }
    }

    /// Notes the nests in `block`, and returns the most loops within each other that it has.
    fn mark(&mut self, block: &[Stmt], n_calls: usize) -> usize {
        let mut depth = 0;
        for stmt in block {
            let blocks = stmt.blocks().into_iter();
            let inside = blocks.map(|block| self.mark(block, n_calls)).max().unwrap_or(0);
            depth = depth.max(match &stmt.kind {
                StmtKind::Loop(it) => inside + usize::from(it.origin == LoopOrigin::Source),
                StmtKind::Call { function, .. } => self.callee(*function, n_calls + 1),
                StmtKind::Fragment(fragment) if inside >= self.least_depth => {
                    self.nests.insert(fragment.id);
                    inside
                }
                _ => inside,
            });
        }
        depth
    }

    fn callee(&mut self, function: FunctionId, n_calls: usize) -> usize {
        if self.depths[function].is_none() && n_calls <= Self::MAX_CALLS {
            self.depths[function] = Some(0);
            let depth = self.mark(&self.program.functions[function].body, n_calls);
            self.depths[function] = Some(depth);
        }
        self.depths[function].unwrap_or(0)
    }

    fn is_nest(&self, stmt: &Stmt) -> bool {
        fragment(stmt).is_some_and(|fragment| self.nests.contains(&fragment.id))
    }

    /// Whether a fragment that is refused for `reason` is a nest to the user: a loop, or a call of
    /// code that is nothing but loops and arithmetic. A block or branch around some is none.
    fn is_direct(&self, stmt: &Stmt, reason: &Reason) -> bool {
        stmt.blocks().into_iter().flatten().any(|inner| match &inner.kind {
            StmtKind::Loop(it) => it.origin == LoopOrigin::Source,
            StmtKind::Call { function, .. } => {
                self.depths[*function] > Some(0) && !matches!(reason, Reason::Obstacle(_))
            }
            _ => false,
        })
    }
}

fn fragment(stmt: &Stmt) -> Option<&Fragment> {
    match &stmt.kind {
        StmtKind::Fragment(fragment) => Some(fragment),
        _ => None,
    }
}

/// A loop that is not counted and has none around it. No model holds one.
fn irregular_outermost(node: &Node) -> Option<&Node> {
    match node {
        Node::If(_, then, otherwise, _) => {
            then.iter().chain(otherwise).find_map(irregular_outermost)
        }
        _ => matches!(node, Node::Irregular(..)).then_some(node),
    }
}

struct Search<'a> {
    program: &'a Program,
    function: FunctionId,
    budget: Option<&'a Budget>,
    loops: Loops<'a>,
    /// Most loops are refused before it is needed.
    liveness: OnceCell<Liveness>,
    arguments: Live,
    found: Vec<Result<Region, Rejection>>,
    steps_left: u64,
    /// How many refused nests lie around the search.
    depth: usize,
}

impl Search<'_> {
    fn block(&mut self, block: &[Stmt]) {
        // The positions of the nests in the current run.
        let mut nests: Vec<usize> = Vec::new();
        for (position, stmt) in block.iter().enumerate() {
            let joins = fragment(stmt).is_some_and(|fragment| fragment.joins_previous)
                && nests.len() < MAX_NESTS
                && nests.last().is_some_and(|last| position - last <= MAX_GAP);
            if !joins {
                self.run(block, &core::mem::take(&mut nests));
            }
            if self.loops.is_nest(stmt) {
                nests.push(position);
            } else if fragment(stmt).is_none() {
                self.look_inside(stmt);
            }
        }
        self.run(block, &nests);
    }

    fn look_inside(&mut self, stmt: &Stmt) {
        stmt.blocks().into_iter().for_each(|block| self.block(block));
    }

    fn run(&mut self, block: &[Stmt], nests: &[usize]) {
        self.renew_steps();
        if let [first, .., last] = *nests
            && let Ok(region) = self.model(&block[first..=last])
        {
            return self.found.push(Ok(region));
        }
        let mut good = Vec::new();
        for &position in nests {
            let nest = &block[position];
            self.renew_steps();
            match self.model(core::slice::from_ref(nest)) {
                Ok(region) => good.push((position, region)),
                Err((reason, span)) => {
                    let steps_left = self.steps_left;
                    self.renew_steps();
                    self.join(block, core::mem::take(&mut good));
                    self.steps_left = self.steps_left.min(steps_left);
                    let is_direct = self.loops.is_direct(nest, &reason);
                    if is_direct {
                        let span = if span == Span::default() { nest.span } else { span };
                        self.found.push(Err(Rejection { nest: nest.span, span, reason }));
                    }
                    self.depth += usize::from(is_direct);
                    self.look_inside(nest);
                    self.depth -= usize::from(is_direct);
                }
            }
        }
        self.renew_steps();
        self.join(block, good);
    }

    fn renew_steps(&mut self) {
        if self.depth == 0 {
            self.steps_left = STEPS_FOR_A_NEST;
        }
    }

    /// Reports neighbouring nests that each have a model, in as few regions as it finds.
    fn join(&mut self, block: &[Stmt], mut nests: Vec<(usize, Region)>) {
        let [(first, _), .., (last, _)] = nests[..] else {
            return self.found.extend(nests.pop().map(|(_, region)| Ok(region)));
        };
        if let Ok(region) = self.model(&block[first..=last]) {
            return self.found.push(Ok(region));
        }
        // The likeliest culprit is a statement between two nests that no region can hold.
        let is_barrier = |pair: &[(usize, Region)]| {
            let between = &block[pair[0].0 + 1..pair[1].0];
            !between.is_empty() && Normal::of(self.program, self.function, between).is_err()
        };
        let barrier = nests.windows(2).position(is_barrier).map(|position| position + 1);
        let later = nests.split_off(barrier.unwrap_or(nests.len() / 2));
        self.join(block, nests);
        self.join(block, later);
    }

    /// Models a run that starts and ends with a nest.
    fn model(&mut self, run: &[Stmt]) -> Result<Region, (Reason, Span)> {
        let (first, last) = (&run[0], &run[run.len() - 1]);
        let id = |stmt| fragment(stmt).expect("a nest is a fragment").id;
        let normal = Normal::of(self.program, self.function, run)
            .map_err(|(obstacle, span)| (obstacle.into(), span))?;
        if let Some(Node::Irregular(stmt, irregularity)) =
            normal.body.iter().filter(|_| normal.is_lowered).find_map(irregular_outermost)
        {
            return Err(((*irregularity).into(), stmt.span));
        }
        let is_nest = |fragment| self.loops.nests.contains(&fragment);
        let liveness = self
            .liveness
            .get_or_init(|| Liveness::of(&self.program.functions[self.function], &is_nest));
        let mut live_out = liveness.after(id(last)).expect("the results for nests are kept");
        // Neither hidden code nor the target of a jump can read what has gone out of scope.
        let variables = &self.program.functions[self.function].variables;
        for stmt in run {
            stmt.visit(&mut |stmt| match stmt.kind {
                StmtKind::Declare(var) if variables[var].observed || !normal.is_lowered => {
                    _ = live_out.remove(&var)
                }
                _ => {}
            });
        }
        let normal = normal.swept(&live_out);

        let span = Span { end: last.span.end, ..first.span };
        let n_steps = self.steps_left.max(LEAST_STEPS);
        let own = Budget::steps(n_steps);
        let model =
            build::model(&self.arguments, &normal, &live_out, span, self.budget.unwrap_or(&own));
        let (scop, assumptions, epilogue) = model.map_err(|refusal| {
            self.steps_left = self.steps_left.saturating_sub(own.spent());
            let limit = Reason::Limit {
                limit: STEPS_FOR_A_NEST as usize,
                what: "steps of work in its model",
            };
            (if own.spent() > n_steps { limit } else { refusal.reason }, refusal.span)
        })?;
        let (function, fragments, inlined) = (self.function, id(first)..=id(last), normal.inlined);
        Ok(Region { function, fragments, inlined, scop, assumptions, epilogue })
    }
}
