//! Which statements can run in the lanes of a vector.
//!
//! Spare lanes compute on garbage, and both arms of a choice are evaluated. So nothing in the
//! statement may trap or have an effect, and every element that it loads must be known to exist.

use motzkin_ir::{Binary, Expr, ExprKind, Place, Scalar, Stmt, StmtKind};

use crate::{Access, AccessKind, Index, Scop, Statement, Storage};

/// A statement of the form `target = value` or `if (condition) target = value`.
#[derive(Clone, Copy, Debug)]
pub struct Assignment<'a> {
    /// When the assignment takes place; `None` for always.
    pub condition: Option<&'a Expr>,
    /// The position of the written access.
    pub target: usize,
    /// The value stored.
    pub value: &'a Expr,
}

impl Statement {
    /// The body as one assignment, if it is no more than that.
    pub fn assignment(&self) -> Option<Assignment<'_>> {
        let (condition, block) = match self.body.as_slice() {
            [Stmt { kind: StmtKind::If(test, then, otherwise), .. }] if otherwise.is_empty() => {
                (Some(test), then.as_slice())
            }
            block => (None, block),
        };
        let [Stmt { kind: StmtKind::Assign(Place::Var(handle), value), .. }] = block else {
            return None;
        };
        let target = self.accesses.iter().position(|access| access.handle == *handle)?;
        Some(Assignment { condition, target, value })
    }

    /// Whether the access at `position` is a write for which an instance may store nothing.
    pub fn may_skip_store(&self, position: usize) -> bool {
        self.accesses[position].kind == AccessKind::MayWrite
            || self.assignment().is_some_and(|it| it.target == position && it.condition.is_some())
    }
}

impl Scop {
    /// The statement as an assignment, if neighbouring instances can be the lanes of a vector.
    pub fn lanewise<'a>(&self, statement: &'a Statement) -> Option<Assignment<'a>> {
        let assignment = statement.assignment()?;

        let harmless = |expr: &Expr| !expr.any(&mut has_no_vector_form);
        let mut reads = statement.accesses.iter().filter(|access| access.is_read());
        let mut subscripts = statement.accesses.iter().flat_map(|access| &access.subscripts);
        let possible = subscripts.all(|index| !matches!(index, Index::Dynamic(_)))
            && reads.all(|access| self.surely_exists(access, statement))
            && assignment.condition.is_none_or(harmless)
            && harmless(assignment.value);
        possible.then_some(assignment)
    }

    fn surely_exists(&self, access: &Access, statement: &Statement) -> bool {
        let mut witnesses = statement.accesses.iter().filter(|other| other.is_certain());
        !matches!(self.arrays[access.array].storage, Storage::Memory { .. })
            || access.is_certain()
            || witnesses.any(|other| other.is_same_element(access))
    }
}

impl Access {
    /// Whether both accesses, of one statement, plainly name the same element.
    pub fn is_same_element(&self, other: &Self) -> bool {
        let same =
            |pair: (&Index, &Index)| matches!(pair, (Index::Affine(a), Index::Affine(b)) if a == b);
        self.array == other.array && self.subscripts.iter().zip(&other.subscripts).all(same)
    }
}

/// Whether processors compute this function of the maths library on whole vectors.
pub fn is_one_instruction(name: &str) -> bool {
    const NAMES: [&str; 13] = [
        "fma", "sqrt", "fabs", "fmin", "fmax", "floor", "ceil", "trunc", "rint", "copysign", "abs",
        "labs", "llabs",
    ];
    NAMES.contains(&name.strip_suffix('f').unwrap_or(name))
}

fn has_no_vector_form(expr: &Expr) -> bool {
    match &expr.kind {
        _ if expr.ty.scalar == Scalar::Pointer => true,
        ExprKind::Binary(Binary::Div | Binary::Rem | Binary::FloorDiv, _, divisor) => {
            !expr.ty.scalar.is_float() && divisor.as_int().is_none_or(|value| value <= 0)
        }
        ExprKind::Math(call) => !is_one_instruction(&call.name),
        ExprKind::Overflows(..) | ExprKind::Load(_) => true,
        _ => false,
    }
}
