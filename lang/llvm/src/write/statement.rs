//! Statements. Control is structured, so a phi is needed just where a branch or loop ends or a loop
//! goes round, for each register that it sets.

use motzkin_ir::{Execution, Expr, For, Loop, Place, Scalar, Stmt, StmtKind, VarId, VarKind};

use super::{
    Refusal,
    emitter::Emitter,
    outer_targets,
    value::{Root, Value, type_name},
};

/// A block that several edges may lead to, and the registers that may differ between them.
pub(super) struct Meeting {
    pub label: String,
    vars: Vec<VarId>,
    /// Each with its source, and the value of each register.
    edges: Vec<(String, Vec<Value>)>,
}

/// Where `Break` and `Continue` go.
pub(super) struct Exits {
    after: Meeting,
    latch: Meeting,
}

/// A loop whose back edge is still to come.
pub(super) struct Header {
    meeting: Meeting,
    /// For each register, its phi and the line that is kept for it.
    phis: Vec<(Value, usize)>,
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
                let (condition, mut after) =
                    (self.expr(condition), self.meeting("merge", changed()));
                let before: Vec<Value> = after.vars.iter().map(|var| self.variable(*var)).collect();
                for (label, arm) in self.fork(&condition).into_iter().zip([then, otherwise]) {
                    self.frame
                        .values
                        .extend(after.vars.iter().copied().zip(before.iter().cloned()));
                    self.open(label);
                    self.block(arm);
                    self.jump(&mut after);
                }
                self.meet(after);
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
            StmtKind::Break | StmtKind::Continue if self.frame.exits.is_some() => {
                let mut exits = self.frame.exits.take().expect("it has just been seen");
                self.jump(if matches!(stmt.kind, StmtKind::Break) {
                    &mut exits.after
                } else {
                    &mut exits.latch
                });
                self.frame.exits = Some(exits);
            }
            StmtKind::Scratch(buffers, body) => self.scratch(buffers, body, changed()),
            StmtKind::Prefetch(address) => {
                // A read of data, to be kept in all caches.
                let mut arguments = vec![self.expr(address)];
                arguments.extend([0, 3, 1].map(|it| Value::new(it, Scalar::I32)));
                let call = self.call("void", "llvm.prefetch.p0", &arguments);
                self.line(format_args!("call {call}"));
            }
            StmtKind::CountThreads(var) | StmtKind::ThreadNumber(var) => {
                let is_count = matches!(stmt.kind, StmtKind::CountThreads(_));
                let value = self.ask_openmp(if is_count {
                    "omp_get_max_threads"
                } else {
                    "omp_get_thread_num"
                });
                self.frame.values.insert(*var, value);
            }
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

    /// Branches to two new labels.
    pub(super) fn fork(&mut self, condition: &Value) -> [String; 2] {
        let labels = ["then", "else"].map(|hint| self.label(hint));
        self.line(format_args!("br {condition}, label %{}, label %{}", labels[0], labels[1]));
        labels
    }

    pub(super) fn meeting(&mut self, hint: &str, vars: Vec<VarId>) -> Meeting {
        Meeting { label: self.label(hint), vars, edges: Vec::new() }
    }

    /// Ends the open block, if there is one, with a jump.
    pub(super) fn jump(&mut self, to: &mut Meeting) {
        if let Some(from) = self.frame.block.take() {
            self.line(format_args!("br label %{}", to.label));
            to.edges.push((from, to.vars.iter().map(|var| self.variable(*var)).collect()));
        }
    }

    /// Goes on if a condition holds, and else jumps.
    pub(super) fn jump_unless(&mut self, condition: &Value, to: &mut Meeting) {
        let (next, from) = (self.label("next"), self.frame.block.take().expect("a block is open"));
        self.line(format_args!("br {condition}, label %{next}, label %{}", to.label));
        to.edges.push((from, to.vars.iter().map(|var| self.variable(*var)).collect()));
        self.open(next);
    }

    /// Opens a block that all jumps have been made to, if there are any.
    pub(super) fn meet(&mut self, Meeting { label, vars, edges }: Meeting) {
        if !edges.is_empty() {
            self.open(label);
            for (position, var) in vars.into_iter().enumerate() {
                let value = self.phi(
                    &edges
                        .iter()
                        .map(|(from, values)| (&**from, &values[position]))
                        .collect::<Vec<_>>(),
                );
                self.frame.values.insert(var, value);
            }
        }
    }

    /// The value that comes from whichever of some blocks control comes from.
    pub(super) fn phi(&mut self, edges: &[(&str, &Value)]) -> Value {
        let first = edges[0].1;
        if edges.iter().all(|edge| edge.1 == first) {
            return first.clone();
        }
        let roots = edges.iter().map(|edge| edge.1.root).filter(|root| *root != Root::Nothing);
        let root =
            roots.reduce(|a, b| if a == b { a } else { Root::Unknown }).unwrap_or(Root::Nothing);
        Value { root, ..self.emit(first.ty, phi_text(edges.iter().copied())) }
    }

    /// Opens the header of a loop that sets `vars`.
    pub(super) fn begin_loop(&mut self, vars: Vec<VarId>) -> Header {
        let mut meeting = self.meeting("loop", vars);
        self.jump(&mut meeting);
        self.open(meeting.label.clone());
        let phi = |var: &VarId| {
            let variable = &self.variables[*var];
            let value = Value::new(self.fresh(&variable.name), variable.ty);
            self.frame.values.insert(*var, value.clone());
            self.frame.lines.push(String::new());
            (value, self.frame.lines.len() - 1)
        };
        Header { phis: meeting.vars.iter().map(phi).collect(), meeting }
    }

    /// Jumps back, with the given metadata, and fills in the phis.
    pub(super) fn end_loop(
        &mut self,
        Header { mut meeting, phis }: Header,
        metadata: Option<String>,
    ) {
        self.jump(&mut meeting);
        if let (Some(metadata), Some(jump), [_, _]) =
            (metadata, self.frame.lines.last_mut(), &meeting.edges[..])
        {
            jump.push_str(&format!(", !llvm.loop {metadata}"));
        }
        for (position, (phi, line)) in phis.into_iter().enumerate() {
            let edges = meeting.edges.iter().map(|(from, values)| (&**from, &values[position]));
            self.frame.lines[line] = format!("  {} = {}", phi.name, phi_text(edges));
        }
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

        let group =
            (counted.execution == Execution::Independent).then(|| self.distinct(|_| String::new()));
        let outer = self.frame.access_group.clone();
        self.frame.access_group = group.clone().or(outer.clone());
        self.block(&counted.body);
        self.frame.access_group = outer;
        let next = self.emit(Scalar::I64, format_args!("add nsw {counter}, {}", counted.step));
        self.frame.values.insert(counted.counter, next);
        let metadata = group.map(|group| {
            self.distinct(|own| format!("{own}, !{{!\"llvm.loop.parallel_accesses\", {group}}}"))
        });
        self.end_loop(header, metadata);
        self.meet(after);
    }
}

fn phi_text<'a>(edges: impl Iterator<Item = (&'a str, &'a Value)> + Clone) -> String {
    let ty = edges.clone().next().map(|edge| type_name(edge.1.ty)).unwrap_or_default();
    let operands: Vec<String> =
        edges.map(|(from, value)| format!("[ {}, %{from} ]", value.name)).collect();
    format!("phi {ty} {}", operands.join(", "))
}
