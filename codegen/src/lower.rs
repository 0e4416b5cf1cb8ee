//! From a model to the loop program: loops from the schedule, loads and stores from the accesses.
//!
//! Vector and jammed loops share one mechanism. Their iterations become *strands* that walk the
//! loop's body in lockstep; a strand is a whole vector of iterations inside a vector loop. Where
//! bounds or guards differ between strands or lanes, the code runs over the hull under masks, and
//! the range that all have in common gets a loop of its own with no mask. A scalar that is private
//! to an iteration becomes one register in each strand, which is what makes a register tile.

mod buffers;
mod call;
mod idle;
mod jam;
mod lanes;
mod linear;
mod lockstep;
mod loops;
mod magnitude;
mod prefetch;
mod range;
mod regroup;
mod spaced;
mod stream;
mod transpose;
mod vector;

use alloc::vec;

use motzkin_ir::{
    Binary, Block, Compare, Expr, Scalar, Stmt, StmtKind, VarId, Variable, Variables,
};
use motzkin_presburger::{Budget, PwAff};
use motzkin_scop::{Hints, Index, Prefetch, Scop, Statement, Threshold};

use self::{buffers::Buffers, linear::Linear, lockstep::Lockstep, stream::Stream};
use crate::{
    Error, Hooks, Result, Site, ast,
    plan::Plan,
    scan::{Bounds, scan},
};

const CACHE_LINE: i64 = 64;

/// The statements that run the model's instances in the order of its schedule, and then `finish`.
///
/// They do nothing at all below the thresholds, or if scratch memory cannot be had. They expect the
/// run-time check to have passed and to have set the model's registers.
pub fn lower<'b>(
    scop: &Scop,
    hints: &Hints,
    variables: &mut Variables,
    finish: Block,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Block> {
    Budget::with(budget, |budget| lower_within(scop, hints, variables, finish, budget))
}

fn lower_within(
    scop: &Scop,
    hints: &Hints,
    variables: &mut Variables,
    finish: Block,
    budget: &Budget,
) -> Result<Block> {
    if jam::has_deep_jam(&scop.schedule.root, None) {
        return Err(Error::Inexpressible("several loops inside a jam that carries dependences"));
    }
    let plan = Plan::of_tree(&scop.schedule, &scop.context, budget)?;
    let tree = scan(&plan, Some(&Subscripts(scop)), Bounds::Tight, budget)?;
    magnitude::confirm_no_overflow(&tree)?;

    let mut lowering = Lowering {
        scop,
        prefetches: &hints.prefetches,
        budget,
        variables,
        buffers: Buffers::default(),
        threaded: Expr::truth(true),
        in_parallel_loop: false,
        stream: None,
    };
    let mut head = Block::new();
    let worthwhile = lowering.all_hold(&hints.transformed, &mut head)?;
    let mut body = Block::new();
    lowering.threaded = lowering.all_hold(&hints.threaded, &mut body)?;
    body.extend(lowering.with_buffers(&tree, finish)?);
    head.extend(guarded(worthwhile, body));
    Ok(head)
}

/// Appends the affine subscripts of all its accesses to the arguments of each call.
struct Subscripts<'a>(&'a Scop);

impl Hooks for Subscripts<'_> {
    fn statement(&self, mut call: ast::Call, site: &Site<'_>) -> Result<ast::Node> {
        let accesses = &called_statement(&call, self.0)?.accesses;
        for index in accesses.iter().flat_map(|access| &access.subscripts) {
            match index {
                Index::Affine(function) => {
                    call.arguments.push(site.value(&function.clone().into())?)
                }
                Index::Piecewise(function) => call.arguments.push(site.value(function)?),
                Index::Dynamic(_) => {}
            }
        }
        Ok(ast::Node::Call(call))
    }
}

fn called_statement<'a>(call: &ast::Call, scop: &'a Scop) -> Result<&'a Statement> {
    let id = call.statement.name().and_then(|name| scop.statement_named(name));
    Ok(&scop.statements[id.ok_or(Error::Inexpressible("a statement with no body"))?])
}

/// The state of lowering one model.
struct Lowering<'a> {
    scop: &'a Scop,
    prefetches: &'a [Prefetch],
    budget: &'a Budget,
    variables: &'a mut Variables,
    buffers: Buffers,
    /// Whether parallel loops get more than one thread.
    threaded: Expr,
    in_parallel_loop: bool,
    /// The streaming loop whose body is being lowered.
    stream: Option<Stream>,
}

