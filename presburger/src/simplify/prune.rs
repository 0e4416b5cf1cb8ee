//! Dropping the constraints of a conjunction that a context and its other constraints imply.
//!
//! This is the heart of the gist, of the removal of redundancies, and of subtraction.

use smallvec::{SmallVec, smallvec};

use crate::conjunction::{Conjunction, Definitions};
use crate::row::{Mask, Row, SHARED_BIT, mask_of};
use crate::solve::Tableau;
use crate::{Budget, Result};

/// The number of rows in doubt from which one tableau is cheaper than a search for each.
const TABLEAU_QUESTIONS: usize = 3;

/// The rows for each column beyond which most are redundant, so that guessed points show nothing.
const MAX_ROWS_FOR_GUESSES: usize = 6;

/// One flag for each of a list of rows.
pub(super) type Flags = SmallVec<[bool; 48]>;

/// A context, and the constraints to prune over its columns.
pub(super) struct Setting {
    pub context: Conjunction,
    pub rows: Conjunction,
}

impl Setting {
    /// Brings `part` into `context`.
    pub fn new(context: &Conjunction, part: &Conjunction, definitions: &Definitions) -> Self {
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

/// How hard to look for a proof that a row is implied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proof {
    /// The simplex alone, which is enough for all but the effects of rounding.
    Rational,
    Integer,
}

/// A subset of the constraints that says the same in each of `settings`, which hold the same
/// constraints in different contexts. No member of it is easily seen to follow from the others in
/// all of them.
pub(super) fn needed(settings: &[Setting], budget: &Budget) -> Result<Needed> {
    let inequalities = needed_inequalities(settings, Proof::Integer, budget)?;
    let n_halves = 2 * settings[0].rows.equalities.len();
    let trial = |Setting { context, rows }: &Setting| {
        let mut system = context.clone();
        system.inequalities.extend(selected(&rows.inequalities, &inequalities).cloned());
        let first = system.inequalities.len();
        system.inequalities.extend(rows.half_spaces().take(n_halves));
        Trial::new(system, first, Proof::Integer)
    };
    let halves = prune(settings.iter().filter_map(trial), n_halves, budget)?;
    Ok(Needed { halves, inequalities })
}

/// Which inequalities are needed, given all the equalities.
pub(super) fn needed_inequalities(
    settings: &[Setting],
    proof: Proof,
    budget: &Budget,
) -> Result<Flags> {
    let trial = |Setting { context, rows }: &Setting| {
        Trial::new(
            context.with_rows(&rows.equalities, &rows.inequalities),
            context.inequalities.len(),
            proof,
        )
    };
    prune(settings.iter().filter_map(trial), settings[0].rows.inequalities.len(), budget)
}

/// The rows whose flag is set.
pub(super) fn selected<'a>(rows: &'a [Row], flags: &'a [bool]) -> impl Iterator<Item = &'a Row> {
    rows.iter().zip(flags).filter_map(|(row, &is_set)| is_set.then_some(row))
}

fn prune(trials: impl Iterator<Item = Trial>, n_rows: usize, budget: &Budget) -> Result<Flags> {
    let mut is_needed: Flags = smallvec![true; n_rows];
    if n_rows == 0 {
        return Ok(is_needed);
    }
    let mut trials: SmallVec<[Trial; 1]> = trials.collect();
    let mut open: SmallVec<[usize; 32]> = SmallVec::new();
    for (index, is_needed) in is_needed.iter_mut().enumerate() {
        *is_needed = !trials.iter().all(|trial| trial.is_obviously_implied(index));
        if *is_needed {
            open.push(index);
        } else {
            trials.iter_mut().try_for_each(|trial| trial.remove(index, budget))?;
        }
    }
    trials.iter_mut().for_each(Trial::count_bounds);
    open.retain(|&mut index| !trials.iter_mut().any(|trial| trial.is_obviously_needed(index)));
    // Of two rows that imply each other, the simpler one should stay.
    open.sort_by_key(|&index| core::cmp::Reverse(trials[0].candidate(index).support()));
    let wants_tableau = open.len() >= TABLEAU_QUESTIONS;
    'rows: for index in open {
        for trial in &mut trials {
            if !trial.is_implied(index, wants_tableau, budget)? {
                continue 'rows;
            }
        }
        is_needed[index] = false;
        trials.iter_mut().try_for_each(|trial| trial.remove(index, budget))?;
    }
    Ok(is_needed)
}

