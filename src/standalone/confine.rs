//! The bytes that a region touches, for a writer that tests them against the lengths of arrays.
//!
//! Each subscript lies between a least and a greatest value, which are functions of the parameters.
//! The addresses of that box are the range. New loops touch nothing outside the range that the
//! source's accesses span, and stay within their own buffers.

use motzkin_ir::{Binary, Expr, ExprKind, Place, Scalar, Stmt, StmtKind, VarId, Variable};
use motzkin_module::{ByteRange, Confinement};
use motzkin_presburger::{Budget, Result, Set};
use motzkin_scop::{ArrayId, Index, Region, Scop, Step, Storage};

/// The steps that the ranges of one region may take.
const STEPS: u64 = 300_000;

/// The region with a run-time check that also computes the ranges, if the model knows them all.
pub(super) fn with_ranges(region: &Region) -> Option<(Region, Confinement)> {
    let scop = &region.scop;
    let accesses = scop.statements.iter().flat_map(|statement| &statement.accesses);
    let mut subscripts = accesses.flat_map(|access| &access.subscripts);
    let mut code = scop.statements.iter().flat_map(|it| &it.body).chain(&region.epilogue);
    if subscripts.any(|index| matches!(index, Index::Dynamic(_)))
        || scop.arrays.iter().any(|array| array.storage.has_table())
        || code.any(|stmt| stmt.any(&mut touches_memory))
    {
        return None;
    }
    let (mut check, budget) = (Check(region.clone()), &Budget::steps(STEPS));
    let mut ranges = Vec::new();
    for (id, array) in scop.arrays.iter_enumerated() {
        if let Storage::Memory { base, strides } = &array.storage
            && let Some(elements) = touched(scop, id, budget).ok()?
        {
            ranges.push(check.range(base, strides, array.element, &elements, budget).ok()?);
        }
    }
    let gate = check.compute("fits", Expr::truth(true));
    check.0.assumptions.steps.push(Step::Require(Expr::var(gate, Scalar::Bool)));
    Some((check.0, Confinement { gate, ranges }))
}

fn touches_memory(stmt: &Stmt) -> bool {
    let loads = |expr: &Expr| expr.any(&mut |part| matches!(part.kind, ExprKind::Load(_)));
    matches!(stmt.kind, StmtKind::Assign(Place::Memory(_), _))
        || stmt.exprs().into_iter().any(loads)
}

/// The elements of an array that may be touched, unless no access names it.
fn touched(scop: &Scop, array: ArrayId, budget: &Budget) -> Result<Option<Set>> {
    let mut all: Option<Set> = None;
    for statement in &scop.statements {
        for access in statement.accesses.iter().filter(|access| access.array == array) {
            let own = scop.relation(statement, access)?.range().intersect_params(&scop.context)?;
            all = Some(match all {
                Some(known) => known.union(&own)?.coalesce(budget)?,
                None => own,
            });
        }
    }
    Ok(all)
}

/// A region to whose run-time check steps are added.
struct Check(Region);

impl Check {
    fn range(
        &mut self,
        base: &Expr,
        strides: &[Expr],
        element: Scalar,
        elements: &Set,
        budget: &Budget,
    ) -> Result<ByteRange> {
        let (mut first, mut end) = (Expr::int(0), Expr::int(element.bytes().into()));
        for (dim, stride) in strides.iter().enumerate() {
            let extremes = [elements.dim_min(dim, budget)?, elements.dim_max(dim, budget)?];
            let [low, high] = extremes.map(|extreme| {
                let index = self.set("index", Scalar::I64, |var| Step::Apply(var, extreme));
                Expr::var(index, Scalar::I64).binary(Binary::Mul, stride.clone())
            });
            // The stride may be negative.
            first = first.folded(Binary::Add, low.clone().binary(Binary::Min, high.clone()));
            end = end.folded(Binary::Add, low.binary(Binary::Max, high));
        }
        let used = elements.params().coalesce(budget)?;
        let is_used = self.set("is_used", Scalar::Bool, |var| Step::Decide(var, used));
        let end = Expr::var(is_used, Scalar::Bool).select(end, Expr::int(-i64::MAX));
        let read = |register| Step::Read { register, value: base.clone(), when: None };
        Ok(ByteRange {
            pointer: self.set("base", Scalar::Pointer, read),
            first: self.compute("first", first),
            end: self.compute("end", end),
        })
    }

    fn compute(&mut self, name: &str, value: Expr) -> VarId {
        self.set(name, value.ty.scalar, |var| Step::Compute(var, value))
    }

    /// A new register, which `step` sets.
    fn set(&mut self, name: &str, ty: Scalar, step: impl FnOnce(VarId) -> Step) -> VarId {
        let var = self.0.scop.variables.push(Variable::register(name, ty));
        self.0.assumptions.steps.push(step(var));
        var
    }
}
