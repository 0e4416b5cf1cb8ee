//! Builds typed expressions by the rules of C17 §6.3 and §6.5, and folds integer constants.
//!
//! An operation on operands that it does not accept is opaque, and left to the compiler to judge.

use motzkin_ir::{Binary, Compare, Unary};

use crate::{
    operator::Operator,
    syntax::{Expr, ExprKind, Initialiser, Stmt, StmtKind},
    token::Tokens,
    types::{CType, Member, Number, Shape},
};

impl Expr {
    pub fn new(kind: ExprKind, ty: impl Into<CType>, tokens: Tokens) -> Self {
        use ExprKind::*;
        let below = match &kind {
            Deref(a) | Member(a, _) | Address(a) | Load(a) | Cast(a) | Unary(_, a) => a.depth,
            Binary(_, a, b) | Compare(_, a, b) | Offset(a, b) | Distance(a, b) => {
                a.depth.max(b.depth)
            }
            Comma(a, b) | Assign(a, b) | Exchange(a, b) => a.depth.max(b.depth),
            Select(operands) => operands.iter().map(|it| it.depth).max().unwrap_or(0),
            Call(_, arguments) => arguments.iter().map(|it| it.depth).max().unwrap_or(0),
            CallThrough(pointer, arguments) => {
                arguments.iter().map(|it| it.depth).fold(pointer.depth, u32::max)
            }
            Literal(initialiser) => initialiser.depth(),
            Statements(statements, value) => value.depth.max(depth_of(statements)),
            Int(_) | Float(_) | Variable(_) | Current | SizeOf(_) | Opaque(..) => 0,
        };
        Self { kind, ty: ty.into(), tokens, depth: below + 1 }
    }

    pub fn int(value: i128, ty: Number, tokens: Tokens) -> Self {
        Self::new(ExprKind::Int(ty.wrap(value)), ty, tokens)
    }

    pub fn opaque(what: &'static str, tokens: Tokens) -> Self {
        Self::new(ExprKind::Opaque(what, None), Shape::Unsupported(what), tokens)
    }

    /// The result of an operation that is not defined on this operand.
    pub fn rejected(&self) -> Self {
        let what = self.ty.scalar().err().unwrap_or("an operation on operands of unusual types");
        let cause = match &self.kind {
            ExprKind::Opaque(_, Some(cause)) => cause,
            _ => &self.tokens,
        };
        let kind = ExprKind::Opaque(what, Some(cause.clone()));
        Self::new(kind, Shape::Unsupported(what), self.tokens.clone())
    }

    /// The result of an operation that is not defined on this operand and `other`.
    fn rejected_with(&self, other: &Self) -> Self {
        let culprit = if self.ty.scalar().is_err() { self } else { other };
        culprit.rejected().spanning(self.tokens_with(other))
    }

    fn tokens_with(&self, other: &Self) -> Tokens {
        self.tokens.start.min(other.tokens.start)..self.tokens.end.max(other.tokens.end)
    }

    pub fn spanning(self, tokens: Tokens) -> Self {
        Self { tokens, ..self }
    }

    fn wrapped(self, kind: impl FnOnce(Box<Self>) -> ExprKind, ty: impl Into<CType>) -> Self {
        let tokens = self.tokens.clone();
        Self::new(kind(Box::new(self)), ty, tokens)
    }

    fn joined(
        self,
        other: Self,
        kind: impl FnOnce(Box<Self>, Box<Self>) -> ExprKind,
        ty: impl Into<CType>,
    ) -> Self {
        let tokens = self.tokens_with(&other);
        Self::new(kind(Box::new(self), Box::new(other)), ty, tokens)
    }

    pub fn as_int(&self) -> Option<i128> {
        if let ExprKind::Int(value) = self.kind { Some(value) } else { None }
    }

    fn is_lvalue(&self) -> bool {
        matches!(self.kind, ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::Member(..))
    }

    fn is_in_literal(&self) -> bool {
        match &self.kind {
            ExprKind::Member(record, _) => record.is_in_literal(),
            kind => matches!(kind, ExprKind::Literal(_)),
        }
    }

    /// The expression as an operand: an array decays, and another lvalue is read.
    pub fn value(self) -> Self {
        match &self.ty.shape {
            Shape::Array(element, _) => {
                let ty = CType::clone(element).pointer();
                self.address_as(ty)
            }
            Shape::Function(_) => self.address(),
            _ if self.is_lvalue() => {
                let ty = self.ty.unqualified();
                self.wrapped(ExprKind::Load, ty)
            }
            _ => self,
        }
    }

    pub fn address(self) -> Self {
        let ty = self.ty.clone().pointer();
        self.address_as(ty)
    }

    fn address_as(self, ty: CType) -> Self {
        // It lives to the end of its block, and not only as long as a value.
        if self.is_in_literal() {
            return Self::new(ExprKind::Opaque("a compound literal", None), ty, self.tokens);
        }
        self.wrapped(ExprKind::Address, ty)
    }

    pub fn deref(self) -> Self {
        let pointer = self.value();
        match pointer.ty.pointee().cloned() {
            Some(ty) => pointer.wrapped(ExprKind::Deref, ty),
            None => pointer.rejected(),
        }
    }

