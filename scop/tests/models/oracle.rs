//! Runs a function and the replay of its models on the same random arguments, and compares them.

use std::collections::{BTreeMap, BTreeSet};

use motzkin_ir::{
    Expr, ExprKind, Function, FunctionId, Place, Program, Scalar, StmtKind, VarId, VarKind,
    interpret::{Interpreter, Problem, Touch, Value},
};
use motzkin_scop::detect;

use crate::replay::{ENTRY, LOG, replay};

/// The elements of an array on each side of the one that its pointer names.
const MARGIN: u64 = 300;

/// SplitMix64 (Steele, Lea and Flood, OOPSLA 2014).
#[derive(Clone)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

pub struct Oracle<'a> {
    source: &'a Program,
    replayed: Program,
    modelled: BTreeSet<FunctionId>,
}

/// What a call did.
struct Outcome {
    result: Option<Value>,
    /// The touches of the arguments' arrays and of globals, each store with the value left there.
    trace: Vec<(Touch, Option<Value>)>,
    log: Vec<i64>,
    /// The addresses of the globals, which are always safe to read.
    globals: Vec<u64>,
}

impl<'a> Oracle<'a> {
    pub fn new(source: &'a Program) -> Self {
        let regions =
            source.functions.indices().flat_map(|id| detect(source, id, 1, None)).flatten();
        let replacements: Vec<_> = regions.map(|region| replay(&region)).collect();
        let modelled = replacements.iter().map(|it| it.function).collect();
        Self { source, replayed: source.with_replacements(&replacements), modelled }
    }

    pub fn has_region(&self, function: FunctionId) -> bool {
        self.modelled.contains(&function)
    }

    /// One call. Returns how often a check passed, or what is wrong. A call to which the source
    /// gives no meaning tests nothing.
    pub fn trial(&self, function: FunctionId, random: &mut Random) -> Result<usize, String> {
        let seed = Random::new(random.below(usize::MAX) as u64);
        let Ok(expected) = self.run(self.source, function, seed.clone(), 30_000) else {
            return Ok(0);
        };
        let actual = match self.run(&self.replayed, function, seed, 3_000_000) {
            // Generated loops may idle over a range in which no instance lies.
            Err((Problem::TooManySteps, _)) => return Ok(0),
            Err((problem, arguments)) => return Err(format!("{problem}, on {arguments:?}")),
            Ok(actual) => actual,
        };
        let stores = |outcome: &Outcome| -> Vec<_> {
            outcome.trace.iter().filter(|(touch, _)| touch.is_write).copied().collect()
        };
        if actual.result != expected.result {
            return Err(format!("the result is {:?}, not {:?}", actual.result, expected.result));
        } else if stores(&actual) != stores(&expected) {
            return Err("the stores differ".into());
        }
        let touched: BTreeSet<Touch> = expected.trace.iter().map(|(touch, _)| *touch).collect();
        let is_safe =
            |touch: &Touch| touched.contains(touch) || actual.globals.contains(&touch.address);
        if let Some((stray, _)) = actual.trace.iter().find(|(touch, _)| !is_safe(touch)) {
            return Err(format!("the source never makes {stray:?}"));
        }
        check_log(&actual.log, &touched)
    }

    fn run(
        &self,
        program: &Program,
        id: FunctionId,
        mut random: Random,
        n_steps: u64,
    ) -> Result<Outcome, (Problem, Vec<Value>)> {
        let function = &self.source.functions[id];
        let mut interpreter = Interpreter::new(program);
        let log = interpreter.global(LOG, None);
        let start = interpreter.memory.allocate(0);
        let arguments = arguments(function, &mut interpreter, &mut random);
        let end = interpreter.memory.allocate(0);
        let globals = function.variables.iter().filter_map(|variable| match variable.kind {
            VarKind::Global { identity, bytes } => Some(interpreter.global(identity, bytes)),
            _ => None,
        });
        let globals = globals.collect();
        (interpreter.steps_left, interpreter.memory.trace) = (n_steps, Some(Vec::new()));
        let result =
            interpreter.call(id, &arguments).map_err(|fault| (fault.problem, arguments))?;

        let trace = interpreter.memory.trace.take().unwrap();
        let load = |address, ty| interpreter.memory.load(address, ty).unwrap();
        let bits = |touch: &Touch| {
            let types = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64];
            load(touch.address, types[touch.bytes.ilog2() as usize])
        };
        let trace = trace.into_iter().filter(|touch| (start..end).contains(&touch.address));
        let word = |offset| match load(log + offset, Scalar::I64) {
            Some(Value::Int(word)) => word as i64,
            other => panic!("the log holds {other:?}"),
        };
        let log = (1..=word(0) as u64 / 8).map(|position| word(8 * position)).collect();
        Ok(Outcome {
            result,
            trace: trace.map(|touch| (touch, bits(&touch))).collect(),
            log,
            globals,
        })
    }
}

