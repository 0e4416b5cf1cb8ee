//! The state of writing one function: its code, its locals and the loops that are open.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format, vec,
    vec::Vec,
};

use motzkin_ir::{
    Binary, Expr, ExprKind, Function, Scalar, Span, Stmt, StmtKind, Type, VarId, VarKind,
};
use motzkin_module::{Refusal, statements};
use wasm_encoder::{BlockType, Encode, Instruction, Instruction::*, ValType};

use crate::{Callees, heap, instructions::value_type, lanes::n_parts, statement::Label};

/// The limits that the JavaScript interface of WebAssembly sets for one function.
const MAX_PARAMETERS: usize = 1000;
const MAX_LOCALS: usize = 50_000;
const MAX_CODE_BYTES: usize = 7_654_321;

/// The index of a local.
pub(crate) type Local = u32;

pub(crate) struct Body<'a> {
    pub function: &'a Function,
    pub callees: &'a Callees,
    /// The open blocks, innermost last.
    pub labels: Vec<Label>,
    /// The local that holds the function's result.
    pub result: Option<Local>,
    code: Vec<u8>,
    /// The type of each local, from the first parameter on.
    types: Vec<ValType>,
    /// The locals that end with the statement or block in which they were taken, oldest first.
    in_use: Vec<Local>,
    spare: Vec<Local>,
    /// The locals of each variable: one, or one for each part of a vector.
    homes: BTreeMap<VarId, Vec<Local>>,
    n_temporaries: usize,
    innermost: Option<OpenLoop>,
}

struct OpenLoop {
    /// The variables that change in it.
    varying: BTreeSet<VarId>,
    /// The code that runs just before it.
    preheader: Vec<u8>,
    /// The values which that code computes.
    hoisted: Vec<(Expr, Local)>,
}

impl<'a> Body<'a> {
    /// The code of a function.
    pub fn of(
        function: &'a Function,
        callees: &'a Callees,
    ) -> Result<wasm_encoder::Function, Refusal> {
        let mut body = Self {
            function,
            callees,
            labels: Vec::new(),
            result: None,
            code: Vec::new(),
            types: Vec::new(),
            in_use: Vec::new(),
            spare: Vec::new(),
            homes: BTreeMap::new(),
            n_temporaries: 0,
            innermost: None,
        };
        body.whole();
        let n_parameters = function.parameters.len();
        for (count, limit, what) in [
            (n_parameters, MAX_PARAMETERS, "parameters"),
            (body.types.len(), MAX_LOCALS, "locals"),
            (body.code.len() + 2 * body.types.len(), MAX_CODE_BYTES, "bytes of code"),
        ] {
            if count > limit {
                let construct = format!("more than {limit} {what}");
                return Err(Refusal::of(function, construct, Span::default()));
            }
        }
        let mut encoded =
            wasm_encoder::Function::new_with_locals_types(body.types.split_off(n_parameters));
        encoded.raw(body.code);
        Ok(encoded)
    }

    fn whole(&mut self) {
        let function = self.function;
        for &var in &function.parameters {
            let (ty, local) = (function.variables[var].ty.scalar, self.home(var)[0]);
            if ty.bytes() < 4 {
                self.emit([LocalGet(local)]);
                self.convert(Scalar::I32, ty);
                self.emit([LocalSet(local)]);
            }
        }
        self.result = function.result.map(|ty| self.lasting(value_type(ty.scalar)));
        let top = self.allocate_objects();
        self.labelled(Label::Return, Block(BlockType::Empty), |this| this.block(&function.body));
        self.emit(top.into_iter().flat_map(|top| [LocalGet(top), GlobalSet(heap::TOP)]));
        self.emit(self.result.map(LocalGet).into_iter().chain([End]));
    }

    /// Gives the local objects their memory for the whole call. If there are any, returns the local
    /// that holds the former top of the heap.
    fn allocate_objects(&mut self) -> Option<Local> {
        let mut top = None;
        for stmt in statements(self.function) {
            if let StmtKind::Declare(var) = stmt.kind
                && let VarKind::Local { bytes: Some(bytes) } = self.function.variables[var].kind
                && !self.homes.contains_key(&var)
            {
                let (local, size) = (self.home(var)[0], bytes.min(u32::MAX.into()) as i32);
                self.emit([I32Const(size), Call(self.callees.allocate), LocalTee(local), I32Eqz]);
                self.emit([If(BlockType::Empty), Unreachable, End]);
                top.get_or_insert(local);
            }
        }
        top
    }

    pub fn emit(&mut self, instructions: impl IntoIterator<Item = Instruction<'static>>) {
        instructions.into_iter().for_each(|instruction| instruction.encode(&mut self.code));
    }

    /// A local that nothing else ever uses.
    fn lasting(&mut self, ty: ValType) -> Local {
        self.types.push(ty);
        (self.types.len() - 1) as Local
    }

