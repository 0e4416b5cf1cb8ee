//! Short copies as loads and stores.
//!
//! Rust moves a structure with `memory.copy`, for which V8 leaves WebAssembly and calls C. A call of
//! a function with a few vector moves is several times as fast, and shorter too.

use std::{collections::BTreeMap, error::Error, ops::RangeInclusive};

use walrus::{
    FunctionBuilder, FunctionId, MemoryId, Module, ValType,
    ir::{
        Call, Const, Instr, InstrSeq, LoadKind, MemArg, StoreKind, Value, VisitorMut,
        dfs_pre_order_mut,
    },
};

const VECTOR_BYTES: i32 = 16;
/// The lengths that are unrolled.
const LENGTHS: RangeInclusive<i32> = VECTOR_BYTES..=320;

/// Replaces each `memory.copy` of a short, constant length.
pub fn unroll(module: &mut Module) -> Result<(), Box<dyn Error>> {
    let memory = module.get_memory_id()?;
    let copiers = LENGTHS.map(|length| (length, copier(module, memory, length))).collect();
    let mut replacer = Replacer { copiers };
    for (_, function) in module.funcs.iter_local_mut() {
        let entry = function.entry_block();
        dfs_pre_order_mut(&mut replacer, function, entry);
    }
    walrus::passes::gc::run(module);
    Ok(())
}

/// A function of a target and a source. It loads all before it stores any, since they may overlap.
fn copier(module: &mut Module, memory: MemoryId, length: i32) -> FunctionId {
    let [target, source] = [(); 2].map(|()| module.locals.add(ValType::I32));
    let mut function = FunctionBuilder::new(&mut module.types, &[ValType::I32; 2], &[]);
    function.name(format!("copy{length}"));
    let places = (0..length)
        .step_by(VECTOR_BYTES as usize)
        .map(|offset| MemArg { align: 1, offset: offset.min(length - VECTOR_BYTES) as u64 });
    let mut body = function.func_body();
    for place in places.clone() {
        body.local_get(target).local_get(source).load(memory, LoadKind::V128, place);
    }
    for place in places.rev() {
        body.store(memory, StoreKind::V128, place);
    }
    function.finish(vec![target, source], &mut module.funcs)
}

struct Replacer {
    copiers: BTreeMap<i32, FunctionId>,
}

impl VisitorMut for Replacer {
    fn start_instr_seq_mut(&mut self, sequence: &mut InstrSeq) {
        sequence.instrs.dedup_by(|(next, _), (instruction, _)| {
            let copier = match (&*instruction, next) {
                (Instr::Const(Const { value: Value::I32(length) }), Instr::MemoryCopy(_)) => {
                    self.copiers.get(length)
                }
                _ => None,
            };
            copier.map(|&func| *instruction = Call { func }.into()).is_some()
        });
    }
}
