//! Scratch buffers. Each is aligned by hand within a larger one, since all C libraries have `malloc`.

use motzkin_ir::{Buffer, Expr, Scalar, Stmt, VarId};

use super::{
    emitter::Emitter,
    value::{Root, Value},
};

const CACHE_LINE: i64 = 64;

/// On Linux, a buffer of half this size or more asks for pages of this size, which fault less often.
const HUGE_PAGE: i64 = 2 << 20;

const MADV_HUGEPAGE: i32 = 14;

/// The result of a `malloc`, and how to find the buffer in it.
struct Allocation {
    start: Value,
    /// One less than the alignment.
    slack: Value,
    /// The bits that an aligned address may have.
    mask: Value,
    /// The buffer's size, rounded up to the alignment.
    whole: Value,
    is_large: Value,
}

impl Emitter<'_> {
    /// Runs `body`, which sets `vars`, if all buffers can be had.
    pub(super) fn scratch(&mut self, buffers: &[Buffer], body: &[Stmt], vars: Vec<VarId>) {
        let mut after = self.meeting("free", vars);
        let allocations: Vec<_> = buffers.iter().map(|it| self.allocate(&it.bytes)).collect();
        for (Buffer { pointer, .. }, allocation) in buffers.iter().zip(&allocations) {
            let start = &allocation.start;
            let is_there = self.emit(Scalar::Bool, format_args!("icmp ne {start}, null"));
            self.jump_unless(&is_there, &mut after);
            let aligned = self.align(allocation);
            self.frame.values.insert(*pointer, Value { root: Root::Base(*pointer), ..aligned });
        }
        self.block(body);
        self.jump(&mut after);
        self.meet(after);
        for Allocation { start, .. } in allocations {
            let call = self.call_library("void", "free", &[start]);
            self.line(format_args!("call {call}"));
        }
    }

    fn allocate(&mut self, bytes: &Expr) -> Allocation {
        let small = CACHE_LINE - 1;
        let large = if self.unit.module.is_for_linux { HUGE_PAGE - 1 } else { small };
        let bytes = self.expr(bytes);
        let is_large = self.emit(Scalar::Bool, format_args!("icmp sge {bytes}, {}", HUGE_PAGE / 2));
        let slack =
            self.emit(Scalar::I64, format_args!("select {is_large}, i64 {large}, i64 {small}"));
        let mask = self.emit(Scalar::I64, format_args!("xor {slack}, -1"));
        let padded = self.emit(Scalar::I64, format_args!("add {bytes}, {}", slack.name));
        let whole = self.emit(Scalar::I64, format_args!("and {padded}, {}", mask.name));
        let total = self.emit(Scalar::I64, format_args!("add {whole}, {}", slack.name));
        let call = self.call_library("ptr", "malloc", &[total]);
        let start = self.emit(Scalar::Pointer, format_args!("call noalias {call}"));
        Allocation { start, slack, mask, whole, is_large }
    }

    /// The buffer in an allocation that has succeeded.
    fn align(&mut self, Allocation { start, slack, mask, whole, is_large }: &Allocation) -> Value {
        let beyond = self.emit(Scalar::Pointer, format_args!("getelementptr i8, {start}, {slack}"));
        let call = self.call("ptr", "llvm.ptrmask.p0.i64", &[beyond, mask.clone()]);
        let aligned = self.emit(Scalar::Pointer, format_args!("call {call}"));
        if self.unit.module.is_for_linux {
            let mut advised = self.meeting("advised", Vec::new());
            self.jump_unless(is_large, &mut advised);
            let arguments =
                [aligned.clone(), whole.clone(), Value::new(MADV_HUGEPAGE, Scalar::I32)];
            let call = self.call_library("i32", "madvise", &arguments);
            self.emit(Scalar::I32, format_args!("call {call}"));
            self.jump(&mut advised);
            self.meet(advised);
        }
        aligned
    }
}