    pub fn member(self, member: &Member) -> Self {
        let ty = member.ty.clone().qualified(self.ty.qualifiers);
        let what = match member.offset {
            _ if member.punned => "a member of a union of different types",
            Some(offset) => return self.wrapped(|record| ExprKind::Member(record, offset), ty),
            None => "a member of a structure whose layout is not known",
        };
        Self::new(ExprKind::Opaque(what, None), ty, self.tokens)
    }

    /// The value converted as by a cast or an assignment.
    pub fn convert(self, to: &CType) -> Self {
        let value = self.value();
        match (&value.kind, to.number()) {
            _ if value.ty.shape == to.shape => value,
            (_, Some(Number::Bool)) => value.truth(),
            (&ExprKind::Int(int), Some(Number::Float)) => {
                Self::new(ExprKind::Float((int as f32).into()), Number::Float, value.tokens)
            }
            (&ExprKind::Int(int), Some(Number::Double)) => {
                Self::new(ExprKind::Float(int as f64), Number::Double, value.tokens)
            }
            (&ExprKind::Int(int), Some(number)) => Self::int(int, number, value.tokens),
            (&ExprKind::Float(float), Some(number)) if number.is_float() => {
                Self::new(ExprKind::Float(number.round(float)), number, value.tokens)
            }
            (&ExprKind::Float(float), Some(number))
                if float.is_finite() && number.wrap(float as i128) == float as i128 =>
            {
                Self::int(float as i128, number, value.tokens)
            }
            _ => value.wrapped(ExprKind::Cast, to.unqualified()),
        }
    }

    pub fn convert_to(self, to: Number) -> Self {
        self.convert(&to.into())
    }

    /// Whether the value is not zero, as a `_Bool`.
    pub fn truth(self) -> Self {
        let value = self.value();
        let is_truth = |expr: &Self| expr.ty.number() == Some(Number::Bool);
        match value.kind {
            _ if is_truth(&value) => value,
            ExprKind::Cast(inner) if is_truth(&inner) && value.ty.number().is_some() => {
                inner.spanning(value.tokens)
            }
            _ => {
                let zero = Self::int(0, Number::Int, value.tokens.clone());
                value.compare(Compare::Ne, zero)
            }
        }
    }

    /// Applies `+`, `-`, `~` or `!`.
    pub fn unary(self, word: &str) -> Self {
        if word == "!" {
            let truth = self.truth();
            return match truth.as_int() {
                Some(value) => Self::int(1 - value, Number::Int, truth.tokens),
                None => truth
                    .wrapped(|it| ExprKind::Unary(Unary::Not, it), Number::Bool)
                    .convert_to(Number::Int),
            };
        }
        let number = if word == "~" { self.ty.integer() } else { self.ty.number() };
        let Some(ty) = number.map(Number::promoted) else { return self.rejected() };
        let operand = self.convert_to(ty);
        match (word, &operand.kind) {
            ("-", &ExprKind::Int(value)) => Self::int(-value, ty, operand.tokens),
            ("-", &ExprKind::Float(value)) => {
                Self::new(ExprKind::Float(-value), ty, operand.tokens)
            }
            ("-", _) => operand.wrapped(|it| ExprKind::Unary(Unary::Neg, it), ty),
            ("~", &ExprKind::Int(value)) => Self::int(!value, ty, operand.tokens),
            ("~", _) => operand.wrapped(|it| ExprKind::Unary(Unary::Not, it), ty),
            _ => operand,
        }
    }

    pub fn binary(self, operator: Operator, right: Self) -> Self {
        let (left, right) = (self.value(), right.value());
        let constant = |value| Self::int(value, Number::Bool, right.tokens.clone());
        let truth = match operator {
            Operator::Arithmetic(op) => return left.arithmetic(op, right),
            Operator::Relation(op) => left.compare(op, right),
            Operator::And => {
                let otherwise = constant(0);
                left.pick(right.truth(), otherwise, Number::Bool.into())
            }
            Operator::Or => left.pick(constant(1), right.truth(), Number::Bool.into()),
        };
        truth.convert_to(Number::Int)
    }

