//! Invents the arguments of a call from the function's signature alone.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use motzkin_ir::{
    Compare, ExprKind, Function, FunctionId, Program, Scalar, Stmt, StmtKind, VarId, VarKind,
    interpret::{Fault, Interpreter, Value},
};
use motzkin_module::{reachable, statements};

use super::world::{World, real};

/// More elements than any call reaches in its steps, as a rule.
const SLICE_LENGTH: i128 = 1 << 22;

/// More than twice any size of a call in which none is drawn to be long or extreme.
const LONG: u128 = 128;

/// How the integer arguments of a call relate. Nothing says which are sizes and which are pitches.
#[derive(Clone, Copy)]
enum Sizes {
    /// All are equal, which suits square and densely packed arrays.
    Equal,
    /// Each is drawn by itself.
    Mixed,
    /// The last few are more than twice the others, as pitches may have to be.
    Pitched,
    /// One is so long that it spans several tiles of full size, and the others are short.
    OneLong,
    /// Some are negative, zero or one, or at the end of their type's range.
    Awkward,
}

/// The kinds of call, in turn, each with whether its arrays overlap.
const ROUND: [(Sizes, bool); 12] = [
    (Sizes::Pitched, false),
    (Sizes::Equal, false),
    (Sizes::Mixed, false),
    (Sizes::Pitched, true),
    (Sizes::Awkward, false),
    (Sizes::OneLong, false),
    (Sizes::Pitched, false),
    (Sizes::Equal, true),
    (Sizes::Mixed, false),
    (Sizes::Awkward, false),
    (Sizes::Pitched, false),
    (Sizes::Mixed, true),
];

/// All that a run depends on but the program and the memory.
pub(super) struct Call {
    function: FunctionId,
    pub arguments: Vec<Value>,
    /// The address of each global, by identity.
    globals: BTreeMap<u32, u64>,
    /// The greatest magnitude of an integer argument.
    largest: u128,
    n_threads: u32,
    /// Whether the heap supplies scratch memory.
    has_heap: bool,
    /// Whether a pointer points into another's array.
    pub overlaps: bool,
    /// The integers and the overlaps, for users.
    pub description: String,
}

impl Call {
    /// The call of this number, with sizes up to about `scale`, and the memory that it starts in.
    pub fn invent(
        program: &Program,
        id: FunctionId,
        number: u32,
        seed: u64,
        scale: u64,
    ) -> (Self, World) {
        let rng = &mut Rng::with_seed(seed ^ u64::from(number) << 32);
        let (sizes, wants_overlap) = ROUND[number as usize % ROUND.len()];
        let function = &program.functions[id];
        // In most calls, slices are long enough.
        let lengths = if number % 5 == 4 { Vec::new() } else { slice_lengths(function) };
        let drawn = function.parameters.iter().filter(|var| !lengths.contains(var));
        let types = drawn.map(|&var| function.variables[var].ty.scalar);
        let types: Vec<Scalar> = types.filter(|ty| ty.is_integer()).collect();
        let integers = sizes.draw(&types, scale, rng);
        let wrapped = integers.iter().zip(&types).map(|(&value, ty)| ty.wrap(value).unsigned_abs());
        let (largest, mut integers) = (wrapped.max().unwrap_or(0), integers.into_iter());
        let in_memory = if let Sizes::Equal = sizes { scale..scale + 1 } else { 0..scale + 1 };
        let mut world = World::new(rng.u64(..), in_memory);

        let reached = reachable(program, [id]);
        let (globals, mut targets) = place_globals(program, &reached, &mut world);

        let may_overlap = wants_overlap && !promises_more_than_its_signature(program, id, &reached);
        let (mut arguments, mut phrases, mut overlaps) = (Vec::new(), Vec::new(), false);
        for var in &function.parameters {
            let variable = &function.variables[*var];
            let (name, ty) = (&variable.name, variable.ty.scalar);
            arguments.push(match ty {
                Scalar::F32 | Scalar::F64 => Value::Float(real(rng)),
                Scalar::Bool => Value::Int(rng.bool().into()),
                Scalar::Pointer => {
                    let is_shared =
                        may_overlap && !variable.restrict && (!overlaps || rng.u32(..4) > 0);
                    let address = match rng.choice(&targets).filter(|_| is_shared) {
                        Some((other, address)) => {
                            let offset = offset(scale, rng);
                            phrases.push(format!("{name} = (char *){other} + {offset}"));
                            overlaps = true;
                            address.wrapping_add_signed(offset)
                        }
                        None => world.object(format!("`{name}`"), None),
                    };
                    targets.extend((!variable.restrict).then_some((name, address)));
                    Value::Int(address.into())
                }
                _ => {
                    let value =
                        if lengths.contains(var) { Some(SLICE_LENGTH) } else { integers.next() };
                    let value = ty.wrap(value.expect("each integer has been drawn"));
                    phrases.push(format!("{name} = {value}"));
                    Value::Int(value)
                }
            });
        }
        for (position, member, identity) in callbacks(function, rng) {
            let (target, Value::Int(holder)) = (globals[&identity], arguments[position]) else {
                continue;
            };
            match member {
                Some(offset) => world.preset((holder as u64).wrapping_add_signed(offset), target),
                None => arguments[position] = Value::Int(target.into()),
            }
        }
        let (n_threads, has_heap) = (rng.u32(2..6), rng.u32(..12) > 0);
        let description =
            if phrases.is_empty() { "any arguments".into() } else { phrases.join(", ") };
        let call = Self {
            function: id,
            arguments,
            globals,
            largest,
            n_threads,
            has_heap,
            overlaps,
            description,
        };
        (call, world)
    }

