//! Comparing the times of two instances, one level of their placements at a time.

use core::cmp::Ordering;

use motzkin_presburger::{Aff, Map};
use motzkin_scop::tree::Step;

/// How the first of two instances stands to the second at one level.
#[derive(Clone, Copy)]
pub(crate) enum Gap<'a> {
    /// The same for all instances.
    Fixed(Ordering),
    /// In different children of a set, so that neither comes first.
    Unordered,
    /// As the value of the first function stands to that of the second.
    Varying(&'a Aff, &'a Aff),
}

impl<'a> Gap<'a> {
    pub fn between(first: &'a Step, second: &'a Step) -> Self {
        match (first, second) {
            (Step::Sequence(a), Step::Sequence(b)) => Self::Fixed(a.cmp(b)),
            (Step::Set(a), Step::Set(b)) if a != b => Self::Unordered,
            (Step::Value(a, _), Step::Value(b, _)) => {
                match a.as_constant().and_then(|a| Some((a, b.as_constant()?))) {
                    Some((a, b)) => Self::Fixed(a.cmp(&b)),
                    None => Self::Varying(a, b),
                }
            }
            _ => Self::Fixed(Ordering::Equal),
        }
    }

    /// Whether no two instances pass this level together.
    pub fn separates(self) -> bool {
        !matches!(self, Self::Fixed(Ordering::Equal) | Self::Varying(..))
    }

    /// Whether some pair may stand in this order.
    pub fn allows(self, order: Ordering) -> bool {
        match self {
            Self::Fixed(fixed) => fixed == order,
            Self::Unordered => false,
            Self::Varying(..) => true,
        }
    }

    /// The pairs that stand in this order. The instances are the leading dimensions of each side.
    pub fn select(self, pairs: &Map, order: Ordering) -> Map {
        match self {
            Self::Varying(first, second) => pairs.order_by(first, order, second),
            _ if self.allows(order) => pairs.clone(),
            _ => Map::empty(pairs.space().clone()),
        }
    }
}

/// The gaps down to the first that separates all instances, or to the end of the shorter way.
pub(crate) fn gaps<'a>(first: &'a [Step], second: &'a [Step]) -> impl Iterator<Item = Gap<'a>> {
    let mut is_separated = false;
    first.iter().zip(second).map_while(move |(first, second)| {
        let gap = (!is_separated).then(|| Gap::between(first, second))?;
        is_separated = gap.separates();
        Some(gap)
    })
}

/// The pairs that stand in `order` lexicographically, and those that no level orders.
pub(crate) fn split<'a>(
    pairs: Map,
    gaps: impl Iterator<Item = Gap<'a>>,
    order: Ordering,
) -> motzkin_presburger::Result<(Map, Map)> {
    let (mut ordered, mut tied) = (Map::empty(pairs.space().clone()), pairs);
    for gap in gaps {
        if tied.is_obviously_empty() || matches!(gap, Gap::Unordered) {
            break;
        }
        if gap.allows(order) {
            ordered = ordered.union(&gap.select(&tied, order))?;
        }
        tied = gap.select(&tied, Ordering::Equal);
    }
    Ok((ordered, tied))
}
