//! Initialiser lists, as stores to each scalar of their object.

use motzkin_ir::{self as ir, Block, Place, StmtKind};

use super::{Lowering, Result, place::displaced, record::members_in_order, unsupported};
use crate::{
    syntax::{Expr, Initialiser},
    token::Tokens,
    types::{CType, Length, Number, RecordId, Shape},
};

/// The size of the largest object whose initialiser is translated.
pub(super) const MAX_INITIALISED_BYTES: u64 = 2048;

/// What stands for the missing initialiser of an array or structure.
static EMPTY: Initialiser = Initialiser::List(Vec::new());

impl Lowering<'_> {
    /// Stores an initialiser, or zeros for none, in the object at `address`.
    pub(super) fn initialise(
        &mut self,
        address: ir::Expr,
        ty: &CType,
        initialiser: Option<&Initialiser>,
        tokens: &Tokens,
        out: &mut Block,
    ) -> Result<()> {
        match (&ty.shape, initialiser) {
            _ if ty.qualifiers.volatile => unsupported("a volatile or atomic access", tokens),
            (Shape::Number(_) | Shape::Pointer(_), None | Some(Initialiser::Value(_))) => {
                let value = match initialiser {
                    Some(Initialiser::Value(value)) => value.clone(),
                    _ => Expr::int(0, Number::Int, tokens.clone()),
                };
                let value = self.value(&value.convert(ty), out)?;
                self.push(out, StmtKind::Assign(Place::Memory(address), value), tokens);
                Ok(())
            }
            (Shape::Record(_), Some(Initialiser::Value(value))) if value.ty.shape == ty.shape => {
                self.store_whole(&address, value, out)
            }
            (&Shape::Record(id), _) => {
                self.parts(ty, tokens)?;
                self.initialise_members(&address, id, initialiser.unwrap_or(&EMPTY), tokens, out)
            }
            (Shape::Array(element, Length::Fixed(length @ ..=MAX_INITIALISED_BYTES)), _) => {
                let Initialiser::List(items) = initialiser.unwrap_or(&EMPTY) else {
                    return unsupported("an initialiser list", tokens);
                };
                let stride = self.size(element, tokens)?;
                // The limit on bytes would not bound the elements.
                if stride.as_int() == Some(0) {
                    return unsupported("an array of empty elements", tokens);
                }
                (0..*length).try_for_each(|position| {
                    let (index, stride) = (ir::Expr::int(position as i64), stride.clone());
                    let address =
                        displaced(address.clone(), Some(ir::Subscript { index, stride }), 0);
                    let item = item_for(element, items, position as usize);
                    self.initialise(address, element, item, tokens, out)
                })
            }
            _ => unsupported("an initialiser list", tokens),
        }
    }

    fn initialise_members(
        &mut self,
        address: &ir::Expr,
        id: RecordId,
        initialiser: &Initialiser,
        tokens: &Tokens,
        out: &mut Block,
    ) -> Result<()> {
        let records = &self.tree.names.records;
        let members = members_in_order(id, records).unwrap_or_default();
        for (position, (offset, member)) in members.into_iter().enumerate() {
            let item = match initialiser {
                // The braces of an anonymous member would belong to none of those that are listed.
                Initialiser::List(items) if items.is_empty() || !records[id].has_anonymous => {
                    item_for(&member.ty, items, position)
                }
                Initialiser::Named(items) => {
                    let name = self.text.tokens[member.declared_at].symbol;
                    items.iter().rfind(|item| item.0 == name).map(|item| &item.1)
                }
                _ => return unsupported("an initialiser list", tokens),
            };
            let address = displaced(address.clone(), None, offset);
            self.initialise(address, &member.ty, item, tokens, out)?;
        }
        Ok(())
    }
}

/// The item for the element or member at `position`. Inner braces may be left out only in `{ 0 }`.
fn item_for<'a>(ty: &CType, items: &'a [Initialiser], position: usize) -> Option<&'a Initialiser> {
    match items {
        [Initialiser::Value(only)] if only.as_int() == Some(0) && ty.scalar().is_err() => None,
        _ => items.get(position),
    }
}
