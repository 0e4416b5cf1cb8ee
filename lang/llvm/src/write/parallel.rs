//! Parallel loops, through the interface of GNU's OpenMP library, which LLVM's has too.
//!
//! The body becomes a function that each thread of a team runs. It gets the values that it reads in
//! a structure, and takes either an equal share of the iterations or one at a time from a counter.
//! A register that one iteration sets for later code goes back through the structure.

use motzkin_ir::{Expr, For, Scalar, StmtKind, VarId};

use super::{
    emitter::Emitter,
    outer_targets, reads,
    value::{Value, struct_type, type_name},
};

impl Emitter<'_> {
    /// The result of one of OpenMP's functions without arguments, as an `I64`.
    pub(super) fn ask_openmp(&mut self, name: &'static str) -> Value {
        let call = self.call_library("i32", name, &[]);
        let answer = self.emit(Scalar::I32, format_args!("call {call}"));
        self.emit(Scalar::I64, format_args!("zext {answer} to i64"))
    }

    pub(super) fn parallel(&mut self, counted: &For, worthwhile: &Expr, is_uneven: bool) {
        let mut captured = reads(&counted.body);
        captured.retain(|var| *var != counted.counter && self.frame.values.contains_key(var));
        for stmt in &counted.body {
            stmt.visit(&mut |stmt| match &stmt.kind {
                StmtKind::Declare(var) | StmtKind::For(For { counter: var, .. }) => {
                    _ = captured.remove(var)
                }
                StmtKind::Scratch(buffers, _) => {
                    buffers.iter().for_each(|it| _ = captured.remove(&it.pointer))
                }
                _ => {}
            });
        }
        let results = outer_targets(&counted.body);
        let captured: Vec<VarId> = (&captured | &results).into_iter().collect();
        let results = || (3..).zip(&captured).filter(|(_, var)| results.contains(*var));
        // The first field is the next iteration that no thread has taken.
        let first = self.expr(&counted.first);
        let mut fields = vec![first.clone(), first, self.expr(&counted.last)];
        fields.extend(captured.iter().map(|var| self.variable(*var)));
        let ty = struct_type(fields.iter().map(|field| field.ty));
        let field = |this: &mut Self, shared: &Value, position: usize| {
            this.emit(
                Scalar::Pointer,
                format_args!("getelementptr {ty}, {shared}, i32 0, i32 {position}"),
            )
        };
        let shared = self.alloca(&ty);
        for (position, value) in fields.iter().enumerate() {
            let address = field(self, &shared, position);
            self.line(format_args!("store {value}, {address}"));
        }

        let label = self.label("team");
        let (name, outer) = (format!("@{}.{label}", self.name), std::mem::take(&mut self.frame));
        let own = Value::new("%shared", Scalar::Pointer);
        self.open("start".into());
        for (position, value) in fields.iter_mut().enumerate().skip(1) {
            let address = field(self, &own, position);
            value.name =
                self.emit(value.ty, format_args!("load {}, {address}", type_name(value.ty))).name;
        }
        self.frame.values.extend(captured.iter().copied().zip(fields.split_off(3)));
        for (position, var) in results() {
            let address = field(self, &own, position);
            self.frame.shared.insert(*var, address);
        }
        if is_uneven {
            self.take_turns(counted, &own, &fields[2])
        } else {
            self.take_share(counted, &fields[1], &fields[2])
        }
        self.line("ret void");
        self.define(format_args!("void {name}({own})"));
        self.frame = outer;

        // Zero threads stands for the default number.
        let worthwhile = self.expr(worthwhile);
        let n_threads = self.emit(Scalar::I32, format_args!("select {worthwhile}, i32 0, i32 1"));
        let arguments = [
            Value::new(name, Scalar::Pointer),
            shared.clone(),
            n_threads,
            Value::new(0, Scalar::I32),
        ];
        let call = self.call_library("void", "GOMP_parallel", &arguments);
        self.line(format_args!("call {call}"));
        for (position, var) in results() {
            let (address, ty) = (field(self, &shared, position), self.variables[*var].ty);
            let value = self.emit(ty, format_args!("load {}, {address}", type_name(ty)));
            self.frame.values.insert(*var, value);
        }
    }

    /// Of `n` iterations, thread `t` of `T` runs those from `⌊n·t/T⌋` to before `⌊n·(t + 1)/T⌋`.
    fn take_share(&mut self, counted: &For, first: &Value, last: &Value) {
        let (thread, n_threads) =
            (self.ask_openmp("omp_get_thread_num"), self.ask_openmp("omp_get_num_threads"));
        let mut compute = |op: &str, a: &Value, b: &dyn std::fmt::Display| {
            self.emit(Scalar::I64, format_args!("{op} {a}, {b}"))
        };
        let span = compute("sub", last, &first.name);
        let span = compute("add", &span, &counted.step);
        let n_iterations = compute("sdiv", &span, &counted.step);
        let next_thread = compute("add", &thread, &1);
        let [start, end] = [thread, next_thread].map(|thread| {
            let product = compute("mul", &n_iterations, &thread.name);
            let n_before = compute("sdiv", &product, &n_threads.name);
            let distance = compute("mul", &n_before, &counted.step);
            compute("add", first, &distance.name)
        });
        let last = compute("sub", &end, &1);
        self.count(counted, start, &last);
    }

    fn take_turns(&mut self, counted: &For, next: &Value, last: &Value) {
        let mut after = self.meeting("exit", Vec::new());
        let header = self.begin_loop(Vec::new());
        let counter = self.emit(
            Scalar::I64,
            format_args!("atomicrmw add {next}, i64 {} monotonic", counted.step),
        );
        let is_left = self.emit(Scalar::Bool, format_args!("icmp sle {counter}, {}", last.name));
        self.jump_unless(&is_left, &mut after);
        self.frame.values.insert(counted.counter, counter);
        self.block(&counted.body);
        self.end_loop(header, None);
        self.meet(after);
    }
}
