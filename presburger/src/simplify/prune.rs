//! Dropping the constraints of a conjunction that a context and its other constraints imply.
//!
//! This is the heart of the gist, of the removal of redundancies, and of subtraction.

use smallvec::{SmallVec, smallvec};

use crate::conjunction::{Conjunction, Verdict};
use crate::row::{Mask, Row, SHARED_BIT, mask_of};
use crate::{Budget, Result};

/// One flag for each of a list of rows.
pub(super) type Flags = SmallVec<[bool; 48]>;

/// A context, and the constraints to prune over its columns.
pub(super) struct Setting {
    pub context: Conjunction,
    pub rows: Conjunction,
}

impl Setting {
    /// Brings `part` into `context`.
    pub fn new(
        context: &Conjunction,
        part: &Conjunction,
        definitions: &crate::conjunction::Definitions,
    ) -> Self {
        let mut context = context.clone();
        let rows = context.import(part, definitions);
        Self { context, rows }
    }

    /// Whether some point of the context satisfies the constraints.
    pub fn is_satisfiable(&self, budget: &Budget) -> Result<bool> {
        let both = self.context.with_rows(&self.rows.equalities, &self.rows.inequalities);
        both.normalised().map_or(Ok(false), |both| Ok(!both.is_empty(budget)?))
    }
}

/// Which constraints are needed.
pub(super) struct Needed {
    /// Two flags for each equality `e`: for `e ≥ 0` and for `−e ≥ 0`.
    pub halves: Flags,
    pub inequalities: Flags,
}

/// A subset of the constraints that says the same in each of `settings`, which hold the same
/// constraints in different contexts. No member of it is easily seen to follow from the others in
/// all of them.
pub(super) fn needed(settings: &[Setting], budget: &Budget) -> Result<Needed> {
    let inequalities = needed_inequalities(settings, budget)?;
    if settings[0].rows.equalities.is_empty() {
        return Ok(Needed { halves: Flags::new(), inequalities });
    }
    let trial = |Setting { context, rows }: &Setting| {
        let mut system = context.clone();
        system.inequalities.extend(selected(&rows.inequalities, &inequalities).cloned());
        let first = system.inequalities.len();
        system.inequalities.extend(rows.half_spaces().take(2 * rows.equalities.len()));
        Trial::new(system, first)
    };
    let halves = prune(
        settings.iter().filter_map(trial).collect(),
        2 * settings[0].rows.equalities.len(),
        budget,
    )?;
    Ok(Needed { halves, inequalities })
}

/// Which inequalities are needed, given all the equalities.
pub(super) fn needed_inequalities(settings: &[Setting], budget: &Budget) -> Result<Flags> {
    let n_rows = settings[0].rows.inequalities.len();
    if n_rows == 0 {
        return Ok(Flags::new());
    }
    let trial = |Setting { context, rows }: &Setting| {
        Trial::new(
            context.with_rows(&rows.equalities, &rows.inequalities),
            context.inequalities.len(),
        )
    };
    prune(settings.iter().filter_map(trial).collect(), n_rows, budget)
}

/// The rows whose flag is set.
pub(super) fn selected<'a>(rows: &'a [Row], flags: &'a [bool]) -> impl Iterator<Item = &'a Row> {
    rows.iter().zip(flags).filter_map(|(row, &is_set)| is_set.then_some(row))
}

fn prune(mut trials: SmallVec<[Trial; 1]>, n_rows: usize, budget: &Budget) -> Result<Flags> {
    let mut is_needed: Flags = smallvec![true; n_rows];
    let mut open: SmallVec<[usize; 32]> = SmallVec::new();
    for index in 0..n_rows {
        if trials.iter().all(|trial| trial.is_obviously_implied(index)) {
            is_needed[index] = false;
            trials.iter_mut().for_each(|trial| trial.remove(index));
        } else {
            open.push(index);
        }
    }
    // Of two rows that imply each other, the simpler one should stay.
    if let Some(trial) = trials.first() {
        open.sort_by_key(|&index| core::cmp::Reverse(trial.candidate(index).support()));
    }
    'rows: for index in open {
        for trial in &mut trials {
            if !trial.is_implied(index, budget)? {
                continue 'rows;
            }
        }
        is_needed[index] = false;
        trials.iter_mut().for_each(|trial| trial.remove(index));
    }
    Ok(is_needed)
}

/// A system whose inequalities from `first` on are candidates for removal.
struct Trial {
    system: Conjunction,
    first: usize,
    /// The columns that have two or more lower bounds, and two or more upper bounds.
    crowded: [Mask; 2],
}

impl Trial {
    /// `None` if the equalities have no solution, so that everything is implied.
    fn new(mut system: Conjunction, first: usize) -> Option<Self> {
        if !system.equalities.is_empty() {
            system.make_echelon()?;
        }
        system.inequalities.iter_mut().for_each(Row::tighten);
        let mut trial = Self { system, first, crowded: [0; 2] };
        trial.count_bounds();
        Some(trial)
    }

    fn candidate(&self, index: usize) -> &Row {
        &self.system.inequalities[self.first + index]
    }

    fn is_obviously_implied(&self, index: usize) -> bool {
        let row = self.candidate(index);
        if row.is_constant() {
            return self.system.verdict_on_reduced(row) == Verdict::Always;
        }
        let earlier = &self.system.inequalities[..self.first + index];
        earlier.iter().any(|other| other.is_parallel(row) && other.compare_constants(row).is_le())
    }

    fn is_implied(&mut self, index: usize, budget: &Budget) -> Result<bool> {
        let row = self.candidate(index);
        // A row that is the only bound of a column on its side is all that stops that column.
        if row.positive() & !self.crowded[0] != 0 || row.negative() & !self.crowded[1] != 0 {
            return Ok(false);
        }
        let violation = row.complement();
        let row = core::mem::replace(&mut self.system.inequalities[self.first + index], violation);
        let is_implied = self.system.is_refuted(budget);
        self.system.inequalities[self.first + index] = row;
        is_implied
    }

    fn remove(&mut self, index: usize) {
        self.system.inequalities[self.first + index] = Row::ZERO;
        self.count_bounds();
    }

    fn count_bounds(&mut self) {
        let mut seen = [mask_of(SHARED_BIT); 2];
        self.crowded = [0; 2];
        for row in &self.system.inequalities {
            for (side, columns) in [row.positive(), row.negative()].into_iter().enumerate() {
                self.crowded[side] |= seen[side] & columns;
                seen[side] |= columns;
            }
        }
    }
}
