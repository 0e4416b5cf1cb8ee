//! Byte-addressed memory. Pointers into one allocation may overlap in any way.

use alloc::{collections::BTreeMap, vec::Vec};
use core::fmt::Debug;

use super::{Interpreter, Problem, Value};
use crate::Scalar;

/// The unused addresses before each allocation, so that a stray access hits nothing.
const GAP: u64 = 1 << 16;

/// Allocations, each aligned to 64 bytes. Addresses are never used twice.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    allocations: BTreeMap<u64, Allocation>,
    end: u64,
    /// If present, receives the program's loads and stores, in order.
    pub trace: Option<Vec<Touch>>,
}

/// One load or store of a scalar or a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Touch {
    /// The first byte.
    pub address: u64,
    /// The number of bytes.
    pub bytes: u32,
    /// Whether it is a store.
    pub is_write: bool,
}

/// Memory that the caller keeps, which need not have a size or contents before it is touched.
pub trait Outside: Debug {
    /// The bytes of a scalar, as a little-endian number.
    fn load(&mut self, address: u64, ty: Scalar) -> Result<u64, Problem>;

    /// Stores as many of the low bytes of `bits` as the type has.
    fn store(&mut self, address: u64, ty: Scalar, bits: u64) -> Result<(), Problem>;
}

#[derive(Clone, Debug)]
struct Allocation {
    size: u64,
    /// The bytes up to the last one written; `None` is unset.
    written: Vec<Option<u8>>,
    /// What the others hold.
    fill: Option<u8>,
}

impl Memory {
    /// The address of fresh bytes with no values.
    pub fn allocate(&mut self, size: u64) -> u64 {
        self.reserve(size, None)
    }

    /// The address of fresh bytes that are all zero.
    pub(super) fn allocate_zeroed(&mut self, size: u64) -> u64 {
        self.reserve(size, Some(0))
    }

    /// Ends the life of the allocation that starts at `address`, if there is one.
    pub(super) fn free(&mut self, address: u64) {
        self.allocations.remove(&address);
    }

    /// The scalar at an address, or `None` if a byte of it is unset.
    pub fn load(&self, address: u64, ty: Scalar) -> Result<Option<Value>, Problem> {
        let (start, offset) = self.locate(address, ty)?;
        let Allocation { written, fill, .. } = &self.allocations[&start];
        let bits = (offset..offset + ty.bytes() as usize).rev().try_fold(0, |bits, position| {
            Some(bits << 8 | u64::from((*written.get(position).unwrap_or(fill))?))
        });
        Ok(bits.map(|bits| Value::from_bits(bits, ty)))
    }

    /// Converts a value to `ty`, and stores it.
    pub fn store(&mut self, address: u64, ty: Scalar, value: Value) -> Result<(), Problem> {
        self.put(address, ty, Some(value.convert(ty)?))
    }

    fn note(&mut self, address: u64, ty: Scalar, is_write: bool) {
        if let Some(trace) = &mut self.trace {
            trace.push(Touch { address, bytes: ty.bytes(), is_write });
        }
    }

    fn put(&mut self, address: u64, ty: Scalar, value: Option<Value>) -> Result<(), Problem> {
        let (start, offset) = self.locate(address, ty)?;
        let allocation = self.allocations.get_mut(&start).expect("it has just been located");
        let end = offset + ty.bytes() as usize;
        if allocation.written.len() < end {
            allocation.written.resize(end, allocation.fill);
        }
        let bytes = value.map(|value| value.to_bits(ty).to_le_bytes());
        for (position, byte) in allocation.written[offset..end].iter_mut().enumerate() {
            *byte = bytes.map(|bytes| bytes[position]);
        }
        Ok(())
    }

    fn reserve(&mut self, size: u64, fill: Option<u8>) -> u64 {
        let start = self.end.saturating_add(2 * GAP) / GAP * GAP;
        self.end = start.saturating_add(size);
        self.allocations.insert(start, Allocation { size, written: Vec::new(), fill });
        start
    }

    /// The start of the allocation that holds a scalar, and the scalar's place in it.
    fn locate(&self, address: u64, ty: Scalar) -> Result<(u64, usize), Problem> {
        let found =
            self.allocations.range(..=address).next_back().and_then(|(start, allocation)| {
                let offset = address - start;
                let fits = offset.checked_add(ty.bytes().into())? <= allocation.size;
                Some((*start, usize::try_from(offset).ok().filter(|_| fits)?))
            });
        found.ok_or(Problem::OutOfBounds(address))
    }
}

impl Interpreter<'_> {
    pub(super) fn read(&mut self, address: u64, ty: Scalar) -> Result<Option<Value>, Problem> {
        self.memory.note(address, ty, false);
        match (self.memory.load(address, ty), &mut self.outside) {
            (Err(_), Some(outside)) => Ok(Some(Value::from_bits(outside.load(address, ty)?, ty))),
            (own, _) => own,
        }
    }

    pub(super) fn write(
        &mut self,
        address: u64,
        ty: Scalar,
        value: Option<Value>,
    ) -> Result<(), Problem> {
        self.memory.note(address, ty, true);
        match (self.memory.put(address, ty, value), &mut self.outside) {
            (Err(_), Some(outside)) => {
                outside.store(address, ty, value.ok_or(Problem::Unset)?.to_bits(ty))
            }
            (own, _) => own,
        }
    }
}
