//! The steps of the build that follow the compiler.
//!
//! - `bind MODULE.wasm FOLDER` does what `wasm-bindgen --target web` does, and unrolls short copies.
//! - `order MODULE.wasm OUTPUT.wasm` numbers functions and locals so that they compress well.

mod copies;
mod frames;
mod order;

use std::{cmp::Reverse, env, error::Error};

use walrus::{FunctionInfo, Module, ModuleConfig};
use wasm_bindgen_cli_support::Bindgen;

/// About this many functions can have an index of one byte.
const N_SHORT_INDICES: usize = 110;

fn main() -> Result<(), Box<dyn Error>> {
    match env::args().collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [_, "bind", module, folder] => bind(module, folder),
        [_, "order", module, output] => reorder(module, output),
        _ => Err("expected `bind MODULE FOLDER` or `order MODULE OUTPUT`".into()),
    }
}

fn bind(module: &str, folder: &str) -> Result<(), Box<dyn Error>> {
    let mut output = Bindgen::new()
        .input_path(module)
        .out_name("bindings")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .reset_state_function(true)
        .remove_name_section(true)
        .generate_output()?;
    copies::unroll(output.wasm_mut())?;
    Ok(output.emit(folder)?)
}

fn reorder(module: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let mut module = Module::from_file(module)?;
    frames::renumber(&mut module);
    let bytes = module.emit_wasm();
    let mut config = ModuleConfig::new();
    config.generate_name_section(false).generate_producers_section(false);
    let mut bodies = Vec::new();
    for payload in wasmparser::Parser::new(0).parse_all(&bytes) {
        if let wasmparser::Payload::CodeSectionEntry(body) = payload? {
            bodies.push(body.as_bytes().to_vec());
        }
    }
    config.function_order(move |_: &Module, functions: &mut [FunctionInfo]| {
        // As in the file, which is the order of `bodies`.
        functions.sort_by_key(FunctionInfo::id);
        let mut most_called: Vec<usize> = (0..functions.len()).collect();
        most_called.sort_by_key(|&it| Reverse(functions[it].uses()));
        most_called.truncate(N_SHORT_INDICES);
        let bodies: Vec<&[u8]> = bodies.iter().map(Vec::as_slice).collect();
        let mut ranks = vec![0; bodies.len()];
        for (rank, function) in order::by_likeness(&bodies, &most_called).into_iter().enumerate() {
            ranks[function] = rank;
        }
        let n_imports = functions.first().map_or(0, |it| it.id().index());
        functions.sort_by_key(|it| ranks[it.id().index() - n_imports]);
    });
    Ok(config.parse(&bytes)?.emit_wasm_file(output)?)
}
