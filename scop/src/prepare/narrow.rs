//! Integer arithmetic in 8 or 16 bits, where C's promotion to `int` changes no result.
//!
//! The low bits of a sum, product or bitwise operation depend on the operands' low bits alone.
//! Comparisons, quotients and right shifts need whole operands, which must then fit. Narrow values
//! fill more lanes of a vector.

use alloc::{boxed::Box, vec};

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Scalar, Stmt, StmtKind, Unary};
use motzkin_presburger::{Budget, Result};

use super::ranges::Ranges;
use crate::{Scop, Statement, Storage, build::interval::Interval};

const NARROW: [Scalar; 4] = [Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I16];

impl Scop {
    /// An equivalent model whose local scalars and assignments are as narrow as their values allow.
    pub(super) fn narrowed(&self, budget: &Budget) -> Result<Self> {
        let mut scop = self.clone();
        if self.arrays.iter().all(|array| array.element.bytes() > 2) {
            return Ok(scop);
        }
        let ranges = Ranges::of(self, budget)?;
        for (id, array) in scop.arrays.iter_mut_enumerated() {
            let mut users =
                self.statements.iter().filter(|it| it.accesses.iter().any(|it| it.array == id));
            let is_plain = |user: &Statement| {
                user.assignment().is_some() && user.accesses.iter().all(|it| !it.is_dynamic())
            };
            let fits = |it: &Scalar| {
                it.bytes() < array.element.bytes() && ranges.arrays[id].is_within(Interval::of(*it))
            };
            if matches!(array.storage, Storage::Temporary { .. })
                && array.element.is_integer()
                && users.all(is_plain)
            {
                array.element = NARROW.into_iter().find(fits).unwrap_or(array.element);
            }
        }
        for (id, statement) in self.statements.iter_enumerated() {
            for access in &statement.accesses {
                scop.variables[access.handle].ty = scop.arrays[access.array].element.into();
            }
            let narrower = Narrower { ranges: &ranges, statement, new: &scop };
            if let Some(body) = narrower.body() {
                scop.statements[id].body = vec![body];
            }
        }
        Ok(scop)
    }
}

struct Narrower<'a> {
    ranges: &'a Ranges<'a>,
    statement: &'a Statement,
    /// The model with the scalars' new types.
    new: &'a Scop,
}

