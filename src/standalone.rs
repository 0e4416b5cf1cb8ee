//! Loops that run with no C compiler: whole functions, for the Rust and WebAssembly writers.
//!
//! ```
//! use motzkin::{Machine, Options, c, rust, standalone, wasm};
//!
//! let source = b"void scale(int n, double a[n][n]) {
//!   for (int j = 0; j < n; j++)
//!     for (int i = 0; i < n; i++)
//!       a[i][j] *= 2;
//! }";
//! let unit = c::read("scale.c".as_ref(), source, &c::Options::self_contained())?;
//! let module = standalone::Module::new(unit.program(), &[])?;
//! let options = Options { machine: Machine::SSE2, ..Options::default() };
//! let (fast, nests) = standalone::optimise(&module, &options);
//! assert!(nests[0].outcome.is_ok());
//! assert!(rust::write(&fast)?.contains("pub fn scale(n: i32, a: &mut [f64])"));
//! assert!(wasm::write(&fast)?.starts_with(b"\0asm"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod confine;

pub use motzkin_module::{Module, Origin, Parameter, Reason, Refusal, Signature};
use motzkin_schedule::Options;

use crate::{
    pipeline::{Nest, attempt_all, candidates_in, rewrite},
    steering::Request,
};

/// The module with every nest rewritten that gains by it, and what became of each nest.
///
/// The new loops use one thread, whatever the options say.
pub fn optimise(module: &Module, options: &Options) -> (Module, Vec<Nest>) {
    optimise_as_requested(module, &[], options)
}

/// Like [`optimise`], with the [`requests`](crate::Source::requests) of the module's source.
pub fn optimise_as_requested(
    module: &Module,
    requests: &[Request],
    options: &Options,
) -> (Module, Vec<Nest>) {
    let options = &Options { parallel: false, ..options.clone() };
    let candidates = candidates_in(module.program(), requests, options);
    let (changes, nests) = attempt_all(module.program(), &candidates, |region, options| {
        let (confined, confinement) = confine::with_ranges(region).unzip();
        let new = rewrite(confined.as_ref().unwrap_or(region), options)?;
        Ok((new.plan, (new.replacement, confinement)))
    });
    (module.with_replacements(changes, options.machine.vector_bytes), nests)
}
