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
mod execute;
mod math;
mod memory;
mod races;
mod value;

use alloc::{collections::BTreeMap, string::String, vec, vec::Vec};

use self::execute::Flow;
pub use self::{
    memory::{Memory, Outside, Touch},
    value::Value,
};
use crate::{FunctionId, Program, Span, VarId, VarKind, Variables};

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
}

impl Frame<'_> {
    fn set(&mut self, var: VarId, value: Value) {
        let lanes = &mut self.values[var.index()];
        lanes.clear();
        lanes.push(Some(value));
    }
}
