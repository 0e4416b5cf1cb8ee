//! Loop programs that are described in Rust.
//!
//! ```
//! use motzkin_ir::{build, interpret::Interpreter};
//!
//! let program = build::function("row_sums", |f| {
//!     let [n, m] = f.sizes(["n", "m"]);
//!     let a = f.array::<f64, _>("a", (n, m));
//!     let sums = f.array::<f64, _>("sums", n);
//!     f.each(0, n, |i| {
//!         let mut sum = f.local("sum", 0.0);
//!         f.each(0, m, |j| sum += a.at((i, j)));
//!         sums.at(i).set(sum);
//!     });
//! })?;
//!
//! let mut interpreter = Interpreter::new(&program);
//! let a = interpreter.array(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
//! let sums = interpreter.array(&[0.0; 2]);
//! interpreter.call(0.into(), &[2.into(), 3.into(), a, sums])?;
//! assert_eq!(interpreter.elements::<f64>(sums, 2)?, [6.0, 15.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The closures run once, and record statements. A [`Value`] is a formula, which is evaluated
//! anew by each statement that uses it; [`Builder::local`] keeps a result. Arithmetic is C's, in the
//! type of its operands. A statement's [`Span`] starts and ends at its line in the Rust source.

mod element;
mod operators;
mod value;

use alloc::{string::String, vec, vec::Vec};
use core::{cell::RefCell, panic::Location};

pub use self::{
    element::{Element, Integer, Number, Real},
    operators::Bits,
    value::{Array, Operand, Slot, Subscripts, Value},
};
use crate::{
    Binary, Block, Compare, Expr, ExprKind, Fragment, FragmentId, Function, Loop, LoopOrigin,
    Place, Program, Scalar, Span, Stmt, StmtKind, Type, VarId, Variable, Variables,
};

/// The most operations and leaves in one formula. It also bounds the depth of recursion.
const MAX_FORMULA: usize = 500;

/// The most loops within each other. A branch counts as half a loop.
const MAX_NESTING: usize = 64;

/// A description that is no program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {mistake}")]
pub struct Error {
    /// What is wrong.
    pub mistake: Mistake,
    /// The call in the Rust source.
    pub location: &'static Location<'static>,
}

/// What can be wrong with a description, beyond what Rust's types rule out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mistake {
    /// A counter or a local is used after its block.
    #[error("`{0}` is used outside the block that it belongs to")]
    OutOfScope(String),
    /// A value was made by the builder of another function.
    #[error("this value belongs to another function")]
    Foreign,
    /// A loop's step is zero.
    #[error("a loop's step must not be zero")]
    ZeroStep,
    /// A result is given inside a loop or branch, or twice.
    #[error("a function has one result, which is given outside all loops and branches")]
    Result,
    /// A formula is too large.
    #[error("a formula has more than {MAX_FORMULA} parts; keep some of them in locals")]
    Formula,
    /// Blocks are nested too deeply.
    #[error("loops and branches are nested more than {MAX_NESTING} deep")]
    Nesting,
}

/// The program of one function, whose parameters and statements are those that `describe` gives.
///
/// # Errors
///
/// With the first [`Mistake`] in the description.
#[track_caller]
pub fn function(name: &str, describe: impl FnOnce(&Builder)) -> Result<Program, Error> {
    let builder = Builder(RefCell::default());
    describe(&builder);
    let State { variables, parameters, result, block: body, error, .. } = builder.0.into_inner();
    let function =
        Function { name: name.into(), parameters, result, variables, body, span: here() };
    let program = Program { functions: vec![function].into(), ..Program::default() };
    error.map_or(Ok(program), Err)
}

/// Records one function. Its parameters are in the order in which they are made.
#[derive(Debug)]
pub struct Builder(RefCell<State>);

