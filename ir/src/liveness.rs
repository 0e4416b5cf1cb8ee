//! Which registers may be read before they are next set.
//!
//! A path to a read need not take a loop's back edge twice, so one backward pass over a loop gives
//! the registers that are live at its head. A second pass, which knows those, is needed only to
//! record results inside the loop. The cost is thus the size times the depth of nesting. Jumps are
//! treated alike: one pass finds all that is live at any of their targets.

use alloc::collections::{BTreeMap, BTreeSet};

use crate::{FragmentId, Function, Stmt, StmtKind, VarId};

/// A set of variables.
pub type Live = BTreeSet<VarId>;

/// The live registers of one function.
#[derive(Clone, Debug)]
pub struct Liveness {
    after: BTreeMap<FragmentId, Live>,
    observed: Live,
}

impl Liveness {
    /// Analyses a function, and keeps the results for the fragments that `is_wanted`.
    pub fn of(function: &Function, is_wanted: &dyn Fn(FragmentId) -> bool) -> Self {
        let mut pass = Pass::default();
        pass.block(&function.body, &mut Live::new(), &Exits::default());
        pass.is_wanted = Some(is_wanted);
        pass.block(&function.body, &mut Live::new(), &Exits::default());
        let variables = function.variables.iter_enumerated();
        let observed = variables.filter(|(_, variable)| variable.observed).map(|(id, _)| id);
        Self { after: pass.after, observed: observed.collect() }
    }

    /// The registers whose values may be read after a fragment, if its result was kept.
    pub fn after(&self, fragment: FragmentId) -> Option<Live> {
        Some(self.after.get(&fragment)? | &self.observed)
    }
}

/// Turns the registers that are live after `stmt`, which no jump leaves, into those live before.
pub(crate) fn step_back(stmt: &Stmt, live: &mut Live) {
    Pass::default().stmt(stmt, live, &Exits::default());
}

/// What is live where `Break` and `Continue` go.
#[derive(Default)]
struct Exits {
    on_break: Live,
    on_continue: Live,
}

#[derive(Default)]
struct Pass<'a> {
    /// What is live at the target of some jump.
    at_jumps: Live,
    /// Present while results are recorded.
    is_wanted: Option<&'a dyn Fn(FragmentId) -> bool>,
    after: BTreeMap<FragmentId, Live>,
}

impl Pass<'_> {
    fn block(&mut self, block: &[Stmt], live: &mut Live, exits: &Exits) {
        block.iter().rev().for_each(|stmt| self.stmt(stmt, live, exits));
    }

    fn stmt(&mut self, stmt: &Stmt, live: &mut Live, exits: &Exits) {
        match &stmt.kind {
            StmtKind::Declare(var) => _ = live.remove(var),
            StmtKind::If(_, then, otherwise) => {
                let mut other = live.clone();
                self.block(then, live, exits);
                self.block(otherwise, &mut other, exits);
                live.extend(other);
            }
            StmtKind::Loop(source) => {
                let after = live.clone();
                return self.cycle(live, |pass, live| {
                    let mut exits = Exits { on_break: after.clone(), on_continue: Live::new() };
                    pass.block(&source.latch, live, &exits);
                    exits.on_continue = live.clone();
                    pass.block(&source.body, live, &exits);
                    live.extend(&after);
                    source.condition.visit_vars(&mut |var| _ = live.insert(var));
                    pass.block(&source.head, live, &exits);
                });
            }
            StmtKind::Break => live.clone_from(&exits.on_break),
            StmtKind::Continue => live.clone_from(&exits.on_continue),
            StmtKind::Return(_) => live.clear(),
            StmtKind::Fragment(fragment) => {
                live.extend(&fragment.exports);
                if self.is_wanted.is_some_and(|is_wanted| is_wanted(fragment.id)) {
                    self.after.entry(fragment.id).or_default().extend(&*live);
                }
                self.block(&fragment.body, live, exits);
            }
            StmtKind::Opaque(opaque) => {
                live.extend(&opaque.mentions);
                if opaque.jumps {
                    live.extend(&self.at_jumps);
                }
                self.any_order(stmt, live, exits);
                if opaque.jumps {
                    self.at_jumps.extend(&*live);
                }
            }
            StmtKind::For(_) | StmtKind::Scratch(..) => self.any_order(stmt, live, exits),
            _ => _ = stmt.target().map(|var| live.remove(&var)),
        }
        for expr in stmt.exprs() {
            expr.visit_vars(&mut |var| _ = live.insert(var));
        }
    }

    /// Steps back over blocks that run any number of times, in any order.
    fn any_order(&mut self, stmt: &Stmt, live: &mut Live, exits: &Exits) {
        let after = live.clone();
        self.cycle(live, |pass, live| {
            live.extend(&after);
            for block in stmt.blocks() {
                let mut before = live.clone();
                pass.block(block, &mut before, exits);
                live.extend(before);
            }
        });
    }

    /// Sets `live` to what is live at the head of a cycle, given a step back over one turn.
    fn cycle(&mut self, live: &mut Live, turn: impl Fn(&mut Self, &mut Live)) {
        let is_wanted = self.is_wanted.take();
        live.clear();
        turn(self, live);
        self.is_wanted = is_wanted;
        if is_wanted.is_some() {
            turn(self, live);
        }
    }
}
