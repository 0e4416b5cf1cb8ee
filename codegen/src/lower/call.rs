//! Statement instances: where their elements are, and their code outside vector loops.

use alloc::vec::Vec;

use motzkin_ir::{Block, Expr, ExprKind, Place, Scalar, StmtKind, Subscript, Type, VarId};
use motzkin_scop::{Access, ArrayId, Index, Statement, Storage};

use super::{
    Failure, Lowered, Lowering,
    buffers::address,
    called_statement, guarded,
    linear::Linear,
    lockstep::{Lockstep, Strand},
    regroup::wrapping,
};
use crate::{Error, ast, check::row_pointer};

/// A call, with the statement that it names.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub call: &'a ast::Call,
    pub statement: &'a Statement,
}

/// Where an array is, for one strand.
pub(super) enum Home {
    Register(VarId),
    Memory { base: Expr, strides: Vec<Expr> },
}

impl Instance<'_> {
    /// The affine subscripts of the access at `position`.
    pub(super) fn subscripts(&self, position: usize) -> &[ast::Expr] {
        let affine = |index: &&Index| !matches!(index, Index::Dynamic(_));
        let count = |access: &Access| access.subscripts.iter().filter(affine).count();
        let before: usize = self.statement.accesses[..position].iter().map(count).sum();
        let start = self.statement.counters.len() + before;
        &self.call.arguments[start..start + count(&self.statement.accesses[position])]
    }

    pub(super) fn linear_subscripts(
        &self,
        position: usize,
        strand: &Strand,
    ) -> Lowered<Vec<Linear>> {
        self.subscripts(position).iter().map(|subscript| strand.linear(subscript)).collect()
    }
}

pub(super) fn element_address(
    base: &Expr,
    strides: &[Expr],
    mut indices: impl Iterator<Item = Expr>,
) -> Expr {
    if let [table, inner @ ..] = strides
        && table.ty.scalar == Scalar::Pointer
        && let Some(row) = indices.next()
    {
        let offset = (base.as_int() != Some(0)).then(|| (base.clone(), Expr::int(1)));
        let terms = offset.into_iter().chain(indices.zip(inner.iter().cloned()));
        let subscripts = terms.map(|(index, stride)| Subscript { index, stride });
        return address(row_pointer(table, row), subscripts.collect());
    }
    let subscripts =
        indices.zip(strides).map(|(index, stride)| Subscript { index, stride: stride.clone() });
    address(base.clone(), subscripts.collect())
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, call: &ast::Call, team: &Lockstep, out: &mut Block) -> Lowered {
        let instance = Instance { call, statement: called_statement(call, self.scop)? };
        for strands in team.strands.chunk_by(|a, b| a.active == b.active) {
            let mut body = Block::new();
            if team.lanes > 1 {
                self.vector_call(instance, strands, team, &mut body)?;
            } else {
                self.scalar_call(instance, strands, team.independent, &mut body)?;
            }
            out.extend(guarded(strands[0].active.clone(), body));
        }
        Ok(())
    }

    pub(super) fn home(&self, id: ArrayId, strand: &Strand) -> Lowered<Home> {
        let own = strand.privates.iter().rfind(|private| private.array == id);
        let array = &self.scop.arrays[id];
        Ok(match (&array.storage, own, self.buffers.layout(id)) {
            (Storage::Memory { base, strides }, ..) => {
                Home::Memory { base: base.clone(), strides: strides.clone() }
            }
            (_, Some(private), _) if array.n_dims == 0 => Home::Register(private.var),
            (Storage::Register { var, .. }, ..) => Home::Register(*var),
            (_, _, Some(layout)) if array.n_dims == 0 => Home::Register(layout.var),
            (_, _, Some(layout)) => {
                let base =
                    Expr::var(own.map_or(layout.var, |private| private.var), Scalar::Pointer);
                Home::Memory { base, strides: layout.strides.clone() }
            }
            (_, _, None) => Err(Error::Inexpressible("a private scalar outside its mark"))?,
        })
    }

    fn scalar_call(
        &mut self,
        instance: Instance<'_>,
        strands: &[Strand],
        independent: bool,
        out: &mut Block,
    ) -> Lowered {
        // With the stores last, a compiler can share loads between strands.
        let mut stores = Block::new();
        for strand in strands {
            let mut body = instance.statement.body.clone();
            Substitution { lowering: self, instance, strand, locals: Vec::new() }
                .block(&mut body)?;
            match body.as_mut_slice() {
                [only] if independent && strands.len() > 1 => {
                    if let StmtKind::Assign(Place::Memory(_), value) = &mut only.kind {
                        *value = self.hold("value", value.clone(), out);
                    }
                    stores.append(&mut body);
                }
                _ => out.append(&mut body),
            }
        }
        out.append(&mut stores);
        Ok(())
    }
}

