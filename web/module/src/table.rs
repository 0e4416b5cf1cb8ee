//! The values that are ready for use, in a ring in which each new one evicts the oldest.

use std::{cell::RefCell, rc::Rc};

#[cfg(feature = "loops")]
use motzkin::scop::Schedule;
use motzkin_presburger::{Aff, Map, PwAff, PwMultiAff, Set, UnionMap, UnionSet, packed::Pack};
use wasm_bindgen::prelude::*;

use crate::failure::answer;

/// The serial number of a value in the ring.
pub type Slot = usize;

const N_SLOTS: usize = 256;

#[derive(Default)]
struct Table {
    values: Vec<Rc<Value>>,
    /// Where the next value goes.
    next: Slot,
    /// The latest result of [`pack`].
    packed: Vec<u8>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
}

macro_rules! values {
    ($($(#[$condition:meta])? $type:ident,)*) => {
        /// The types that JavaScript holds as objects.
        #[wasm_bindgen]
        #[derive(Clone, Copy)]
        #[allow(missing_docs, reason = "the names are those of the types")]
        pub enum Kind {
            $($type,)*
        }

        /// A value of any [`Kind`].
        pub enum Value {
            $($(#[$condition])? $type($type),)*
        }

        $(
            $(#[$condition])?
            impl From<$type> for Value {
                fn from(value: $type) -> Self {
                    Self::$type(value)
                }
            }
        )*

        impl Value {
            fn pack(&self, bytes: &mut Vec<u8>) {
                match self {
                    $($(#[$condition])? Self::$type(value) => value.pack(bytes),)*
                }
            }
        }

        /// Keeps the value that [`pack`] wrote as `bytes`.
        #[wasm_bindgen]
        pub fn unpack(kind: Kind, mut bytes: &[u8]) -> Slot {
            match kind {
                $($(#[$condition])? Kind::$type => keep($type::unpack(&mut bytes)),)*
                #[cfg(not(feature = "loops"))]
                Kind::Schedule => unreachable!("this build makes no schedules"),
            }
        }

        /// Keeps the value that `text` describes.
        #[wasm_bindgen]
        pub fn parse(kind: Kind, text: &str) -> Slot {
            answer(|| match kind {
                $($(#[$condition])? Kind::$type => Ok(keep(text.parse::<$type>()?)),)*
                #[cfg(not(feature = "loops"))]
                Kind::Schedule => unreachable!("this build makes no schedules"),
            })
        }

        /// The value in isl's notation.
        #[wasm_bindgen]
        pub fn print(slot: Slot) -> String {
            match &*fetch(slot) {
                $($(#[$condition])? Value::$type(value) => value.to_string(),)*
            }
        }
    };
}
values! {
    Set,
    Map,
    UnionSet,
    UnionMap,
    Aff,
    PwAff,
    PwMultiAff,
    #[cfg(feature = "loops")]
    Schedule,
}

/// How many values are kept after one before it is evicted.
#[wasm_bindgen]
pub fn n_slots() -> usize {
    N_SLOTS
}

/// Packs a value, and returns the number of bytes. They stand at [`packed_at`] until the next call.
#[wasm_bindgen]
pub fn pack(slot: Slot) -> usize {
    TABLE.with_borrow_mut(|table| {
        table.packed.clear();
        table.values[slot % N_SLOTS].pack(&mut table.packed);
        table.packed.len()
    })
}

/// The address of the bytes that [`pack`] wrote.
#[wasm_bindgen]
pub fn packed_at() -> *const u8 {
    TABLE.with_borrow(|table| table.packed.as_ptr())
}

/// Puts a value in the next slot.
pub fn keep(value: impl Into<Value>) -> Slot {
    insert(Rc::new(value.into()))
}

/// The value in a slot.
pub fn fetch(slot: Slot) -> Rc<Value> {
    TABLE.with_borrow(|table| {
        assert!(slot < table.next && table.next - slot <= N_SLOTS, "the value has been evicted");
        table.values[slot % N_SLOTS].clone()
    })
}

fn insert(value: Rc<Value>) -> Slot {
    TABLE.with_borrow_mut(|table| {
        let slot = table.next;
        table.next += 1;
        match table.values.get_mut(slot % N_SLOTS) {
            Some(oldest) => *oldest = value,
            None => table.values.push(value),
        }
        slot
    })
}
