//! Which instruction does which operation on which type.

use motzkin_ir::{Binary, Compare, Scalar};
use wasm_encoder::{Instruction::*, MemArg, MemArgTarget, ValType};

type Instruction = wasm_encoder::Instruction<'static>;

pub(crate) fn value_type(ty: Scalar) -> ValType {
    match ty {
        Scalar::I64 | Scalar::U64 => ValType::I64,
        Scalar::F32 => ValType::F32,
        Scalar::F64 => ValType::F64,
        _ => ValType::I32,
    }
}

pub(crate) fn zero(ty: ValType) -> Instruction {
    match ty {
        ValType::I32 => I32Const(0),
        ValType::I64 => I64Const(0),
        ValType::F32 => F32Const(0.0.into()),
        ValType::F64 => F64Const(0.0.into()),
        _ => V128Const(0),
    }
}

/// The operand of an access that promises no alignment.
pub(crate) fn at_offset(offset: u64) -> MemArg {
    MemArg { offset, align: 0, target: MemArgTarget::Memory(0), ordering: None }
}

/// A pointer takes eight bytes, as in the source's structures, of which this loads the low four.
pub(crate) fn load(ty: Scalar, at: MemArg) -> Instruction {
    match ty {
        Scalar::I8 => I32Load8S(at),
        Scalar::U8 | Scalar::Bool => I32Load8U(at),
        Scalar::I16 => I32Load16S(at),
        Scalar::U16 => I32Load16U(at),
        Scalar::I32 | Scalar::U32 | Scalar::Pointer => I32Load(at),
        Scalar::I64 | Scalar::U64 => I64Load(at),
        Scalar::F32 => F32Load(at),
        Scalar::F64 => F64Load(at),
    }
}

/// A pointer must have been extended to 64 bits.
pub(crate) fn store(ty: Scalar, at: MemArg) -> Instruction {
    match ty {
        Scalar::F32 => F32Store(at),
        Scalar::F64 => F64Store(at),
        _ => by_width(ty.bytes(), [I32Store8(at), I32Store16(at), I32Store(at), I64Store(at)]),
    }
}

/// Picks among the choices for 1, 2, 4, 8 and so on bytes.
pub(crate) fn by_width<T: Clone, const N: usize>(bytes: u32, choices: [T; N]) -> T {
    choices[bytes.ilog2() as usize].clone()
}

/// Picks among the choices for `i32`, `i64`, `f32` and `f64`.
fn by_value_type<T>(ty: Scalar, [i32, i64, f32, f64]: [T; 4]) -> T {
    match value_type(ty) {
        ValType::I32 => i32,
        ValType::I64 => i64,
        ValType::F32 => f32,
        _ => f64,
    }
}

pub(crate) fn binary(op: Binary, ty: Scalar) -> Option<Instruction> {
    let integer = |narrow, wide| Some(if value_type(ty) == ValType::I64 { wide } else { narrow });
    match (op, ty.is_signed()) {
        (Binary::Add, _) => Some(by_value_type(ty, [I32Add, I64Add, F32Add, F64Add])),
        (Binary::Sub, _) => Some(by_value_type(ty, [I32Sub, I64Sub, F32Sub, F64Sub])),
        (Binary::Mul, _) => Some(by_value_type(ty, [I32Mul, I64Mul, F32Mul, F64Mul])),
        (Binary::Div | Binary::FloorDiv, false) => {
            Some(by_value_type(ty, [I32DivU, I64DivU, F32Div, F64Div]))
        }
        (Binary::Div, true) => integer(I32DivS, I64DivS),
        (Binary::Rem, true) => integer(I32RemS, I64RemS),
        (Binary::Rem, false) => integer(I32RemU, I64RemU),
        (Binary::BitAnd, _) => integer(I32And, I64And),
        (Binary::BitOr, _) => integer(I32Or, I64Or),
        (Binary::BitXor, _) => integer(I32Xor, I64Xor),
        (Binary::Shl, _) => integer(I32Shl, I64Shl),
        (Binary::Shr, true) => integer(I32ShrS, I64ShrS),
        (Binary::Shr, false) => integer(I32ShrU, I64ShrU),
        (Binary::FloorDiv | Binary::Min | Binary::Max, _) => None,
    }
}

pub(crate) fn compare(op: Compare, ty: Scalar) -> Instruction {
    let choices = match (op, ty.is_signed()) {
        (Compare::Eq, _) => [I32Eq, I64Eq, F32Eq, F64Eq],
        (Compare::Ne, _) => [I32Ne, I64Ne, F32Ne, F64Ne],
        (Compare::Lt, true) => [I32LtS, I64LtS, F32Lt, F64Lt],
        (Compare::Lt, false) => [I32LtU, I64LtU, F32Lt, F64Lt],
        (Compare::Le, true) => [I32LeS, I64LeS, F32Le, F64Le],
        (Compare::Le, false) => [I32LeU, I64LeU, F32Le, F64Le],
        (Compare::Gt, true) => [I32GtS, I64GtS, F32Gt, F64Gt],
        (Compare::Gt, false) => [I32GtU, I64GtU, F32Gt, F64Gt],
        (Compare::Ge, true) => [I32GeS, I64GeS, F32Ge, F64Ge],
        (Compare::Ge, false) => [I32GeU, I64GeU, F32Ge, F64Ge],
    };
    by_value_type(ty, choices)
}

