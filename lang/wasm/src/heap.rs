//! The module's memory, and the stack of blocks that holds arrays, local objects and scratch buffers.
//!
//! Invariant: every block starts at or above [`FIRST_ADDRESS`], and memory goes on for [`MARGIN`]
//! bytes past the last. So a constant below the first can be taken off any element's address
//! without wrapping round, and a whole vector can be loaded around any element.

use wasm_encoder::{
    BlockType, ConstExpr, Function, GlobalSection, GlobalType, MemorySection, MemoryType, ValType,
};

pub(crate) const FIRST_ADDRESS: i32 = 1 << 16;

/// The index of the global that holds the end of the last block.
pub(crate) const TOP: u32 = 0;

const MARGIN: i64 = 64;
const ALIGNMENT: i32 = 64;
const PAGE_BITS: i64 = 16;

pub(crate) fn memory() -> MemorySection {
    let mut section = MemorySection::new();
    section.memory(MemoryType {
        minimum: 2,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    section
}

pub(crate) fn globals() -> GlobalSection {
    let mut section = GlobalSection::new();
    let ty = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    section.global(ty, &ConstExpr::i32_const(FIRST_ADDRESS));
    section
}

/// `(bytes: i32) -> i32`: the address of a new block, or zero if memory cannot grow so far.
pub(crate) fn allocate() -> Function {
    let (bytes, end, n_missing_pages) = (0, 1, 2);
    let mut function = Function::new([(1, ValType::I64), (1, ValType::I32)]);
    let mut code = function.instructions();
    code.global_get(TOP).i64_extend_i32_u().local_get(bytes).i64_extend_i32_u().i64_add();
    code.i64_const((ALIGNMENT - 1).into()).i64_add().i64_const((-ALIGNMENT).into()).i64_and();
    code.local_tee(end).i64_const(MARGIN + (1 << PAGE_BITS) - 1).i64_add();
    code.i64_const(PAGE_BITS).i64_shr_u().i32_wrap_i64().memory_size(0).i32_sub();
    code.local_tee(n_missing_pages).i32_const(0).i32_gt_s().if_(BlockType::Empty);
    code.local_get(n_missing_pages).memory_grow(0).i32_const(-1).i32_eq().if_(BlockType::Empty);
    code.i32_const(0).return_().end().end();
    code.global_get(TOP).local_get(end).i32_wrap_i64().global_set(TOP).end();
    function
}

/// `(address: i32)`: frees that block and all later ones. Zero frees nothing.
pub(crate) fn release() -> Function {
    let address = 0;
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.local_get(address).i32_const(FIRST_ADDRESS).i32_sub();
    code.global_get(TOP).i32_const(FIRST_ADDRESS).i32_sub().i32_lt_u().if_(BlockType::Empty);
    code.local_get(address).i32_const(-ALIGNMENT).i32_and().global_set(TOP).end().end();
    function
}
