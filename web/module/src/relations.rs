//! Operations on sets, maps, their unions and functions, under the names that they have in Rust.

#![allow(unused_parens, reason = "the macro matches one operand as it does several")]

use motzkin_presburger::{self as presburger, Budget, Closure, Dim, Int, Optimum, Space};

use crate::{
    failure::{Failure, Result},
    table::{Slot, Value, keep},
};

operations!((x), budget in [Set(x), Map(x), UnionSet(x), UnionMap(x)] {
    fn is_empty() -> bool = x.is_empty(budget)?;
    fn count() -> String = x.count(budget)?.to_string();
    fn lexmin() -> Slot = keep(x.lexmin(budget)?);
    fn lexmax() -> Slot = keep(x.lexmax(budget)?);
    fn coalesce() -> Slot = keep(x.coalesce(budget)?);
    fn compute_divs() -> Slot = keep(x.compute_divs(budget)?);
    fn detect_equalities() -> Slot = keep(x.detect_equalities(budget)?);
    fn remove_redundancies() -> Slot = keep(x.remove_redundancies(budget)?);
    fn make_disjoint() -> Slot = keep(x.make_disjoint(budget)?);
    fn params() -> Slot = keep(x.params());
    fn n_disjuncts() -> usize = x.n_disjuncts();
    fn parameter_names() -> Vec<String> = names(x.space());
});

operations!((x, y), budget in [(Set(x), Set(y)), (Map(x), Map(y)), (UnionSet(x), UnionSet(y)), (UnionMap(x), UnionMap(y))] {
    fn is_subset() -> bool = x.is_subset(y, budget)?;
    fn is_equal() -> bool = x.is_equal(y, budget)?;
    fn is_disjoint() -> bool = x.is_disjoint(y, budget)?;
    fn subtract() -> Slot = keep(x.subtract(y, budget)?);
    fn gist() -> Slot = keep(x.gist(y, budget)?);
    fn intersect() -> Slot = keep(x.intersect(y)?);
    fn union() -> Slot = keep(x.union(y)?);
    fn product() -> Slot = keep(x.product(y));
});

operations!((x, y), budget in [(Set(x), Set(y)), (Map(x), Set(y)), (UnionSet(x), Set(y)), (UnionMap(x), Set(y))] {
    fn intersect_params() -> Slot = keep(x.intersect_params(y)?);
    fn gist_params() -> Slot = keep(x.gist_params(y, budget)?);
});

operations!((x), budget in [Set(x), Map(x)] {
    fn complement() -> Slot = keep(x.complement(budget)?);
    fn sample() -> Slot = keep(presburger::Relation::from(x.sample(budget)?));
    fn affine_hull() -> Slot = keep(presburger::Relation::from(x.affine_hull(budget)?));
    fn simple_hull() -> Slot = keep(presburger::Relation::from(x.simple_hull(budget)?));
    fn convex_hull() -> Slot = {
        only_in_whole_module()?;
        keep(presburger::Relation::from(x.convex_hull(budget)?))
    };
    fn lexmin_function() -> Slot = keep(x.lexmin_pw_multi_aff(budget)?);
    fn lexmax_function() -> Slot = keep(x.lexmax_pw_multi_aff(budget)?);
    fn dim_min(at: usize) -> Slot = keep(x.dim_min(dims(x.space(), Dim::Out(at), 1)?.position(), budget)?);
    fn dim_max(at: usize) -> Slot = keep(x.dim_max(dims(x.space(), Dim::Out(at), 1)?.position(), budget)?);
    fn project_out(kind: u8, at: usize, n: usize) -> Slot = keep(x.project_out(dims(x.space(), dim(kind, at), n)?, n));
    fn eliminate(kind: u8, at: usize, n: usize) -> Slot = keep(x.eliminate(dims(x.space(), dim(kind, at), n)?, n));
    fn fix(name: &str, value: &str) -> Slot = keep(x.fix(named(x.space(), name)?, integer(value)?));
    fn n_dims(kind: u8) -> usize = n_of_kind(x.space(), dim(kind, 0));
    fn to_union() -> Slot = keep(presburger::Union::from(x.clone()));
});

operations!((x), budget in [UnionSet(x), UnionMap(x)] {
    fn n_members() -> usize = x.n_members();
    fn member(at: usize) -> Slot = keep(x.iter().as_slice()[at].clone());
});

operations!((x), budget in [Set(x)] {
    fn is_bounded() -> bool = x.is_bounded(budget)?;
    fn contains(point: Vec<String>) -> bool = x.contains(&coordinates(x.space(), &point)?, budget)?;
    fn points(first: usize, end: usize) -> String = listed(x, first..end, budget)?;
    fn unwrap() -> Slot = keep(x.unwrap()?);
    fn identity() -> Slot = keep(with_tuple(x)?.identity());
});

operations!((x, y), budget in [(Set(x), Aff(y))] {
    fn minimum() -> String = bound(x.min_val(y, budget)?, "-Infinity");
    fn maximum() -> String = bound(x.max_val(y, budget)?, "Infinity");
});

operations!((x, y), budget in [(Set(x), Map(y)), (UnionSet(x), UnionMap(y))] {
    fn apply() -> Slot = keep(x.apply(y)?);
});

