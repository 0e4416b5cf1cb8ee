//! Runs the loop program, and stops at anything to which the program gives no meaning.
//!
//! Spare lanes of a vector may hold anything. So there, signed arithmetic wraps, and a lane that is
//! unset or has no meaningful result is only marked as unset; it is a fault to use it as a scalar.
//! A parallel loop runs backward, and the touches of its threads, or of the iterations of an
//! independent loop, are held against each other, so that a false claim of independence shows.
//!
//! ```
//! use motzkin_ir::interpret::{Interpreter, Value};
//! use motzkin_ir::{Binary, Expr, Function, Program, Scalar, StmtKind, Variable, Variables};
//!
//! let mut variables = Variables::new();
//! let x = variables.push(Variable::register("x", Scalar::I64));
//! let square = Expr::var(x, Scalar::I64).binary(Binary::Mul, Expr::var(x, Scalar::I64));
//! let mut program = Program::default();
//! let function = program.functions.push(Function {
//!     name: "square".into(),
//!     parameters: vec![x],
//!     result: Some(Scalar::I64.into()),
//!     variables,
//!     body: vec![StmtKind::Return(Some(square)).into()],
//!     span: Default::default(),
//! });
//! let mut interpreter = Interpreter::new(&program);
//! assert_eq!(interpreter.call(function, &[Value::Int(12)]), Ok(Some(Value::Int(144))));
//! assert!(interpreter.call(function, &[Value::Int(1 << 32)]).is_err());
//! ```

mod evaluate;
mod math;
mod memory;
mod races;
mod value;

use alloc::{collections::BTreeMap, string::String, vec, vec::Vec};

use self::races::Watch;
pub use self::{
    memory::{Memory, Outside, Touch},
    value::Value,
};
use crate::{
    Execution, Expr, ExprKind, For, FunctionId, Loop, Place, Program, Span, Stmt, StmtKind, VarId,
    VarKind, Variables,
};

/// The most calls that may be in progress.
const MAX_CALLS: usize = 48;

/// The most blocks that may be open around a call, in all callers. Each takes room on the stack.
const MAX_BLOCKS: usize = 256;

/// The size that is given to an object whose own is not known.
const UNKNOWN_SIZE: u64 = 1 << 24;

/// A program with its memory.
#[derive(Debug)]
pub struct Interpreter<'a> {
    program: &'a Program,
    /// All arrays and objects.
    pub memory: Memory,
    /// If present, answers for the addresses that lie in no allocation.
    pub outside: Option<&'a mut dyn Outside>,
    /// How many more statements and iterations may run.
    pub steps_left: u64,
    /// What `CountThreads` answers; at least 1.
    pub n_threads: u32,
    /// The greatest scratch buffer that the heap supplies.
    pub max_scratch_bytes: u64,
    globals: BTreeMap<u32, u64>,
    thread: u32,
    n_calls: usize,
    n_blocks: usize,
}

/// Why a run stopped, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct Fault {
    /// What went wrong.
    pub problem: Problem,
    /// The innermost expression or statement at fault that has a place in the source.
    pub span: Span,
}

/// What can go wrong in a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// A load or store does not lie within one live allocation.
    #[error("the address {0:#x} is outside every array")]
    OutOfBounds(u64),
    /// Iterations that may run at once touch one byte, and one of them writes it.
    #[error("iterations that may run at once both use the address {0:#x}")]
    Race(u64),
    /// A scalar is read that was never set.
    #[error("a value is read before it is set")]
    Unset,
    /// A signed result, a shift's count or a conversion from floating point is out of range.
    #[error("an integer overflows")]
    Overflow,
    /// An integer is divided by zero.
    #[error("an integer is divided by zero")]
    DivisionByZero,
    /// The condition of an `Expect` does not hold.
    #[error("the program panics or aborts")]
    Panic,
    /// The program has an opaque statement or an unknown function, named by a noun phrase.
    #[error("{0} cannot be interpreted")]
    Unsupported(String),
    /// An operand or an argument has the wrong type, or a call the wrong number of arguments.
    #[error("the program is not well typed")]
    IllTyped,
    /// `steps_left` has run out.
    #[error("the limit of steps is reached")]
    TooManySteps,
    /// Calls are nested too deeply.
    #[error("a call is nested in more than {MAX_CALLS} others, or in {MAX_BLOCKS} blocks")]
    TooManyCalls,
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self { problem, span: Span::default() }
    }
}

impl Fault {
    fn within(self, span: Span) -> Self {
        if self.span == Span::default() { Self { span, ..self } } else { self }
    }
}

type Result<T, E = Fault> = core::result::Result<T, E>;

/// The lanes of a value, of which some may be unset.
type Vector = Vec<Option<Value>>;

/// The variables of one call. An object's entry is its address.
struct Frame<'a> {
    variables: &'a Variables,
    values: Vec<Vector>,
}

/// Where control goes after a statement.
enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Value>),
}

