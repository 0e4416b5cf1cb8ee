//! Statements of the form `x = x ⊕ e`, where `⊕` is associative and commutative.

use alloc::vec::Vec;

use motzkin_ir::{Binary, Compare, Expr, ExprKind};

use crate::{Access, ArrayId, Index, Scop, Statement, Storage};

/// How a statement accumulates into one element. Floating-point operations count as associative
/// here; whether that is allowed is for the caller to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    /// The position of the access that writes the accumulator.
    pub write: usize,
    /// `Add`, `Mul`, `BitAnd`, `BitOr`, `BitXor`, `Min` or `Max`.
    pub operator: Binary,
}

impl Statement {
    /// The body as an update. It may stand under a condition that does not read the accumulator,
    /// or be `if (e < x) x = e`. No subscript may read the accumulator, as that of `x += a[x]` does.
    pub fn update(&self) -> Option<Update> {
        let assignment = self.assignment()?;
        let (write, value) = (&self.accesses[assignment.target], assignment.value);
        let pattern = Pattern { accesses: &self.accesses, write, bytes: value.ty.scalar.bytes() };
        let mut subscripts = self.accesses.iter().flat_map(|access| &access.subscripts);
        if subscripts.any(|it| matches!(it, Index::Dynamic(it) if pattern.reads_accumulator(it))) {
            return None;
        }
        let operator = match assignment.condition.filter(|it| pattern.reads_accumulator(it)) {
            Some(condition) => {
                let operands = condition.operands();
                let old = operands.into_iter().find(|it| pattern.is_accumulator(it))?;
                pattern
                    .extreme(condition, value, old)
                    .filter(|_| !pattern.reads_accumulator(value))?
            }
            None => {
                let operator = pattern.operation(pattern.unconverted(value))?.0;
                pattern.accumulates(value, operator).then_some(operator)?
            }
        };
        Some(Update { write: assignment.target, operator })
    }
}

impl Scop {
    /// The scalars outside memory that these statements do nothing with but update, each with its
    /// one operator. The updates of such a scalar can be gathered in any order.
    pub fn accumulators(&self, statements: &[&Statement]) -> Vec<(ArrayId, Binary)> {
        let updated = |statement: &Statement| {
            statement.update().map(|it| (statement.accesses[it.write].array, it.operator))
        };
        let mut found: Vec<_> = statements.iter().filter_map(|it| updated(it)).collect();
        found.sort_by_key(|(array, _)| *array);
        found.dedup();
        found.retain(|&(id, operator)| {
            let array = &self.arrays[id];
            let mut users =
                statements.iter().filter(|it| it.accesses.iter().any(|it| it.array == id));
            array.n_dims == 0
                && !matches!(array.storage, Storage::Memory { .. })
                && users.all(|user| updated(user) == Some((id, operator)))
        });
        found
    }
}

/// Recognises `x ⊕ e` in a statement's expression.
struct Pattern<'a> {
    accesses: &'a [Access],
    write: &'a Access,
    /// The size of the accumulator.
    bytes: u32,
}

impl Pattern<'_> {
    /// Whether `value` is the accumulator combined with operands that do not read it.
    fn accumulates(&self, value: &Expr, operator: Binary) -> bool {
        // A conversion does not commute with a comparison.
        let value = if matches!(operator, Binary::Min | Binary::Max) {
            value
        } else {
            self.unconverted(value)
        };
        let Some((_, left, right)) = self.operation(value).filter(|found| found.0 == operator)
        else {
            return self.is_accumulator(value);
        };
        let commutes = !matches!(value.kind, ExprKind::Binary(Binary::Sub, ..));
        self.accumulates(left, operator) && !self.reads_accumulator(right)
            || commutes && self.accumulates(right, operator) && !self.reads_accumulator(left)
    }

    /// Looks through integer conversions that keep the accumulator's low bits.
    fn unconverted<'e>(&self, mut value: &'e Expr) -> &'e Expr {
        let keeps_bits =
            |it: &Expr| it.ty.scalar.is_integer() && it.ty.scalar.bytes() >= self.bytes;
        while let ExprKind::Cast(inner) = &value.kind
            && keeps_bits(value)
            && keeps_bits(inner)
        {
            value = inner;
        }
        value
    }

    /// The operator and its operands. A difference is a sum, and `a < b ? a : b` a minimum.
    fn operation<'e>(&self, value: &'e Expr) -> Option<(Binary, &'e Expr, &'e Expr)> {
        use Binary::{Add, BitAnd, BitOr, BitXor, Max, Min, Mul, Sub};
        match &value.kind {
            ExprKind::Binary(Sub, left, right) => Some((Add, left, right)),
            ExprKind::Binary(
                operator @ (Add | Mul | BitAnd | BitOr | BitXor | Min | Max),
                left,
                right,
            ) => Some((*operator, left, right)),
            ExprKind::Select(condition, then, otherwise) => {
                Some((self.extreme(condition, then, otherwise)?, then, otherwise))
            }
            ExprKind::Math(call) => match (call.name.as_str(), &call.arguments[..]) {
                ("fmin" | "fminf", [left, right]) => Some((Min, left, right)),
                ("fmax" | "fmaxf", [left, right]) => Some((Max, left, right)),
                _ => None,
            },
            _ => None,
        }
    }

    /// `Min` or `Max`, if that is what `condition ? then : otherwise` is.
    fn extreme(&self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Binary> {
        let (less, greater) = match &condition.kind {
            ExprKind::Compare(Compare::Lt | Compare::Le, left, right) => (left, right),
            ExprKind::Compare(Compare::Gt | Compare::Ge, left, right) => (right, left),
            _ => return None,
        };
        let picks = |a, b| self.is_same_value(then, a) && self.is_same_value(otherwise, b);
        if picks(less, greater) {
            Some(Binary::Min)
        } else {
            picks(greater, less).then_some(Binary::Max)
        }
    }

    fn read(&self, value: &Expr) -> Option<&Access> {
        let handle = value.as_var()?;
        self.accesses.iter().find(|it| it.handle == handle && it.is_read())
    }

    /// Whether the two are alike but for the handles by which they read the same elements.
    fn is_same_value(&self, first: &Expr, second: &Expr) -> bool {
        let with_first_handles = |expr: &Expr| {
            let mut expr = expr.clone();
            expr.rewrite(&mut |part| {
                let read = self.read(part)?;
                let twin = self.accesses.iter().find(|it| it.is_same_element(read))?;
                Some(Expr::var(twin.handle, part.ty))
            });
            expr
        };
        with_first_handles(first) == with_first_handles(second)
    }

    fn is_accumulator(&self, value: &Expr) -> bool {
        self.read(value).is_some_and(|read| read.is_same_element(self.write))
    }

    fn reads_accumulator(&self, value: &Expr) -> bool {
        self.accesses.iter().any(|it| it.is_same_element(self.write) && value.mentions(it.handle))
    }
}
