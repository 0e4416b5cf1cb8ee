//! Small structures as values: assigned, passed and returned part by part.
//!
//! A structure's value is always in an object, and an expression for one translates to that object's
//! address. An argument is passed as its parts. A result is stored through one more parameter, which
//! points to a fresh object of the caller's.

use motzkin_ir::{self as ir, Block, Place, Scalar, StmtKind, Subscript, VarId, VarKind, Variable};

use super::{Lowering, Result, place::displaced, unsupported};
use crate::{
    scope::Meaning,
    syntax::{Expr, ExprKind},
    token::Tokens,
    types::{CType, Length, Member, RecordId, Records, Shape},
};

/// The most scalars in a structure that is used as a value.
const MAX_PARTS: usize = 16;

/// The most structures and arrays around one of them.
const MAX_NESTING: usize = 6;

const TOO_INTRICATE: &str = "a structure, as a value, that is more than a few plain scalars";

/// A scalar in a structure, addressed as the source would address it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    /// The sum of the members' offsets on the way to it.
    offset: i64,
    /// The index and the stride in each array on the way.
    subscripts: Vec<[i64; 2]>,
    pub(super) scalar: Scalar,
}

/// How a value goes into or out of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    Scalar(Scalar),
    Parts(Vec<Part>),
}

/// What a small structure consists of.
#[derive(Default)]
struct Anatomy {
    /// In the order of their addresses.
    parts: Vec<Part>,
    /// The structure itself and those in it.
    records: Vec<RecordId>,
}

impl Part {
    /// A scalar that is a whole object.
    pub(super) fn alone(scalar: Scalar) -> Self {
        Self { offset: 0, subscripts: Vec::new(), scalar }
    }

    pub(super) fn address_in(&self, object: &ir::Expr) -> ir::Expr {
        let subscripts = self.subscripts.iter().map(|&[index, stride]| Subscript {
            index: ir::Expr::int(index),
            stride: ir::Expr::int(stride),
        });
        let member = displaced(object.clone(), None, self.offset);
        subscripts.fold(member, |address, subscript| displaced(address, Some(subscript), 0))
    }

    pub(super) fn load_from(&self, object: &ir::Expr) -> ir::Expr {
        self.address_in(object).load(self.scalar)
    }
}

impl Passing {
    pub(super) fn of(ty: &CType, records: &Records) -> Option<Self> {
        match ty.scalar() {
            Ok(scalar) => Some(Self::Scalar(scalar)),
            Err(_) => Some(Self::Parts(Anatomy::of(ty, records)?.parts)),
        }
    }
}

impl Anatomy {
    fn of(ty: &CType, records: &Records) -> Option<Self> {
        let Shape::Record(_) = ty.shape else { return None };
        let mut anatomy = Self::default();
        anatomy.add(ty, (0, Vec::new()), records, 0)?;
        Some(anatomy)
    }

    /// Adds the parts of the object with this offset and these subscripts.
    fn add(
        &mut self,
        ty: &CType,
        (offset, subscripts): (i64, Vec<[i64; 2]>),
        records: &Records,
        depth: usize,
    ) -> Option<()> {
        if depth > MAX_NESTING || self.parts.len() == MAX_PARTS || ty.qualifiers.volatile {
            return None;
        }
        match &ty.shape {
            &Shape::Record(id) => {
                self.records.push(id);
                members_in_order(id, records)?.into_iter().try_for_each(|(own, member)| {
                    self.add(&member.ty, (offset + own, subscripts.clone()), records, depth + 1)
                })
            }
            Shape::Array(element, Length::Fixed(length @ 1..)) => {
                let stride = element.layout(records)?.size as i64;
                (0..*length as i64).try_for_each(|index| {
                    let subscripts = [&subscripts[..], &[[index, stride]]].concat();
                    self.add(element, (offset, subscripts), records, depth + 1)
                })
            }
            _ => {
                // A member that was never set may be copied, but need not be a valid `_Bool`.
                let scalar = ty.scalar().ok().filter(|scalar| *scalar != Scalar::Bool)?;
                self.parts.push(Part { offset, subscripts, scalar });
                Some(())
            }
        }
    }
}

/// The members of a structure with their offsets, if it has a few and no two share a byte.
pub(super) fn members_in_order(id: RecordId, records: &Records) -> Option<Vec<(i64, &Member)>> {
    let record = &records[id];
    if record.layout.is_none() || !(1..=MAX_PARTS).contains(&record.members.len()) {
        return None;
    }
    let placed = record.members.values().map(|it| Some((it.offset? as i64, it)));
    let mut members: Vec<_> = placed.collect::<Option<_>>()?;
    members.sort_by_key(|(_, member)| member.declared_at);
    members.iter().try_fold(0, |end, &(offset, member)| {
        let size = member.ty.layout(records)?.size as i64;
        (offset >= end && !member.punned).then_some(offset + size)
    })?;
    Some(members)
}

