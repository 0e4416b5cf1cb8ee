//! Runs the file `calls` on `module.rs`, and writes `outcomes`. `src/standalone/wire.rs` has the
//! format.

mod module;

use std::{fs, panic, slice};

/// A call is repeated until it has taken this long, and its best time counts.
const LEAST_TIMED_SECONDS: f64 = 0.001;
const ENOUGH_SECONDS: f64 = 0.5;
const MAX_RUNS: usize = 5;

unsafe extern "C" {
    /// The processor time, in microseconds.
    safe fn clock() -> std::ffi::c_long;
}

/// A word, or the address and size of a slice.
#[derive(Clone, Copy)]
struct Argument(u64, usize);

#[allow(dead_code, reason = "a module need not have each kind of parameter")]
impl Argument {
    fn number(self) -> f64 {
        f64::from_bits(self.0)
    }

    fn long(self) -> u64 {
        self.0
    }

    fn slice<'a, T>(self) -> &'a mut [T] {
        // SAFETY: The array outlives the call, and is not shared if it is written.
        unsafe { slice::from_raw_parts_mut(self.0 as *mut T, self.1 / size_of::<T>()) }
    }
}

#[allow(unused_variables, reason = "a function need not have parameters")]
fn call(position: u64, a: &[Argument]) -> u64 {
    include!("dispatch.rs")
}

/// The size in bytes, and the words.
type Array = (usize, Vec<u64>);

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let input = fs::read("calls").unwrap();
    let mut words = input.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
    let mut output: Vec<u64> = Vec::new();
    while let Some(position) = words.next() {
        let mut word = || words.next().unwrap();
        let mut before: Vec<Array> = Vec::new();
        for _ in 0..word() {
            let size = word() as usize;
            before.push((size, (0..size.div_ceil(8)).map(|_| word()).collect()));
        }
        let encoded: Vec<[u64; 3]> = (0..word()).map(|_| [word(), word(), word()]).collect();
        let (mut arrays, mut times) = (before.clone(), Vec::new());
        let outcome = loop {
            arrays.iter_mut().zip(&before).for_each(|(own, first)| own.1.copy_from_slice(&first.1));
            let argument = |&[kind, value, offset]: &[u64; 3]| match kind {
                2 => {
                    let (size, words) = &mut arrays[value as usize];
                    Argument(words.as_mut_ptr() as u64 + offset, *size - offset as usize)
                }
                _ => Argument(value, 0),
            };
            let arguments: Vec<Argument> = encoded.iter().map(argument).collect();
            let start = clock();
            let outcome = panic::catch_unwind(|| call(position, &arguments));
            times.push((clock() - start) as f64 / 1e6);
            let is_enough = times.len() > 1 && times.len() as f64 * times[0] > ENOUGH_SECONDS;
            if times[0] < LEAST_TIMED_SECONDS || times.len() == MAX_RUNS || is_enough {
                break outcome;
            }
        };
        let seconds = times.into_iter().fold(f64::INFINITY, f64::min);
        output.extend([*outcome.as_ref().unwrap_or(&0), seconds.to_bits(), arrays.len() as u64]);
        for (size, words) in arrays {
            output.push(size as u64);
            output.extend(words);
        }
        let text = |why: Box<dyn std::any::Any + Send>| match why.downcast::<String>() {
            Ok(text) => *text,
            Err(why) => why.downcast::<&str>().unwrap().to_string(),
        };
        let mut message = outcome.err().map(text).unwrap_or_default().into_bytes();
        output.push(message.len() as u64);
        message.resize(message.len().next_multiple_of(8), 0);
        output.extend(message.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes)));
    }
    fs::write("outcomes", Vec::from_iter(output.iter().flat_map(|it| it.to_le_bytes()))).unwrap();
}
