//! Calls to the library, to functions of the file, and to those of linked files.

use motzkin_ir::{self as ir, Block, FunctionId, MathCall, Scalar, StmtKind};

use super::{Lowering, Result, unsupported};
use crate::{
    library,
    syntax::{Expr, ExprKind},
    token::Symbol,
};

/// A function whose body a call surely runs.
#[derive(Clone, Debug)]
pub(crate) struct Callee {
    pub id: FunctionId,
    pub parameters: Vec<Scalar>,
    pub result: Option<Scalar>,
}

impl Lowering<'_> {
    /// Translates a call whose value is not used.
    #[inline(never)]
    pub(super) fn call_for_effect(
        &mut self,
        expr: &Expr,
        name: Symbol,
        arguments: &[Expr],
        out: &mut Block,
    ) -> Result<()> {
        let text = self.plain_name(name);
        if !self.is_users(name) && self.fill(expr, &text, arguments, out)? {
            return Ok(());
        }
        self.call(expr, name, arguments, out).map(drop)
    }

    /// Translates a call, and returns any value.
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        name: Symbol,
        arguments: &[Expr],
        out: &mut Block,
    ) -> Result<Option<ir::Expr>> {
        let (text, result) = (self.plain_name(name), expr.ty.scalar().ok());
        if let Some((number, parameters)) = library::signature(&text)
            && !self.is_users(name)
            && result == Some(number.scalar())
            && parameters.len() == arguments.len()
        {
            let types: Vec<_> = parameters.iter().map(|it| it.scalar()).collect();
            let arguments = self.arguments(arguments, &types, out)?;
            let call = Box::new(MathCall { name: text, arguments });
            return Ok(Some(ir::Expr::new(ir::ExprKind::Math(call), number.scalar())));
        }

        let fits = |it: &&Callee| it.parameters.len() == arguments.len() && it.result == result;
        let Some(callee) = self.callees.get(&name).filter(fits) else {
            let has_state = !self.is_users(name) && library::has_state(&text);
            let remark = if has_state { ", which has side effects" } else { "" };
            return unsupported(format!("a call to `{text}`{remark}"), &expr.tokens);
        };
        let arguments = self.arguments(arguments, &callee.parameters, out)?;
        let register = result.map(|scalar| self.temporary(&text, scalar.into(), &expr.tokens, out));
        let call = StmtKind::Call { result: register, function: callee.id, arguments };
        self.push(out, call, &expr.tokens);
        Ok(register.zip(result).map(|(register, scalar)| ir::Expr::var(register, scalar)))
    }

    /// Whether an expression ends with a call that never returns.
    pub(super) fn is_fatal(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Comma(_, last) | ExprKind::Cast(last) => self.is_fatal(last),
            &ExprKind::Call(name, _) => {
                self.tree.fatal.contains(&name)
                    || (!self.is_users(name) && library::is_fatal(&self.plain_name(name)))
            }
            _ => false,
        }
    }

    /// The name of a function, without the prefix of a builtin.
    fn plain_name(&self, name: Symbol) -> String {
        let text = self.text.symbols.text(name);
        text.strip_prefix("__builtin_").unwrap_or(&text).to_owned()
    }

    /// Whether the file defines the function, or may under other options.
    fn is_users(&self, name: Symbol) -> bool {
        self.tree.defined.contains(&name) || self.text.trace.doubtful.contains(&name)
    }

    fn arguments(
        &mut self,
        arguments: &[Expr],
        types: &[Scalar],
        out: &mut Block,
    ) -> Result<Vec<ir::Expr>> {
        let typed = arguments.iter().zip(types);
        typed.map(|(argument, &ty)| Ok(self.value(argument, out)?.cast(ty))).collect()
    }
}
