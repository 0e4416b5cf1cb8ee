//! Calls to the library, to functions of the file, and to those of linked files.

use motzkin_ir::{self as ir, Block, FunctionId, MathCall, StmtKind};

use super::{Lowering, Result, record::Passing, unsupported};
use crate::{
    library,
    syntax::{Expr, ExprKind, STRING},
    token::Symbol,
};

/// A function whose body a call surely runs.
#[derive(Clone, Debug)]
pub(crate) struct Callee {
    pub id: FunctionId,
    pub parameters: Vec<Passing>,
    pub result: Option<Passing>,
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

    /// Translates a call, and returns any value; for a structure, its address.
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        name: Symbol,
        arguments: &[Expr],
        out: &mut Block,
    ) -> Result<Option<ir::Expr>> {
        let (text, result) = (self.plain_name(name), self.passing(expr));
        if let Some((number, parameters)) = library::signature(&text)
            && !self.is_users(name)
            && result == Some(Passing::Scalar(number.scalar()))
            && parameters.len() == arguments.len()
        {
            let types: Vec<_> = parameters.iter().map(|it| Passing::Scalar(it.scalar())).collect();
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
        // Such a call as a rule reports an error, which says more than that a string has no model.
        if arguments.iter().any(is_string) {
            return unsupported(
                format!("a call to `{text}`, which is given {STRING}"),
                &expr.tokens,
            );
        }
        let mut arguments = self.arguments(arguments, &callee.parameters, out)?;
        let (register, value) = match result {
            Some(Passing::Scalar(scalar)) => {
                let register = self.temporary(&text, scalar.into(), &expr.tokens, out);
                (Some(register), Some(ir::Expr::var(register, scalar)))
            }
            Some(Passing::Parts(_)) => {
                let object = self.fresh_object(&text, expr, out)?;
                arguments.push(object.clone());
                (None, Some(object))
            }
            None => (None, None),
        };
        let call = StmtKind::Call { result: register, function: callee.id, arguments };
        self.push(out, call, &expr.tokens);
        Ok(value)
    }

    fn passing(&self, expr: &Expr) -> Option<Passing> {
        Passing::of(&expr.ty, &self.tree.names.records)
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

    pub(super) fn arguments(
        &mut self,
        arguments: &[Expr],
        passings: &[Passing],
        out: &mut Block,
    ) -> Result<Vec<ir::Expr>> {
        let mut values = Vec::new();
        for (argument, passing) in arguments.iter().zip(passings) {
            match passing {
                &Passing::Scalar(scalar) => values.push(self.value(argument, out)?.cast(scalar)),
                Passing::Parts(parts)
                    if *parts == self.parts(&argument.ty, &argument.tokens)? =>
                {
                    let object = self.whole(argument, out)?;
                    values.extend(parts.iter().map(|part| part.load_from(&object)));
                }
                Passing::Parts(_) => {
                    return unsupported("an argument of another type", &argument.tokens);
                }
            }
        }
        Ok(values)
    }
}

fn is_string(argument: &Expr) -> bool {
    match &argument.kind {
        ExprKind::Cast(operand) => is_string(operand),
        kind => matches!(kind, ExprKind::Opaque(STRING, _)),
    }
}
