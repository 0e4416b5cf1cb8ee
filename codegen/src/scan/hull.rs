//! Bounds of one loop that covers several pieces.

use alloc::vec::Vec;

use motzkin_presburger::Int;

use super::{Bounds, Scan};
use crate::affine::{Form, Level};
use crate::piece::{Piece, Row, forms};

/// How many pairs of bounds are tried for a proof that a loop has one iteration.
const MAX_PINNING_PAIRS: usize = 4;

/// Pieces with the same bounds on the current counter.
pub(super) struct Class<'p> {
    /// Positions in the list of pieces.
    pub members: Vec<usize>,
    pub bounds: Vec<&'p Form>,
    /// The pending rows that all members have.
    pub given: Vec<&'p Form>,
}

/// The lower or the upper bound of a loop: all of `rows`, and all rows of one of the
/// `alternatives` if there are any.
#[derive(Default)]
pub(super) struct Side {
    pub rows: Vec<Form>,
    pub alternatives: Vec<Vec<Form>>,
}

/// Bounds that every instance of some pieces meets.
pub(super) struct Hull {
    pub lower: Side,
    pub upper: Side,
}

impl<'p> Class<'p> {
    /// The classes of `pieces` at `level`, in the order of their first members.
    pub fn partition(pieces: &'p [Piece], level: Level) -> Vec<Self> {
        let mut order: Vec<usize> = (0..pieces.len()).collect();
        let compare = |a: &usize, b: &usize| pieces[*a].bounds(level).cmp(pieces[*b].bounds(level));
        order.sort_by(compare);
        let class = |members: &[usize]| {
            let (first, others) = (&pieces[members[0]], &members[1..]);
            let is_shared = |row: &&Form| {
                others.iter().all(|&other| states(&pieces[other].pending, row).is_some())
            };
            let given = forms(&first.pending).filter(is_shared).collect();
            Self { members: members.to_vec(), bounds: first.bounds(level).collect(), given }
        };
        let mut classes: Vec<Self> =
            order.chunk_by(|a, b| compare(a, b).is_eq()).map(class).collect();
        classes.sort_by_key(|class| class.members[0]);
        classes
    }

    /// The counter's value, if the bounds fix it to a constant.
    pub fn fixed_value(&self) -> Option<&'p Int> {
        let [a, b] = self.bounds[..] else { return None };
        (a.terms().len() == 1 && a.is_negative_of(b)).then_some(if a.is_lower() {
            &b.constant
        } else {
            &a.constant
        })
    }

    fn side(&self, is_lower: bool) -> impl Iterator<Item = &'p Form> + Clone {
        self.bounds.iter().copied().filter(move |row| row.is_lower() == is_lower)
    }
}

/// The one of `rows` that subsumes `form`, if there is one.
fn states<'r>(rows: &'r [Row], form: &Form) -> Option<&'r Row> {
    rows.iter().find(|row| row.form.subsumes(form))
}

impl Hull {
    /// The rows that hold throughout the loop.
    pub fn rows(&self) -> impl Iterator<Item = &Form> + Clone {
        self.lower.rows.iter().chain(&self.upper.rows)
    }

    /// The pairs of a lower and an upper bound among those rows.
    pub fn pairs(&self) -> impl Iterator<Item = (&Form, &Form)> {
        self.lower
            .rows
            .iter()
            .flat_map(|lower| self.upper.rows.iter().map(move |upper| (lower, upper)))
    }
}

