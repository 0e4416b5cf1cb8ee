//! The plan of a schedule map with a map of options.

use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};

use motzkin_presburger::{Budget, Int, Map, Set, Tuple, UnionMap};
use motzkin_scop::tree::LoopType;

use super::{Arrival, Loop, Plan, Region, Step, check_nesting, split};
use crate::affine::{Form, Importer, Level, Var};
use crate::piece::Draft;
use crate::{Error, Result};

impl Plan {
    /// The plan of `schedule`, for parameters in `context`. Instances whose times lie in different
    /// spaces are not ordered.
    pub fn of_map(
        schedule: &UnionMap,
        context: &Set,
        options: &UnionMap,
        budget: &Budget,
    ) -> Result<Self> {
        let mut importer = Importer::default();
        importer.declare(schedule.space(), 0)?;
        let cases = importer.assume(context, budget)?;
        let mut by_time: BTreeMap<&Tuple, Vec<&Map>> = BTreeMap::new();
        for map in schedule {
            by_time.entry(map.range_tuple()).or_default().push(map);
        }
        let (mut arrivals, mut children) = (Vec::new(), Vec::new());
        for (leaf, (time, maps)) in by_time.into_iter().enumerate() {
            check_nesting(time.n_dims())?;
            let level = Level::try_from(time.n_dims()).expect("the nesting was checked");
            let counters: Vec<Form> = (1..=level).map(|level| Var::counter(level).into()).collect();
            for map in maps {
                let draft = Draft::new(map.domain_tuple())?;
                let parts = importer.disjoint(
                    &map.wrap(),
                    &[&draft.dims, &counters[..]].concat(),
                    budget,
                )?;
                arrivals.extend(split(draft, parts).map(|draft| Arrival { draft, leaf, level }));
            }
            let mut loops: Vec<Loop> = (1..=level)
                .map(|level| Loop::plain(level, usize::from(level) - 1, Step::Leaf))
                .collect();
            for option in options.iter().filter(|option| option.domain_tuple() == time) {
                apply(option, &counters, &mut loops, &mut importer, budget)?;
            }
            let nest = |child, outer| Step::Loop(Box::new(Loop { child, ..outer }));
            children.push((leaf + 1, loops.into_iter().rev().fold(Step::Leaf, nest)));
        }
        let child = Box::new(Step::Branches { is_ordered: false, children });
        Ok(Self { importer, root: Step::Assume { cases, opens: None, child }, arrivals })
    }
}

/// Records in each of `loops` where `option` applies to it.
fn apply(
    option: &Map,
    counters: &[Form],
    loops: &mut [Loop],
    importer: &mut Importer,
    budget: &Budget,
) -> Result<()> {
    let kind = option.range_tuple();
    let loop_type = match (kind.name().map(|name| name.as_str()), kind.n_dims()) {
        (Some("separate"), 1) => LoopType::Separate,
        (Some("atomic"), 1) => LoopType::Atomic,
        (Some("unroll"), 1) => LoopType::Unroll,
        (Some("separation_class"), 2) => LoopType::Default,
        _ => return Err(Error::UnknownOption(Box::new(option.space().range()))),
    };
    // The option's first dimension is the depth of the loop; a second one numbers the class.
    let draft = Draft::new(kind)?;
    let depth = draft.dims[0].last_var().expect("a coordinate is a variable");
    let last = loops.last().map_or(0, |innermost| innermost.level);
    for part in importer.set(&option.wrap(), &[counters, &draft.dims].concat(), budget)? {
        for nest in &mut *loops {
            let mut part = part.clone();
            if !part.substitute(depth, &Int::from(nest.depth).into()) {
                continue;
            }
            if part.equalities.is_empty() && part.inequalities.is_empty() {
                nest.loop_type = loop_type;
            } else if let Some(shadow) = Region::shadow(draft.clone(), part, last, budget)? {
                nest.regions.push(Region::new(&shadow, nest.level, loop_type));
            }
        }
    }
    Ok(())
}