impl<'a> Interpreter<'a> {
    /// An interpreter with empty memory, 3 threads, 100 million steps and buffers of up to 1 GiB.
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            memory: Memory::default(),
            outside: None,
            steps_left: 100_000_000,
            n_threads: 3,
            max_scratch_bytes: 1 << 30,
            globals: BTreeMap::new(),
            thread: 0,
            n_calls: 0,
            n_blocks: 0,
        }
    }

    /// The address of a [global](VarKind::Global) object, which is all zeros when first named.
    pub fn global(&mut self, identity: u32, bytes: Option<u64>) -> u64 {
        let allocate = || self.memory.allocate_zeroed(bytes.unwrap_or(UNKNOWN_SIZE));
        *self.globals.entry(identity).or_insert_with(allocate)
    }

    /// Gives a global object an address of the caller's choice.
    pub fn place_global(&mut self, identity: u32, address: u64) {
        self.globals.insert(identity, address);
    }

    /// Runs a function, and returns its result.
    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Result<Option<Value>> {
        let function = &self.program.functions[function];
        if arguments.len() != function.parameters.len() {
            return Err(Fault::from(Problem::IllTyped).within(function.span));
        } else if self.n_calls == MAX_CALLS || self.n_blocks > MAX_BLOCKS {
            return Err(Problem::TooManyCalls.into());
        }
        let variables = &function.variables;
        let mut frame = Frame { variables, values: vec![Vec::new(); variables.len()] };
        for (var, variable) in variables.iter_enumerated() {
            if let VarKind::Global { identity, bytes } = variable.kind {
                frame.set(var, Value::Int(self.global(identity, bytes).into()));
            }
        }
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            frame.set(parameter, argument.convert(variables[parameter].ty.scalar)?);
        }
        self.n_calls += 1;
        let flow = self.block(&function.body, &mut frame);
        self.n_calls -= 1;
        Ok(if let Flow::Return(result) = flow? { result } else { None })
    }

    fn step(&mut self) -> Result<()> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Problem::TooManySteps)?;
        Ok(())
    }

    fn block(&mut self, block: &[Stmt], frame: &mut Frame) -> Result<Flow> {
        let (mut flow, mut n_run) = (Flow::Next, 0);
        while let (Flow::Next, Some(stmt)) = (&flow, block.get(n_run)) {
            self.n_blocks += 1;
            let outcome = self.stmt(stmt, frame);
            self.n_blocks -= 1;
            flow = outcome.map_err(|fault| fault.within(stmt.span))?;
            n_run += 1;
        }
        for stmt in &block[..n_run] {
            if let StmtKind::Declare(var) = stmt.kind {
                self.end_life(var, frame, frame.variables[var].kind != VarKind::Register);
            }
        }
        Ok(flow)
    }

    fn end_life(&mut self, var: VarId, frame: &mut Frame, owns_memory: bool) {
        let value = &mut frame.values[var.index()];
        if let (true, [Some(Value::Int(address))]) = (owns_memory, &value[..]) {
            self.memory.free(*address as u64);
        }
        value.clear();
    }

    fn stmt(&mut self, stmt: &Stmt, frame: &mut Frame) -> Result<Flow> {
        self.step()?;
        match &stmt.kind {
            StmtKind::Declare(var) => match frame.variables[*var].kind {
                VarKind::Local { bytes } => {
                    let address = self.memory.allocate(bytes.unwrap_or(UNKNOWN_SIZE));
                    frame.set(*var, Value::Int(address.into()));
                }
                _ => frame.values[var.index()].clear(),
            },
            StmtKind::Assign(place, value) => self.assign(place, value, frame)?,
            StmtKind::If(condition, then, otherwise) => {
                let arm = if self.holds(condition, frame)? { then } else { otherwise };
                return self.block(arm, frame);
            }
            StmtKind::Loop(source) => return self.repeat(source, frame),
            StmtKind::For(counted) => return self.count(counted, frame),
            StmtKind::Break => return Ok(Flow::Break),
            StmtKind::Continue => return Ok(Flow::Continue),
            StmtKind::Return(value) => {
                return Ok(Flow::Return(
                    value.as_ref().map(|it| self.scalar(it, frame)).transpose()?,
                ));
            }
            StmtKind::Call { result, function, arguments } => {
                let arguments = arguments.iter().map(|argument| self.scalar(argument, frame));
                let arguments = arguments.collect::<Result<Vec<_>>>()?;
                let value = self.call(*function, &arguments)?;
                if let Some(result) = result {
                    frame.values[result.index()] = vec![value];
                }
            }
            StmtKind::Expect(condition) => {
                if !self.holds(condition, frame)? {
                    return Err(Problem::Panic.into());
                }
            }
            StmtKind::Opaque(opaque) => {
                return Err(Problem::Unsupported(opaque.what.clone()).into());
            }
            StmtKind::Fragment(fragment) => return self.block(&fragment.body, frame),
            StmtKind::Scratch(buffers, body) => {
                let sizes = buffers.iter().map(|buffer| self.integer(&buffer.bytes, frame));
                let sizes = sizes.collect::<Result<Vec<_>>>()?;
                if sizes.iter().any(|size| !(0..=1 << 62).contains(size)) {
                    return Err(Problem::Overflow.into());
                } else if sizes.iter().all(|size| *size <= self.max_scratch_bytes.into()) {
                    for (buffer, size) in buffers.iter().zip(sizes) {
                        frame.set(
                            buffer.pointer,
                            Value::Int(self.memory.allocate(size as u64).into()),
                        );
                    }
                    self.block(body, frame)?;
                    buffers.iter().for_each(|buffer| self.end_life(buffer.pointer, frame, true));
                }
            }
            StmtKind::Prefetch(address) => _ = self.scalar(address, frame)?,
            StmtKind::CountThreads(var) => frame.set(*var, Value::Int(self.n_threads.into())),
            StmtKind::ThreadNumber(var) => frame.set(*var, Value::Int(self.thread.into())),
        }
        Ok(Flow::Next)
    }

    fn assign(&mut self, place: &Place, value: &Expr, frame: &mut Frame) -> Result<()> {
        // A mere copy of what is unset is unset too; compilers do not mind it.
        let is_copy =
            matches!(value.kind, ExprKind::Load(_) | ExprKind::Var(_)) && !value.ty.is_vector();
        let lanes = if is_copy {
            vec![self.one_lane(value, frame).map_err(|fault| fault.within(value.span))?]
        } else {
            self.vector(value, frame)?
        };
        let (address, active) = match place {
            Place::Var(var) if frame.variables[*var].ty != value.ty => {
                return Err(Problem::IllTyped.into());
            }
            Place::Var(var) => {
                frame.values[var.index()] = lanes;
                return Ok(());
            }
            Place::Memory(address) | Place::Masked(address, _) => (address, None),
            Place::Lanes(address, active) => (address, Some(active)),
        };
        let mask = match place {
            Place::Masked(_, mask) => Some(self.vector(mask, frame)?),
            _ => None,
        };
        for (lane, address) in self.lane_addresses(address, active, value.ty, frame)? {
            match mask.as_ref().map(|mask| mask[lane]) {
                Some(None) => return Err(Problem::Unset.into()),
                Some(Some(Value::Int(0))) => {}
                _ => self.write(address, value.ty.scalar, lanes[lane])?,
            }
        }
        Ok(())
    }

    fn repeat(&mut self, source: &Loop, frame: &mut Frame) -> Result<Flow> {
        loop {
            self.step()?;
            let mut flow = self.block(&source.head, frame)?;
            if let Flow::Next = flow {
                let goes_on = self.holds(&source.condition, frame)?;
                flow = if goes_on { self.block(&source.body, frame)? } else { Flow::Break };
            }
            if let Flow::Next | Flow::Continue = flow {
                flow = self.block(&source.latch, frame)?;
            }
            match flow {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Ok(Flow::Next),
                Flow::Return(_) => return Ok(flow),
            }
        }
    }

    fn count(&mut self, counted: &For, frame: &mut Frame) -> Result<Flow> {
        let (first, last) =
            (self.integer(&counted.first, frame)?, self.integer(&counted.last, frame)?);
        let step = i128::from(counted.step);
        let n_trips = (last - first).checked_div_euclid(step).ok_or(Problem::IllTyped)? + 1;
        if n_trips > 0 && first + n_trips * step > i64::MAX.into() {
            return Err(Problem::Overflow.into());
        }
        let is_parallel = match &counted.execution {
            Execution::Parallel { worthwhile, .. } => self.holds(worthwhile, frame)?,
            _ => false,
        };
        let outer_thread = self.thread;
        let is_claimed = is_parallel || counted.execution == Execution::Independent;
        let mut watch = is_claimed.then(|| Watch::begin(&mut self.memory));
        for trip in 0..n_trips {
            self.step()?;
            let trip = if is_parallel { n_trips - 1 - trip } else { trip };
            if is_parallel {
                self.thread = (trip % i128::from(self.n_threads.max(1))) as u32;
            }
            if let Some(watch) = &mut watch {
                watch.turn(if is_parallel { self.thread.into() } else { trip }, &self.memory);
            }
            frame.set(counted.counter, Value::Int(first + trip * step));
            let flow = self.block(&counted.body, frame)?;
            self.thread = outer_thread;
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        watch.map_or(Ok(()), |watch| watch.end(&mut self.memory))?;
        self.end_life(counted.counter, frame, false);
        Ok(Flow::Next)
    }
}

impl Frame<'_> {
    fn set(&mut self, var: VarId, value: Value) {
        let lanes = &mut self.values[var.index()];
        lanes.clear();
        lanes.push(Some(value));
    }
}
