//! Statements.

use std::collections::BTreeSet;

use motzkin_ir::{
    Block, Buffer, Execution, Expr, For, Loop, Place, Scalar, Stmt, StmtKind, Type, VarId, VarKind,
};

use super::{code::Code, intrinsics::mask_type, printer::Printer};

/// The variables that a block uses outside the scope of any declaration in it.
pub(super) fn free_variables(block: &[Stmt]) -> BTreeSet<VarId> {
    let mut free = BTreeSet::new();
    for statement in block.iter().rev() {
        let mut inner: BTreeSet<_> =
            statement.blocks().into_iter().flat_map(|it| free_variables(it)).collect();
        match &statement.kind {
            StmtKind::Declare(id) => _ = free.remove(id),
            StmtKind::For(counted) => _ = inner.remove(&counted.counter),
            StmtKind::Scratch(buffers, _) => {
                inner.retain(|&id| buffers.iter().all(|it| it.pointer != id))
            }
            _ => {}
        }
        free.extend(inner.into_iter().chain(statement.target()));
        for expr in statement.exprs() {
            expr.visit_vars(&mut |id| _ = free.insert(id));
        }
    }
    free
}

/// Whether the body has no counted loop, and several stores.
fn is_innermost_with_stores(body: &[Stmt]) -> bool {
    let mut n_stores = 0;
    let has_loop = body.iter().any(|stmt| {
        stmt.any(&mut |it| {
            n_stores += usize::from(matches!(it.kind, StmtKind::Assign(Place::Memory(_), _)));
            matches!(it.kind, StmtKind::For(_))
        })
    });
    !has_loop && n_stores > 1
}

/// Whether `test` holds of the type of an expression in the block.
pub(super) fn has_type(block: &[Stmt], test: impl Fn(Type) -> bool) -> bool {
    let mut in_own =
        |statement: &Stmt| statement.exprs().into_iter().any(|it| it.any(&mut |it| test(it.ty)));
    block.iter().any(|statement| statement.any(&mut in_own))
}

/// Whether a block has a `Continue` for the loop around it.
fn continues(block: &Block) -> bool {
    block.iter().any(|statement| match statement.kind {
        StmtKind::Continue => true,
        StmtKind::Loop(_) => false,
        _ => statement.blocks().into_iter().any(continues),
    })
}

