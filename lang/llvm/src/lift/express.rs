//! Terms as expressions of the loop program.

use motzkin_ir::{Address, Binary, Compare, Expr, ExprKind, Scalar, Subscript, VarId};

use super::{
    lifter::Lifter,
    term::{Node, Sign, Term},
};

/// A constant offset this many elements or fewer from a whole row counts from that row.
const MAX_OVERHANG: i64 = 8;

impl Lifter<'_> {
    /// The value of a term, with its bits read as the type `ty`.
    pub(super) fn express(&self, term: Term, ty: Scalar) -> Expr {
        let own = self.terms[term].ty;
        let both = |sign: Sign, a: Term, b: Term| {
            [a, b].map(|it| self.express(it, sign.of(self.terms[it].ty)))
        };
        let expr = match self.terms[term].node {
            Node::Constant(bits) if ty.is_float() => Expr::new(ExprKind::Float(bits), ty),
            Node::Constant(bits) => Expr::new(ExprKind::Int(ty.wrap(bits.into())), ty),
            Node::Register(var) => self.read(var),
            Node::Sum(ref parts, constant) => self.sum(parts, constant, own),
            Node::Offset(..) => self.address(term, &[1]),
            Node::Apply(op, sign, a, b) => {
                let [a, b] = both(sign, a, b);
                a.binary(op, b)
            }
            Node::Convert(sign, a) => return self.express(a, sign.of(self.terms[a].ty)).cast(ty),
            Node::Less(sign, a, b) => {
                let [a, b] = both(sign, a, b);
                a.compare(Compare::Lt, b)
            }
            // Either sign will do. Long counters may well be negative, and bytes above 127.
            Node::Equal(a, b) => {
                let is_narrow = self.terms[a].ty.bytes() < 4;
                let [a, b] = both(if is_narrow { Sign::Unsigned } else { Sign::Signed }, a, b);
                a.compare(Compare::Eq, b)
            }
            Node::Overflows(op, sign, a, b) => {
                let [a, b] = both(sign, a, b);
                overflows(op, a, b)
            }
            Node::Not(a) => match self.express(a, own) {
                Expr { kind: ExprKind::Compare(op, a, b), .. } => a.compare(op.opposite(), *b),
                opposite => opposite.negated(),
            },
            Node::Choice(condition, a, b) => {
                let (holds, [a, b]) =
                    (self.express(condition, Scalar::Bool), [a, b].map(|it| self.express(it, ty)));
                return match (own, a.as_int(), b.as_int()) {
                    (Scalar::Bool, Some(0), _) => holds.negated().and(b),
                    (Scalar::Bool, _, Some(1)) => holds.negated().or(a),
                    (_, Some(1), Some(0)) if ty.is_integer() => holds.cast(ty),
                    _ => holds.select(a, b),
                };
            }
        };
        expr.cast(ty)
    }

    /// A term in the type that memory and calls have it in.
    pub(super) fn plain(&self, term: Term) -> Expr {
        self.express(term, self.terms[term].ty)
    }

    pub(super) fn read(&self, var: VarId) -> Expr {
        Expr::var(var, self.variables[var].ty)
    }

    /// A condition that implies the given one, and is all but equal to it for sizes and subscripts.
    pub(super) fn expectation(&self, term: Term) -> Expr {
        if let Node::Not(opposite) = self.terms[term].node
            && let Node::Overflows(op, Sign::Unsigned, a, b) = self.terms[opposite].node
        {
            let [a, b] = [a, b].map(|it| self.express(it, Scalar::I64));
            let is_small = |it: &Expr| it.clone().compare(Compare::Ge, Expr::int(0));
            return is_small(&a).and(is_small(&b)).and(overflows(op, a, b).negated());
        }
        self.plain(term)
    }

    /// The address of an element, with one subscript for each row size in `rows` that it steps by.
    pub(super) fn element(&self, pointer: Term, element: Scalar, rows: &[i64]) -> Expr {
        let unit = i64::from(element.bytes());
        let Node::Offset(_, bytes) = self.terms[pointer].node else { return self.plain(pointer) };
        let (parts, constant) = self.terms.parts(bytes);
        if parts.iter().map(|part| part.1).chain([constant]).any(|bytes| bytes as i64 % unit != 0) {
            return self.plain(pointer);
        }
        let mut strides: Vec<i64> =
            rows.iter().copied().filter(|row| *row > unit && row % unit == 0).collect();
        strides.sort_by(|a, b| b.cmp(a));
        strides.dedup();
        strides.push(unit);
        self.address(pointer, &strides)
    }

    /// A pointer as subscripts with the given strides, of which the last divides all offsets.
    fn address(&self, pointer: Term, strides: &[i64]) -> Expr {
        let Node::Offset(base, bytes) = self.terms[pointer].node else {
            return self.plain(pointer);
        };
        let (mut parts, mut constant) = self.terms.parts(bytes);
        let unit = strides[strides.len() - 1];
        let subscripts = strides.iter().filter_map(|&stride| {
            let take = |rest: &mut u64| take_rows(rest, stride, unit);
            let own: Vec<_> = parts
                .iter_mut()
                .map(|part| (part.0, take(&mut part.1)))
                .filter(|it| it.1 != 0)
                .collect();
            let index = match (&own[..], take(&mut constant)) {
                ([], 0) => return None,
                ([], constant) => Expr::int(constant as i64),
                (&[(only, 1)], 0) => self.express(only, Scalar::I64),
                (_, constant) => self.sum(&own, constant, Scalar::U64).cast(Scalar::I64),
            };
            Some(Subscript { index, stride: Expr::int(stride) })
        });
        let address =
            Address { subscripts: subscripts.collect(), base: self.plain(base), offset: 0 };
        Expr::new(ExprKind::Address(Box::new(address)), Scalar::Pointer)
    }

    fn sum(&self, parts: &[(Term, u64)], constant: u64, ty: Scalar) -> Expr {
        let number = |value: i128| Expr::new(ExprKind::Int(value), ty);
        let parts = parts.iter().map(|&(term, factor)| (self.express(term, ty), factor));
        let mut parts: Vec<_> = parts
            .chain([(number(1), constant)])
            .map(|(expr, factor)| (expr, Sign::Signed.value(factor, ty)))
            .collect();
        parts.sort_by_key(|part| part.1 < 0);
        parts.into_iter().fold(number(0), |sum, (expr, factor)| {
            let op = if factor < 0 { Binary::Sub } else { Binary::Add };
            sum.folded(op, expr.folded(Binary::Mul, number(factor.abs())))
        })
    }
}

/// Takes from `bytes` the rows of `stride` bytes that it holds or all but holds, and counts them.
fn take_rows(bytes: &mut u64, stride: i64, unit: i64) -> u64 {
    let (signed, slack) = (i128::from(*bytes as i64), (stride / 4).min(MAX_OVERHANG * unit));
    let n_rows = ((signed + signed.signum() * i128::from(slack)) / i128::from(stride)) as u64;
    *bytes = bytes.wrapping_sub(n_rows.wrapping_mul(stride as u64));
    n_rows
}

/// Whether an operation on two `I64`s, or a product of two `U64`s, does not fit their type.
fn overflows(op: Binary, a: Expr, b: Expr) -> Expr {
    if a.ty.scalar.is_signed() {
        return Expr::new(ExprKind::Overflows(op, a.into(), b.into()), Scalar::Bool);
    }
    let number = |value: u64| Expr::new(ExprKind::Int(value.into()), Scalar::U64);
    let is_beyond = a.compare(Compare::Gt, number(u64::MAX).binary(Binary::Div, b.clone()));
    b.compare(Compare::Ne, number(0)).and(is_beyond)
}
