//! Statements (C17 §6.8).

use super::{Parser, specifiers::Attributes};
use crate::{
    error::Result,
    syntax::{Expr, ExprKind, Loop, Stmt, StmtKind},
    types::{Number, Shape},
};

impl Parser<'_> {
    /// Parses braces and what they hold, in the current scope.
    pub(super) fn block(&mut self) -> Result<Vec<Stmt>> {
        self.expect("{")?;
        let mut items = Vec::new();
        while !self.eat("}") {
            items.push(self.item()?);
        }
        Ok(items)
    }

    /// Parses the statement that another controls, with its labels.
    fn branch(&mut self) -> Result<Vec<Stmt>> {
        let mut items = Vec::with_capacity(1);
        loop {
            let start = self.at;
            let item = self.item()?;
            let is_label = matches!(item.kind, StmtKind::Case | StmtKind::Label);
            if matches!(item.kind, StmtKind::Declaration(_)) {
                self.at = start;
                return Err(self.expected("a statement"));
            }
            items.push(item);
            if !is_label {
                return Ok(items);
            }
        }
    }

    /// Parses a declaration, a label or a statement.
    fn item(&mut self) -> Result<Stmt> {
        let start = self.at;
        self.doubtful = false;
        let kind = self.nested(|this| match this.word() {
            "{" => this.scoped(Self::block).map(StmtKind::Compound),
            "if" => this.if_statement(),
            "for" | "while" | "do" => this.scoped(Self::loop_statement),
            "switch" => {
                this.at += 1;
                Ok(StmtKind::Switch(Box::new(this.parenthesised()?), this.branch()?))
            }
            _ => this.simple_item(),
        })?;
        Ok(Stmt { kind, tokens: start..self.at })
    }

    fn if_statement(&mut self) -> Result<StmtKind> {
        self.at += 1;
        let (condition, then) = (self.parenthesised()?.truth(), self.branch()?);
        let otherwise = if self.eat("else") { self.branch()? } else { Vec::new() };
        Ok(StmtKind::If(Box::new(condition), then, otherwise))
    }

    fn loop_statement(&mut self) -> Result<StmtKind> {
        let mut parts = Box::<Loop>::default();
        if self.eat("do") {
            (parts.tests_last, parts.body) = (true, self.branch()?);
            self.expect("while")?;
            parts.test = Some(self.parenthesised()?.truth());
            self.expect(";")?;
            return Ok(StmtKind::Loop(parts));
        } else if self.eat("while") {
            parts.test = Some(self.parenthesised()?.truth());
        } else {
            self.for_clauses(&mut parts)?;
        }
        parts.body = self.branch()?;
        Ok(StmtKind::Loop(parts))
    }

    /// Kept out of line, like `simple_item`, so that nested statements take little stack.
    #[inline(never)]
    fn for_clauses(&mut self, parts: &mut Loop) -> Result<()> {
        self.at += 1;
        self.expect("(")?;
        let start = self.at;
        let kind = self.declaration_or_expression()?;
        parts.start = Some(Stmt { kind, tokens: start..self.at });
        parts.test = self.expression_before(";")?.map(Expr::truth);
        parts.step = self.expression_before(")")?;
        Ok(())
    }

    /// Parses an item that holds no statement.
    #[inline(never)]
    fn simple_item(&mut self) -> Result<StmtKind> {
        if self.token().is_identifier() && self.ahead(1).word() == ":" {
            self.at += 2;
            return Ok(StmtKind::Label);
        }
        let keyword = self.word();
        if !matches!(
            keyword,
            "case" | "default" | "break" | "continue" | "return" | "goto" | "asm" | "__label__"
        ) {
            return self.declaration_or_expression();
        }
        self.at += 1;
        let kind = match keyword {
            "case" | "default" => {
                while self.word() != ":" {
                    self.conditional()?;
                    if !self.eat("...") {
                        break;
                    }
                }
                return self.expect(":").map(|()| StmtKind::Case);
            }
            "return" => {
                let result = self.result.clone();
                return Ok(StmtKind::Return(
                    self.expression_before(";")?.map(|it| it.convert(&result)),
                ));
            }
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "goto" => {
                if self.eat("*") {
                    self.expression()?;
                } else {
                    self.identifier()?;
                }
                StmtKind::Goto
            }
            "asm" => {
                while self.eat("volatile") || self.eat("inline") || self.eat("goto") {}
                self.skip_opaque();
                StmtKind::Assembly
            }
            _ => {
                while self.identifier().is_ok() && self.eat(",") {}
                StmtKind::Declaration(Vec::new())
            }
        };
        self.expect(";")?;
        Ok(kind)
    }

    fn declaration_or_expression(&mut self) -> Result<StmtKind> {
        let start = self.at;
        while self.eat("__extension__") || self.attributes(&mut Attributes::default()) {}
        if self.starts_declaration() {
            self.at = start;
            return self.declaration().map(StmtKind::Declaration);
        }
        self.expression_before(";").map(StmtKind::Expression)
    }

    /// Parses an optional expression, and then `end`.
    fn expression_before(&mut self, end: &str) -> Result<Option<Expr>> {
        let value = if self.word() == end { None } else { Some(self.expression()?.value()) };
        self.expect(end)?;
        Ok(value)
    }

    fn parenthesised(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let value = self.expression()?.value();
        self.expect(")")?;
        Ok(value)
    }

    /// Parses the braces of GNU C's `({ ... })`.
    pub(super) fn statement_expression(&mut self) -> Result<Expr> {
        let (start, doubtful) = (self.at, self.doubtful);
        let mut statements = self.scoped(Self::block)?;
        self.doubtful |= doubtful;
        let tokens = start..self.at;
        let last = statements.pop_if(|last| matches!(last.kind, StmtKind::Expression(Some(_))));
        let value = match last.map(|last| last.kind) {
            Some(StmtKind::Expression(Some(value))) => value,
            _ => Expr::int(0, Number::Int, tokens.clone()).convert(&Shape::Void.into()),
        };
        let ty = value.ty.clone();
        Ok(Expr::new(ExprKind::Statements(statements, Box::new(value)), ty, tokens))
    }
}
