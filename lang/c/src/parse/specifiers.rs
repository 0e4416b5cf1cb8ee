//! Declaration specifiers and attributes (C17 §6.7.1 to §6.7.5).

use super::Parser;
use crate::{
    error::Result,
    scope::{Meaning, Referent},
    token::{Token, Tokens},
    types::{CType, Number, Qualifiers, Shape},
};

/// Describes a value of that type.
pub(super) const LONG_DOUBLE: &str = "a `long double`";

/// What attributes say that bears on the meaning of code.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    /// They change the type or behaviour of a variable.
    pub exotic: bool,
    /// They change the layout of a structure.
    pub moves_members: bool,
    /// They let another function take this one's place, or change how it is compiled.
    pub special_function: bool,
    /// They say that a function never returns.
    pub is_fatal: bool,
}

impl Attributes {
    /// The type of something that is declared with these attributes.
    pub fn apply(self, ty: CType) -> CType {
        if self.exotic && !matches!(ty.shape, Shape::Function(_)) {
            return Shape::Unsupported("a variable that is thread-local or has an attribute")
                .into();
        }
        ty
    }
}

pub(super) struct Specifiers {
    pub ty: CType,
    /// `typedef`, `extern`, `static` or empty.
    pub storage: &'static str,
    /// Whether the type is that of the initialiser.
    pub inferred: bool,
    pub attributes: Attributes,
    pub tokens: Tokens,
}

