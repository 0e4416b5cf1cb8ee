//! Scalar expressions and addresses.
//!
//! Invariant: printed code has the C type of its expression, after the integer promotions.

use motzkin_ir::{Binary, Expr, ExprKind, Lanes, Scalar, Type, Unary};

use super::{code::Code, prelude::c_name, printer::Printer};

/// C's operator, if there is one.
pub(super) fn operator(op: Binary) -> Option<&'static str> {
    Some(match op {
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Div => "/",
        Binary::Rem => "%",
        Binary::BitAnd => "&",
        Binary::BitOr => "|",
        Binary::BitXor => "^",
        Binary::Shl => "<<",
        Binary::Shr => ">>",
        Binary::FloorDiv | Binary::Min | Binary::Max => return None,
    })
}

impl Printer<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Code {
        if expr.ty.is_vector() {
            return self.vector(expr);
        }
        let scalar = expr.ty.scalar;
        match &expr.kind {
            &ExprKind::Int(value) => integer(value, scalar),
            &ExprKind::Float(bits) => float(f64::from_bits(bits), scalar),
            ExprKind::Var(_) | ExprKind::Address(_) if scalar == Scalar::Pointer => {
                self.pointer(expr, "char", 1)
            }
            &ExprKind::Var(id) => self.variable(id),
            ExprKind::Load(address) => self.memory(address, expr.ty),
            ExprKind::Unary(Unary::Not, a) if scalar == Scalar::Bool => self.expr(a).prefixed("!"),
            ExprKind::Unary(op, a) => {
                narrowed(self.expr(a).prefixed(if *op == Unary::Neg { "-" } else { "~" }), scalar)
            }
            ExprKind::Binary(op, a, b) => self.binary(*op, a, b),
            ExprKind::Compare(op, a, b) => {
                let (a, b) = self.operands(a, b);
                a.infix(&op.to_string(), b)
            }
            ExprKind::Select(condition, a, b) => self.choice(condition, a, b),
            ExprKind::Cast(a) => self.cast(a, scalar),
            _ => self.scalar_call(expr),
        }
    }

    /// An expression in a place that converts it to its type, where a constant needs no suffix.
    pub fn bare(&mut self, expr: &Expr) -> Code {
        let (scalar, is_vector) = (expr.ty.scalar, expr.ty.is_vector());
        match expr.as_int() {
            Some(value) if !is_vector && scalar.is_integer() && value.abs() < 1 << 31 => {
                integer(value, Scalar::I32)
            }
            _ => self.expr(expr),
        }
    }

    /// Two operands of one type, of which at least one shows it.
    fn operands(&mut self, a: &Expr, b: &Expr) -> (Code, Code) {
        (if b.as_int().is_some() { self.expr(a) } else { self.bare(a) }, self.bare(b))
    }

    #[inline(never)]
    fn scalar_call(&mut self, expr: &Expr) -> Code {
        let function = match &expr.kind {
            ExprKind::Math(call) => format!("__builtin_{}", call.name),
            ExprKind::Overflows(Binary::Add, ..) => self.prelude.overflows("add"),
            ExprKind::Overflows(Binary::Sub, ..) => self.prelude.overflows("sub"),
            ExprKind::Overflows(..) => self.prelude.overflows("mul"),
            ExprKind::Extract(vector, lane) if vector.ty.scalar == Scalar::Bool => {
                return self.expr(vector).indexed(lane).infix("!=", Code::atom("0"));
            }
            ExprKind::Extract(vector, lane) => return self.expr(vector).indexed(lane),
            // These have one lane.
            ExprKind::Splat(a) => return self.expr(a),
            ExprKind::Shuffle(a, b, lanes) => {
                return self.expr(if lanes[..] == [0] { a } else { b });
            }
            ExprKind::Gather(lanes) if lanes.len() == 1 => return self.expr(&lanes[0]),
            ExprKind::LoadLanes(address, lanes) => {
                return self
                    .has_first_lane(lanes)
                    .choose(self.memory(address, expr.ty), Code::atom("0"));
            }
            _ => {
                self.flag("an expression of the wrong type");
                String::new()
            }
        };
        Code::call(&function, expr.operands().into_iter().map(|operand| self.bare(operand)))
    }

    pub fn has_first_lane(&mut self, lanes: &Lanes) -> Code {
        let starts = self.expr(&lanes.first).infix("<=", Code::atom("0"));
        starts.infix("&&", self.expr(&lanes.end).infix(">", Code::atom("0")))
    }

    #[inline(never)]
    fn binary(&mut self, op: Binary, a: &Expr, b: &Expr) -> Code {
        let scalar = a.ty.scalar;
        let Some(operator) = operator(op) else {
            let (name, result) = match op {
                Binary::Min => ("min", "$a < $b ? $a : $b"),
                Binary::Max => ("max", "$a > $b ? $a : $b"),
                _ if !scalar.is_signed() => return self.binary(Binary::Div, a, b),
                _ => ("floor_div", "$a / $b - ($a % $b < 0)"),
            };
            return Code::call(
                &self.prelude.scalar_function(name, scalar, result),
                [self.bare(a), self.bare(b)],
            );
        };
        let (mut left, right) = match (op, b.as_int()) {
            (Binary::Shl | Binary::Shr, _) => (self.expr(a), self.bare(b)),
            (Binary::Add, Some(value @ -0x7fff_ffff..0)) => {
                return narrowed(self.expr(a).infix("-", integer(-value, Scalar::I32)), scalar);
            }
            _ => self.operands(a, b),
        };
        // Promotion to `int` would make these overflow.
        if scalar.bytes() < 4 && matches!(op, Binary::Mul | Binary::Shl) {
            left = left.cast("unsigned");
        }
        narrowed(left.infix(operator, right), scalar)
    }

    #[inline(never)]
    pub fn choice(&mut self, condition: &Expr, a: &Expr, b: &Expr) -> Code {
        let condition = self.expr(condition);
        match (a.ty == Scalar::Bool.into(), a.as_int(), b.as_int()) {
            (true, _, Some(0)) => condition.infix("&&", self.expr(a)),
            (true, Some(1), _) => condition.infix("||", self.expr(b)),
            _ => condition.choose(self.expr(a), self.expr(b)),
        }
    }

    #[inline(never)]
    fn cast(&mut self, operand: &Expr, to: Scalar) -> Code {
        match operand.ty.scalar {
            Scalar::Pointer if to == Scalar::U64 => self.address_as_integer(operand),
            Scalar::Pointer => self.address_as_integer(operand).cast(c_name(to)),
            _ if to == Scalar::Pointer => self.expr(operand).cast("unsigned long").cast(c_name(to)),
            _ => self.expr(operand).cast(c_name(to)),
        }
    }

    /// An address that need not be valid, in unsigned arithmetic so that it is defined.
    pub fn address_as_integer(&mut self, address: &Expr) -> Code {
        let ExprKind::Address(parts) = &address.kind else {
            return self.base(address).cast("unsigned long");
        };
        let mut sum = self.address_as_integer(&parts.base);
        for subscript in &parts.subscripts {
            let index = self.bare(&subscript.index).cast("unsigned long");
            sum = sum.infix("+", index.infix("*", self.bare(&subscript.stride)));
        }
        if parts.offset == 0 { sum } else { sum.infix("+", self.bare(&Expr::int(parts.offset))) }
    }

    /// The value of type `ty` at `address`, as an lvalue.
    #[inline(never)]
    pub fn memory(&mut self, address: &Expr, ty: Type) -> Code {
        let (element, bytes) = (self.prelude.memory_type(ty.scalar.into()), ty.scalar.bytes());
        if ty.is_vector() {
            let pointer = self.pointer(address, &element, bytes);
            return pointer.cast(&format!("{} *", self.prelude.memory_type(ty))).prefixed("*");
        }
        match index_in(address, bytes.into()) {
            Some(index) if index.as_int() != Some(0) => {
                self.base(address.root().0).cast(&format!("{element} *")).indexed(self.bare(&index))
            }
            _ => self.pointer(address, &element, bytes).prefixed("*"),
        }
    }

    /// An address as a pointer to `element`, in whose units it is computed if the strides allow.
    #[inline(never)]
    pub fn pointer(&mut self, address: &Expr, element: &str, bytes: u32) -> Code {
        let ty = format!("{element} *");
        let Some(index) = index_in(address, bytes.into()) else {
            return self.pointer(address, "char", 1).cast(&ty);
        };
        let root = address.root().0;
        let is_typed =
            element == "char" && root.as_var().is_some_and(|id| self.is_declared_here(id));
        let base = if is_typed { self.base(root) } else { self.base(root).cast(&ty) };
        if index.as_int() == Some(0) { base } else { base.infix("+", self.bare(&index)) }
    }

    /// A pointer that is not an `Address`, with whatever pointee type it was declared.
    fn base(&mut self, pointer: &Expr) -> Code {
        match pointer.as_var() {
            Some(id) => self.variable(id),
            None => self.expr(pointer),
        }
    }
}

