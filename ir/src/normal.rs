//! The normal form of a run of statements, in which bounds, conditions and subscripts are written
//! in terms of loop counters and of values that the run does not change.
//!
//! These passes make it:
//! - `inline` removes calls;
//! - `dissolve` turns small local objects into registers, and `copies` bypasses what is left of
//!   passing them around. A compiler's output needs neither;
//! - `propagate` substitutes integers and pointers, and finds counted loops;
//! - `sweep` drops the assignments that this leaves dead. For a compiler's output, `raise` also
//!   undoes what the compiler has done to scalars.
//!
//! The normal form means what the source does under four conditions, which its user must ensure:
//! 1. each [`Counted::requires`] holds whenever its loop is reached;
//! 2. nothing wraps round in a [`Counted::condition`], at any test up to the one that fails;
//! 3. no store changes what an [invariant](Normal::is_invariant) load reads, or a pointer that is
//!    loaded from an invariant [root](Expr::root) to which nothing is stored. No store has the same
//!    root as such a load, so this holds if different roots do not overlap.
//!    In a compiler's output, no store changes what any load with another root reads.
//! 4. the two ranges of each [`LoopOrigin::Move`] are apart.

mod cold;
mod copies;
mod dissolve;
mod induction;
mod inline;
mod propagate;
mod raise;
mod sweep;

use alloc::{string::String, vec::Vec};
use core::ops::RangeInclusive;

use index_vec::IndexVec;

pub use self::cold::ColdPath;
pub(crate) use self::raise::raise;
use crate::{
    Binary, Expr, ExprKind, FragmentId, FunctionId, Live, LoopOrigin, Lowered, Place, Program,
    Scalar, Separation, Span, Stmt, StmtKind, Unary, VarId, VarKind, Variables,
};

/// A run of statements in normal form.
#[derive(Clone, Debug)]
pub struct Normal {
    /// The function's variables under their own indices, then new ones.
    pub variables: Variables,
    /// The functions whose bodies were copied.
    pub inlined: Vec<FunctionId>,
    /// Pairs `(copy, register)`: `body` reads as `copy` the value that `register` has on entry.
    pub copies: Vec<(VarId, VarId)>,
    /// The statements.
    pub body: Vec<Node>,
    /// Whether the program [is a compiler's output](Program::lowered).
    pub is_lowered: bool,
    /// Whether a store may change a value of any type.
    pub is_untyped: bool,
    /// The branches that have become expectations.
    pub cold_paths: Vec<ColdPath>,
    origin: Option<Origin>,
    changes: Changes,
    /// What it was made from.
    flat: inline::Flat,
}

/// The place of a run in a compiler's output.
#[derive(Clone, Debug)]
struct Origin {
    lowered: Lowered,
    function: FunctionId,
    /// `None` unless it starts and ends with one.
    fragments: Option<RangeInclusive<FragmentId>>,
}

/// A statement in normal form.
#[derive(Clone, Debug)]
pub enum Node {
    /// A `Declare`, an `Assign` or an `Expect`.
    Simple(Stmt),
    /// A branch, and its place.
    If(Expr, Vec<Node>, Vec<Node>, Span),
    /// A loop whose number of iterations is fixed when it starts.
    Counted(Counted),
    /// Any other `Loop`, and why it is not counted.
    Irregular(Stmt, Irregularity),
}

/// `for (count = 0; condition; count++) body`.
#[derive(Clone, Debug)]
pub struct Counted {
    /// An `I64` register: the number of iterations before this one.
    pub count: VarId,
    /// The integer that the source counts with, if there is one.
    pub counter: Option<Counter>,
    /// A conjunction of comparisons that are linear in `count` and `counter`. Without wrapping,
    /// none goes from false to true, and one at least becomes false.
    pub condition: Expr,
    /// What must hold on entry, as that a loop which ends on `!=` starts before its end.
    pub requires: Vec<Expr>,
    /// The statements of one iteration.
    pub body: Vec<Node>,
    /// What the source has in its place.
    pub origin: LoopOrigin,
    /// Where the loop stands.
    pub span: Span,
}

