//! The memory that a function finds when it is called, invented as it is read.
//!
//! Each object has an *arena* of its own, and its pointer names the middle of it. The source runs
//! first. The type with which it first reads a place decides what is invented there, and the new
//! code then starts from the same bytes.

use std::{collections::BTreeMap, ops::Range};

use fastrand::Rng;
use motzkin_ir::{
    Scalar, VarId,
    interpret::{Outside, Problem, Value},
};

/// Above all that the interpreter allocates.
const FIRST_ADDRESS: u64 = 1 << 44;
/// Far from any multiple of a power of two, so that extreme pitches do not hop from origin to origin.
const ARENA_BYTES: u64 = 0x09e3_779b_97c0;
/// A source that touches memory further than this from an origin has left its array, and might
/// meet another that `restrict` promises it does not.
const REACH: u64 = 1 << 32;

/// The largest array that is written out.
const MAX_ARRAY_BYTES: u64 = 1 << 22;

/// A store of `n` to this address counts a run of the `n`th replacement.
pub(super) const COUNTER_ADDRESS: u64 = FIRST_ADDRESS - 8;

/// A store to this address or after it notes the last value of a register.
const EXPORTS: u64 = FIRST_ADDRESS / 2;

pub(super) fn export_address(var: VarId) -> u64 {
    EXPORTS + u64::from(var.raw())
}

#[derive(Clone, Debug)]
pub(super) struct World {
    rng: Rng,
    /// Integers in memory, which may be sizes or subscripts, are drawn from here.
    integers: Range<u64>,
    arenas: Vec<Arena>,
    /// By address, which is a multiple of 8.
    words: BTreeMap<u64, Word>,
    /// Whether the source has run, so that what it did not touch is out of bounds.
    is_closed: bool,
    /// The replacements that have run.
    pub counted: Vec<usize>,
    /// The last values of registers, in the order of their stores.
    pub exported: Vec<(VarId, Value)>,
}

#[derive(Clone, Debug)]
struct Arena {
    name: String,
    /// The address that its pointer holds.
    origin: u64,
    /// The bytes that are known to be there.
    extent: Option<Range<u64>>,
    /// Whether the extent is declared, rather than learnt from the source's touches.
    is_declared: bool,
}

/// Eight bytes. The masks have all bits of a byte set or clear.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    initial: u64,
    /// The bytes of `initial` that have been invented.
    invented: u64,
    stored: u64,
    /// The bytes of `stored` that have been written.
    written: u64,
    /// The type of the last store.
    ty: Option<Scalar>,
}

impl Word {
    fn bits(&self) -> u64 {
        self.stored & self.written | self.initial & !self.written
    }
}

/// An element that two runs leave differently; `None` stands for one that is not stored.
pub(super) struct Unequal {
    pub place: String,
    pub expected: Option<Value>,
    pub found: Option<Value>,
}

/// An object, from its first byte to its last.
pub(super) struct Array {
    pub start: u64,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl World {
    pub fn new(seed: u64, integers: Range<u64>) -> Self {
        let (arenas, words, counted, exported) = Default::default();
        Self {
            rng: Rng::with_seed(seed),
            integers,
            arenas,
            words,
            is_closed: false,
            counted,
            exported,
        }
    }

    /// The address of a new object, which has no bounds unless its size is given.
    pub fn object(&mut self, name: String, bytes: Option<u64>) -> u64 {
        // Vector code peels iterations until it is aligned, so origins are not.
        let middle = FIRST_ADDRESS + self.arenas.len() as u64 * ARENA_BYTES + ARENA_BYTES / 2;
        let address = middle + 8 * self.rng.u64(..8);
        let extent = bytes.map(|bytes| address..address + bytes.min(ARENA_BYTES / 4));
        self.arenas.push(Arena { name, origin: address, is_declared: extent.is_some(), extent });
        address
    }

    /// Has memory start with this pointer at `address`, if that is a place for one.
    pub fn preset(&mut self, address: u64, pointer: u64) {
        if let Ok(word) = self.touch(address, Scalar::Pointer) {
            (word.initial, word.invented) = (pointer, u64::MAX);
        }
    }

    /// The world as it was before the source ran in it, with nothing more to be touched.
    pub fn rewound(&self) -> Self {
        let mut world = Self { is_closed: true, exported: Vec::new(), ..self.clone() };
        world.words.values_mut().for_each(|word| word.written = 0);
        world
    }

    /// Where `other`, a rewound copy that has been run in, ends differently.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = Unequal> {
        other.words.iter().flat_map(move |(&start, &found)| {
            let expected = self.words.get(&start).copied().unwrap_or_default();
            let stray = found.written & !expected.written;
            let missed = expected.written & !found.written & !found.invented;
            let wrong = (expected.bits() ^ found.bits()) & expected.written | stray | missed;
            let ty = expected.ty.or(found.ty).unwrap_or(Scalar::U8);
            let elements = (start..start + 8).step_by(ty.bytes() as usize);
            elements.filter(move |&address| wrong & mask(address, ty) != 0).map(move |address| {
                let value = |word: &Word, absent: u64| {
                    let is_there = (word.written & !absent) & mask(address, ty) != 0;
                    is_there.then(|| Value::from_bits(word.bits() >> shift(address), ty))
                };
                let place = self.describe(address, ty.bytes());
                Unequal { place, expected: value(&expected, stray), found: value(&found, 0) }
            })
        })
    }

