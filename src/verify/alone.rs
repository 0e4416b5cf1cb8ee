//! A nest as a function of its own, for when the function around it cannot be run.
//!
//! What the nest finds in registers becomes parameters, and local objects from before it become
//! globals. The registers that it leaves for later code are stored where the world notes them.

use std::collections::BTreeSet;

use motzkin_ir::{
    Block, Expr, Liveness, Place, Program, Replacement, Scalar, Stmt, StmtKind, VarId, VarKind,
};

use super::world::export_address;

/// The program in which the replacement's function is only its fragments.
pub(super) fn alone(program: &Program, replacement: &Replacement) -> Program {
    let mut program = program.clone();
    let function = &mut program.functions[replacement.function];
    let last = *replacement.fragments.end();
    let live = Liveness::of(function, &|id| id == last).after(last).unwrap_or_default();
    let mut body = find(&function.body, replacement).expect("a replacement has its fragments");

    let (mut used, mut assigned, mut declared) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for stmt in &body {
        stmt.visit(&mut |stmt| {
            if let StmtKind::Declare(var) = stmt.kind {
                declared.insert(var);
            }
            assigned.extend(stmt.target());
            stmt.exprs()
                .into_iter()
                .for_each(|expr| expr.visit_vars(&mut |var| _ = used.insert(var)));
        });
    }
    let mut parameters = Vec::new();
    for &var in (&used | &assigned).difference(&declared) {
        let variable = &mut function.variables[var];
        match variable.kind {
            VarKind::Register => parameters.push(var),
            VarKind::Local { bytes } => {
                // No argument can point to it, and `restrict` keeps invented ones from doing so.
                variable.kind = VarKind::Global { identity: u32::MAX - var.raw(), bytes };
                variable.restrict = true;
            }
            VarKind::Global { .. } => {}
        }
    }
    // Pitches are invented for the last integers, and come last among the source's own.
    parameters.sort_by_key(|var| function.parameters.contains(var));

    let export = |&var: &VarId| {
        let place = Place::Memory(Expr::int(export_address(var) as i64).cast(Scalar::Pointer));
        Stmt::from(StmtKind::Assign(place, Expr::var(var, function.variables[var].ty)))
    };
    body.extend(
        parameters.iter().filter(|var| assigned.contains(var) && live.contains(var)).map(export),
    );
    (function.parameters, function.result, function.body) = (parameters, None, body);
    program
}

fn find(block: &[Stmt], replacement: &Replacement) -> Option<Block> {
    let position = |id| {
        block.iter().position(|stmt| matches!(&stmt.kind, StmtKind::Fragment(it) if it.id == id))
    };
    match position(*replacement.fragments.start()).zip(position(*replacement.fragments.end())) {
        Some((first, last)) => Some(block[first..=last].to_vec()),
        None => block.iter().flat_map(Stmt::blocks).find_map(|inner| find(inner, replacement)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Options, c, find_regions, rewrite,
        verify::{Trials, compare},
    };

    #[test]
    fn a_lost_value_of_a_register_shows() {
        let source = b"void show(int, double *); void f(int n, double a[n][n]) {
          int j; double sums[64];
          show(0, sums);
          for (j = 0; j < n; j++) for (int i = 0; i < n; i++) sums[j] += a[i][j];
          show(j, sums);
        }";
        let unit = c::read("f.c".as_ref(), source, &c::Options::self_contained()).unwrap();
        let mut region = find_regions(unit.program()).remove(0).1.unwrap();
        let verdict = |region: &_| {
            let options = Options { always: true, ..Options::default() };
            let new = rewrite(region, &options).unwrap().replacement;
            compare(&alone(unit.program(), &new), new.function, &[new], &Trials::default())
        };
        assert!(verdict(&region).unwrap().n_new[0] > 0);
        region.epilogue.clear();
        assert!(verdict(&region).unwrap_err().to_string().contains("`j` gets"));
    }
}
