//! C's types on an LP64 target, and their layout.

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};
use motzkin_ir::Scalar;

use crate::{Options, scope::DeclId, token::Symbol};

define_index_type! {
    /// A structure or union.
    pub(crate) struct RecordId = u32;
}

define_index_type! {
    /// The expression between the brackets of a variable-length array.
    pub(crate) struct LengthId = u32;
}

/// The arithmetic types that the loop program has, in order of conversion rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Number {
    Bool,
    /// Plain `char`, where it is signed.
    Char,
    /// Plain `char`, where it is unsigned.
    PositiveChar,
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    Float,
    Double,
}

impl Number {
    pub fn plain_char(options: &Options) -> Self {
        if options.signed_char { Self::Char } else { Self::PositiveChar }
    }

    pub fn scalar(self) -> Scalar {
        self.describe().0
    }

    pub fn name(self) -> &'static str {
        self.describe().1
    }

    fn describe(self) -> (Scalar, &'static str) {
        match self {
            Self::Bool => (Scalar::Bool, "_Bool"),
            Self::Char => (Scalar::I8, "char"),
            Self::PositiveChar => (Scalar::U8, "char"),
            Self::SChar => (Scalar::I8, "signed char"),
            Self::UChar => (Scalar::U8, "unsigned char"),
            Self::Short => (Scalar::I16, "short"),
            Self::UShort => (Scalar::U16, "unsigned short"),
            Self::Int => (Scalar::I32, "int"),
            Self::UInt => (Scalar::U32, "unsigned"),
            Self::Long => (Scalar::I64, "long"),
            Self::ULong => (Scalar::U64, "unsigned long"),
            Self::LongLong => (Scalar::I64, "long long"),
            Self::ULongLong => (Scalar::U64, "unsigned long long"),
            Self::Float => (Scalar::F32, "float"),
            Self::Double => (Scalar::F64, "double"),
        }
    }

    pub fn is_float(self) -> bool {
        self >= Self::Float
    }

    /// The unsigned type of the same rank.
    pub fn unsigned(self) -> Self {
        match self {
            Self::Char | Self::PositiveChar | Self::SChar => Self::UChar,
            Self::Short => Self::UShort,
            Self::Int => Self::UInt,
            Self::Long => Self::ULong,
            Self::LongLong => Self::ULongLong,
            _ => self,
        }
    }

    /// The integer promotions.
    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The usual arithmetic conversions (C17 §6.3.1.8).
    pub fn common(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::ULong, Self::LongLong) => Self::ULongLong,
            (_, higher) => higher.promoted(),
        }
    }

    /// The value converted to this integer type.
    pub fn wrap(self, value: i128) -> i128 {
        match self.scalar().range() {
            _ if self == Self::Bool => (value != 0).into(),
            Some((least, most)) => value.wrapping_sub(least).rem_euclid(most - least + 1) + least,
            None => value,
        }
    }

    /// The value converted to this floating type.
    pub fn round(self, value: f64) -> f64 {
        if self == Self::Float { (value as f32).into() } else { value }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
}