impl Parser<'_> {
    /// Whether a type name can begin with `token`.
    pub(super) fn starts_type(&self, token: &Token) -> bool {
        match token.word() {
            "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed"
            | "unsigned" | "_Bool" | "_Complex" | "__int128" | "struct" | "union" | "enum"
            | "typeof" | "const" | "volatile" | "restrict" | "_Atomic" | "_Alignas"
            | "__attribute__" | "__auto_type" => true,
            _ => {
                let declaration =
                    self.tree.names.lookup(token.symbol).filter(|_| token.is_identifier());
                declaration
                    .is_some_and(|id| self.tree.names.declarations[id].meaning == Meaning::Typedef)
            }
        }
    }

    pub(super) fn starts_declaration(&self) -> bool {
        matches!(
            self.word(),
            "typedef"
                | "extern"
                | "static"
                | "auto"
                | "register"
                | "inline"
                | "_Noreturn"
                | "_Thread_local"
                | "_Static_assert"
        ) || self.starts_type(self.token())
            || (self.at_unknown_type() && self.ahead(1).word() != "(")
    }

    /// Whether this is an undeclared name with a declarator after it.
    pub(super) fn at_unknown_type(&self) -> bool {
        let next = self.ahead(1);
        let is_pointer = next.word() == "(" && self.ahead(2).word() == "*";
        self.token().is_identifier()
            && self.tree.names.lookup(self.token().symbol).is_none()
            && (next.is_identifier() || next.word() == "*" || is_pointer || self.starts_type(next))
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let start = self.at;
        let (mut storage, mut inferred, mut is_auto) = ("", false, false);
        let (mut qualifiers, mut attributes) = (Qualifiers::default(), Attributes::default());
        let mut named: Option<CType> = None;
        let (mut base, mut sign, mut n_longs) = ("", "", 0);
        loop {
            if self.qualifier(&mut qualifiers, &mut attributes) {
                continue;
            }
            let has_type = named.is_some() || !base.is_empty() || !sign.is_empty() || n_longs > 0;
            let word = self.word();
            match word {
                "typedef" | "extern" | "static" => storage = word,
                "auto" => is_auto = true,
                "register" | "inline" | "__extension__" => {}
                "_Noreturn" => attributes.is_fatal = true,
                "_Thread_local" => attributes.exotic = true,
                "__auto_type" => (inferred, base) = (true, "int"),
                "signed" | "unsigned" => sign = word,
                "long" => n_longs += 1,
                "int" if !base.is_empty() => {}
                "void" | "_Bool" | "char" | "short" | "int" | "float" | "double" => base = word,
                "_Complex" => named = Some(Shape::Unsupported("a complex number").into()),
                "__int128" => named = Some(Shape::Unsupported("a 128-bit integer").into()),
                "_Atomic" => {
                    self.at += 1;
                    named = Some(Shape::Unsupported("an atomic access").into());
                }
                "struct" | "union" | "enum" | "typeof" if !has_type => {
                    let parse = if word == "typeof" { Self::type_of } else { Self::tagged_type };
                    named = Some(self.nested(parse)?);
                    continue;
                }
                _ if has_type || !self.token().is_identifier() => break,
                _ => match self.tree.names.lookup(self.token().symbol) {
                    Some(id) if self.starts_type(self.token()) => {
                        self.at += 1;
                        self.refer(Referent::Declared(id));
                        named = Some(self.tree.names.declarations[id].ty.clone());
                        continue;
                    }
                    None if self.at_unknown_type() || self.is_extended_type() => {
                        self.doubtful = true;
                        named = Some(Shape::Unsupported("a value of an unknown type").into());
                    }
                    _ => break,
                },
            }
            self.skip();
        }
        if is_auto && base.is_empty() && sign.is_empty() && n_longs == 0 {
            // This is `int` before C23, and the type of the initialiser since.
            named.get_or_insert(Shape::Unsupported("a variable declared as plain `auto`").into());
        }
        let ty =
            named.unwrap_or_else(|| self.basic_type(base, sign, n_longs)).qualified(qualifiers);
        Ok(Specifiers { ty, storage, inferred, attributes, tokens: start..self.at })
    }

    /// Whether this is a type such as `_Float128`, which only some compilers have.
    fn is_extended_type(&self) -> bool {
        let name = self.symbols.bytes(self.token().symbol);
        name.starts_with(b"_Float") || name == b"__builtin_va_list"
    }

    fn basic_type(&self, base: &str, sign: &str, n_longs: u32) -> CType {
        let number = match (base, n_longs) {
            ("void", _) => return Shape::Void.into(),
            ("double", 1..) => return Shape::Unsupported(LONG_DOUBLE).into(),
            ("double", _) => Number::Double,
            ("float", _) => Number::Float,
            ("_Bool", _) => Number::Bool,
            ("char", _) if sign.is_empty() => self.plain_char,
            ("char", _) => Number::SChar,
            ("short", _) => Number::Short,
            (_, 0) => Number::Int,
            (_, 1) => Number::Long,
            _ => Number::LongLong,
        };
        if sign == "unsigned" { number.unsigned() } else { number }.into()
    }

    fn type_of(&mut self) -> Result<CType> {
        self.at += 1;
        self.expect("(")?;
        let ty = if self.starts_type(self.token()) {
            self.type_name()?
        } else {
            self.without_addresses(true, Self::expression)?.ty
        };
        self.expect(")")?;
        Ok(ty)
    }

    /// Reads a qualifier or attributes, if any stand here.
    pub(super) fn qualifier(
        &mut self,
        qualifiers: &mut Qualifiers,
        attributes: &mut Attributes,
    ) -> bool {
        match self.word() {
            "const" => qualifiers.constant = true,
            "volatile" => qualifiers.volatile = true,
            "restrict" => qualifiers.restrict = true,
            "_Atomic" if self.ahead(1).word() != "(" => qualifiers.volatile = true,
            _ => return self.attributes(attributes),
        }
        self.at += 1;
        true
    }

    /// Reads all attributes that stand here, and says whether there were any.
    pub(super) fn attributes(&mut self, found: &mut Attributes) -> bool {
        let first = self.at;
        loop {
            match self.word() {
                "__attribute__" => self.at += 1,
                "_Alignas" => (found.moves_members, self.at) = (true, self.at + 1),
                "[" if self.ahead(1).word() == "[" => {}
                _ => return self.at > first,
            }
            let start = self.at;
            self.skip();
            for position in (start..self.at).filter(|&at| self.tokens[at].is_identifier()) {
                let text = |at: usize| {
                    self.tokens.get(at).map_or(&[][..], |it| self.symbols.bytes(it.symbol))
                };
                let name = text(position);
                let bare = name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"__"));
                match bare.unwrap_or(name) {
                    b"vector_size"
                    | b"ext_vector_type"
                    | b"mode"
                    | b"cleanup"
                    | b"may_alias"
                    | b"address_space"
                    | b"scalar_storage_order" => found.exotic = true,
                    // This may lower the alignment of a type.
                    b"aligned" if matches!(text(position + 2), b"1" | b"2" | b"4") => {
                        found.exotic = true
                    }
                    b"aligned" | b"packed" => found.moves_members = true,
                    b"alias" | b"weakref" => (found.exotic, found.special_function) = (true, true),
                    b"weak" | b"ifunc" | b"optimize" | b"target" | b"target_clones" | b"naked"
                    | b"gnu_inline" | b"overloadable" => found.special_function = true,
                    b"noreturn" => found.is_fatal = true,
                    _ => {}
                }
            }
        }
    }
}
