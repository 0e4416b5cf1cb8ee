//! Vectors, in stable Rust.
//!
//! An expression is written once, for one lane, in a macro that repeats it for all. What is not
//! done lane by lane is computed before it. The result is kept in a register type, from which the
//! compiler works back to vector instructions.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use motzkin_ir::{Expr, ExprKind, Scalar, Type};

use crate::{
    function::Writer,
    names::scalar_type,
    text::{Code, Text, list},
};

/// The `let` statements before an expression.
type Bindings = Vec<String>;

impl Writer<'_> {
    pub fn type_name(&mut self, ty: Type) -> String {
        if !ty.is_vector() {
            return scalar_type(ty.scalar).into();
        }
        self.needs.vectors.insert(ty);
        name(ty)
    }

    pub fn vector(&mut self, expr: &Expr) -> Code {
        let (ty, mut bindings) = (self.type_name(expr.ty), Bindings::new());
        let lanes = match &expr.kind {
            ExprKind::Var(var) => return Code::atom(self.name(*var)),
            ExprKind::Load(address) | ExprKind::LoadLanes(address, _) => {
                return self.load(address, expr);
            }
            ExprKind::Select(condition, then, otherwise) if !condition.ty.is_vector() => {
                let operands = [condition, then, otherwise].map(|it| self.expr(it));
                let [condition, then, otherwise] = operands;
                return Code::loose(format!("if {condition} {{ {then} }} else {{ {otherwise} }}"));
            }
            ExprKind::Gather(lanes) => {
                format!("[{}]", list(lanes.iter().map(|it| self.inferred(it))))
            }
            ExprKind::Shuffle(a, b, picks) => {
                let sources = [a, b].map(|source| self.bind_lanes(source, &mut bindings));
                let n_lanes = expr.ty.lanes;
                let pick =
                    |pick| format!("{}[{}]", sources[(pick / n_lanes) as usize], pick % n_lanes);
                format!("[{}]", list(picks.iter().copied().map(pick)))
            }
            _ => format!("x{}!(lane => {})", expr.ty.lanes, self.lane(expr, &mut bindings)),
        };
        match bindings.concat() {
            before if before.is_empty() => Code::atom(format!("{ty}::of({lanes})")),
            before => Code::loose(format!("{{ {before}{ty}::of({lanes}) }}")),
        }
    }

    /// The value of `expr` in the lane whose number is `lane`.
    fn lane(&mut self, expr: &Expr, bindings: &mut Bindings) -> Code {
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => {
                self.expr(&Expr::new(expr.kind.clone(), expr.ty.scalar))
            }
            ExprKind::Splat(value) if value.size() == 1 => self.expr(value),
            ExprKind::Splat(value) => {
                let value = self.expr(value);
                Code::atom(self.bind(value, bindings))
            }
            ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Compare(..)
            | ExprKind::Cast(_)
            | ExprKind::Math(_)
            | ExprKind::Select(..)
                if expr.operands().iter().all(|operand| operand.ty.is_vector()) =>
            {
                let operands = expr.operands().into_iter().map(|it| self.lane(it, bindings));
                let operands: Vec<Code> = operands.collect();
                match expr.kind {
                    // With both arms computed, the choice needs no branch.
                    ExprKind::Select(..) => Code::call("choose", operands),
                    _ => self.operate(expr, operands),
                }
            }
            _ => Code::atom(self.bind_lanes(expr, bindings) + "[lane]"),
        }
    }

    /// The name of an array with the lanes of a vector.
    fn bind_lanes(&mut self, vector: &Expr, bindings: &mut Bindings) -> String {
        let lanes = self.vector(vector).method("lanes", []);
        self.bind(lanes, bindings)
    }

    fn bind(&mut self, value: Code, bindings: &mut Bindings) -> String {
        let name = self.names.fresh("t");
        bindings.push(format!("let {name} = {value}; "));
        name
    }
}

fn name(ty: Type) -> String {
    format!("{}x{}", scalar_type(ty.scalar), ty.lanes)
}

/// Writes the macros that repeat an expression, which must come before their uses.
pub(crate) fn declare_macros(types: &BTreeSet<Type>, text: &mut Text) {
    for n_lanes in types.iter().map(|ty| ty.lanes).collect::<BTreeSet<_>>() {
        let lanes = list((0..n_lanes).map(|lane| format!("{{ let $lane = {lane}usize; $value }}")));
        text.open(&format!("macro_rules! x{n_lanes}"));
        text.lines(&format!("($lane:ident => $value:expr) => {{ [{lanes}] }};"));
        text.close();
        text.lines("");
    }
}

/// Declares the vector types.
pub(crate) fn declare(types: &BTreeSet<Type>, text: &mut Text) {
    for &ty in types {
        let (element, n_lanes) = (scalar_type(ty.scalar), ty.lanes);
        let alias = |register: &str| {
            format!("type {} = Vector<{element}, {n_lanes}, {register}>;", name(ty))
        };
        let bits = 8 * ty.scalar.bytes() * n_lanes;
        if ty.scalar != Scalar::Bool && (128..=512).contains(&bits) {
            let suffix = match ty.scalar {
                Scalar::F32 => "",
                Scalar::F64 => "d",
                _ => "i",
            };
            text.lines("#[cfg(target_arch = \"x86_64\")]");
            text.lines(&alias(&format!("core::arch::x86_64::__m{bits}{suffix}")));
            text.lines("#[cfg(not(target_arch = \"x86_64\"))]");
        }
        text.lines(&alias(&format!("[{element}; {n_lanes}]")));
    }
    if !types.is_empty() {
        text.lines(concat!("\n", include_str!("../support/vector.rs")));
        text.lines("");
    }
}