/// A system whose inequalities from `first` on are candidates for removal.
struct Trial {
    system: Conjunction,
    first: usize,
    proof: Proof,
    /// The columns that have two or more lower bounds, and two or more upper bounds.
    crowded: [Mask; 2],
    /// The inequalities, in order, if there are enough questions to pay for it.
    tableau: Option<Tableau>,
}

impl Trial {
    /// `None` if the equalities have no solution, so that everything is implied.
    fn new(mut system: Conjunction, first: usize, proof: Proof) -> Option<Self> {
        system.make_echelon()?;
        system.inequalities.iter_mut().for_each(Row::tighten);
        Some(Self { system, first, proof, crowded: [0; 2], tableau: None })
    }

    fn candidate(&self, index: usize) -> &Row {
        &self.system.inequalities[self.first + index]
    }

    fn is_obviously_implied(&self, index: usize) -> bool {
        let row = self.candidate(index);
        if row.is_constant() {
            return row.constant_sign() >= 0;
        }
        let earlier = &self.system.inequalities[..self.first + index];
        earlier.iter().any(|other| other.is_parallel(row) && other.compare_constants(row).is_le())
    }

    fn is_obviously_needed(&mut self, index: usize) -> bool {
        let row = self.candidate(index);
        // A row that is the only bound of a column on its side is all that stops that column.
        row.positive() & !self.crowded[0] != 0
            || row.negative() & !self.crowded[1] != 0
            || self.system.inequalities.len() <= MAX_ROWS_FOR_GUESSES * self.system.n_columns()
                && self.violating(index, |system| system.obviously_admits(&[]))
    }

    fn is_implied(&mut self, index: usize, wants_tableau: bool, budget: &Budget) -> Result<bool> {
        if wants_tableau && self.tableau.is_none() {
            let system = &self.system;
            self.tableau =
                Some(Tableau::from_inequalities(system.n_columns(), &system.inequalities, budget)?);
        }
        if let Some(tableau) = self.tableau.as_mut().filter(|tableau| !tableau.is_empty()) {
            let is_redundant = tableau.is_redundant(self.first + index, budget)?;
            if is_redundant || self.proof == Proof::Rational {
                return Ok(is_redundant);
            }
            if self.system.n_locals == 0 {
                return self.violating(index, |system| system.is_refuted_by_elimination(budget));
            }
        }
        self.violating(index, |system| system.is_refuted(budget))
    }

    /// Asks `question` of the system with the candidate `index` negated.
    fn violating<R>(&mut self, index: usize, question: impl FnOnce(&Conjunction) -> R) -> R {
        let violation = self.candidate(index).complement();
        let row = core::mem::replace(&mut self.system.inequalities[self.first + index], violation);
        let answer = question(&self.system);
        self.system.inequalities[self.first + index] = row;
        answer
    }

    fn remove(&mut self, index: usize, budget: &Budget) -> Result<()> {
        self.system.inequalities[self.first + index] = Row::ZERO;
        if let Some(tableau) = &mut self.tableau
            && (tableau.is_empty() || !tableau.remove(self.first + index, budget)?)
        {
            self.tableau = None;
        }
        Ok(())
    }

    fn count_bounds(&mut self) {
        let mut seen = [mask_of(SHARED_BIT); 2];
        for row in &self.system.inequalities {
            for (side, columns) in [row.positive(), row.negative()].into_iter().enumerate() {
                self.crowded[side] |= seen[side] & columns;
                seen[side] |= columns;
            }
        }
    }
}
