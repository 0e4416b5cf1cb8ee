//! The run-time check that lets a region's model stand in for its source.
//!
//! It takes the region's [`Step`]s in order. Tests gather into one condition, which is branched on
//! only before a step that relies on it. No arithmetic overflows: an operation whose operands may
//! be large wraps round, and its overflow is one more reason to fail.

mod rows;

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};

use motzkin_ir::{
    Binary, Block, Compare, Expr, ExprKind, Scalar, Stmt, StmtKind, VarId, Variable, Variables,
};
use motzkin_presburger::{Budget, Name, Set};
use motzkin_scop::{Footprint, MAX_PARAMETER, Parameter, Region, Step};

pub(crate) use self::rows::row_pointer;
pub use self::rows::sizes_first;
use crate::{
    Result,
    ast::{self, expr_from_pw_aff, expr_from_set},
};

/// The steps in which all sets and functions of one check must become expressions.
const STEPS: u64 = 300_000;

/// Code that declares and sets the registers that the region's model and epilogue read, and runs
/// `on_success` if all its assumptions hold. It changes nothing that the source can see.
///
/// `variables` must begin with those of the region's model. Fails only if a set in the
/// assumptions is too complex to turn into an expression.
pub fn guard(region: &Region, variables: &mut Variables, on_success: Block) -> Result<Block> {
    let mut guard = Guard {
        parameters: &region.scop.parameters,
        variables,
        budget: Budget::steps(STEPS),
        declared: BTreeSet::new(),
        stages: Vec::new(),
        current: Vec::new(),
        pending: Vec::new(),
        has_pending_limit: false,
        orders: BTreeMap::new(),
    };
    region.assumptions.steps.iter().try_for_each(|step| guard.step(step))?;
    guard.branch();
    guard.current.extend(on_success);
    Ok(guard.stages.into_iter().rev().fold(guard.current, |inner, (mut block, condition)| {
        block.push(StmtKind::If(condition, inner, Vec::new()).into());
        block
    }))
}

struct Guard<'a> {
    parameters: &'a [Parameter],
    variables: &'a mut Variables,
    budget: Budget,
    declared: BTreeSet<VarId>,
    /// Statements, each followed by the condition under which the next ones run.
    stages: Vec<(Block, Expr)>,
    current: Block,
    /// The tests that the next branch makes, in order.
    pending: Vec<Expr>,
    /// Whether a parameter may still be out of range, until that branch.
    has_pending_limit: bool,
    /// The footprints whose rows are known to be in order, by their `start`.
    orders: BTreeMap<VarId, rows::Order>,
}

