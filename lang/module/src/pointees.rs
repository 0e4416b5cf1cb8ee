//! What each pointer points to. The loop program's pointers have no types, so uses decide.
//!
//! A use of a register is also a use of every pointer that it is ever set from, in its function or
//! by a call. A pointer that goes where registers cannot follow it counts as written through.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};

use motzkin_ir::{Expr, ExprKind, FunctionId, Place, Program, Scalar, Stmt, StmtKind, VarId};

use crate::statements;

/// The accesses through one pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pointee {
    pub types: BTreeSet<Scalar>,
    pub is_written: bool,
}

type Pointer = (FunctionId, VarId);

pub(crate) type Pointees = BTreeMap<Pointer, Pointee>;

pub(crate) fn of(program: &Program) -> Pointees {
    let mut flow = Flow::default();
    for (id, function) in program.functions.iter_enumerated() {
        statements(function).into_iter().for_each(|stmt| flow.note(program, id, stmt));
    }
    let Flow { mut pointees, sources } = flow;
    let mut waiting: Vec<Pointer> = pointees.keys().copied().collect();
    while let Some(pointer) = waiting.pop() {
        let uses = pointees[&pointer].clone();
        for &source in sources.get(&pointer).into_iter().flatten() {
            let known = pointees.entry(source).or_default();
            let all = Pointee {
                types: &known.types | &uses.types,
                is_written: known.is_written || uses.is_written,
            };
            if all != *known {
                *known = all;
                waiting.push(source);
            }
        }
    }
    pointees
}

#[derive(Default)]
struct Flow {
    pointees: Pointees,
    /// The pointers that each is set from.
    sources: BTreeMap<Pointer, Vec<Pointer>>,
}

impl Flow {
    fn note(&mut self, program: &Program, id: FunctionId, stmt: &Stmt) {
        for expr in stmt.exprs() {
            expr.visit(&mut |part| {
                if let ExprKind::Load(address) | ExprKind::LoadLanes(address, _) = &part.kind {
                    self.access(id, address, Some(part.ty.scalar), false);
                }
            });
        }
        match &stmt.kind {
            StmtKind::Assign(Place::Var(var), value) => self.copy((id, *var), id, value),
            StmtKind::Assign(
                Place::Memory(address) | Place::Lanes(address, _) | Place::Masked(address, _),
                value,
            ) => {
                self.access(id, address, Some(value.ty.scalar), true);
                self.access(id, value, None, true);
            }
            StmtKind::Return(Some(value)) => self.access(id, value, None, true),
            StmtKind::Call { function, arguments, .. } => {
                for (&var, value) in program.functions[*function].parameters.iter().zip(arguments) {
                    self.copy((*function, var), id, value);
                }
            }
            _ => {}
        }
    }

    fn access(&mut self, id: FunctionId, address: &Expr, ty: Option<Scalar>, is_written: bool) {
        for root in roots(address) {
            let pointee = self.pointees.entry((id, root)).or_default();
            pointee.types.extend(ty);
            pointee.is_written |= is_written;
        }
    }

    fn copy(&mut self, target: Pointer, id: FunctionId, value: &Expr) {
        for root in roots(value) {
            self.sources.entry(target).or_default().push((id, root));
        }
    }
}

/// The variables from which a value is computed, if it is a pointer.
fn roots(value: &Expr) -> Vec<VarId> {
    match &value.kind {
        _ if value.ty.scalar != Scalar::Pointer => Vec::new(),
        ExprKind::Var(var) => alloc::vec![*var],
        ExprKind::Load(_) => Vec::new(),
        _ => value.operands().into_iter().flat_map(roots).collect(),
    }
}