/// Small integers, often equal so that shapes fit, and arrays that sometimes overlap. Fills the
/// globals too.
fn arguments(
    function: &Function,
    interpreter: &mut Interpreter,
    random: &mut Random,
) -> Vec<Value> {
    let usual = 2 + random.below(4) as i128;
    let (n_odd, n_shared) = (random.pick(&[0, 1, 3]), random.pick(&[0, 0, 3]));
    let mut arrays: Vec<(u64, Scalar)> = Vec::new();
    let mut arguments = Vec::new();
    for (var, variable) in function.variables.iter_enumerated() {
        let ty = element_type(function, var);
        let size = u64::from(ty.bytes());
        let mut fill = |interpreter: &mut Interpreter, start: u64, bytes: u64| {
            for address in (start..start + bytes).step_by(size as usize) {
                let value = random.below(if ty.is_float() { 1000 } else { 6 });
                let value = Value::Float(value as f64 / if ty.is_float() { 64.0 } else { 1.0 });
                interpreter.memory.store(address, ty, value).unwrap();
            }
        };
        if let VarKind::Global { identity, bytes: Some(bytes) } = variable.kind {
            let start = interpreter.global(identity, Some(bytes));
            fill(interpreter, start, bytes);
        } else if function.parameters.contains(&var) && variable.ty.scalar == Scalar::Pointer {
            let start = interpreter.memory.allocate(2 * MARGIN * size);
            fill(interpreter, start, 2 * MARGIN * size);
            let alike = arrays.iter().find(|other| other.1 == ty).map(|other| other.0);
            let pointer = match alike {
                Some(other) if !variable.restrict && random.below(4) < n_shared => {
                    other + size * random.below(40) as u64 - size * 20
                }
                _ => start + MARGIN * size,
            };
            arrays.extend((!variable.restrict).then_some((pointer, ty)));
            arguments.push(Value::Int(pointer.into()));
        } else if function.parameters.contains(&var) {
            let odd = random.pick(&[
                -3,
                -1,
                0,
                1,
                2,
                3,
                4,
                5,
                6,
                7,
                9,
                254,
                i32::MAX.into(),
                i64::MIN.into(),
            ]);
            arguments.push(Value::Int(if random.below(4) < n_odd { odd } else { usual }));
        }
    }
    arguments
}

/// The type that the function first loads or stores straight from `pointer`; else `F64`.
fn element_type(function: &Function, pointer: VarId) -> Scalar {
    let mut found = None;
    let mut note = |address: &Expr, ty: Scalar| {
        if address.root().0.as_var() == Some(pointer) && ty != Scalar::Pointer {
            found.get_or_insert(ty);
        }
    };
    for stmt in &function.body {
        stmt.visit(&mut |stmt| {
            if let StmtKind::Assign(Place::Memory(address), value) = &stmt.kind {
                note(address, value.ty.scalar);
            }
            for expr in stmt.exprs() {
                expr.visit(&mut |part| {
                    if let ExprKind::Load(address) = &part.kind {
                        note(address, part.ty.scalar);
                    }
                });
            }
        });
    }
    found.unwrap_or(Scalar::F64)
}

/// Tests that what the model is certain of is among the source's touches, and that within one run
/// of a region a written byte belongs to one element of one array. Returns the number of runs.
fn check_log(mut log: &[i64], touched: &BTreeSet<Touch>) -> Result<usize, String> {
    let mut n_runs = 0;
    // For each byte, the elements that cover it and whether it is written.
    let mut owners = BTreeMap::<u64, (BTreeSet<(i64, &[i64])>, bool)>::new();
    loop {
        match *log {
            [] => return Ok(n_runs),
            [ENTRY, ..] => {
                owners.clear();
                (n_runs, log) = (n_runs + 1, &log[1..]);
            }
            [array, is_write, is_certain, bytes, address, n_dims, ..] => {
                let subscripts;
                (subscripts, log) = log[6..].split_at(n_dims as usize);
                let touch =
                    Touch { address: address as u64, bytes: bytes as u32, is_write: is_write != 0 };
                // The objects that the function declares come after all that is traced.
                let is_traced = touched.last().is_some_and(|last| touch.address <= last.address);
                if is_certain == 0 {
                    continue;
                } else if is_traced && !touched.contains(&touch) {
                    return Err(format!("the model is certain of {touch:?}"));
                }
                for byte in touch.address..touch.address + bytes as u64 {
                    let (elements, is_written) = owners.entry(byte).or_default();
                    elements.insert((array, subscripts));
                    *is_written |= touch.is_write;
                    if *is_written && elements.len() > 1 {
                        return Err(format!("these elements overlap: {elements:?}"));
                    }
                }
            }
            _ => panic!("the log ends within a record"),
        }
    }
}
