//! Declares each register at the top of the innermost block that holds all its mentions.
//!
//! SSA values are set before they are read, and a phi is also set before its loop, so no value is
//! lost between one run of that block and the next. A region then holds a declaration only if it
//! holds the whole life of the register.

use index_vec::{IndexVec, index_vec};
use motzkin_ir::{Block, StmtKind, VarId, Variables};

pub(super) fn declare(body: &mut Block, variables: &Variables) {
    let mut survey =
        Survey { parents: Vec::new(), registers: index_vec![Register::default(); variables.len()] };
    survey.block(body, 0);
    let mut declared = vec![Vec::new(); survey.parents.len()];
    for (var, register) in survey.registers.iter_enumerated() {
        if let Register { home: Some(home), is_set: true, is_declared: false } = register {
            declared[*home].push(var);
        }
    }
    insert(body, &mut declared.into_iter());
}

#[derive(Clone, Default)]
struct Register {
    /// The innermost block around its mentions so far.
    home: Option<usize>,
    is_set: bool,
    is_declared: bool,
}

struct Survey {
    /// For each block, in the order in which they open, the one around it.
    parents: Vec<usize>,
    registers: IndexVec<VarId, Register>,
}

impl Survey {
    fn block(&mut self, block: &Block, parent: usize) {
        let own = self.parents.len();
        self.parents.push(parent);
        for stmt in block {
            match &stmt.kind {
                StmtKind::Declare(var) => self.registers[*var].is_declared = true,
                StmtKind::Fragment(fragment) => {
                    fragment.exports.iter().for_each(|var| self.mention(*var, own))
                }
                _ => {}
            }
            if let Some(var) = stmt.target() {
                self.registers[var].is_set = true;
                self.mention(var, own);
            }
            stmt.exprs()
                .into_iter()
                .for_each(|expr| expr.visit_vars(&mut |var| self.mention(var, own)));
            stmt.blocks().into_iter().for_each(|inner| self.block(inner, own));
        }
    }

    fn mention(&mut self, var: VarId, mut block: usize) {
        let home = self.registers[var].home.get_or_insert(block);
        while *home != block {
            let later = if *home > block { &mut *home } else { &mut block };
            *later = self.parents[*later];
        }
    }
}

fn insert(block: &mut Block, declared: &mut impl Iterator<Item = Vec<VarId>>) {
    let own = declared.next().unwrap_or_default();
    block.iter_mut().flat_map(|stmt| stmt.blocks_mut()).for_each(|inner| insert(inner, declared));
    block.splice(..0, own.into_iter().map(|var| StmtKind::Declare(var).into()));
}
