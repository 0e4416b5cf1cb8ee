//! From the constraints of a dependence to its cone of generators.

use alloc::{collections::BTreeMap, sync::Arc, vec, vec::Vec};

use motzkin_presburger::{Basic, BasicMap, BasicSet, Budget, Int, Result, Set};

use super::polyhedron::Polyhedron;

/// Numbers from this size on come from the limits of machine types, not from loop bounds.
const HUGE: i64 = 1 << 24;

/// The steps after which a cone with existential variables is dropped for that of its shadow.
const STEPS_WITH_DIVISIONS: u64 = 50_000;

/// The cones of dependences, kept so that each shape of dependence is converted once.
#[derive(Clone, Debug, Default)]
pub struct DualCache {
    cones: BTreeMap<System, Arc<Polyhedron>>,
}

impl DualCache {
    /// The cone of a superset of `relation` that leaves out the limits of machine types, whose
    /// corners would multiply the vertices. For a relation within one statement, only the
    /// distances are kept for certain.
    pub(super) fn relaxed_cone(
        &mut self,
        relation: &BasicMap,
        is_loop: bool,
        budget: &Budget,
    ) -> Result<Arc<Polyhedron>> {
        let mut system = System::of(relation);
        if is_loop
            && let Some(point) = system.uniform_distance(relation.space().n_out())
            && !relation.is_empty(budget)?
        {
            return Ok(Arc::new(Polyhedron::of_point(point)));
        }
        system.drop_type_limits();
        if let Some(cone) = self.cones.get(&system) {
            return Ok(Arc::clone(cone));
        }
        let cone = system.cone_or_shadow(relation, budget)?;
        self.cones.insert(system, Arc::clone(&cone));
        Ok(cone)
    }
}

/// The cone of all rational points of `relation`.
pub(super) fn exact_cone(relation: &BasicMap, budget: &Budget) -> Result<Arc<Polyhedron>> {
    System::of(relation).cone_or_shadow(relation, budget)
}

/// A conjunction that holds `set`, and has neither divisions nor the limits of machine types.
pub(super) fn plain_hull(set: &Set) -> BasicSet {
    let mut disjuncts = set.basic_sets();
    let (Some(only), None) = (disjuncts.next(), disjuncts.next()) else {
        return BasicSet::universe(set.space().clone());
    };
    let is_plain =
        |it: &motzkin_presburger::Constraint| !it.involves_divs() && !is_huge(&it.constant_term());
    if only.constraints().all(|constraint| is_plain(&constraint)) {
        return only;
    }
    BasicSet::from_constraints(set.space().clone(), only.constraints().filter(is_plain))
        .expect("the constraints are in the set's space")
}

fn is_huge(value: &Int) -> bool {
    value.to_i64().is_none_or(|value| !(-HUGE..HUGE).contains(&value))
}

/// Rows over the constant, the parameters, the dimensions and the existential variables.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct System {
    /// The columns before the existential variables.
    n_visible: usize,
    width: usize,
    equalities: Vec<Vec<Int>>,
    inequalities: Vec<Vec<Int>>,
}

impl System {
    fn of<K>(relation: &Basic<K>) -> Self {
        let n_visible = 1 + relation.space().n_vars();
        let width = n_visible + relation.n_divs();
        let mut system =
            Self { n_visible, width, equalities: Vec::new(), inequalities: Vec::new() };
        for constraint in relation.constraints() {
            let mut row = Vec::with_capacity(width);
            row.push(constraint.constant_term());
            row.extend(constraint.coefficients());
            if constraint.is_equality() {
                &mut system.equalities
            } else {
                &mut system.inequalities
            }
            .push(row);
        }
        system
    }

    /// The pair from the origin to the distance, if the equalities plainly fix the distance.
    fn uniform_distance(&self, n_dims: usize) -> Option<Vec<Int>> {
        let mut point = vec![Int::ZERO; self.n_visible];
        point[0] = Int::ONE;
        for output in self.n_visible - n_dims..self.n_visible {
            let input = output - n_dims;
            let row = self.equalities.iter().find(|row| {
                row[output].abs().is_one()
                    && row[input] == -&row[output]
                    && row[1..].iter().filter(|entry| !entry.is_zero()).count() == 2
            })?;
            point[output] = &row[0] * &row[input];
        }
        Some(point)
    }

    /// Drops the inequalities that model wrapping or bound a type. Where a dimension has a huge
    /// coefficient, such bounds stay, since they give that constraint its meaning.
    fn drop_type_limits(&mut self) {
        let n_visible = self.n_visible;
        self.inequalities.retain(|row| !row[n_visible..].iter().any(is_huge));
        if !self.inequalities.iter().any(|row| row[1..n_visible].iter().any(is_huge)) {
            self.inequalities.retain(|row| !is_huge(&row[0]));
        }
    }

    /// The cone of the system, which stands for `relation`. Each division about doubles the
    /// vertices, and a schedule sees only their shadows, so many are eliminated first.
    fn cone_or_shadow(&self, relation: &BasicMap, budget: &Budget) -> Result<Arc<Polyhedron>> {
        let limit = if self.width > self.n_visible { STEPS_WITH_DIVISIONS } else { u64::MAX };
        if let Some(cone) = budget.attempt(limit, |budget| self.cone(budget))? {
            return Ok(Arc::new(cone));
        }
        let plain = relation.remove_divs(budget)?.remove_redundancies(budget)?;
        if plain.is_obviously_empty() {
            return Ok(Arc::default());
        }
        let mut shadow = Self::of(&plain);
        shadow.drop_type_limits();
        shadow.cone(budget).map(Arc::new)
    }

    fn cone(&self, budget: &Budget) -> Result<Polyhedron> {
        Polyhedron::new(self.width, &self.equalities, &self.inequalities, budget)
    }
}
