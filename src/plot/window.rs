//! The finite, flat part of an iteration space that a picture shows.

use std::collections::BTreeMap;

use motzkin_deps::DependenceKind;
use motzkin_presburger::{
    Aff, Budget, Dim, Error, Int, Map, MultiAff, Name, Optimum, Relation, Result, Set, Tuple,
};

use super::{Dot, MAX_ARROWS, Statement, Subject, View};

/// A row and a column. A statement outside an axis's loop stands at −1 or at its length.
pub(super) type Cell = [i64; 2];

/// The value of each parameter.
pub(super) type Values = Vec<(Name, Int)>;

#[derive(Clone, Debug, Default)]
pub(super) struct Axis {
    /// The dimension of the deepest statement; `None` if that has too few.
    pub dim: Option<usize>,
    pub name: String,
    /// The counter's value in row or column 0.
    pub first: Int,
    pub length: i64,
    /// Whether the loop goes on outside the window.
    pub is_cut: bool,
}

pub(super) struct Window {
    pub values: Values,
    pub axes: [Axis; 2],
    /// For each statement, from its instances to their cells, with no parameters.
    places: Vec<Map>,
}

impl Window {
    pub fn new(subject: &Subject, view: &View, budget: &Budget) -> Result<Self> {
        let size = i64::from(view.size.clamp(1, View::MAX_SIZE));
        let values = choose_values(subject, view, size, budget)?;
        let mut window = Self { values, axes: Default::default(), places: Vec::new() };
        let n_loops = subject.loops().len();
        let position = |name: &String| subject.loops().iter().position(|own| own == name);
        let dims = match (view.axes.as_ref().map(|it| it.each_ref().map(position)), n_loops) {
            (_, 0) => [None, None],
            (_, 1) => [None, Some(0)],
            (Some([Some(down), Some(across)]), _) if down != across => [Some(down), Some(across)],
            _ => choose_axes(subject, budget)?.map(Some),
        };
        for (axis, dim) in dims.into_iter().enumerate() {
            window.axes[axis] = window.axis(subject, dim, size, budget)?;
        }
        for position in 0..subject.statements.len() {
            window.places.push(window.place(subject, position)?);
        }
        Ok(window)
    }

    /// One dot for each statement and cell that it has instances in, as yet in no order.
    pub fn dots(&self, budget: &Budget) -> Result<Vec<Dot>> {
        let mut dots = Vec::new();
        for (statement, place) in self.places.iter().enumerate() {
            for point in place.range().points(budget) {
                let [cell] = cells(point?.coordinates());
                let here = place.fix(Dim::Out(0), cell[0]).fix(Dim::Out(1), cell[1]).domain();
                let first = match here.lexmin(budget) {
                    Err(Error::Unbounded) => here,
                    least => least?,
                };
                let instance = first.sample_point(budget)?.unwrap_or_default();
                dots.push(Dot { statement, cell, instance, rank: 0 });
            }
        }
        Ok(dots)
    }

    /// The pairs of different dots that a dependence links, each with its first kind.
    pub fn arrows(
        &self,
        subject: &Subject,
        dots: &[Dot],
        budget: &Budget,
    ) -> Result<BTreeMap<(usize, usize), DependenceKind>> {
        let dot_at: BTreeMap<_, _> =
            dots.iter().enumerate().map(|(at, dot)| ((dot.statement, dot.cell), at)).collect();
        let drawn = |tuple| self.places.iter().position(|place| place.domain_tuple() == tuple);
        let mut arrows = BTreeMap::new();
        for kind in [DependenceKind::Raw, DependenceKind::War, DependenceKind::Waw] {
            for (_, pairs) in subject.dependences.iter().filter(|(own, _)| *own == kind) {
                let ends = drawn(pairs.domain_tuple()).zip(drawn(pairs.range_tuple()));
                let Some((source, sink)) = ends else { continue };
                let pairs = self.concrete(pairs).apply_domain(&self.places[source])?;
                for point in pairs.apply_range(&self.places[sink])?.wrap().points(budget) {
                    let [from, to] = cells(point?.coordinates());
                    let ends = (dot_at[&(source, from)], dot_at[&(sink, to)]);
                    if arrows.len() == MAX_ARROWS {
                        return Ok(arrows);
                    } else if from != to {
                        arrows.entry(ends).or_insert(kind);
                    }
                }
            }
        }
        Ok(arrows)
    }

