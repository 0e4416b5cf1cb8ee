//! Globals as parameters. The loop program does not hold their first values, so a module that
//! kept them itself would start from wrong ones.

use alloc::{collections::BTreeMap, vec::Vec};

use motzkin_ir::{Expr, Function, Program, Scalar, StmtKind, VarId, VarKind, Variable};

use crate::{Origin, callees, statements};

/// Global variables by their identities, which are in the order of their declarations.
type Globals = BTreeMap<u32, Variable>;

/// Gives each function the address of each global that it or a callee names, and returns those
/// parameters for each function.
pub(crate) fn pass_as_parameters(program: &mut Program) -> Vec<Vec<Origin>> {
    let needs = needs(program);
    for (function, own) in program.functions.iter_mut().zip(&needs) {
        let mut parameters: BTreeMap<u32, Expr> = BTreeMap::new();
        for (&identity, global) in own {
            let var = function.variables.push(Variable::register(&*global.name, Scalar::Pointer));
            function.parameters.push(var);
            parameters.insert(identity, Expr::var(var, Scalar::Pointer));
        }
        let Function { body, variables, .. } = function;
        for stmt in body {
            stmt.rewrite(&mut |expr| {
                let identity = identity(&variables[expr.as_var()?])?;
                Some(Expr { span: expr.span, ..parameters[&identity].clone() })
            });
            stmt.visit_mut(&mut |stmt| {
                if let StmtKind::Call { function, arguments, .. } = &mut stmt.kind {
                    arguments
                        .extend(needs[function.index()].keys().map(|it| parameters[it].clone()));
                }
            });
        }
        for var in (0..variables.len()).map(VarId::new) {
            if identity(&variables[var]).is_some() {
                variables[var].kind = VarKind::Register;
            }
        }
    }
    let origin = |global: &Variable| match global.kind {
        VarKind::Global { bytes, .. } => Origin::Global { bytes },
        _ => unreachable!("only globals are needed"),
    };
    needs.iter().map(|own| own.values().map(origin).collect()).collect()
}

/// The globals that each function names, itself or through calls.
fn needs(program: &Program) -> Vec<Globals> {
    let mut needs: Vec<Globals> = program.functions.iter().map(named).collect();
    let mut callers = alloc::vec![Vec::new(); needs.len()];
    for (caller, function) in program.functions.iter().enumerate() {
        callees(function).into_iter().for_each(|callee| callers[callee.index()].push(caller));
    }
    let mut waiting: Vec<usize> = (0..needs.len()).rev().collect();
    while let Some(callee) = waiting.pop() {
        let passed = needs[callee].clone();
        for &caller in &callers[callee] {
            let n_before = needs[caller].len();
            needs[caller].extend(passed.clone());
            waiting.extend((needs[caller].len() > n_before).then_some(caller));
        }
    }
    needs
}

fn named(function: &Function) -> Globals {
    let mut globals = Globals::new();
    for expr in statements(function).into_iter().flat_map(|stmt| stmt.exprs()) {
        expr.visit_vars(&mut |var| {
            let variable = &function.variables[var];
            globals.extend(identity(variable).map(|identity| (identity, variable.clone())));
        });
    }
    globals
}

fn identity(variable: &Variable) -> Option<u32> {
    match variable.kind {
        VarKind::Global { identity, .. } => Some(identity),
        _ => None,
    }
}