/// The distance of an address from its root, in units of `bytes`, if it is plainly a multiple.
fn index_in(address: &Expr, bytes: i64) -> Option<Expr> {
    let ExprKind::Address(parts) = &address.kind else { return Some(Expr::int(0)) };
    let plus = |a: Expr, b: Expr| match (a.as_int(), b.as_int()) {
        (_, Some(0)) => a,
        (Some(0), _) => b,
        _ => a.binary(Binary::Add, b),
    };
    let mut sum = index_in(&parts.base, bytes)?;
    for subscript in &parts.subscripts {
        sum = plus(sum, times(subscript.index.clone(), quotient(&subscript.stride, bytes)?));
    }
    Some(plus(sum, quotient(&Expr::int(parts.offset), bytes)?))
}

fn times(a: Expr, b: Expr) -> Expr {
    match (a.as_int(), b.as_int()) {
        (_, Some(1)) | (Some(0), _) => a,
        (Some(1), _) => b,
        _ => a.binary(Binary::Mul, b),
    }
}

/// `stride / divisor`, if a constant factor makes that exact.
fn quotient(stride: &Expr, divisor: i64) -> Option<Expr> {
    match &stride.kind {
        _ if divisor == 1 => Some(stride.clone()),
        &ExprKind::Int(value) if value % i128::from(divisor) == 0 => {
            Some(Expr::int(i64::try_from(value).ok()? / divisor))
        }
        ExprKind::Binary(Binary::Mul, a, b) => match quotient(b, divisor) {
            Some(b) => Some(times(Expr::clone(a), b)),
            None => Some(times(quotient(a, divisor)?, Expr::clone(b))),
        },
        ExprKind::Binary(op @ (Binary::Add | Binary::Sub), a, b) => {
            Some(quotient(a, divisor)?.binary(*op, quotient(b, divisor)?))
        }
        _ => None,
    }
}

