//! Loops of integer updates, moved in front of the single updates of the same element.
//!
//! A table entry that is the best of a few neighbours and of a long range of terms can gather most
//! of that range before the neighbours are known, but only if the range comes first.

use motzkin_ir::Binary;
use motzkin_presburger::{Budget, Dim, Map, Result, UnionSet};

use crate::{Scop, Statement, StatementId, Update, tree::Node};

impl Scop {
    /// An equivalent model in which each such loop runs first. Sums and products stay as they are,
    /// since they could overflow in another order.
    pub(super) fn with_ranges_first(&self, budget: &Budget) -> Result<Self> {
        let mut scop = self.clone();
        self.commute(&mut scop.schedule.root, 0, budget)?;
        Ok(scop)
    }

    fn commute(&self, node: &mut Node, mut depth: usize, budget: &Budget) -> Result<()> {
        match node {
            Node::Band(band, _) => depth += band.members.len(),
            Node::Sequence(parts) => {
                for mut at in 1..parts.len() {
                    while at > 0
                        && matches!((&parts[at - 1].1, &parts[at].1), (Node::Leaf, Node::Band(..)))
                        && self.commutes([&parts[at - 1].0, &parts[at].0], depth, budget)?
                    {
                        parts.swap(at - 1, at);
                        at -= 1;
                    }
                }
            }
            _ => {}
        }
        node.children_mut().try_for_each(|child| self.commute(child, depth, budget))
    }

    /// Whether, in each iteration of the `depth` loops around them, the two update an integer with
    /// one operator and do not otherwise touch what the other writes.
    fn commutes(&self, filters: [&UnionSet; 2], depth: usize, budget: &Budget) -> Result<bool> {
        let [Some(first), Some(second)] = filters.map(|it| self.sole_update(it)) else {
            return Ok(false);
        };
        let is_exact = !matches!(first.1.operator, Binary::Add | Binary::Mul);
        let arrays = [first, second].map(|(statement, it)| statement.accesses[it.write].array);
        if !is_exact || first.1.operator != second.1.operator || arrays[0] != arrays[1] {
            return Ok(false);
        }
        for ((writer, update), (reader, own)) in [(first, second), (second, first)] {
            let written = self.relation(writer, &writer.accesses[update.write])?;
            let reads = reader.accesses.iter().filter(|it| it.array == arrays[0]);
            for read in reads.filter(|it| !it.is_same_element(&reader.accesses[own.write])) {
                let pairs = written.apply_range(&self.relation(reader, read)?.reverse())?;
                let same = |pairs: Map, dim| pairs.equate(Dim::In(dim), Dim::Out(dim));
                if !(0..depth).fold(pairs, same).is_empty(budget)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// The statement that passes the filter, if there is just one.
    pub(super) fn sole_statement(&self, filter: &UnionSet) -> Option<StatementId> {
        let passes = |id: &StatementId| filter.get(self.statements[*id].domain.space()).is_some();
        let mut passing = self.statements.indices().filter(passes);
        passing.next().filter(|_| passing.next().is_none())
    }

    /// The only statement that passes the filter, if it updates an integer.
    fn sole_update(&self, filter: &UnionSet) -> Option<(&Statement, Update)> {
        let statement = &self.statements[self.sole_statement(filter)?];
        let update = statement.update()?;
        let element = self.arrays[statement.accesses[update.write].array].element;
        element.is_integer().then_some((statement, update))
    }
}