    /// What the reader must know of the parts that are not shown.
    pub fn notes(&self, subject: &Subject) -> Vec<String> {
        let mut notes = Vec::new();
        let values: Vec<_> =
            self.values.iter().map(|(name, it)| format!("{name} = {it}")).collect();
        if !values.is_empty() {
            notes.push(format!("With {}.", values.join(", ")));
        }
        let is_hidden = |&dim: &usize| self.axes.iter().all(|axis| axis.dim != Some(dim));
        let hidden = (0..subject.loops().len()).filter(is_hidden);
        let hidden: Vec<&str> = hidden.map(|dim| &subject.loops()[dim][..]).collect();
        if !hidden.is_empty() {
            notes.push(format!("A dot stands for all {}.", hidden.join(", ")));
        }
        if self.axes.iter().any(|axis| axis.is_cut) {
            notes.push("The space goes on beyond the edge.".into());
        }
        if subject.n_statements > subject.statements.len() {
            let (n_drawn, n_all) = (subject.statements.len(), subject.n_statements);
            notes.push(format!("{n_drawn} of {n_all} statements are drawn."));
        }
        notes
    }

    /// The relation at the chosen values, with no parameters.
    fn concrete<K>(&self, relation: &Relation<K>) -> Relation<K> {
        let names = relation.space().param_names();
        let fixed =
            names.iter().enumerate().fold(relation.clone(), |relation, (position, name)| {
                relation.fix(Dim::Param(position), value_of(&self.values, name))
            });
        fixed.project_out(Dim::Param(0), names.len())
    }

    fn axis(
        &self,
        subject: &Subject,
        dim: Option<usize>,
        size: i64,
        budget: &Budget,
    ) -> Result<Axis> {
        let Some(dim) = dim else { return Ok(Axis { length: 1, ..Axis::default() }) };
        let (mut lows, mut highs) = (Vec::new(), Vec::new());
        for statement in &subject.statements {
            let Some(own) = counterpart(subject, statement, dim) else { continue };
            let domain = self.concrete(&statement.domain);
            lows.push(domain.dim_min_val(Dim::Out(own), budget)?);
            highs.push(domain.dim_max_val(Dim::Out(own), budget)?);
        }
        let bounds = |optima: Vec<Optimum<Int>>| {
            let is_bounded = !optima.iter().any(|it| matches!(it, Optimum::Unbounded));
            optima.into_iter().filter_map(Optimum::bounded).filter(move |_| is_bounded)
        };
        let (low, high) = (bounds(lows).min(), bounds(highs).max());
        let length = low.as_ref().zip(high.as_ref()).and_then(|(low, high)| (high - low).to_i64());
        let first = low.or(high.map(|high| high - Int::from(size - 1)));
        Ok(Axis {
            dim: Some(dim),
            name: subject.loops()[dim].clone(),
            first: first.unwrap_or_else(|| (-size / 2).into()),
            length: length.map_or(size, |span| span.min(size - 1) + 1),
            is_cut: length.is_none_or(|span| span >= size),
        })
    }

    fn place(&self, subject: &Subject, position: usize) -> Result<Map> {
        let statement = &subject.statements[position];
        let domain = self.concrete(&statement.domain);
        let (mut inside, space) = (domain.clone(), domain.space());
        let coordinates = self.axes.each_ref().map(|axis| {
            let Some(dim) = axis.dim else { return Aff::zero(space.clone()) };
            let Some(own) = counterpart(subject, statement, dim).map(Dim::Out) else {
                let lane = if Some(position) < subject.main() { -1 } else { axis.length };
                return Aff::constant(space.clone(), lane);
            };
            let last = &axis.first + Int::from(axis.length - 1);
            inside = inside.lower_bound(own, &axis.first).upper_bound(own, last);
            Aff::var(space.clone(), own).add_constant(-&axis.first)
        });
        let tuple = domain.tuple().expect("a statement has a tuple").clone();
        let function =
            MultiAff::from_affs(space.map_space(tuple, Tuple::anonymous(2)), coordinates)?;
        Map::from(function).intersect_domain(&inside)
    }
}

