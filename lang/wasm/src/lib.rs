//! Writes a [`Module`] as WebAssembly with 128-bit SIMD.
//!
//! The result exports each function under its name, `memory`, and an allocator from which all
//! arrays must come. It imports nothing but the maths functions that have no instruction, from
//! `math`. Pointers and integers of up to 32 bits are `i32`s. `docs/standalone.md` has the rest.
//!
//! Engines optimise little, so the writer does what a C compiler would: it computes addresses in
//! 32 bits, takes their invariant parts out of loops, and puts their constants in the accesses.
#![no_std]

extern crate alloc;

mod address;
mod body;
mod expand;
mod heap;
mod instructions;
mod lanes;
mod scalar;
mod statement;
mod vector;

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use motzkin_ir::{Expr, ExprKind, FunctionId};
use motzkin_module::{Module, Refusal, statements};
use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, FunctionSection, ImportSection,
    IndirectNameMap, NameMap, NameSection, TypeSection, ValType,
};

use crate::{body::Body, instructions::value_type};

/// The exports that every module has.
const MEMORY: &str = "memory";
const ALLOCATE: &str = "__allocate";
const RELEASE: &str = "__release";

/// The binary form of the module.
///
/// # Errors
///
/// If a function has the name of a standard export, or is larger than engines accept.
pub fn write(module: &Module) -> Result<Vec<u8>, Refusal> {
    let mut sections = Sections::default();
    let callees = sections.declare(module);
    sections.exports.export(MEMORY, ExportKind::Memory, 0);
    sections.exports.export(ALLOCATE, ExportKind::Func, callees.allocate);
    sections.exports.export(RELEASE, ExportKind::Func, callees.allocate + 1);
    sections.code.function(&heap::allocate()).function(&heap::release());
    for signature in module.signatures() {
        if [MEMORY, ALLOCATE, RELEASE].contains(&signature.name.as_str()) {
            let function = &module.program().functions[signature.function];
            let construct = format!("the name `{}`, which the module needs", signature.name);
            return Err(Refusal::of(function, construct, function.span));
        }
        let (index, _) = callees.functions[&signature.function];
        sections.exports.export(&signature.name, ExportKind::Func, index);
    }
    for (_, function) in module.functions() {
        sections.code.function(&Body::of(function, &callees)?);
    }
    let mut binary = wasm_encoder::Module::new();
    binary.section(&sections.types).section(&sections.imports).section(&sections.functions);
    binary.section(&heap::memory()).section(&heap::globals()).section(&sections.exports);
    binary.section(&sections.code).section(&names(module, &callees));
    Ok(binary.finish())
}

/// The index of each function that code may call.
struct Callees {
    imports: BTreeMap<String, u32>,
    allocate: u32,
    /// With whether the function returns a value.
    functions: BTreeMap<FunctionId, (u32, bool)>,
}

#[derive(Default)]
struct Sections {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    exports: ExportSection,
    code: CodeSection,
}

impl Sections {
    /// Declares the imports, the allocator and the module's functions. Each has a type of its own,
    /// under its own index.
    fn declare(&mut self, module: &Module) -> Callees {
        let mut imports = BTreeMap::new();
        let all = module.functions().flat_map(|(_, function)| statements(function));
        for expr in all.flat_map(|stmt| stmt.exprs()) {
            expr.visit(&mut |part| {
                if let Some(call @ Expr { kind: ExprKind::Math(math), .. }) = &expand::import(part)
                    && !imports.contains_key(&math.name)
                {
                    let parameters = math.arguments.iter().map(|it| value_type(it.ty.scalar));
                    let index = self.add_type(parameters, Some(value_type(call.ty.scalar)));
                    self.imports.import("math", &math.name, EntityType::Function(index));
                    imports.insert(math.name.clone(), index);
                }
            });
        }
        let allocate = self.add_function([ValType::I32], Some(ValType::I32));
        self.add_function([ValType::I32], None);
        let functions = module.functions().map(|(id, function)| {
            let parameters = function.parameters.iter().map(|&var| function.variables[var].ty);
            let result = function.result.map(|ty| value_type(ty.scalar));
            let index = self.add_function(parameters.map(|ty| value_type(ty.scalar)), result);
            (id, (index, result.is_some()))
        });
        Callees { imports, allocate, functions: functions.collect() }
    }

    fn add_type(
        &mut self,
        parameters: impl IntoIterator<Item = ValType>,
        result: Option<ValType>,
    ) -> u32 {
        self.types.ty().function(Vec::from_iter(parameters), result);
        self.types.len() - 1
    }

    fn add_function(
        &mut self,
        parameters: impl IntoIterator<Item = ValType>,
        result: Option<ValType>,
    ) -> u32 {
        let index = self.add_type(parameters, result);
        self.functions.function(index);
        index
    }
}

/// The names of the functions and their parameters, for profilers and disassemblers.
fn names(module: &Module, callees: &Callees) -> NameSection {
    let (mut functions, mut locals) = (NameMap::new(), IndirectNameMap::new());
    for (id, function) in module.functions() {
        let mut parameters = NameMap::new();
        for (position, &var) in (0..).zip(&function.parameters) {
            parameters.append(position, &function.variables[var].name);
        }
        functions.append(callees.functions[&id].0, &function.name);
        locals.append(callees.functions[&id].0, &parameters);
    }
    let mut section = NameSection::new();
    section.functions(&functions);
    section.locals(&locals);
    section
}
