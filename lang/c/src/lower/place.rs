//! Lvalues, addresses and assignments.

use motzkin_ir::{self as ir, Address, Block, Place, Scalar, StmtKind, Subscript};

use super::{Lowering, Result, unsupported};
use crate::{
    syntax::{Expr, ExprKind},
    types::Shape,
};

/// Which value of an assignment's target the expression around it uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Yield {
    Nothing,
    Old,
    New,
}

/// `base` moved by a subscript and an offset. An `Address` is extended and not nested, so that
/// `a[i][j].x` is one address with the shape that was declared.
pub(super) fn displaced(base: ir::Expr, subscript: Option<Subscript>, offset: i64) -> ir::Expr {
    let mut address = match base.kind {
        ir::ExprKind::Address(address) => address,
        _ => Box::new(Address { base, subscripts: Vec::new(), offset: 0 }),
    };
    address.subscripts.extend(subscript);
    address.offset = address.offset.wrapping_add(offset);
    ir::Expr::new(ir::ExprKind::Address(address), Scalar::Pointer)
}

impl Lowering<'_> {
    fn place(&mut self, lvalue: &Expr, out: &mut Block) -> Result<Place> {
        let address = match &lvalue.kind {
            &ExprKind::Variable(id) => {
                let declaration = &self.tree.names.declarations[id];
                let variable = self.variable(id);
                match (self.variables[variable].kind, &declaration.ty.shape) {
                    (ir::VarKind::Register, _) => return Ok(Place::Var(variable)),
                    (_, Shape::Unsupported(what)) => return unsupported(*what, &lvalue.tokens),
                    (ir::VarKind::Global { .. }, _)
                        if self.text.trace.doubtful.contains(&declaration.name) =>
                    {
                        return unsupported(
                            "a variable that is private to a thread",
                            &lvalue.tokens,
                        );
                    }
                    _ => ir::Expr::var(variable, Scalar::Pointer),
                }
            }
            ExprKind::Deref(pointer) => self.value(pointer, out)?,
            ExprKind::Member(record, offset) => {
                displaced(self.address(record, out)?, None, *offset as i64)
            }
            ExprKind::Opaque(what, cause) => {
                return unsupported(*what, cause.as_ref().unwrap_or(&lvalue.tokens));
            }
            _ if matches!(lvalue.ty.shape, Shape::Record(_)) => self.whole(lvalue, out)?,
            _ => return unsupported("an operation on operands of unusual types", &lvalue.tokens),
        };
        Ok(Place::Memory(ir::Expr { span: self.span(&lvalue.tokens), ..address }))
    }

    pub(super) fn address(&mut self, lvalue: &Expr, out: &mut Block) -> Result<ir::Expr> {
        match self.place(lvalue, out)? {
            Place::Memory(address) => Ok(address),
            _ => unsupported("the address of a register", &lvalue.tokens),
        }
    }

    /// The place of a scalar, and an expression that reads it.
    pub(super) fn access(&mut self, lvalue: &Expr, out: &mut Block) -> Result<(Place, ir::Expr)> {
        if lvalue.ty.qualifiers.volatile {
            return unsupported("a volatile or atomic access", &lvalue.tokens);
        }
        let scalar = self.scalar(&lvalue.ty, &lvalue.tokens)?;
        let place = self.place(lvalue, out)?;
        let value = match &place {
            Place::Var(variable) => ir::Expr::var(*variable, scalar),
            Place::Memory(address) | Place::Lanes(address, _) | Place::Masked(address, _) => {
                address.clone().load(scalar)
            }
        };
        Ok((place, ir::Expr { span: self.span(&lvalue.tokens), ..value }))
    }

    /// `pointer + index`.
    #[inline(never)]
    pub(super) fn offset(
        &mut self,
        pointer: &Expr,
        index: &Expr,
        out: &mut Block,
    ) -> Result<ir::Expr> {
        let element = pointer.ty.pointee().expect("only pointers are moved");
        let (base, index) = (self.value(pointer, out)?, self.value(index, out)?);
        let subscript = Subscript { index, stride: self.size(element, &pointer.tokens)? };
        if let ExprKind::Address(array) = &pointer.kind
            && let Shape::Array(..) = array.ty.shape
        {
            return Ok(displaced(base, Some(subscript), 0));
        }
        let address = Address { base, subscripts: vec![subscript], offset: 0 };
        Ok(ir::Expr::new(ir::ExprKind::Address(Box::new(address)), Scalar::Pointer))
    }

    /// Translates an `Assign` or an `Exchange`, evaluating the target's address once.
    #[inline(never)]
    pub(super) fn assign(
        &mut self,
        whole: &Expr,
        [target, source]: [&Expr; 2],
        yields: Yield,
        out: &mut Block,
    ) -> Result<ir::Expr> {
        let (place, mut current) = self.access(target, out)?;
        if yields == Yield::Old {
            current = self.snapshot(current, &whole.tokens, out);
        }
        self.targets.push(current.clone());
        let mut value = self.value(source, out)?;
        self.targets.pop();
        if yields == Yield::New && !matches!(place, Place::Var(_)) {
            // Reading the memory again could see a later store, or a changed address.
            value = self.snapshot(value, &whole.tokens, out);
            current = value.clone();
        }
        self.push(out, StmtKind::Assign(place, value), &whole.tokens);
        Ok(current)
    }
}
