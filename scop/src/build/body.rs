//! Statements: each load, store and use of a changing register becomes an access with a handle.

use alloc::vec::Vec;

use motzkin_ir::{
    Binary, Expr, ExprKind, Live, Place, Scalar, Span, Stmt, StmtKind, Unary, VarId, VarKind,
};

use super::{
    Builder, Result,
    polynomial::{Atom, Polynomial},
    sets::ScopeId,
    tables::{Entry, Table},
    translate::Site,
    within_limit,
};
use crate::{AccessKind, Reason};

/// The most statements in a model.
const MAX_STATEMENTS: usize = 1000;

/// A statement whose arrays have no shapes yet.
pub(super) struct Draft {
    pub scope: ScopeId,
    pub body: Stmt,
    pub accesses: Vec<DraftAccess>,
    /// Whether it stands for a test that the check makes, and is no part of the model.
    pub is_inspection: bool,
}

pub(super) struct DraftAccess {
    pub reference: Reference,
    pub kind: AccessKind,
    pub handle: VarId,
    /// For a read, what it replaces.
    source: Option<Expr>,
}

/// An element, as the source names it.
#[derive(Clone)]
pub(super) struct Reference {
    pub array: ArrayKey,
    /// Where its row is found, if the base is a table.
    pub entry: Option<Entry>,
    /// Pairs of a stride in bytes and an index.
    pub subscripts: Vec<(Polynomial, Polynomial)>,
    /// The instances at which it may be touched.
    pub scope: ScopeId,
    pub span: Span,
}

/// References with equal keys are to one array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ArrayKey {
    pub base: Base,
    /// The offset of a structure's member.
    pub member: i64,
    pub element: Scalar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Register(VarId),
    /// An object that the region declares.
    Object(VarId),
    /// An `Atom::Root`.
    Root(Atom),
    /// The rows that a table points to.
    Rows(Table),
}

impl Reference {
    /// The distance in bytes from the member's first element.
    pub fn offset(&self) -> Polynomial {
        let terms = self.subscripts.iter().map(|(stride, index)| stride * index);
        terms.fold(Polynomial::default(), |sum, term| &sum + &term)
    }
}

/// The statement that is being converted.
struct Open {
    scope: ScopeId,
    accesses: Vec<DraftAccess>,
    /// The registers that it declares.
    locals: Live,
}