    /// Whether an integer is several times what tiny tiles need.
    pub fn has_long_size(&self) -> bool {
        self.largest >= LONG
    }

    pub fn run(
        &self,
        program: &Program,
        world: &mut World,
        max_steps: u64,
    ) -> Result<Option<Value>, Fault> {
        let mut interpreter = Interpreter::new(program);
        for (&identity, &address) in &self.globals {
            interpreter.place_global(identity, address);
        }
        interpreter.outside = Some(world);
        (interpreter.steps_left, interpreter.n_threads) = (max_steps, self.n_threads);
        if !self.has_heap {
            interpreter.max_scratch_bytes = 0;
        }
        interpreter.call(self.function, &self.arguments)
    }
}

impl Sizes {
    fn draw(self, types: &[Scalar], scale: u64, rng: &mut Rng) -> Vec<i128> {
        let (scale, count) = (i128::from(scale), types.len());
        let usual = rng.i128(scale / 2 + 1..=scale);
        let chosen = rng.usize(..count.max(1));
        let n_pitches = if rng.bool() { 1 } else { count - chosen };
        let draw = |(position, ty): (usize, &Scalar)| match self {
            Self::Equal => usual,
            Self::Pitched if position + n_pitches >= count => 2 * scale + 5,
            Self::OneLong if position == chosen || position + 1 == count => scale * usual,
            Self::OneLong => rng.i128(1..=scale / 4 + 2),
            Self::Awkward if position == chosen || rng.u32(..4) == 0 => {
                let (least, greatest) = ty.range().expect("an integer has a range");
                let odd = [-3, -1, 0, 0, 1, 1, 2, 2, 3, least, greatest];
                odd[rng.usize(..odd.len())]
            }
            Self::Mixed => rng.i128(1..=scale + scale / 2),
            Self::Pitched | Self::Awkward => rng.i128(scale / 2 + 1..=scale),
        };
        types.iter().enumerate().map(draw).collect()
    }
}

/// Makes an object for each global of the functions. Returns the addresses by identity, and by name.
fn place_globals<'a>(
    program: &'a Program,
    functions: &BTreeSet<FunctionId>,
    world: &mut World,
) -> (BTreeMap<u32, u64>, Vec<(&'a String, u64)>) {
    let (mut by_identity, mut by_name) = (BTreeMap::new(), Vec::new());
    for variable in functions.iter().flat_map(|id| &program.functions[*id].variables) {
        if let VarKind::Global { identity, bytes } = variable.kind {
            by_identity.entry(identity).or_insert_with(|| {
                let address = world.object(format!("`{}`", variable.name), bytes);
                by_name.push((&variable.name, address));
                address
            });
        }
    }
    (by_identity, by_name)
}

/// The functions that calls through pointers are guessed to reach, in a random order. Each comes with
/// the position of the parameter that is the pointer, or that has it as a member at an offset.
fn callbacks(function: &Function, rng: &mut Rng) -> Vec<(usize, Option<i64>, u32)> {
    let callback = |stmt: &Stmt| {
        let StmtKind::If(test, then, _) = &stmt.kind else { return None };
        let (
            ExprKind::Compare(Compare::Eq, pointer, guess),
            [Stmt { kind: StmtKind::Call { .. }, .. }],
        ) = (&test.kind, &then[..])
        else {
            return None;
        };
        let VarKind::Global { identity, .. } = function.variables[guess.as_var()?].kind else {
            return None;
        };
        let (holder, member) = match &pointer.kind {
            ExprKind::Load(address) => (address.root().0, Some(address.root().1)),
            _ => (&**pointer, None),
        };
        let position = function.parameters.iter().position(|&it| holder.as_var() == Some(it))?;
        Some((position, member, identity))
    };
    let mut callbacks: Vec<_> = statements(function).into_iter().filter_map(callback).collect();
    rng.shuffle(&mut callbacks);
    callbacks
}

/// The parameters that look like the lengths of Rust's slices: each follows a pointer, in a function
/// that can panic.
fn slice_lengths(function: &Function) -> Vec<VarId> {
    let can_panic =
        statements(function).iter().any(|stmt| matches!(stmt.kind, StmtKind::Expect(_)));
    let is_slice = |pair: &&[VarId]| {
        let [first, second] = [pair[0], pair[1]].map(|var| function.variables[var].ty.scalar);
        can_panic && first == Scalar::Pointer && matches!(second, Scalar::U64 | Scalar::I64)
    };
    function.parameters.windows(2).filter(is_slice).map(|pair| pair[1]).collect()
}

/// The distance in bytes between two pointers into one array: none, a few elements, or some rows.
fn offset(scale: u64, rng: &mut Rng) -> i64 {
    let scale = scale as i64;
    let reach = [0, 1, scale, 4 * scale, 2 * scale * scale][rng.usize(..5)];
    8 * rng.i64(-reach..=reach)
}

/// Whether a `restrict` or a compiler's promise stands elsewhere than on a parameter, so that any
/// overlap may break it.
fn promises_more_than_its_signature(
    program: &Program,
    id: FunctionId,
    reached: &BTreeSet<FunctionId>,
) -> bool {
    if program.lowered.as_ref().is_some_and(|it| reached.iter().any(|id| it.promises.binds(*id))) {
        return true;
    }
    let function = &program.functions[id];
    let variables = reached.iter().flat_map(|id| &program.functions[*id].variables);
    let parameters = function.parameters.iter().map(|&var| &function.variables[var]);
    variables.filter(|it| it.restrict).count() > parameters.filter(|it| it.restrict).count()
}
