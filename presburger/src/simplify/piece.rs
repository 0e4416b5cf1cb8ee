//! A disjunct that is being coalesced, with what is remembered of it from pair to pair.

use alloc::vec::Vec;

use crate::conjunction::{Conjunction, Definitions, Part, Verdict};
use crate::row::{Mask, Row, SHARED_BIT, mask_of};
use crate::solve::{Point, Tableau};
use crate::{Budget, Int, Result};

pub(super) struct Piece {
    pub part: Part,
    pub definitions: Definitions,
    /// The largest magnitude of a coefficient in a row without locals.
    pub height: Int,
    point: Point,
    /// The visible columns that can rise without end, and those that can fall, while all else stays.
    rays: [Mask; 2],
    /// The inequalities, built on first use.
    tableau: Option<Tableau>,
}

impl Piece {
    /// `None` if the disjunct has no point.
    pub fn new(part: Part, budget: &Budget) -> Result<Option<Self>> {
        let Some(point) = part.sample(budget)? else { return Ok(None) };
        let tied = part.equalities.iter().fold(0, |tied, row| tied | row.support());
        let mut rays = [(mask_of(part.n_vars.min(SHARED_BIT)) - 1) & !tied; 2];
        for row in &part.inequalities {
            rays = [rays[0] & !row.negative(), rays[1] & !row.positive()];
        }
        let plain = part.rows().filter(|row| !row.involves_any(part.locals()));
        let height = plain.map(Row::height).max().unwrap_or(Int::ONE);
        Ok(Some(Self { definitions: part.definitions(), height, point, rays, tableau: None, part }))
    }

    pub fn visible_point(&self) -> &[Int] {
        &self.point[..self.part.n_vars]
    }

    /// Whether a local is in an equality, so that neighbouring points can be far apart.
    pub fn has_stride(&self) -> bool {
        self.part.equalities.iter().any(|row| !self.is_visible(row))
    }

    /// Whether following a ray of this piece from the point of `other` leads out of `other` and
    /// never into this piece. No convex set is then the union of the two.
    pub fn escapes(&self, other: &Self) -> bool {
        let escaping = self.rays[0] & !other.rays[0] | self.rays[1] & !other.rays[1];
        let value = |row: &Row| {
            (escaping & !row.support() != 0 && self.is_visible(row))
                .then(|| row.evaluate(&other.point).signum())
        };
        escaping != 0
            && (self.part.equalities.iter().filter_map(value).any(|sign| sign != 0)
                || self.part.inequalities.iter().filter_map(value).any(|sign| sign < 0))
    }

    /// Whether each piece lies in a hyperplane that the other leaves, and no such hyperplane has a
    /// neighbour that holds the other piece. The space between them is then not empty.
    pub fn is_skew_to(&self, other: &Self) -> bool {
        let sides = [(self, other), (other, self)];
        sides.iter().all(|(a, b)| a.hyperplanes_missed_by(b).next().is_some())
            && !sides.iter().any(|(a, b)| {
                a.hyperplanes_missed_by(b).any(|row| b.part.reduce(row).is_constant())
            })
    }

