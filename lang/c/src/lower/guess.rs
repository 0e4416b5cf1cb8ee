//! Calls through pointers, as calls to the functions that they may well reach.
//!
//! `p(x)` becomes `if (p == f) f(x); else if (p == g) g(x); else` something opaque. That is right
//! whatever the guesses. The last arm is a cold path, which the run-time check rules out.

use hashbrown::HashSet;
use motzkin_ir::{self as ir, Block, Compare, Scalar, StmtKind, VarKind, Variables};

use super::{Callee, Lowering, Result, record::Passing, unsupported};
use crate::{
    preprocess::Text,
    scope::DeclId,
    syntax::{CALL_THROUGH_POINTER, Expr, Tree},
    token::Symbol,
};

/// The most guesses for one call. Each gets new code of its own.
const MAX_GUESSES: usize = 4;

/// The functions so far that a pointer may be guessed to lead to.
///
/// A guess makes the compiler keep its function, so that must need nothing that may not be linked.
pub(super) struct Guesses<'a> {
    tree: &'a Tree,
    text: &'a Text,
    pointed_to: HashSet<Symbol>,
    /// For each function that has been translated, whether it and its callees have nothing opaque,
    /// and use no variable of another file.
    is_clear: Vec<bool>,
    /// The clear ones whose addresses are taken.
    targets: Vec<(DeclId, Callee)>,
}

impl<'a> Guesses<'a> {
    pub fn new(tree: &'a Tree, text: &'a Text) -> Self {
        let pointed_to = tree.pointed_to.iter().copied().collect();
        Self { tree, text, pointed_to, is_clear: Vec::new(), targets: Vec::new() }
    }

    /// Notes the next function, which is a `callee` if it can be inlined.
    pub fn note(
        &mut self,
        id: DeclId,
        callee: Option<&Callee>,
        variables: &Variables,
        body: &[ir::Stmt],
    ) {
        if self.pointed_to.is_empty() {
            return;
        }
        let declarations = &self.tree.names.declarations;
        let has = |id: DeclId, word| declarations[id].has_specifier(word, &self.text.tokens);
        let is_foreign = |it: &ir::Variable| matches!(it.kind, VarKind::Global { identity, .. } if has(DeclId::from_raw(identity), "extern"));
        let is_unclear = &mut |stmt: &ir::Stmt| match &stmt.kind {
            StmtKind::Call { function, .. } => self.is_clear.get(function.index()) != Some(&true),
            kind => matches!(kind, StmtKind::Opaque(_)),
        };
        // An inline definition leaves the function itself to another file.
        let is_clear = (has(id, "static") || !has(id, "inline"))
            && !variables.iter().any(is_foreign)
            && !body.iter().any(|stmt| stmt.any(is_unclear));
        self.is_clear.push(is_clear);
        let target =
            callee.filter(|_| is_clear && self.pointed_to.contains(&declarations[id].name));
        self.targets.extend(target.map(|callee| (id, callee.clone())));
    }
}

impl Lowering<'_> {
    /// Translates a call through a pointer, and returns any value.
    #[inline(never)]
    pub(super) fn call_through(
        &mut self,
        expr: &Expr,
        pointer: &Expr,
        arguments: &[Expr],
        out: &mut Block,
    ) -> Result<Option<ir::Expr>> {
        self.guessed(expr, pointer, arguments, out)
            .map_or_else(|| unsupported(CALL_THROUGH_POINTER, &expr.tokens), Ok)
    }

    fn guessed(
        &mut self,
        expr: &Expr,
        pointer: &Expr,
        arguments: &[Expr],
        out: &mut Block,
    ) -> Option<Option<ir::Expr>> {
        let scalars = arguments.iter().map(|it| it.ty.scalar().ok().map(Passing::Scalar));
        let (parameters, result) = (scalars.collect::<Option<Vec<_>>>()?, expr.ty.scalar().ok());
        let fits = |(_, callee): &&(DeclId, Callee)| {
            callee.parameters == parameters && callee.result == result.map(Passing::Scalar)
        };
        let guesses = self.guesses;
        let targets: Vec<_> = guesses.targets.iter().filter(fits).take(MAX_GUESSES + 1).collect();
        if !(1..=MAX_GUESSES).contains(&targets.len()) {
            return None;
        }

        let pointer = self.value(pointer, out).ok()?;
        let arguments = self.arguments(arguments, &parameters, out).ok()?;
        let register = result.map(|ty| self.temporary("result", ty.into(), &expr.tokens, out));
        let span = self.span(&expr.tokens);
        let only = |kind| vec![ir::Stmt { kind, span }];
        let mut unknown = self.opaque(CALL_THROUGH_POINTER, &expr.tokens);
        unknown.mentions.extend(register);
        let mut rest = only(StmtKind::Opaque(unknown));
        for (declaration, callee) in targets.into_iter().rev() {
            let address = ir::Expr::var(self.variable(*declaration), Scalar::Pointer);
            let test = ir::Expr { span, ..pointer.clone().compare(Compare::Eq, address) };
            let (function, arguments) = (callee.id, arguments.clone());
            let call = only(StmtKind::Call { result: register, function, arguments });
            rest = only(StmtKind::If(test, call, rest));
        }
        out.append(&mut rest);
        Some(register.zip(result).map(|(register, ty)| ir::Expr::var(register, ty)))
    }
}
