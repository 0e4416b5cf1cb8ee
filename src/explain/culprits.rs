//! The expressions to mark, where the pipeline blames a whole loop or nothing at all.

use std::collections::BTreeMap;

use motzkin_ir::{
    Binary, Expr, ExprKind, LoopOrigin, Program, Span, Stmt, StmtKind, normal::Irregularity,
};
use motzkin_scop::{Index, Reason, Scop};

use crate::{Unchanged, steering::covers};

/// A piece of the source, and a few words to stand beside it.
pub(super) type Mark = (Span, &'static str);

const CULPRIT: &str = "because of this";

/// The source's loops by their spans, each with the statements before it in its block.
pub(super) struct Loops<'a>(BTreeMap<Span, &'a [Stmt]>);

/// The parts of a loop that decide how often it runs.
struct Control<'a> {
    /// The values that a `for` statement assigns before its first test.
    starts: Vec<&'a Expr>,
    test: &'a Expr,
    steps: Vec<Span>,
    breaks: Vec<Span>,
}

impl<'a> Loops<'a> {
    pub fn of(program: &'a Program) -> Self {
        let mut loops = BTreeMap::new();
        let mut pending: Vec<_> = program.functions.iter().map(|it| &it.body).collect();
        while let Some(block) = pending.pop() {
            for (position, stmt) in block.iter().enumerate() {
                if is_loop(stmt) {
                    loops.insert(stmt.span, &block[..=position]);
                }
                pending.extend(stmt.blocks());
            }
        }
        Self(loops)
    }

    /// The smallest pieces of the source that `why` blames.
    pub fn culprits(&self, why: &Unchanged) -> Vec<Mark> {
        let Some(span) = why.span() else { return Vec::new() };
        let mut marks = match (why, self.0.get(&span).and_then(|run| Control::of(run))) {
            (Unchanged::NotModelled(rejection), Some(control)) => control.blame(&rejection.reason),
            _ => Vec::new(),
        };
        // All parts of a macro have the span of its use, and a compiler's IR may give them none.
        marks.retain(|&(part, _)| part != span && covers(span, part));
        marks.dedup_by_key(|(part, _)| *part);
        if marks.is_empty() { vec![(span, CULPRIT)] } else { marks }
    }
}

impl<'a> Control<'a> {
    /// That of the loop with which `run` ends.
    fn of(run: &'a [Stmt]) -> Option<Self> {
        let (stmt, earlier) = run.split_last()?;
        let StmtKind::Loop(parts) = &stmt.kind else { return None };
        let own = earlier.iter().rev().take_while(|it| covers(stmt.span, it.span));
        let starts = own.flat_map(Stmt::exprs).collect();
        // A `do` loop has its test at the end of the latch.
        let (test, steps) = match parts.latch.split_last() {
            Some((Stmt { kind: StmtKind::If(test, ..), .. }, steps))
                if parts.condition == Expr::truth(true) =>
            {
                (test, steps)
            }
            _ => (&parts.condition, &parts.latch[..]),
        };
        let steps = steps.iter().map(|it| it.span).collect();
        Some(Self { starts, test, steps, breaks: breaks(&parts.body) })
    }

    fn blame(self, reason: &Reason) -> Vec<Mark> {
        // The normal form makes a conditional `break` a part of the test where it can.
        let breaks = self.breaks.into_iter().map(|span| (span, CULPRIT));
        match reason {
            Reason::Irregular(Irregularity::Exit) => breaks.collect(),
            Reason::Irregular(Irregularity::Test) => {
                let steps = self.steps.into_iter().map(|step| (step, "and this step"));
                let test = (self.test.span, "because of this test");
                [test].into_iter().chain(steps).chain(breaks).collect()
            }
            Reason::Irregular(Irregularity::Data) => suspects(vec![self.test], breaks.collect()),
            Reason::Bound => suspects([self.starts, vec![self.test]].concat(), breaks.collect()),
            _ => Vec::new(),
        }
    }
}

/// The bounds that are plainly not affine; or else the `breaks`; or else all bounds that are no
/// constants, since the nest then assigns a variable in one of them.
fn suspects(bounds: Vec<&Expr>, breaks: Vec<Mark>) -> Vec<Mark> {
    let marked = |is_suspect: fn(&Expr) -> bool| {
        Vec::from_iter(bounds.iter().filter(|it| is_suspect(it)).map(|it| (it.span, CULPRIT)))
    };
    let choices = [marked(|it| !looks_affine(it)), breaks, marked(|it| !is_constant(it))];
    choices.into_iter().find(|marks| !marks.is_empty()).unwrap_or_default()
}

/// What the model of a nest only approximates, and so may have kept it from gaining.
pub(super) fn approximation(scop: &Scop) -> Option<Mark> {
    let mut uncounted = None;
    for stmt in scop.statements.iter().flat_map(|statement| &statement.body) {
        stmt.visit(&mut |stmt| uncounted = uncounted.or(is_loop(stmt).then_some(stmt.span)));
    }
    let uncounted = uncounted.map(|span| (span, "this loop is not counted, so it stays innermost"));
    uncounted.or_else(|| {
        let accesses = || scop.statements.iter().flat_map(|statement| &statement.accesses);
        let is_written = |array| accesses().any(|it| it.array == array && it.is_write());
        let indirect = accesses().find(|access| {
            access.subscripts.iter().any(|it| matches!(it, Index::Dynamic(_)))
                && is_written(access.array)
        });
        indirect.map(|access| (access.span, "this is not affine, so it may be any element"))
    })
}

fn is_loop(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Loop(it) if it.origin == LoopOrigin::Source)
}

/// The `break` statements of a block that are in no loop of its own.
fn breaks(block: &[Stmt]) -> Vec<Span> {
    let of = |stmt: &Stmt| match stmt.kind {
        StmtKind::Break => vec![stmt.span],
        StmtKind::Loop(_) => Vec::new(),
        _ => stmt.blocks().into_iter().flat_map(|inner| breaks(inner)).collect(),
    };
    block.iter().flat_map(of).collect()
}

fn is_constant(expr: &Expr) -> bool {
    !expr.any(&mut |part| matches!(part.kind, ExprKind::Var(_)))
}

/// Whether it only adds and compares variables and their multiples.
fn looks_affine(expr: &Expr) -> bool {
    !expr.any(&mut |part| match &part.kind {
        ExprKind::Int(_) | ExprKind::Var(_) | ExprKind::Cast(_) | ExprKind::Compare(..) => false,
        ExprKind::Binary(Binary::Add | Binary::Sub, ..) => false,
        ExprKind::Binary(Binary::Mul, a, b) => !is_constant(a) && !is_constant(b),
        _ => true,
    })
}