    /// Whether `other` misses one of the constraints by two or more.
    pub fn is_far_from(&self, other: &mut Self, budget: &Budget) -> Result<bool> {
        let n_equalities = self.part.equalities.len();
        for (index, row) in self.part.rows().enumerate().filter(|(_, row)| self.is_visible(row)) {
            let value = row.evaluate(&other.point);
            let relaxed = match value {
                _ if value < Int::MINUS_ONE => row.clone(),
                _ if value > Int::ONE && index < n_equalities => row.negated(),
                _ => continue,
            };
            if !other.may_meet(&relaxed.plus_constant(&Int::ONE), budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The half-spaces of `other` that may cut this piece. The rest go to `valid`.
    pub fn cuts_among(
        &mut self,
        other: &Conjunction,
        valid: &mut Vec<Row>,
        budget: &Budget,
    ) -> Result<Vec<Row>> {
        let mut cuts = Vec::new();
        for row in other.half_spaces() {
            let is_valid = self.part.verdict_on_reduced(&row) == Verdict::Always
                || !self.may_meet(&row.complement(), budget)?;
            if is_valid { &mut *valid } else { &mut cuts }.push(row);
        }
        Ok(cuts)
    }

    /// The `cuts` of another piece, each relaxed by one, that hold on this piece and are worth
    /// wrapping around: all of them if all hold, and else those in whose boundary the piece lies.
    pub fn ridges(&mut self, cuts: &[Row], budget: &Budget) -> Result<Vec<Row>> {
        let (mut holding, mut touching) = (Vec::new(), Vec::new());
        for (index, cut) in cuts.iter().enumerate() {
            let ridge = cut.clone().plus_constant(&Int::ONE);
            let is_wanted = holding.len() == index || ridge.evaluate(&self.point).is_zero();
            if is_wanted && !self.may_meet(&ridge.complement(), budget)? {
                if !self.may_meet(cut, budget)? {
                    touching.push(ridge.clone());
                }
                holding.push(ridge);
            }
        }
        Ok(if holding.len() == cuts.len() { holding } else { touching })
    }

    /// Adds to `rows` the `ridge`, which is positive on this piece and not negative on the other,
    /// and each of the other's `cuts` plus the least multiple of the ridge that makes it hold here.
    /// Results with a coefficient above `limit` are left out.
    pub fn wrap(
        &mut self,
        ridge: Row,
        cuts: &[Row],
        limit: &Int,
        rows: &mut Vec<Row>,
        budget: &Budget,
    ) -> Result<()> {
        for cut in cuts.iter().filter(|cut| !cut.is_opposite(&ridge)) {
            let mut forms = [cut.clone(), ridge.clone()];
            // Both get the same multiplier, which so cancels out of their ratio.
            self.part.reduce_together(&mut forms);
            if let Some(multiple) =
                self.tableau(budget)?.least_multiple(&forms[0], &forms[1], budget)?
            {
                let mut wrapped = cut.clone();
                wrapped.combine(multiple.denom(), multiple.numer(), &ridge);
                wrapped.tighten();
                if wrapped.height() <= *limit {
                    rows.push(wrapped);
                }
            }
        }
        rows.push(ridge);
        Ok(())
    }

    /// Whether the piece may have a point with `row ≥ 0`. It has none if the answer is no.
    fn may_meet(&mut self, row: &Row, budget: &Budget) -> Result<bool> {
        if !row.evaluate(&self.point).is_negative() {
            return Ok(true);
        }
        let row = self.part.reduce_inequality(row);
        if row.positive() & self.rays[0] != 0 || row.negative() & self.rays[1] != 0 {
            return Ok(true);
        }
        match self.part.verdict_on_reduced(&row) {
            Verdict::Never => Ok(false),
            Verdict::Always => Ok(true),
            Verdict::Unknown if self.has_stride() => self.part.may_admit(&[row], budget),
            Verdict::Unknown => self.tableau(budget)?.admits(&row, budget),
        }
    }

    fn tableau(&mut self, budget: &Budget) -> Result<&mut Tableau> {
        Ok(match &mut self.tableau {
            Some(tableau) => tableau,
            vacant => vacant.insert(Tableau::from_inequalities(
                self.part.n_columns(),
                &self.part.inequalities,
                budget,
            )?),
        })
    }

    fn hyperplanes_missed_by(&self, other: &Self) -> impl Iterator<Item = &Row> {
        self.part
            .equalities
            .iter()
            .filter(|row| self.is_visible(row) && !row.evaluate(&other.point).is_zero())
    }

    fn is_visible(&self, row: &Row) -> bool {
        row.last_column() < Some(self.part.n_vars)
    }
}