/// Undoes the promotion of a narrow result.
fn narrowed(code: Code, scalar: Scalar) -> Code {
    if scalar.bytes() < 4 { code.cast(c_name(scalar)) } else { code }
}

fn integer(value: i128, scalar: Scalar) -> Code {
    let suffix = match scalar {
        Scalar::Pointer => return integer(value, Scalar::I64).cast("char *"),
        Scalar::F32 | Scalar::F64 => return float(value as f64, scalar),
        Scalar::U32 => "U",
        Scalar::I64 => "L",
        Scalar::U64 => "UL",
        _ => "",
    };
    // The negation of the least value is a constant of another type.
    if scalar.bytes() >= 4
        && scalar.is_signed()
        && scalar.range().is_some_and(|range| range.0 == value)
    {
        return Code::atom(format!("({}{suffix} - 1)", value + 1));
    }
    Code::number(format!("{value}{suffix}"))
}

/// The shortest decimal that reads back as the same value.
fn float(value: f64, scalar: Scalar) -> Code {
    let suffix = if scalar == Scalar::F32 { "f" } else { "" };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    Code::number(match scalar {
        _ if value.is_nan() => format!("{sign}__builtin_nan{suffix}(\"\")"),
        _ if value.is_infinite() => format!("{sign}__builtin_inf{suffix}()"),
        Scalar::F32 => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    })
}
