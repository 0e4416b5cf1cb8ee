//! Statements. There is one thread, so a parallel loop is an ordinary one.

use alloc::{format, vec::Vec};

use motzkin_ir::{Buffer, Expr, For, Loop, Place, Scalar, Stmt, StmtKind, VarKind};
use motzkin_module::{ByteRange, Confinement};

use crate::{
    function::{Jumps, Writer},
    text::{Code, list},
};

impl Writer<'_> {
    pub fn block(&mut self, block: &[Stmt]) {
        let mut rest = block.iter().peekable();
        while let Some(stmt) = rest.next() {
            match (&stmt.kind, rest.peek().map(|next| &next.kind)) {
                (StmtKind::Declare(var), Some(StmtKind::Assign(Place::Var(target), value)))
                    if target == var && !value.mentions(*var) =>
                {
                    self.declare(*var, Some(value));
                    rest.next();
                }
                _ => self.statement(stmt),
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        let line = match &stmt.kind {
            &StmtKind::Declare(var) if self.function.variables[var].kind == VarKind::Register => {
                return self.declare(var, None);
            }
            StmtKind::Declare(_) => return,
            StmtKind::If(condition, then, otherwise) => {
                return self.branch(condition, then, otherwise);
            }
            StmtKind::Loop(source) => return self.repeat(source),
            StmtKind::For(counted) => return self.count(counted),
            StmtKind::Fragment(fragment) => return self.block(&fragment.body),
            StmtKind::Scratch(buffers, body) => return self.scratch(buffers, body),
            StmtKind::Assign(Place::Var(var), value) => {
                format!("{} = {}", self.name(*var), self.inferred(value))
            }
            StmtKind::Assign(place, value) => format!("{}", self.store(place, value)),
            StmtKind::Break => self.jumps.leave.clone(),
            StmtKind::Continue => self.jumps.go_on.clone(),
            StmtKind::Return(value) => match (self.function.result, value) {
                (None, _) => "return".into(),
                (_, Some(value)) => format!("return {}", self.inferred(value)),
                (_, None) => "return Default::default()".into(),
            },
            StmtKind::Call { result, function, arguments } => {
                let arguments = list(arguments.iter().map(|argument| self.inferred(argument)));
                let target = result.map(|var| self.name(var) + " = ").unwrap_or_default();
                format!("{target}self::{}({arguments})", self.callees[function])
            }
            StmtKind::Prefetch(address) => format!("{}", self.expr(address).method("prefetch", [])),
            StmtKind::CountThreads(var) => format!("{} = 1", self.name(*var)),
            StmtKind::ThreadNumber(var) => format!("{} = 0", self.name(*var)),
            StmtKind::Opaque(_) | StmtKind::Expect(_) => {
                unreachable!("a module has no opaque statement")
            }
        };
        self.text.lines(&(line + ";"));
    }

    /// A truth value is a byte in memory.
    fn store(&mut self, place: &Place, value: &Expr) -> Code {
        let scalar = if value.ty.scalar == Scalar::Bool { Scalar::U8 } else { value.ty.scalar };
        let value = &value.clone().cast(scalar);
        match place {
            Place::Var(_) => unreachable!("a register is not stored"),
            Place::Memory(address) => {
                let method = if self.is_confined { "store_unchecked" } else { "store" };
                self.expr(address).method(method, [self.expr(value)])
            }
            Place::Lanes(address, lanes) => {
                let arguments = [address, &lanes.first, &lanes.end].map(|it| self.inferred(it));
                self.expr(value).method(
                    "store_lanes",
                    arguments.into_iter().chain([Code::atom(self.splice(value.ty))]),
                )
            }
            Place::Masked(address, mask) => {
                let arguments =
                    [self.expr(address), self.expr(mask), Code::atom(self.blend(value.ty))];
                self.expr(value).method("store_where", arguments)
            }
        }
    }

    fn branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let (module, mut confinement) = (self.module, None);
        condition
            .visit_vars(&mut |var| confinement = confinement.or(module.confinement(self.id, var)));
        let test = self.expr(condition);
        match confinement {
            Some(confinement) => self.confined(test, confinement, then),
            None => {
                self.text.open(&format!("if {test}"));
                self.block(then);
            }
        }
        if !otherwise.is_empty() {
            self.text.reopen("else");
            self.block(otherwise);
        }
        self.text.close();
    }

    /// Opens a branch to loops whose accesses need no checks of their own.
    fn confined(&mut self, test: Code, confinement: &Confinement, loops: &[Stmt]) {
        let mut head = format!("if {}", test.tight());
        for &ByteRange { pointer, first, end } in &confinement.ranges {
            let [pointer, first, end] = [pointer, first, end].map(|var| self.name(var));
            head += &format!("\n    && {pointer}.spans({first}, {end})");
        }
        self.text.open(&head);
        self.text.lines("// SAFETY: These loops touch only those ranges, and their own buffers.");
        self.text.open("unsafe");
        let outer = core::mem::replace(&mut self.is_confined, true);
        self.block(loops);
        self.is_confined = outer;
        self.text.close();
    }

    fn repeat(&mut self, source: &Loop) {
        let Loop { head, condition, body, latch, .. } = source;
        let mut is_jump = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Break | StmtKind::Continue);
        if head.is_empty() && !body.iter().chain(latch).any(|stmt| stmt.any(&mut is_jump)) {
            let condition = self.expr(condition);
            self.text.open(&format!("while {condition}"));
            self.block(body);
            self.block(latch);
            return self.text.close();
        }
        let [whole, turn] = ["whole", "turn"].map(|hint| self.names.fresh(hint));
        let jumps = Jumps { leave: format!("break '{whole}"), go_on: format!("break '{turn}") };
        let outer = core::mem::replace(&mut self.jumps, jumps);
        self.text.open(&format!("'{whole}: loop"));
        self.text.open(&format!("'{turn}:"));
        self.block(head);
        let ends = self.expr(&condition.clone().negated());
        self.text.lines(&format!("if {ends} {{ break '{whole}; }}"));
        self.block(body);
        self.text.close();
        self.jumps.go_on = format!("continue '{whole}");
        self.block(latch);
        self.text.close();
        self.jumps = outer;
    }

    fn count(&mut self, counted: &For) {
        let (counter, bound) = (self.name(counted.counter), self.names.fresh("last"));
        let (first, last) = (self.inferred(&counted.first), self.inferred(&counted.last));
        self.text.lines(&format!("let (mut {counter}, {bound}): (i64, i64) = ({first}, {last});"));
        self.text.open(&format!("while {counter} <= {bound}"));
        self.block(&counted.body);
        self.text.lines(&format!("{counter} += {};", counted.step));
        self.text.close();
    }

    fn scratch(&mut self, buffers: &[Buffer], body: &[Stmt]) {
        let owners: Vec<_> = buffers.iter().map(|_| self.names.fresh("memory")).collect();
        let patterns = list(owners.iter().map(|owner| format!("Some(mut {owner})")));
        let requests =
            list(buffers.iter().map(|it| Code::call("scratch", [self.inferred(&it.bytes)])));
        self.text.open(&format!("if let [{patterns}] = [{requests}]"));
        for (buffer, owner) in buffers.iter().zip(&owners) {
            let name = self.name(buffer.pointer);
            self.point_to(&name, owner);
        }
        self.block(body);
        self.text.close();
    }
}