impl Scan<'_> {
    /// Bounds on the counter of `level` for all `pieces`. Some may be redundant.
    pub(super) fn hull(&self, pieces: &[Piece], level: Level) -> Hull {
        let first = pieces[0].bounds(level);
        if pieces[1..].iter().all(|piece| piece.bounds(level).eq(first.clone())) {
            let (lower, upper) = first.cloned().partition(Form::is_lower);
            let side = |rows| Side { rows, alternatives: Vec::new() };
            return Hull { lower: side(lower), upper: side(upper) };
        }
        let classes = Class::partition(pieces, level);
        Hull { lower: self.shared_side(&classes, true), upper: self.shared_side(&classes, false) }
    }

    /// The bounds of one class that hold for all. Failing those, or to be tight, the loosest of each
    /// class's own.
    fn shared_side(&self, classes: &[Class], is_lower: bool) -> Side {
        let mut candidates: Vec<&Form> =
            classes.iter().flat_map(|class| class.side(is_lower)).collect();
        candidates.sort();
        candidates.dedup();
        let mut rows: Vec<Form> = Vec::new();
        for candidate in candidates {
            let is_new = !rows.last().is_some_and(|row| row.subsumes(candidate));
            if is_new && classes.iter().all(|class| self.class_implies(class, candidate)) {
                rows.push(candidate.clone());
            }
        }
        let has_shared = rows.iter().any(|row| !row.is_huge());
        if has_shared && self.bounds == Bounds::Short {
            return Side { rows, alternatives: Vec::new() };
        }
        let mut kept: Vec<(&Class, Vec<Form>)> = Vec::new();
        for class in classes {
            // A bound that is a constant away from a shared one saves too little.
            let is_own = |row: &&Form| {
                !rows.iter().any(|it| it == *row || (has_shared && it.is_parallel(row)))
            };
            let mut own: Vec<Form> = class.side(is_lower).filter(is_own).cloned().collect();
            if own.is_empty() {
                return Side { rows, alternatives: Vec::new() };
            }
            self.prune_side(&mut own, |_| class.given.clone());
            let covers =
                |rows: &[Form], class| rows.iter().all(|row| self.class_implies(class, row));
            if !kept.iter().any(|(_, rows)| covers(rows, class)) {
                kept.push((class, own));
            }
        }
        Side { rows, alternatives: kept.into_iter().map(|(_, rows)| rows).collect() }
    }

    fn class_implies(&self, class: &Class, row: &Form) -> bool {
        class.bounds.iter().any(|own| own.subsumes(row))
            || self.context.implies_given(class.bounds.iter().chain(&class.given).copied(), row)
    }

    /// Removes and returns redundant bounds. One that no piece requires need only be redundant where some piece
    /// has instances.
    pub(super) fn prune_hull(&self, hull: &mut Hull, pieces: &[Piece], level: Level) -> Vec<Form> {
        let shared = |is_usable: &dyn Fn(&Row) -> bool| -> Vec<&Form> {
            let is_shared = |form: &&Form| {
                pieces.iter().all(|piece| states(&piece.pending, form).is_some_and(is_usable))
            };
            forms(&pieces[0].pending).filter(is_shared).collect()
        };
        let given = |form: &Form| {
            let is_required =
                |piece: &Piece| piece.own.iter().any(|row| row.is_required() && row.form == *form);
            if pieces.iter().any(is_required) {
                shared(&|row| row.is_enforced_from(level + 1))
            } else {
                shared(&|_| true)
            }
        };
        let mut redundant = self.prune_side(&mut hull.lower.rows, given);
        redundant.extend(self.prune_side(&mut hull.upper.rows, given));
        redundant
    }

    /// Removes and returns each of some bounds on one side that the others imply, where what is `given` for it
    /// holds. The longest go first, and one always stays.
    pub(super) fn prune_side<'g>(
        &self,
        rows: &mut Vec<Form>,
        given: impl Fn(&Form) -> Vec<&'g Form>,
    ) -> Vec<Form> {
        let mut redundant = Vec::new();
        if rows.len() < 2 {
            return redundant;
        }
        rows.sort_by_cached_key(|row| (row.is_huge(), row.length()));
        for i in (0..rows.len()).rev() {
            let violated = rows[i].complement();
            let others =
                rows[..i].iter().chain(&rows[i + 1..]).map(|other| other.resolve(&violated));
            if rows.len() > 1
                && self.context.refutes(others.chain(given(&rows[i]).into_iter().cloned()))
            {
                redundant.push(rows.remove(i));
            }
        }
        redundant
    }

    /// A bound of a pruned hull whose limit is the only value that the counter can take.
    pub(super) fn pinning_bound<'h>(&self, hull: &'h Hull, pieces: &[Piece]) -> Option<&'h Form> {
        let is_single = |(lower, upper): &(&Form, &Form)| {
            let has_successor = lower.resolve(&upper.for_successor());
            let is_refuted = |piece: &Piece| {
                self.context.refutes(forms(&piece.pending).chain([&has_successor]).cloned())
            };
            !has_successor.is_constant() && pieces.iter().all(is_refuted)
        };
        hull.pairs().take(MAX_PINNING_PAIRS).find(is_single).map(simpler)
    }
}

/// The one of two bounds whose limit is shorter to write.
pub(super) fn simpler<'f>((lower, upper): (&'f Form, &'f Form)) -> &'f Form {
    let cost = |row: &Form| (row.last().is_some_and(|(_, a)| !a.abs().is_one()), row.length());
    if cost(lower) < cost(upper) { lower } else { upper }
}
