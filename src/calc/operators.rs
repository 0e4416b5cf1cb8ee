//! What the operators on sets, maps, numbers, truth values, strings and lists do.

use motzkin_presburger::{Budget, Dim, Error, Name, Set, Space, Tuple, UnionMap, UnionSet};

use super::{
    Reason,
    Value::{self, Integer, List, Map, Schedule, Text, Truth, Vertex},
    cost, loops,
};

pub(super) const PREFIX: [&str; 31] = [
    "-",
    "aff",
    "card",
    "coalesce",
    "coefficients",
    "deltas",
    "deltas_map",
    "dom",
    "domain",
    "domain_map",
    "identity",
    "lexmax",
    "lexmin",
    "lift",
    "map",
    "params",
    "parse_file",
    "poly",
    "pow",
    "ran",
    "range",
    "range_map",
    "read",
    "sample",
    "scan",
    "solutions",
    "typeof",
    "unwrap",
    "vertices",
    "wrap",
    "zip",
];

pub(super) const INFIX: [&str; 16] = [
    "+",
    "-",
    "*",
    "%",
    ".",
    "->",
    "->*",
    "->-",
    "<<",
    "<<=",
    ">>",
    ">>=",
    "after",
    "before",
    "cross",
    "cross_range",
];

pub(super) const COMPARISONS: [&str; 5] = ["=", "<", "<=", ">", ">="];

/// The operators of `iscc` that take or give a quasi-polynomial.
pub(super) const UNSUPPORTED: [&str; 8] =
    ["@", "==", "lattice_width", "lb", "lpoly", "sum", "ub", "upoly"];

/// The most points that `scan` lists.
const MAX_POINTS: usize = 1_000_000;

type Outcome = Result<Option<Value>, Reason>;

pub(super) fn prefix(operator: &str, operand: Value, budget: &Budget) -> Result<Value, Reason> {
    match apply_prefix(operator, &operand, budget)? {
        Some(value) => Ok(value),
        None => apply_prefix(operator, &operand.empty_set_as_map(), budget)?
            .ok_or_else(|| Reason::operands(operator, [&operand])),
    }
}

pub(super) fn infix(
    operator: &str,
    left: Value,
    right: Value,
    budget: &Budget,
) -> Result<Value, Reason> {
    budget.charge(cost::of_infix(operator, &left, &right))?;
    let (left_map, right_map) = (left.empty_set_as_map(), right.empty_set_as_map());
    for (a, b) in
        [(&left, &right), (&left, &right_map), (&left_map, &right), (&left_map, &right_map)]
    {
        if let Some(value) = apply_infix(operator, a, b, budget)? {
            return Ok(value);
        }
    }
    Err(match operator {
        "^+" => Reason::operands(operator, [&left]),
        "(" => Reason::operands("a(b)", [&left, &right]),
        "[" => Reason::operands("a[b]", [&left, &right]),
        _ => Reason::operands(operator, [&left, &right]),
    })
}

/// Answers the operators that mean the same on sets and on maps.
macro_rules! on_relations {
    ($operator:ident, $operands:expr, |$($name:ident),*| { $($symbol:literal => $value:expr,)* }) => {
        on_relations!(@ Set, $operator, $operands, [$($name),*] { $($symbol => $value,)* });
        on_relations!(@ Map, $operator, $operands, [$($name),*] { $($symbol => $value,)* });
    };
    (@ $kind:ident, $operator:ident, $operands:expr, [$($name:ident),*] { $($symbol:literal => $value:expr,)* }) => {
        if let [$(Value::$kind($name)),*] = $operands {
            match $operator {
                $($symbol => return Ok(Some($value.into())),)*
                _ => {}
            }
        }
    };
}

