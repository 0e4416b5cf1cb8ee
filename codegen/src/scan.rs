//! Turns a plan into loops, from the outermost level in.
//!
//! At each level the pieces are sorted into clusters that can run one after another, and each
//! cluster gets one loop over the hull of its pieces. Whatever the enclosing loops and guards do
//! not imply of a piece's required rows stays *pending*, and is tested as soon as all pieces of a
//! cluster need it, at the leaf at the latest. That alone makes the code exact; every other choice
//! only makes it shorter or faster.

mod guard;
mod hull;
mod leaf;
mod loops;
mod order;
mod split;
mod stride;

pub use loops::MAX_UNROLL;

use alloc::{boxed::Box, format, string::String, vec::Vec};

use motzkin_presburger::{Budget, Name, parallel};

use crate::Result;
use crate::affine::{Cases, Context, Form, Level, Var};
use crate::ast::Node;
use crate::hooks::{Hooks, Site};
use crate::piece::Piece;
use crate::plan::{Plan, Step};
use crate::render::{Counter, Renderer};
use guard::Fragment;

/// How closely a loop follows pieces whose bounds differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bounds {
    /// It has those that all pieces meet, if there are any.
    Short,
    /// It also ends where the last piece does, as in a tile that the pieces fill only in part.
    Tight,
}

/// The code of `plan`.
pub(crate) fn scan(
    plan: &Plan,
    hooks: Option<&dyn Hooks>,
    bounds: Bounds,
    budget: &Budget,
) -> Result<Node> {
    let mut scan = Scan {
        plan,
        hooks,
        bounds,
        prefix: &counter_prefix(plan),
        context: Context::new(budget),
        position: Position::default(),
    };
    let mut pieces = plan.pieces(hooks.is_some(), budget)?;
    scan.pass_level(0, &mut pieces);
    let fragments = scan.step(&plan.root, pieces)?;
    budget.charge(1)?;
    Ok(scan.assemble(fragments))
}

struct Scan<'a> {
    plan: &'a Plan,
    hooks: Option<&'a dyn Hooks>,
    bounds: Bounds,
    /// What the names of counters start with.
    prefix: &'a str,
    context: Context<'a>,
    position: Position,
}

/// Where the scan is, beyond what its context says.
#[derive(Clone, Default)]
struct Position {
    /// The innermost level around the current step.
    level: Level,
    /// The depth of the next loop.
    depth: usize,
    /// The counters that are in scope.
    counters: Vec<Counter>,
    /// The value of each outer band member, in the variables that the pieces use here.
    members: Vec<Form>,
    /// The level of each.
    member_levels: Vec<Level>,
    /// The innermost assumption that is not convex.
    cases: Cases,
    /// The region of the enclosing loop that is being generated.
    region: Option<usize>,
}

