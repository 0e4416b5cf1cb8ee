//! The caller's part in generating code, and expressions for its own sets and functions.

use alloc::{boxed::Box, format, vec::Vec};

use motzkin_presburger::{Budget, Name, PwAff, Set};

use crate::affine::{Cases, Context, Form, Importer, Level, Var};
use crate::ast::{Call, Expr, Node};
use crate::piece::{Origin, Piece};
use crate::plan::{check_nesting, fitting};
use crate::render::{Counter, Renderer, free_prefix};
use crate::{Error, Result};

/// What to put at each statement and mark. Hooks may run on several threads, in any order.
pub trait Hooks: Sync {
    /// The name of the counters at `depth`, if not `c0`, `c1` and so on. It must differ from those
    /// of other depths and of the parameters.
    fn counter_name(&self, depth: usize) -> Option<Name> {
        let _ = depth;
        None
    }

    /// The code for one instance. The dimensions at `site` are those of the statement.
    fn statement(&self, call: Call, site: &Site<'_>) -> Result<Node> {
        let _ = site;
        Ok(Node::Call(call))
    }

    /// The code for a mark around `body`. The dimensions at `site` are the outer band members.
    fn mark(&self, label: &str, body: Node, site: &Site<'_>) -> Result<Node> {
        let _ = site;
        Ok(Node::Mark { label: label.into(), body: Box::new(body) })
    }
}

/// A place in the generated code, at which some dimensions have values.
///
/// Expressions made here use the counters in scope, and are simplified by all that the enclosing
/// loops and guards establish. A division that occurs in the statement's schedule is replaced by
/// its value: in a tiled nest, `floor(i / 32)` is the tile's counter.
pub struct Site<'a> {
    importer: &'a Importer,
    renderer: Renderer<'a>,
    /// The values of the outer band members, which are the dimensions unless there is a piece.
    members: &'a [Form],
    piece: Option<&'a Piece>,
}

impl<'a> Site<'a> {
    pub(crate) fn new(
        importer: &'a Importer,
        renderer: Renderer<'a>,
        members: &'a [Form],
        piece: Option<&'a Piece>,
    ) -> Self {
        Self { importer, renderer, members, piece }
    }

    /// The value of each outer band member, outermost first. At a statement, the counters of loops
    /// over instances that the schedule does not order follow.
    pub fn members(&self) -> Vec<Expr> {
        self.members.iter().map(|member| self.renderer.integer(member)).collect()
    }

    /// Whether the dimensions lie in `set`, which may also be a set of parameters alone.
    pub fn condition(&self, set: &Set) -> Result<Expr> {
        let mut importer = self.importer.clone();
        let cases = self.cases(set, &mut importer)?;
        Ok(Renderer { parameters: &importer.names, ..self.renderer }.any(&cases))
    }

    /// The value of `function`, rounded down. It is unspecified where the function is undefined.
    pub fn value(&self, function: &PwAff) -> Result<Expr> {
        let mut importer = self.importer.clone();
        let mut pieces = Vec::new();
        for (domain, value) in function.pieces() {
            let value = importer.function(
                value,
                fitting(domain, self.dims())?,
                self.renderer.context.budget,
            )?;
            let cases = if function.n_pieces() == 1 {
                alloc::vec![Vec::new()]
            } else {
                self.cases(domain, &mut importer)?
            };
            pieces.push((cases, self.resolved(&value)));
        }
        let renderer = Renderer { parameters: &importer.names, ..self.renderer };
        let fallback = pieces.first().ok_or(Error::Undefined)?.1.clone();
        let mut result = None;
        for (cases, value) in pieces.into_iter().rev() {
            result = match (renderer.any(&cases), result) {
                (Expr::Bool(false), later) => later,
                (Expr::Bool(true), _) | (_, None) => Some(renderer.integer(&value)),
                (condition, Some(later)) => Some(condition.select(renderer.integer(&value), later)),
            };
        }
        Ok(result.unwrap_or_else(|| renderer.integer(&fallback)))
    }

    fn dims(&self) -> &[Form] {
        self.piece.map_or(self.members, |piece| &piece.origin.dims)
    }

    fn cases(&self, set: &Set, importer: &mut Importer) -> Result<Cases> {
        let cases = importer.cases(set, self.dims(), self.renderer.context.budget)?;
        let resolved =
            |rows: &Vec<Form>| rows.iter().map(|row| self.resolved(row).tightened()).collect();
        Ok(self.renderer.context.gist(cases.iter().map(resolved).collect()))
    }

    /// A form in the dimensions, in terms of the counters.
    fn resolved(&self, form: &Form) -> Form {
        let Some(Piece { origin, values, .. }) = self.piece else { return form.clone() };
        let Origin { dims, floors, .. } = &**origin;
        form.replaced(&mut |var| {
            let position = dims
                .iter()
                .filter_map(Form::last_var)
                .chain(floors)
                .position(|known| known == var)?;
            Some(values[position].clone())
        })
    }
}

/// Whether a point lies in `set`, for points of `context`.
///
/// The context has the set's dimensions or none. Dimensions are named like counters: `c0`, `c1`, ...
pub fn expr_from_set<'b>(
    set: &Set,
    context: &Set,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Expr> {
    Budget::with(budget, |budget| at_free_site(set, context, budget, |site| site.condition(set)))
}

/// The value of `function`, rounded down, for points of `context` at which it is defined.
///
/// The context has the function's dimensions or none. Dimensions are named like counters.
pub fn expr_from_pw_aff<'b>(
    function: &PwAff,
    context: &Set,
    budget: impl Into<Option<&'b Budget>>,
) -> Result<Expr> {
    let space = Set::universe(function.domain_space());
    Budget::with(budget, |budget| {
        at_free_site(&space, context, budget, |site| site.value(function))
    })
}

/// Runs `build` at a site with the dimensions of `model`, of which only `context` is known.
fn at_free_site(
    model: &Set,
    context: &Set,
    budget: &Budget,
    build: impl FnOnce(&Site<'_>) -> Result<Expr>,
) -> Result<Expr> {
    check_nesting(model.n_dims())?;
    let mut importer = Importer::default();
    importer.declare(model.space(), 0)?;
    let levels = (1..=Level::MAX).take(model.n_dims());
    let dims: Vec<Form> = levels.clone().map(|level| Var::counter(level).into()).collect();
    let mut facts = Context::new(budget);
    facts.assume_one_of(&importer.cases(context, &dims, budget)?);
    let prefix = free_prefix(importer.names.iter());
    let counter =
        |level| Counter { level, name: format!("{prefix}{}", level - 1).into(), stride: None };
    let counters: Vec<Counter> = levels.map(counter).collect();
    let renderer = Renderer { parameters: &importer.names, counters: &counters, context: &facts };
    let expr = build(&Site::new(&importer, renderer, &dims, None))?;
    budget.charge(1)?;
    Ok(expr)
}
