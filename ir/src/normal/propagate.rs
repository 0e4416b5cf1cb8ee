//! Forward substitution of integers and pointers, by symbolic execution.
//!
//! Every assignment stays, with its right value, so a register whose value is not known can simply
//! be read. A loop is first run dry, from placeholders, to learn how it steps its registers, and
//! then once more to rewrite it. A dry run makes no second pass over inner loops, so the cost is
//! the size times the depth of nesting.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    vec::Vec,
};

use super::{
    Changes, Counted, Irregularity, Node, Normal, Role,
    induction::{FinalValue, Induction, Recurrence, Test},
    inline::{Flat, break_condition, has_exit},
};
use crate::{
    Binary, Expr, ExprKind, Loop, Place, Scalar, Stmt, StmtKind, VarId, VarKind, Variable,
    Variables,
};

/// The largest expression that is substituted. Without a limit, sizes could double at each step.
const MAX_SIZE: usize = 320;

/// The registers whose values are known.
type Values = BTreeMap<VarId, Rc<Expr>>;

pub(super) fn propagate(flat: Flat, is_lowered: bool) -> Normal {
    given_stores(flat, is_lowered, Vec::new())
}

/// The normal form made again, with all that is now known of its stores.
pub(super) fn anew(normal: Normal) -> Normal {
    let Normal { variables, copies, body, changes, flat, .. } =
        given_stores(normal.flat, normal.is_lowered, normal.changes.stored);
    Normal { variables, copies, body, changes, flat, ..normal }
}

/// Which loads are invariant depends on the stores' roots, which are known only after
/// substitution. So the first attempt knows only `stored`, and learns the roots for the next.
fn given_stores(flat: Flat, is_lowered: bool, stored: Vec<(Expr, i64)>) -> Normal {
    let mut variables = flat.variables.clone();
    let mut changes = Changes { stored, ..Changes::default() };
    changes.roles.resize(variables.len(), Role::Fixed);
    let mut assigned = BTreeSet::new();
    for stmt in &flat.body {
        assigned.extend(targets(stmt));
        stmt.visit(&mut |stmt| {
            if let StmtKind::Declare(var) = stmt.kind {
                let is_register = variables[var].kind == VarKind::Register;
                changes.roles[var] = if is_register { Role::Assigned } else { Role::Stepping };
            }
        });
    }
    let mut copies = Vec::new();
    let mut entry = Values::new();
    for var in assigned {
        let is_declared =
            core::mem::replace(&mut changes.roles[var], Role::Assigned) != Role::Fixed;
        let ty = variables[var].ty;
        if !is_declared && !ty.scalar.is_float() {
            let copy = variables.push(Variable::register(variables[var].name.clone(), ty));
            changes.roles.push(Role::Fixed);
            copies.push((copy, var));
            entry.insert(var, Rc::new(Expr::var(copy, ty)));
        }
    }
    let n_variables = variables.len();
    let mut pass = Pass {
        variables,
        changes,
        entry,
        n_placeholders: 0,
        loads: Vec::new(),
        is_unrolling: false,
    };
    loop {
        let body = pass.block(&flat.body, &mut pass.entry.clone(), Run::Rewrite);
        body.iter().for_each(|node| node.visit_stmts(&mut |stmt| pass.changes.note_store(stmt)));
        // Each further attempt has more roots that are stored to, and there are finitely many.
        if !core::mem::take(&mut pass.loads).iter().any(|load| pass.changes.is_stored(load)) {
            return Normal {
                variables: pass.variables,
                inlined: flat.inlined.clone(),
                copies,
                body,
                is_lowered,
                is_untyped: is_lowered || flat.has_fill,
                cold_paths: flat.cold_paths.clone(),
                origin: None,
                changes: pass.changes,
                flat,
            };
        }
        pass.variables.truncate(n_variables);
        pass.changes.roles.truncate(n_variables);
    }
}

/// The registers that a statement sets, at any depth.
fn targets(stmt: &Stmt) -> BTreeSet<VarId> {
    let mut targets = BTreeSet::new();
    stmt.visit(&mut |stmt| targets.extend(stmt.target()));
    targets
}

fn substitute(expr: &Expr, values: &Values) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |part| value_of(part, values));
    expr
}