fn apply_prefix(operator: &str, operand: &Value, budget: &Budget) -> Outcome {
    on_relations!(operator, [operand], |x| {
        "aff" => x.affine_hull(budget)?,
        "coalesce" => x.coalesce(budget)?,
        "lexmax" => x.lexmax(budget)?,
        "lexmin" => x.lexmin(budget)?,
        "params" => UnionSet::from(x.params()),
        "poly" => x.polyhedral_hull(budget)?,
        "sample" => x.sample(budget)?,
    });
    Ok(Some(match (operator, operand) {
        ("-", Integer(value)) => Integer(-value),
        ("typeof", _) => Text(operand.type_name().into()),
        ("read", Text(path)) => super::read_value(path, budget)?,
        ("parse_file", Text(path)) => loops::parse_file(path)?,
        ("card", Value::Set(set)) => cardinality(set, budget)?,
        ("card", Map(_)) => return Err(Reason::Unsupported("`card` of a map".into())),
        ("coefficients", Value::Set(set)) => each_afresh(set, coefficients, budget)?,
        ("solutions", Value::Set(set)) => each_afresh(set, solutions, budget)?,
        ("identity", Value::Set(set)) => set.identity().into(),
        ("lift", Value::Set(set)) => set.try_map(|member| member.lift(budget))?.into(),
        ("scan", Value::Set(set)) => scan(set, budget)?.into(),
        ("scan", Map(map)) => scan(&map.wrap(), budget)?.unwrap().into(),
        ("unwrap", Value::Set(set)) => set.unwrap().into(),
        ("vertices", Value::Set(set)) => vertices(set, budget)?,
        ("deltas", Map(map)) => map.deltas().into(),
        ("deltas_map", Map(map)) => map.deltas_map().into(),
        ("dom" | "domain", Map(map)) => map.domain().into(),
        ("domain_map", Map(map)) => map.domain_map().into(),
        ("pow", Map(map)) => map.power(budget)?.into(),
        ("ran" | "range", Map(map)) => map.range().into(),
        ("range_map", Map(map)) => map.range_map().into(),
        ("wrap", Map(map)) => map.wrap().into(),
        ("zip", Map(map)) => map.zip().into(),
        ("dom" | "domain", Schedule(tree)) => tree.domain.clone().into(),
        ("map", Schedule(tree)) => tree.to_map()?.into(),
        _ => return Ok(None),
    }))
}

fn apply_infix(operator: &str, left: &Value, right: &Value, budget: &Budget) -> Outcome {
    if let Some(value) = with_parameter_values(operator, left, right, budget)? {
        return Ok(Some(value));
    }
    on_relations!(operator, [left, right], |a, b| {
        "+" => a.union(b)?,
        "-" => a.subtract(b, budget)?,
        "*" => a.intersect(b)?,
        "%" => a.gist(b, budget)?,
        "cross" => a.product(b),
        "=" => a.is_equal(b, budget)?,
        "<" => a.is_strict_subset(b, budget)?,
        "<=" => a.is_subset(b, budget)?,
        ">" => b.is_strict_subset(a, budget)?,
        ">=" => b.is_subset(a, budget)?,
    });
    Ok(Some(match (left, operator, right) {
        (Value::Set(a), "->", Value::Set(b)) => UnionMap::from_domain_and_range(a, b).into(),
        (Value::Set(a), "<<", Value::Set(b)) => a.lex_lt_set(b)?.into(),
        (Value::Set(a), "<<=", Value::Set(b)) => a.lex_le_set(b)?.into(),
        (Value::Set(a), ">>", Value::Set(b)) => a.lex_gt_set(b)?.into(),
        (Value::Set(a), ">>=", Value::Set(b)) => a.lex_ge_set(b)?.into(),
        (Map(a), "<<", Map(b)) => a.lex_lt_union_map(b)?.into(),
        (Map(a), "<<=", Map(b)) => a.lex_le_union_map(b)?.into(),
        (Map(a), ">>", Map(b)) => a.lex_gt_union_map(b)?.into(),
        (Map(a), ">>=", Map(b)) => a.lex_ge_union_map(b)?.into(),
        (Map(a), "cross_range", Map(b)) => a.range_product(b)?.into(),
        (Map(first), "." | "before", Map(second)) | (Map(second), "after" | "(", Map(first)) => {
            first.apply_range(second)?.into()
        }
        (Map(map), "(", Value::Set(set)) => set.apply(map)?.into(),
        (Map(map), "*", Value::Set(set)) => map.intersect_domain(set)?.into(),
        (Map(map), "->*", Value::Set(set)) => map.intersect_range(set)?.into(),
        (Map(map), "-", Value::Set(set)) => map.subtract_domain(set, budget)?.into(),
        (Map(map), "->-", Value::Set(set)) => map.subtract_range(set, budget)?.into(),
        (Map(map), "%", Value::Set(set)) => map.gist_domain(set, budget)?.into(),
        (Map(map), "^", Integer(exponent)) => map.fixed_power(exponent, budget)?.into(),
        (Map(map), "^+", _) => map.transitive_closure(budget)?.into(),
        (List(items), "[", Integer(position)) => {
            let position = position.to_i64().and_then(|position| usize::try_from(position).ok());
            let item = position.and_then(|position| items.get(position));
            item.ok_or(Reason::NoSuchItem(items.len()))?.clone()
        }
        _ => return Ok(on_scalars(operator, left, right)),
    }))
}

