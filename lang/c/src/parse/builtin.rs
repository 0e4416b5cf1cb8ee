//! Calls, and the expressions that take types as operands.

use motzkin_ir::Compare;

use super::Parser;
use crate::{
    error::Result,
    library,
    operator::Operator,
    syntax::{CALL_THROUGH_POINTER, Expr, ExprKind},
    token::Symbol,
    types::{CType, Number, Shape, Signature},
};

/// Describes a `_Generic` or the like that may stand for any of its operands.
pub(super) const UNKNOWN_CHOICE: &str = "a choice by a type that is not supported";

impl Parser<'_> {
    /// Parses the arguments of a call to the function whose name was just read.
    pub(super) fn call(&mut self, name: Symbol, signature: Option<&Signature>) -> Result<Expr> {
        let start = self.at - 1;
        self.at += 1;
        let mut arguments = self.arguments()?;
        let tokens = start..self.at;
        let text = self.symbols.text(name);
        let float = |value, ty: Number| Expr::new(ExprKind::Float(value), ty, tokens.clone());
        let builtin = text.strip_prefix("__builtin_");
        // The operand of a test is repeated, so it must be one that is only read.
        let is_repeatable =
            |it: &Expr| it.ty.number().is_some_and(Number::is_float) && self.only_reads(it);
        match (builtin, &arguments[..]) {
            (Some("inf" | "huge_val"), []) => return Ok(float(f64::INFINITY, Number::Double)),
            (Some("inff" | "huge_valf"), []) => return Ok(float(f64::INFINITY, Number::Float)),
            (Some(nan @ ("nan" | "nanf")), [_])
                if self.symbols.bytes(self.tokens[start + 2].symbol) == b"\"\"" =>
            {
                return Ok(float(
                    f64::NAN,
                    if nan == "nan" { Number::Double } else { Number::Float },
                ));
            }
            (Some("expect"), [_, hint]) if hint.as_int().is_some() => {
                return Ok(arguments.swap_remove(0).convert_to(Number::Long));
            }
            (Some("isnan"), [x]) if is_repeatable(x) => {
                return Ok(x.clone().binary(Operator::Relation(Compare::Ne), x.clone()));
            }
            (Some("isfinite"), [x]) if is_repeatable(x) => {
                let test = |op, bound| {
                    x.clone().binary(Operator::Relation(op), float(bound, Number::Float))
                };
                return Ok(test(Compare::Gt, -f64::INFINITY)
                    .binary(Operator::And, test(Compare::Lt, f64::INFINITY)));
            }
            _ => {}
        }
        let ty = match (signature, library::signature(builtin.unwrap_or(&text))) {
            (Some(signature), _) => {
                arguments = self.converted(arguments, signature);
                signature.result.clone()
            }
            (None, Some((result, _))) => result.into(),
            (None, None) => Shape::Unsupported("a call to an undeclared function").into(),
        };
        Ok(Expr::new(ExprKind::Call(name, arguments), ty, tokens))
    }

    /// Parses what follows the `(` of a call to something other than a name.
    pub(super) fn call_through(&mut self, function: Expr) -> Result<Expr> {
        let arguments = self.arguments()?;
        let mut pointer = function.value();
        // `*f` is the function again.
        while let ExprKind::Address(function) = &pointer.kind
            && let ExprKind::Deref(inner) = &function.kind
            && matches!(function.ty.shape, Shape::Function(_))
        {
            pointer = Expr::clone(inner);
        }
        let Some(Shape::Function(signature)) = pointer.ty.pointee().map(|it| &it.shape) else {
            return Ok(Expr::opaque(CALL_THROUGH_POINTER, 0..0));
        };
        let (arguments, ty) = (self.converted(arguments, signature), signature.result.clone());
        Ok(Expr::new(ExprKind::CallThrough(Box::new(pointer), arguments), ty, 0..0))
    }

    /// The arguments, in the types of those parameters that the signature has types for.
    fn converted(&self, arguments: Vec<Expr>, signature: &Signature) -> Vec<Expr> {
        let converted = arguments.into_iter().enumerate().map(|(position, argument)| {
            let parameter =
                signature.parameters.get(position).map(|&id| &self.tree.names.declarations[id]);
            match parameter.filter(|it| !it.text[0].is_empty()) {
                Some(parameter) => argument.convert(&parameter.ty),
                None => argument,
            }
        });
        converted.collect()
    }

    /// Whether the text of `expr` has no call and no operator with a side effect.
    fn only_reads(&self, expr: &Expr) -> bool {
        self.tokens[expr.tokens.start..=expr.tokens.end].windows(2).all(|pair| {
            let word = pair[0].word();
            let assigns = word.ends_with('=') && Operator::parse(word).is_none();
            !(assigns
                || matches!(word, "++" | "--" | "{")
                || (pair[0].is_identifier() && pair[1].word() == "("))
        })
    }

    /// Parses `sizeof` or `_Alignof` with its operand.
    #[inline(never)]
    pub(super) fn size_of(&mut self) -> Result<Expr> {
        let (start, is_size) = (self.at, self.word() == "sizeof");
        self.at += 1;
        let is_type = self.at_type_in_parentheses()
            && self.tokens[self.closers[self.at] as usize + 1].word() != "{";
        let (ty, only_reads) = if is_type {
            self.at += 1;
            let ty = self.type_name()?;
            self.expect(")")?;
            (ty, true)
        } else {
            let operand = self.without_addresses(true, Self::unary)?;
            (operand.ty.clone(), self.only_reads(&operand))
        };
        let tokens = start..self.at;
        Ok(match ty.layout(&self.tree.names.records) {
            Some(layout) if is_size => Expr::int(layout.size.into(), Number::ULong, tokens),
            // The operand is evaluated if it is a variable-length array.
            None if is_size && only_reads => {
                Expr::new(ExprKind::SizeOf(Box::new(ty)), Number::ULong, tokens)
            }
            // An attribute may raise the alignment of anything that has a name.
            Some(layout) if self.tokens[tokens.clone()].iter().all(|it| !it.is_identifier()) => {
                Expr::int(layout.align.into(), Number::ULong, tokens)
            }
            _ => Expr::new(
                ExprKind::Opaque("a size or alignment that is not known", None),
                Number::ULong,
                tokens,
            ),
        })
    }

    /// Parses a primary expression that begins with a keyword, or GNU C's `&&label`.
    #[inline(never)]
    pub(super) fn keyword_expression(&mut self) -> Result<Expr> {
        let start = self.at;
        let parse = match self.word() {
            "_Generic" => Self::generic,
            "__builtin_choose_expr" => Self::choice,
            "__builtin_offsetof" => Self::offset_of,
            "__builtin_types_compatible_p" => Self::compatibility,
            "__builtin_va_arg" => {
                self.at += 1;
                self.skip_opaque();
                return Ok(Expr::opaque("a variable argument", start..self.at));
            }
            "&&" if self.ahead(1).is_identifier()
                && self.tree.names.lookup(self.ahead(1).symbol).is_none() =>
            {
                self.at += 2;
                return Ok(Expr::opaque("the address of a label", start..self.at));
            }
            _ => return Err(self.expected("an expression")),
        };
        self.at += 1;
        self.expect("(")?;
        let value = parse(self)?;
        self.overlook(start);
        self.expect(")")?;
        Ok(value.unwrap_or_else(|| Expr::opaque(UNKNOWN_CHOICE, start..self.at)))
    }

    fn generic(&mut self) -> Result<Option<Expr>> {
        let ty = self.assignment()?.value().ty;
        let (mut chosen, mut fallback, mut is_decided) = (None, None, true);
        while self.eat(",") {
            let candidate = if self.eat("default") { None } else { Some(self.type_name()?) };
            self.expect(":")?;
            let value = Some(self.assignment()?);
            match candidate.map(|candidate| same_type(&ty, &candidate)) {
                None => fallback = value,
                Some(Some(true)) => chosen = value,
                Some(verdict) => is_decided &= verdict.is_some(),
            }
        }
        Ok(chosen.or(fallback.filter(|_| is_decided)))
    }

    fn choice(&mut self) -> Result<Option<Expr>> {
        let condition = self.assignment()?.as_int();
        self.expect(",")?;
        let then = self.assignment()?;
        self.expect(",")?;
        let otherwise = self.assignment()?;
        Ok(condition.map(|condition| if condition != 0 { then } else { otherwise }))
    }

    fn compatibility(&mut self) -> Result<Option<Expr>> {
        let (start, a) = (self.at, self.type_name()?);
        self.expect(",")?;
        let verdict = same_type(&a.unqualified(), &self.type_name()?.unqualified());
        Ok(verdict.map(|same| Expr::int(same.into(), Number::Int, start..self.at)))
    }

    fn offset_of(&mut self) -> Result<Option<Expr>> {
        let (start, close) = (self.at, self.closers[self.at - 1] as usize);
        let ty = self.type_name()?;
        self.expect(",")?;
        let offset =
            self.member(&ty)?.and_then(|member| member.offset).filter(|_| self.at == close);
        while self.at < close {
            self.skip_opaque();
        }
        Ok(offset.map(|offset| Expr::int(offset.into(), Number::ULong, start..close)))
    }
}

/// Whether two types are compatible, where that is plain.
fn same_type(a: &CType, b: &CType) -> Option<bool> {
    match (&a.shape, &b.shape) {
        (Shape::Unsupported(_), Shape::Unsupported(_)) => None,
        (Shape::Unsupported(what), _) | (_, Shape::Unsupported(what)) => {
            (*what == super::specifiers::LONG_DOUBLE).then_some(false)
        }
        (Shape::Function(_), Shape::Function(_)) | (Shape::Array(..), Shape::Array(..)) => None,
        _ if a.qualifiers != b.qualifiers => Some(false),
        (Shape::Pointer(a), Shape::Pointer(b)) => same_type(a, b),
        (a, b) => Some(a == b),
    }
}