/// A register that holds `first + step · count`, at the test and throughout the iteration.
#[derive(Clone, Debug)]
pub struct Counter {
    /// The register, which nothing assigns.
    pub var: VarId,
    /// Its value at the first test.
    pub first: Expr,
    /// Not zero.
    pub step: i64,
    /// Whether it may wrap round. If not, a program in which it overflows has no meaning.
    pub wraps: bool,
    /// Whether the source steps its counter in the test, as in `i-- > 0`.
    pub steps_early: bool,
}

/// Why a loop is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Irregularity {
    /// It has a `break`, or a `continue` that is not a plain branch.
    #[error("the loop can be left from the middle")]
    Exit,
    /// Its test reads something that changes unpredictably.
    #[error("the loop's test depends on data that the nest computes or changes")]
    Data,
    /// Its test is not a bound on something that moves toward it by a constant step, nor a fixed
    /// bound on something that rises to it by a fixed step.
    #[error("the loop's test is not a bound on a counter that takes even steps")]
    Test,
}

/// Why a run of statements has no normal form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    /// Something that the loop program cannot express or a writer cannot replace, as a noun phrase.
    #[error("the nest contains {0}")]
    Opaque(String),
    /// A `return`, `break` or `continue` that leaves the run, or a `return` from an inlined loop.
    #[error("control can leave the nest early")]
    Exit,
    /// A call to the named function from within itself.
    #[error("`{0}` is recursive")]
    Recursion(String),
    /// More statements or deeper nesting than the limits allow, after inlining.
    #[error(
        "the nest has more than {} statements or {} levels",
        inline::MAX_STATEMENTS,
        inline::MAX_DEPTH
    )]
    TooLarge,
}

impl Normal {
    /// Normalises `run`, which is part of `function`, and keeps all its assignments.
    pub fn of(
        program: &Program,
        function: FunctionId,
        run: &[Stmt],
    ) -> Result<Self, (Obstacle, Span)> {
        if program.lowered.is_some() {
            inline::screen(run, true)?;
        }
        let mut flat = inline::flatten(program, function, run)?;
        if program.lowered.is_none() {
            dissolve::dissolve(&mut flat.body, &mut flat.variables);
            let n_own = program.functions[function].variables.len();
            if flat.variables.len() > n_own {
                copies::bypass_copies(&mut flat.body, VarId::new(n_own));
            }
        }
        let mut normal = propagate::propagate(flat, program.lowered.is_some());
        normal.is_untyped |= program.is_untyped;
        let id = |stmt: Option<&Stmt>| match &stmt?.kind {
            StmtKind::Fragment(fragment) => Some(fragment.id),
            _ => None,
        };
        let fragments = id(run.first()).zip(id(run.last())).map(|(first, last)| first..=last);
        let origin = program.lowered.clone().map(|lowered| Origin { lowered, function, fragments });
        Ok(Self { origin, ..normal })
    }

    /// The run without the registers that it can spare, given those that are live after it.
    pub fn swept(mut self, live_out: &Live) -> Self {
        // Each further turn knows of one more invariant root that is stored to.
        loop {
            match self.origin.as_ref().map(|origin| origin.lowered.raise) {
                Some(raise) => raise(&mut self, live_out),
                None => sweep::sweep(&mut self, live_out),
            }
            if !self.note_revealed_stores() {
                return self;
            }
            self = propagate::anew(self);
        }
    }

