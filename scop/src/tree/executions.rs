//! Trees in which an extension adds one instance at several times.
//!
//! An *execution* is a pair `[instance -> time]`, where the time is that at which an extension adds
//! the instance, and is `[]` for an instance of the domain. Each execution runs once, so a tree of
//! executions has a [`Timeline`](super::Timeline) even where the tree of instances has none.

use alloc::vec;

use motzkin_presburger::{Budget, Result, UnionMap, UnionPwMultiAff, UnionSet};

use super::{Node, Schedule};

impl Schedule {
    /// The same order on pairs `[instance -> time]`, of which an extension adds each only once, and
    /// the map from those pairs to their instances.
    pub fn of_executions<'b>(
        &self,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<(Self, UnionMap)> {
        Budget::with(budget, |budget| {
            let domain = UnionMap::from_domain(&self.domain).wrap();
            let (mut root, mut known) = (self.root.clone(), Executions::default());
            known.include(&domain, budget)?;
            let mut pending = vec![&mut root];
            while let Some(node) = pending.pop() {
                budget.charge(known.spaces.n_members() as u64)?;
                known.rewrite(node, budget)?;
                pending.extend(node.children_mut());
            }
            Ok((Self { domain, root }, known.spaces.unwrap().domain_map()))
        })
    }
}

/// The spaces of the executions that have been met on the way down.
#[derive(Default)]
struct Executions {
    spaces: UnionSet,
    /// From each to its instance.
    instance: UnionPwMultiAff,
}

impl Executions {
    fn include(&mut self, executions: &UnionSet, budget: &Budget) -> Result<()> {
        self.spaces = self.spaces.union(executions)?.universe();
        let instance = self.spaces.unwrap().domain_map();
        self.instance = UnionPwMultiAff::from_union_map(&instance, budget)?;
        Ok(())
    }

    fn of(&self, instances: &UnionSet) -> Result<UnionSet> {
        Ok(self.spaces.unwrap().intersect_domain(instances)?.wrap())
    }

    /// Makes one node speak of executions.
    fn rewrite(&mut self, node: &mut Node, budget: &Budget) -> Result<()> {
        match node {
            Node::Leaf | Node::Context(..) | Node::Guard(..) | Node::Mark(..) => {}
            Node::Band(band, _) => {
                for member in &mut band.members {
                    member.function = member.function.pullback(&self.instance)?;
                }
            }
            Node::Sequence(children) | Node::Set(children) => {
                for (filter, _) in children {
                    *filter = self.of(filter)?;
                }
            }
            Node::Filter(filter, _) => *filter = self.of(filter)?,
            Node::Extension(added, _) => {
                *added = added.reverse().range_map().reverse();
                self.include(&added.range(), budget)?;
            }
            Node::Expansion { contraction, expansion, .. } => {
                let same_time = self.spaces.unwrap().range().universe().identity();
                *expansion = expansion.product(&same_time).intersect_domain(&self.spaces)?;
                *contraction = UnionPwMultiAff::from_union_map(&expansion.reverse(), budget)?;
                self.include(&expansion.range(), budget)?;
            }
        }
        Ok(())
    }
}
