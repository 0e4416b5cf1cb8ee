//! Structures that only bundle arguments.
//!
//! Safe Rust cannot hand over a pointer inside untyped memory, and JavaScript would have to know
//! C's layout. So a structure with pointers, if it is only read, is passed member by member.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use motzkin_ir::{Expr, ExprKind, Function, Scalar, Span, VarId, Variable};

use crate::{Origin, statements};

/// The members that are read, by offset and type, each with the first place that reads it.
type Members = BTreeMap<(i64, Scalar), Span>;

/// Puts its members in place of each such parameter, and returns what the parameters stand for.
pub(crate) fn spread(function: &mut Function) -> Vec<Origin> {
    let mut origins = Vec::new();
    for (argument, record) in core::mem::take(&mut function.parameters).into_iter().enumerate() {
        let Some(members) = members(function, record) else {
            function.parameters.push(record);
            origins.push(Origin::Argument(argument));
            continue;
        };
        let mut registers = BTreeMap::new();
        for ((offset, ty), span) in members {
            let name = format!("{}_{}", function.variables[record].name, offset.unsigned_abs());
            let var = function.variables.push(Variable::register(name, ty));
            function.parameters.push(var);
            origins.push(Origin::Member { argument, offset, span });
            registers.insert((offset, ty), Expr::var(var, ty));
        }
        for stmt in &mut function.body {
            stmt.rewrite(&mut |expr| {
                let (member, span) = member_read(expr, record)?;
                Some(Expr { span, ..registers[&member].clone() })
            });
        }
    }
    origins
}

/// The words of the text that reads a member, joined.
pub(crate) fn name(text: &str) -> Option<String> {
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    Some(Vec::from_iter(words).join("_")).filter(|name| !name.is_empty())
}

/// The members, if `record` serves only to read them and one is a pointer.
fn members(function: &Function, record: VarId) -> Option<Members> {
    let (mut members, mut n_other_uses) = (Members::new(), 0);
    for stmt in statements(function) {
        n_other_uses += i64::from(stmt.target() == Some(record));
        for expr in stmt.exprs() {
            expr.visit(&mut |part| {
                n_other_uses += i64::from(part.as_var() == Some(record));
                if let Some((member, span)) = member_read(part, record) {
                    members.entry(member).or_insert(span);
                    n_other_uses -= 1;
                }
            });
        }
    }
    let has_pointer = members.keys().any(|&(_, ty)| ty == Scalar::Pointer);
    (n_other_uses == 0 && has_pointer).then_some(members)
}

fn member_read(expr: &Expr, record: VarId) -> Option<((i64, Scalar), Span)> {
    let ExprKind::Load(address) = &expr.kind else { return None };
    Some(((constant_offset(address, record)?, expr.ty.scalar), expr.span))
}

fn constant_offset(address: &Expr, record: VarId) -> Option<i64> {
    let ExprKind::Address(address) = &address.kind else {
        return (address.as_var() == Some(record)).then_some(0);
    };
    let start = constant_offset(&address.base, record)?.checked_add(address.offset)?;
    address.subscripts.iter().try_fold(start, |sum, subscript| {
        sum.checked_add((subscript.index.fold()? * subscript.stride.fold()?).try_into().ok()?)
    })
}
