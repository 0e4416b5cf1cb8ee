//! Flattening: fragments are opened, calls are inlined, and `return` and `continue` become
//! branches. What remains is `Declare`, `Assign`, `Expect`, `If`, `Loop` and exits from loops of the run.

use alloc::{vec, vec::Vec};

use index_vec::IndexVec;

use super::{
    Obstacle,
    cold::{ColdPath, cold_path, has_clean_nest},
};
use crate::{
    Block, Expr, FunctionId, Loop, LoopOrigin, Place, Program, Span, Stmt, StmtKind, VarId,
    VarKind, Variable, Variables,
};

/// The most statements in a run.
pub(super) const MAX_STATEMENTS: usize = 4000;
/// The most branches, loops and calls around a statement.
pub(super) const MAX_DEPTH: usize = 48;

type Result<T> = core::result::Result<T, (Obstacle, Span)>;

/// A flattened run.
#[derive(Clone, Debug)]
pub(super) struct Flat {
    pub variables: Variables,
    pub inlined: Vec<FunctionId>,
    pub body: Block,
    pub cold_paths: Vec<ColdPath>,
    /// Whether a loop stands for a call of `memset` or the like.
    pub has_fill: bool,
}

pub(super) fn flatten(program: &Program, function: FunctionId, run: &[Stmt]) -> Result<Flat> {
    let mut inliner = Inliner {
        program,
        run,
        has_clean_nest: None,
        variables: program.functions[function].variables.clone(),
        inlined: Vec::new(),
        cold_paths: Vec::new(),
        has_fill: false,
        callers: vec![function],
        n_statements: 0,
    };
    let body = inliner.block(run, Frame::default())?;
    let Inliner { variables, inlined, cold_paths, has_fill, .. } = inliner;
    Ok(Flat { variables, inlined, body, cold_paths, has_fill })
}

/// Refuses, before anything is copied, what most loops of a compiler's output have: something
/// opaque, or an exit from the middle of an outermost loop.
pub(super) fn screen(block: &[Stmt], is_outermost: bool) -> Result<()> {
    let is_break = |kind: &StmtKind| matches!(kind, StmtKind::Break);
    for stmt in block {
        if let StmtKind::Opaque(opaque) = &stmt.kind {
            return Err((Obstacle::Opaque(opaque.what.clone()), stmt.span));
        }
        let stays_outside = is_outermost && !matches!(stmt.kind, StmtKind::Loop(_));
        stmt.blocks().into_iter().try_for_each(|inner| screen(inner, stays_outside))?;
        if let StmtKind::Loop(Loop { body, .. }) = &stmt.kind
            && is_outermost
            && body
                .iter()
                .skip_while(|it| break_condition(it).is_some())
                .any(|it| has_exit(it, &is_break))
        {
            return Err((Obstacle::Exit, stmt.span));
        }
    }
    Ok(())
}

struct Inliner<'a> {
    program: &'a Program,
    run: &'a [Stmt],
    /// Found when it is first needed.
    has_clean_nest: Option<bool>,
    variables: Variables,
    inlined: Vec<FunctionId>,
    cold_paths: Vec<ColdPath>,
    has_fill: bool,
    callers: Vec<FunctionId>,
    n_statements: usize,
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Frame<'a> {
    /// In an inlined function, what its variables have become.
    renaming: Option<&'a IndexVec<VarId, VarId>>,
    /// The register that receives that function's result.
    result: Option<VarId>,
    /// Whether a loop of the same function lies around it.
    in_loop: bool,
    /// Whether any loop of the run does.
    is_repeated: bool,
    depth: usize,
}

impl Frame<'_> {
    fn var(self, var: VarId) -> VarId {
        self.renaming.map_or(var, |renaming| renaming[var])
    }

    fn expr(self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        if let Some(renaming) = self.renaming {
            expr.rewrite(&mut |part| {
                Some(Expr { span: part.span, ..Expr::var(renaming[part.as_var()?], part.ty) })
            });
        }
        expr
    }
}

