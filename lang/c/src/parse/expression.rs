//! Expressions (C17 §6.5).

use motzkin_ir::Binary;

use super::Parser;
use crate::{
    Limit, Problem,
    error::Result,
    literal::{self, Literal},
    operator::Operator,
    scope::{DeclId, Meaning, Referent},
    syntax::{Expr, ExprKind, STRING},
    token::Class,
    types::{CType, Member, Number, Shape},
};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        let mut value = self.assignment()?;
        while self.eat(",") {
            let right = self.assignment()?;
            value = self.bounded(value.comma(right))?;
        }
        Ok(value)
    }

    pub(super) fn assignment(&mut self) -> Result<Expr> {
        let target = self.conditional()?;
        let operator = match self.word().strip_suffix('=') {
            Some("") => None,
            Some(word) => Operator::parse(word).map(|(operator, _)| operator),
            None => return Ok(target),
        };
        self.at += 1;
        let value = self.nested(Self::assignment)?;
        self.note_assigned(&target);
        self.bounded(target.store(ExprKind::Assign, operator, value))
    }

    pub(super) fn conditional(&mut self) -> Result<Expr> {
        let condition = self.binary(1)?;
        if self.eat("?") { self.nested(|this| this.arms(condition)) } else { Ok(condition) }
    }

    #[inline(never)]
    fn arms(&mut self, condition: Expr) -> Result<Expr> {
        let then = if self.word() == ":" {
            Expr::opaque("`?:` without a middle operand", self.at..self.at)
        } else {
            self.expression()?
        };
        self.expect(":")?;
        let otherwise = self.conditional()?;
        let condition = condition.truth();
        if condition.as_int().is_some() {
            self.overlook(condition.tokens.end);
        }
        self.bounded(condition.select(then, otherwise))
    }

    /// Parses operands joined by operators whose precedence is at least `weakest`.
    fn binary(&mut self, weakest: u8) -> Result<Expr> {
        let mut left = self.unary()?;
        while let Some((operator, precedence)) = Operator::parse(self.word())
            && precedence >= weakest
        {
            self.at += 1;
            let right = self.nested(|this| this.binary(precedence + 1))?;
            if matches!(operator, Operator::And | Operator::Or) && left.as_int().is_some() {
                self.overlook(left.tokens.end);
            }
            left = self.bounded(left.binary(operator, right))?;
        }
        Ok(left)
    }

    fn bounded(&self, expr: Expr) -> Result<Expr> {
        let depth = expr.depth.max(expr.ty.depth);
        Limit::ExpressionDepth.check(depth as usize, self.tokens[expr.tokens.start].span)?;
        Ok(expr)
    }

    /// Parses a cast expression or a unary expression.
    pub(super) fn unary(&mut self) -> Result<Expr> {
        let start = self.at;
        let expr = match self.word() {
            "(" if self.at_type_in_parentheses() => self.nested(Self::cast)?,
            "+" | "-" | "~" | "!" | "*" | "&" | "++" | "--" | "__extension__" | "__real__" => {
                self.nested(Self::prefixed)?
            }
            "sizeof" | "_Alignof" => self.nested(Self::size_of)?,
            _ => {
                let primary = self.nested(Self::primary)?;
                self.postfix(primary.spanning(start..self.at))?
            }
        };
        self.bounded(expr.spanning(start..self.at))
    }

    pub(super) fn at_type_in_parentheses(&self) -> bool {
        self.word() == "(" && self.starts_type(self.ahead(1))
    }

    #[inline(never)]
    fn cast(&mut self) -> Result<Expr> {
        let start = self.at;
        self.at += 1;
        let ty = self.type_name()?;
        self.expect(")")?;
        if self.word() != "{" {
            return Ok(self.unary()?.convert(&ty));
        }
        let kind = if let Shape::Record(_) = ty.shape {
            ExprKind::Literal(Box::new(self.initialiser()?.0))
        } else {
            self.skip_opaque();
            ExprKind::Opaque("a compound literal", None)
        };
        self.postfix(Expr::new(kind, ty, start..self.at))
    }

    #[inline(never)]
    fn prefixed(&mut self) -> Result<Expr> {
        let word = self.word();
        self.at += 1;
        let operand = self.unary()?;
        Ok(match word {
            "*" => operand.deref(),
            "&" => {
                for id in self.variables_in(&operand) {
                    self.tree.names.declarations[id].addressed = true;
                }
                operand.address()
            }
            "++" | "--" => self.step(operand, word, ExprKind::Assign),
            "__extension__" => operand,
            "__real__" => Expr::opaque("a complex number", operand.tokens),
            _ => operand.unary(word),
        })
    }

    /// Applies `++` or `--`.
    fn step(
        &mut self,
        target: Expr,
        word: &str,
        kind: fn(Box<Expr>, Box<Expr>) -> ExprKind,
    ) -> Expr {
        self.note_assigned(&target);
        let operator = Operator::Arithmetic(if word == "++" { Binary::Add } else { Binary::Sub });
        let one = Expr::int(1, Number::Int, target.tokens.clone());
        target.store(kind, Some(operator), one)
    }

    fn note_assigned(&mut self, target: &Expr) {
        for id in self.variables_in(target) {
            self.tree.names.declarations[id].assigned = true;
        }
    }

    /// The variables that an lvalue may designate.
    fn variables_in(&self, lvalue: &Expr) -> Vec<DeclId> {
        match lvalue.kind {
            ExprKind::Variable(id) => vec![id],
            ExprKind::Opaque(what, _) if what == super::builtin::UNKNOWN_CHOICE => {
                self.tree.names.named_in(&lvalue.tokens).collect()
            }
            _ => Vec::new(),
        }
    }

    #[inline(never)]
    fn postfix(&mut self, mut expr: Expr) -> Result<Expr> {
        let start = expr.tokens.start;
        loop {
            let word = self.word();
            if !matches!(word, "[" | "(" | "." | "->" | "++" | "--") {
                return Ok(expr);
            }
            self.at += 1;
            expr = match word {
                "[" => {
                    let index = self.nested(Self::expression)?;
                    self.expect("]")?;
                    expr.binary(Operator::Arithmetic(Binary::Add), index).deref()
                }
                "(" => self.call_through(expr)?,
                "." | "->" => {
                    let record = if word == "." { expr } else { expr.deref() };
                    match self.member(&record.ty)? {
                        Some(member) => record.member(&member),
                        None => record.rejected(),
                    }
                }
                _ => self.step(expr, word, ExprKind::Exchange),
            };
            expr = self.bounded(expr.spanning(start..self.at))?;
        }
    }

    /// Parses the name of a member of `ty`.
    pub(super) fn member(&mut self, ty: &CType) -> Result<Option<Member>> {
        let name = self.identifier()?.symbol;
        let Shape::Record(record) = ty.shape else { return Ok(None) };
        let member = self.tree.names.records[record].members.get(&name).cloned();
        Ok(member.inspect(|_| self.refer(Referent::Member(record, name))))
    }

    /// Parses what follows the `(` of a call.
    pub(super) fn arguments(&mut self) -> Result<Vec<Expr>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.nested(Self::assignment)?.value());
        }
        Ok(arguments)
    }

    fn primary(&mut self) -> Result<Expr> {
        if self.eat("(") {
            let inner =
                if self.word() == "{" { self.statement_expression()? } else { self.expression()? };
            self.expect(")")?;
            return Ok(inner);
        }
        match self.token().class {
            Class::Name if self.token().is_identifier() => self.name(),
            Class::Number | Class::Character | Class::String => self.constant(),
            _ => self.keyword_expression(),
        }
    }

    #[inline(never)]
    fn constant(&mut self) -> Result<Expr> {
        let (token, tokens) = (*self.token(), self.at..self.at + 1);
        self.at += 1;
        let literal = match token.class {
            Class::Number if token.painted => {
                return Ok(Expr::new(ExprKind::Opaque("`__LINE__`", None), Number::Int, tokens));
            }
            Class::Number => literal::number(&self.symbols.text(token.symbol)),
            Class::Character => {
                literal::character(self.symbols.bytes(token.symbol), self.plain_char)
            }
            _ => {
                // An undeclared name here is a macro such as `PRId64`.
                while self.token().class == Class::String || self.is_unknown(self.at) {
                    self.at += 1;
                }
                return Ok(Expr::opaque(STRING, tokens));
            }
        };
        match literal {
            Some(Literal::Int(value, ty)) => Ok(Expr::int(value, ty, tokens)),
            Some(Literal::Float(value, ty)) => Ok(Expr::new(ExprKind::Float(value), ty, tokens)),
            Some(Literal::Other) => Ok(Expr::opaque("a constant of an unusual type", tokens)),
            None => Err(Problem::Constant(self.symbols.text(token.symbol).into()).at(token.span)),
        }
    }

    #[inline(never)]
    fn name(&mut self) -> Result<Expr> {
        let (name, tokens) = (self.token().symbol, self.at..self.at + 1);
        if self.starts_type(self.token()) {
            return Err(self.expected("an expression"));
        }
        self.doubtful |= self.is_unknown(self.at);
        self.at += 1;
        let Some(id) = self.tree.names.lookup(name) else {
            if self.word() == "(" {
                return self.call(name, None);
            }
            return Ok(Expr::opaque("an undeclared name", tokens));
        };
        self.refer(Referent::Declared(id));
        let declaration = &self.tree.names.declarations[id];
        let ty = declaration.ty.clone();
        Ok(match (declaration.meaning, &ty.shape) {
            (Meaning::Enumerator(Some(value)), _) => Expr::int(value, Number::Int, tokens),
            (Meaning::Enumerator(None), _) => {
                Expr::opaque("an enumerator of unknown value", tokens)
            }
            (_, Shape::Function(signature)) if self.word() == "(" => {
                return self.call(name, Some(signature));
            }
            (_, Shape::Function(_)) => {
                self.tree.pointed_to.push(name);
                Expr::new(ExprKind::Opaque("a function's address", None), ty, tokens)
            }
            _ => Expr::new(ExprKind::Variable(id), ty, tokens),
        })
    }
}
