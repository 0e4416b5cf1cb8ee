//! Vectors, in stable Rust.
//!
//! An expression is written once, for one lane, in a macro that repeats it for all. The result is
//! kept in a register type, from which the compiler works back to vector instructions. Each such
//! *formula* is a function, because rustc takes quadratic time in the size of one.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use motzkin_ir::{Expr, ExprKind, Scalar, Type};

use crate::{
    Needs,
    function::Writer,
    names::scalar_type,
    text::{Code, Text, list},
};

const CHOOSE: &str = "core::hint::select_unpredictable";

/// The parts of an expression that are not done lane by lane.
type Leaves<'e> = Vec<&'e Expr>;

impl Writer<'_> {
    pub fn type_name(&mut self, ty: Type) -> String {
        if !ty.is_vector() {
            return scalar_type(ty.scalar).into();
        }
        self.needs.vectors.insert(ty);
        name(ty)
    }

    pub fn vector(&mut self, expr: &Expr) -> Code {
        let (ty, n_lanes) = (self.type_name(expr.ty), expr.ty.lanes);
        match &expr.kind {
            ExprKind::Var(var) => Code::atom(self.name(*var)),
            ExprKind::Load(address) | ExprKind::LoadLanes(address, _) => self.load(address, expr),
            ExprKind::Select(condition, then, otherwise) if !condition.ty.is_vector() => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|it| self.expr(it));
                Code::loose(format!("if {condition} {{ {then} }} else {{ {otherwise} }}"))
            }
            ExprKind::Gather(lanes) => Code::atom(format!(
                "{ty}::of([{}])",
                list(lanes.iter().map(|it| self.inferred(it)))
            )),
            ExprKind::Shuffle(a, b, picks) => {
                let pick = |pick: &u32| format!("v{}[{}]", pick / n_lanes, pick % n_lanes);
                self.formula(&[a, b], &ty, format!("[{}]", list(picks.iter().map(pick))))
            }
            _ => {
                let mut leaves = Leaves::new();
                let lane = self.lane(expr, &mut leaves);
                self.formula(&leaves, &ty, format!("x{n_lanes}!(lane => {lane})"))
            }
        }
    }

    /// The value of `expr` in the lane whose number is `lane`.
    fn lane<'e>(&mut self, expr: &'e Expr, leaves: &mut Leaves<'e>) -> Code {
        let mut leaf = |leaf: &'e Expr| {
            let position = leaves.iter().position(|known| *known == leaf).unwrap_or(leaves.len());
            leaves.extend((position == leaves.len()).then_some(leaf));
            position
        };
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => {
                self.expr(&Expr::new(expr.kind.clone(), expr.ty.scalar))
            }
            ExprKind::Splat(value) => Code::atom(format!("v{}", leaf(value))),
            ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Compare(..)
            | ExprKind::Cast(_)
            | ExprKind::Math(_)
            | ExprKind::Select(..)
                if expr.operands().iter().all(|operand| operand.ty.is_vector()) =>
            {
                let operands =
                    expr.operands().into_iter().map(|it| self.lane(it, leaves)).collect();
                match expr.kind {
                    // With both arms computed, the choice needs no branch.
                    ExprKind::Select(..) => Code::call(CHOOSE, operands),
                    _ => self.operate(expr, operands),
                }
            }
            _ => Code::atom(format!("v{}[lane]", leaf(expr))),
        }
    }

    /// A call of the function that makes a vector of `lanes`, in which the leaves are `v0`, `v1`
    /// and so on.
    fn formula(&mut self, leaves: &[&Expr], ty: &str, lanes: String) -> Code {
        let function = self.define(&Vec::from_iter(leaves.iter().map(|leaf| leaf.ty)), ty, lanes);
        Code::call(&function, leaves.iter().map(|leaf| self.inferred(leaf)))
    }

    /// The function by which truth values choose between two vectors of a type.
    pub fn blend(&mut self, ty: Type) -> String {
        let lanes = format!("x{}!(lane => {CHOOSE}(v0[lane], v1[lane], v2[lane]))", ty.lanes);
        self.define(&[Type { scalar: Scalar::Bool, ..ty }, ty, ty], &name(ty), lanes)
    }

    /// The function that takes a range of lanes from one vector of a type, and the rest from another.
    pub fn splice(&mut self, ty: Type) -> String {
        let is_inside = "(v0 <= lane as i32) & ((lane as i32) < v1)";
        let lanes = format!("x{}!(lane => {CHOOSE}({is_inside}, v2[lane], v3[lane]))", ty.lanes);
        self.define(&[Scalar::I32.into(), Scalar::I32.into(), ty, ty], &name(ty), lanes)
    }

    fn define(&mut self, leaves: &[Type], ty: &str, lanes: String) -> String {
        let (mut parameters, mut unpacking) = (Vec::new(), String::new());
        for (position, leaf) in leaves.iter().enumerate() {
            parameters.push(format!("v{position}: {}", self.type_name(*leaf)));
            if leaf.is_vector() {
                unpacking += &format!("    let v{position} = v{position}.lanes();\n");
            }
        }
        let definition =
            format!("({}) -> {ty} {{\n{unpacking}    {ty}::of({lanes})\n}}", list(parameters));
        let next = self.needs.formulas.len();
        let number = *self.needs.formulas.entry(definition).or_insert(next);
        format!("formula::f{number}")
    }
}

fn name(ty: Type) -> String {
    format!("{}x{}", scalar_type(ty.scalar), ty.lanes)
}

/// Declares the functions that work on lanes, and the macros that they use.
fn declare_formulas(needs: &Needs, text: &mut Text) {
    text.open("mod formula");
    text.lines("use super::*;");
    for n_lanes in needs.vectors.iter().map(|ty| ty.lanes).collect::<BTreeSet<_>>() {
        let lanes = list((0..n_lanes).map(|lane| format!("{{ let $lane = {lane}usize; $value }}")));
        text.lines("");
        text.open(&format!("macro_rules! x{n_lanes}"));
        text.lines(&format!("($lane:ident => $value:expr) => {{ [{lanes}] }};"));
        text.close();
    }
    let mut formulas = Vec::from_iter(&needs.formulas);
    formulas.sort_by_key(|(_, number)| **number);
    for (definition, number) in formulas {
        text.lines(&format!("\n#[inline(always)]\npub(super) fn f{number}{definition}"));
    }
    text.close();
}

/// Declares the vector types and their operations.
pub(crate) fn declare(needs: &Needs, text: &mut Text) {
    if needs.vectors.is_empty() {
        return;
    }
    declare_formulas(needs, text);
    text.lines("");
    for &ty in &needs.vectors {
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
    text.lines(concat!("\n", include_str!("../support/vector.rs")));
    text.lines("");
}
