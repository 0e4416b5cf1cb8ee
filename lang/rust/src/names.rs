//! Identifiers that are valid in Rust, and differ from each other.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
};

use motzkin_ir::Scalar;

/// Keywords, the values of the standard prelude, and the names that the output itself uses.
const RESERVED: &str = "_ Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield Err None Ok Some Line body scratch size_of size_of_val wide";

/// The names that are taken in one scope.
pub(crate) struct Names {
    taken: BTreeSet<String>,
    /// The last number that was put after each stem.
    numbers: BTreeMap<String, usize>,
}

impl Default for Names {
    fn default() -> Self {
        Self { taken: RESERVED.split(' ').map(String::from).collect(), numbers: BTreeMap::new() }
    }
}

impl Names {
    /// A new name, as close to `hint` as can be.
    pub fn fresh(&mut self, hint: &str) -> String {
        let mut stem = hint.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        if stem.chars().next().is_none_or(|first| first.is_ascii_digit()) {
            stem.insert(0, 'v');
        }
        let (mut name, number) = (stem.clone(), self.numbers.entry(stem.clone()).or_insert(1));
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}

pub(crate) fn scalar_type(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::I8 => "i8",
        Scalar::U8 => "u8",
        Scalar::I16 => "i16",
        Scalar::U16 => "u16",
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        Scalar::I64 => "i64",
        Scalar::U64 => "u64",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        Scalar::Pointer => "Pointer",
    }
}

/// What follows the parameters of a function.
pub(crate) fn result_type(result: Option<Scalar>) -> String {
    result.map(|ty| format!(" -> {}", scalar_type(ty))).unwrap_or_default()
}
