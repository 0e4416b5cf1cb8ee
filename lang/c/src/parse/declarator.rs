//! Declarators and type names (C17 §6.7.6, §6.7.7).

use std::sync::Arc;

use super::{
    Parser,
    specifiers::{Attributes, Specifiers},
};
use crate::{
    Limit,
    error::Result,
    scope::{DeclId, Meaning},
    token::{Symbol, Tokens},
    types::{CType, Length, Number, Qualifiers, Shape, Signature},
};

pub(super) struct Declarator {
    /// The position of the name; none in an abstract declarator.
    pub name_at: Option<usize>,
    pub ty: CType,
    /// Those between the first brackets of an array parameter.
    array_qualifiers: Qualifiers,
    /// Those of the specifiers too.
    pub attributes: Attributes,
    pub tokens: Tokens,
}

/// A step from a type to one derived from it.
enum Derivation {
    Pointer(Qualifiers),
    Array(Length, Qualifiers),
    Function { parameters: Vec<DeclId>, variadic: bool },
}

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Result<CType> {
        let specifiers = self.specifiers()?;
        if specifiers.tokens.is_empty() {
            return Err(self.expected("a type"));
        }
        Ok(self.declarator(&specifiers)?.ty)
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        let (start, mut attributes) = (self.at, specifiers.attributes);
        let mut derivations = Vec::new();
        let name_at = self.derivations(&mut derivations, &mut attributes)?;
        Limit::Nesting
            .check(specifiers.ty.depth as usize + derivations.len(), self.token().span)?;
        if self.eat("asm") {
            // The name in the object file may be that of another variable.
            self.skip();
            (attributes.exotic, attributes.special_function) = (true, true);
        }
        self.attributes(&mut attributes);

        let (mut ty, mut array_qualifiers) = (specifiers.ty.clone(), Qualifiers::default());
        for derivation in derivations.into_iter().rev() {
            ty = match derivation {
                Derivation::Pointer(qualifiers) => ty.pointer().qualified(qualifiers),
                Derivation::Array(length, qualifiers) => {
                    array_qualifiers = qualifiers;
                    ty.array(length)
                }
                Derivation::Function { parameters, variadic } => {
                    let result = attributes_on_result(ty, specifiers);
                    Shape::Function(Arc::new(Signature { result, parameters, variadic })).into()
                }
            };
        }
        let (ty, tokens) = (attributes.apply(ty), start..self.at);
        Ok(Declarator { name_at, ty, array_qualifiers, attributes, tokens })
    }

    /// Lists the derivations from the name outward, and returns the position of the name.
    fn derivations(
        &mut self,
        derivations: &mut Vec<Derivation>,
        attributes: &mut Attributes,
    ) -> Result<Option<usize>> {
        self.attributes(attributes);
        let mut pointers = Vec::new();
        while self.eat("*") {
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers, attributes) {}
            pointers.push(Derivation::Pointer(qualifiers));
        }
        let next = self.ahead(1);
        let opens_declarator = matches!(next.word(), "*" | "(" | "[" | "__attribute__")
            || (next.is_identifier() && !self.starts_type(next));
        let mut name_at = None;
        if self.token().is_identifier() {
            name_at = Some(self.at);
            self.at += 1;
        } else if opens_declarator && self.eat("(") {
            name_at = self.nested(|this| this.derivations(derivations, attributes))?;
            self.expect(")")?;
        }
        loop {
            if self.ahead(1).word() != "[" && self.eat("[") {
                derivations.push(self.nested(Self::array_suffix)?);
            } else if self.eat("(") {
                derivations.push(self.nested(|this| this.scoped(Self::parameters))?);
            } else {
                derivations.extend(pointers.into_iter().rev());
                return Ok(name_at);
            }
        }
    }

    fn array_suffix(&mut self) -> Result<Derivation> {
        let mut qualifiers = Qualifiers::default();
        while self.qualifier(&mut qualifiers, &mut Attributes::default()) || self.eat("static") {}
        let length = if self.word() == "]" || (self.ahead(1).word() == "]" && self.eat("*")) {
            Length::Unknown
        } else {
            let length = self.assignment()?.convert_to(Number::Long);
            match length.as_int() {
                Some(value) => u64::try_from(value).map_or(Length::Unknown, Length::Fixed),
                None => Length::Variable(self.tree.lengths.push(length)),
            }
        };
        self.expect("]")?;
        Ok(Derivation::Array(length, qualifiers))
    }

    /// Parses what follows the `(` of a function. A bare name, as in an old-style definition, is
    /// an `int`.
    fn parameters(&mut self) -> Result<Derivation> {
        let (mut parameters, mut variadic) = (Vec::new(), false);
        if self.ahead(1).word() == ")" {
            self.eat("void");
        }
        while self.word() != ")" && !variadic {
            if !parameters.is_empty() {
                self.expect(",")?;
            }
            variadic = self.eat("...");
            if !variadic {
                let start = self.at;
                let specifiers = self.specifiers()?;
                parameters.push(self.parameter(&specifiers)?);
                if self.at == start {
                    return Err(self.expected("a parameter"));
                }
            }
        }
        self.expect(")")?;
        Ok(Derivation::Function { parameters, variadic })
    }

    /// Parses the declarator of a parameter, and declares it with its adjusted type.
    pub(super) fn parameter(&mut self, specifiers: &Specifiers) -> Result<DeclId> {
        let Declarator { name_at, ty, array_qualifiers, tokens, .. } =
            self.declarator(specifiers)?;
        let ty = match &ty.shape {
            Shape::Array(element, _) => CType::clone(element).pointer().qualified(array_qualifiers),
            Shape::Function(_) => ty.pointer(),
            _ => ty,
        };
        let name = name_at.map_or(Symbol::new(0), |at| self.tokens[at].symbol);
        Ok(self.tree.names.declare(
            name,
            Meaning::Automatic,
            ty,
            [specifiers.tokens.clone(), tokens],
        ))
    }
}

/// An attribute among the specifiers, such as `vector_size`, applies to a function's result.
fn attributes_on_result(result: CType, specifiers: &Specifiers) -> CType {
    specifiers.attributes.apply(result).unqualified()
}