impl Inliner<'_> {
    fn block(&mut self, block: &[Stmt], frame: Frame) -> Result<Block> {
        let mut flat = Vec::new();
        let frame = Frame { depth: frame.depth + 1, ..frame };
        block.iter().try_for_each(|stmt| self.stmt(stmt, frame, &mut flat))?;
        Ok(flat)
    }

    fn stmt(&mut self, stmt: &Stmt, frame: Frame, flat: &mut Block) -> Result<()> {
        let span = stmt.span;
        if self.n_statements > MAX_STATEMENTS || frame.depth > MAX_DEPTH {
            return Err((Obstacle::TooLarge, span));
        }
        let kind = match &stmt.kind {
            StmtKind::Fragment(fragment) => {
                // What is wrong with the code itself says more than what is wrong with its text.
                fragment.body.iter().try_for_each(|stmt| self.stmt(stmt, frame, flat))?;
                let obstacle = fragment.obstacle.clone();
                return obstacle.map_or(Ok(()), |(what, span)| Err((Obstacle::Opaque(what), span)));
            }
            StmtKind::Call { result, function, arguments } => {
                return self.call(*result, *function, arguments, span, frame, flat);
            }
            StmtKind::Declare(var) => StmtKind::Declare(frame.var(*var)),
            StmtKind::Assign(Place::Var(var), value) if !value.ty.is_vector() => {
                StmtKind::Assign(Place::Var(frame.var(*var)), frame.expr(value))
            }
            StmtKind::Assign(Place::Memory(address), value) if !value.ty.is_vector() => {
                StmtKind::Assign(Place::Memory(frame.expr(address)), frame.expr(value))
            }
            StmtKind::If(condition, then, otherwise) => {
                return self.branch(frame.expr(condition), [then, otherwise], span, frame, flat);
            }
            StmtKind::Expect(condition) => StmtKind::Expect(frame.expr(condition)),
            StmtKind::Loop(source) => StmtKind::Loop(self.repeat(source, frame)?),
            StmtKind::Break | StmtKind::Continue if frame.in_loop => stmt.kind.clone(),
            StmtKind::Return(value) if frame.renaming.is_some() && !frame.in_loop => {
                if let (Some(result), Some(value)) = (frame.result, value) {
                    flat.push(Stmt { span, ..Stmt::set(result, frame.expr(value)) });
                }
                StmtKind::Return(None)
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => {
                return Err((Obstacle::Exit, span));
            }
            StmtKind::Opaque(opaque) => return Err((Obstacle::Opaque(opaque.what.clone()), span)),
            _ => return Err((Obstacle::Opaque("code that is already optimised".into()), span)),
        };
        self.n_statements += 1;
        flat.push(Stmt { kind, span });
        Ok(())
    }

    fn branch(
        &mut self,
        condition: Expr,
        [then, otherwise]: [&Block; 2],
        span: Span,
        frame: Frame,
        flat: &mut Block,
    ) -> Result<()> {
        self.n_statements += 1;
        let (expected, taken) = match &then[..] {
            [Stmt { kind: StmtKind::Loop(it), .. }] if it.origin == LoopOrigin::Move => {
                (None, then)
            }
            _ if self.is_cold(then, frame) => (Some(condition.negated()), otherwise),
            _ if self.is_cold(otherwise, frame) => (Some(condition), then),
            _ => {
                let (then, otherwise) = (self.block(then, frame)?, self.block(otherwise, frame)?);
                flat.push(Stmt { kind: StmtKind::If(condition, then, otherwise), span });
                return Ok(());
            }
        };
        flat.extend(expected.map(|it| Stmt { kind: StmtKind::Expect(it), span }));
        flat.extend(self.block(taken, frame)?);
        Ok(())
    }

    /// Whether `arm` is best expected not to run. If so, it is noted.
    fn is_cold(&mut self, arm: &[Stmt], frame: Frame) -> bool {
        // The reader of a compiler's output has found its side exits already.
        if !frame.is_repeated || self.program.lowered.is_some() {
            return false;
        }
        let Some(path) = cold_path(self.program, arm, frame.in_loop) else { return false };
        let pays =
            path.is_fatal || !*self.has_clean_nest.get_or_insert_with(|| has_clean_nest(self.run));
        self.cold_paths.extend(pays.then_some(path));
        pays
    }

    fn repeat(&mut self, source: &Loop, frame: Frame) -> Result<Loop> {
        self.has_fill |= source.origin != LoopOrigin::Source;
        let frame = Frame { in_loop: true, is_repeated: true, ..frame };
        let head = self.block(&source.head, frame)?;
        let mut body = self.block(&source.body, frame)?;
        let latch = self.block(&source.latch, frame)?;
        let is_continue = |kind: &StmtKind| matches!(kind, StmtKind::Continue);
        if body.iter().any(|stmt| has_exit(stmt, &is_continue))
            && let Some(plain) = without_exits(body.clone(), &is_continue, frame.depth)
        {
            body = plain;
        }
        // A loop whose body starts with `if (c) break` tests `!c` too.
        let mut condition = frame.expr(&source.condition);
        while let Some(leaves) = body.first().and_then(break_condition) {
            let stays = leaves.negated();
            condition = if condition == Expr::truth(true) { stays } else { condition.and(stays) };
            body.remove(0);
            if condition.size() > MAX_STATEMENTS / 10 {
                break;
            }
        }
        Ok(Loop { head, condition, body, latch, origin: source.origin })
    }

    fn call(
        &mut self,
        result: Option<VarId>,
        function: FunctionId,
        arguments: &[Expr],
        span: Span,
        frame: Frame,
        flat: &mut Block,
    ) -> Result<()> {
        let callee = &self.program.functions[function];
        if self.callers.contains(&function) {
            return Err((Obstacle::Recursion(callee.name.clone()), span));
        }
        self.n_statements += 1 + callee.variables.len();
        let mut renaming: IndexVec<VarId, VarId> =
            callee.variables.iter().map(|variable| self.import(variable)).collect();
        for (&parameter, argument) in callee.parameters.iter().zip(arguments) {
            let argument = frame.expr(argument);
            // With no pointer between, the callee's accesses are plainly to that object.
            let object = argument
                .as_var()
                .filter(|&it| matches!(self.variables[it].kind, VarKind::Local { .. }));
            let assigns = &mut |stmt: &Stmt| stmt.target() == Some(parameter);
            if let Some(object) = object
                && !callee.body.iter().any(|stmt| stmt.any(assigns))
            {
                renaming[parameter] = object;
                continue;
            }
            let parameter = renaming[parameter];
            flat.push(Stmt { kind: StmtKind::Declare(parameter), span });
            flat.push(Stmt { span, ..Stmt::set(parameter, argument) });
        }
        let result = result.map(|var| frame.var(var));
        self.callers.push(function);
        let inner = Frame { renaming: Some(&renaming), result, in_loop: false, ..frame };
        let body = self.block(&callee.body, inner)?;
        self.callers.pop();
        let is_return = |kind: &StmtKind| matches!(kind, StmtKind::Return(_));
        flat.extend(without_exits(body, &is_return, frame.depth).ok_or((Obstacle::Exit, span))?);
        if !self.inlined.contains(&function) {
            self.inlined.push(function);
        }
        Ok(())
    }

    /// The caller's variable for one of a callee's. A promise of `restrict` ends with the call.
    fn import(&mut self, variable: &Variable) -> VarId {
        let identity = |variable: &Variable| match variable.kind {
            VarKind::Global { identity, .. } => Some(identity),
            _ => None,
        };
        identity(variable)
            .and_then(|wanted| self.variables.position(|known| identity(known) == Some(wanted)))
            .unwrap_or_else(|| {
                self.variables.push(Variable { restrict: false, ..variable.clone() })
            })
    }
}