#[derive(Debug, Default)]
struct State {
    variables: Variables,
    parameters: Vec<VarId>,
    result: Option<Type>,
    /// The expression of each [`Value`].
    formulas: Vec<Expr>,
    /// The statements of the innermost open block.
    block: Block,
    depth: usize,
    /// The counters and locals that are in scope.
    visible: Vec<VarId>,
    n_fragments: usize,
    error: Option<Error>,
}

impl Builder {
    /// A parameter that is one number or truth value.
    pub fn scalar<T: Element>(&self, name: &str) -> Value<'_, T> {
        self.value(self.parameter(name, T::SCALAR))
    }

    /// Integer parameters, for extents and bounds.
    pub fn sizes<const N: usize>(&self, names: [&str; N]) -> [Value<'_, i64>; N] {
        names.map(|name| self.scalar(name))
    }

    /// A parameter that is an array, in row-major order. The extents give its strides, and are no
    /// limits: the outermost has no effect. Arrays may overlap.
    #[track_caller]
    pub fn array<T: Element, const N: usize>(
        &self,
        name: &str,
        extents: impl Subscripts<N>,
    ) -> Array<'_, T, N> {
        Array::new(self, self.parameter(name, Scalar::Pointer), extents.exprs(self))
    }

    /// A variable that lasts until the end of the block, with its first value.
    #[track_caller]
    pub fn local<T: Element>(&self, name: &str, value: impl Operand<T>) -> Slot<'_, T> {
        let value = value.expr(self);
        let local = Slot::new(self.value(self.declare(name, T::SCALAR)));
        self.assign(local.expr(self), value);
        local
    }

    /// A loop over `first..end`.
    #[track_caller]
    pub fn each<'b>(
        &'b self,
        first: impl Operand<i64>,
        end: impl Operand<i64>,
        body: impl FnOnce(Value<'b, i64>),
    ) {
        self.each_by(first, end, 1, body);
    }

    /// A loop from `first` by `step`, which may be negative, that stops short of `end`. The bounds
    /// are evaluated once.
    #[track_caller]
    pub fn each_by<'b>(
        &'b self,
        first: impl Operand<i64>,
        end: impl Operand<i64>,
        step: i64,
        body: impl FnOnce(Value<'b, i64>),
    ) {
        if step == 0 {
            self.fail(Mistake::ZeroStep);
        }
        let (bounds, span) = ([first.expr(self), end.expr(self)], here());
        bounds.iter().for_each(|bound| self.confirm_in_scope(bound));
        let name = ["i", "j", "k", "l"][self.0.borrow().depth / 2 % 4];
        let whole = self.block(|| {
            let [counter, last] = [name, "end"].map(|name| self.declare(name, Scalar::I64));
            let set = |var: &Expr, value| Stmt { span, kind: assignment(var.clone(), value) };
            let [first, end] = bounds;
            self.0.borrow_mut().block.extend([set(&counter, first), set(&last, end)]);
            let order = if step > 0 { Compare::Lt } else { Compare::Gt };
            let source = Loop {
                origin: LoopOrigin::Source,
                head: Block::new(),
                condition: counter.clone().compare(order, last),
                body: self.block(|| body(self.value(counter.clone()))),
                latch: vec![set(&counter, counter.clone().binary(Binary::Add, Expr::int(step)))],
            };
            self.0.borrow_mut().block.push(Stmt { kind: StmtKind::Loop(source), span });
        });
        self.statement(whole);
    }

    /// Statements that run only if the condition holds.
    #[track_caller]
    pub fn when(&self, condition: impl Operand<bool>, then: impl FnOnce()) {
        self.either(condition, then, || {});
    }

    /// The first statements if the condition holds, and the second if not.
    #[track_caller]
    pub fn either(
        &self,
        condition: impl Operand<bool>,
        then: impl FnOnce(),
        otherwise: impl FnOnce(),
    ) {
        let condition = condition.expr(self);
        self.confirm_in_scope(&condition);
        let kind = StmtKind::If(condition, self.block(then), self.block(otherwise));
        self.statement(vec![Stmt { kind, span: here() }]);
    }

    /// Ends the function with a result.
    #[track_caller]
    pub fn result<T: Element>(&self, value: impl Operand<T>) {
        let value = value.expr(self);
        self.confirm_in_scope(&value);
        let mut state = self.0.borrow_mut();
        let is_misplaced = state.result.replace(value.ty).is_some() || state.depth > 0;
        state.block.push(Stmt { kind: StmtKind::Return(Some(value)), span: here() });
        drop(state);
        if is_misplaced {
            self.fail(Mistake::Result);
        }
    }

    fn parameter(&self, name: &str, ty: Scalar) -> Expr {
        let mut state = self.0.borrow_mut();
        let var = state.variables.push(Variable::register(name, ty));
        state.parameters.push(var);
        Expr::var(var, ty)
    }

    fn declare(&self, name: &str, ty: Scalar) -> Expr {
        let mut state = self.0.borrow_mut();
        let var = state.variables.push(Variable::register(name, ty));
        state.visible.push(var);
        state.block.push(StmtKind::Declare(var).into());
        Expr::var(var, ty)
    }

    /// `target = value`, where `target` is a register or a load.
    #[track_caller]
    fn assign(&self, target: Expr, value: Expr) {
        self.confirm_in_scope(&target);
        self.confirm_in_scope(&value);
        if self.0.borrow().error.is_none() {
            self.statement(vec![Stmt { kind: assignment(target, value), span: here() }]);
        }
    }

    /// Adds a statement that the optimiser may replace.
    #[track_caller]
    fn statement(&self, body: Block) {
        let mut state = self.0.borrow_mut();
        let id = FragmentId::new(state.n_fragments);
        let joins_previous =
            matches!(state.block.last(), Some(Stmt { kind: StmtKind::Fragment(_), .. }));
        let fragment = Fragment { id, joins_previous, obstacle: None, exports: Vec::new(), body };
        state.block.push(Stmt { kind: StmtKind::Fragment(fragment), span: here() });
        state.n_fragments += 1;
    }

    /// The statements that `describe` adds, in a scope of their own.
    #[track_caller]
    fn block(&self, describe: impl FnOnce()) -> Block {
        // A loop is two blocks: one for its counter, and its body.
        if self.0.borrow().depth >= 2 * MAX_NESTING {
            self.fail(Mistake::Nesting);
            return Block::new();
        }
        let mut state = self.0.borrow_mut();
        let (outer, n_visible) = (core::mem::take(&mut state.block), state.visible.len());
        state.depth += 1;
        drop(state);
        describe();
        let mut state = self.0.borrow_mut();
        state.depth -= 1;
        state.visible.truncate(n_visible);
        core::mem::replace(&mut state.block, outer)
    }

    #[track_caller]
    fn confirm_in_scope(&self, expr: &Expr) {
        let (state, mut stray) = (self.0.borrow(), None);
        expr.visit_vars(&mut |var| {
            if !state.visible.contains(&var) && !state.parameters.contains(&var) {
                stray = Some(state.variables[var].name.clone());
            }
        });
        drop(state);
        if let Some(name) = stray {
            self.fail(Mistake::OutOfScope(name));
        }
    }

    #[track_caller]
    fn fail(&self, mistake: Mistake) {
        self.0.borrow_mut().error.get_or_insert(Error { mistake, location: Location::caller() });
    }
}

fn assignment(target: Expr, value: Expr) -> StmtKind {
    match target.kind {
        ExprKind::Var(var) => StmtKind::Assign(Place::Var(var), value),
        ExprKind::Load(address) => StmtKind::Assign(Place::Memory(*address), value),
        _ => unreachable!("a slot is a register or an element"),
    }
}

#[track_caller]
fn here() -> Span {
    let line = Location::caller().line();
    Span { file: 0, start: line, end: line }
}