/// Rewrites a statement's body for one scalar strand.
struct Substitution<'a, 'b> {
    lowering: &'a mut Lowering<'b>,
    instance: Instance<'a>,
    strand: &'a Strand,
    /// The fresh variable of each that the body declares.
    locals: Vec<(VarId, VarId)>,
}

impl Substitution<'_, '_> {
    fn block(&mut self, block: &mut Block) -> Lowered {
        for stmt in block {
            match &mut stmt.kind {
                StmtKind::Declare(var) => {
                    let twin = self.lowering.variables[*var].clone();
                    let fresh = self.lowering.variables.push(twin);
                    self.locals.push((*var, fresh));
                    *var = fresh;
                }
                StmtKind::Assign(Place::Var(var), value) => {
                    self.expr(value)?;
                    let mut accesses = self.instance.statement.accesses.iter();
                    if accesses
                        .any(|it| it.handle == *var && self.strand.wrapping.contains(&it.array))
                    {
                        *value = wrapping(value.clone());
                    }
                    let target = self.variable(*var, value.ty)?;
                    let place = match target.kind {
                        ExprKind::Var(var) => Place::Var(var),
                        ExprKind::Load(address) => Place::Memory(*address),
                        _ => Err(Error::Inexpressible("an assignment to a counter"))?,
                    };
                    stmt.kind = StmtKind::Assign(place, value.clone());
                }
                StmtKind::If(condition, then, otherwise) => {
                    self.expr(condition)?;
                    self.block(then)?;
                    self.block(otherwise)?;
                }
                StmtKind::Loop(inner) => {
                    self.block(&mut inner.head)?;
                    self.expr(&mut inner.condition)?;
                    self.block(&mut inner.body)?;
                    self.block(&mut inner.latch)?;
                }
                StmtKind::Break | StmtKind::Continue => {}
                _ => {
                    Err(Error::Inexpressible("a statement body with effects outside its accesses"))?
                }
            }
        }
        Ok(())
    }

    fn expr(&mut self, expr: &mut Expr) -> Lowered {
        if let ExprKind::Var(var) = expr.kind {
            *expr = self.variable(var, expr.ty)?;
            return Ok(());
        }
        expr.operands_mut().into_iter().try_for_each(|operand| self.expr(operand))
    }

    fn variable(&mut self, var: VarId, ty: Type) -> Lowered<Expr> {
        let Instance { call, statement } = self.instance;
        if let Some(dim) = statement.counters.iter().position(|counter| *counter == var) {
            return Ok(self.strand.linear(&call.arguments[dim])?.to_ir());
        }
        let Some(position) = statement.accesses.iter().position(|access| access.handle == var)
        else {
            let local = self.locals.iter().rfind(|(old, _)| *old == var);
            return Ok(Expr::var(local.map_or(var, |(_, fresh)| *fresh), ty));
        };
        let access = &statement.accesses[position];
        let (base, strides) = match self.lowering.home(access.array, self.strand)? {
            Home::Register(var) => return Ok(Expr::var(var, ty)),
            Home::Memory { base, strides } => (base, strides),
        };
        let mut affine = self.instance.linear_subscripts(position, self.strand)?.into_iter();
        let mut indices = Vec::new();
        for index in &access.subscripts {
            if let Index::Dynamic(value) = index {
                let mut value = value.clone();
                self.expr(&mut value)?;
                indices.push(value);
            } else {
                indices.push(affine.next().ok_or(Failure::Irregular)?.to_ir());
            }
        }
        Ok(element_address(&base, &strides, indices.into_iter()).load(ty))
    }
}
