//! One number for the frame pointer in every function.
//!
//! A fifth of all instructions address the stack frame. Its pointer is the first local after the
//! parameters, so the same access is spelt differently from one function to the next, and gzip
//! misses the likeness. Here it trades places with the first parameter.

use walrus::{
    LocalId, Module, ValType,
    ir::{Instr, InstrSeq, LocalGet, LocalSet, LocalTee, VisitorMut, dfs_pre_order_mut},
};

/// Makes the frame pointer local 0 wherever that has its type.
pub fn renumber(module: &mut Module) {
    for (_, function) in module.funcs.iter_local_mut() {
        let entry = function.entry_block();
        let opening: Vec<&Instr> = function.block(entry).iter().map(|it| &it.0).take(4).collect();
        let [Instr::GlobalGet(_), Instr::Const(_), Instr::Binop(_), Instr::LocalTee(frame)] =
            opening[..]
        else {
            continue;
        };
        let LocalTee { local: frame } = *frame;
        let is_other_pointer =
            |&first: &LocalId| first != frame && module.locals.get(first).ty() == ValType::I32;
        let Some(first) = function.args.first().copied().filter(is_other_pointer) else { continue };
        dfs_pre_order_mut(&mut Swap(first, frame), function, entry);
        let moves: [Instr; 2] =
            [LocalGet { local: first }.into(), LocalSet { local: frame }.into()];
        function.block_mut(entry).splice(0..0, moves.map(|it| (it, Default::default())));
    }
}

struct Swap(LocalId, LocalId);

impl VisitorMut for Swap {
    fn start_instr_seq_mut(&mut self, sequence: &mut InstrSeq) {
        for (instruction, _) in &mut sequence.instrs {
            if let Instr::LocalGet(LocalGet { local })
            | Instr::LocalSet(LocalSet { local })
            | Instr::LocalTee(LocalTee { local }) = instruction
            {
                if *local == self.0 {
                    *local = self.1;
                } else if *local == self.1 {
                    *local = self.0;
                }
            }
        }
    }
}