operations!((x), budget in [Map(x), UnionMap(x)] {
    fn reverse() -> Slot = keep(x.reverse());
    fn domain() -> Slot = keep(x.domain());
    fn range() -> Slot = keep(x.range());
    fn wrap() -> Slot = keep(x.wrap());
    fn is_single_valued() -> bool = x.is_single_valued(budget)?;
    fn is_injective() -> bool = x.is_injective(budget)?;
    fn transitive_closure() -> Vec<usize> = {
        only_in_whole_module()?;
        closure(x.transitive_closure(budget)?)
    };
});

operations!((x), budget in [Map(x)] {
    fn deltas() -> Slot = keep(x.deltas()?);
});

operations!((x), budget in [UnionMap(x)] {
    fn union_deltas() -> Slot = keep(x.deltas());
});

operations!((x, y), budget in [(Map(x), Map(y)), (UnionMap(x), UnionMap(y))] {
    fn apply_range() -> Slot = keep(x.apply_range(y)?);
    fn apply_domain() -> Slot = keep(x.apply_domain(y)?);
    fn range_product() -> Slot = keep(x.range_product(y)?);
});

operations!((x, y), budget in [(Map(x), Set(y)), (UnionMap(x), UnionSet(y))] {
    fn intersect_domain() -> Slot = keep(x.intersect_domain(y)?);
    fn intersect_range() -> Slot = keep(x.intersect_range(y)?);
    fn gist_domain() -> Slot = keep(x.gist_domain(y, budget)?);
    fn gist_range() -> Slot = keep(x.gist_range(y, budget)?);
});

operations!((x), budget in [PwAff(x), PwMultiAff(x)] {
    fn function_domain() -> Slot = keep(x.domain());
});

/// Fails in the small module, from which the compiler then drops what follows.
#[inline(always)]
fn only_in_whole_module() -> Result<()> {
    if cfg!(feature = "loops") {
        return Ok(());
    }
    Err(Failure::new("unsupported", &"this operation is in `motzkin`, but not in `motzkin/sets`"))
}

fn names(space: &Space) -> Vec<String> {
    space.param_names().iter().map(ToString::to_string).collect()
}

/// `kind` is a position in `DIM_KINDS` of `relations.ts`.
fn dim(kind: u8, position: usize) -> Dim {
    match kind {
        0 => Dim::Param(position),
        1 => Dim::In(position),
        _ => Dim::Out(position),
    }
}

fn n_of_kind(space: &Space, dim: Dim) -> usize {
    match dim {
        Dim::Param(_) => space.n_params(),
        Dim::In(_) => space.n_in(),
        Dim::Out(_) => space.n_out(),
    }
}

/// `first`, if the space has `count` dimensions from there on. The engine takes that for granted.
fn dims(space: &Space, first: Dim, count: usize) -> Result<Dim> {
    let has_tuple = match first {
        Dim::Param(_) => true,
        Dim::In(_) => space.is_map(),
        Dim::Out(_) => !space.is_params(),
    };
    let (position, available) = (first.position(), n_of_kind(space, first));
    if has_tuple && position.checked_add(count).is_some_and(|end| end <= available) {
        return Ok(first);
    }
    let reason = format!("{space} does not have {count} such dimensions from position {position}");
    Err(Failure::new("space", &reason))
}

fn named(space: &Space, name: &str) -> Result<Dim> {
    let missing = || Failure::new("space", &format!("{space} has no parameter `{name}`"));
    space.find_param(name).ok_or_else(missing)
}

fn with_tuple(set: &presburger::Set) -> Result<&presburger::Set> {
    dims(set.space(), Dim::Out(0), 0).map(|_| set)
}

fn integer(text: &str) -> Result<Int> {
    text.parse().map_err(|error| Failure::new("invalid", &error))
}

fn coordinates(space: &Space, point: &[String]) -> Result<Vec<Int>> {
    if point.len() != space.n_vars() {
        let reason = format!("a point of {space} has {} coordinates", space.n_vars());
        return Err(Failure::new("space", &reason));
    }
    point.iter().map(|text| integer(text)).collect()
}

/// The points at `positions` in lexicographic order, each as a line of words.
fn listed(
    set: &presburger::Set,
    positions: std::ops::Range<usize>,
    budget: &Budget,
) -> Result<String> {
    let mut text = String::new();
    for (position, point) in set.points(budget).take(positions.end).enumerate() {
        let point = point?;
        if positions.contains(&position) {
            point.coordinates().iter().for_each(|value| text += &format!("{value} "));
            text.push('\n');
        }
    }
    Ok(text)
}

/// The optimum as a number, as `infinity`, or as nothing for an empty set.
fn bound(optimum: Optimum<Int>, infinity: &str) -> String {
    match optimum {
        Optimum::Empty => String::new(),
        Optimum::Unbounded => infinity.into(),
        Optimum::Bounded(value) => value.to_string(),
    }
}

/// The slot of the map, and 1 if it is exact.
fn closure(closure: Closure<impl Into<Value>>) -> Vec<usize> {
    vec![keep(closure.map), closure.is_exact.into()]
}
