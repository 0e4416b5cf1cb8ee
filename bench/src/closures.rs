//! Transitive closures and convex hulls.

use std::fmt::Display;

use motzkin_presburger::{Closure, Map, Set, UnionMap};

use crate::case::Case;
use crate::timing::{Outcome, measure};

pub fn run(case: &Case) -> Option<Outcome> {
    let (set, map) = (|| case.argument::<Set>(0), || case.argument::<Map>(0));
    Some(match (case.op, &case.types[..]) {
        ("transitive_closure", ["map"]) => measure(map, |map| map.transitive_closure(None), show),
        ("transitive_closure", ["union_map"]) => {
            measure(|| case.argument::<UnionMap>(0), |union| union.transitive_closure(None), show)
        }
        ("convex_hull", ["set"]) => measure(set, |set| set.convex_hull(None), ToString::to_string),
        ("convex_hull", ["map"]) => measure(map, |map| map.convex_hull(None), ToString::to_string),
        _ => return None,
    })
}

fn show(closure: &Closure<impl Display>) -> String {
    format!("{}\n{}", if closure.is_exact { "exact" } else { "approximate" }, closure.map)
}
