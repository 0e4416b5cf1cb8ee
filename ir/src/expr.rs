//! Expressions. They have no side effects, but a load or a division may fault.

use alloc::{boxed::Box, string::String, vec::Vec};

use crate::{Scalar, Span, Type, VarId};

/// A typed expression. Equality ignores spans.
#[derive(Clone, Debug)]
pub struct Expr {
    /// The operation.
    pub kind: ExprKind,
    /// The type of the result.
    pub ty: Type,
    /// Where it stands in the source; the default for generated code.
    pub span: Span,
}

/// The operations. On vectors they apply lane by lane, and all operands have the same lanes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExprKind {
    /// An integer or truth value within its type's range, or the null pointer.
    Int(i128),
    /// A floating-point constant, as the bits of the `f64` of equal value.
    Float(u64),
    /// The value of a register, or the address of an object.
    Var(VarId),
    /// A pointer computed from another.
    Address(Box<Address>),
    /// The value at an address. A vector's lanes are consecutive, and aligned as its scalars are.
    Load(Box<Expr>),
    /// A vector load that touches only the given lanes; the others are zero.
    LoadLanes(Box<Expr>, Box<Lanes>),
    /// The operand has the result's type.
    Unary(Unary, Box<Expr>),
    /// Both operands have the result's type, but for a shift's count, which is any integer.
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// Operands of one type, pointers too; the result is `Bool`.
    Compare(Compare, Box<Expr>, Box<Expr>),
    /// Whether the exact sum, difference or product of two `I64`s lies outside `I64`.
    Overflows(Binary, Box<Expr>, Box<Expr>),
    /// A `Bool` picks the second operand or the third. A scalar condition evaluates only the one
    /// that it picks, so this is also `&&` and `||`; a vector condition evaluates both.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    /// C's conversion to the result's type. Narrowing an integer wraps.
    Cast(Box<Expr>),
    /// A function of the C maths library, or `abs`; on vectors, of each lane.
    Math(Box<MathCall>),
    /// A vector with one scalar in every lane.
    Splat(Box<Expr>),
    /// A vector of the given scalars.
    Gather(Vec<Expr>),
    /// One lane of a vector.
    Extract(Box<Expr>, u32),
    /// Lanes picked by position from two vectors of the result's type, laid end to end.
    Shuffle(Box<Expr>, Box<Expr>, Vec<u32>),
}

/// `base + Σ index · stride + offset`, in bytes and without wrapping.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// A pointer, which may be another `Address`.
    pub base: Expr,
    /// Outermost first. The strides are the declared shape: `a[i][j]` has two subscripts and
    /// `a[i * n + j]` has one.
    pub subscripts: Vec<Subscript>,
    /// The offset of a structure's member.
    pub offset: i64,
}

/// One term of an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscript {
    /// An `I64`.
    pub index: Expr,
    /// An `I64`, in bytes.
    pub stride: Expr,
}

/// The lanes `first <= lane < end` of a vector. Both are `I64`s, and may lie outside the vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lanes {
    /// The first active lane.
    pub first: Expr,
    /// One past the last active lane.
    pub end: Expr,
}

/// A call whose result depends on its arguments alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MathCall {
    /// The name in C, with its suffix: `sqrt`, `fmaxf`, `labs`. A name that begins with `@` is of a
    /// *foreign* function, of which nothing else is known.
    pub name: String,
    /// Converted to the parameters' types.
    pub arguments: Vec<Expr>,
}

impl MathCall {
    /// Whether the function may fault on arguments that the source does not give it.
    pub fn is_foreign(&self) -> bool {
        self.name.starts_with('@')
    }
}

/// Operations on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    /// Negation.
    Neg,
    /// The complement of each bit of an integer, or of a truth value.
    Not,
}

/// Operations on two values, with C's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the undocumented names are those of `core::ops`")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Integer quotients round toward zero.
    Div,
    Rem,
    /// The integer quotient by a positive divisor, rounded down.
    FloorDiv,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    /// Arithmetic on a signed type.
    Shr,
    /// Of integers only.
    Min,
    /// Of integers only.
    Max,
}

/// Comparisons. All but `Ne` are false of a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are those of `core::cmp`")]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.kind == other.kind
    }
}

impl Eq for Expr {}

impl Expr {
    /// An expression with no place in the source.
    pub fn new(kind: ExprKind, ty: impl Into<Type>) -> Self {
        Self { kind, ty: ty.into(), span: Span::default() }
    }

    /// An `I64` constant.
    pub fn int(value: i64) -> Self {
        Self::new(ExprKind::Int(value.into()), Scalar::I64)
    }

    /// A `Bool` constant.
    pub fn truth(value: bool) -> Self {
        Self::new(ExprKind::Int(value.into()), Scalar::Bool)
    }

