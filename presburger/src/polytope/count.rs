//! Counting the integer points of a bounded set without visiting them.
//!
//! Disjoint conjunctions whose locals are floor divisions have as many points as the polytopes over
//! all their columns. Independent blocks of columns multiply. Within a block of `n` columns, the
//! number of points in the slice `x = t` is, between two vertices, a polynomial in `t` of degree
//! below `n` on each residue class of a period (Ehrhart; Clauss and Loechner, 1998). The period
//! divides the denominators of the slopes of the edges. So `n` slices of each class give the sum of
//! all by Newton's formula, `Σ_{j<m} f(j) = Σ_k Δᵏf(0)·C(m, k + 1)`.

use alloc::vec::Vec;

use super::{independent_blocks, restricted_to};
use crate::cone::dot;
use crate::conjunction::Conjunction;
use crate::lexopt::explicit;
use crate::row::Row;
use crate::simplify::generators::Generators;
use crate::{Budget, Error, Int, Relation, Result, Union};

/// What a slice is charged beyond its rows, for the copies that it takes.
const STEPS_PER_SLICE: usize = 64;

impl<K> Relation<K> {
    /// The number of points, over all values of the parameters. Fails with [`Error::Unbounded`] if
    /// it is infinite. The work grows with the dimension and the coefficients, not with the volume.
    ///
    /// ```
    /// use motzkin_presburger::Set;
    ///
    /// let triangle: Set = "{ [i, j] : 0 <= j <= i < 1000000000 }".parse()?;
    /// assert_eq!(triangle.count(None)?, 500_000_000_500_000_000_i64.into());
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn count<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Int> {
        Budget::with(budget, |budget| {
            if !self.is_bounded_from(0, budget)? {
                return Err(Error::Unbounded);
            }
            let disjoint = self.compute_divs(budget)?.make_disjoint(budget)?;
            let mut total = Int::ZERO;
            for piece in explicit(&disjoint.parts, budget)? {
                if !piece.part.is_empty(budget)? {
                    let definitions: Vec<Row> = piece.definitions.rows().collect();
                    total += count(piece.part.with_rows(&[], &definitions), budget)?;
                }
            }
            Ok(total)
        })
    }
}

impl<K> Union<Relation<K>> {
    /// The sum of [`Relation::count`] over the members.
    pub fn count<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Int> {
        Budget::with(budget, |budget| self.iter().map(|member| member.count(budget)).sum())
    }
}

/// The number of integer points of a polytope, in the columns that its rows mention.
fn count(polytope: Conjunction, budget: &Budget) -> Result<Int> {
    budget.charge_rows(STEPS_PER_SLICE + polytope.n_rows())?;
    let Some(mut polytope) = polytope.normalised() else { return Ok(Int::ZERO) };
    // Such a pivot is in no other row, and has one value at every point of the others.
    polytope.equalities.retain(|row| row.last_column().is_none_or(|pivot| !row.is_unit(pivot)));
    let mut product = Int::ONE;
    for columns in independent_blocks(polytope.n_columns(), polytope.rows()) {
        let block = restricted_to(&polytope, &columns);
        product *= match columns.len() {
            // The normal form of an interval is `x + a ≥ 0` and `−x + b ≥ 0`.
            1 => block.inequalities.iter().map(Row::constant).sum::<Int>() + 1,
            _ => count_by_slices(&block, budget)?,
        };
    }
    Ok(product)
}

/// The integers from `first` on, between two vertices, at which slices are taken.
struct Chamber {
    first: Int,
    length: Int,
    period: Int,
}

