//! Scalar expressions, and the operations that are the same in each lane of a vector.
//!
//! Signed arithmetic that overflows has no meaning in the source, so it is left to Rust's own rule:
//! a panic in a debug build. Spare lanes may hold anything, so in a vector it wraps.

use alloc::{format, vec::Vec};

use motzkin_ir::{Binary, Expr, ExprKind, Scalar, Subscript, Unary};

use crate::{function::Writer, math, names::scalar_type, text::Code};

impl Writer<'_> {
    /// The expression, with a type of its own.
    pub fn expr(&mut self, expr: &Expr) -> Code {
        if expr.ty.is_vector() {
            return self.vector(expr);
        }
        match &expr.kind {
            ExprKind::Cast(_) if let Some(value) = expr.fold() => {
                self.expr(&Expr::new(ExprKind::Int(value), expr.ty))
            }
            ExprKind::Int(_) | ExprKind::Float(_) => literal(expr, scalar_type(expr.ty.scalar)),
            ExprKind::Var(var) => Code::atom(self.name(*var)),
            ExprKind::Address(address) => {
                let bytes =
                    |it: &Subscript| it.index.clone().folded(Binary::Mul, it.stride.clone());
                let terms = address.subscripts.iter().map(bytes).chain([Expr::int(address.offset)]);
                let offset = terms.fold(Expr::int(0), |sum, term| sum.folded(Binary::Add, term));
                self.expr(&address.base).method("at", [self.inferred(&offset)])
            }
            ExprKind::Load(address) => self.load(address, expr),
            ExprKind::Extract(vector, lane) => {
                Code::atom(format!("{}.lanes()[{lane}]", self.expr(vector).tight()))
            }
            // The left operand gives the right one its type.
            ExprKind::Binary(_, a, b) | ExprKind::Compare(_, a, b) if a.ty == b.ty => {
                let operands = alloc::vec![self.expr(a), self.inferred(b)];
                self.operate(expr, operands)
            }
            _ => {
                let operands = expr.operands().into_iter().map(|it| self.expr(it)).collect();
                self.operate(expr, operands)
            }
        }
    }

    /// The expression, for a place that tells its type.
    pub fn inferred(&mut self, expr: &Expr) -> Code {
        match expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) if !expr.ty.is_vector() => literal(expr, ""),
            _ => self.expr(expr),
        }
    }

    /// The value of `whole`, which is a load from `address`. A truth value is a byte in memory.
    pub fn load(&mut self, address: &Expr, whole: &Expr) -> Code {
        if whole.ty.scalar == Scalar::Bool {
            let mut byte = whole.clone();
            byte.ty.scalar = Scalar::U8;
            return self.expr(&byte.cast(Scalar::Bool));
        }
        let (address, ty) = (self.expr(address), self.type_name(whole.ty));
        match &whole.kind {
            ExprKind::LoadLanes(_, lanes) => {
                let arguments = [address, self.inferred(&lanes.first), self.inferred(&lanes.end)];
                let splice = Code::atom(self.splice(whole.ty));
                Code::call(&format!("{ty}::load_lanes"), arguments.into_iter().chain([splice]))
            }
            _ if self.is_confined => address.method(&format!("load_unchecked::<{ty}>"), []),
            _ => address.method(&format!("load::<{ty}>"), []),
        }
    }

    /// The outermost operation of `expr` on scalars, or on one lane of each operand.
    pub fn operate(&mut self, expr: &Expr, operands: Vec<Code>) -> Code {
        let ty = expr.ty.scalar;
        let wraps = ty.is_integer() && (expr.ty.is_vector() || !ty.is_signed());
        let mut operands = operands.into_iter();
        let mut next = || operands.next().expect("each operand has its code");
        match &expr.kind {
            ExprKind::Unary(Unary::Neg, _) if wraps => next().method("wrapping_neg", []),
            ExprKind::Unary(Unary::Neg, _) => Code::loose(format!("-{}", next().tight())),
            ExprKind::Unary(Unary::Not, _) => Code::loose(format!("!{}", next().tight())),
            ExprKind::Binary(op, ..) => binary(*op, next(), next(), wraps),
            ExprKind::Compare(op, a, _) if a.ty.scalar == Scalar::Pointer => {
                next().method("address", []).infix(&format!("{op}"), next().method("address", []))
            }
            ExprKind::Compare(op, ..) => next().infix(&format!("{op}"), next()),
            ExprKind::Overflows(op, ..) => {
                let checked = next().method(&format!("checked_{}", arithmetic(*op).1), [next()]);
                checked.method("is_none", [])
            }
            ExprKind::Select(_, then, otherwise) => {
                let (condition, first, second) = (next(), next(), next());
                match (then.as_int(), otherwise.as_int()) {
                    (_, Some(0)) if ty == Scalar::Bool => condition.infix("&&", first),
                    (Some(1), _) if ty == Scalar::Bool => condition.infix("||", second),
                    _ => Code::loose(format!("if {condition} {{ {first} }} else {{ {second} }}")),
                }
            }
            ExprKind::Cast(operand) => convert(next(), operand.ty.scalar, ty),
            ExprKind::Math(call) => {
                math::call(call, operands.collect(), ty, &mut self.needs.externals)
            }
            _ => unreachable!("no other operation is the same in each lane"),
        }
    }
}

