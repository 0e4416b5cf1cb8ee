//! The oracle for dependences: the loads and stores of a run in the interpreter.
//!
//! A region's model is lowered in its own order, with each statement announcing its instance. Two
//! instances that then touch one address, with no store between, must be a listed dependence. Where
//! the model is exact, no other flow may be listed.

use std::collections::{BTreeMap, BTreeSet};

use motzkin::{
    codegen,
    deps::{DependenceKind, Dependences},
    ir::{
        Expr, Place, Program, Scalar, Stmt, StmtKind, Variable,
        interpret::{Interpreter, Outside, Problem, Value},
    },
    presburger,
    presburger::{Budget, Dim, Int, Set},
    scop::{AccessKind, ArrayId, Index, Region, Scop, Storage},
};

use crate::{Case, judge::read};

/// `n`, `m`, `t` and `ld`. The larger sizes are for regions in which the smaller reach no statement.
const SIZES: [[i128; 4]; 2] = [[5, 4, 3, 19], [11, 12, 10, 31]];

/// A store here begins an instance: first its statement, then parameters and counters at `VALUE`.
const STATEMENT: u64 = 1 << 44;
const VALUE: u64 = STATEMENT + 8;

/// A statement's position, then the parameters and the counters.
type Instance = (usize, Vec<i64>);
type Pair = (DependenceKind, Instance, Instance);

/// Memory that keeps no values, only who has touched it.
#[derive(Debug, Default)]
struct Tracer {
    current: Option<Instance>,
    /// For each address, its last writer and its readers since.
    users: BTreeMap<u64, (Option<Instance>, Vec<Instance>)>,
    pairs: BTreeSet<Pair>,
}

impl Outside for Tracer {
    fn load(&mut self, address: u64, ty: Scalar) -> Result<u64, Problem> {
        if let Some(sink) = &self.current {
            let (writer, readers) = self.users.entry(address).or_default();
            self.pairs.extend(writer.clone().map(|it| (DependenceKind::Raw, it, sink.clone())));
            readers.push(sink.clone());
        }
        Ok(Value::Int((address / 8 % 3).into()).convert(ty)?.to_bits(ty))
    }

    fn store(&mut self, address: u64, _: Scalar, bits: u64) -> Result<(), Problem> {
        match (address, &mut self.current) {
            (STATEMENT, current) => *current = Some((bits as usize, Vec::new())),
            (VALUE, Some((_, values))) => values.push(bits as i64),
            (_, Some(sink)) => {
                let (writer, readers) = self.users.entry(address).or_default();
                let earlier = writer.replace(sink.clone()).map(|it| (DependenceKind::Waw, it));
                let earlier = readers.drain(..).map(|it| (DependenceKind::War, it)).chain(earlier);
                self.pairs.extend(earlier.map(|(kind, source)| (kind, source, sink.clone())));
            }
            (_, None) => {}
        }
        Ok(())
    }
}

/// Holds the dependences of each region of the case against its first run. Returns the number of
/// dependent pairs in the runs, or `None` if no statement of a region runs, or what is wrong.
pub fn trace_dependences(case: &Case) -> Result<Option<usize>, String> {
    let (unit, mut n_pairs) = (read(&case.to_string()), None);
    for region in motzkin::find_regions(unit.program()).into_iter().flat_map(|(_, found)| found) {
        let run = SIZES.iter().find_map(|sizes| trace(unit.program(), &region, sizes));
        let Some((parameters, traced)) = run else { continue };
        let fault =
            disagreement(&region.scop, &parameters, &traced).map_err(|it| it.to_string())?;
        fault.map_or(Ok(()), Err)?;
        *n_pairs.get_or_insert(0) += traced.len();
    }
    Ok(n_pairs)
}

