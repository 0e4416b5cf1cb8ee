//! Which members of two unions an operation combines: those that agree in some of their tuples.

use alloc::vec::Vec;

use smallvec::SmallVec;

use super::{Member, Union};
use crate::{Budget, Result, Space, Tuple, parallel};

/// The number of members on both sides from which sorting is cheaper than comparing all pairs.
const MANY_MEMBERS: usize = 64;

/// The tuples of a member that those of its partners must equal.
type Key<'a> = [Option<&'a Tuple>; 2];

pub(crate) fn input(space: &Space) -> Key<'_> {
    [space.input(), None]
}

pub(crate) fn output(space: &Space) -> Key<'_> {
    [space.output(), None]
}

pub(crate) fn tuples(space: &Space) -> Key<'_> {
    [space.input(), space.output()]
}

impl<T: Member> Union<T> {
    /// The union of what `combine` makes of each own member and each of `other` with an equal key.
    pub(crate) fn paired<U: Member, V: Member>(
        &self,
        own_key: impl Fn(&Space) -> Key<'_>,
        other: &Union<U>,
        other_key: impl Fn(&Space) -> Key<'_>,
        combine: impl Fn(&T, &U) -> Result<V> + Sync,
    ) -> Result<Union<V>> {
        let (left, right) = self.aligned(other);
        let mut pairs = SmallVec::<[(&T, &U); 32]>::new();
        if left.n_members().min(right.n_members()) < MANY_MEMBERS {
            for a in left.iter() {
                let partners = right.iter().filter(|b| own_key(a.space()) == other_key(b.space()));
                pairs.extend(partners.map(|b| (a, b)));
            }
        } else {
            let mut own_keys = left.iter().map(|a| own_key(a.space()));
            let mut other_keys = right.iter().map(|b| other_key(b.space()));
            for (a, b) in equal_keys(&mut own_keys, &mut other_keys) {
                pairs.push((&left.members[a], &right.members[b]));
            }
        }
        let members = parallel::map(&pairs, &Budget::unlimited(), |(a, b), _| combine(a, b))?;
        Ok(Union::from_members(&left.space, members))
    }

    /// The union of what `combine` makes of each own member and each of `other`.
    pub(super) fn crossed<U: Member>(
        &self,
        other: &Self,
        combine: impl Fn(&T, &T) -> U + Sync,
    ) -> Union<U> {
        let all = self.paired(|_| [None; 2], other, |_| [None; 2], |a, b| Ok(combine(a, b)));
        all.expect("no combination fails")
    }
}

/// The pairs of positions at which the two lists have equal keys, in lexicographic order.
fn equal_keys<'a>(
    left: &mut dyn Iterator<Item = Key<'a>>,
    right: &mut dyn Iterator<Item = Key<'a>>,
) -> Vec<(usize, usize)> {
    let mut sorted: Vec<(Key, usize)> = right.zip(0..).collect();
    sorted.sort_unstable();
    let mut pairs = Vec::new();
    for (position, key) in left.enumerate() {
        let rest = &sorted[sorted.partition_point(|(other, _)| *other < key)..];
        let partners = rest.iter().take_while(|(other, _)| *other == key);
        pairs.extend(partners.map(|&(_, partner)| (position, partner)));
    }
    pairs
}
