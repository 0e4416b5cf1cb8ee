//! The packed form of schedule trees. Each choice is a number, followed by its fields.

use alloc::{boxed::Box, vec::Vec};

use motzkin_presburger::packed::Pack;

use super::{Annotation, Band, LoopType, Member, Node, Schedule};

impl Pack for Schedule {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.domain.pack(bytes);
        self.root.pack(bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self { domain: Pack::unpack(bytes), root: Pack::unpack(bytes) }
    }
}

/// Appends a number and some fields.
macro_rules! choice {
    ($bytes:ident, $number:literal $(, $field:expr)*) => {{
        usize::pack(&$number, $bytes);
        $($field.pack($bytes);)*
    }};
}

impl Pack for Node {
    fn pack(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Leaf => choice!(bytes, 0),
            Self::Band(band, child) => {
                choice!(bytes, 1, band.members, band.permutable, band.isolate, child);
            }
            Self::Sequence(children) => choice!(bytes, 2, children),
            Self::Set(children) => choice!(bytes, 3, children),
            Self::Filter(filter, child) => choice!(bytes, 4, filter, child),
            Self::Context(facts, child) => choice!(bytes, 5, facts, child),
            Self::Guard(condition, child) => choice!(bytes, 6, condition, child),
            Self::Mark(label, child) => choice!(bytes, 7, label, child),
            Self::Extension(map, child) => choice!(bytes, 8, map, child),
            Self::Expansion { contraction, expansion, child } => {
                choice!(bytes, 9, contraction, expansion, child);
            }
        }
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        let child = |bytes: &mut &[u8]| Box::new(Self::unpack(bytes));
        match usize::unpack(bytes) {
            0 => Self::Leaf,
            1 => {
                let (members, permutable) = Pack::unpack(bytes);
                Self::Band(Band { members, permutable, isolate: Pack::unpack(bytes) }, child(bytes))
            }
            2 => Self::Sequence(Pack::unpack(bytes)),
            3 => Self::Set(Pack::unpack(bytes)),
            4 => Self::Filter(Pack::unpack(bytes), child(bytes)),
            5 => Self::Context(Pack::unpack(bytes), child(bytes)),
            6 => Self::Guard(Pack::unpack(bytes), child(bytes)),
            7 => Self::Mark(Pack::unpack(bytes), child(bytes)),
            8 => Self::Extension(Pack::unpack(bytes), child(bytes)),
            _ => {
                let (contraction, expansion) = Pack::unpack(bytes);
                Self::Expansion { contraction, expansion, child: child(bytes) }
            }
        }
    }
}

impl Pack for Member {
    fn pack(&self, bytes: &mut Vec<u8>) {
        self.function.pack(bytes);
        self.coincident.pack(bytes);
        self.loop_type.pack(bytes);
        self.isolated_loop_type.pack(bytes);
        self.annotation.pack(bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self {
            function: Pack::unpack(bytes),
            coincident: Pack::unpack(bytes),
            loop_type: Pack::unpack(bytes),
            isolated_loop_type: Pack::unpack(bytes),
            annotation: Pack::unpack(bytes),
        }
    }
}

impl Pack for LoopType {
    fn pack(&self, bytes: &mut Vec<u8>) {
        Self::NAMED.iter().position(|(named, _)| named == self).pack(bytes);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Option::<usize>::unpack(bytes).map_or(Self::Default, |position| Self::NAMED[position].0)
    }
}

impl Pack for Annotation {
    fn pack(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::Sequential => choice!(bytes, 0),
            Self::Independent => choice!(bytes, 1),
            Self::Parallel => choice!(bytes, 2),
            Self::Vector { lanes, copies } => {
                choice!(bytes, 3, u64::from(lanes), u64::from(copies))
            }
            Self::Jam(copies) => choice!(bytes, 4, u64::from(copies)),
            Self::ReducingVector { lanes, copies } => {
                choice!(bytes, 5, u64::from(lanes), u64::from(copies))
            }
            Self::ReducingParallel => choice!(bytes, 6),
        }
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        let mut number = || u64::unpack(bytes) as u32;
        match number() {
            0 => Self::Sequential,
            1 => Self::Independent,
            2 => Self::Parallel,
            3 => Self::Vector { lanes: number(), copies: number() },
            4 => Self::Jam(number()),
            5 => Self::ReducingVector { lanes: number(), copies: number() },
            _ => Self::ReducingParallel,
        }
    }
}
