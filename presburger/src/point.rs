//! Single points, and the enumeration of a set.

use alloc::vec::Vec;

use crate::conjunction::{Conjunction, Definitions, Part};
use crate::row::Row;
use crate::{Basic, BasicSet, Budget, Dim, Int, Result, Set, Space, UnionSet};

/// A value for each parameter and dimension of a set space.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    space: Space,
    coordinates: Vec<Int>,
}

impl Point {
    /// The point of `space`, wrapped if it is a map space, with these coordinates, parameters first.
    pub fn new(space: &Space, coordinates: impl IntoIterator<Item = impl Into<Int>>) -> Self {
        let coordinates: Vec<Int> = coordinates.into_iter().map(Into::into).collect();
        assert_eq!(coordinates.len(), space.n_vars(), "the coordinates do not fit {space}");
        Self { space: space.wrap(), coordinates }
    }

    /// The origin of `space`.
    pub fn zero(space: &Space) -> Self {
        Self::new(space, space.dims().map(|_| 0))
    }

    /// The space of the point.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// All coordinates, parameters first, as `contains` and `eval` take them.
    pub fn coordinates(&self) -> &[Int] {
        &self.coordinates
    }

    /// The value of `dim`.
    pub fn coordinate(&self, dim: Dim) -> &Int {
        &self.coordinates[self.space.column(dim)]
    }

    /// The point with `value` for `dim`.
    ///
    /// ```
    /// use motzkin_presburger::{Dim, Point, Set};
    ///
    /// let set: Set = "[n] -> { S[i, j] : i + j = n }".parse()?;
    /// let point = Point::new(set.space(), [5, 2, 0]).with_coordinate(Dim::Out(1), 3);
    /// assert_eq!(point, Point::new(set.space(), [5, 2, 3]));
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn with_coordinate(&self, dim: Dim, value: impl Into<Int>) -> Self {
        let mut point = self.clone();
        point.coordinates[self.space.column(dim)] = value.into();
        point
    }
}

impl From<&Point> for BasicSet {
    fn from(point: &Point) -> Self {
        let part = Conjunction::from_point(&point.coordinates);
        Basic(Set::from_conjunction(point.space.clone(), Some(part)))
    }
}

impl From<&Point> for Set {
    fn from(point: &Point) -> Self {
        BasicSet::from(point).into()
    }
}

impl Set {
    /// Some point, or `None` if there is none.
    pub fn any_point<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Option<Point>> {
        Ok(self.sample_point(budget)?.map(|coordinates| Point::new(&self.space, coordinates)))
    }

    /// Each point once, in lexicographic order with the parameters first.
    ///
    /// Points are found as they are asked for, so the set may be infinite. The last item is an error
    /// if there is no next point in that order, or if the budget is spent. Without a budget, the
    /// default limit holds for each point.
    ///
    /// ```
    /// use motzkin_presburger::{Result, Set};
    ///
    /// let set: Set = "{ S[i] : i >= 0 and (i mod 4 = 0 or i mod 6 = 0) }".parse()?;
    /// let first: Vec<_> = set.points(None).take(4).collect::<Result<_>>()?;
    /// assert_eq!(format!("{first:?}"), "[{ S[0] }, { S[4] }, { S[6] }, { S[8] }]");
    /// assert!(!set.is_bounded(None)?);
    /// # Ok::<(), motzkin_presburger::Error>(())
    /// ```
    pub fn points<'b, B: Into<Option<&'b Budget>>>(
        &self,
        budget: B,
    ) -> impl Iterator<Item = Result<Point>> + use<'b, B> {
        let (space, budget) = (self.space.clone(), budget.into());
        let mut cursors: Vec<Cursor> = self.parts.iter().map(Cursor::new).collect();
        let mut last = None;
        core::iter::from_fn(move || {
            let next = Budget::with(budget, |budget| advance(&mut cursors, last.as_ref(), budget));
            last = next.clone().unwrap_or_default();
            if last.is_none() {
                cursors.clear();
            }
            Some(next.transpose()?.map(|coordinates| Point { space: space.clone(), coordinates }))
        })
    }
}

impl UnionSet {
    /// Some point, or `None` if there is none.
    pub fn any_point<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Option<Point>> {
        Budget::with(budget, |budget| {
            self.iter().find_map(|member| member.any_point(budget).transpose()).transpose()
        })
    }

    /// [`Set::points`] of one member after the other.
    pub fn points<'a>(
        &'a self,
        budget: impl Into<Option<&'a Budget>>,
    ) -> impl Iterator<Item = Result<Point>> {
        let budget = budget.into();
        self.iter().flat_map(move |member| member.points(budget))
    }
}

/// Moves every cursor beyond `last`, and returns the least point that one of them is at.
fn advance(
    cursors: &mut Vec<Cursor>,
    last: Option<&Vec<Int>>,
    budget: &Budget,
) -> Result<Option<Vec<Int>>> {
    for cursor in cursors.iter_mut().filter(|cursor| cursor.point.as_ref() == last) {
        cursor.point = match last {
            Some(last) => cursor.successor(last, budget)?,
            None => cursor.part.least_point(budget)?,
        };
    }
    cursors.retain(|cursor| cursor.point.is_some());
    Ok(cursors.iter().filter_map(|cursor| cursor.point.as_ref()).min().cloned())
}

/// A disjunct, with the least of its points that is not yet passed.
struct Cursor {
    part: Part,
    definitions: Definitions,
    point: Option<Vec<Int>>,
}

impl Cursor {
    fn new(part: &Part) -> Self {
        Self { part: part.clone(), definitions: part.definitions(), point: None }
    }

    fn successor(&self, point: &[Int], budget: &Budget) -> Result<Option<Vec<Int>>> {
        budget.charge_rows(self.part.n_rows())?;
        if let Some(neighbour) = self.neighbour(point) {
            return Ok(Some(neighbour));
        }
        let fixed = Conjunction::from_point(point).equalities;
        for level in (0..point.len()).rev() {
            let beyond: Row = fixed[level].negated().complement();
            if let Some(rest) = self.part.with_rows(&fixed[..level], &[beyond]).simplified()
                && let Some(next) = rest.least_point(budget)?
            {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// The point one further along the last axis, if that is found to belong without a search.
    fn neighbour(&self, point: &[Int]) -> Option<Vec<Int>> {
        let mut next = point.to_vec();
        *next.last_mut()? += Int::ONE;
        next.resize(self.part.n_columns(), Int::ZERO);
        self.definitions.complete(&mut next);
        self.part.holds_at(&next).then(|| next[..point.len()].to_vec())
    }
}
