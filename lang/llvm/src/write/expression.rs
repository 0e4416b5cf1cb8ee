//! Expressions.
//!
//! A floating-point operation keeps the span of the instruction that it was read from, and so gets
//! its fast-math flags back. A product and a sum with one span are one `llvm.fmuladd` again.

use motzkin_ir::{Address, Binary, Compare, Expr, ExprKind, MathCall, Scalar, Type, Unary};

use super::{
    emitter::Emitter,
    value::{Value, constant, integer, sequence, suffix, type_name},
};
use crate::lift::Manner;

/// The library functions whose intrinsics give the same results, and have instructions.
const EXACT: [&str; 12] = [
    "sqrt",
    "fabs",
    "fmin",
    "fmax",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "nearbyint",
    "round",
    "copysign",
    "fma",
];

impl<'a> Emitter<'a> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let ty = expr.ty;
        match &expr.kind {
            ExprKind::Int(value) => integer(*value, ty),
            ExprKind::Float(bits) => constant(format!("0x{bits:016X}"), ty),
            ExprKind::Var(var) => self.variable(*var),
            ExprKind::Address(address) => self.address(address),
            ExprKind::Load(address) => self.load(address, ty, None),
            ExprKind::LoadLanes(address, lanes) => self.load(address, ty, Some(lanes)),
            ExprKind::Unary(op, a) => {
                let a = self.expr(a);
                match op {
                    Unary::Neg if ty.scalar.is_float() => self.emit(ty, format_args!("fneg {a}")),
                    Unary::Neg => self.emit(ty, format_args!("sub {}, {}", integer(0, ty), a.name)),
                    Unary::Not => self.emit(ty, format_args!("xor {a}, {}", integer(-1, ty).name)),
                }
            }
            ExprKind::Binary(op, a, b) if ty.scalar.is_float() => self.floating(expr, *op, a, b),
            ExprKind::Binary(op, a, b) => self.integral(*op, a, b),
            ExprKind::Compare(op, a, b) => {
                let (predicate, a, b) = (predicate(*op, a.ty.scalar), self.expr(a), self.expr(b));
                self.emit(ty, format_args!("{predicate} {a}, {}", b.name))
            }
            ExprKind::Overflows(op, a, b) => {
                let name = format!("llvm.s{}.with.overflow.i64", arithmetic(*op));
                let arguments = [self.expr(a), self.expr(b)];
                let (call, pair) =
                    (self.call("{ i64, i1 }", &name, &arguments), self.fresh("pair"));
                self.line(format_args!("{pair} = call {call}"));
                self.emit(ty, format_args!("extractvalue {{ i64, i1 }} {pair}, 1"))
            }
            ExprKind::Select(condition, then, otherwise) => {
                self.select(condition, [then, otherwise])
            }
            ExprKind::Cast(a) => {
                let a = self.expr(a);
                self.convert(a, ty)
            }
            ExprKind::Math(call) => self.math(expr, call),
            ExprKind::Splat(lane) => {
                let lane = self.expr(lane);
                self.splat(lane, ty.lanes)
            }
            ExprKind::Gather(lanes) => {
                let lanes = lanes.iter().map(|lane| self.expr(lane)).collect();
                self.gather(lanes, ty)
            }
            ExprKind::Extract(vector, lane) => {
                let vector = self.expr(vector);
                self.extract(&vector, *lane)
            }
            ExprKind::Shuffle(a, b, picks) => {
                let (a, b) = (self.expr(a), self.expr(b));
                let picks = sequence(picks.iter().copied(), Scalar::I32);
                self.emit(ty, format_args!("shufflevector {a}, {b}, {picks}"))
            }
        }
    }

    fn address(&mut self, Address { base, subscripts, offset }: &Address) -> Value {
        let mut pointer = self.expr(base);
        let steps = subscripts.iter().map(|it| {
            let [index, stride] = [&it.index, &it.stride].map(|it| it.clone().cast(Scalar::U64));
            index.binary(Binary::Mul, stride)
        });
        for bytes in steps.chain((*offset != 0).then(|| Expr::int(*offset))) {
            let bytes = self.expr(&bytes);
            pointer = Value {
                root: pointer.root,
                ..self.emit(Scalar::Pointer, format_args!("getelementptr i8, {pointer}, {bytes}"))
            };
        }
        pointer
    }

    fn manner(&self, expr: &Expr) -> Option<&'a Manner> {
        self.unit.lifted.manners.get(&expr.span.start).filter(|_| expr.span.end > 0)
    }

    fn floating(&mut self, expr: &Expr, op: Binary, a: &Expr, b: &Expr) -> Value {
        let manner = self.manner(expr);
        let flags = manner.map_or("", |it| &it.flags);
        for (addend, product) in [(a, b), (b, a)] {
            if let (Binary::Add, ExprKind::Binary(Binary::Mul, x, y)) = (op, &product.kind)
                && manner.is_some_and(|it| it.is_fused && product.span == expr.span)
            {
                let arguments = [self.expr(x), self.expr(y), self.expr(addend)];
                return self.intrinsic("fmuladd", flags, &arguments);
            }
        }
        let (a, b) = (self.expr(a), self.expr(b));
        self.emit(expr.ty, format_args!("f{}{flags} {a}, {}", arithmetic(op), b.name))
    }

    fn integral(&mut self, op: Binary, a: &Expr, b: &Expr) -> Value {
        let (ty, divisor) = (a.ty, b.as_int());
        let (a, b) = (self.expr(a), self.expr(b));
        let (b, sign) = (self.convert(b, ty), if ty.scalar.is_signed() { 's' } else { 'u' });
        let opcode = match op {
            Binary::Min => return self.intrinsic(&format!("{sign}min"), "", &[a, b]),
            Binary::Max => return self.intrinsic(&format!("{sign}max"), "", &[a, b]),
            Binary::FloorDiv if sign == 's' => return self.floor_quotient(&a, &b, divisor),
            Binary::Div | Binary::FloorDiv => format!("{sign}div"),
            Binary::Rem => format!("{sign}rem"),
            Binary::BitAnd => "and".into(),
            Binary::BitOr => "or".into(),
            Binary::BitXor => "xor".into(),
            Binary::Shl => "shl".into(),
            Binary::Shr => if sign == 's' { "ashr" } else { "lshr" }.into(),
            // Spare lanes may overflow.
            Binary::Add | Binary::Sub | Binary::Mul => {
                let promise = if sign == 's' && !ty.is_vector() { " nsw" } else { "" };
                format!("{}{promise}", arithmetic(op))
            }
        };
        self.emit(ty, format_args!("{opcode} {a}, {}", b.name))
    }

    fn floor_quotient(&mut self, a: &Value, b: &Value, divisor: Option<i128>) -> Value {
        let ty = a.ty;
        if let Some(power) = divisor.filter(|it| it.count_ones() == 1) {
            let count = integer(power.ilog2().into(), ty).name;
            return self.emit(ty, format_args!("ashr {a}, {count}"));
        }
        let quotient = self.emit(ty, format_args!("sdiv {a}, {}", b.name));
        let rest = self.emit(ty, format_args!("srem {a}, {}", b.name));
        let sign_bit = integer((8 * ty.scalar.bytes() - 1).into(), ty).name;
        let borrow = self.emit(ty, format_args!("ashr {rest}, {sign_bit}"));
        self.emit(ty, format_args!("add {quotient}, {}", borrow.name))
    }

    /// A scalar condition must not evaluate an arm that it does not pick, if that could be seen.
    fn select(&mut self, condition: &Expr, arms: [&Expr; 2]) -> Value {
        let is_seen = &mut |part: &Expr| match &part.kind {
            ExprKind::Binary(Binary::Div | Binary::Rem | Binary::FloorDiv, _, divisor) => {
                part.ty.scalar.is_integer() && divisor.fold().is_none_or(|it| it <= 0)
            }
            kind => matches!(kind, ExprKind::Load(_) | ExprKind::LoadLanes(..) | ExprKind::Math(_)),
        };
        let is_lazy = !condition.ty.is_vector() && arms.iter().any(|arm| arm.any(is_seen));
        let condition = self.expr(condition);
        if !is_lazy {
            let [a, b] = arms.map(|arm| self.expr(arm));
            return self.emit(a.ty, format_args!("select {condition}, {a}, {b}"));
        }
        let (mut after, mut edges) = (self.meeting("chosen", Vec::new()), Vec::new());
        for (label, arm) in self.fork(&condition).into_iter().zip(arms) {
            self.open(label);
            let value = self.expr(arm);
            edges.push((self.frame.block.clone().unwrap_or_default(), value));
            self.jump(&mut after);
        }
        self.meet(after);
        self.phi(&edges.iter().map(|(from, value)| (&**from, value)).collect::<Vec<_>>())
    }

    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        let (from, to) = (value.ty.scalar, ty.scalar);
        let opcode = match (from, to) {
            _ if type_name(value.ty) == type_name(ty) => return Value { ty, ..value },
            (_, Scalar::Bool) => {
                return self.emit(
                    ty,
                    format_args!("{} {value}, zeroinitializer", predicate(Compare::Ne, from)),
                );
            }
            (Scalar::Pointer, _) => "ptrtoint",
            (_, Scalar::Pointer) if from.bytes() < 8 => {
                let wide = self.convert(value, Scalar::I64.into());
                return self.convert(wide, ty);
            }
            (_, Scalar::Pointer) => "inttoptr",
            (Scalar::F32, Scalar::F64) => "fpext",
            (Scalar::F64, Scalar::F32) => "fptrunc",
            _ if from.is_float() && to.is_signed() => "fptosi",
            _ if from.is_float() => "fptoui",
            _ if to.is_float() && from.is_signed() => "sitofp",
            _ if to.is_float() => "uitofp",
            _ if to.bytes() < from.bytes() => "trunc",
            _ if from.is_signed() => "sext",
            _ => "zext",
        };
        self.emit(ty, format_args!("{opcode} {value} to {}", type_name(ty)))
    }

    fn math(&mut self, expr: &Expr, call @ MathCall { name, arguments }: &MathCall) -> Value {
        let (ty, flags) = (expr.ty, self.manner(expr).map_or("", |it| &it.flags));
        let arguments: Vec<Value> = arguments.iter().map(|it| self.expr(it)).collect();
        if call.is_foreign() {
            let arguments: Vec<String> = arguments.iter().map(Value::to_string).collect();
            let (result, arguments) = (type_name(ty), arguments.join(", "));
            return self.emit(ty, format_args!("call{flags} {result} {name}({arguments})"));
        }
        let stem = name.strip_suffix('f').filter(|_| ty.scalar == Scalar::F32).unwrap_or(name);
        // What the module does not declare it has called as an intrinsic.
        if EXACT.contains(&stem) || !self.is_declared(name) {
            let stem = match stem {
                "fmin" => "minnum",
                "fmax" => "maxnum",
                _ => stem,
            };
            return self.intrinsic(stem, flags, &arguments);
        }
        let lane = |lane| {
            let arguments: Vec<Value> = arguments.iter().map(|it| self.extract(it, lane)).collect();
            let call = self.call(&type_name(ty.scalar.into()), name, &arguments);
            self.emit(ty.scalar, format_args!("call{flags} {call}"))
        };
        let mut lanes: Vec<Value> = (0..ty.lanes).map(lane).collect();
        if ty.is_vector() { self.gather(lanes, ty) } else { lanes.remove(0) }
    }

    /// A call of an intrinsic whose result has the type of its first argument.
    fn intrinsic(&mut self, name: &str, flags: &str, arguments: &[Value]) -> Value {
        let ty = arguments[0].ty;
        let call = self.call(&type_name(ty), &format!("llvm.{name}.{}", suffix(ty)), arguments);
        self.emit(ty, format_args!("call{flags} {call}"))
    }
}

/// The name of one of the four basic operations.
fn arithmetic(op: Binary) -> &'static str {
    match op {
        Binary::Add => "add",
        Binary::Sub => "sub",
        Binary::Mul => "mul",
        _ => "div",
    }
}

fn predicate(op: Compare, scalar: Scalar) -> String {
    let relation = match op {
        Compare::Eq => "eq",
        Compare::Ne => "ne",
        Compare::Lt => "lt",
        Compare::Le => "le",
        Compare::Gt => "gt",
        Compare::Ge => "ge",
    };
    let kind = match op {
        Compare::Ne if scalar.is_float() => "fcmp u",
        _ if scalar.is_float() => "fcmp o",
        Compare::Eq | Compare::Ne => "icmp ",
        _ if scalar.is_signed() => "icmp s",
        _ => "icmp u",
    };
    format!("{kind}{relation}")
}