    /// The objects in the order of their addresses, each large enough to hold those of `pointers`
    /// that point to it. `None` if one is huge, or has no such pointer.
    pub fn arrays(&self, pointers: &[u64]) -> Option<Vec<Array>> {
        let array = |(index, arena): (usize, &Arena)| {
            let own = pointers.iter().copied().filter(|&it| self.arena_of(it) == Some(index));
            let extent = arena.extent.clone().unwrap_or(arena.origin..arena.origin);
            let (start, end) =
                (own.clone().min()?.min(extent.start) & !7, own.max()?.max(extent.end));
            let bytes = |bits: fn(&Word) -> u64| {
                let mut bytes = vec![0; (end - start).next_multiple_of(8) as usize];
                for (address, word) in self.words.range(start..end) {
                    bytes[(address - start) as usize..][..8]
                        .copy_from_slice(&bits(word).to_le_bytes());
                }
                bytes.truncate((end - start) as usize);
                bytes
            };
            (end - start <= MAX_ARRAY_BYTES).then(|| Array {
                start,
                before: bytes(|word| word.initial),
                after: bytes(Word::bits),
            })
        };
        self.arenas.iter().enumerate().map(array).collect()
    }

    /// An address in words, as an element of `size` bytes.
    pub fn describe(&self, address: u64, size: u32) -> String {
        let Some(index) = self.arena_of(address) else { return format!("address {address:#x}") };
        let Arena { name, origin, .. } = &self.arenas[index];
        let offset = address.wrapping_sub(*origin) as i64;
        match size {
            1 => format!("byte {offset} of {name}"),
            _ => format!("element {} of {name}", offset.div_euclid(size.into())),
        }
    }

    fn arena_of(&self, address: u64) -> Option<usize> {
        let index = usize::try_from(address.checked_sub(FIRST_ADDRESS)? / ARENA_BYTES).ok()?;
        (index < self.arenas.len()).then_some(index)
    }

    /// The word that holds a scalar, if the scalar is aligned and may be touched.
    fn touch(&mut self, address: u64, ty: Scalar) -> Result<&mut Word, Problem> {
        let index = self.arena_of(address).filter(|_| address.is_multiple_of(ty.bytes().into()));
        let arena = &mut self.arenas[index.ok_or(Problem::OutOfBounds(address))?];
        let end = address + u64::from(ty.bytes());
        if !arena.is_declared && !self.is_closed && address.abs_diff(arena.origin) < REACH {
            let old = arena.extent.clone().unwrap_or(address..end);
            arena.extent = Some(old.start.min(address)..old.end.max(end));
        }
        match &arena.extent {
            Some(extent) if extent.start <= address && end <= extent.end => {
                Ok(self.words.entry(address & !7).or_default())
            }
            _ => Err(Problem::OutOfBounds(address)),
        }
    }

    fn invent(&mut self, address: u64, ty: Scalar) -> u64 {
        match ty {
            Scalar::Pointer => {
                let name = format!("the pointer in {}", self.describe(address, ty.bytes()));
                self.object(name, None)
            }
            Scalar::F32 | Scalar::F64 => Value::Float(real(&mut self.rng)).to_bits(ty),
            Scalar::Bool => self.rng.u64(0..2),
            _ => self.rng.u64(self.integers.clone()),
        }
    }
}

impl Outside for World {
    fn load(&mut self, address: u64, ty: Scalar) -> Result<u64, Problem> {
        let mut word = *self.touch(address, ty)?;
        let unknown = mask(address, ty) & !word.invented & !word.written;
        if unknown != 0 {
            word.initial |= self.invent(address, ty) << shift(address) & unknown;
            word.invented |= unknown;
            *self.touch(address, ty)? = word;
        }
        Ok((word.bits() & mask(address, ty)) >> shift(address))
    }

    fn store(&mut self, address: u64, ty: Scalar, bits: u64) -> Result<(), Problem> {
        if address == COUNTER_ADDRESS {
            self.counted.push(bits as usize);
            return Ok(());
        } else if let Some(var) = address.checked_sub(EXPORTS).and_then(|it| u32::try_from(it).ok())
        {
            self.exported.push((VarId::from_raw(var), Value::from_bits(bits, ty)));
            return Ok(());
        }
        let (word, mask) = (self.touch(address, ty)?, mask(address, ty));
        word.stored = word.stored & !mask | bits << shift(address) & mask;
        word.written |= mask;
        word.ty = Some(ty);
        Ok(())
    }
}

/// Mostly positive, and small enough that long recurrences stay finite, where errors still show.
pub(super) fn real(rng: &mut Rng) -> f64 {
    rng.f64() - 0.25
}

fn shift(address: u64) -> u64 {
    8 * (address % 8)
}

fn mask(address: u64, ty: Scalar) -> u64 {
    u64::MAX >> (64 - 8 * ty.bytes()) << shift(address)
}