impl Guard<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Read { register, value, when: None } => self.set(*register, value.clone()),
            Step::Read { register, value, when: Some(when) } => {
                let when = self.membership(when)?;
                self.branch();
                if !self.declared.contains(register) {
                    self.set(*register, Expr::new(ExprKind::Int(0), value.ty));
                }
                let read = Vec::from([Stmt::set(*register, value.clone())]);
                self.current.push(StmtKind::If(when, read, Vec::new()).into());
            }
            Step::Compute(register, value) => {
                let value = self.exactly(value);
                self.set(*register, value);
            }
            Step::Apply(register, function) => {
                let everywhere = Set::universe(function.domain_space());
                let value = self.lower(&expr_from_pw_aff(function, &everywhere, &self.budget)?)?;
                self.set(*register, value);
            }
            Step::Decide(register, set) => {
                let value = self.membership(set)?;
                self.set(*register, value);
            }
            Step::Limit(register, least) => {
                // One unsigned comparison tests both ends.
                let excess =
                    unsigned(integer(*register)).folded(Binary::Sub, unsigned(Expr::int(*least)));
                self.pending
                    .push(excess.compare(Compare::Le, unsigned(Expr::int(MAX_PARAMETER - least))));
                self.has_pending_limit = true;
            }
            Step::Within(set) => {
                let test = self.membership(set)?;
                self.pending.push(test);
            }
            Step::Outside(set) => {
                let test = self.membership(set)?.negated();
                self.pending.push(test);
            }
            Step::Require(condition) => {
                let test = self.exactly(condition);
                self.pending.push(test);
            }
            Step::Inspect { passes, loops, .. } => {
                self.branch();
                self.set(*passes, Expr::truth(true));
                self.current.extend_from_slice(loops);
                self.pending.push(Expr::var(*passes, Scalar::Bool));
            }
            Step::Distinct(footprint) => self.distinct(footprint),
            Step::Apart(a, b) if step.has_loop() => self.merge(a, b),
            Step::Apart(a, b) => {
                let precedes = |a: &Footprint, b: &Footprint| {
                    integer(a.end).compare(Compare::Le, integer(b.start))
                };
                self.pending.push(precedes(a, b).or(precedes(b, a)));
            }
        }
        Ok(())
    }

    fn set(&mut self, register: VarId, value: Expr) {
        // The pending tests are of the values that the registers have now.
        if self.pending.iter().any(|test| test.mentions(register)) {
            self.branch();
        }
        if self.declared.insert(register) {
            self.current.push(StmtKind::Declare(register).into());
        }
        self.current.push(Stmt::set(register, value));
    }

    /// Makes all that follows depend on the pending tests.
    fn branch(&mut self) {
        if let Some(condition) = all(core::mem::take(&mut self.pending)) {
            self.stages.push((core::mem::take(&mut self.current), condition));
        }
        self.has_pending_limit = false;
    }

    fn membership(&mut self, set: &Set) -> Result<Expr> {
        self.lower(&expr_from_set(set, &Set::universe(set.space().clone()), &self.budget)?)
    }

    fn lower(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let expr = expr.to_ir(&mut |name: &Name| {
            let parameter = self.parameters.iter().find(|parameter| parameter.name == *name);
            integer(parameter.expect("the assumptions have the model's parameters").register)
        })?;
        Ok(self.exactly(&expr))
    }

    /// An expression with the exact value of `expr`, unless a pending test fails.
    fn exactly(&mut self, expr: &Expr) -> Expr {
        if self.has_pending_limit {
            self.branch();
        }
        self.exact(expr).0
    }

    /// Like `exactly` once the parameters are in range, with a bound on the magnitude.
    fn exact(&mut self, expr: &Expr) -> (Expr, u128) {
        const ANY: u128 = 1 << 63;
        let mut expr = expr.clone();
        let mut sizes = Vec::new();
        for operand in expr.operands_mut() {
            let size;
            (*operand, size) = self.exact(operand);
            sizes.push(size);
        }
        let is_parameter = |var| self.parameters.iter().any(|parameter| parameter.register == var);
        let size = match &expr.kind {
            ExprKind::Int(value) => value.unsigned_abs(),
            ExprKind::Var(var) if is_parameter(*var) => MAX_PARAMETER.unsigned_abs().into(),
            ExprKind::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), a, b) => {
                let size =
                    if *op == Binary::Mul { sizes[0] * sizes[1] } else { sizes[0] + sizes[1] };
                if size >= ANY {
                    return (self.checked(*op, a, b), ANY);
                }
                size
            }
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Select(..) => {
                sizes.into_iter().max().unwrap_or(ANY)
            }
            _ => ANY,
        };
        (expr, size)
    }

    /// A register with `a op b`, and a pending test that it has not overflowed.
    fn checked(&mut self, op: Binary, a: &Expr, b: &Expr) -> Expr {
        let overflows = ExprKind::Overflows(op, a.clone().into(), b.clone().into());
        self.pending.push(Expr::new(overflows, Scalar::Bool).negated());
        let register = self.variables.push(Variable::register("part", Scalar::I64));
        self.set(register, unsigned(a.clone()).binary(op, unsigned(b.clone())).cast(Scalar::I64));
        integer(register)
    }
}

fn integer(register: VarId) -> Expr {
    Expr::var(register, Scalar::I64)
}

fn unsigned(value: Expr) -> Expr {
    let value = value.cast(Scalar::U64);
    value.fold().map_or(value, |constant| Expr::new(ExprKind::Int(constant), Scalar::U64))
}

/// The conjunction, in order and without repeats, as a balanced tree so that it is shallow.
fn all(tests: Vec<Expr>) -> Option<Expr> {
    fn balanced(tests: &[Expr]) -> Option<Expr> {
        let (first, second) = tests.split_at(tests.len() / 2);
        if first.is_empty() {
            second.first().cloned()
        } else {
            Some(balanced(first)?.and(balanced(second)?))
        }
    }
    let mut distinct = Vec::new();
    for test in tests {
        if test != Expr::truth(true) && !distinct.contains(&test) {
            distinct.push(test);
        }
    }
    balanced(&distinct)
}
