//! The files that carry calls to the programs in `support/`, and their outcomes back.
//!
//! All is in little-endian words of 64 bits. A number is an `f64`, but for a 64-bit integer. A list
//! is its length and then its items, and bytes are such a list, padded to a word.
//!
//! | Item | Contents |
//! |---|---|
//! | Call | The export's position, a list of arrays of bytes, a list of arguments |
//! | Argument | 0, a number and 0; or 1, a 64-bit integer and 0; or 2, an array and an offset |
//! | Outcome | The result, the seconds, a list of arrays, and a message if the call has stopped |

use motzkin::{
    ir::{Scalar, interpret::Value},
    standalone::{Parameter, Signature},
    verify::{Argument, Sample},
};

pub(super) enum Outcome {
    Returned { result: u64, arrays: Vec<Vec<u8>>, seconds: f64 },
    Stopped(String),
}

/// The parameters whose arguments point into an array.
pub(super) fn pointers_into<'a>(
    array: usize,
    signature: &'a Signature,
    sample: &Sample,
) -> Vec<&'a Parameter> {
    let is_into =
        |it: &Argument| matches!(it, Argument::Pointer { array: own, .. } if *own == array);
    let pairs = signature.parameters.iter().zip(&sample.arguments);
    pairs.filter(|(_, argument)| is_into(argument)).map(|(parameter, _)| parameter).collect()
}

pub(super) fn is_long(ty: Scalar) -> bool {
    matches!(ty, Scalar::I64 | Scalar::U64)
}

pub(super) fn decode(word: u64, ty: Scalar) -> Value {
    match ty {
        _ if is_long(ty) => Value::from_bits(word, ty),
        _ if ty.is_float() => Value::Float(f64::from_bits(word)),
        _ => Value::Int(ty.wrap(f64::from_bits(word) as i128)),
    }
}

pub(super) fn write_call(
    position: usize,
    signature: &Signature,
    sample: &Sample,
    out: &mut Vec<u8>,
) {
    let words =
        |words: &[u64], out: &mut Vec<u8>| out.extend(words.iter().flat_map(|it| it.to_le_bytes()));
    words(&[position as u64, sample.before.len() as u64], out);
    for array in &sample.before {
        words(&[array.len() as u64], out);
        out.extend_from_slice(array);
        out.resize(out.len().next_multiple_of(8), 0);
    }
    words(&[sample.arguments.len() as u64], out);
    for (argument, parameter) in sample.arguments.iter().zip(&signature.parameters) {
        let encoded = match *argument {
            Argument::Value(Value::Int(value)) if is_long(parameter.ty) => [1, value as u64, 0],
            Argument::Value(Value::Int(value)) => [0, (value as f64).to_bits(), 0],
            Argument::Value(Value::Float(value)) => [0, value.to_bits(), 0],
            Argument::Pointer { array, offset } => [2, array as u64, offset as u64],
        };
        words(&encoded, out);
    }
}

/// What remains of a file.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    fn word(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn bytes(&mut self) -> Option<Vec<u8>> {
        let len = self.word()? as usize;
        Some(self.0.split_off(..len.next_multiple_of(8))?[..len].to_vec())
    }

    fn arrays(&mut self) -> Option<Vec<Vec<u8>>> {
        (0..self.word()?).map(|_| self.bytes()).collect()
    }

    pub fn outcome(&mut self) -> Option<Outcome> {
        let (result, seconds, arrays) =
            (self.word()?, f64::from_bits(self.word()?), self.arrays()?);
        Some(match self.bytes()? {
            message if message.is_empty() => Outcome::Returned { result, arrays, seconds },
            message => Outcome::Stopped(String::from_utf8_lossy(&message).into()),
        })
    }

    /// A call and then its outcome.
    pub fn sample(&mut self, signatures: &[Signature]) -> Option<(usize, Sample)> {
        let (position, before, _) = (self.word()? as usize, self.arrays()?, self.word()?);
        let (signature, mut arguments, mut integers) =
            (&signatures[position], Vec::new(), Vec::new());
        for parameter in &signature.parameters {
            arguments.push(match [self.word()?, self.word()?, self.word()?] {
                [2, array, offset] => {
                    Argument::Pointer { array: array as usize, offset: offset as usize }
                }
                [_, word, _] => Argument::Value(decode(word, parameter.ty)),
            });
            if let Some(Argument::Value(Value::Int(value))) = arguments.last() {
                integers.push(format!("{} = {value}", parameter.name));
            }
        }
        let Outcome::Returned { result, arrays: after, .. } = self.outcome()? else { return None };
        let (description, result) =
            (integers.join(", "), signature.result.map(|ty| decode(result, ty)));
        Some((position, Sample { description, arguments, before, after, result }))
    }
}
