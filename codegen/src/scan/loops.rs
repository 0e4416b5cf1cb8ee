//! The loop of one cluster: a `for`, a single value, or a copy for each value.

use alloc::{boxed::Box, vec::Vec};

use motzkin_presburger::Int;
use motzkin_scop::tree::LoopType;

use super::guard::{Test, take_shared};
use super::hull::{Hull, Side, simpler};
use super::stride::Lattice;
use super::{Fragment, Scan};
use crate::affine::{Form, Level, Var};
use crate::ast::{Expr, For, Node, Op};
use crate::piece::{Piece, Stride, required};
use crate::plan::Loop;
use crate::render::Counter;
use crate::{Error, Result};

/// The most copies that unrolling makes of one loop. A longer one stays a loop.
pub const MAX_UNROLL: i64 = 4096;

impl Scan<'_> {
    /// The code of `pieces`, which share one loop.
    pub(super) fn cluster(
        &mut self,
        nest: &Loop,
        loop_type: LoopType,
        pieces: Vec<Piece>,
    ) -> Result<Vec<Fragment>> {
        let mut lattice = Lattice::new(pieces, nest.level, &self.context);
        if lattice.pieces.is_empty() {
            return Ok(Vec::new());
        }
        let mut hull = self.hull(&lattice.pieces, nest.level);
        if let Some(pair) = hull.pairs().find(|(lower, upper)| lower.pins_with(upper)) {
            return self.single(nest, lattice, simpler(pair));
        }
        if loop_type == LoopType::Unroll
            && let Some((first, n_copies)) = self.unrolling(&hull, &lattice.pieces, nest.level)
        {
            let mut fragments = Vec::new();
            for copy in 0..n_copies {
                let value = first.clone().plus(&copy.into());
                fragments.extend(self.body(
                    nest,
                    &lattice,
                    lattice.pieces.clone(),
                    Some(&value),
                )?);
            }
            return Ok(fragments);
        }
        let redundant = self.prune_hull(&mut hull, &lattice.pieces, nest.level);
        if let Some(bound) = self.pinning_bound(&hull, &lattice.pieces) {
            return self.single(nest, lattice, bound);
        }
        for piece in &mut lattice.pieces {
            piece.own.retain(|row| row.is_required() || !redundant.contains(&row.form));
        }
        self.for_loop(nest, lattice, hull)
    }

    /// The code for a counter that can only have the limit of `bound` as its value.
    fn single(&mut self, nest: &Loop, mut lattice: Lattice, bound: &Form) -> Result<Vec<Fragment>> {
        let (value, mut pieces) = (bound.limit(), core::mem::take(&mut lattice.pieces));
        // No loop tests the other bounds, so a guard must, unless the next loop is empty without it.
        let own = pieces.iter_mut().flat_map(|piece| &mut piece.own);
        own.filter(|row| row.is_enforced_from(nest.level + 2)).for_each(|row| row.support = None);
        if !is_worth_naming(&value, &pieces, nest.level) {
            return self.body(nest, &lattice, pieces, Some(&value));
        }
        let name = self.counter_name(nest.depth);
        let step = bound.last().expect("a bound has a variable").1.abs();
        let rows = [bound.clone(), bound.negated().plus(&(step - 1))];
        let counter = Counter { level: nest.level, name: name.clone(), stride: None };
        let Some((guard, body)) = self.scoped(nest, &lattice, pieces, counter, &rows, |_| false)?
        else {
            return Ok(Vec::new());
        };
        let value = self.renderer().limit(bound);
        Ok(alloc::vec![Fragment { guard, node: Node::Let { name, value, body } }])
    }

    fn for_loop(
        &mut self,
        nest: &Loop,
        mut lattice: Lattice,
        mut hull: Hull,
    ) -> Result<Vec<Fragment>> {
        let level = nest.level;
        let stride = lattice.stride.clone().filter(|stride| lattice.keeps_counter(stride));
        let (name, pieces) = (self.counter_name(nest.depth), core::mem::take(&mut lattice.pieces));
        let counter = Counter { level, name: name.clone(), stride: stride.clone() };
        let is_bound = |test: &Test| test.as_row().is_some_and(|row| row.bounds_counter(level));
        let Some((mut guard, body)) =
            self.scoped(nest, &lattice, pieces, counter, hull.rows(), is_bound)?
        else {
            return Ok(Vec::new());
        };
        for bound in
            guard.extract_if(.., |test| is_bound(test)).filter_map(|test| test.as_row().cloned())
        {
            let side = if bound.is_lower() { &mut hull.lower } else { &mut hull.upper };
            side.rows.push(bound);
            self.prune_side(&mut side.rows, |_| Vec::new());
        }
        let first = self.side_limit(&hull.lower, stride.as_ref(), Op::Max, Op::Min);
        let node = Node::For(For {
            counter: name,
            first: first.ok_or(Error::NoLowerBound { depth: nest.depth })?,
            last: self.side_limit(&hull.upper, stride.as_ref(), Op::Min, Op::Max),
            is_rescaled: lattice.stride.is_some() && stride.is_none(),
            step: stride.map_or(Int::ONE, |stride| stride.modulus),
            depth: nest.depth,
            coincident: nest.coincident,
            annotation: nest.annotation,
            body,
        });
        Ok(alloc::vec![Fragment { guard, node }])
    }

    /// The body of a scope in which `counter` meets `rows`, unless it is empty. With it come the rows
    /// that guard the whole body and that are free of the counter or that the caller `absorbs`.
    fn scoped<'r>(
        &mut self,
        nest: &Loop,
        lattice: &Lattice,
        pieces: Vec<Piece>,
        counter: Counter,
        rows: impl IntoIterator<Item = &'r Form>,
        absorbs: impl Fn(&Test) -> bool,
    ) -> Result<Option<(Vec<Test>, Box<Node>)>> {
        let snapshot = self.context.snapshot();
        rows.into_iter().for_each(|row| self.context.assume(row));
        self.position.counters.push(counter);
        let mut fragments = self.body(nest, lattice, pieces, None)?;
        let guard = take_shared(&mut fragments, |row| row.level() < nest.level || absorbs(row));
        let body = (!fragments.is_empty()).then(|| (guard, Box::new(self.assemble(fragments))));
        self.position.counters.pop();
        self.context.rollback(snapshot);
        Ok(body)
    }

    /// One iteration, phase by phase. With a `value`, that takes the place of the counter.
    fn body(
        &mut self,
        nest: &Loop,
        lattice: &Lattice,
        pieces: Vec<Piece>,
        value: Option<&Form>,
    ) -> Result<Vec<Fragment>> {
        let counter = value.cloned().unwrap_or_else(|| Var::counter(nest.level).into());
        let Some(Stride { modulus, offset, .. }) = &lattice.stride else {
            return self.phase(nest, pieces, value, counter);
        };
        let scaled = offset.add_scaled(modulus, &counter);
        let (mut pieces, mut fragments) = (pieces.into_iter(), Vec::new());
        for phases in lattice.phases.chunk_by(|a, b| a == b) {
            let pieces = pieces.by_ref().take(phases.len()).collect();
            fragments.extend(self.phase(nest, pieces, value, scaled.clone().plus(&phases[0]))?);
        }
        Ok(fragments)
    }

    /// One phase of an iteration, in which the band member equals `member`.
    fn phase(
        &mut self,
        nest: &Loop,
        pieces: Vec<Piece>,
        value: Option<&Form>,
        member: Form,
    ) -> Result<Vec<Fragment>> {
        let settled = |piece: Piece| {
            let piece = match value {
                Some(value) => piece.substituted(nest.level, value)?,
                None => piece,
            };
            let mut piece = piece.simplified(nest.level, &self.context)?;
            piece.settle(&self.context);
            Some(piece)
        };
        let pieces = pieces.into_iter().filter_map(settled).collect();
        self.position.members.push(member);
        self.position.member_levels.push(nest.level);
        let fragments = self.step(&nest.child, pieces)?;
        self.position.members.pop();
        self.position.member_levels.pop();
        Ok(fragments)
    }

    /// The first value and the number of copies that cover all `pieces`, if the number is bounded.
    fn unrolling(&self, hull: &Hull, pieces: &[Piece], level: Level) -> Option<(Form, i64)> {
        let no_cases = [Vec::new()];
        let cases =
            if self.position.cases.is_empty() { &no_cases } else { &self.position.cases[..] };
        let farthest = |distance: &Form| {
            let mut parts = pieces
                .iter()
                .flat_map(|piece| cases.iter().map(move |case| piece.known().chain(case)));
            parts.try_fold(None, |most, rows| {
                Some(most.max(Some(self.context.upper_bound(rows.cloned(), distance)?)))
            })?
        };
        let range_from = |anchor: Form| {
            let distance = Form::from(Var::counter(level)).minus(&anchor);
            let (before, after) = (farthest(&distance.negated())?, farthest(&distance)?);
            let n_copies =
                (&before + after + 1).to_i64().filter(|&n_copies| n_copies <= MAX_UNROLL)?;
            Some((anchor.plus(&-before), n_copies))
        };
        let lowers = hull.lower.rows.iter().chain(hull.lower.alternatives.iter().flatten());
        let anchors = lowers.map(Form::limit).chain([Form::default()]);
        anchors.filter_map(range_from).min_by_key(|(first, n_copies)| (*n_copies, first.length()))
    }

    /// The `tightest` limit of the side's rows and of the `loosest` of its alternatives.
    fn side_limit(
        &self,
        side: &Side,
        stride: Option<&Stride>,
        tightest: Op,
        loosest: Op,
    ) -> Option<Expr> {
        let renderer = self.renderer();
        let limit = |row: &Form| {
            stride.map_or_else(|| renderer.limit(row), |stride| renderer.strided_limit(row, stride))
        };
        let of_all = |rows: &Vec<Form>| rows.iter().map(limit).reduce(|a, b| a.binary(tightest, b));
        let of_any =
            side.alternatives.iter().filter_map(of_all).reduce(|a, b| a.binary(loosest, b));
        of_all(&side.rows).into_iter().chain(of_any).reduce(|a, b| a.binary(tightest, b))
    }
}

/// Whether the code of `pieces` is shorter with a name for `value`, the counter of `level`.
fn is_worth_naming(value: &Form, pieces: &[Piece], level: Level) -> bool {
    if !value.has_floor() {
        return false;
    }
    let counter = Var::counter(level);
    let (mut named, mut inlined) = (value.length() + 4, 0);
    for piece in pieces {
        let rows = required(&piece.own).chain(required(&piece.inner));
        let arguments = &piece.values[..piece.origin.statement.n_dims()];
        for form in rows.chain(arguments).filter(|form| form.mentions(&counter)) {
            let mut replaced = form.clone();
            replaced.substitute(&counter, value);
            named += form.length();
            inlined += replaced.length();
        }
    }
    named < inlined
}
