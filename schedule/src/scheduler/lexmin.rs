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
use core::{cmp::Ordering, ops::ControlFlow};

use motzkin_presburger::Int;

use super::linear::content;

/// A coordinate and its coefficient.
pub(super) type Term = (usize, Int);

/// A sparse vector, which copies of a cone share.
pub(super) type Edge = Rc<Vec<Term>>;

/// `Σ coefficient·x[coordinate] + constant ≥ 0`. A coordinate may occur several times.
#[derive(Clone, Debug)]
pub(super) struct Requirement {
    pub terms: Vec<Term>,
    pub constant: Int,
}

impl Requirement {
    pub fn new(terms: Vec<Term>, constant: Int) -> Self {
        Self { terms, constant }
    }
}

/// A cone that holds all solutions, and whose apex is its least point.
#[derive(Clone, Debug)]
pub(super) struct Relaxation {
    apex: Vec<Int>,
    denominator: Int,
    /// Each is sorted by coordinate, has no zero, and starts with a positive entry.
    edges: Vec<Edge>,
    /// The [`support`] of each edge.
    supports: Vec<u128>,
}

impl Relaxation {
    /// The cone at the origin with the given edges.
    pub fn new(n_coordinates: usize, edges: Vec<Edge>) -> Self {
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
    pub fn enforce(&mut self, violated: &Requirement) -> Option<Edge> {
        let slopes = self.slopes(&violated.terms);
        let (chosen, rise) = self.pivot(&slopes)?;
        let edge = Rc::clone(&self.edges[*chosen]);
        self.move_apex(&edge, &-self.slack(violated), rise);
        Some(edge)
    }

    /// Confines the cone to the hyperplane where the sum of `terms` is zero, as it is at the apex.
    /// Tells whether it was not inside already.
    pub fn confine(&mut self, terms: &[Term]) -> bool {
        let mut slopes = self.slopes(terms);
        if slopes.iter().all(|(_, slope)| slope.is_negative()) {
            slopes.iter_mut().for_each(|(_, slope)| *slope = -&*slope);
        }
        let Some(&(chosen, _)) = self.pivot(&slopes) else { return false };
        self.edges.swap_remove(chosen);
        self.supports.swap_remove(chosen);
        true
    }

    /// Pairs of coordinates that pass the test and are equal, but not zero, along every edge. They
    /// form one chain for each class of such coordinates.
    pub fn twins(&self, test: impl Fn(usize) -> bool) -> Vec<(usize, usize)> {
        let mut entries = Vec::new();
        for (index, edge) in self.edges.iter().enumerate() {
            entries.extend(
                edge.iter().filter(|term| test(term.0)).map(|(at, entry)| (*at, (index, entry))),
            );
        }
        entries.sort_by_key(|entry| entry.0);
        let mut columns: Vec<_> = entries.chunk_by(|a, b| a.0 == b.0).collect();
        let compare = |a: &[(usize, (usize, &Int))], b: &[(usize, (usize, &Int))]| {
            a.iter().map(|entry| entry.1).cmp(b.iter().map(|entry| entry.1))
        };
        columns.sort_by(|a, b| compare(a, b));
        let equal = columns.windows(2).filter(|pair| compare(pair[0], pair[1]).is_eq());
        equal.map(|pair| (pair[0][0].0, pair[1][0].0)).collect()
    }

    /// Chooses the rising edge that is least for its slope, and levels all others with it. Being
    /// least, it leaves them lexicographically positive.
    fn pivot<'s>(&mut self, slopes: &'s [(usize, Int)]) -> Option<&'s (usize, Int)> {
        let rising = slopes.iter().filter(|(_, slope)| slope.is_positive());
        let least @ (chosen, rise) = rising.min_by(|(a, a_slope), (b, b_slope)| {
            compare_scaled(&self.edges[*a], b_slope, &self.edges[*b], a_slope)
        })?;

        for (edge, slope) in slopes.iter().filter(|(edge, _)| edge != chosen) {
            self.edges[*edge] = combine(&self.edges[*edge], rise, &self.edges[*chosen], &-slope);
            self.supports[*edge] = support(&self.edges[*edge]);
        }
        Some(least)
    }

    /// The edges along which the sum of `terms` changes, each with its rate.
    fn slopes(&self, terms: &[Term]) -> Vec<(usize, Int)> {
        let wanted = support(terms);
        let mut slopes = Vec::new();
        for (index, used) in
            self.supports.iter().enumerate().filter(|(_, used)| *used & wanted != 0)
        {
            let (edge, mut slope) = (&self.edges[index], Int::ZERO);
            for (at, factor) in terms.iter().filter(|term| bit(term.0) & used != 0) {
                if let Ok(position) = edge.binary_search_by_key(at, |term| term.0) {
                    slope += factor * &edge[position].1;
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

/// Shows `visit` the terms of `a·left + b·right` that are not zero, in order, until it breaks.
#[inline]
fn visit_sum<B>(
    (left, a): (&[Term], &Int),
    (right, b): (&[Term], &Int),
    mut visit: impl FnMut(usize, Int) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let mut rest = right;
    for (at, entry) in left {
        let mut sum = entry * a;
        while let [(other_at, other), later @ ..] = rest
            && other_at <= at
        {
            if other_at == at {
                sum += other * b;
            } else {
                visit(*other_at, other * b)?;
            }
            rest = later;
        }
        if !sum.is_zero() {
            visit(*at, sum)?;
        }
    }
    rest.iter().try_for_each(|(at, entry)| visit(*at, entry * b))
}

/// Compares `a·left` with `b·right` lexicographically.
fn compare_scaled(left: &[Term], a: &Int, right: &[Term], b: &Int) -> Ordering {
    let first = visit_sum((left, a), (right, &-b), |_, entry| ControlFlow::Break(entry.signum()));
    first.break_value().unwrap_or(0).cmp(&0)
}

/// The primitive vector along `a·left + b·right`.
fn combine(left: &[Term], a: &Int, right: &[Term], b: &Int) -> Edge {
    let mut terms = Vec::with_capacity(left.len() + right.len());
    let _: ControlFlow<()> = visit_sum((left, a), (right, b), |at, entry| {
        terms.push((at, entry));
        ControlFlow::Continue(())
    });
    let divisor = content(terms.iter().map(|(_, entry)| entry));
    if divisor > Int::ONE {
        terms.iter_mut().for_each(|(_, entry)| *entry = entry.div_floor(&divisor));
    }
    Rc::new(terms)
}
