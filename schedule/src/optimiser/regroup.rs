//! Loops that carry nothing but reductions, whose updates lanes and threads can share out.
//!
//! Integer reductions give the same bits in any order. Floating-point ones do not, and count only
//! if the options allow it.

use motzkin_deps::{Dependence, Reference};
use motzkin_scop::{Scop, Update, tree::Annotation};

use super::{
    Effort, Options, Planned,
    expand::is_affine,
    group::Group,
    plan::{Level, Order, Plan},
    search::{Search, Stage},
    view::View,
};

/// Enough vectors in flight to hide the latency of an addition.
const COPIES: u32 = 4;

/// Whether the dependence joins two updates of one accumulator that may change places.
pub(super) fn is_between_updates(dependence: &Dependence, scop: &Scop, options: &Options) -> bool {
    let statement = &scop.statements[dependence.source.statement];
    let allowed = options.effort == Effort::Full
        && (options.reassociate || !scop.arrays[dependence.array].element.is_float());
    let ends_in_accumulator = |write: usize| {
        let is_accumulator = |end: Reference| {
            statement.accesses[end.access].is_same_element(&statement.accesses[write])
        };
        is_accumulator(dependence.source) && is_accumulator(dependence.sink)
    };
    allowed
        && dependence.source.statement == dependence.sink.statement
        && statement.update().is_some_and(|update| ends_in_accumulator(update.write))
        && is_affine(dependence.array, scop)
}

impl Search<'_> {
    /// `plain`, a loop around the group, marked as reducing if it is; and then its vector form.
    pub(super) fn regrouped(&mut self, group: &Group, plain: &mut Plan) -> Planned<Option<Plan>> {
        let Some(level) = plain.level() else { return Ok(None) };
        let mut others = group.clone();
        others.edges.retain(|edge| !edge.joins_updates);
        if others.edges.len() == group.edges.len()
            || !keeps_accumulators(plain, group)
            || others.carries(level.row, self.budget)?
        {
            return Ok(None);
        }
        let level = Level { order: Order::Reducing, ..level };
        plain.wrap(|plain| plain.children()[0].clone().under(&[level]));
        if plain.children()[0].has_loop() || !group.pieces.iter().all(|it| it.profile.lanewise) {
            return Ok(None);
        }
        let vector = Annotation::Vector { lanes: self.lanes(group), copies: COPIES };
        Ok(Some(self.inside(group, &[level], Stage::Lockstep)?.under(&[level.annotated(vector)])))
    }
}

/// Whether each accumulator is one element throughout `plan`, and of no other statement.
fn keeps_accumulators(plan: &Plan, group: &Group) -> bool {
    let views = View::all(plan, &group.path);
    let updating = group.edges.iter().filter(|edge| edge.joins_updates);
    updating.map(|edge| &group.pieces[edge.source]).all(|updater| {
        let Some(Update { write, .. }) = updater.statement.update() else { return false };
        let array = updater.statement.accesses[write].array;
        views.iter().all(|view| match view.piece {
            own if own.id == updater.id => {
                view.is_still_from(group.path.len(), &own.profile.touches[write])
            }
            other => other.statement.accesses.iter().all(|access| access.array != array),
        })
    })
}