    /// Notes the roots that stores have got from the registers that went: in `p = a + b[i]; *p = 0`
    /// the root `p` becomes `a`. Returns whether an element there has been taken not to change.
    fn note_revealed_stores(&mut self) -> bool {
        let mut revealed = Changes::default();
        self.body.iter().for_each(|node| node.visit_stmts(&mut |stmt| revealed.note_store(stmt)));
        revealed.stored.retain(|root| !self.changes.stored.contains(root));
        let seemed_fixed = |address: &Expr, ty: Scalar| {
            revealed.is_stored(address) && self.changes.is_known(&address.clone().load(ty))
        };
        let is_mistaken = !revealed.stored.is_empty() && !self.accesses(&seemed_fixed).is_empty();
        self.changes.stored.extend(revealed.stored);
        is_mistaken
    }

    /// Whether `expr` has one value throughout the run, and can be evaluated before it.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        self.changes.is_invariant(expr)
    }

    /// The loads and stores whose address and type pass a test, each as the span of its address.
    pub fn accesses(&self, test: &dyn Fn(&Expr, Scalar) -> bool) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut note = |address: &Expr, value: &Expr| {
            spans.extend(test(address, value.ty.scalar).then_some(address.span));
        };
        for node in &self.body {
            node.visit_stmts(&mut |stmt| {
                if let StmtKind::Assign(Place::Memory(address), value) = &stmt.kind {
                    note(address, value);
                }
            });
            let mut note_load = |part: &Expr| {
                if let ExprKind::Load(address) = &part.kind {
                    note(address, part);
                }
            };
            node.visit_exprs(&mut note_load);
            node.visit(&mut |node| {
                if let Node::Counted(counted) = node {
                    counted.controls().for_each(|control| control.visit(&mut note_load));
                }
            });
        }
        spans
    }

    /// What the compiler promises of two sets of [`accesses`](Self::accesses).
    pub fn separation(&self, a: &[Span], b: &[Span]) -> Separation {
        match &self.origin {
            Some(Origin { lowered, function, fragments: Some(run) }) => {
                lowered.promises.separation(*function, run, a, b)
            }
            _ => Separation::None,
        }
    }
}

impl Counted {
    /// The expressions that control the loop.
    fn controls(&self) -> impl Iterator<Item = &Expr> {
        let first = self.counter.iter().map(|counter| &counter.first);
        first.chain([&self.condition]).chain(&self.requires)
    }
}

impl Node {
    /// Calls `visit` on this node and then on each one inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        match self {
            Self::If(_, then, otherwise, _) => {
                then.iter().chain(otherwise).for_each(|node| node.visit(visit));
            }
            Self::Counted(counted) => counted.body.iter().for_each(|node| node.visit(visit)),
            Self::Simple(_) | Self::Irregular(..) => {}
        }
    }

    /// Calls `visit` on each statement in the node, at any depth.
    pub fn visit_stmts<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.visit(&mut |node| {
            if let Self::Simple(stmt) | Self::Irregular(stmt, _) = node {
                stmt.visit(visit);
            }
        });
    }

    /// The node as a statement; `Err` with the place of a counted loop if it holds one.
    pub fn to_stmt(&self) -> Result<Stmt, Span> {
        let block = |nodes: &[Node]| nodes.iter().map(Self::to_stmt).collect::<Result<_, _>>();
        match self {
            Self::Simple(stmt) | Self::Irregular(stmt, _) => Ok(stmt.clone()),
            Self::If(condition, then, otherwise, span) => {
                let kind = StmtKind::If(condition.clone(), block(then)?, block(otherwise)?);
                Ok(Stmt { kind, span: *span })
            }
            Self::Counted(counted) => Err(counted.span),
        }
    }
}

/// What a run changes.
#[derive(Clone, Debug, Default)]
struct Changes {
    roles: IndexVec<VarId, Role>,
    /// The roots of the addresses that are stored to.
    stored: Vec<(Expr, i64)>,
}

/// How a variable's value changes during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// Not at all.
    Fixed,
    /// With the iteration only: a counter, or the address of an object that the run declares.
    Stepping,
    /// By assignments.
    Assigned,
}

