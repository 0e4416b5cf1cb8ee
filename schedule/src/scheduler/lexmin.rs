//! The lexicographic dual simplex method, for constraints that are found one at a time.
//!
//! The state is a simplicial cone, `apex + Σ λⱼ·edgeⱼ` with `λ ≥ 0`, that holds all solutions.
//! Every edge is lexicographically positive, so the apex is the cone's least point. A constraint
//! that the apex violates replaces one facet, and the apex moves to the least point of the cone
//! that satisfies it. The apex only ever rises, so no cone comes twice and the process ends.
//!
//! No constraint is stored. The caller looks for one that is violated, which for a schedule is
//! cheap, and most of the constraints that exist are never written down. Edges are sparse and
//! shared between copies, so a copy for a branch of a search costs little.

use alloc::{rc::Rc, vec, vec::Vec};
use core::cmp::Ordering;

use motzkin_presburger::Int;

use super::linear::content;

/// A coordinate and its coefficient.
pub(super) type Term = (usize, Int);

/// `Σ coefficient·x[coordinate] + constant ≥ 0`. A coordinate may occur several times.
#[derive(Clone, Debug)]
pub(super) struct Inequality {
    pub terms: Vec<Term>,
    pub constant: Int,
}

/// A cone that holds all solutions, and whose apex is its least point.
#[derive(Clone, Debug)]
pub(super) struct Relaxation {
    apex: Vec<Int>,
    denominator: Int,
    /// Each is sorted by coordinate, has no zero, and starts with a positive entry.
    edges: Vec<Rc<[Term]>>,
}

impl Relaxation {
    /// The cone at the origin with the given edges.
    pub fn new(n_coordinates: usize, edges: Vec<Rc<[Term]>>) -> Self {
        Self { apex: vec![Int::ZERO; n_coordinates], denominator: Int::ONE, edges }
    }

    /// The apex, times [`Self::denominator`].
    pub fn apex(&self) -> &[Int] {
        &self.apex
    }

    /// The least positive factor that makes the apex integral.
    pub fn denominator(&self) -> &Int {
        &self.denominator
    }

    /// The left side of the inequality at the apex, times the denominator.
    pub fn slack(&self, inequality: &Inequality) -> Int {
        let start = &inequality.constant * &self.denominator;
        inequality.terms.iter().fold(start, |sum, (at, factor)| &sum + &(factor * &self.apex[*at]))
    }

    /// Pivots on an inequality that the apex violates. Returns false if the whole cone does.
    pub fn enforce(&mut self, violated: &Inequality) -> bool {
        let slopes = self.slopes(violated);
        let rising = slopes.iter().filter(|(_, slope)| slope.is_positive());
        let Some((chosen, rise)) = rising.min_by(|(a, a_slope), (b, b_slope)| {
            compare_scaled(&self.edges[*a], b_slope, &self.edges[*b], a_slope)
        }) else {
            return false;
        };
        let pivot = Rc::clone(&self.edges[*chosen]);
        self.move_apex(&pivot, &-self.slack(violated), rise);
        for (edge, slope) in slopes.iter().filter(|(edge, _)| edge != chosen) {
            self.edges[*edge] = combine(&self.edges[*edge], rise, &pivot, &-slope);
        }
        true
    }

    /// The edges along which the inequality's left side changes, each with its rate.
    fn slopes(&self, inequality: &Inequality) -> Vec<(usize, Int)> {
        let mut dense: Vec<Option<Int>> = vec![None; self.apex.len()];
        for (at, factor) in &inequality.terms {
            dense[*at] =
                Some(dense[*at].as_ref().map_or_else(|| factor.clone(), |sum| sum + factor));
        }
        let mut slopes = Vec::new();
        for (index, edge) in self.edges.iter().enumerate() {
            let mut slope = Int::ZERO;
            for (at, entry) in edge.iter() {
                if let Some(factor) = &dense[*at] {
                    slope = &slope + &(factor * entry);
                }
            }
            if !slope.is_zero() {
                slopes.push((index, slope));
            }
        }
        slopes
    }

    /// Adds `edge · deficit / rise` to the numerators of the apex.
    fn move_apex(&mut self, edge: &[Term], deficit: &Int, rise: &Int) {
        if *rise != Int::ONE {
            self.apex.iter_mut().for_each(|entry| *entry = &*entry * rise);
            self.denominator = &self.denominator * rise;
        }
        for (at, entry) in edge {
            self.apex[*at] = &self.apex[*at] + &(entry * deficit);
        }
        let divisor = content(core::iter::once(&self.denominator).chain(&self.apex));
        if divisor != Int::ONE {
            self.apex.iter_mut().for_each(|entry| *entry = entry.div_floor(&divisor));
            self.denominator = self.denominator.div_floor(&divisor);
        }
    }
}

/// The non-zero entries of `a·left + b·right`, in order.
fn merged<'a>(
    mut left: &'a [Term],
    a: &'a Int,
    mut right: &'a [Term],
    b: &'a Int,
) -> impl Iterator<Item = Term> + 'a {
    let entries = core::iter::from_fn(move || {
        let at = left.first().into_iter().chain(right.first()).map(|term| term.0).min()?;
        let mut sum = Int::ZERO;
        for (terms, factor) in [(&mut left, a), (&mut right, b)] {
            if let Some(((_, entry), rest)) = terms.split_first().filter(|(term, _)| term.0 == at) {
                sum = &sum + &(entry * factor);
                *terms = rest;
            }
        }
        Some((at, sum))
    });
    entries.filter(|(_, entry)| !entry.is_zero())
}

/// Compares `a·left` with `b·right` lexicographically.
fn compare_scaled(left: &[Term], a: &Int, right: &[Term], b: &Int) -> Ordering {
    merged(left, a, right, &-b).next().map_or(Ordering::Equal, |(_, entry)| entry.cmp(&Int::ZERO))
}

/// The primitive vector along `a·left + b·right`.
fn combine(left: &[Term], a: &Int, right: &[Term], b: &Int) -> Rc<[Term]> {
    let mut terms = Vec::with_capacity(left.len() + right.len());
    terms.extend(merged(left, a, right, b));
    let divisor = content(terms.iter().map(|(_, entry)| entry));
    if divisor > Int::ONE {
        terms.iter_mut().for_each(|(_, entry)| *entry = entry.div_floor(&divisor));
    }
    terms.into()
}
