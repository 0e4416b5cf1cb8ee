//! Scratch buffers. Each is aligned by hand within a larger one, since all C libraries have `malloc`.

use motzkin_ir::{Buffer, Scalar, Stmt, VarId};

use super::{
    emitter::Emitter,
    value::{Root, Value},
};

const CACHE_LINE: i64 = 64;

/// On Linux, a buffer of half this size or more asks for pages of this size, which fault less often.
const HUGE_PAGE: i64 = 2 << 20;

const MADV_HUGEPAGE: i32 = 14;

impl Emitter<'_> {
    /// Runs `body`, which sets `vars`, if all buffers can be had.
    pub(super) fn scratch(&mut self, buffers: &[Buffer], body: &[Stmt], vars: Vec<VarId>) {
        let large = if self.unit.module.is_for_linux { HUGE_PAGE } else { CACHE_LINE };
        let (mut after, mut allocated) = (self.meeting("free", vars), Vec::new());
        for Buffer { bytes, .. } in buffers {
            let bytes = self.expr(bytes);
            let is_large =
                self.emit(Scalar::Bool, format_args!("icmp sge {bytes}, {}", HUGE_PAGE / 2));
            let slack = self.emit(
                Scalar::I64,
                format_args!("select {is_large}, i64 {}, i64 {}", large - 1, CACHE_LINE - 1),
            );
            let mask = self.emit(Scalar::I64, format_args!("xor {slack}, -1"));
            let padded = self.emit(Scalar::I64, format_args!("add {bytes}, {}", slack.name));
            let whole = self.emit(Scalar::I64, format_args!("and {padded}, {}", mask.name));
            let total = self.emit(Scalar::I64, format_args!("add {whole}, {}", slack.name));
            let call = self.call_library("ptr", "malloc", &[total]);
            allocated.push([
                self.emit(Scalar::Pointer, format_args!("call noalias {call}")),
                slack,
                mask,
                whole,
                is_large,
            ]);
        }
        for (Buffer { pointer, .. }, [start, slack, mask, whole, is_large]) in
            buffers.iter().zip(allocated.clone())
        {
            let is_there = self.emit(Scalar::Bool, format_args!("icmp ne {start}, null"));
            self.jump_unless(&is_there, &mut after);
            let beyond =
                self.emit(Scalar::Pointer, format_args!("getelementptr i8, {start}, {slack}"));
            let call = self.call("ptr", "llvm.ptrmask.p0.i64", &[beyond, mask]);
            let aligned = self.emit(Scalar::Pointer, format_args!("call {call}"));
            if large == HUGE_PAGE {
                let mut advised = self.meeting("advised", Vec::new());
                self.jump_unless(&is_large, &mut advised);
                let call = self.call_library(
                    "i32",
                    "madvise",
                    &[aligned.clone(), whole, Value::new(MADV_HUGEPAGE, Scalar::I32)],
                );
                self.emit(Scalar::I32, format_args!("call {call}"));
                self.jump(&mut advised);
                self.meet(advised);
            }
            self.frame.values.insert(*pointer, Value { root: Root::Base(*pointer), ..aligned });
        }
        self.block(body);
        self.jump(&mut after);
        self.meet(after);
        for [start, ..] in allocated {
            let call = self.call_library("void", "free", &[start]);
            self.line(format_args!("call {call}"));
        }
    }
}
