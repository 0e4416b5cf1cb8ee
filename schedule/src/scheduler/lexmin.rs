//! The lexicographic dual simplex method, for constraints that are found one at a time.
//!
//! The state is a simplicial cone, `apex + Σ λⱼ·edgeⱼ` with `λ ≥ 0`, that holds all solutions.
//! Every edge is lexicographically positive, so the apex is the cone's least point. A constraint
//! that the apex violates replaces one facet, and the apex moves to the least point of the cone
//! that satisfies it. The apex only ever rises, so no cone comes twice and the process ends. An
//! equality also takes the new facet for the whole cone.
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
pub(super) struct Requirement {
    pub terms: Vec<Term>,
    pub constant: Int,
    /// Whether the left side has to be exactly zero.
    pub is_equality: bool,
}

impl Requirement {
    pub fn at_least_zero(terms: Vec<Term>, constant: Int) -> Self {
        Self { terms, constant, is_equality: false }
    }
}

/// A cone that holds all solutions, and whose apex is its least point.
#[derive(Clone, Debug)]
pub(super) struct Relaxation {
    apex: Vec<Int>,
    denominator: Int,
    /// Each is sorted by coordinate, has no zero, and starts with a positive entry.
    edges: Vec<Rc<[Term]>>,
    /// The [`support`] of each edge.
    supports: Vec<u128>,
}

impl Relaxation {
    /// The cone at the origin with the given edges.
    pub fn new(n_coordinates: usize, edges: Vec<Rc<[Term]>>) -> Self {
        let supports = edges.iter().map(|edge| support(edge)).collect();
        Self { apex: vec![Int::ZERO; n_coordinates], denominator: Int::ONE, edges, supports }
    }

    /// The apex, times [`Self::denominator`].
    pub fn apex(&self) -> &[Int] {
        &self.apex
    }

    /// The least positive factor that makes the apex integral.
    pub fn denominator(&self) -> &Int {
        &self.denominator
    }

    /// The left side of the requirement at the apex, times the denominator.
    pub fn slack(&self, requirement: &Requirement) -> Int {
        let start = &requirement.constant * &self.denominator;
        requirement.terms.iter().fold(start, |sum, (at, factor)| &sum + &(factor * &self.apex[*at]))
    }

    /// Pivots on a requirement that the apex violates, and returns the edge along which the apex
    /// has moved. With `None`, the whole cone violates the requirement.
    pub fn enforce(&mut self, violated: &Requirement) -> Option<Rc<[Term]>> {
        let slopes = self.slopes(violated);
        let rising = slopes.iter().filter(|(_, slope)| slope.is_positive());
        let (chosen, rise) = rising.min_by(|(a, a_slope), (b, b_slope)| {
            compare_scaled(&self.edges[*a], b_slope, &self.edges[*b], a_slope)
        })?;
        let pivot = Rc::clone(&self.edges[*chosen]);
        self.move_apex(&pivot, &-self.slack(violated), rise);
        let mut scratch = Vec::new();
        for (edge, slope) in slopes.iter().filter(|(edge, _)| edge != chosen) {
            self.edges[*edge] = combine(&self.edges[*edge], rise, &pivot, &-slope, &mut scratch);
            self.supports[*edge] = support(&self.edges[*edge]);
        }
        if violated.is_equality {
            // All other edges now lie in the hyperplane.
            self.edges.swap_remove(*chosen);
            self.supports.swap_remove(*chosen);
        }
        Some(pivot)
    }

    /// The edges along which the requirement's left side changes, each with its rate.
    fn slopes(&self, requirement: &Requirement) -> Vec<(usize, Int)> {
        let wanted = support(&requirement.terms);
        let mut slopes = Vec::with_capacity(16);
        for (index, _) in self.supports.iter().enumerate().filter(|(_, used)| *used & wanted != 0) {
            let mut slope = Int::ZERO;
            for (at, entry) in self.edges[index].iter().filter(|(at, _)| bit(*at) & wanted != 0) {
                for (_, factor) in requirement.terms.iter().filter(|term| term.0 == *at) {
                    slope += factor * entry;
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

fn bit(coordinate: usize) -> u128 {
    1 << (coordinate % 128)
}

/// A superset of the coordinates in use.
fn support(terms: &[Term]) -> u128 {
    terms.iter().fold(0, |support, term| support | bit(term.0))
}

/// Removes and returns the first term of `a·left + b·right`, which may be zero.
#[inline]
fn next_sum(left: &mut &[Term], a: &Int, right: &mut &[Term], b: &Int) -> Option<Term> {
    let order = match (left.first(), right.first()) {
        (Some(left), Some(right)) => left.0.cmp(&right.0),
        (Some(_), None) => Ordering::Less,
        (None, _) => Ordering::Greater,
    };
    let scaled = |terms: &mut &[Term], factor: &Int| {
        terms.split_off_first().map(|(at, entry)| (*at, entry * factor))
    };
    match order {
        Ordering::Less => scaled(left, a),
        Ordering::Greater => scaled(right, b),
        Ordering::Equal => {
            scaled(left, a).zip(scaled(right, b)).map(|((at, x), (_, y))| (at, x + y))
        }
    }
}

/// Compares `a·left` with `b·right` lexicographically.
fn compare_scaled(mut left: &[Term], a: &Int, mut right: &[Term], b: &Int) -> Ordering {
    let b = -b;
    let mut difference = core::iter::from_fn(|| next_sum(&mut left, a, &mut right, &b));
    difference
        .find(|(_, entry)| !entry.is_zero())
        .map_or(Ordering::Equal, |(_, entry)| entry.cmp(&Int::ZERO))
}

/// The primitive vector along `a·left + b·right`.
fn combine(
    mut left: &[Term],
    a: &Int,
    mut right: &[Term],
    b: &Int,
    terms: &mut Vec<Term>,
) -> Rc<[Term]> {
    terms.reserve(left.len() + right.len());
    while let Some(term) = next_sum(&mut left, a, &mut right, b) {
        if !term.1.is_zero() {
            terms.push(term);
        }
    }
    let divisor = content(terms.iter().map(|(_, entry)| entry));
    if divisor > Int::ONE {
        terms.iter_mut().for_each(|(_, entry)| *entry = entry.div_floor(&divisor));
    }
    terms.drain(..).collect()
}
