//! Where the lanes of a vector lie, and how they move: shuffles, conversions, loads and stores.
//!
//! A vector is a list of *parts*, each a `v128` local, with its lanes packed from the first byte.
//! Bytes past the last lane hold anything. A truth value has all its bits set or none, and is as
//! wide as fills one part.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Compare, Expr, Lanes, Place, Scalar, Type};
use wasm_encoder::{BlockType, Instruction, Instruction::*, MemArg, ValType};

use crate::{
    body::{Body, Local},
    expand::constant,
    instructions::{self, by_width},
};

pub(crate) type Parts = Vec<Local>;

/// The size of a part.
pub(crate) const BYTES: u32 = 16;

/// The bytes of one lane.
pub(crate) fn width(ty: Type) -> u32 {
    if ty.scalar == Scalar::Bool { (BYTES / ty.lanes).max(1) } else { ty.scalar.bytes() }
}

pub(crate) fn n_parts(ty: Type) -> usize {
    (width(ty) * ty.lanes).div_ceil(BYTES) as usize
}

pub(crate) fn signed_of_width(bytes: u32) -> Scalar {
    by_width(bytes, [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64])
}

impl Body<'_> {
    /// Pops a part.
    pub fn part(&mut self) -> Local {
        self.keep(ValType::V128)
    }

    /// Applies an instruction to the corresponding parts of some vectors.
    pub fn zip(&mut self, operands: &[&Parts], instruction: &Instruction<'static>) -> Parts {
        let apply = |position| {
            self.emit(operands.iter().map(|parts| LocalGet(parts[position])));
            self.emit([instruction.clone()]);
            self.part()
        };
        (0..operands[0].len()).map(apply).collect()
    }

    /// The first `width` bytes at each of the positions in `sources`, packed.
    pub fn pick(&mut self, sources: &[Local], width: u32, positions: &[u32]) -> Parts {
        let bytes: Vec<u32> = positions.iter().flat_map(|&at| at..at + width).collect();
        bytes.chunks(BYTES as usize).map(|bytes| self.pick_bytes(sources, bytes)).collect()
    }

    /// Each shuffle brings in the bytes of one more source.
    fn pick_bytes(&mut self, sources: &[Local], bytes: &[u32]) -> Local {
        let mut used: Vec<u32> = bytes.iter().map(|byte| byte / BYTES).collect();
        used.sort_unstable();
        used.dedup();
        let byte = |i: usize| bytes[i % bytes.len()];
        let mut result = sources[used[0] as usize];
        // Where in `result` each byte is, if it is there yet.
        let mut places: [u8; 16] = core::array::from_fn(|i| (byte(i) % BYTES) as u8);
        if used.len() == 1 {
            self.emit([LocalGet(result), LocalGet(result), I8x16Shuffle(places)]);
            return self.part();
        }
        for &source in &used[1..] {
            for (i, place) in places.iter_mut().enumerate() {
                if byte(i) / BYTES == source {
                    *place = (BYTES + byte(i) % BYTES) as u8;
                }
            }
            self.emit([LocalGet(result), LocalGet(sources[source as usize]), I8x16Shuffle(places)]);
            (result, places) = (self.part(), core::array::from_fn(|i| i as u8));
        }
        result
    }

    /// Integers of type `from` as integers of `width` bytes.
    pub fn resize(&mut self, parts: Parts, from: Scalar, width: u32, lanes: u32) -> Parts {
        let own = from.bytes();
        if width < own {
            return self.pick(&parts, width, &Vec::from_iter((0..lanes).map(|lane| lane * own)));
        } else if width == own {
            return parts;
        }
        let unsigned = || by_width(own, [Scalar::U16, Scalar::U32, Scalar::U64]);
        let wider = if from.is_signed() { signed_of_width(2 * own) } else { unsigned() };
        let widen = |position: usize| {
            let instruction = instructions::widening(from, position % 2 == 1);
            self.emit([LocalGet(parts[position / 2]), instruction]);
            self.part()
        };
        let parts = (0..n_parts(Type { scalar: wider, lanes })).map(widen).collect();
        self.resize(parts, wider, width, lanes)
    }

    /// C's conversion of each lane, if there are instructions for it.
    pub fn convert_lanes(&mut self, operand: &Expr, to: Type) -> Option<Parts> {
        use Scalar::{Bool, F32, F64, I32, I64, U32, U64};
        let from = operand.ty.scalar;
        let (instruction, changes_width) = match (from, to.scalar) {
            (_, Bool) => {
                let zero = constant(0.0, operand.ty);
                return Some(self.vector(&operand.clone().compare(Compare::Ne, zero)));
            }
            (Bool, _) => {
                return Some(
                    self.vector(&operand.clone().select(constant(1.0, to), constant(0.0, to))),
                );
            }
            _ if from.is_integer() && to.scalar.is_integer() => {
                let parts = self.vector(operand);
                return Some(self.resize(parts, from, width(to), to.lanes));
            }
            _ if from.bytes() < 4 || to.scalar.bytes() < 4 => {
                return Some(self.vector(&operand.clone().cast(I32).cast(to.scalar)));
            }
            (I32, F32) => (F32x4ConvertI32x4S, false),
            (U32, F32) => (F32x4ConvertI32x4U, false),
            (F32, I32) => (I32x4TruncSatF32x4S, false),
            (F32, U32) => (I32x4TruncSatF32x4U, false),
            (I32, F64) => (F64x2ConvertLowI32x4S, true),
            (U32, F64) => (F64x2ConvertLowI32x4U, true),
            (F32, F64) => (F64x2PromoteLowF32x4, true),
            (F64, I32) => (I32x4TruncSatF64x2SZero, true),
            (F64, U32) => (I32x4TruncSatF64x2UZero, true),
            (F64, F32) => (F32x4DemoteF64x2Zero, true),
            (I64 | U64, _) | (_, I64 | U64) => return None,
            _ => return Some(self.vector(operand)),
        };
        // An instruction that changes the width has its narrow pair of lanes in the low half.
        let (mut parts, n_pairs) = (self.vector(operand), to.lanes / 2);
        if changes_width && to.scalar == F64 {
            let pair = |pair: u32| match pair % 2 {
                0 => parts[pair as usize / 2],
                _ => self.pick(&parts, 8, &[8 * pair])[0],
            };
            parts = (0..n_pairs).map(pair).collect();
        }
        parts = self.zip(&[&parts], &instruction);
        if changes_width && from == F64 && n_pairs > 1 {
            parts = self.pick(&parts, 8, &Vec::from_iter((0..n_pairs).map(|pair| pair * BYTES)));
        }
        Some(parts)
    }

    /// All bits in the active lanes of a vector of type `ty`, and none in any other byte.
    fn active(&mut self, Lanes { first, end }: &Lanes, ty: Type) -> Parts {
        let [first, end] = [first, end].map(|bound| {
            let bound = bound.clone().binary(Binary::Max, Expr::int(0));
            self.scalar(&bound.binary(Binary::Min, Expr::int(ty.lanes.into())));
            self.emit([I32WrapI64, I8x16Splat]);
            self.part()
        });
        let test = |position: u32| {
            let numbers =
                core::array::from_fn(|i| ((position * BYTES + i as u32) / width(ty)) as u8);
            let numbers = V128Const(i128::from_le_bytes(numbers));
            self.emit([numbers.clone(), LocalGet(first), I8x16GeU]);
            self.emit([numbers, LocalGet(end), I8x16LtU, V128And]);
            self.part()
        };
        (0..n_parts(ty) as u32).map(test).collect()
    }

    /// The base of a vector in memory, and the operand of the access to each part.
    fn parts_at(&mut self, address: &Expr, ty: Type) -> (Local, Vec<MemArg>) {
        let first = self.element(address);
        let at = |position| instructions::at_offset(first.offset + position * u64::from(BYTES));
        (self.keep(ValType::I32), (0..n_parts(ty) as u64).map(at).collect())
    }

    /// A part with an active lane is loaded whole, which the heap's margins allow.
    pub fn load_vector(&mut self, address: &Expr, active: Option<&Lanes>, ty: Type) -> Parts {
        let (base, operands) = self.parts_at(address, ty);
        let masks = active.map(|lanes| self.active(lanes, ty));
        let load = |(position, at)| {
            let load = [LocalGet(base), load_part(ty, at)];
            match masks.as_ref().map(|masks| LocalGet(masks[position])) {
                None => self.emit(load),
                Some(mask) => {
                    self.emit([mask.clone(), V128AnyTrue, If(BlockType::Result(ValType::V128))]);
                    self.emit(load.into_iter().chain([mask, V128And, Else, V128Const(0), End]));
                }
            }
            self.part()
        };
        operands.into_iter().enumerate().map(load).collect()
    }

    /// A part with an active lane is stored whole, with the old values in its other lanes. Nothing
    /// can see that, since memory is not shared.
    pub fn store_vector(&mut self, place: &Place, value: &Expr) {
        let scalar = if value.ty.scalar == Scalar::Bool { Scalar::U8 } else { value.ty.scalar };
        let (ty, parts) = (Type { scalar, ..value.ty }, self.vector(&value.clone().cast(scalar)));
        let (address, masks) = match place {
            Place::Var(_) => unreachable!("a register is not stored"),
            Place::Memory(address) => (address, vec![]),
            Place::Lanes(address, lanes) => (address, self.active(lanes, ty)),
            Place::Masked(address, mask) => {
                let mut masks = self.mask(mask, width(ty));
                if let n_bits @ ..128 = 8 * width(ty) * ty.lanes {
                    self.emit([LocalGet(masks[0]), V128Const((1 << n_bits) - 1), V128And]);
                    masks = vec![self.part()];
                }
                (address, masks)
            }
        };
        let (base, operands) = self.parts_at(address, ty);
        for (position, (part, at)) in parts.into_iter().zip(operands).enumerate() {
            let Some(&mask) = masks.get(position) else {
                self.emit([LocalGet(base), LocalGet(part), store_part(ty, at)]);
                continue;
            };
            self.emit([LocalGet(mask), V128AnyTrue, If(BlockType::Empty), LocalGet(base)]);
            self.emit([LocalGet(part), LocalGet(base), load_part(ty, at), LocalGet(mask)]);
            self.emit([V128Bitselect, store_part(ty, at), End]);
        }
    }
}

fn load_part(ty: Type, at: MemArg) -> Instruction<'static> {
    match width(ty) * ty.lanes {
        2 => V128Load16Splat(at),
        4 => V128Load32Zero(at),
        8 => V128Load64Zero(at),
        _ => V128Load(at),
    }
}

fn store_part(ty: Type, memarg: MemArg) -> Instruction<'static> {
    match width(ty) * ty.lanes {
        2 => V128Store16Lane { memarg, lane: 0 },
        4 => V128Store32Lane { memarg, lane: 0 },
        8 => V128Store64Lane { memarg, lane: 0 },
        _ => V128Store(memarg),
    }
}
