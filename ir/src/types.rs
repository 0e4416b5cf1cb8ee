//! The types of values.

/// The type of one lane.
///
/// As in C, unsigned arithmetic wraps, and a program whose signed arithmetic overflows has no
/// meaning. A reader for a language that wraps signed values computes them as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names are Rust's")]
pub enum Scalar {
    /// A truth value; one byte in memory.
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// An address, with no pointee type.
    Pointer,
}

impl Scalar {
    /// The size in memory.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Pointer => 8,
        }
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is a signed or unsigned integer.
    pub const fn is_integer(self) -> bool {
        self.is_signed() || matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The least and greatest value of an integer or truth value.
    pub const fn range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.bytes();
        match self {
            Self::Bool => Some((0, 1)),
            _ if self.is_signed() => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            _ if self.is_integer() => Some((0, (1 << bits) - 1)),
            _ => None,
        }
    }
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    /// The type of each lane.
    pub scalar: Scalar,
    /// A power of two; 1 for a scalar. Only generated code has vectors, and none of pointers.
    pub lanes: u32,
}

impl Type {
    /// Whether there is more than one lane.
    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}