/// `c`, if the statement is `if (c) break` or its mirror image.
pub(super) fn break_condition(stmt: &Stmt) -> Option<Expr> {
    let StmtKind::If(condition, then, otherwise) = &stmt.kind else { return None };
    match (&then[..], &otherwise[..]) {
        ([Stmt { kind: StmtKind::Break, .. }], []) => Some(condition.clone()),
        ([], [Stmt { kind: StmtKind::Break, .. }]) => Some(condition.clone().negated()),
        _ => None,
    }
}

/// Whether `stmt` is an exit or has one outside its loops.
pub(super) fn has_exit(stmt: &Stmt, is_exit: &impl Fn(&StmtKind) -> bool) -> bool {
    match &stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            then.iter().chain(otherwise).any(|stmt| has_exit(stmt, is_exit))
        }
        kind => is_exit(kind),
    }
}

fn always_exits(block: &[Stmt], is_exit: &impl Fn(&StmtKind) -> bool) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            always_exits(then, is_exit) && always_exits(otherwise, is_exit)
        }
        kind => is_exit(kind),
    })
}

/// Removes the jumps to the end of `block`, by moving what follows a branch into the arm that does
/// not jump. `None` if that would need two copies of it.
fn without_exits(
    mut block: Block,
    is_exit: &impl Fn(&StmtKind) -> bool,
    depth: usize,
) -> Option<Block> {
    let Some(position) = block.iter().position(|stmt| has_exit(stmt, is_exit)) else {
        return Some(block);
    };
    let rest = block.split_off(position + 1);
    let Stmt { kind, span } = block.pop()?;
    if let StmtKind::If(condition, mut then, mut otherwise) = kind {
        if always_exits(&then, is_exit) {
            otherwise.extend(rest);
        } else if always_exits(&otherwise, is_exit) {
            then.extend(rest);
        } else if !rest.is_empty() {
            return None;
        }
        let arm = |arm| (depth < MAX_DEPTH).then(|| without_exits(arm, is_exit, depth + 1))?;
        block.push(Stmt { kind: StmtKind::If(condition, arm(then)?, arm(otherwise)?), span });
    }
    Some(block)
}