impl Builder<'_> {
    pub(super) fn statement(&mut self, mut body: Stmt, scope: ScopeId) -> Result<()> {
        within_limit(self.drafts.len() + 1, MAX_STATEMENTS, "statements")?;
        if self.is_reached(scope)? {
            let mut open = Open { scope, accesses: Vec::new(), locals: Live::new() };
            self.convert(&mut body, Site::sure(scope), &mut open)?;
            self.drafts.push(Draft { scope, body, accesses: open.accesses, is_inspection: false });
        }
        Ok(())
    }

    /// The element of `part`'s type at `address`.
    pub(super) fn reference(
        &mut self,
        address: &Expr,
        part: &Expr,
        site: Site,
    ) -> Result<Reference> {
        let span = if address.span == Span::default() { part.span } else { address.span };
        let (root, member) = address.root();
        let mut entry = None;
        let base = match root.as_var() {
            Some(var) if self.is_own_object(var) => Base::Object(var),
            _ if !self.normal.is_invariant(root) => {
                let (table, own) =
                    self.table_entry(root, site).ok_or(Reason::VaryingBase.at(span))?;
                entry = Some(own);
                Base::Rows(table)
            }
            _ => Base::Root(self.hoist(root, site).ok_or(Reason::GuardedBase.at(span))?),
        };
        let mut subscripts = Vec::new();
        let mut step = address;
        while let ExprKind::Address(address) = &step.kind {
            for subscript in &address.subscripts {
                let stride = self.value(&subscript.stride, site).polynomial;
                subscripts.push(if stride.varies() {
                    let bytes =
                        subscript.index.clone().binary(Binary::Mul, subscript.stride.clone());
                    (1.into(), self.value(&bytes, site).polynomial)
                } else {
                    (stride, self.value(&subscript.index, site).polynomial)
                });
            }
            step = &address.base;
        }
        let array = ArrayKey { base, member, element: part.ty.scalar };
        let reference = Reference { array, entry, subscripts, scope: site.scope, span };
        let has_pointer = |(a, b): &(Polynomial, Polynomial)| {
            a.atoms().chain(b.atoms()).any(|atom| matches!(atom, Atom::Root(_)))
        };
        if reference.subscripts.iter().any(has_pointer) || !reference.offset().is_tame() {
            return Err(Reason::Shape(self.base_name(base).into()).at(span));
        }
        Ok(reference)
    }

    pub(super) fn base_name(&self, base: Base) -> &str {
        match base {
            Base::Register(var) | Base::Object(var) => &self.symbols.variables[var].name,
            Base::Root(root) | Base::Rows(Table { root, .. }) => &self.symbols.input(root).name,
        }
    }

    fn is_own_object(&self, var: VarId) -> bool {
        self.declared.contains(&var) && self.symbols.variables[var].kind != VarKind::Register
    }

    fn convert(&mut self, stmt: &mut Stmt, site: Site, open: &mut Open) -> Result<()> {
        let span = stmt.span;
        match &mut stmt.kind {
            StmtKind::Declare(var) => _ = open.locals.insert(*var),
            StmtKind::Assign(place, value) => {
                let stored = Expr { span, ..Expr::new(ExprKind::Int(0), value.ty) };
                self.operand(value, site, open)?;
                let reference = match place {
                    Place::Var(var) if open.locals.contains(var) => return Ok(()),
                    Place::Var(var) => scalar(*var, &stored, site),
                    Place::Memory(address)
                    | Place::Lanes(address, _)
                    | Place::Masked(address, _) => self.element(address, &stored, site, open)?,
                };
                let kind =
                    if open.is_sure(site) { AccessKind::MustWrite } else { AccessKind::MayWrite };
                *place = Place::Var(self.access(reference, kind, None, open));
            }
            StmtKind::If(condition, then, otherwise) => {
                let sites = self.branch(condition, site);
                self.operand(condition, site, open)?;
                // A `break` in one arm may skip what follows, but only in a loop, where all is unsure.
                self.convert_block(then, sites.0, open)?;
                self.convert_block(otherwise, sites.1, open)?;
            }
            StmtKind::Loop(inner) => {
                self.convert_block(&mut inner.head, site.unsure(), open)?;
                self.operand(&mut inner.condition, site.unsure(), open)?;
                self.convert_block(&mut inner.body, site.unsure(), open)?;
                self.convert_block(&mut inner.latch, site.unsure(), open)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn convert_block(&mut self, block: &mut Vec<Stmt>, site: Site, open: &mut Open) -> Result<()> {
        block
            .retain(|stmt| !matches!(stmt.kind, StmtKind::Declare(var) if self.is_own_object(var)));
        block.iter_mut().try_for_each(|stmt| self.convert(stmt, site, open))
    }

    fn operand(&mut self, expr: &mut Expr, site: Site, open: &mut Open) -> Result<()> {
        let ty = expr.ty.scalar;
        let known = match &expr.kind {
            ExprKind::Var(var) => self.bindings.get(var).map(|value| value.polynomial.clone()),
            ExprKind::Load(_) => self.hoisted(expr, site.scope).map(Polynomial::from),
            _ => None,
        };
        if let Some(known) = known {
            let value = match self.symbols.expr(&known).kind {
                ExprKind::Cast(pointer) if ty == Scalar::Pointer => *pointer,
                kind => Expr::new(kind, Scalar::I64).cast(ty),
            };
            *expr = Expr { span: expr.span, ..value };
            return Ok(());
        }
        match &mut expr.kind {
            ExprKind::Var(var) if self.is_own_object(*var) => {
                Err(Reason::Escape(self.symbols.variables[*var].name.clone()).at(expr.span))
            }
            ExprKind::Var(var) if open.locals.contains(var) => Ok(()),
            ExprKind::Var(var) if self.normal.is_invariant(&Expr::var(*var, ty)) => Ok(()),
            ExprKind::Var(_) | ExprKind::Load(_) => self.read(expr, site, open),
            ExprKind::Select(condition, then, otherwise) => {
                let is_load = &mut |part: &Expr| matches!(part.kind, ExprKind::Load(_));
                let has_loads = then.any(is_load) || otherwise.any(is_load);
                let sites = if has_loads {
                    self.branch(condition, site)
                } else {
                    (site.unsure(), site.unsure())
                };
                self.operand(condition, site, open)?;
                self.operand(then, sites.0, open)?;
                self.operand(otherwise, sites.1, open)
            }
            _ => {
                expr.operands_mut().into_iter().try_for_each(|part| self.operand(part, site, open))
            }
        }
    }

    /// Replaces a load or a register by a handle. Equal reads share one, if it covers both.
    fn read(&mut self, expr: &mut Expr, site: Site, open: &mut Open) -> Result<()> {
        let is_sure = open.is_sure(site);
        let same = open.accesses.iter_mut().find(|access| {
            access.source.as_ref() == Some(expr)
                && self.scopes.encloses(access.reference.scope, site.scope)
        });
        let handle = if let Some(access) = same {
            if is_sure {
                access.kind = AccessKind::Read;
            }
            access.handle
        } else {
            let (reference, is_sure) = match &expr.kind {
                ExprKind::Load(address) => (self.element(address, expr, site, open)?, is_sure),
                _ => (
                    scalar(expr.as_var().expect("a read is a load or a register"), expr, site),
                    is_sure,
                ),
            };
            let kind = if is_sure { AccessKind::Read } else { AccessKind::MayRead };
            self.access(reference, kind, Some(expr.clone()), open)
        };
        expr.kind = ExprKind::Var(handle);
        Ok(())
    }

    /// A reference, whose dynamic subscripts are converted like the body.
    fn element(
        &mut self,
        address: &Expr,
        part: &Expr,
        site: Site,
        open: &mut Open,
    ) -> Result<Reference> {
        let n_dynamics = self.symbols.dynamics.len();
        let reference = self.reference(address, part, site)?;
        for index in n_dynamics..self.symbols.dynamics.len() {
            let mut indices = reference.subscripts.iter().flat_map(|(_, index)| index.atoms());
            if indices.any(|atom| atom == Atom::Dynamic(index)) {
                let mut value = self.symbols.dynamics[index].0.clone();
                self.operand(&mut value, site, open)?;
                self.symbols.dynamics[index].0 = value;
            }
        }
        Ok(reference)
    }

    fn access(
        &mut self,
        reference: Reference,
        kind: AccessKind,
        source: Option<Expr>,
        open: &mut Open,
    ) -> VarId {
        let name =
            alloc::format!("{}_{}", self.base_name(reference.array.base), open.accesses.len());
        let handle = self.symbols.register(&name, reference.array.element);
        open.accesses.push(DraftAccess { reference, kind, handle, source });
        handle
    }

    /// Where the two arms of a branch are evaluated, as far as affine parts of its condition tell.
    pub(super) fn branch(&mut self, condition: &Expr, site: Site) -> (Site, Site) {
        if let Some(holds) = self.formula(condition, site) {
            let fails = holds.negated();
            return (self.narrow(site, holds), self.narrow(site, fails));
        }
        match &condition.kind {
            ExprKind::Unary(Unary::Not, opposite) => {
                let (fails, holds) = self.branch(opposite, site);
                (holds, fails)
            }
            ExprKind::Select(first, second, no) if **no == Expr::truth(false) => {
                let (holds, _) = self.branch(first, site);
                (self.branch(second, holds).0, site.unsure())
            }
            ExprKind::Select(first, yes, second) if **yes == Expr::truth(true) => {
                let (_, fails) = self.branch(first, site);
                (site.unsure(), self.branch(second, fails).1)
            }
            _ => (site.unsure(), site.unsure()),
        }
    }
}

impl Open {
    /// Whether every instance of the statement gets to `site`.
    fn is_sure(&self, site: Site) -> bool {
        site.is_sure && site.scope == self.scope
    }
}

fn scalar(var: VarId, part: &Expr, site: Site) -> Reference {
    let array = ArrayKey { base: Base::Register(var), member: 0, element: part.ty.scalar };
    Reference { array, entry: None, subscripts: Vec::new(), scope: site.scope, span: part.span }
}
