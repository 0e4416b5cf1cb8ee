//! Statements. There is one thread, so a parallel loop is an ordinary one.

use alloc::vec::Vec;

use motzkin_ir::{Buffer, Expr, For, Place, Scalar, Stmt, StmtKind, VarId, VarKind};
use wasm_encoder::{BlockType, Instruction, Instruction::*, ValType};

use crate::{body::Body, heap, instructions::store};

/// What a branch to an open block does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Label {
    Return,
    Break,
    Continue,
    Other,
}

impl Body<'_> {
    pub fn block(&mut self, block: &[Stmt]) {
        self.scope(|this| {
            let mut declared = Vec::new();
            for stmt in block {
                match stmt.kind {
                    StmtKind::Declare(var) if this.is_register(var) => {
                        this.declare(var);
                        declared.push(var);
                    }
                    _ => this.scope(|this| this.statement(stmt)),
                }
            }
            declared.into_iter().for_each(|var| this.forget(var));
        });
    }

    /// Writes `opening`, the contents of the block that it opens, and the end.
    pub fn labelled(
        &mut self,
        label: Label,
        opening: Instruction<'static>,
        write: impl FnOnce(&mut Self),
    ) {
        self.emit([opening]);
        self.labels.push(label);
        write(self);
        self.labels.pop();
        self.emit([End]);
    }

    fn is_register(&self, var: VarId) -> bool {
        self.function.variables[var].kind == VarKind::Register
    }

    fn depth_of(&self, label: Label) -> u32 {
        self.labels.iter().rev().position(|open| *open == label).expect("a jump has a target")
            as u32
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare(_) | StmtKind::Prefetch(_) => {}
            StmtKind::Assign(place, value) => self.assign(place, value),
            StmtKind::If(condition, then, otherwise) => {
                self.scalar(condition);
                self.labelled(Label::Other, If(BlockType::Empty), |this| {
                    this.block(then);
                    if !otherwise.is_empty() {
                        this.emit([Else]);
                        this.block(otherwise);
                    }
                });
            }
            StmtKind::Loop(source) => self.in_loop(stmt, |this| this.repeat(source)),
            StmtKind::For(counted) => self.count(stmt, counted),
            StmtKind::Break => self.emit([Br(self.depth_of(Label::Break))]),
            StmtKind::Continue => self.emit([Br(self.depth_of(Label::Continue))]),
            StmtKind::Return(value) => {
                if let Some((value, result)) = value.as_ref().zip(self.result) {
                    self.scalar(value);
                    self.emit([LocalSet(result)]);
                }
                self.emit([Br(self.depth_of(Label::Return))]);
            }
            StmtKind::Call { result, function, arguments } => {
                arguments.iter().for_each(|argument| self.scalar(argument));
                let (index, has_result) = self.callees.functions[function];
                self.emit([Call(index)]);
                match result {
                    Some(var) if has_result => self.set(*var),
                    _ => self.emit(has_result.then_some(Drop)),
                }
            }
            StmtKind::Fragment(fragment) => self.block(&fragment.body),
            StmtKind::Scratch(buffers, body) => self.scratch(buffers, body),
            StmtKind::CountThreads(var) => self.assign(&Place::Var(*var), &Expr::int(1)),
            StmtKind::ThreadNumber(var) => self.assign(&Place::Var(*var), &Expr::int(0)),
            StmtKind::Opaque(_) | StmtKind::Expect(_) => {
                unreachable!("a module has no opaque statement")
            }
        }
    }

    /// Pops the value of a register.
    fn set(&mut self, var: VarId) {
        let home = self.home(var);
        self.emit(home.into_iter().rev().map(LocalSet));
    }

    fn assign(&mut self, place: &Place, value: &Expr) {
        match place {
            Place::Var(var) if value.ty.is_vector() => {
                let parts = self.vector(value);
                self.emit(parts.into_iter().map(LocalGet));
                self.set(*var);
            }
            Place::Var(var) => {
                self.scalar(value);
                self.set(*var);
            }
            Place::Memory(address) if !value.ty.is_vector() => {
                let at = self.element(address);
                self.scalar(value);
                self.emit((value.ty.scalar == Scalar::Pointer).then_some(I64ExtendI32U));
                self.emit([store(value.ty.scalar, at)]);
            }
            _ => self.store_vector(place, value),
        }
    }

    fn repeat(&mut self, source: &motzkin_ir::Loop) {
        self.labelled(Label::Break, Block(BlockType::Empty), |this| {
            this.labelled(Label::Continue, Loop(BlockType::Empty), |this| {
                this.labelled(Label::Continue, Block(BlockType::Empty), |this| {
                    this.block(&source.head);
                    this.scalar(&source.condition);
                    this.emit([I32Eqz, BrIf(this.depth_of(Label::Break))]);
                    this.block(&source.body);
                });
                this.block(&source.latch);
                this.emit([Br(0)]);
            });
        });
    }

    fn count(&mut self, whole: &Stmt, counted: &For) {
        self.scalar(&counted.last);
        let last = self.keep(ValType::I64);
        self.scalar(&counted.first);
        let counter = self.declare(counted.counter)[0];
        let goes_on = [LocalTee(counter), LocalGet(last), I64LeS];
        self.emit(goes_on.clone());
        self.labelled(Label::Other, If(BlockType::Empty), |this| {
            this.in_loop(whole, |this| {
                this.labelled(Label::Other, Loop(BlockType::Empty), |this| {
                    this.block(&counted.body);
                    this.emit([LocalGet(counter), I64Const(counted.step), I64Add]);
                    this.emit(goes_on.into_iter().chain([BrIf(0)]));
                });
            });
        });
        self.forget(counted.counter);
    }

    fn scratch(&mut self, buffers: &[Buffer], body: &[Stmt]) {
        self.emit([GlobalGet(heap::TOP)]);
        let top = self.keep(ValType::I32);
        self.labelled(Label::Other, Block(BlockType::Empty), |this| {
            for Buffer { pointer, bytes } in buffers {
                this.scalar(bytes);
                let (bytes, pointer) = (this.keep(ValType::I64), this.declare(*pointer)[0]);
                this.emit([LocalGet(bytes), I64Const(u32::MAX.into()), I64GtU, BrIf(0)]);
                this.emit([LocalGet(bytes), I32WrapI64, Call(this.callees.allocate)]);
                this.emit([LocalTee(pointer), I32Eqz, BrIf(0)]);
            }
            this.block(body);
        });
        self.emit([LocalGet(top), GlobalSet(heap::TOP)]);
        buffers.iter().for_each(|buffer| self.forget(buffer.pointer));
    }
}
