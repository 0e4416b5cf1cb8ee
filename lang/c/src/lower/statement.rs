//! Statements, and the fragments that tie them to their text.

use std::mem::replace;

use motzkin_ir::{self as ir, Block, Fragment, Scalar, Unary};

use super::{FragmentText, Lowering, declaration::mention_last};
use crate::{
    syntax::{Expr, Loop, Stmt, StmtKind},
    token::Tokens,
    trace::within,
    types::Shape,
};

impl Lowering<'_> {
    pub(super) fn statements(&mut self, statements: &[Stmt], out: &mut Block) {
        out.reserve_exact(statements.len().saturating_sub(out.len()));
        let mut follows_fragment = false;
        for statement in statements {
            let is_whole = !matches!(
                statement.kind,
                StmtKind::Declaration(_) | StmtKind::Case | StmtKind::Label
            );
            // What a macro has within a statement of the source is no statement of the source.
            let is_macro_part =
                self.in_source_statement && self.text.shared_macro(&statement.tokens).is_some();
            if is_whole && self.makes_fragments && !is_macro_part {
                self.fragment(statement, replace(&mut follows_fragment, true), out);
            } else {
                follows_fragment = false;
                self.statement(statement, out);
            }
        }
    }

    fn block(&mut self, statements: &[Stmt]) -> Block {
        let mut block = Block::with_capacity(statements.len());
        self.statements(statements, &mut block);
        block
    }

    fn fragment(&mut self, statement: &Stmt, follows_fragment: bool, out: &mut Block) {
        let tokens = &statement.tokens;
        let id = self.fragments.push(FragmentText { tokens: tokens.clone(), obstacle: None });
        let (outer_obstacle, outer_entry) =
            (self.obstacle, replace(&mut self.entered_from, usize::MAX));
        self.obstacle = outer_obstacle.or_else(|| self.text.obstacle_over(tokens));
        let outer_is_source = self.in_source_statement;
        self.in_source_statement |= self.text.shared_macro(tokens).is_none();
        // Most bodies are one statement, and statements are large.
        let mut body = Block::with_capacity(1);
        self.statement(statement, &mut body);
        self.in_source_statement = outer_is_source;
        body.shrink_to_fit();

        let is_entered = self.entered_from < tokens.start;
        self.entered_from = self.entered_from.min(outer_entry);
        let obstacle = replace(&mut self.obstacle, outer_obstacle)
            .or_else(|| self.text.obstacle_at_ends(tokens))
            .or_else(|| self.text.obstacle_inside(tokens))
            .or_else(|| is_entered.then(|| ("a label", self.span(tokens))));
        self.fragments[id].obstacle = obstacle;
        let joins_previous = follows_fragment && self.text.trace.marks_at(tokens.start).is_empty();
        let obstacle = obstacle.map(|(what, span)| (what.to_owned(), span));
        self.push(
            out,
            ir::StmtKind::Fragment(Fragment {
                id,
                joins_previous,
                obstacle,
                exports: Vec::new(),
                body,
            }),
            tokens,
        );
    }

    fn statement(&mut self, statement: &Stmt, out: &mut Block) {
        let tokens = &statement.tokens;
        match &statement.kind {
            StmtKind::Declaration(declared) => {
                for (position, (id, initialiser)) in declared.iter().enumerate() {
                    let next =
                        declared.get(position + 1).map(|it| &self.tree.names.declarations[it.0]);
                    let own = tokens.start..next.map_or(tokens.end, |next| next.text[1].start);
                    self.declare(*id, initialiser.as_ref(), &own, out);
                }
            }
            StmtKind::Expression(expr) => expr.iter().for_each(|expr| self.discard(expr, out)),
            StmtKind::Compound(statements) => self.statements(statements, out),
            StmtKind::If(test, then, otherwise) => {
                let kind =
                    ir::StmtKind::If(self.test(test, out), self.block(then), self.block(otherwise));
                self.push(out, kind, tokens);
            }
            StmtKind::Loop(parts) if self.runs_once(parts, tokens) => {
                self.statements(&parts.body, out)
            }
            StmtKind::Loop(parts) => self.repeat(parts, tokens, out),
            StmtKind::Switch(selector, body) => self.switch(selector, body, tokens, out),
            StmtKind::Case => {
                self.entered_from = self.entered_from.min(self.switch_start);
                self.jump("a `case` label", tokens, out);
            }
            StmtKind::Label if self.is_idle_label(tokens.start) => {}
            StmtKind::Label => {
                self.entered_from = 0;
                self.jump("a label", tokens, out);
            }
            StmtKind::Goto
                if !self.inside_switch
                    && self.loop_end == Some(self.text.tokens[tokens.start + 1].symbol) =>
            {
                self.push(out, ir::StmtKind::Continue, tokens);
            }
            StmtKind::Goto => self.jump("a `goto`", tokens, out),
            StmtKind::Break if self.break_leaves_switch => {
                self.jump("a `break` from a `switch`", tokens, out)
            }
            StmtKind::Continue if self.inside_switch => {
                self.jump("a `continue` in a `switch`", tokens, out)
            }
            StmtKind::Break => self.push(out, ir::StmtKind::Break, tokens),
            StmtKind::Continue => self.push(out, ir::StmtKind::Continue, tokens),
            StmtKind::Return(value) => self.leave(value.as_ref(), tokens, out),
            StmtKind::Assembly => {
                let opaque = self.opaque("inline assembly", tokens);
                self.push(out, ir::StmtKind::Opaque(opaque), tokens);
            }
        }
    }

    fn jump(&mut self, what: &str, tokens: &Tokens, out: &mut Block) {
        let opaque = ir::Opaque { jumps: true, ..self.opaque(what, tokens) };
        self.push(out, ir::StmtKind::Opaque(opaque), tokens);
    }

    pub(super) fn discard(&mut self, expr: &Expr, out: &mut Block) {
        self.attempt(&expr.tokens, out, |this, out| this.effect(expr, out));
        if self.is_fatal(expr) {
            self.push(out, ir::StmtKind::Expect(ir::Expr::truth(false)), &expr.tokens);
        }
    }

    /// The value of a full expression; if it is opaque, a register that the `Opaque` sets.
    fn evaluate(&mut self, expr: &Expr, scalar: Scalar, out: &mut Block) -> ir::Expr {
        self.attempt(&expr.tokens, out, |this, out| this.value(expr, out)).unwrap_or_else(|| {
            let register = self.temporary("unknown", scalar.into(), &expr.tokens, out);
            let n_statements = out.len();
            out.swap(n_statements - 2, n_statements - 1);
            mention_last(out, register);
            ir::Expr { span: self.span(&expr.tokens), ..ir::Expr::var(register, scalar) }
        })
    }

    fn test(&mut self, test: &Expr, out: &mut Block) -> ir::Expr {
        self.evaluate(test, Scalar::Bool, out)
    }

    #[inline(never)]
    fn leave(&mut self, value: Option<&Expr>, tokens: &Tokens, out: &mut Block) {
        if let (Some(value), Some(result)) = (value, self.result) {
            let object = ir::Expr::var(result, Scalar::Pointer);
            self.attempt(&value.tokens, out, |this, out| this.store_whole(&object, value, out));
            return self.push(out, ir::StmtKind::Return(None), tokens);
        }
        let result = value.and_then(|value| match value.ty.scalar() {
            Ok(scalar) => Some(self.evaluate(value, scalar, out)),
            Err(_) => {
                self.discard(value, out);
                None
            }
        });
        let is_lost = result.is_none() && value.is_some_and(|value| value.ty.shape != Shape::Void);
        if is_lost {
            self.jump("the return of a value that is not supported", tokens, out);
        }
        self.push(out, ir::StmtKind::Return(result), tokens);
    }

    /// Whether a loop is the `do { … } while (0)` that makes one statement of a macro.
    fn runs_once(&self, parts: &Loop, tokens: &Tokens) -> bool {
        let text = &self.text.tokens[tokens.clone()];
        let is_zero = |test: &Expr| test.as_int() == Some(0) && test.tokens.len() == 1;
        let hidden = within(&self.text.trace.mentions, tokens.clone(), |it| it.at);
        let mut words =
            text.iter().map(|it| it.word()).chain(hidden.iter().map(|it| it.name.word()));
        parts.tests_last
            && parts.test.as_ref().is_some_and(is_zero)
            && !words.any(|word| matches!(word, "break" | "continue"))
    }

    #[inline(never)]
    fn repeat(&mut self, parts: &Loop, tokens: &Tokens, out: &mut Block) {
        parts.start.iter().for_each(|start| self.statement(start, out));
        let mut head = Block::new();
        let mut condition =
            parts.test.as_ref().map_or(ir::Expr::truth(true), |it| self.test(it, &mut head));
        let outer = (
            replace(&mut self.break_leaves_switch, false),
            replace(&mut self.inside_switch, false),
        );
        let own_end = self.end_label(&parts.body);
        let outer_end = replace(&mut self.loop_end, own_end);
        let body = self.block(&parts.body);
        self.loop_end = outer_end;
        (self.break_leaves_switch, self.inside_switch) = outer;

        let mut latch = Block::new();
        parts.step.iter().for_each(|step| self.discard(step, &mut latch));
        if parts.tests_last {
            latch.append(&mut head);
            let holds = replace(&mut condition, ir::Expr::truth(true));
            let span = holds.span;
            let kind = ir::ExprKind::Unary(Unary::Not, Box::new(holds));
            let fails = ir::Expr { kind, ty: Scalar::Bool.into(), span };
            let leave = vec![ir::Stmt { kind: ir::StmtKind::Break, span }];
            latch.push(ir::Stmt { kind: ir::StmtKind::If(fails, leave, Block::new()), span });
        }
        out.extend(take_declarations(&mut head));
        let repeat = ir::Loop { head, condition, body, latch, origin: ir::LoopOrigin::Source };
        self.push(out, ir::StmtKind::Loop(repeat), tokens);
    }

    /// Each run of statements between labels is one block of an `Opaque`.
    #[inline(never)]
    fn switch(&mut self, selector: &Expr, body: &[Stmt], tokens: &Tokens, out: &mut Block) {
        let items = match body {
            [Stmt { kind: StmtKind::Compound(items), .. }] => items,
            _ => body,
        };
        let outer = (self.break_leaves_switch, self.inside_switch, self.switch_start);
        (self.break_leaves_switch, self.inside_switch, self.switch_start) =
            (true, true, tokens.start);
        let arms = items.split(|item| matches!(item.kind, StmtKind::Case | StmtKind::Break));
        let mut blocks: Vec<_> =
            arms.filter(|arm| !arm.is_empty()).map(|arm| self.block(arm)).collect();
        (self.break_leaves_switch, self.inside_switch, self.switch_start) = outer;
        out.extend(blocks.iter_mut().flat_map(take_declarations));
        let opaque = ir::Opaque { blocks, ..self.opaque("a `switch`", &selector.tokens) };
        self.push(out, ir::StmtKind::Opaque(opaque), tokens);
    }
}

/// Removes the declarations from a block whose variables are used beyond its end.
fn take_declarations(block: &mut Block) -> Block {
    block.extract_if(.., |statement| matches!(statement.kind, ir::StmtKind::Declare(_))).collect()
}