    fn arithmetic(self, op: Binary, right: Self) -> Self {
        let is_pointer = |expr: &Self| expr.ty.pointee().is_some();
        match op {
            Binary::Add | Binary::Sub if is_pointer(&self) && right.ty.integer().is_some() => {
                let (index, ty) = (right.convert_to(Number::Long), self.ty.clone());
                let index = if op == Binary::Sub { index.unary("-") } else { index };
                return self.joined(index, ExprKind::Offset, ty);
            }
            Binary::Add if is_pointer(&right) && self.ty.integer().is_some() => {
                return right.arithmetic(op, self);
            }
            Binary::Sub if is_pointer(&self) && is_pointer(&right) => {
                return self.joined(right, ExprKind::Distance, Number::Long);
            }
            _ => {}
        }
        let takes_floats = matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Div);
        let accepted = if takes_floats { CType::number } else { CType::integer };
        let (Some(a), Some(b)) = (accepted(&self.ty), accepted(&right.ty)) else {
            return self.rejected_with(&right);
        };
        let operator = Operator::Arithmetic(op);
        let (ty, right_ty) = if operator.is_shift() {
            (a.promoted(), b.promoted())
        } else {
            (a.common(b), a.common(b))
        };
        let (left, right) = (self.convert_to(ty), right.convert_to(right_ty));
        left.folded(operator, &right, ty)
            .unwrap_or_else(|| left.joined(right, |a, b| ExprKind::Binary(op, a, b), ty))
    }

    fn folded(&self, operator: Operator, right: &Self, ty: Number) -> Option<Self> {
        let value = operator.fold(self.as_int()?, right.as_int()?, ty)?;
        Some(Self::int(value, ty, self.tokens_with(right)))
    }

    fn compare(self, op: Compare, right: Self) -> Self {
        let Some(ty) = self.common_type(&right) else { return self.rejected_with(&right) };
        let (left, right) = (self.convert(&ty), right.convert(&ty));
        left.folded(Operator::Relation(op), &right, Number::Bool)
            .unwrap_or_else(|| left.joined(right, |a, b| ExprKind::Compare(op, a, b), Number::Bool))
    }

    /// The type in which two scalars are compared or chosen between.
    fn common_type(&self, other: &Self) -> Option<CType> {
        let is_null = |expr: &Self| match &expr.kind {
            ExprKind::Cast(zero) => zero.as_int() == Some(0),
            _ => expr.as_int() == Some(0),
        };
        match (&self.ty.shape, &other.ty.shape) {
            (Shape::Number(a), Shape::Number(b)) => Some(a.common(*b).into()),
            (Shape::Pointer(_), _) if is_null(other) => Some(self.ty.clone()),
            (_, Shape::Pointer(_)) if is_null(self) => Some(other.ty.clone()),
            (Shape::Pointer(a), Shape::Pointer(b)) => {
                let pointee = if a.shape == b.shape { a.unqualified() } else { Shape::Void.into() };
                Some(pointee.qualified(a.qualifiers.union(b.qualifiers)).pointer())
            }
            _ => None,
        }
    }

    /// `self ? then : otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        let (then, otherwise) = (then.value(), otherwise.value());
        let is_void = then.ty.shape == Shape::Void || otherwise.ty.shape == Shape::Void;
        let common = match then.ty.shape {
            _ if is_void => Some(Shape::Void.into()),
            Shape::Record(_) if then.ty.shape == otherwise.ty.shape => Some(then.ty.clone()),
            _ => then.common_type(&otherwise),
        };
        match common {
            Some(ty) => self.pick(then, otherwise, ty),
            None => then.rejected_with(&otherwise).spanning(self.tokens_with(&otherwise)),
        }
    }

    fn pick(self, then: Self, otherwise: Self, ty: CType) -> Self {
        let tokens = self.tokens_with(&otherwise);
        let operands = [self.truth(), then.convert(&ty), otherwise.convert(&ty)];
        match (operands[0].as_int(), operands) {
            (Some(0), [_, _, chosen]) | (Some(_), [_, chosen, _]) => chosen.spanning(tokens),
            (None, operands) => Self::new(ExprKind::Select(Box::new(operands)), ty, tokens),
        }
    }

    pub fn comma(self, right: Self) -> Self {
        let right = right.value();
        let ty = right.ty.clone();
        self.value().joined(right, ExprKind::Comma, ty)
    }

    /// `self = value` or `self op= value`, as an `Assign` or an `Exchange`.
    pub fn store(
        self,
        kind: fn(Box<Self>, Box<Self>) -> ExprKind,
        operator: Option<Operator>,
        mut value: Self,
    ) -> Self {
        let ty = self.ty.unqualified();
        if let Some(operator) = operator {
            let current = Self::new(ExprKind::Current, ty.clone(), self.tokens.clone());
            value = current.binary(operator, value);
        }
        let is_copy = matches!(ty.shape, Shape::Record(_)) && value.ty.shape == ty.shape;
        self.joined(if is_copy { value.value() } else { value.convert(&ty) }, kind, ty)
    }
}

impl Initialiser {
    /// The height of the tree.
    fn depth(&self) -> u32 {
        let deepest = match self {
            Self::Value(value) => Some(value.depth),
            Self::List(items) => items.iter().map(Self::depth).max(),
            Self::Named(items) => items.iter().map(|item| item.1.depth()).max(),
            Self::Other => None,
        };
        deepest.unwrap_or(0) + 1
    }
}

/// The height of a list of statements. Those with parts count as deep as expressions may be, so
/// that statement expressions hold them only where that cannot exhaust the stack.
fn depth_of(statements: &[Stmt]) -> u32 {
    let depth = |statement: &Stmt| match &statement.kind {
        StmtKind::Expression(value) => value.as_ref().map_or(0, |value| value.depth),
        _ => statement.tokens.len().min(crate::Limit::ExpressionDepth.value() / 2) as u32,
    };
    statements.iter().map(depth).max().unwrap_or(0)
}