fn count_by_slices(polytope: &Conjunction, budget: &Budget) -> Result<Int> {
    let (vertices, n_samples) = (Generators::of(polytope, budget)?.rays, polytope.n_columns());
    let edges = edges(polytope, &vertices, budget)?;
    let cost = |chambers: &[Chamber]| -> Int {
        let slices =
            |chamber: &Chamber| chamber.length.clone().min(&chamber.period * Int::from(n_samples));
        chambers.iter().map(slices).sum()
    };
    let plans = (0..n_samples).map(|column| (column, chambers(column, &vertices, &edges)));
    let (column, chambers) = plans.min_by_key(|plan| cost(&plan.1)).expect("a block has columns");
    let slice = |value: Int| {
        let (mut slice, value) = (polytope.clone(), Row::from_constant(value));
        slice.rows_mut().for_each(|row| row.substitute(column, &value));
        count(slice, budget)
    };
    let mut total = Int::ZERO;
    for Chamber { first, length, period } in chambers {
        let mut residue = Int::ZERO;
        while residue < period && residue < length {
            let n_terms = (&length - &residue).div_ceil(&period);
            let positions = (0..n_samples).map(Int::from).take_while(|index| *index < n_terms);
            let samples = positions.map(|index| slice(&first + &residue + index * &period));
            total += polynomial_sum(samples.collect::<Result<_>>()?, &n_terms);
            residue += Int::ONE;
        }
    }
    Ok(total)
}

/// The pairs of vertices such that no third one lies on all the facets that both lie on.
fn edges<'v>(
    polytope: &Conjunction,
    vertices: &'v [Row],
    budget: &Budget,
) -> Result<Vec<[&'v Row; 2]>> {
    let facets_of = |vertex: &Row| -> Vec<bool> {
        polytope.inequalities.iter().map(|row| dot(row, vertex).is_zero()).collect()
    };
    let facets: Vec<Vec<bool>> = vertices.iter().map(facets_of).collect();
    let mut edges = Vec::new();
    for a in 0..vertices.len() {
        budget.charge_rows(a * vertices.len())?;
        for b in 0..a {
            let holds_both = |other: &&Vec<bool>| {
                (0..other.len()).all(|row| other[row] || !facets[a][row] || !facets[b][row])
            };
            if facets.iter().filter(holds_both).nth(2).is_none() {
                edges.push([&vertices[a], &vertices[b]]);
            }
        }
    }
    Ok(edges)
}

/// The values of `column`, cut at the vertices. A vertex belongs to the chamber that it starts, and
/// the last ones to the chamber that they end.
fn chambers(column: usize, vertices: &[Row], edges: &[[&Row; 2]]) -> Vec<Chamber> {
    let level = |vertex: &Row| crate::Rational::new(vertex.get(column), vertex.constant());
    let mut levels: Vec<_> = vertices.iter().map(level).collect();
    levels.sort();
    levels.dedup();
    if let [only] = &levels[..] {
        levels.push(only.clone());
    }
    let mut chambers = Vec::new();
    for (index, ends) in levels.windows(2).enumerate() {
        let mut period = Int::ONE;
        for &[a, b] in edges {
            let (from, to) = (level(a), level(b));
            if from != to && (&from).min(&to) <= &ends[0] && &ends[1] <= (&from).max(&to) {
                let mut direction = a.clone();
                direction.combine(&b.constant(), &-a.constant(), b);
                period = period.lcm(&(direction.get(column).abs() / direction.content()));
            }
        }
        let is_last = index + 2 == levels.len();
        let first = ends[0].ceil().to_integer();
        let end =
            if is_last { ends[1].floor().to_integer() + 1 } else { ends[1].ceil().to_integer() };
        chambers.push(Chamber { length: end - &first, first, period });
    }
    chambers
}

/// `Σ f(j)` for `0 ≤ j < n_terms`, where `f` is the polynomial through the values `f(0), f(1), …`.
fn polynomial_sum(mut differences: Vec<Int>, n_terms: &Int) -> Int {
    let (mut sum, mut binomial) = (Int::ZERO, Int::ONE);
    for order in (0..differences.len()).map(Int::from) {
        binomial = binomial * (n_terms - &order) / (order + 1);
        sum += &differences[0] * &binomial;
        differences = differences.windows(2).map(|pair| &pair[1] - &pair[0]).collect();
    }
    sum
}