impl Scan<'_> {
    fn step(&mut self, step: &Step, pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        self.context.budget.charge(pieces.len() as u64)?;
        if pieces.is_empty() {
            return Ok(Vec::new());
        }
        match step {
            Step::Leaf => self.leaf(pieces),
            Step::Loop(nest) => self.level(nest, pieces),
            Step::Branches { children, .. } => self.branches(children, pieces),
            Step::Mark { label, child } => self.mark(label, child, pieces),
            Step::Assume { cases, opens, child } => self.assume(cases, *opens, child, pieces),
            Step::Guard { cases, child } => self.guard(cases, child, pieces),
        }
    }

    fn branches(
        &mut self,
        children: &[(usize, Step)],
        pieces: Vec<Piece>,
    ) -> Result<Vec<Fragment>> {
        let mut tasks: Vec<(&Step, Vec<Piece>)> = Vec::new();
        let mut previous_end = 0;
        for piece in pieces {
            if piece.origin.leaf >= previous_end {
                let (end, child) = &children[branch_of(children, &piece)];
                tasks.push((child, Vec::new()));
                previous_end = *end;
            }
            tasks.last_mut().expect("a task was just added").1.push(piece);
        }
        self.in_order(tasks, |scan, child, pieces| scan.step(child, pieces))
    }

    /// The code of independent tasks, one after another. Large ones each get a fork of the context,
    /// so that threads can share them.
    fn in_order<T: Copy + Sync>(
        &mut self,
        tasks: Vec<(T, Vec<Piece>)>,
        generate: impl Fn(&mut Scan, T, Vec<Piece>) -> Result<Vec<Fragment>> + Sync,
    ) -> Result<Vec<Fragment>> {
        let sizes =
            tasks.iter().map(|(_, pieces)| pieces.iter().map(|piece| piece.inner.len()).sum());
        if is_worth_forking(sizes) {
            let parts = parallel::map(&tasks, self.context.budget, |(task, pieces), budget| {
                let (context, position) = (self.context.fork(budget), self.position.clone());
                generate(&mut Scan { context, position, ..*self }, *task, pieces.clone())
            })?;
            return Ok(parts.into_iter().flatten().collect());
        }
        let mut fragments = Vec::new();
        for (task, pieces) in tasks {
            fragments.extend(generate(self, task, pieces)?);
        }
        Ok(fragments)
    }

    fn mark(&mut self, label: &str, child: &Step, pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        let mut fragments = self.step(child, pieces)?;
        if fragments.is_empty() {
            return Ok(fragments);
        }
        let guard = guard::take_shared(&mut fragments, |_| true);
        let body = self.assemble(fragments);
        let node = match self.hooks {
            None => Node::Mark { label: label.into(), body: Box::new(body) },
            Some(hooks) => hooks.mark(label, body, &self.site(None))?,
        };
        Ok(alloc::vec![Fragment { guard, node }])
    }

    fn assume(
        &mut self,
        cases: &Cases,
        opens: Option<Level>,
        child: &Step,
        mut pieces: Vec<Piece>,
    ) -> Result<Vec<Fragment>> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        let (snapshot, level) = (self.context.snapshot(), self.position.level);
        let cases = self.bound_cases(cases);
        self.context.assume_one_of(&cases);
        let outer_cases =
            (cases.len() > 1).then(|| core::mem::replace(&mut self.position.cases, cases));
        self.pass_level(opens.unwrap_or(level), &mut pieces);
        let mut fragments = self.step(child, pieces)?;
        if let Some(opened) = opens.filter(|_| !fragments.is_empty()) {
            let guard = guard::take_shared(&mut fragments, |row| row.level() < opened);
            fragments = alloc::vec![Fragment { guard, node: self.assemble(fragments) }];
        }
        if let Some(cases) = outer_cases {
            self.position.cases = cases;
        }
        self.position.level = level;
        self.context.rollback(snapshot);
        Ok(fragments)
    }

    fn guard(&mut self, cases: &Cases, child: &Step, pieces: Vec<Piece>) -> Result<Vec<Fragment>> {
        let untested = self.context.gist(self.bound_cases(cases));
        Ok(guard::under(untested, self.assume(cases, None, child, pieces)?))
    }

    /// Moves past a level that has no loop, and drops the pieces that cannot run in the context.
    fn pass_level(&mut self, level: Level, pieces: &mut Vec<Piece>) {
        self.position.level = level;
        let passed = |mut piece: Piece| {
            piece.enter(level);
            let mut piece = piece.simplified(level, &self.context)?;
            piece.settle(&self.context);
            (!self.context.refutes(piece.known().cloned())).then_some(piece)
        };
        *pieces = pieces.drain(..).filter_map(passed).collect();
    }

    /// A form of the plan, in the variables that the pieces use here.
    fn bound(&self, form: &Form) -> Form {
        let Position { members, member_levels, .. } = &self.position;
        form.replaced(&mut |var| {
            let position = member_levels.iter().position(|&level| *var == Var::counter(level))?;
            Some(members[position].clone())
        })
    }

    /// The place of a hook: at the instance of `piece`, or else at a mark.
    fn site<'s>(&'s self, piece: Option<&'s Piece>) -> Site<'s> {
        Site::new(&self.plan.importer, self.renderer(), &self.position.members, piece)
    }

    fn bound_cases(&self, cases: &Cases) -> Cases {
        let bound = |rows: &Vec<Form>| rows.iter().map(|row| self.bound(row).tightened()).collect();
        cases.iter().map(bound).collect()
    }

    fn counter_name(&self, depth: usize) -> Name {
        let chosen = self.hooks.and_then(|hooks| hooks.counter_name(depth));
        chosen.unwrap_or_else(|| format!("{}{depth}", self.prefix).into())
    }

    fn renderer(&self) -> Renderer<'_> {
        Renderer {
            parameters: &self.plan.importer.names,
            counters: &self.position.counters,
            context: &self.context,
        }
    }
}

/// Whether tasks with these numbers of rows have enough work beside the largest to pay for a copy of
/// the context each.
fn is_worth_forking(sizes: impl Iterator<Item = usize>) -> bool {
    const MIN_ROWS: usize = 32;
    let (total, largest) =
        sizes.fold((0, 0), |(total, largest), size| (total + size, size.max(largest)));
    total - largest >= MIN_ROWS
}

/// The position of the child below which `piece` lies.
fn branch_of(children: &[(usize, Step)], piece: &Piece) -> usize {
    children.partition_point(|(end, _)| *end <= piece.origin.leaf)
}

/// A prefix that, with a number after it, is not the name of a parameter or a statement.
fn counter_prefix(plan: &Plan) -> String {
    let statements = plan.statements().filter_map(|statement| statement.name());
    crate::render::free_prefix(plan.importer.names.iter().chain(statements))
}
