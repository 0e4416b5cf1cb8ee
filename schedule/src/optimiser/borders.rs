//! The interior of a parallel band apart from its borders, where subscripts clamp, wrap or reflect.

use alloc::vec::Vec;

use motzkin_presburger::{PwAff, Result, Set};
use motzkin_scop::Index;

use super::{
    Planned,
    footprint::Prefix,
    group::Group,
    plan::{Level, Piece, Plan},
    profile::usual_piece,
    search::{Search, Stage},
};

/// The faces of a volume, and two to spare.
const MOST_BORDERS: usize = 8;

/// A border is one or two rows in a thousand.
const BORDER_SHARE: f64 = 0.001;

impl Search<'_> {
    /// The band with its interior planned in full and its borders as plain loops, if it has both.
    pub(super) fn without_borders(
        &mut self,
        group: &Group,
        levels: &[Level],
        stage: Stage,
    ) -> Planned<Option<Plan>> {
        if group.pieces.iter().all(|piece| piecewise(piece).next().is_none()) {
            return Ok(None);
        }
        let prefix = Prefix::of(&[&group.path[..], levels].concat());
        let iterations: Vec<_> =
            group.pieces.iter().map(|piece| prefix.values(piece)).collect::<Result<_>>()?;
        let mut all = Set::empty(iterations[0].space().range());
        let mut irregular = all.clone();
        for (piece, iterations) in group.pieces.iter().zip(&iterations) {
            all = all.union(&iterations.range())?;
            for (usual, _) in piecewise(piece).filter_map(usual_piece) {
                irregular =
                    irregular.union(&iterations.subtract_domain(usual, self.budget)?.range())?;
            }
        }
        let all = all.coalesce(self.budget)?;
        let interior = all.subtract(&irregular, self.budget)?.coalesce(self.budget)?;
        let borders = all.subtract(&interior, self.budget)?.make_disjoint(self.budget)?;
        if interior.n_disjuncts() != 1 || borders.n_disjuncts() > MOST_BORDERS {
            return Ok(None);
        }

        let within = |region: &Set| -> Result<Group> {
            let preimage = |i: usize, _: &Piece| {
                Ok(alloc::vec![(iterations[i].intersect_range(region)?.domain(), None)])
            };
            group.split(preimage, self.budget)
        };
        let mut interior = within(&interior)?;
        let borders: Vec<Group> =
            borders.basic_sets().map(|it| within(&it.into())).collect::<Result<_>>()?;
        for piece in &mut interior.pieces {
            let mut statement = (*piece.statement).clone();
            for index in statement.accesses.iter_mut().flat_map(|access| &mut access.subscripts) {
                if let Index::Piecewise(function) = index
                    && let Some((_, value)) = usual_piece(function)
                {
                    *index = Index::Affine(value.clone());
                }
            }
            piece.set_statement(statement, self.scop);
        }
        if interior.pieces.is_empty() {
            return Ok(None);
        }
        let mut parts = alloc::vec![self.plan_parallel(&interior, levels, stage)?];
        for mut border in borders.into_iter().filter(|border| !border.pieces.is_empty()) {
            border.pieces.iter_mut().for_each(|piece| piece.share *= BORDER_SHARE);
            parts.push(self.plan_parallel(&border, levels, Stage::Lockstep)?);
        }
        Ok(Some(Plan::sequence(parts)))
    }
}

fn piecewise(piece: &Piece) -> impl Iterator<Item = &PwAff> {
    let subscripts = piece.statement.accesses.iter().flat_map(|access| &access.subscripts);
    subscripts.filter_map(|index| if let Index::Piecewise(it) = index { Some(it) } else { None })
}
