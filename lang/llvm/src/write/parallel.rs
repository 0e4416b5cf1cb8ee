//! Parallel loops, through the interface of GNU's OpenMP library, which LLVM's has too.
//!
//! The body becomes a function that each thread of a team runs. It gets the values that it reads in
//! a structure, and takes either an equal share of the iterations or one at a time from a counter.
//! A register that one iteration sets for later code goes back through the structure.

use std::collections::BTreeSet;

use motzkin_ir::{Expr, For, Scalar, StmtKind, VarId};

use super::{
    emitter::Emitter,
    interface::{outer_targets, reads},
    value::{Value, struct_type, type_name},
};

/// The fields of the structure: the next iteration that no thread has taken, the first, the last,
/// and from `CAPTURED` on the registers.
const FIRST: usize = 1;
const LAST: usize = 2;
const CAPTURED: usize = 3;

/// The structure that a team shares.
struct Shared {
    ty: String,
    /// The first value of each field.
    fields: Vec<Value>,
    captured: Vec<VarId>,
    /// The registers that go back, each after the position of its field.
    results: Vec<(usize, VarId)>,
}

impl Emitter<'_> {
    /// Sets an `I64` register to the result of one of OpenMP's functions without arguments.
    pub(super) fn set_by_openmp(&mut self, var: VarId, name: &'static str) {
        let value = self.ask_openmp(name);
        self.frame.values.insert(var, value);
    }

    pub(super) fn parallel(&mut self, counted: &For, worthwhile: &Expr, is_uneven: bool) {
        let shared = self.share(counted);
        let memory = self.alloca(&shared.ty);
        for (position, value) in shared.fields.iter().enumerate() {
            let address = self.field(&shared, &memory, position);
            self.line(format_args!("store {value}, {address}"));
        }
        let outer = std::mem::take(&mut self.frame);
        let function = self.thread_function(counted, &shared, is_uneven);
        self.frame = outer;

        // Zero threads stands for the default number.
        let worthwhile = self.expr(worthwhile);
        let n_threads = self.emit(Scalar::I32, format_args!("select {worthwhile}, i32 0, i32 1"));
        let arguments = [function, memory.clone(), n_threads, Value::new(0, Scalar::I32)];
        let call = self.call_library("void", "GOMP_parallel", &arguments);
        self.line(format_args!("call {call}"));
        for &(position, var) in &shared.results {
            let value = self.load_field(&shared, &memory, position);
            self.frame.values.insert(var, value);
        }
    }

    fn ask_openmp(&mut self, name: &'static str) -> Value {
        let call = self.call_library("i32", name, &[]);
        let answer = self.emit(Scalar::I32, format_args!("call {call}"));
        self.emit(Scalar::I64, format_args!("zext {answer} to i64"))
    }

    fn share(&mut self, counted: &For) -> Shared {
        let set = outer_targets(&counted.body);
        let mut read = &reads(&counted.body) - &own_variables(counted);
        read.retain(|var| self.frame.values.contains_key(var));
        let captured: Vec<VarId> = read.union(&set).copied().collect();
        let first = self.expr(&counted.first);
        let mut fields = vec![first.clone(), first, self.expr(&counted.last)];
        fields.extend(captured.iter().map(|var| self.variable(*var)));
        let results = (CAPTURED..).zip(captured.iter().copied());
        let results = results.filter(|(_, var)| set.contains(var)).collect();
        Shared { ty: struct_type(fields.iter().map(|field| field.ty)), fields, captured, results }
    }

    /// Defines the function that each thread runs, in an empty frame, and returns its address.
    fn thread_function(&mut self, counted: &For, shared: &Shared, is_uneven: bool) -> Value {
        let label = self.label("team");
        let name = format!("@{}.{label}", self.name);
        let memory = Value::new("%shared", Scalar::Pointer);
        self.open("start".into());
        let [first, last] =
            [FIRST, LAST].map(|position| self.load_field(shared, &memory, position));
        for (position, var) in (CAPTURED..).zip(&shared.captured) {
            let value = self.load_field(shared, &memory, position);
            self.frame.values.insert(*var, Value { root: shared.fields[position].root, ..value });
        }
        for &(position, var) in &shared.results {
            let address = self.field(shared, &memory, position);
            self.frame.shared.insert(var, address);
        }
        if is_uneven {
            self.take_turns(counted, &memory, &last);
        } else {
            self.take_share(counted, &first, &last);
        }
        self.line("ret void");
        self.define(format_args!("void {name}({memory})"));
        Value::new(name, Scalar::Pointer)
    }

    fn field(&mut self, Shared { ty, .. }: &Shared, memory: &Value, position: usize) -> Value {
        self.emit(
            Scalar::Pointer,
            format_args!("getelementptr {ty}, {memory}, i32 0, i32 {position}"),
        )
    }

    fn load_field(&mut self, shared: &Shared, memory: &Value, position: usize) -> Value {
        let (address, ty) = (self.field(shared, memory, position), shared.fields[position].ty);
        self.emit(ty, format_args!("load {}, {address}", type_name(ty)))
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

    /// Each thread takes one iteration after another from the counter at `next`.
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

/// The variables that a loop declares, at any depth.
fn own_variables(counted: &For) -> BTreeSet<VarId> {
    let mut own = BTreeSet::from([counted.counter]);
    for stmt in &counted.body {
        stmt.visit(&mut |stmt| match &stmt.kind {
            StmtKind::Declare(var) | StmtKind::For(For { counter: var, .. }) => {
                _ = own.insert(*var)
            }
            StmtKind::Scratch(buffers, _) => own.extend(buffers.iter().map(|it| it.pointer)),
            _ => {}
        });
    }
    own
}
