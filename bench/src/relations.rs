//! Operations on sets, maps and their unions.

use motzkin_presburger::{Aff, Dim, Error, Map, Set, UnionMap, UnionSet, Val};

use crate::case::{Case, Failure};
use crate::timing::{Outcome, measure};

/// The name of a type in the protocol.
trait Named {
    const NAME: &str;
}

macro_rules! named {
    ($($type:ty = $name:literal),*) => {$(
        impl Named for $type {
            const NAME: &str = $name;
        }
    )*};
}
named!(Set = "set", Map = "map", UnionSet = "union_set", UnionMap = "union_map", Aff = "aff");
named!(usize = "int", String = "dim_type");

/// Returns the timed answer if the case is one of the operations and has one of the signatures.
macro_rules! operations {
    ($case:ident, [$($signature:tt)*], $table:tt) => {
        $(operations!(@ $case, $signature, $table);)*
    };
    (@ $case:ident, ($($type:ty),*), { |$arguments:pat_param| $($op:literal => $call:expr,)* }) => {
        if $case.types == [$(<$type>::NAME),*] {
            let prepare = || -> Result<_, Failure> {
                let mut positions = 0..;
                Ok(($($case.argument::<$type>(positions.next().unwrap_or_default())?,)*))
            };
            match $case.op {
                $($op => return Some(measure(prepare, |$arguments| -> Result<_, Error> { Ok($call) }, ToString::to_string)),)*
                _ => {}
            }
        }
    };
}

pub fn run(case: &Case) -> Option<Outcome> {
    unary(case).or_else(|| binary(case)).or_else(|| on_dimensions(case))
}

fn unary(case: &Case) -> Option<Outcome> {
    operations!(case, [(Set) (Map) (UnionSet) (UnionMap)], { |(x,)|
        "is_empty" => x.is_empty(None)?,
        "params" => x.params(),
        "lexmin" => x.lexmin(None)?,
        "lexmax" => x.lexmax(None)?,
        "compute_divs" => x.compute_divs(None)?,
        "detect_equalities" => x.detect_equalities(None)?,
        "coalesce" => x.coalesce(None)?,
        "remove_redundancies" => x.remove_redundancies(None)?,
    });
    operations!(case, [(Set) (Map)], { |(x,)|
        "complement" => x.complement(None)?,
        "lexmin_pw_multi_aff" => x.lexmin_pw_multi_aff(None)?,
        "lexmax_pw_multi_aff" => x.lexmax_pw_multi_aff(None)?,
        "sample" => x.sample(None)?,
        "make_disjoint" => x.make_disjoint(None)?,
        "affine_hull" => x.affine_hull(None)?,
        "simple_hull" => x.simple_hull(None)?,
    });
    operations!(case, [(Map) (UnionMap)], { |(x,)|
        "is_single_valued" => x.is_single_valued(None)?,
        "is_injective" => x.is_injective(None)?,
        "reverse" => x.reverse(),
        "domain" => x.domain(),
        "range" => x.range(),
    });
    operations!(case, [(Map)], { |(x,)| "deltas" => x.deltas()?, });
    operations!(case, [(UnionMap)], { |(x,)| "deltas" => x.deltas(), });
    None
}

fn binary(case: &Case) -> Option<Outcome> {
    operations!(case, [(Set, Set) (Map, Map) (UnionSet, UnionSet) (UnionMap, UnionMap)], { |(x, y)|
        "is_subset" => x.is_subset(y, None)?,
        "is_equal" => x.is_equal(y, None)?,
        "is_disjoint" => x.is_disjoint(y, None)?,
        "intersect" => x.intersect(y)?,
        "union" => x.union(y)?,
        "subtract" => x.subtract(y, None)?,
        "gist" => x.gist(y, None)?,
    });
    operations!(case, [(Set, Set) (Map, Set) (UnionSet, Set) (UnionMap, Set)], { |(x, y)|
        "intersect_params" => x.intersect_params(y)?,
        "gist_params" => x.gist_params(y, None)?,
    });
    operations!(case, [(Map, Map) (UnionMap, UnionMap)], { |(x, y)|
        "apply_range" => x.apply_range(y)?,
        "apply_domain" => x.apply_domain(y)?,
    });
    operations!(case, [(Set, Map) (UnionSet, UnionMap)], { |(x, y)| "apply" => x.apply(y)?, });
    operations!(case, [(Map, Set) (UnionMap, UnionSet)], { |(x, y)|
        "intersect_domain" => x.intersect_domain(y)?,
        "intersect_range" => x.intersect_range(y)?,
        "gist_domain" => x.gist_domain(y, None)?,
    });
    operations!(case, [(Set, Aff)], { |(x, y)|
        "min_val" => Val::of_minimum(x.min_val(y, None)?),
        "max_val" => Val::of_maximum(x.max_val(y, None)?),
    });
    None
}

fn on_dimensions(case: &Case) -> Option<Outcome> {
    operations!(case, [(Set, String, usize, usize) (Map, String, usize, usize)], { |(x, kind, first, count)|
        "project_out" => x.project_out(dim(kind, *first), *count),
        "eliminate" => x.eliminate(dim(kind, *first), *count),
    });
    operations!(case, [(Set, usize) (Map, usize)], { |(x, position)|
        "dim_min" => x.dim_min(*position, None)?,
        "dim_max" => x.dim_max(*position, None)?,
    });
    None
}

fn dim(kind: &str, position: usize) -> Dim {
    match kind {
        "param" => Dim::Param(position),
        "in" => Dim::In(position),
        _ => Dim::Out(position),
    }
}
