//! Structures, unions and enumerations, laid out as in the System V ABI.

use super::{Parser, specifiers::Attributes};
use crate::{
    error::Result,
    scope::{Meaning, Referent},
    token::Symbol,
    types::{CType, Layout, Length, Member, Number, Record, RecordId, Shape},
};

/// A member as it is declared.
struct Field {
    /// The position of its name.
    name_at: Option<usize>,
    ty: CType,
    /// For a bit-field, its width if that is known.
    width: Option<Option<u64>>,
}

impl Parser<'_> {
    /// Parses a specifier that begins with `struct`, `union` or `enum`.
    pub(super) fn tagged_type(&mut self) -> Result<CType> {
        let (start, keyword) = (self.at, self.word());
        self.at += 1;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes);
        let tag = if self.word() == "{" { None } else { Some(self.identifier()?.symbol) };
        let is_definition = self.word() == "{";
        let declarations = &self.tree.names.declarations;
        let known = tag.and_then(|tag| self.tree.names.lookup_tag(tag)).filter(|&id| {
            let is_local = declarations[id].scope.start >= self.block_start.unwrap_or(0);
            is_local || !(is_definition || self.word() == ";")
        });
        let ty = match known {
            Some(id) => declarations[id].ty.clone(),
            None if keyword == "enum" => {
                Shape::Unsupported("a value of an unusual enumeration").into()
            }
            None => Shape::Record(self.tree.names.records.push(Record::default())).into(),
        };
        let id = known.or_else(|| {
            let text = [start..start, start..self.at];
            Some(self.tree.names.declare(tag?, Meaning::Tag(keyword), ty.clone(), text))
        });
        id.inspect(|&id| self.refer(Referent::Declared(id)));
        if let Shape::Record(record) = ty.shape {
            self.tree.names.records[record].named_by = id;
            if is_definition {
                self.record_body(record, keyword == "union", attributes)?;
            }
        } else if is_definition && let Some(number) = self.enumerators(attributes)? {
            id.inspect(|&id| self.tree.names.declarations[id].ty = number.into());
            return Ok(number.into());
        }
        Ok(ty)
    }

    /// Declares the enumerators, and returns their type's representation if it is the usual one.
    fn enumerators(&mut self, mut attributes: Attributes) -> Result<Option<Number>> {
        self.expect("{")?;
        let (mut next, mut number) = (Some(0), Some(Number::UInt));
        while self.word() != "}" {
            let start = self.at;
            let name = self.identifier()?.symbol;
            self.attributes(&mut Attributes::default());
            let value = if self.eat("=") { self.conditional()?.as_int() } else { next };
            let value = value.filter(|&value| Number::Int.wrap(value) == value);
            let text = [start..start, start..self.at];
            self.tree.names.declare(name, Meaning::Enumerator(value), Number::Int.into(), text);
            number = number.zip(value).map(|(ty, value)| if value < 0 { Number::Int } else { ty });
            next = value.map(|value| value + 1);
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}")?;
        self.attributes(&mut attributes);
        Ok(number.filter(|_| !attributes.moves_members && !attributes.exotic))
    }

    fn record_body(
        &mut self,
        id: RecordId,
        is_union: bool,
        mut attributes: Attributes,
    ) -> Result<()> {
        self.tree.names.records[id].opened_at = self.at;
        self.expect("{")?;
        let mut fields = Vec::new();
        while !self.eat("}") {
            if self.eat("_Static_assert") {
                self.skip();
            } else if self.word() != ";" {
                attributes.moves_members |= self.fields(&mut fields)?;
            }
            if self.word() != "}" {
                self.expect(";")?;
            }
        }
        self.attributes(&mut attributes);
        let is_packed = self.packed.iter().any(|packed| packed.contains(&(self.at - 1)));
        let is_regular = !attributes.moves_members && !attributes.exotic && !is_packed;
        let (offsets, layout) = self.lay_out(if is_regular { &fields } else { &[] }, is_union);
        let punned = is_union && fields.iter().any(|field| field.ty.shape != fields[0].ty.shape);

        let has_anonymous = fields.iter().any(|it| it.name_at.is_none() && it.width.is_none());
        let mut members: Vec<(Symbol, Member)> = Vec::new();
        for (position, Field { name_at, ty, width }) in fields.into_iter().enumerate() {
            let offset = offsets.get(position).copied();
            if let Some(declared_at) = name_at {
                let ty =
                    if width.is_some() { Shape::Unsupported("a bit-field").into() } else { ty };
                members.push((
                    self.tokens[declared_at].symbol,
                    Member { ty, offset, punned, declared_at },
                ));
            } else if let Shape::Record(inner) = ty.shape {
                members.extend(self.tree.names.records[inner].members.iter().map(
                    |(&name, member)| {
                        let offset = offset.zip(member.offset).map(|(outer, inner)| outer + inner);
                        let (ty, punned) =
                            (member.ty.clone().qualified(ty.qualifiers), punned || member.punned);
                        (name, Member { ty, offset, punned, ..*member })
                    },
                ));
            }
        }
        let record = &mut self.tree.names.records[id];
        record.members.extend(members);
        record.has_anonymous = has_anonymous;
        record.complete_at = self.at;
        record.layout = layout.filter(|_| is_regular);
        Ok(())
    }

    /// Parses one declaration of members, and says whether its attributes may move them.
    fn fields(&mut self, fields: &mut Vec<Field>) -> Result<bool> {
        let specifiers = self.specifiers()?;
        if specifiers.tokens.is_empty() {
            return Err(self.expected("a member"));
        }
        let mut moves_members = false;
        loop {
            let mut declarator = self.declarator(&specifiers)?;
            let width = if self.eat(":") { Some(self.conditional()?.as_int()) } else { None };
            self.attributes(&mut declarator.attributes);
            moves_members |= declarator.attributes.moves_members;
            let width = width.map(|width| u8::try_from(width?).ok().map(u64::from));
            let is_anonymous = matches!(declarator.ty.shape,
                Shape::Record(inner) if self.tree.names.records[inner].named_by.is_none());
            if declarator.name_at.is_some() || width.is_some() || is_anonymous {
                fields.push(Field { name_at: declarator.name_at, ty: declarator.ty, width });
            }
            if !self.eat(",") {
                return Ok(moves_members);
            }
        }
    }

    /// The offsets of the fields as far as they are known, and the layout if all are.
    fn lay_out(&self, fields: &[Field], is_union: bool) -> (Vec<u64>, Option<Layout>) {
        let mut offsets = Vec::new();
        let (mut end_bit, mut align) = (0u64, 1);
        for field in fields {
            let layout = match &field.ty.shape {
                Shape::Array(element, Length::Unknown) => {
                    element.layout(&self.tree.names.records).map(|it| Layout { size: 0, ..it })
                }
                _ => field.ty.layout(&self.tree.names.records),
            };
            let Some(layout) = layout.filter(|_| field.width != Some(None) && end_bit < 1 << 60)
            else {
                return (offsets, None);
            };
            let (free, unit) = (if is_union { 0 } else { end_bit }, 8 * layout.align);
            let (first_bit, n_bits) = match field.width.flatten() {
                // A bit-field follows at once, unless it would cross a unit of its type.
                Some(width @ 1..) if free % unit + width <= unit => (free, width),
                width => (free.next_multiple_of(unit), width.unwrap_or(8 * layout.size)),
            };
            offsets.push(first_bit / 8);
            end_bit = end_bit.max(first_bit + n_bits);
            if field.width.is_none() || field.name_at.is_some() {
                align = align.max(layout.align);
            }
        }
        let size = end_bit.div_ceil(8).next_multiple_of(align);
        (offsets, (size < 1 << 60).then_some(Layout { size, align }))
    }
}