    /// A local that is free until the end of the innermost [`scope`](Self::scope).
    pub fn temporary(&mut self, ty: ValType) -> Local {
        let spare = self.spare.iter().rposition(|&local| self.types[local as usize] == ty);
        let local = match spare {
            Some(position) => self.spare.swap_remove(position),
            None => self.lasting(ty),
        };
        self.in_use.push(local);
        local
    }

    /// Pops a value into a temporary.
    pub fn keep(&mut self, ty: ValType) -> Local {
        let local = self.temporary(ty);
        self.emit([LocalSet(local)]);
        local
    }

    pub fn scope(&mut self, write: impl FnOnce(&mut Self)) {
        let n_outer = self.in_use.len();
        write(self);
        self.spare.extend(self.in_use.drain(n_outer..));
    }

    /// Gives a register locals until the end of the scope.
    pub fn declare(&mut self, var: VarId) -> Vec<Local> {
        let types = local_types(self.function.variables[var].ty);
        let home: Vec<Local> = types.into_iter().map(|ty| self.temporary(ty)).collect();
        self.homes.insert(var, home.clone());
        home
    }

    pub fn home(&mut self, var: VarId) -> Vec<Local> {
        if !self.homes.contains_key(&var) {
            let types = local_types(self.function.variables[var].ty);
            let home = types.into_iter().map(|ty| self.lasting(ty)).collect();
            self.homes.insert(var, home);
        }
        self.homes[&var].clone()
    }

    /// Computes a value, and returns an expression for it that is free to repeat.
    pub fn bind(&mut self, value: &Expr) -> Expr {
        let home = match value.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Var(_) => return value.clone(),
            _ if value.ty.is_vector() => self.vector(value),
            _ => {
                self.scalar(value);
                vec![self.keep(value_type(value.ty.scalar))]
            }
        };
        let var = VarId::new(self.function.variables.len() + self.n_temporaries);
        self.n_temporaries += 1;
        self.homes.insert(var, home);
        Expr::var(var, value.ty)
    }

    /// Ends the lives of the registers that a block has declared, whose locals are reused.
    pub fn forget(&mut self, var: VarId) {
        self.homes.remove(&var);
    }

    /// Writes a loop, and before it the values that are [hoisted](Self::hoist) meanwhile.
    pub fn in_loop(&mut self, whole: &Stmt, write: impl FnOnce(&mut Self)) {
        let mut varying = BTreeSet::new();
        whole.visit(&mut |stmt| match &stmt.kind {
            StmtKind::Declare(var) => _ = varying.insert(*var),
            StmtKind::For(counted) => _ = varying.insert(counted.counter),
            StmtKind::Scratch(buffers, _) => varying.extend(buffers.iter().map(|it| it.pointer)),
            _ => varying.extend(stmt.target()),
        });
        let own = OpenLoop { varying, preheader: core::mem::take(&mut self.code), hoisted: vec![] };
        let outer = self.innermost.replace(own);
        write(self);
        let own = core::mem::replace(&mut self.innermost, outer).expect("the loop is still open");
        let inside = core::mem::replace(&mut self.code, own.preheader);
        self.code.extend(inside);
    }

    /// Whether there is an open loop before which the expression can be evaluated.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        let Some(OpenLoop { varying, .. }) = &self.innermost else { return false };
        !expr.any(&mut |part| match part.kind {
            ExprKind::Var(var) => {
                varying.contains(&var) || var.index() >= self.function.variables.len()
            }
            _ => needs_guard(part),
        })
    }

    /// A local with the value that `push` computes, once, before the innermost loop. `key` stands
    /// for that value, and must be invariant.
    pub fn hoist(&mut self, key: &Expr, push: impl FnOnce(&mut Self)) -> Local {
        let mut open = self.innermost.take().expect("only an open loop has invariants");
        let known = open.hoisted.iter().find(|(own, _)| own == key).map(|&(_, local)| local);
        let local = known.unwrap_or_else(|| {
            let local = self.lasting(local_types(key.ty)[0]);
            // A local that is spare inside the loop is spare before it too.
            core::mem::swap(&mut self.code, &mut open.preheader);
            self.scope(push);
            self.emit([LocalSet(local)]);
            core::mem::swap(&mut self.code, &mut open.preheader);
            open.hoisted.push((key.clone(), local));
            local
        });
        self.innermost = Some(open);
        local
    }
}

/// Whether the outermost operation may trap, or costs too much to do in vain.
pub(crate) fn needs_guard(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Load(_) | ExprKind::LoadLanes(..) | ExprKind::Math(_) => true,
        ExprKind::Binary(Binary::Div | Binary::Rem | Binary::FloorDiv, _, divisor) => {
            divisor.fold().is_none_or(|value| value <= 0)
        }
        _ => false,
    }
}

fn local_types(ty: Type) -> Vec<ValType> {
    if ty.is_vector() { vec![ValType::V128; n_parts(ty)] } else { vec![value_type(ty.scalar)] }
}
