//! Statements.

use alloc::{string::String, vec::Vec};

use index_vec::define_index_type;

use crate::{Expr, FunctionId, Lanes, Span, VarId};

define_index_type! {
    /// A source statement, numbered by the reader over the whole program.
    pub struct FragmentId = u32;
}

/// Statements that run in order.
pub type Block = Vec<Stmt>;

/// A statement and its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    /// What it does.
    pub kind: StmtKind,
    /// Where it stands in the source; the default for generated code.
    pub span: Span,
}

/// The kinds of statement.
#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    /// A register or local object begins a life, with no value, that ends with the block.
    Declare(VarId),
    /// Stores a value, which has the type of the place.
    Assign(Place, Expr),
    /// Runs the first block if the scalar `Bool` holds, and the second if not.
    If(Expr, Block, Block),
    /// A loop as a reader finds it.
    Loop(Loop),
    /// A counted loop of generated code.
    For(For),
    /// Leaves the innermost [`Loop`].
    Break,
    /// Goes to the latch of the innermost [`Loop`].
    Continue,
    /// Leaves the function.
    Return(Option<Expr>),
    /// Calls a function of the program.
    Call {
        /// The register that receives the returned value.
        result: Option<VarId>,
        /// The callee.
        function: FunctionId,
        /// Converted to the parameters' types.
        arguments: Vec<Expr>,
    },
    /// What follows describes the source only if this scalar `Bool` holds. If not, the source does
    /// something that the program does not show: as a rule, it panics or aborts.
    Expect(Expr),
    /// Something that the loop program cannot express.
    Opaque(Opaque),
    /// A source statement that a writer can replace.
    Fragment(Fragment),
    /// Runs the block with fresh buffers, and frees them. If the heap cannot supply one, the block
    /// is skipped. No `Break`, `Continue` or `Return` leaves the block.
    Scratch(Vec<Buffer>, Block),
    /// Hints that the memory at an address, which need not be valid, is read soon.
    Prefetch(Expr),
    /// Sets an `I64` register to the most threads that a parallel loop may use.
    CountThreads(VarId),
    /// Sets an `I64` register to the running thread's number, which is below that count.
    ThreadNumber(VarId),
}

/// The target of an assignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A register.
    Var(VarId),
    /// The memory at an address.
    Memory(Expr),
    /// The given lanes of a vector in memory. The others are not touched.
    Lanes(Expr, Lanes),
    /// The lanes of a vector in memory for which a vector of `Bool`s holds.
    Masked(Expr, Expr),
}

/// `loop { head; if !condition { break }; body; latch }`.
///
/// `head` holds the side effects of the test, as in `i-- > 0`. A `do` loop has its statements in
/// `body`, a true condition, and its test as a conditional `Break` at the end of `latch`.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// Runs before each test.
    pub head: Block,
    /// A scalar `Bool`.
    pub condition: Expr,
    /// Runs when the test holds.
    pub body: Block,
    /// Runs after the body, or after a `Continue` in it.
    pub latch: Block,
    /// What the source has in its place.
    pub origin: LoopOrigin,
}

/// What a [`Loop`] stands for. One that stands for a call is no nest by itself, and its stores may
/// change objects of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopOrigin {
    /// A loop.
    Source,
    /// A call of `memset` or `memcpy`.
    Fill,
    /// A call of `memmove`. The loop is alone in its arm of a branch that picks the direction, and
    /// both arms have the same effect if the two ranges are apart.
    Move,
}

/// `for (counter = first; counter <= last; counter += step) body`, in `I64`.
///
/// The loop declares its counter. The body changes neither it nor the value of `last`.
#[derive(Clone, Debug, PartialEq)]
pub struct For {
    /// An `I64` register.
    pub counter: VarId,
    /// The counter's first value.
    pub first: Expr,
    /// The inclusive bound.
    pub last: Expr,
    /// Positive.
    pub step: i64,
    /// How the iterations may run.
    pub execution: Execution,
    /// The statements of one iteration.
    pub body: Block,
}

/// How the iterations of a [`For`] may run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Execution {
    /// In order.
    Sequential,
    /// In order, but no iteration touches memory that another writes: a compiler may vectorise.
    Independent,
    /// On several threads. What the body declares is private to an iteration.
    Parallel {
        /// A `Bool`: whether there is enough work for more than one thread.
        worthwhile: Expr,
        /// Whether iterations differ in cost, and so are best dealt out on demand.
        uneven: bool,
    },
}

/// Uninitialised heap memory, aligned to 64 bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// A `Pointer` register, which the `Scratch` statement declares.
    pub pointer: VarId,
    /// An `I64` from 0 to 2^62.
    pub bytes: Expr,
}

/// Code that may read and write all memory and the registers it mentions, and may jump.
#[derive(Clone, Debug, PartialEq)]
pub struct Opaque {
    /// What it is, as a noun phrase for users: "a call to `printf`", "a volatile access".
    pub what: String,
    /// The registers that it may read or write, apart from those in `blocks`.
    pub mentions: Vec<VarId>,
    /// Whether it is a jump or the target of one, so that control may go anywhere in the function.
    pub jumps: bool,
    /// Blocks inside it, such as the arms of a `switch`. They run any number of times, in any
    /// order, and may hold nests of their own.
    pub blocks: Vec<Block>,
}

/// One source statement that is entered only at its top and declares nothing for later ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Fragment {
    /// The writer's handle on its text.
    pub id: FragmentId,
    /// Whether it can be replaced as one with the fragment just before it in its block.
    pub joins_previous: bool,
    /// Why its text cannot be replaced, as a noun phrase for users, and where the cause stands.
    /// Fragments inside it may still be replaceable.
    pub obstacle: Option<(String, Span)>,
    /// Registers that the writer reads after it, whether or not the program does.
    pub exports: Vec<VarId>,
    /// Its meaning.
    pub body: Block,
}

impl Stmt {
    /// `var = value`, with no place in the source.
    pub fn set(var: VarId, value: Expr) -> Self {
        StmtKind::Assign(Place::Var(var), value).into()
    }
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Self {
        Self { kind, span: Span::default() }
    }
}