/// The conversion between two value types, if they differ. It never traps, since spare lanes of a
/// vector may hold anything.
pub(crate) fn conversion(from: Scalar, to: Scalar) -> Option<Instruction> {
    use ValType::{F32, F64, I32, I64};
    let is_signed = if from.is_float() { to.is_signed() } else { from.is_signed() };
    let [unsigned, signed] = match (value_type(from), value_type(to)) {
        (I32, I64) => [I64ExtendI32U, I64ExtendI32S],
        (I32, F32) => [F32ConvertI32U, F32ConvertI32S],
        (I32, F64) => [F64ConvertI32U, F64ConvertI32S],
        (I64, F32) => [F32ConvertI64U, F32ConvertI64S],
        (I64, F64) => [F64ConvertI64U, F64ConvertI64S],
        (F32, I32) => [I32TruncSatF32U, I32TruncSatF32S],
        (F32, I64) => [I64TruncSatF32U, I64TruncSatF32S],
        (F64, I32) => [I32TruncSatF64U, I32TruncSatF64S],
        (F64, I64) => [I64TruncSatF64U, I64TruncSatF64S],
        (I64, I32) => return Some(I32WrapI64),
        (F32, F64) => return Some(F64PromoteF32),
        (F64, F32) => return Some(F32DemoteF64),
        _ => return None,
    };
    Some(if is_signed { signed } else { unsigned })
}

/// The instructions for a function of `<math.h>`, named without its suffix: that for scalars, and
/// that for vectors if there is one.
pub(crate) fn math(name: &str, ty: Scalar) -> Option<(Instruction, Option<Instruction>)> {
    let [single, double, singles, doubles] = match name {
        "sqrt" => [F32Sqrt, F64Sqrt, F32x4Sqrt, F64x2Sqrt],
        "fabs" => [F32Abs, F64Abs, F32x4Abs, F64x2Abs],
        "ceil" => [F32Ceil, F64Ceil, F32x4Ceil, F64x2Ceil],
        "floor" => [F32Floor, F64Floor, F32x4Floor, F64x2Floor],
        "trunc" => [F32Trunc, F64Trunc, F32x4Trunc, F64x2Trunc],
        "rint" | "nearbyint" => [F32Nearest, F64Nearest, F32x4Nearest, F64x2Nearest],
        "copysign" if ty == Scalar::F32 => return Some((F32Copysign, None)),
        "copysign" => return Some((F64Copysign, None)),
        _ => return None,
    };
    Some(if ty == Scalar::F32 { (single, Some(singles)) } else { (double, Some(doubles)) })
}

/// Picks among the choices for `i8x16`, `i16x8`, `i32x4`, `i64x2`, `f32x4` and `f64x2`. `Nop` stands
/// for one that WebAssembly lacks.
fn by_shape(ty: Scalar, choices: [Instruction; 6]) -> Option<Instruction> {
    let position = ty.bytes().ilog2() as usize + if ty.is_float() { 2 } else { 0 };
    Some(choices[position].clone()).filter(|choice| !matches!(choice, Nop))
}

/// A shift takes one `i32` as the count for all lanes.
pub(crate) fn vector_binary(op: Binary, ty: Scalar) -> Option<Instruction> {
    let choices = match (op, ty.is_signed()) {
        (Binary::BitAnd, _) => return Some(V128And),
        (Binary::BitOr, _) => return Some(V128Or),
        (Binary::BitXor, _) => return Some(V128Xor),
        _ if ty == Scalar::Bool => return None,
        (Binary::Add, _) => [I8x16Add, I16x8Add, I32x4Add, I64x2Add, F32x4Add, F64x2Add],
        (Binary::Sub, _) => [I8x16Sub, I16x8Sub, I32x4Sub, I64x2Sub, F32x4Sub, F64x2Sub],
        (Binary::Mul, _) => [Nop, I16x8Mul, I32x4Mul, I64x2Mul, F32x4Mul, F64x2Mul],
        (Binary::Div, _) => [Nop, Nop, Nop, Nop, F32x4Div, F64x2Div],
        (Binary::Shl, _) => [I8x16Shl, I16x8Shl, I32x4Shl, I64x2Shl, Nop, Nop],
        (Binary::Shr, true) => [I8x16ShrS, I16x8ShrS, I32x4ShrS, I64x2ShrS, Nop, Nop],
        (Binary::Shr, false) => [I8x16ShrU, I16x8ShrU, I32x4ShrU, I64x2ShrU, Nop, Nop],
        (Binary::Min, true) => [I8x16MinS, I16x8MinS, I32x4MinS, Nop, Nop, Nop],
        (Binary::Min, false) => [I8x16MinU, I16x8MinU, I32x4MinU, Nop, Nop, Nop],
        (Binary::Max, true) => [I8x16MaxS, I16x8MaxS, I32x4MaxS, Nop, Nop, Nop],
        (Binary::Max, false) => [I8x16MaxU, I16x8MaxU, I32x4MaxU, Nop, Nop, Nop],
        (Binary::Rem | Binary::FloorDiv, _) => return None,
    };
    by_shape(ty, choices)
}