impl Lowering<'_> {
    /// The parts of a structure whose value the text at `tokens` uses.
    pub(super) fn parts(&mut self, ty: &CType, tokens: &Tokens) -> Result<Vec<Part>> {
        let Some(Anatomy { parts, records }) = Anatomy::of(ty, &self.tree.names.records) else {
            let is_record = matches!(ty.shape, Shape::Record(_));
            let what = ty.scalar().err().filter(|_| !is_record).unwrap_or(TOO_INTRICATE);
            return unsupported(what, tokens);
        };
        self.own.used_whole.extend(records.into_iter().map(|id| (tokens.start, id)));
        Ok(parts)
    }

    /// Appends the side effects of an expression for a structure, and returns where its value is.
    #[inline(never)]
    pub(super) fn whole(&mut self, expr: &Expr, out: &mut Block) -> Result<ir::Expr> {
        let tokens = &expr.tokens;
        match &expr.kind {
            ExprKind::Load(lvalue) if lvalue.ty.qualifiers.volatile => {
                unsupported("a volatile or atomic access", tokens)
            }
            ExprKind::Load(lvalue) => self.address(lvalue, out),
            // A later call in the same expression may change the target.
            ExprKind::Assign(target, source) => {
                let object = self.fresh_object("value", expr, out)?;
                self.store_whole(&object, source, out)?;
                self.copy(expr, [target, source], Some(object.clone()), out)?;
                Ok(object)
            }
            ExprKind::Comma(first, last) => {
                self.effect(first, out)?;
                self.whole(last, out)
            }
            ExprKind::Call(name, arguments) => match self.call(expr, *name, arguments, out)? {
                Some(object) => Ok(object),
                None => unsupported(TOO_INTRICATE, tokens),
            },
            ExprKind::Literal(initialiser) => {
                let object = self.fresh_object("literal", expr, out)?;
                self.initialise(object.clone(), &expr.ty, Some(initialiser), tokens, out)?;
                Ok(object)
            }
            ExprKind::Select(operands) => {
                let object = self.fresh_object("choice", expr, out)?;
                let condition = self.value(&operands[0], out)?;
                let (mut then, mut otherwise) = (Block::new(), Block::new());
                self.store_whole(&object, &operands[1], &mut then)?;
                self.store_whole(&object, &operands[2], &mut otherwise)?;
                self.push(out, StmtKind::If(condition, then, otherwise), tokens);
                Ok(object)
            }
            ExprKind::Opaque(what, cause) => unsupported(*what, cause.as_ref().unwrap_or(tokens)),
            _ => unsupported("a whole structure as a value", tokens),
        }
    }

    /// Declares an object for the value of `expr`, and returns its address.
    pub(super) fn fresh_object(
        &mut self,
        hint: &str,
        expr: &Expr,
        out: &mut Block,
    ) -> Result<ir::Expr> {
        self.parts(&expr.ty, &expr.tokens)?;
        let bytes = expr.ty.layout(&self.tree.names.records).map(|layout| layout.size);
        let kind = VarKind::Local { bytes };
        let id =
            self.variables.push(Variable { kind, ..Variable::register(hint, Scalar::Pointer) });
        self.push(out, StmtKind::Declare(id), &expr.tokens);
        Ok(ir::Expr::var(id, Scalar::Pointer))
    }

    /// Gives the value of `source` to a fresh object, which `source` cannot name.
    pub(super) fn store_whole(
        &mut self,
        object: &ir::Expr,
        source: &Expr,
        out: &mut Block,
    ) -> Result<()> {
        let from = self.whole(source, out)?;
        for part in self.parts(&source.ty, &source.tokens)? {
            self.store_part(object, &part, part.load_from(&from), &source.tokens, out);
        }
        Ok(())
    }

    /// Translates the assignment of one structure to another, unless the source is `evaluated`
    /// already. C requires that the two are the same or apart.
    #[inline(never)]
    pub(super) fn copy(
        &mut self,
        assignment: &Expr,
        [target, source]: [&Expr; 2],
        evaluated: Option<ir::Expr>,
        out: &mut Block,
    ) -> Result<()> {
        let tokens = &assignment.tokens;
        let to = self.address(target, out)?;
        let addresses = [to, evaluated.map_or_else(|| self.whole(source, out), Ok)?];
        let parts = self.parts(&target.ty, tokens)?;
        // Compilers copy padding too, and a program may see that where it looks at bytes.
        let n_bytes: u64 = parts.iter().map(|part| u64::from(part.scalar.bytes())).sum();
        let size = target.ty.layout(&self.tree.names.records).map(|layout| layout.size);
        if size != Some(n_bytes) && !self.is_automatic(target) {
            return unsupported("the assignment of a structure with padding", tokens);
        } else if source.ty.shape != target.ty.shape {
            return unsupported("an operation on operands of unusual types", tokens);
        }
        // A store to one part must not move the next.
        let is_load = &mut |it: &ir::Expr| matches!(it.kind, ir::ExprKind::Load(_));
        let [to, from] =
            addresses.map(|it| if it.any(is_load) { self.snapshot(it, tokens, out) } else { it });
        for part in parts {
            self.store_part(&to, &part, part.load_from(&from), tokens, out);
        }
        Ok(())
    }

    /// The parameters that receive the parts of a structure, which are put together in `object`.
    pub(super) fn receive_parts(
        &mut self,
        object: VarId,
        ty: &CType,
        tokens: &Tokens,
        out: &mut Block,
    ) -> Result<Vec<VarId>> {
        let address = ir::Expr::var(object, Scalar::Pointer);
        let mut parameters = Vec::new();
        for (position, part) in self.parts(ty, tokens)?.iter().enumerate() {
            let name = format!("{}_{position}", self.variables[object].name);
            let parameter = self.variables.push(Variable::register(name, part.scalar));
            self.store_part(&address, part, ir::Expr::var(parameter, part.scalar), tokens, out);
            parameters.push(parameter);
        }
        Ok(parameters)
    }

    fn store_part(
        &self,
        object: &ir::Expr,
        part: &Part,
        value: ir::Expr,
        tokens: &Tokens,
        out: &mut Block,
    ) {
        self.push(out, StmtKind::Assign(Place::Memory(part.address_in(object)), value), tokens);
    }

    fn is_automatic(&self, lvalue: &Expr) -> bool {
        let declarations = &self.tree.names.declarations;
        matches!(lvalue.kind, ExprKind::Variable(id) if declarations[id].meaning == Meaning::Automatic)
    }
}