/// The values of the parameters and the pairs of different instances, if an instance runs.
fn trace(program: &Program, region: &Region, sizes: &[i128]) -> Option<(Vec<i64>, BTreeSet<Pair>)> {
    // A statement may set registers only, so those stand for the two addresses until it is lowered.
    let mut scop = region.scop.clone();
    let [begin, next] =
        ["statement", "value"].map(|it| scop.variables.push(Variable::register(it, Scalar::I64)));
    for (position, statement) in scop.statements.iter_mut().enumerate() {
        let registers = scop.parameters.iter().map(|it| &it.register).chain(&statement.counters);
        let values = registers.map(|&var| Stmt::set(next, Expr::var(var, Scalar::I64)));
        let announcement = [Stmt::set(begin, Expr::int(position as i64))].into_iter().chain(values);
        statement.body.splice(..0, announcement);
    }
    let mut replacement =
        match motzkin::lower(region, &scop, &Default::default(), &Budget::default()) {
            // `opt` leaves such a region alone.
            Err(codegen::Error::Presburger(presburger::Error::BudgetSpent)) => return None,
            lowered => lowered.expect("the source's order has code"),
        };
    let mut redirect = |stmt: &mut Stmt| {
        for (var, address) in [(begin, STATEMENT), (next, VALUE)] {
            if let StmtKind::Assign(place, _) = &mut stmt.kind
                && *place == Place::Var(var)
            {
                *place = Place::Memory(Expr::int(address as i64).cast(Scalar::Pointer));
            }
        }
    };
    replacement.body.iter_mut().for_each(|stmt| stmt.visit_mut(&mut redirect));
    replacement.body.push(StmtKind::Return(None).into());

    let function = &program.functions[region.function];
    let types = function.parameters.iter().map(|&var| function.variables[var].ty.scalar);
    let argument = |(position, ty)| match ty {
        Scalar::Pointer => Value::Int(i128::from(STATEMENT) + ((position as i128) << 36)),
        _ => Value::Int(*sizes.get(position).unwrap_or(&1)),
    };
    let arguments: Vec<Value> = types.enumerate().map(argument).collect();
    let (program, mut tracer) = (program.with_replacements(&[replacement]), Tracer::default());
    let mut interpreter = Interpreter::new(&program);
    interpreter.outside = Some(&mut tracer);
    interpreter.steps_left = 200_000;
    interpreter.call(region.function, &arguments).ok()?;
    let (_, mut values) = tracer.current?;
    values.truncate(scop.parameters.len());
    tracer.pairs.retain(|(_, source, sink)| source != sink);
    Some((values, tracer.pairs))
}

/// A `traced` pair that is not listed, or an exact flow that is listed in vain. Only those flows are
/// enumerated, since an access that may touch anything depends on all earlier instances.
fn disagreement(
    scop: &Scop,
    parameters: &[i64],
    traced: &BTreeSet<Pair>,
) -> presburger::Result<Option<String>> {
    let mut unlisted = traced.clone();
    for dependence in Dependences::of(scop, None)?.list {
        if !matches!(scop.arrays[dependence.array].storage, Storage::Memory { .. }) {
            continue;
        }
        let (kind, relation) =
            (dependence.kind, dependence.relation.align_params(scop.context.space()));
        let [source, sink] = [dependence.source, dependence.sink].map(|it| it.statement.index());
        let n_source = parameters.len() + relation.space().n_in();
        let fix = |set: Set, (i, &value)| set.fix(Dim::Param(i), value);
        let listed = parameters.iter().enumerate().fold(relation.wrap(), fix);
        if kind == DependenceKind::Raw && is_exact(scop, dependence.array) {
            for point in listed.points(None) {
                let values: Vec<i64> =
                    point?.coordinates().iter().filter_map(Int::to_i64).collect();
                let (first, second) = values.split_at(n_source);
                let pair = (kind, (source, first.to_vec()), (sink, [parameters, second].concat()));
                if !traced.contains(&pair) {
                    return Ok(Some(format!("the run lacks the listed dependence {pair:?}")));
                }
            }
        }
        for pair in traced.iter().filter(|it| (it.0, it.1.0, it.2.0) == (kind, source, sink)) {
            let values = pair.1.1.iter().chain(&pair.2.1[parameters.len()..]);
            let point: Vec<Int> = values.map(|&value| value.into()).collect();
            if unlisted.contains(pair) && listed.contains(&point, None)? {
                unlisted.remove(pair);
            }
        }
    }
    Ok(unlisted
        .first()
        .map(|pair| format!("the run has the dependence {pair:?}, which is not listed")))
}

/// Whether the model knows just which elements of an array each instance touches.
fn is_exact(scop: &Scop, array: ArrayId) -> bool {
    let accesses = scop.statements.iter().flat_map(|statement| &statement.accesses);
    accesses.filter(|access| access.array == array).all(|access| {
        matches!(access.kind, AccessKind::Read | AccessKind::MustWrite)
            && !access.subscripts.iter().any(|index| matches!(index, Index::Dynamic(_)))
    })
}