/// Why a subtree has no code.
enum Failure {
    /// It cannot run in lockstep. The annotated loop around it runs one iteration at a time instead.
    Irregular,
    Error(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

type Lowered<T = ()> = core::result::Result<T, Failure>;

/// The result for one scalar strand, which is never out of step with itself.
fn in_step<T>(result: Lowered<T>) -> Result<T> {
    result.map_err(|failure| match failure {
        Failure::Error(error) => error,
        Failure::Irregular => Error::Inexpressible("a loop that cannot run in lockstep"),
    })
}

fn guarded(condition: Expr, body: Block) -> Block {
    match condition.as_int() {
        _ if body.is_empty() => body,
        Some(0) => Block::new(),
        Some(_) => body,
        None => vec![StmtKind::If(condition, body, Block::new()).into()],
    }
}

fn both(a: Expr, b: Expr) -> Expr {
    match (a.as_int(), b.as_int()) {
        (Some(1), _) | (_, Some(0)) => b,
        (Some(0), _) | (_, Some(1)) => a,
        _ => a.and(b),
    }
}

impl Lowering<'_> {
    fn node(&mut self, node: &ast::Node, team: &Lockstep, out: &mut Block) -> Lowered {
        self.budget.charge(team.strands.len() as u64)?;
        match node {
            ast::Node::Block(nodes) => nodes.iter().try_for_each(|node| self.node(node, team, out)),
            ast::Node::For(header) if header.annotation.is_reducing() => {
                self.reducing_loop(header, team, out)
            }
            ast::Node::For(header) => self.for_loop(header, team, out),
            ast::Node::If { condition, then, otherwise } => {
                self.branch(condition, then, otherwise.as_deref(), team, out)
            }
            ast::Node::Let { name, value, body } => {
                let mut inner = team.clone();
                for strand in &mut inner.strands {
                    let value = self.named(name, strand.linear(value)?, out);
                    strand.names.push((name.clone(), value));
                }
                self.node(body, &inner, out)
            }
            ast::Node::Mark { label, body } => {
                let inner = self.enter_mark(label, team, out)?;
                self.node(body, &inner, out)
            }
            ast::Node::Call(call) => self.call(call, team, out),
        }
    }

    /// Declares a register that holds `value`.
    fn define(&mut self, name: &str, value: Expr, out: &mut Block) -> VarId {
        let var = self.variables.push(Variable::register(name, value.ty));
        out.extend([StmtKind::Declare(var).into(), Stmt::set(var, value)]);
        var
    }

    /// An expression for `value` that is cheap to repeat and that later stores do not change.
    fn hold(&mut self, name: &str, value: Expr, out: &mut Block) -> Expr {
        if value.as_int().is_some() {
            return value;
        }
        let ty = value.ty;
        Expr::var(self.define(name, value, out), ty)
    }

    /// `value`, with its part that is not linear computed once.
    fn named(&mut self, name: &str, value: Linear, out: &mut Block) -> Linear {
        if value.is_over_registers() {
            return value;
        }
        Linear::atom(self.hold(name, value.to_ir(), out)).with_lane(value.lane())
    }

    /// The value of a function of the parameters.
    fn of_parameters(&mut self, function: &PwAff) -> Result<Expr> {
        let value = ast::expr_from_pw_aff(function, &self.scop.context, self.budget)?;
        magnitude::confirm_fits(&value)?;
        Ok(in_step(Lockstep::alone(self.scop).strands[0].linear(&value))?.to_ir())
    }

    fn all_hold(&mut self, thresholds: &[Threshold], out: &mut Block) -> Result<Expr> {
        let mut all = Expr::truth(true);
        for Threshold { factors, least } in thresholds {
            // Clamping keeps each product of two factors within 2^60.
            let clamp = |value: Expr| value.binary(Binary::Min, Expr::int(*least));
            let mut product = None;
            for factor in factors {
                let factor = self.of_parameters(factor)?;
                product = Some(match product {
                    None if factors.len() == 1 => factor,
                    None => clamp(factor.binary(Binary::Max, Expr::int(0))),
                    Some(before) => {
                        let factor = clamp(factor.binary(Binary::Max, Expr::int(0)));
                        self.hold("work", clamp(factor.binary(Binary::Mul, before)), out)
                    }
                });
            }
            let product = product.unwrap_or(Expr::int(1));
            all = both(all, product.compare(Compare::Ge, Expr::int(*least)));
        }
        Ok(all)
    }

    fn counter(&mut self, name: &str) -> (VarId, Linear) {
        let var = self.variables.push(Variable::register(name, Scalar::I64));
        (var, Linear::atom(Expr::var(var, Scalar::I64)))
    }
}
