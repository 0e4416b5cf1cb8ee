//! Running totals that read a value from where it has just been stored.
//!
//! In `x = e; a[i] = x; best = max(best, x)` the scalar binds the recurrence on `best` to the loops
//! that compute `a`. Once the last statement reads `a[i]`, it can run in loops of its own.

use alloc::vec::Vec;

use motzkin_presburger::{Budget, Result};

use crate::{Access, Index, Scop, Statement, StatementId, Storage, tree::Node};

impl Scop {
    /// An equivalent model in which each recurrence on a scalar reads such stored values.
    pub(super) fn with_stores_forwarded(&self, budget: &Budget) -> Result<Self> {
        let mut scop = self.clone();
        let mut pending = alloc::vec![&self.schedule.root];
        while let Some(node) = pending.pop() {
            pending.extend(node.children());
            let Node::Sequence(parts) = node else { continue };
            let leaf = |(filter, child): &(_, Node)| {
                self.sole_statement(filter).filter(|_| matches!(child, Node::Leaf))
            };
            let leaves: Vec<Option<StatementId>> = parts.iter().map(leaf).collect();
            for (at, store) in leaves.iter().enumerate() {
                let Some(store) = store.map(|id| &self.statements[id]) else { continue };
                let Some((from, to)) = self.as_store(store) else { continue };
                let interferes =
                    |it: &Access| it.is_write() && [from.array, to.array].contains(&it.array);
                for id in leaves[at + 1..].iter().map_while(|id| *id) {
                    let reader = &self.statements[id];
                    if reader.accesses.iter().any(interferes) {
                        break;
                    }
                    let Some(tuple) = reader.domain.tuple().filter(|_| self.has_recurrence(reader))
                    else {
                        continue;
                    };
                    if !reader.domain.is_subset(&store.domain.with_tuple(tuple.clone())?, budget)? {
                        continue;
                    }
                    for read in
                        scop.statements[id].accesses.iter_mut().filter(|it| it.array == from.array)
                    {
                        (read.array, read.kind) = (to.array, from.kind);
                        read.subscripts = to.subscripts.clone();
                        for index in &mut read.subscripts {
                            if let Index::Affine(function) = index {
                                *function = function.with_domain_tuple(tuple.clone())?;
                            }
                        }
                    }
                }
            }
        }
        Ok(scop)
    }

    /// The two accesses of `a[…] = x`, where the subscripts are affine.
    fn as_store<'a>(&self, statement: &'a Statement) -> Option<(&'a Access, &'a Access)> {
        let assignment = statement.assignment().filter(|it| it.condition.is_none())?;
        let to = &statement.accesses[assignment.target];
        let from =
            statement.accesses.iter().find(|it| assignment.value.as_var() == Some(it.handle))?;
        let is_affine = to.subscripts.iter().all(|index| matches!(index, Index::Affine(_)));
        (self.is_register(from) && !self.is_register(to) && is_affine).then_some((from, to))
    }

    /// Whether the statement assigns a scalar that it reads, or does so under a condition.
    fn has_recurrence(&self, statement: &Statement) -> bool {
        let accesses = || statement.accesses.iter();
        accesses().filter(|it| it.is_write() && it.subscripts.is_empty()).any(|write| {
            !write.is_certain() || accesses().any(|it| it.is_read() && it.array == write.array)
        })
    }

    fn is_register(&self, access: &Access) -> bool {
        access.subscripts.is_empty()
            && !matches!(self.arrays[access.array].storage, Storage::Memory { .. })
    }
}