impl Qualifiers {
    pub fn union(self, other: Self) -> Self {
        Self {
            constant: self.constant || other.constant,
            volatile: self.volatile || other.volatile,
            restrict: self.restrict || other.restrict,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CType {
    pub shape: Shape,
    /// Those of an array are on its elements.
    pub qualifiers: Qualifiers,
    /// How many types are nested in this one.
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Void,
    /// Enumerations too.
    Number(Number),
    Pointer(Arc<CType>),
    Array(Arc<CType>, Length),
    Function(Arc<Signature>),
    Record(RecordId),
    /// One that the loop program lacks, with a noun phrase for its values.
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    Fixed(u64),
    Variable(LengthId),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub result: CType,
    pub parameters: Vec<DeclId>,
    pub variadic: bool,
}

impl From<Shape> for CType {
    fn from(shape: Shape) -> Self {
        let depth = match &shape {
            Shape::Pointer(inner) | Shape::Array(inner, _) => inner.depth + 1,
            Shape::Function(signature) => signature.result.depth + 1,
            _ => 0,
        };
        Self { shape, qualifiers: Qualifiers::default(), depth }
    }
}

impl From<Number> for CType {
    fn from(number: Number) -> Self {
        Shape::Number(number).into()
    }
}

impl CType {
    pub fn pointer(self) -> Self {
        Shape::Pointer(Arc::new(self)).into()
    }

    pub fn array(self, length: Length) -> Self {
        Shape::Array(Arc::new(self), length).into()
    }

    pub fn qualified(self, qualifiers: Qualifiers) -> Self {
        match &self.shape {
            Shape::Array(element, length) if qualifiers != Qualifiers::default() => {
                Self::clone(element).qualified(qualifiers).array(*length)
            }
            _ => Self { qualifiers: self.qualifiers.union(qualifiers), ..self },
        }
    }

    pub fn unqualified(&self) -> Self {
        self.shape.clone().into()
    }

    pub fn number(&self) -> Option<Number> {
        if let Shape::Number(number) = self.shape { Some(number) } else { None }
    }

    pub fn integer(&self) -> Option<Number> {
        self.number().filter(|number| !number.is_float())
    }

    pub fn pointee(&self) -> Option<&Self> {
        if let Shape::Pointer(pointee) = &self.shape { Some(pointee) } else { None }
    }

    /// What a pointer points to, or an array holds.
    pub fn element(&self) -> Option<&Self> {
        match &self.shape {
            Shape::Pointer(element) | Shape::Array(element, _) => Some(element),
            _ => None,
        }
    }

    /// This type, its element, the element of that, and so on.
    pub fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ty| ty.element())
    }

    /// The variable lengths among the layers, each with the number of its layer.
    pub fn variable_lengths(&self) -> impl Iterator<Item = (usize, LengthId)> {
        self.layers().enumerate().filter_map(|(layer, ty)| match ty.shape {
            Shape::Array(_, Length::Variable(length)) => Some((layer, length)),
            _ => None,
        })
    }

    /// The type of a value in the loop program, or a noun phrase for why there is none.
    pub fn scalar(&self) -> Result<Scalar, &'static str> {
        match self.shape {
            Shape::Number(number) => Ok(number.scalar()),
            Shape::Pointer(_) => Ok(Scalar::Pointer),
            Shape::Unsupported(what) => Err(what),
            Shape::Record(_) => Err("a whole structure as a value"),
            _ => Err("an operand of a type that is not supported"),
        }
    }

    /// The size and alignment, if they are known constants.
    pub fn layout(&self, records: &Records) -> Option<Layout> {
        match &self.shape {
            Shape::Void => Some(Layout { size: 1, align: 1 }),
            Shape::Array(element, Length::Fixed(length)) => {
                let element = element.layout(records)?;
                let size = element.size.checked_mul(*length).filter(|&size| size < 1 << 60)?;
                Some(Layout { size, ..element })
            }
            Shape::Record(record) => records[*record].layout,
            _ => {
                let size = self.scalar().ok()?.bytes().into();
                Some(Layout { size, align: size })
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub size: u64,
    pub align: u64,
}

pub(crate) type Records = IndexVec<RecordId, Record>;

#[derive(Debug, Default)]
pub(crate) struct Record {
    /// Those of anonymous members are listed as its own.
    pub members: hashbrown::HashMap<Symbol, Member>,
    /// Whether one member at least is an anonymous structure or union.
    pub has_anonymous: bool,
    /// None while it is incomplete, or if the reader cannot tell.
    pub layout: Option<Layout>,
    /// The position of its opening brace.
    pub opened_at: usize,
    /// The position after its closing brace; 0 until that is read.
    pub complete_at: usize,
    /// A tag, typedef or variable through which C can name it.
    pub named_by: Option<DeclId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub ty: CType,
    pub offset: Option<u64>,
    /// Whether it shares its bytes with a member of another type. C lets a program read one as
    /// the other only by naming the union, which generated code does not do.
    pub punned: bool,
    /// The position of the token that names it in its declaration.
    pub declared_at: usize,
}
