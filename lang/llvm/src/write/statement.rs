//! Statements.

use motzkin_ir::{Execution, Expr, For, Loop, Place, Scalar, Stmt, StmtKind, VarId, VarKind};

use super::{
    Refusal,
    control::Meeting,
    emitter::Emitter,
    interface::outer_targets,
    value::{Root, Value},
};

/// Where `Break` and `Continue` go.
pub(super) struct Exits {
    after: Meeting,
    latch: Meeting,
}

impl Emitter<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            if self.frame.block.is_some() {
                self.stmt(stmt);
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let changed = || outer_targets([stmt]).into_iter().collect::<Vec<_>>();
        match &stmt.kind {
            StmtKind::Declare(var) => self.declare(*var),
            StmtKind::Assign(place, value) => self.assign(place, value),
            StmtKind::If(condition, then, otherwise) => {
                self.branch(condition, [then, otherwise], changed());
            }
            StmtKind::Loop(source) => self.repeat(source, changed()),
            StmtKind::For(
                counted @ For { execution: Execution::Parallel { worthwhile, uneven }, .. },
            ) => {
                self.parallel(counted, worthwhile, *uneven);
            }
            StmtKind::For(counted) => {
                let (first, last) = (self.expr(&counted.first), self.expr(&counted.last));
                self.count(counted, first, &last);
            }
            StmtKind::Break if self.frame.exits.is_some() => {
                self.with_exits(|this, exits| this.jump(&mut exits.after));
            }
            StmtKind::Continue if self.frame.exits.is_some() => {
                self.with_exits(|this, exits| this.jump(&mut exits.latch));
            }
            StmtKind::Scratch(buffers, body) => self.scratch(buffers, body, changed()),
            StmtKind::Prefetch(address) => {
                // A read of data, to be kept in all caches.
                let mut arguments = vec![self.expr(address)];
                arguments.extend([0, 3, 1].map(|it| Value::new(it, Scalar::I32)));
                let call = self.call("void", "llvm.prefetch.p0", &arguments);
                self.line(format_args!("call {call}"));
            }
            StmtKind::CountThreads(var) => self.set_by_openmp(*var, "omp_get_max_threads"),
            StmtKind::ThreadNumber(var) => self.set_by_openmp(*var, "omp_get_thread_num"),
            _ => self.refusal = Some(Refusal::Inexpressible("a statement that only readers make")),
        }
    }

    fn declare(&mut self, var: VarId) {
        let value = match self.variables[var].kind {
            VarKind::Register => Value::blank("poison", self.variables[var].ty),
            VarKind::Local { bytes: Some(bytes) } => {
                Value { root: Root::Base(var), ..self.alloca(format_args!("[{bytes} x i8]")) }
            }
            _ => return self.refusal = Some(Refusal::Inexpressible("an object of unknown size")),
        };
        self.frame.values.insert(var, value);
    }

    fn assign(&mut self, place: &Place, source: &Expr) {
        let value = self.expr(source);
        let (address, mask) = match place {
            Place::Var(var) => {
                if let Some(address) = self.frame.shared.get(var).cloned() {
                    self.line(format_args!("store {value}, {address}"));
                }
                self.frame.values.insert(*var, value);
                return;
            }
            Place::Memory(address) => (address, None),
            Place::Lanes(address, lanes) => (address, Some(self.lane_mask(lanes, value.ty))),
            Place::Masked(address, mask) => (address, Some(self.expr(mask))),
        };
        let address = self.expr(address);
        self.store(&address, value, mask);
    }

    fn repeat(&mut self, source: &Loop, vars: Vec<VarId>) {
        let header = self.begin_loop(vars.clone());
        // What the body declares is not yet dead at the latch.
        let in_body =
            outer_targets(source.body.iter().filter(|it| !matches!(it.kind, StmtKind::Declare(_))));
        let exits = Exits {
            after: self.meeting("exit", vars),
            latch: self.meeting("latch", in_body.into_iter().collect()),
        };
        let outer = self.frame.exits.replace(exits);
        self.block(&source.head);
        if self.frame.block.is_some() {
            let condition = self.expr(&source.condition);
            self.with_exits(|this, exits| this.jump_unless(&condition, &mut exits.after));
        }
        self.block(&source.body);
        self.with_exits(|this, exits| {
            let unused = this.meeting("latch", Vec::new());
            this.jump(&mut exits.latch);
            this.meet(std::mem::replace(&mut exits.latch, unused));
        });
        self.block(&source.latch);
        self.end_loop(header, None);
        let exits =
            std::mem::replace(&mut self.frame.exits, outer).expect("the loop has put them there");
        self.meet(exits.after);
        if self.frame.block.is_none() {
            let never = self.label("never");
            self.open(never);
        }
    }

    fn with_exits(&mut self, action: impl FnOnce(&mut Self, &mut Exits)) {
        let mut exits = self.frame.exits.take().expect("a loop is open");
        action(self, &mut exits);
        self.frame.exits = Some(exits);
    }

    /// The iterations of a counted loop from `first` to `last`, in order.
    pub(super) fn count(&mut self, counted: &For, first: Value, last: &Value) {
        let vars: Vec<VarId> = outer_targets(&counted.body).into_iter().collect();
        let mut after = self.meeting("exit", vars.clone());
        self.frame.values.insert(counted.counter, first);
        let header = self.begin_loop([vec![counted.counter], vars].concat());
        let counter = self.variable(counted.counter);
        let goes_on = self.emit(Scalar::Bool, format_args!("icmp sle {counter}, {}", last.name));
        self.jump_unless(&goes_on, &mut after);

        let group = (counted.execution == Execution::Independent)
            .then(|| self.metadata.distinct(|_| String::new()));
        let outer = self.frame.access_group.clone();
        self.frame.access_group = group.clone().or(outer.clone());
        self.block(&counted.body);
        self.frame.access_group = outer;
        let next = self.emit(Scalar::I64, format_args!("add nsw {counter}, {}", counted.step));
        self.frame.values.insert(counted.counter, next);
        let metadata = group.map(|group| {
            self.metadata
                .distinct(|own| format!("{own}, !{{!\"llvm.loop.parallel_accesses\", {group}}}"))
        });
        self.end_loop(header, metadata);
        self.meet(after);
    }
}