impl Changes {
    /// Variables beyond the table are placeholders for the values at the head of a loop.
    fn role(&self, var: VarId) -> Role {
        self.roles.get(var).copied().unwrap_or(Role::Stepping)
    }

    fn is_stored(&self, address: &Expr) -> bool {
        let (root, member) = address.root();
        self.stored.iter().any(|stored| stored.1 == member && stored.0 == *root)
    }

    fn note_store(&mut self, stmt: &Stmt) {
        if let StmtKind::Assign(Place::Memory(address), _) = &stmt.kind
            && !self.is_stored(address)
        {
            let (root, member) = address.root();
            self.stored.push((root.clone(), member));
        }
    }

    fn is_invariant(&self, expr: &Expr) -> bool {
        !expr.any(&mut |part| match &part.kind {
            ExprKind::Var(var) => self.role(*var) != Role::Fixed,
            ExprKind::Load(address) => self.is_stored(address),
            _ => false,
        })
    }

    /// Whether `expr` is a function of the counters and of invariants, cheap enough to repeat.
    fn is_known(&self, expr: &Expr) -> bool {
        !expr.any(&mut |part| match &part.kind {
            ExprKind::Var(var) => self.role(*var) == Role::Assigned,
            // An entry of a table of pointers that stays as it is.
            ExprKind::Load(address) if part.ty.scalar == Scalar::Pointer => {
                self.is_stored(address) || !self.is_invariant(address.root().0)
            }
            ExprKind::Load(_) => !self.is_invariant(part),
            ExprKind::Math(_) => part.ty.scalar.is_float() && !self.is_invariant(part),
            _ => false,
        })
    }
}

impl Expr {
    /// Whether evaluating the expression has a meaning, and no effect, whatever the values in it.
    pub fn is_harmless(&self, variables: &Variables) -> bool {
        let is_partial = |part: &Expr| match &part.kind {
            ExprKind::Binary(Binary::BitAnd | Binary::BitOr | Binary::BitXor, ..) => false,
            ExprKind::Binary(..) | ExprKind::Unary(Unary::Neg, _) => part.ty.scalar.is_integer(),
            ExprKind::Cast(operand) => operand.ty.scalar.is_float() && part.ty.scalar.is_integer(),
            kind => matches!(kind, ExprKind::Math(_)),
        };
        !self.may_trap(variables) && !self.any(&mut |part| is_partial(part))
    }

    /// Whether the form of an integer shows that it is above zero.
    fn is_plainly_positive(&self) -> bool {
        match &self.kind {
            _ if let Some(value) = self.fold() => value > 0,
            ExprKind::Binary(Binary::Max, a, b) => {
                a.is_plainly_positive() || b.is_plainly_positive()
            }
            ExprKind::Select(_, a, b) => a.is_plainly_positive() && b.is_plainly_positive(),
            ExprKind::Cast(a) if (a.ty.scalar, self.ty.scalar) == (Scalar::I64, Scalar::U64) => {
                a.is_plainly_positive()
            }
            _ => false,
        }
    }

    /// Whether evaluating the expression where the source does not could trap: it divides by what
    /// may not be positive, calls a foreign function, or loads from anywhere but within a named object.
    pub fn may_trap(&self, variables: &Variables) -> bool {
        self.any(&mut |part| match &part.kind {
            ExprKind::Binary(Binary::Div | Binary::Rem, _, divisor) => {
                !part.ty.scalar.is_float() && !divisor.is_plainly_positive()
            }
            ExprKind::Math(call) => call.is_foreign(),
            ExprKind::Load(address) => {
                let is_subscripted = address.any(&mut |part| {
                    matches!(&part.kind, ExprKind::Address(step) if !step.subscripts.is_empty())
                });
                let object = address.root().0.as_var().and_then(|var| variables.get(var));
                is_subscripted || object.is_none_or(|object| object.kind == VarKind::Register)
            }
            _ => false,
        })
    }
}