fn on_scalars(operator: &str, left: &Value, right: &Value) -> Option<Value> {
    let order = match (left, operator, right) {
        (Integer(a), "+", Integer(b)) => return Some(Integer(a + b)),
        (Integer(a), "-", Integer(b)) => return Some(Integer(a - b)),
        (Integer(a), "*", Integer(b)) => return Some(Integer(a * b)),
        (Truth(a), "+", Truth(b)) => return Some(Truth(a | b)),
        (Truth(a), "*", Truth(b)) => return Some(Truth(a & b)),
        (Text(_), "+", _) | (_, "+", Text(_)) => return Some(Text(joined(left, right))),
        (Integer(a), _, Integer(b)) => a.cmp(b),
        (Truth(a), "=", Truth(b)) => a.cmp(b),
        (Text(a), "=", Text(b)) => a.cmp(b),
        _ => return None,
    };
    let outcomes = [order.is_eq(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()];
    COMPARISONS.iter().position(|&own| own == operator).map(|index| Truth(outcomes[index]))
}

fn joined(left: &Value, right: &Value) -> String {
    let text =
        |value: &Value| if let Text(text) = value { text.clone() } else { value.to_string() };
    text(left) + &text(right)
}

/// `*` and `%` with a set of parameter values, which bears on the members of all spaces.
fn with_parameter_values(operator: &str, left: &Value, right: &Value, budget: &Budget) -> Outcome {
    let values_in = |value: &Value| match value {
        Value::Set(set) => set.single().ok().filter(|only| only.space().is_params()).cloned(),
        _ => None,
    };
    let (other, values) = match (values_in(left), operator, values_in(right)) {
        (_, "*" | "%", Some(values)) => (left, values),
        (Some(values), "*", None) => (right, values),
        _ => return Ok(None),
    };
    on_relations!(operator, [other], |x| {
        "*" => x.intersect_params(&values)?,
        "%" => x.gist_params(&values, budget)?,
    });
    Ok(None)
}

fn cardinality(set: &UnionSet, budget: &Budget) -> Result<Value, Reason> {
    let n_params = set.space().n_params();
    if set.iter().any(|member| member.involves_dims(Dim::Param(0), n_params)) {
        return Err(Reason::Unsupported("`card` of a set with parameters".into()));
    }
    Ok(Integer(set.project_out_params(0, n_params).count(budget)?))
}

/// The same set with one disjunct for each point.
fn scan(set: &UnionSet, budget: &Budget) -> Result<UnionSet, Reason> {
    let set = set.iter().map(Set::drop_unused_params).collect::<UnionSet>();
    if set.count(budget)? > MAX_POINTS.into() {
        return Err(Reason::TooLarge("the number of points"));
    }
    Ok(set.points(budget).map(|point| Ok(Set::from(&point?))).collect::<Result<_, Error>>()?)
}

fn vertices(set: &UnionSet, budget: &Budget) -> Result<Value, Error> {
    let mut all = Vec::new();
    for polyhedron in set.iter().flat_map(Set::basic_sets) {
        all.extend(polyhedron.vertices(budget)?.into_iter().map(Vertex));
    }
    Ok(List(all))
}

/// The union of what `change` makes of each member, without the parameters of `set`.
fn each_afresh(
    set: &UnionSet,
    change: fn(&Set, &Budget) -> Result<Set, Error>,
    budget: &Budget,
) -> Result<Value, Error> {
    set.iter().map(|member| change(member, budget)).collect::<Result<_, _>>().map(Value::Set)
}

/// The Farkas dual in the space `coefficients[[c_cst, c_n] -> S[c_i]]`, for `[n] -> { S[i] }`.
fn coefficients(set: &Set, budget: &Budget) -> Result<Set, Error> {
    let space = set.space();
    let own = set.tuple().cloned().unwrap_or(Tuple::anonymous(0));
    let shape = Tuple::pair(Tuple::anonymous(1 + space.n_params()), own).with_name("coefficients");
    let names = space.dims().map(|dim| format!("c_{}", space.dim_name(dim)));
    set.coefficients(budget)?
        .with_tuple(with_dim_names(shape, ["c_cst".into()].into_iter().chain(names)))
}

/// The inverse of `coefficients`.
fn solutions(dual: &Set, budget: &Budget) -> Result<Set, Error> {
    let pair = dual.space().unwrap()?;
    let name = |dim| {
        let name: Name = pair.dim_name(dim);
        name.strip_prefix("c_").filter(|rest| !rest.is_empty()).unwrap_or(&name).to_owned()
    };
    let shape = pair.output().cloned().unwrap_or(Tuple::anonymous(0));
    let tuple = with_dim_names(shape, (0..pair.n_out()).map(Dim::Out).map(name));
    let space = Space::set((1..pair.n_in()).map(Dim::In).map(name), tuple);
    Ok(dual.solutions(&space, budget)?.into())
}

fn with_dim_names(tuple: Tuple, names: impl Iterator<Item = String>) -> Tuple {
    names.enumerate().fold(tuple, |tuple, (position, name)| tuple.with_dim_name(position, name))
}
