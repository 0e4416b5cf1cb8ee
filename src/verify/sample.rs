//! Invented calls with their results, in arrays of known size: tests for code that runs elsewhere.

use motzkin_ir::{FunctionId, Program, Scalar, interpret::Value};

use super::{
    Trials,
    compare::{FIRST_SCALE, fit},
};

/// A call, and what the function does in it.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The integers and the overlaps, for users.
    pub description: String,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The arrays before the call.
    pub before: Vec<Vec<u8>>,
    /// The arrays after it.
    pub after: Vec<Vec<u8>>,
    /// The returned value.
    pub result: Option<Value>,
}

/// One argument of a [`Sample`].
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// A number or a truth value.
    Value(Value),
    /// A place in an array.
    Pointer {
        /// The array's position in the sample.
        array: usize,
        /// In bytes; at most the array's size.
        offset: usize,
    },
}

/// Calls of a function, as [`verify`](super::verify) invents them. Each array is the least that
/// holds its pointers and what is touched.
///
/// A call is left out if the source gives it no meaning, if an array is huge, or if it involves a
/// global or a pointer in memory.
pub fn samples(program: &Program, function: FunctionId, trials: &Trials) -> Vec<Sample> {
    let (source, mut scale) = (&program.functions[function], FIRST_SCALE);
    let sample = |number| {
        let (call, world, result) = fit(program, function, number, trials, &mut scale).ok()?;
        let result = result.ok()?;
        let pointer = |(&var, value): (_, &Value)| match (source.variables[var].ty.scalar, value) {
            (Scalar::Pointer, &Value::Int(address)) => Some(address as u64),
            _ => None,
        };
        let pointers: Vec<_> = source.parameters.iter().zip(&call.arguments).map(pointer).collect();
        let arrays = world.arrays(&Vec::from_iter(pointers.iter().flatten().copied()))?;
        let argument = |(pointer, value): (Option<u64>, Value)| match pointer {
            None => Argument::Value(value),
            Some(address) => {
                let array = arrays.partition_point(|array| array.start <= address) - 1;
                Argument::Pointer { array, offset: (address - arrays[array].start) as usize }
            }
        };
        let arguments = pointers.into_iter().zip(call.arguments).map(argument).collect();
        let (before, after) = arrays.into_iter().map(|array| (array.before, array.after)).unzip();
        Some(Sample { description: call.description, arguments, before, after, result })
    };
    (0..trials.n_calls).filter_map(sample).collect()
}