    /// The value of a variable.
    pub fn var(id: VarId, ty: impl Into<Type>) -> Self {
        Self::new(ExprKind::Var(id), ty)
    }

    /// `self op right`, in the type of `self`.
    pub fn binary(self, op: Binary, right: Self) -> Self {
        let ty = self.ty;
        Self::new(ExprKind::Binary(op, Box::new(self), Box::new(right)), ty)
    }

    /// `self op right`, as a truth value in each lane.
    pub fn compare(self, op: Compare, right: Self) -> Self {
        let ty = Type { scalar: Scalar::Bool, ..self.ty };
        Self::new(ExprKind::Compare(op, Box::new(self), Box::new(right)), ty)
    }

    /// `self ? then : otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        let ty = then.ty;
        Self::new(ExprKind::Select(Box::new(self), Box::new(then), Box::new(otherwise)), ty)
    }

    /// `self && right`.
    pub fn and(self, right: Self) -> Self {
        self.select(right, Self::truth(false))
    }

    /// `self || right`.
    pub fn or(self, right: Self) -> Self {
        self.select(Self::truth(true), right)
    }

    /// The value converted to `scalar` in each lane.
    pub fn cast(self, scalar: Scalar) -> Self {
        if self.ty.scalar == scalar {
            return self;
        }
        let (ty, span) = (Type { scalar, ..self.ty }, self.span);
        Self { kind: ExprKind::Cast(Box::new(self)), ty, span }
    }

    /// The value of type `ty` at the address `self`.
    pub fn load(self, ty: impl Into<Type>) -> Self {
        Self::new(ExprKind::Load(Box::new(self)), ty)
    }

    /// The value, if this is an integer constant.
    pub fn as_int(&self) -> Option<i128> {
        match self.kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }
}

/// Calls `$visit` on the operands of `$kind`, which is borrowed as `&` or as `&mut`.
macro_rules! each_operand {
    ($kind:expr, $visit:ident, $($borrow:tt)+) => {
        match $kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Var(_) => {}
            ExprKind::Address(address) => {
                let Address { base, subscripts, .. } = $($borrow)+ **address;
                $visit(base);
                for Subscript { index, stride } in subscripts {
                    $visit(index);
                    $visit(stride);
                }
            }
            ExprKind::Load(a)
            | ExprKind::Unary(_, a)
            | ExprKind::Cast(a)
            | ExprKind::Splat(a)
            | ExprKind::Extract(a, _) => $visit(a),
            ExprKind::LoadLanes(a, lanes) => {
                let Lanes { first, end } = $($borrow)+ **lanes;
                $visit(a);
                $visit(first);
                $visit(end);
            }
            ExprKind::Binary(_, a, b)
            | ExprKind::Compare(_, a, b)
            | ExprKind::Overflows(_, a, b)
            | ExprKind::Shuffle(a, b, _) => {
                $visit(a);
                $visit(b);
            }
            ExprKind::Select(a, b, c) => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            ExprKind::Math(call) => ($($borrow)+ call.arguments).into_iter().for_each($visit),
            ExprKind::Gather(lanes) => lanes.into_iter().for_each($visit),
        }
    };
}

impl Expr {
    /// The direct operands, from left to right.
    pub fn operands(&self) -> Vec<&Expr> {
        let mut all = Vec::new();
        self.each_operand(&mut |operand| all.push(operand));
        all
    }

    /// The direct operands, from left to right.
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        let mut all = Vec::new();
        self.each_operand_mut(&mut |operand| all.push(operand));
        all
    }

    /// Whether `test` holds of this expression or of one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        let mut holds = test(self);
        if !holds {
            self.each_operand(&mut |operand| holds = holds || operand.any(test));
        }
        holds
    }

    /// Replaces each outermost subexpression for which `replace` has an answer.
    pub fn rewrite(&mut self, replace: &mut impl FnMut(&Expr) -> Option<Expr>) {
        match replace(self) {
            Some(new) => *self = new,
            None => self.each_operand_mut(&mut |operand| operand.rewrite(replace)),
        }
    }

    /// The expression as a substitute for `other`, whose span it takes if that has one: the span of
    /// an address names its access. A floating-point operation keeps its own, which names its flags.
    pub fn in_place_of(self, other: &Expr) -> Self {
        if other.span == Span::default() || self.ty.scalar.is_float() {
            return self;
        }
        Self { span: other.span, ..self }
    }

    pub(crate) fn each_operand<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        each_operand!(&self.kind, visit, &)
    }

    fn each_operand_mut<'a>(&'a mut self, visit: &mut dyn FnMut(&'a mut Expr)) {
        each_operand!(&mut self.kind, visit, &mut)
    }
}