fn value_of(expr: &Expr, values: &Values) -> Option<Expr> {
    Some(Expr { span: expr.span, ..Expr::clone(values.get(&expr.as_var()?)?) })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Run {
    /// Only follows the values.
    Dry,
    /// Also yields the statements in normal form.
    Rewrite,
}

struct Pass {
    variables: Variables,
    changes: Changes,
    /// The values on entry.
    entry: Values,
    n_placeholders: u32,
    /// The addresses of the loads that were taken to be invariant.
    loads: Vec<Expr>,
    /// Whether a loop around is being unrolled. Inner ones are then not, lest the size keep doubling.
    is_unrolling: bool,
}

impl Pass {
    fn block(&mut self, block: &[Stmt], values: &mut Values, run: Run) -> Vec<Node> {
        let mut nodes = Vec::new();
        for stmt in block {
            match &stmt.kind {
                StmtKind::If(condition, then, otherwise) => {
                    let condition = substitute(condition, values);
                    let mut other = values.clone();
                    let then = self.block(then, values, run);
                    let otherwise = self.block(otherwise, &mut other, run);
                    self.merge(&condition, values, &other);
                    nodes.push(Node::If(condition, then, otherwise, stmt.span));
                }
                StmtKind::Loop(source) => self.repeat(stmt, source, values, run, &mut nodes),
                _ => {
                    if run == Run::Rewrite {
                        let mut stmt = stmt.clone();
                        stmt.rewrite(&mut |part| value_of(part, values));
                        nodes.push(Node::Simple(stmt));
                    }
                    match &stmt.kind {
                        StmtKind::Declare(var) => _ = values.remove(var),
                        StmtKind::Assign(Place::Var(var), value) if !value.ty.scalar.is_float() => {
                            self.set(*var, substitute(value, values), values);
                        }
                        _ => {}
                    }
                }
            }
        }
        nodes
    }

    /// Whether `expr` can be moved to later places in its iteration. Notes the loads that it takes.
    fn can_move(&mut self, expr: &Expr) -> bool {
        let can_move = self.changes.is_known(expr) && expr.size() <= MAX_SIZE;
        if can_move {
            expr.visit(&mut |part| match &part.kind {
                ExprKind::Load(address) if !self.loads.contains(address) => {
                    self.loads.push(Expr::clone(address));
                }
                _ => {}
            });
        }
        can_move
    }

    fn set(&mut self, var: VarId, value: Expr, values: &mut Values) {
        if self.can_move(&value) {
            values.insert(var, Rc::new(value));
        } else {
            values.remove(&var);
        }
    }

    /// Joins the values after the two arms of a branch, into `then`.
    fn merge(&mut self, condition: &Expr, then: &mut Values, otherwise: &Values) {
        for (var, first) in core::mem::take(then) {
            let Some(second) = otherwise.get(&var) else { continue };
            // A register that only one arm sets may have had no value on entry.
            let may_be_unset = self.entry.get(&var).is_some_and(|entry| {
                (*entry == first || entry == second) && !condition.any(&mut |part| *part == **entry)
            });
            if first == *second {
                then.insert(var, first);
            } else if !may_be_unset {
                let either = condition.clone().select(Expr::clone(&first), Expr::clone(second));
                self.set(var, either, then);
            }
        }
    }

    fn repeat(
        &mut self,
        stmt: &Stmt,
        source: &Loop,
        values: &mut Values,
        run: Run,
        nodes: &mut Vec<Node>,
    ) {
        let targets = targets(stmt);
        let recurrence = self.recurrence(source, &targets, values);
        values.retain(|var, _| !targets.contains(var));
        let recurrence = match recurrence {
            Ok(recurrence) => recurrence,
            Err(_) if run == Run::Dry => return,
            Err(irregularity) => {
                let mut stmt = stmt.clone();
                stmt.rewrite(&mut |part| value_of(part, values));
                return nodes.push(Node::Irregular(stmt, irregularity));
            }
        };
        if run == Run::Rewrite {
            nodes.push(Node::Counted(self.counted(stmt, source, &recurrence, values)));
        }
        for FinalValue { var, value: last, guarded } in recurrence.final_values(&self.variables) {
            if self.can_move(&last) {
                let assignment = Stmt::set(var, guarded.unwrap_or_else(|| last.clone()));
                nodes.push(Node::Simple(Stmt { span: stmt.span, ..assignment }));
                // A choice between two arrays would count as a third that overlaps one of them.
                if recurrence.swapped.iter().all(|swapped| swapped.0 != var) {
                    values.insert(var, Rc::new(last));
                }
            }
        }
        nodes.extend(self.block(&source.head, values, run));
    }

    /// Runs one iteration dry, to see which registers step evenly and how they bound the loop.
    fn recurrence(
        &mut self,
        source: &Loop,
        targets: &BTreeSet<VarId>,
        before: &Values,
    ) -> Result<Recurrence, Irregularity> {
        let (latch, final_test) = split_latch(source);
        let is_exit = |kind: &StmtKind| matches!(kind, StmtKind::Break | StmtKind::Continue);
        if source.head.iter().chain(&source.body).chain(latch).any(|stmt| has_exit(stmt, &is_exit))
        {
            return Err(Irregularity::Exit);
        }
        let mut values = before.clone();
        let mut starts = Vec::new();
        for (&var, first) in targets.iter().filter_map(|var| before.get_key_value(var)) {
            self.n_placeholders += 1;
            let placeholder = VarId::from_raw(u32::MAX - self.n_placeholders);
            values.insert(var, Rc::new(Expr::var(placeholder, first.ty)));
            starts.push((var, placeholder, first));
        }
        self.block(&source.head, &mut values, Run::Dry);
        let first_test = substitute(&source.condition, &values);
        self.block(&source.body, &mut values, Run::Dry);
        self.block(latch, &mut values, Run::Dry);
        let test = match final_test {
            Some(test) => Test::AfterBody(substitute(&test, &values)),
            None => Test::BeforeBody(first_test),
        };
        let (Test::BeforeBody(condition) | Test::AfterBody(condition)) = &test;
        if !self.can_move(condition) {
            return Err(Irregularity::Data);
        }
        let placeholders: Vec<_> = starts.iter().map(|start| start.1).collect();
        let origin = |var| {
            starts.iter().find(|start| Some(start.1) == values.get(&var).and_then(|it| it.as_var()))
        };
        let swapped = starts.iter().filter_map(|&(var, _, first)| {
            let &(other, _, second) = origin(var)?;
            let is_swap = other != var && origin(other)?.0 == var;
            is_swap.then(|| (var, [Expr::clone(first), Expr::clone(second)]))
        });
        let inductions = starts.iter().filter_map(|&(var, placeholder, first)| {
            Induction::new(var, placeholder, first, values.get(&var)?, &placeholders)
        });
        let mut recurrence = Recurrence::new(
            inductions.collect(),
            &placeholders,
            test,
            &self.variables,
            &self.changes,
        )?;
        // The lengths of two arrays may trade places with them.
        let swapped: Vec<_> = swapped.collect();
        let has_pointers = swapped.iter().any(|(_, [own, _])| own.ty.scalar == Scalar::Pointer);
        if has_pointers && source.head.is_empty() && !self.is_unrolling {
            recurrence.swapped = swapped;
        }
        Ok(recurrence)
    }

    /// A loop that swaps pointers is unrolled twice, so that each copy of its body has fixed ones.
    fn counted(
        &mut self,
        stmt: &Stmt,
        source: &Loop,
        recurrence: &Recurrence,
        before: &Values,
    ) -> Counted {
        let n_copies = if recurrence.swapped.is_empty() { 1 } else { 2 };
        let count = self.stepping(Variable::register("count", Scalar::I64));
        let counter = recurrence.counter().map(|(induction, step)| {
            let Variable { name, ty, .. } = &self.variables[induction.var];
            super::Counter {
                var: self.stepping(Variable::register(name.clone(), *ty)),
                first: induction.first.clone(),
                step: step * n_copies,
                wraps: induction.wraps,
                steps_early: source.head.iter().any(|stmt| stmt.target() == Some(induction.var)),
            }
        });
        let n_before = Expr::int(n_copies).folded(Binary::Mul, Expr::var(count, Scalar::I64));
        let was_unrolling = self.is_unrolling;
        self.is_unrolling |= n_copies > 1;
        let mut copy = |later: u8| {
            let (at_head, test) =
                recurrence.at_head(&n_before, counter.as_ref().map(|it| it.var), later.into());
            let swapped = recurrence
                .swapped
                .iter()
                .map(|(var, both)| (*var, both[usize::from(later)].clone()));
            let mut values = before.clone();
            values.extend(
                at_head.into_iter().chain(swapped).map(|(var, value)| (var, Rc::new(value))),
            );
            let parts = [&source.head[..], &source.body, split_latch(source).0];
            let body =
                parts.into_iter().flat_map(|part| self.block(part, &mut values, Run::Rewrite));
            (test, body.collect::<Vec<_>>())
        };
        let (condition, mut body) = copy(0);
        if n_copies > 1 {
            let (test, again) = copy(1);
            body.push(Node::If(test, again, Vec::new(), stmt.span));
        }
        self.is_unrolling = was_unrolling;
        let requires = recurrence.requires.clone();
        Counted {
            count,
            counter,
            condition,
            requires,
            body,
            origin: source.origin,
            span: stmt.span,
        }
    }

    fn stepping(&mut self, variable: Variable) -> VarId {
        self.changes.roles.push(Role::Stepping);
        self.variables.push(variable)
    }
}

/// The latch, and apart from it the condition under which a `do` loop goes round again.
fn split_latch(source: &Loop) -> (&[Stmt], Option<Expr>) {
    if source.head.is_empty()
        && source.condition == Expr::truth(true)
        && let Some((last, rest)) = source.latch.split_last()
        && let Some(leaves) = break_condition(last)
    {
        return (rest, Some(leaves.negated()));
    }
    (&source.latch, None)
}
