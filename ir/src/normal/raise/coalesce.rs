//! Gives two registers one name if one is copied to the other and neither is set while the other is
//! live (Chaitin, 1982). The guard of a rotated loop then starts an accumulator alike in both arms,
//! and that moves out in front of it.

use alloc::{collections::BTreeMap, vec::Vec};

use crate::{
    Expr, Live, Place, Stmt, StmtKind, VarId,
    normal::{Changes, Node, Normal, Role, sweep},
};

pub(super) fn coalesce(normal: &mut Normal, live_out: &Live) {
    let mut graph = Graph::default();
    // The registers that are live before or after the run keep their names.
    let mut pinned = live_out.clone();
    graph.block(&normal.body, &mut pinned);
    pinned.extend(live_out);
    let mut names: BTreeMap<VarId, VarId> = BTreeMap::new();
    let name = |names: &BTreeMap<VarId, VarId>, var| *names.get(&var).unwrap_or(&var);
    for (a, b) in core::mem::take(&mut graph.copies) {
        let (a, b) = (name(&names, a), name(&names, b));
        let (kept, lost) = if pinned.contains(&b) { (b, a) } else { (a, b) };
        let is_free = |var| {
            normal.changes.role(var) == Role::Assigned && !graph.in_irregular_loops.contains(&var)
        };
        if a != b && is_free(a) && is_free(b) && !pinned.contains(&lost) && !graph.interfere(a, b) {
            graph.merge(kept, lost);
            names.values_mut().filter(|it| **it == lost).for_each(|it| *it = kept);
            names.extend([(lost, kept), (kept, kept)]);
        }
    }
    let mut declared = Live::new();
    rename(&mut normal.body, &names, &mut declared, &normal.changes);
    let declare = |var| Node::Simple(StmtKind::Declare(var).into());
    normal.body.splice(..0, declared.into_iter().map(declare));
}

#[derive(Default)]
struct Graph {
    /// For each register, those that it cannot share a name with.
    neighbours: BTreeMap<VarId, Live>,
    /// The target and the source of each.
    copies: Vec<(VarId, VarId)>,
    /// The registers that occur where nothing is renamed.
    in_irregular_loops: Live,
}

impl Graph {
    /// Adds what `nodes` do, and turns the registers that are `live` after them into those before.
    fn block(&mut self, nodes: &[Node], live: &mut Live) {
        for node in nodes.iter().rev() {
            match node {
                Node::If(_, then, otherwise, _) => {
                    self.block(then, &mut live.clone());
                    self.block(otherwise, &mut live.clone());
                }
                Node::Counted(counted) => {
                    self.block(&counted.body, &mut (&*live | &sweep::exposed(&counted.body)))
                }
                Node::Irregular(..) => {
                    node.visit_stmts(&mut |stmt| self.in_irregular_loops.extend(stmt.target()));
                    node.visit_exprs(&mut |part| self.in_irregular_loops.extend(part.as_var()));
                }
                Node::Simple(_) => {
                    if let Some((&Place::Var(var), value)) = node.assignment() {
                        self.copies.extend(value.as_var().map(|source| (var, source)));
                        for &other in live.iter().filter(|it| Some(**it) != value.as_var()) {
                            self.neighbours.entry(var).or_default().insert(other);
                        }
                    }
                }
            }
            sweep::step_back_over(core::slice::from_ref(node), live);
        }
    }

    fn interfere(&self, a: VarId, b: VarId) -> bool {
        let lists = |a, b| self.neighbours.get(&a).is_some_and(|it| it.contains(&b));
        lists(a, b) || lists(b, a)
    }

    fn merge(&mut self, kept: VarId, lost: VarId) {
        let inherited = self.neighbours.remove(&lost).unwrap_or_default();
        self.neighbours.entry(kept).or_default().extend(inherited);
        for others in self.neighbours.values_mut().filter(|it| it.contains(&lost)) {
            others.insert(kept);
        }
    }
}

/// Renames, and drops the copies that this makes idle. Takes out the declarations of the registers
/// that share a name, and notes in `declared` the names that had one.
fn rename(
    nodes: &mut Vec<Node>,
    names: &BTreeMap<VarId, VarId>,
    declared: &mut Live,
    changes: &Changes,
) {
    let renamed = &mut |part: &Expr| {
        Some(Expr { span: part.span, ..Expr::var(*names.get(&part.as_var()?)?, part.ty) })
    };
    for mut node in core::mem::take(nodes) {
        node.blocks_mut().into_iter().for_each(|inner| rename(inner, names, declared, changes));
        match &mut node {
            Node::Simple(Stmt { kind: StmtKind::Declare(var), .. }) if names.contains_key(var) => {
                declared.extend((names[var] == *var).then_some(*var));
                continue;
            }
            Node::Simple(stmt) => {
                stmt.rewrite(renamed);
                if let StmtKind::Assign(Place::Var(var), value) = &mut stmt.kind {
                    *var = *names.get(var).unwrap_or(var);
                    if value.as_var() == Some(*var) {
                        continue;
                    }
                }
            }
            Node::If(condition, then, otherwise, _) => {
                condition.rewrite(renamed);
                while let Some(common) = take_common(condition, then, otherwise, changes) {
                    nodes.push(common);
                }
            }
            Node::Counted(_) | Node::Irregular(..) => {}
        }
        nodes.push(node);
    }
}

/// Takes from both arms an assignment to a register that each could begin with.
fn take_common(
    condition: &Expr,
    then: &mut Vec<Node>,
    otherwise: &mut Vec<Node>,
    changes: &Changes,
) -> Option<Node> {
    let is_declaration =
        |node: &Node| matches!(node, Node::Simple(Stmt { kind: StmtKind::Declare(_), .. }));
    let at = otherwise.iter().position(|node| !is_declaration(node))?;
    let common = &otherwise[at];
    let (&Place::Var(var), value) = common.assignment()? else { return None };
    let position = then.iter().position(|it| it.assignment() == common.assignment())?;
    let stands_between = |node: &Node| {
        node.n_reads(var) > 0
            || changes.disturbs(node, value)
            || changes.disturbs(node, &Expr::var(var, value.ty))
    };
    if condition.mentions(var)
        || then[..position].iter().chain(&otherwise[..at]).any(stands_between)
    {
        return None;
    }
    then.remove(position);
    Some(otherwise.remove(at))
}
