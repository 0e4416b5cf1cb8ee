//! Declarations, initialisers and function definitions (C17 §6.7, §6.7.9, §6.9.1).

use super::{Parser, declarator::Declarator, specifiers::Specifiers};
use crate::{
    Limit,
    error::Result,
    scope::{DeclId, Meaning},
    syntax::{Expr, ExprKind::Opaque, Function, Initialiser},
    types::{CType, Length, Shape, Signature},
};

/// The most items of an initialiser list that are kept.
const MAX_ITEMS: usize = 256;

impl Parser<'_> {
    /// Parses a declaration, or at file scope a function definition too.
    pub(super) fn declaration(&mut self) -> Result<Vec<(DeclId, Option<Initialiser>)>> {
        let mut declared = Vec::new();
        if self.eat("_Static_assert") || self.eat("asm") {
            self.skip();
        }
        let specifiers = self.specifiers()?;
        while !self.eat(";") {
            if !declared.is_empty() && !self.eat(",") {
                self.expect(";")?;
            }
            let declarator = self.declarator(&specifiers)?;
            let Some(name_at) = declarator.name_at else {
                return Err(self.expected(if specifiers.tokens.is_empty() {
                    "a declaration"
                } else {
                    "a name"
                }));
            };
            // With no type, this may be the use of a macro that is not known.
            self.doubtful |= specifiers.tokens.is_empty() && self.is_unknown(name_at);
            let id = self.declare(name_at, &specifiers, &declarator);
            if let Shape::Function(signature) = &declarator.ty.shape
                && self.starts_body(signature)
            {
                self.function(id, name_at, signature)?;
                break;
            }
            let initialiser =
                if self.eat("=") { Some(self.initialise(id, &specifiers)?) } else { None };
            declared.push((id, initialiser));
        }
        Ok(declared)
    }

    fn declare(
        &mut self,
        name_at: usize,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> DeclId {
        let name = self.tokens[name_at].symbol;
        let (meaning, has_linkage) = match specifiers.storage {
            "typedef" => (Meaning::Typedef, false),
            _ if matches!(declarator.ty.shape, Shape::Function(_)) => (Meaning::Function, true),
            "" if self.block_start.is_some() => (Meaning::Automatic, false),
            storage => (Meaning::Static, storage == "extern" || self.block_start.is_none()),
        };
        if meaning == Meaning::Function && declarator.attributes.special_function {
            self.tree.special.insert(name);
        }
        self.tree.fatal.extend(declarator.attributes.is_fatal.then_some(name));
        let text = [specifiers.tokens.clone(), declarator.tokens.clone()];
        let id = self.tree.names.declare(name, meaning, declarator.ty.clone(), text);
        if has_linkage {
            self.tree.names.declarations[id].identity = *self.linked.entry(name).or_insert(id);
        }
        if let Shape::Record(record) = declarator.ty.shape {
            self.tree.names.records[record].named_by.get_or_insert(id);
        }
        id
    }

    /// Parses the initialiser of `id`, which may complete its type.
    fn initialise(&mut self, id: DeclId, specifiers: &Specifiers) -> Result<Initialiser> {
        let (initialiser, n_items) = self.initialiser()?;
        let ty = &mut self.tree.names.declarations[id].ty;
        match (&ty.shape, &initialiser) {
            (_, Initialiser::Value(value)) if specifiers.inferred => {
                *ty = value.ty.clone().qualified(specifiers.ty.qualifiers);
            }
            (Shape::Array(element, Length::Unknown), _) => {
                // Braces may be left out around the members of an element, but not around it.
                let is_list = |item: &Initialiser| matches!(item, Initialiser::List(_));
                let is_braced =
                    matches!(&initialiser, Initialiser::List(items) if items.iter().all(is_list));
                let is_string = matches!(&initialiser, Initialiser::List(items)
                    if matches!(items[..], [Initialiser::Value(Expr { kind: Opaque(..), .. })]));
                if let Some(n_items) =
                    n_items.filter(|_| (element.scalar().is_ok() && !is_string) || is_braced)
                {
                    *ty = CType::clone(element).array(Length::Fixed(n_items));
                }
            }
            _ => {}
        }
        Ok(initialiser)
    }

    /// Parses an initialiser. If it is a list without designators, also counts its items.
    pub(super) fn initialiser(&mut self) -> Result<(Initialiser, Option<u64>)> {
        if !self.eat("{") {
            return Ok((Initialiser::Value(self.assignment()?.value()), None));
        }
        let (mut items, mut n_items, mut names) = (Vec::new(), Some(0), Vec::new());
        while self.word() != "}" {
            if self.word() == "." && self.ahead(2).word() == "=" {
                names.push(self.ahead(1).symbol);
            }
            if self.designators() {
                n_items = None;
            }
            let (item, _) = self.nested(Self::initialiser)?;
            items.extend((items.len() <= MAX_ITEMS).then_some(item));
            n_items = n_items.map(|n| n + 1);
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}")?;
        let initialiser = match n_items {
            _ if items.len() > MAX_ITEMS => Initialiser::Other,
            Some(_) => Initialiser::List(items),
            None if names.len() == items.len() => {
                Initialiser::Named(names.into_iter().zip(items).collect())
            }
            None => Initialiser::Other,
        };
        Ok((initialiser, n_items))
    }

    /// Passes the designators that stand here, and says whether there were any.
    fn designators(&mut self) -> bool {
        let start = self.at;
        if self.token().is_identifier() && self.ahead(1).word() == ":" {
            self.at += 2;
        }
        while self.eat(".") || self.word() == "[" {
            self.skip();
        }
        if self.at > start {
            self.eat("=");
        }
        self.at > start
    }

    /// Whether a body follows, perhaps after the declarations of old-style parameters.
    fn starts_body(&self, signature: &Signature) -> bool {
        let is_bare = |&id: &DeclId| self.tree.names.declarations[id].text[0].is_empty();
        self.word() == "{"
            || (signature.parameters.first().is_some_and(is_bare) && self.starts_declaration())
    }

    fn function(
        &mut self,
        declaration: DeclId,
        name_at: usize,
        signature: &Signature,
    ) -> Result<()> {
        let name = self.tokens[name_at].symbol;
        if self.block_start.is_some() {
            self.doubtful = true;
            return Err(self.expected("`;`"));
        } else if self.is_trusted() && self.word() == "{" {
            self.skip();
            return Ok(());
        }
        self.tree.defined.insert(name);
        self.result = signature.result.clone();
        let is_old_style = self.word() != "{";
        let is_inline =
            self.tree.names.declarations[declaration].has_specifier("inline", self.tokens);
        let (parameters, body) = self.scoped(|this| {
            signature.parameters.iter().for_each(|&id| this.tree.names.reopen(id));
            while this.word() != "{" {
                let specifiers = this.specifiers()?;
                this.parameter(&specifiers)?;
                while this.eat(",") {
                    this.parameter(&specifiers)?;
                }
                this.expect(";")?;
            }
            let names = &this.tree.names;
            let redeclared = |&id: &DeclId| {
                names.lookup(names.declarations[id].name).filter(|_| is_old_style).unwrap_or(id)
            };
            let parameters: Vec<_> = signature.parameters.iter().map(redeclared).collect();
            let n_code_tokens = this.n_code_tokens + (this.closers[this.at] as usize - this.at);
            Limit::Code.check(n_code_tokens, this.tokens[name_at].span)?;
            this.n_code_tokens = n_code_tokens;
            Ok((parameters, this.without_addresses(is_inline, Self::block)?))
        })?;
        self.tree.functions.push(Function {
            declaration,
            name_at,
            parameters,
            result: signature.result.clone(),
            is_variadic: signature.variadic,
            body,
            tokens: self.tree.names.declarations[declaration].text[0].start..self.at,
        });
        Ok(())
    }
}