impl Printer<'_> {
    pub fn statements(&mut self, block: &[Stmt]) {
        for (position, statement) in block.iter().enumerate() {
            match statement.kind {
                StmtKind::Declare(id) => self.declaration(id, &block[position + 1..]),
                _ => self.statement(statement),
            }
        }
    }

    /// Prints `head {`, then what `print` does, one level deeper, then `}`.
    pub fn braced(&mut self, head: &str, print: impl FnOnce(&mut Self)) {
        self.line(if head.is_empty() { "{".to_owned() } else { format!("{head} {{") });
        self.indented(print);
        self.line("}");
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.depth += 1;
        self.scoped(print);
        self.depth -= 1;
    }

    /// Prints a block, in braces if it declares something.
    fn enclosed(&mut self, block: &Block) {
        if block.iter().any(|statement| matches!(statement.kind, StmtKind::Declare(_))) {
            self.braced("", |this| this.statements(block));
        } else {
            self.statements(block);
        }
    }

    /// Must be in each C function that has wide vectors, and so in each parallel loop.
    pub fn ask_for_wide_registers(&mut self) {
        if self.is_wide {
            let function = self.prelude.wide_registers();
            self.line(format!("{function}();"));
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::If(condition, then, otherwise) => {
                let head = format!("if ({}) {{", self.expr(condition));
                self.line(head);
                self.indented(|this| this.statements(then));
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.indented(|this| this.statements(otherwise));
                }
                self.line("}");
            }
            StmtKind::Loop(parts) => self.repeat(parts),
            StmtKind::For(counted) => self.scoped(|this| this.count(counted)),
            StmtKind::Fragment(fragment) => self.enclosed(&fragment.body),
            StmtKind::Scratch(buffers, body) => self.braced("", |this| this.scratch(buffers, body)),
            StmtKind::Opaque(opaque) => {
                self.flag("a statement that the loop program cannot express");
                self.line(format!("/* {} */", opaque.what));
                opaque
                    .blocks
                    .iter()
                    .for_each(|block| self.braced("", |this| this.statements(block)));
            }
            _ => {
                let text = self.simple(statement);
                self.line(text + ";");
            }
        }
    }

    /// A statement that holds no other, without its semicolon.
    #[inline(never)]
    fn simple(&mut self, statement: &Stmt) -> String {
        match &statement.kind {
            StmtKind::Assign(place, value) => self.assignment(place, value),
            StmtKind::Break | StmtKind::Continue => {
                let continuation = self.continuation.clone().unwrap_or_else(|| {
                    self.flag("a jump out of a counted loop or out of the nest");
                    "continue".to_owned()
                });
                if matches!(statement.kind, StmtKind::Break) {
                    "break".to_owned()
                } else {
                    continuation
                }
            }
            StmtKind::Return(value) => {
                self.flag("a `return`");
                value
                    .as_ref()
                    .map_or("return".to_owned(), |value| format!("return {}", self.bare(value)))
            }
            StmtKind::Call { result, function, arguments } => {
                self.flag("a call that was not inlined");
                let target =
                    result.map(|id| format!("{} = ", self.variable(id))).unwrap_or_default();
                let arguments = Code::list(arguments.iter().map(|argument| self.bare(argument)));
                format!("{target}function_{}({arguments})", function.index())
            }
            StmtKind::Prefetch(address) => {
                format!("__builtin_prefetch({})", self.address_as_integer(address).cast("void *"))
            }
            StmtKind::CountThreads(id) => {
                format!("{} = {}()", self.variable(*id), self.prelude.openmp("max_threads", 1))
            }
            StmtKind::ThreadNumber(id) => {
                format!("{} = {}()", self.variable(*id), self.prelude.openmp("thread_num", 0))
            }
            _ => unreachable!("the others are declarations or hold statements"),
        }
    }

    #[inline(never)]
    fn declaration(&mut self, id: VarId, later: &[Stmt]) {
        let variable = &self.variables[id];
        let (mut ty, name) = (variable.ty, self.declare(id));
        if let VarKind::Local { bytes } | VarKind::Global { bytes, .. } = variable.kind {
            if bytes.is_none() {
                self.flag("a local array of variable length");
            }
            let bytes = bytes.map(|bytes| bytes.max(1).to_string()).unwrap_or_default();
            return self.line(format!("char {name}[{bytes}] __attribute__((__aligned__(64)));"));
        }
        if ty.is_vector() && ty.scalar == Scalar::Bool {
            let mut bytes = 4;
            let mut find_first_value = |statement: &Stmt| match &statement.kind {
                StmtKind::Assign(Place::Var(target), value) if *target == id => {
                    bytes = self.natural_bytes(value);
                    true
                }
                _ => false,
            };
            later.iter().any(|statement| statement.any(&mut find_first_value));
            self.mask_bytes.insert(id, bytes);
            ty = mask_type(bytes, ty.lanes);
        }
        let declaration = format!("{} {name};", self.prelude.value_type(ty)).replace("* ", "*");
        self.line(declaration);
        self.just_declared = Some((id, self.lines.len()));
    }

    fn assignment(&mut self, place: &Place, value: &Expr) -> String {
        let is_mask = value.ty.is_vector() && value.ty.scalar == Scalar::Bool;
        let code = match place {
            Place::Var(id) if is_mask => {
                self.mask(value, self.natural_bytes(&Expr::var(*id, value.ty)))
            }
            _ if is_mask => return self.assignment(place, &value.clone().cast(Scalar::U8)),
            Place::Var(id) if value.ty.scalar == Scalar::Pointer && !self.is_declared_here(*id) => {
                self.expr(value).cast("void *")
            }
            _ => self.bare(value),
        };
        match place {
            // The value becomes the initialiser of a declaration on the line before.
            Place::Var(id) if self.just_declared.take() == Some((*id, self.lines.len())) => {
                let declaration = self.lines.pop().expect("it was just printed").text;
                format!("{} = {code}", declaration.trim_end_matches(';'))
            }
            Place::Var(id) => format!("{} = {code}", self.variable(*id)),
            Place::Memory(address) => format!("{} = {code}", self.memory(address, value.ty)),
            Place::Masked(address, mask) => {
                let (ty, element) = (value.ty, self.prelude.memory_type(value.ty.scalar.into()));
                let pointer = self.pointer(address, &element, ty.scalar.bytes());
                let arguments = [pointer, self.mask(mask, ty.scalar.bytes()), code];
                Code::call(&self.prelude.store_masked(ty), arguments).to_string()
            }
            Place::Lanes(address, lanes) if value.ty.is_vector() => {
                let arguments = self.lanes_at(address, lanes, value.ty).into_iter().chain([code]);
                Code::call(&self.prelude.store_lanes(value.ty), arguments).to_string()
            }
            Place::Lanes(address, lanes) => {
                let store = format!("(void)({} = {code})", self.memory(address, value.ty));
                format!("{} ? {store} : (void)0", self.has_first_lane(lanes))
            }
        }
    }

    #[inline(never)]
    fn repeat(&mut self, Loop { head, condition, body, latch, .. }: &Loop) {
        self.just_declared = None;
        let outer = self.continuation.replace("continue".to_owned());
        if head.is_empty() && latch.iter().all(|it| matches!(it.kind, StmtKind::Assign(..))) {
            let steps: Vec<_> = latch.iter().map(|step| self.simple(step)).collect();
            let head = format!("for (; {}; {})", self.expr(condition), steps.join(", "));
            self.braced(&head, |this| this.statements(body));
        } else {
            self.braced("for (;;)", |this| {
                let label = continues(body).then(|| this.declare_as(None, "next"));
                label.iter().for_each(|label| this.line(format!("__label__ {label};")));
                this.statements(head);
                if condition.as_int() != Some(1) {
                    let fails = this.expr(condition).prefixed("!");
                    this.line(format!("if ({fails}) break;"));
                }
                this.continuation = Some(format!("goto {}", label.as_deref().unwrap_or_default()));
                this.enclosed(body);
                label.iter().for_each(|label| this.line(format!("{label}:;")));
                this.statements(latch);
            });
        }
        self.continuation = outer;
    }

    #[inline(never)]
    fn count(&mut self, counted: &For) {
        let head = self.loop_head(counted);
        let outer = self.continuation.take();
        self.braced(&head, |this| {
            if matches!(counted.execution, Execution::Parallel { .. }) {
                this.ask_for_wide_registers();
            }
            if counted.execution == Execution::Sequential && is_innermost_with_stores(&counted.body)
            {
                let barrier = this.prelude.undivided();
                this.line(barrier);
            }
            this.statements(&counted.body);
        });
        self.continuation = outer;
    }

    /// The clause that gives each thread its own copy of the registers that `body` only reads. Shared
    /// ones would be loaded anew after each store.
    fn copies_for_threads(&self, body: &Block, counter: VarId) -> String {
        let mut read = free_variables(body);
        read.retain(|&id| {
            id != counter
                && self.variables[id].kind == VarKind::Register
                && !body.iter().any(|it| it.any(&mut |it| it.target() == Some(id)))
        });
        let name = |&id: &VarId| self.variable(id).to_string();
        let is_identifier =
            |name: &String| name.bytes().all(|it| it == b'_' || it.is_ascii_alphanumeric());
        let names: Vec<String> = read.iter().map(name).filter(is_identifier).collect();
        if names.is_empty() {
            String::new()
        } else {
            format!(" firstprivate({})", names.join(", "))
        }
    }

    /// Prints what precedes a counted loop, and returns its `for (...)`.
    #[inline(never)]
    fn loop_head(&mut self, For { counter, first, last, step, execution, body }: &For) -> String {
        let (first, mut bound, mut locals) = (self.bare(first), self.bare(last), String::new());
        let pragma = match execution {
            Execution::Parallel { worthwhile, uneven } => {
                let schedule = if *uneven { "dynamic" } else { "static" };
                let test = self.expr(worthwhile);
                let copies = self.copies_for_threads(body, *counter);
                Some(format!("#pragma omp parallel for schedule({schedule}) if({test}){copies}"))
            }
            _ => None,
        };
        let name = self.declare(*counter);
        if let Some(pragma) = pragma {
            ["#ifdef _OPENMP", &pragma, "#endif"].into_iter().for_each(|line| self.directive(line));
        } else if last.as_int().is_none() && last.as_var().is_none() {
            // gcc drops a loop's pragma if its test has a branch.
            let last = self.declare_as(None, &format!("{}_last", self.variables[*counter].name));
            (locals, bound) = (format!(", {last} = {bound}"), Code::atom(last));
        }
        if *execution == Execution::Independent {
            let free = free_variables(body);
            let mut carries_float = |statement: &Stmt| {
                statement
                    .target()
                    .is_some_and(|id| free.contains(&id) && self.variables[id].ty.scalar.is_float())
            };
            let is_plain = !has_type(body, Type::is_vector)
                && !body.iter().any(|it| it.any(&mut carries_float));
            let hint = self.prelude.independent(is_plain);
            self.line(hint);
        }
        let test = Code::atom(&name).infix("<=", bound);
        let step = if *step == 1 { "++".to_owned() } else { format!(" += {step}") };
        format!("for (long {name} = {first}{locals}; {test}; {name}{step})")
    }

    #[inline(never)]
    fn scratch(&mut self, buffers: &[Buffer], body: &Block) {
        let (mut blocks, mut sizes) = (Vec::new(), Vec::new());
        let (padded, aligned) = self.prelude.scratch();
        for buffer in buffers {
            let bytes = self.bare(&buffer.bytes).cast("unsigned long");
            let name =
                self.declare_as(None, &format!("{}_block", self.variables[buffer.pointer].name));
            self.line(format!("char *{name} = __builtin_malloc({padded}({bytes}));"));
            blocks.push(name);
            sizes.push(bytes);
        }
        let outer = self.continuation.take();
        let head =
            if blocks.is_empty() { String::new() } else { format!("if ({})", blocks.join(" && ")) };
        self.braced(&head, |this| {
            for ((buffer, block), bytes) in buffers.iter().zip(&blocks).zip(&sizes) {
                let name = this.declare(buffer.pointer);
                let aligned = format!("{aligned}({block}, {bytes})");
                this.line(format!("char *{name} = __builtin_assume_aligned({aligned}, 64);"));
            }
            this.statements(body);
        });
        self.continuation = outer;
        blocks.iter().for_each(|block| self.line(format!("__builtin_free({block});")));
    }
}
