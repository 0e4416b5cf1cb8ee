//! A convex part of one statement's instances, in terms of the loop counters.
//!
//! The instances are in one-to-one correspondence with the values of the counters that satisfy the
//! piece's *required* rows and its strides. Its other rows are consequences of those, found by
//! projection: they bound the outer loops, and no code needs to test them.

mod draft;
mod lattice;
mod shadow;

use alloc::{sync::Arc, vec::Vec};

use motzkin_presburger::{Int, Tuple};

use crate::affine::{Context, Form, Level, Var};

pub(crate) use draft::Draft;

/// See the module's text. The scan moves rows from `inner` through `own` to `pending`, and drops
/// them once the enclosing code implies them.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub origin: Arc<Origin>,
    /// The rows of the levels around the current one that the enclosing code may not imply.
    pub pending: Vec<Row>,
    /// The rows of the current level, sorted.
    pub own: Vec<Row>,
    /// The rows of the levels still to come, outermost last.
    pub inner: Vec<Row>,
    /// At most one for each level still to come, outermost last.
    pub strides: Vec<Stride>,
    /// The coordinates of the instance, then the values of the origin's `floors`.
    pub values: Vec<Form>,
}

/// What stays the same while a piece is scanned.
#[derive(Debug)]
pub(crate) struct Origin {
    pub statement: Tuple,
    /// The number of the leaf of the schedule tree that the instances reach.
    pub leaf: usize,
    /// The innermost level. Those below the leaf's scan instances that the schedule does not order.
    pub last_level: Level,
    /// The instance's coordinates, as the local variables in which `floors` are written.
    pub dims: Vec<Form>,
    /// The divisions that occur in the domain and the schedule.
    pub floors: Vec<Var>,
}

/// An inequality that a piece's instances satisfy.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub form: Form,
    /// For a consequence, a level such that it follows from the required rows of that level and of
    /// those inside it. `None` marks a required row.
    pub support: Option<Level>,
}

/// The counter of `level` is congruent to `offset`, a form in outer variables.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stride {
    pub level: Level,
    pub modulus: Int,
    pub offset: Form,
}

impl Row {
    pub fn required(form: Form) -> Self {
        Self { form, support: None }
    }

    pub fn is_required(&self) -> bool {
        self.support.is_none()
    }

    /// Whether the row follows from what code at `level` and inside it will enforce.
    pub fn is_enforced_from(&self, level: Level) -> bool {
        self.support.is_some_and(|support| support >= level)
    }
}

/// The forms of `rows`.
pub(crate) fn forms<'a>(
    rows: impl IntoIterator<Item = &'a Row, IntoIter: Clone>,
) -> impl Iterator<Item = &'a Form> + Clone {
    rows.into_iter().map(|row| &row.form)
}

/// The forms of the required ones of `rows`.
pub(crate) fn required(rows: &[Row]) -> impl Iterator<Item = &Form> + Clone {
    forms(rows.iter().filter(|row| row.is_required()))
}

impl Piece {
    /// Makes `level` the current one.
    pub fn enter(&mut self, level: Level) {
        let first = self.inner.partition_point(|row| row.form.level() > level);
        self.own.extend(self.inner.drain(first..));
        self.sort_own();
    }

    /// The current level's lower and upper bounds on its counter.
    pub fn bounds(&self, level: Level) -> impl Iterator<Item = &Form> + Clone {
        forms(&self.own).filter(move |form| form.bounds_counter(level))
    }

    /// All that is known of the current level and those around it.
    pub fn known(&self) -> impl Iterator<Item = &Form> + Clone {
        forms(&self.own).chain(forms(&self.pending))
    }

    /// Leaves the current level, once `context` holds what its code enforces.
    pub fn settle(&mut self, context: &Context) {
        self.pending.retain(|row| !context.states(&row.form));
        for row in self.own.drain(..) {
            if !context.implies(&row.form) {
                add_row(&mut self.pending, row);
            }
        }
    }

    /// The piece with `value` in place of the current counter, unless that leaves it plainly empty.
    pub fn substituted(self, level: Level, value: &Form) -> Option<Self> {
        self.rewritten(level, |form| form.substitute(&Var::counter(level), value))
    }

    /// The piece with its value for each division up to `level` that `context` fixes.
    pub fn simplified(self, level: Level, context: &Context) -> Option<Self> {
        self.rewritten(level, |form| context.simplify(form, level))
    }

    /// Applies `change`, which tells whether it did anything, from the current `level` inward.
    fn rewritten(mut self, level: Level, change: impl Fn(&mut Form) -> bool) -> Option<Self> {
        let mut is_changed = false;
        for row in self.own.iter_mut().chain(&mut self.inner) {
            if change(&mut row.form) {
                is_changed = true;
                row.form = core::mem::take(&mut row.form).tightened();
                if row.form.is_constant() && row.form.constant.is_negative() {
                    return None;
                }
            }
        }
        let offsets = self.strides.iter_mut().map(|stride| &mut stride.offset);
        for form in self.values.iter_mut().chain(offsets) {
            change(form);
        }
        if is_changed {
            self.inner.sort_by_key(|row| core::cmp::Reverse(row.form.level()));
            self.enter(level);
            self.own.retain(|row| !row.form.is_constant());
        }
        Some(self)
    }

    /// Whether the two pieces have the same loops from the current level inward.
    pub fn is_twin(&self, other: &Self) -> bool {
        let (a, b) = (&self.origin, &other.origin);
        (&a.statement, a.leaf, a.last_level, &a.floors)
            == (&b.statement, b.leaf, b.last_level, &b.floors)
            && self.strides == other.strides
            && required(&self.own).eq(required(&other.own))
            && required(&self.inner).count() == required(&other.inner).count()
            && required(&self.inner).all(|row| required(&other.inner).any(|twin| twin == row))
    }

    /// The part that satisfies `cut`, a row of `level` or an outer one, unless it is found empty.
    pub fn restricted(&self, cut: &Form, level: Level, context: &Context) -> Option<Self> {
        if context.excludes(&[cut].into_iter().chain(self.known()).cloned().collect::<Vec<_>>()) {
            return None;
        }
        let mut part = self.clone();
        if cut.level() < level {
            add_row(&mut part.pending, Row::required(cut.clone()));
            return Some(part);
        }
        let opposite = self.bounds(level).filter(|bound| bound.is_lower() != cut.is_lower());
        for form in opposite.map(|bound| bound.resolve(cut)) {
            if !context.implies(&form) {
                add_row(&mut part.pending, Row { form, support: Some(level) });
            }
        }
        add_row(&mut part.own, Row::required(cut.clone()));
        part.sort_own();
        Some(part)
    }

    /// Removes and returns the stride of `level`.
    pub fn take_stride(&mut self, level: Level) -> Option<Stride> {
        self.strides.pop_if(|stride| stride.level == level)
    }

    fn sort_own(&mut self) {
        self.own.sort_by(|a, b| a.form.cmp(&b.form));
    }
}

/// Adds `row` to `rows`, keeping only the tightest of parallel rows of one kind.
fn add_row(rows: &mut Vec<Row>, row: Row) {
    let covers = |a: &Row, b: &Row| {
        a.form.subsumes(&b.form)
            && match (a.support, b.support) {
                (None, None) => true,
                (Some(a), Some(b)) => a >= b,
                _ => false,
            }
    };
    if !rows.iter().any(|other| covers(other, &row)) {
        rows.retain(|other| !covers(&row, other));
        rows.push(row);
    }
}