fn literal(constant: &Expr, suffix: &str) -> Code {
    let ty = constant.ty.scalar;
    let text = match constant.kind {
        _ if ty == Scalar::Pointer => "Pointer::NULL".into(),
        ExprKind::Int(value) if ty == Scalar::Bool => format!("{}", value != 0),
        ExprKind::Int(value) if ty.is_float() => format!("{value}.0{suffix}"),
        ExprKind::Int(value) => format!("{value}{suffix}"),
        ExprKind::Float(bits) => match f64::from_bits(bits) {
            value if value.is_nan() => format!("{}::NAN", scalar_type(ty)),
            f64::INFINITY => format!("{}::INFINITY", scalar_type(ty)),
            f64::NEG_INFINITY => format!("{}::NEG_INFINITY", scalar_type(ty)),
            value if ty == Scalar::F32 => format!("{:?}{suffix}", value as f32),
            value => format!("{value:?}{suffix}"),
        },
        _ => unreachable!("only constants are literals"),
    };
    if text.starts_with('-') { Code::loose(text) } else { Code::atom(text) }
}

/// The operator and the name of a sum, difference or product.
fn arithmetic(op: Binary) -> (&'static str, &'static str) {
    match op {
        Binary::Add => ("+", "add"),
        Binary::Sub => ("-", "sub"),
        _ => ("*", "mul"),
    }
}

fn binary(op: Binary, a: Code, b: Code, wraps: bool) -> Code {
    match op {
        Binary::Add | Binary::Sub | Binary::Mul if wraps => {
            a.method(&format!("wrapping_{}", arithmetic(op).1), [b])
        }
        Binary::Add | Binary::Sub | Binary::Mul => a.infix(arithmetic(op).0, b),
        Binary::Div => a.infix("/", b),
        Binary::Rem => a.infix("%", b),
        Binary::FloorDiv => a.method("div_euclid", [b]),
        Binary::BitAnd => a.infix("&", b),
        Binary::BitOr => a.infix("|", b),
        Binary::BitXor => a.infix("^", b),
        Binary::Shl => a.method("wrapping_shl", [b.cast("i64").cast("u32")]),
        Binary::Shr => a.method("wrapping_shr", [b.cast("i64").cast("u32")]),
        Binary::Min => a.method("min", [b]),
        Binary::Max => a.method("max", [b]),
    }
}

fn convert(value: Code, from: Scalar, to: Scalar) -> Code {
    match (from, to) {
        _ if from == to => value,
        (_, Scalar::Pointer) => Code::atom("Pointer::NULL"),
        (Scalar::Pointer, _) => convert(value.method("address", []), Scalar::U64, to),
        (_, Scalar::Bool) => {
            value.infix("!=", Code::atom(if from.is_float() { "0.0" } else { "0" }))
        }
        (Scalar::Bool, _) if to.is_float() => value.cast("u8").cast(scalar_type(to)),
        _ => value.cast(scalar_type(to)),
    }
}
