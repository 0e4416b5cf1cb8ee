//! The WebAssembly side of the npm package. Only the package's own JavaScript calls it.
//!
//! The module owns nothing that matters. JavaScript can rebuild every value, and the
//! `table` here is a cache of the latest ones. So nothing has to be freed, and after a trap a fresh
//! instance carries on with all values intact.

#[macro_use]
mod operation;

mod failure;
mod relations;
mod table;

#[cfg(feature = "loops")]
mod ast;
#[cfg(feature = "playground")]
mod compilation;
#[cfg(feature = "playground")]
mod inspection;
#[cfg(feature = "loops")]
mod schedules;
#[cfg(feature = "loops")]
mod sources;

use wasm_bindgen::prelude::*;

#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// Makes a panic throw its message, where it would otherwise be an anonymous trap.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

/// The `WebAssembly.Memory` of this instance.
#[wasm_bindgen]
pub fn instance_memory() -> JsValue {
    wasm_bindgen::memory()
}