/// The value of a parameter. Only a schedule's own parameters have none; they are taken as zero.
pub(super) fn value_of(values: &Values, name: &Name) -> Int {
    values.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone()).unwrap_or_default()
}

fn cells<const N: usize>(coordinates: &[Int]) -> [Cell; N] {
    let small = |at: usize| coordinates[at].to_i64().expect("a cell is in the window");
    std::array::from_fn(|cell| [small(2 * cell), small(2 * cell + 1)])
}

/// The dimension of `statement` that is drawn along dimension `dim` of the deepest one: that with
/// the same name, or else that at the same depth, unless its name belongs to another.
fn counterpart(subject: &Subject, statement: &Statement, dim: usize) -> Option<usize> {
    let (loops, own) = (subject.loops(), &statement.counters);
    if own.get(dim).is_some_and(|name| *name == loops[dim]) {
        return Some(dim);
    }
    let namesake = own.iter().position(|name| *name == loops[dim]);
    namesake.or(own.get(dim).filter(|name| !loops.contains(name)).map(|_| dim))
}

/// The view's values, and for the other parameters the nearest to `size` that give every statement
/// instances and every loop some length.
fn choose_values(subject: &Subject, view: &View, size: i64, budget: &Budget) -> Result<Values> {
    let everything = Set::universe(subject.context.space().clone());
    let mut allowed = view.values.iter().fold(everything, |allowed, (name, value)| {
        allowed.space().find_param(name).map_or(allowed.clone(), |dim| allowed.fix(dim, *value))
    });
    let mut prefer = |wish: &dyn Fn(&Set) -> Result<Set>| -> Result<()> {
        let narrower = wish(&allowed)?;
        if !narrower.is_empty(budget)? {
            allowed = narrower.coalesce(budget)?;
        }
        Ok(())
    };
    prefer(&|allowed| allowed.intersect(&subject.context))?;
    for Statement { domain, .. } in &subject.statements {
        prefer(&|allowed| allowed.intersect(&domain.params()))?;
    }
    if let Some(Statement { domain, .. }) = subject.main().map(|main| &subject.statements[main]) {
        let distances = Map::from_domain_and_range(domain, domain).deltas()?;
        for dim in (0..domain.n_dims()).map(Dim::Out) {
            prefer(&|allowed| allowed.intersect(&distances.lower_bound(dim, size / 2).params()))?;
        }
    }
    let mut values = Values::new();
    for (position, name) in subject.parameters().iter().enumerate() {
        let dim = Dim::Param(position);
        let value = match allowed.lower_bound(dim, size).dim_min_val(dim, budget)?.bounded() {
            Some(value) => value,
            None => allowed.dim_max_val(dim, budget)?.bounded().unwrap_or_default(),
        };
        allowed = allowed.fix(dim, &value);
        values.push((name.clone(), value));
    }
    Ok(values)
}

/// The outermost loop along which values flow, and the outermost other one, outer first.
fn choose_axes(subject: &Subject, budget: &Budget) -> Result<[usize; 2]> {
    let main = subject.main().and_then(|main| subject.statements[main].domain.tuple());
    let flows = subject
        .dependences
        .iter()
        .filter(|(kind, pairs)| *kind == DependenceKind::Raw && Some(pairs.range_tuple()) == main);
    for dim in 0..subject.loops().len() {
        for (_, pairs) in flows.clone().filter(|(_, pairs)| dim < pairs.space().n_in()) {
            if !pairs.is_subset(&pairs.equate(Dim::In(dim), Dim::Out(dim)), budget)? {
                return Ok([0, dim.max(1)]);
            }
        }
    }
    Ok([0, 1])
}