impl Narrower<'_> {
    fn body(&self) -> Option<Stmt> {
        let assignment = self.statement.assignment()?;
        let target = &self.statement.accesses[assignment.target];
        let element = self.new.arrays[target.array].element;
        let narrow =
            [1, 2].into_iter().filter(|&bytes| element.is_integer() && bytes >= element.bytes());
        let narrow = narrow.filter_map(|bytes| self.low_bits(assignment.value, bytes)).next();
        let value = narrow.unwrap_or_else(|| self.retyped(assignment.value)).cast(element);
        let store = Stmt { span: self.statement.span, ..Stmt::set(target.handle, value) };
        let Some(condition) = assignment.condition else { return Some(store) };
        let narrow = self.test(condition, 1).or_else(|| self.test(condition, 2));
        let condition = narrow.unwrap_or_else(|| self.retyped(condition));
        Some(StmtKind::If(condition, vec![store], vec![]).into())
    }

    /// The expression as it was, over scalars that may have become narrower.
    fn retyped(&self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        expr.rewrite(&mut |part| Some(self.element(part)?.cast(part.ty.scalar)));
        expr
    }

    fn element(&self, expr: &Expr) -> Option<Expr> {
        let access = self.statement.accesses.iter().find(|it| expr.as_var() == Some(it.handle))?;
        Some(Expr::var(access.handle, self.new.arrays[access.array].element))
    }

    /// The low bits of an integer, computed in no more than `bytes`.
    fn low_bits(&self, expr: &Expr, bytes: u32) -> Option<Expr> {
        let (own, unsigned) = (expr.ty.scalar, if bytes == 1 { Scalar::U8 } else { Scalar::U16 });
        let Statement { accesses, counters, .. } = self.statement;
        let varying = accesses.iter().map(|it| &it.handle).chain(counters);
        let low = |operand: &Expr| self.low_bits(operand, bytes);
        if own == Scalar::Bool {
            return Some(self.test(expr, bytes)?.cast(unsigned));
        } else if !own.is_integer() {
            return None;
        } else if let Some(value) = expr.as_int() {
            return Some(Expr::new(ExprKind::Int(unsigned.wrap(value)), unsigned));
        } else if !varying.into_iter().any(|var| expr.mentions(*var)) {
            return Some(expr.clone().cast(unsigned));
        } else if own.bytes() < bytes {
            return Some(self.low_bits(expr, own.bytes())?.cast(own).cast(unsigned));
        }
        let narrow = match &expr.kind {
            ExprKind::Var(_) => self.element(expr).filter(|it| it.ty.scalar.bytes() <= bytes)?,
            ExprKind::Cast(inner) => low(inner)?,
            ExprKind::Unary(op, inner) => {
                Expr::new(ExprKind::Unary(*op, Box::new(low(inner)?)), unsigned)
            }
            ExprKind::Select(test, a, b) => self.test(test, bytes)?.select(low(a)?, low(b)?),
            ExprKind::Math(call) if call.name == "abs" => {
                let zero = Expr::new(ExprKind::Int(0), own);
                let [value, zero] = self.whole([&call.arguments[0], &zero], bytes)?;
                let negated = ExprKind::Unary(Unary::Neg, Box::new(value.clone().cast(unsigned)));
                value
                    .clone()
                    .compare(Compare::Lt, zero)
                    .select(Expr::new(negated, unsigned), value.cast(unsigned))
            }
            ExprKind::Binary(op, a, b) => {
                let is_small_count =
                    b.as_int().is_some_and(|it| (0..i128::from(8 * bytes)).contains(&it));
                match op {
                    Binary::Add
                    | Binary::Sub
                    | Binary::Mul
                    | Binary::BitAnd
                    | Binary::BitOr
                    | Binary::BitXor => low(a)?.binary(*op, low(b)?),
                    Binary::Shl if is_small_count => low(a)?.binary(*op, low(b)?),
                    Binary::Shr if !is_small_count => return None,
                    Binary::Div | Binary::Rem if b.as_int().is_none_or(|it| it <= 0) => {
                        return None;
                    }
                    Binary::Shr | Binary::Div | Binary::Rem | Binary::Min | Binary::Max => {
                        let [a, b] = self.whole([a, b], bytes)?;
                        a.binary(*op, b)
                    }
                    Binary::Shl | Binary::FloorDiv => return None,
                }
            }
            _ => return None,
        };
        Some(narrow.cast(unsigned))
    }

    /// The values themselves, in one type of `bytes` that holds both.
    fn whole(&self, operands: [&Expr; 2], bytes: u32) -> Option<[Expr; 2]> {
        let [a, b] = operands.map(|it| self.ranges.of_expr(it, self.statement));
        let holds = |it: &Scalar| it.bytes() == bytes && a.hull(b).is_within(Interval::of(*it));
        let ty = NARROW.into_iter().find(holds)?;
        let [a, b] = operands.map(|it| match it.as_int() {
            Some(value) => Some(Expr::new(ExprKind::Int(value), ty)),
            None => Some(self.low_bits(it, bytes)?.cast(ty)),
        });
        Some([a?, b?])
    }

    /// A truth value whose comparisons take no more than `bytes`.
    fn test(&self, expr: &Expr, bytes: u32) -> Option<Expr> {
        let test = |operand: &Expr| self.test(operand, bytes);
        Some(match &expr.kind {
            ExprKind::Int(_) => expr.clone(),
            ExprKind::Compare(op, a, b) if a.ty.scalar.is_integer() => {
                let [a, b] = self.whole([a, b], bytes)?;
                a.compare(*op, b)
            }
            ExprKind::Cast(inner) if inner.ty.scalar.is_integer() => {
                let [value, zero] =
                    self.whole([inner, &Expr::new(ExprKind::Int(0), inner.ty)], bytes)?;
                value.compare(Compare::Ne, zero)
            }
            ExprKind::Select(a, b, c) => test(a)?.select(test(b)?, test(c)?),
            ExprKind::Unary(Unary::Not, inner) => test(inner)?.negated(),
            _ => return None,
        })
    }
}