pub(crate) fn vector_compare(op: Compare, ty: Scalar) -> Option<Instruction> {
    let choices = match (op, ty.is_signed()) {
        _ if ty == Scalar::Bool => return None,
        (Compare::Eq, _) => [I8x16Eq, I16x8Eq, I32x4Eq, I64x2Eq, F32x4Eq, F64x2Eq],
        (Compare::Ne, _) => [I8x16Ne, I16x8Ne, I32x4Ne, I64x2Ne, F32x4Ne, F64x2Ne],
        (Compare::Lt, true) => [I8x16LtS, I16x8LtS, I32x4LtS, I64x2LtS, Nop, Nop],
        (Compare::Lt, false) => [I8x16LtU, I16x8LtU, I32x4LtU, Nop, F32x4Lt, F64x2Lt],
        (Compare::Le, true) => [I8x16LeS, I16x8LeS, I32x4LeS, I64x2LeS, Nop, Nop],
        (Compare::Le, false) => [I8x16LeU, I16x8LeU, I32x4LeU, Nop, F32x4Le, F64x2Le],
        (Compare::Gt, true) => [I8x16GtS, I16x8GtS, I32x4GtS, I64x2GtS, Nop, Nop],
        (Compare::Gt, false) => [I8x16GtU, I16x8GtU, I32x4GtU, Nop, F32x4Gt, F64x2Gt],
        (Compare::Ge, true) => [I8x16GeS, I16x8GeS, I32x4GeS, I64x2GeS, Nop, Nop],
        (Compare::Ge, false) => [I8x16GeU, I16x8GeU, I32x4GeU, Nop, F32x4Ge, F64x2Ge],
    };
    by_shape(ty, choices)
}

pub(crate) fn vector_negation(ty: Scalar) -> Instruction {
    by_every_shape(ty, [I8x16Neg, I16x8Neg, I32x4Neg, I64x2Neg, F32x4Neg, F64x2Neg])
}

pub(crate) fn splat(ty: Scalar) -> Instruction {
    by_every_shape(ty, [I8x16Splat, I16x8Splat, I32x4Splat, I64x2Splat, F32x4Splat, F64x2Splat])
}

pub(crate) fn extract_lane(ty: Scalar, lane: u8) -> Instruction {
    match ty {
        Scalar::I8 => I8x16ExtractLaneS(lane),
        Scalar::U8 | Scalar::Bool => I8x16ExtractLaneU(lane),
        Scalar::I16 => I16x8ExtractLaneS(lane),
        Scalar::U16 => I16x8ExtractLaneU(lane),
        Scalar::I32 | Scalar::U32 => I32x4ExtractLane(lane),
        Scalar::I64 | Scalar::U64 | Scalar::Pointer => I64x2ExtractLane(lane),
        Scalar::F32 => F32x4ExtractLane(lane),
        Scalar::F64 => F64x2ExtractLane(lane),
    }
}

pub(crate) fn replace_lane(ty: Scalar, lane: u8) -> Instruction {
    let integers = [I8x16ReplaceLane, I16x8ReplaceLane, I32x4ReplaceLane, I64x2ReplaceLane];
    match ty {
        Scalar::F32 => F32x4ReplaceLane(lane),
        Scalar::F64 => F64x2ReplaceLane(lane),
        _ => by_width(ty.bytes(), integers)(lane),
    }
}

/// Doubles the width of the integers in the low or the high half of a vector.
pub(crate) fn widening(from: Scalar, is_high: bool) -> Instruction {
    let choices = match (is_high, from.is_signed()) {
        (false, true) => [I16x8ExtendLowI8x16S, I32x4ExtendLowI16x8S, I64x2ExtendLowI32x4S],
        (false, false) => [I16x8ExtendLowI8x16U, I32x4ExtendLowI16x8U, I64x2ExtendLowI32x4U],
        (true, true) => [I16x8ExtendHighI8x16S, I32x4ExtendHighI16x8S, I64x2ExtendHighI32x4S],
        (true, false) => [I16x8ExtendHighI8x16U, I32x4ExtendHighI16x8U, I64x2ExtendHighI32x4U],
    };
    by_width(from.bytes(), choices)
}

fn by_every_shape(ty: Scalar, choices: [Instruction; 6]) -> Instruction {
    by_shape(ty, choices).expect("every shape has this instruction")
}
