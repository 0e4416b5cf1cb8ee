//! From a run of statements in normal form to its model.
//!
//! 1. `control` and `body` walk the run. They `translate` bounds, addresses and each `condition` into
//!    polynomials over `symbols`, and note what must not wrap round and what they `expect`. A loop
//!    that moves with those around it is counted from where it has moved to (`slide`).
//! 2. `shape` splits each array into `rows`, and `alias` keeps arrays apart, unless a compiler
//!    `promises` that they are. Both ask `bounds`
//!    for the extremes of subscripts, which it finds with the integer `sets`. `tables` adds what
//!    arrays of pointers to rows need.
//!    `inspect` makes the tests on data that the model takes for granted.
//! 3. `epilogue` takes out the assignments that only leave final values behind.
//! 4. `assemble` writes down the model, and `check` its assumptions.

mod alias;
mod assemble;
mod body;
mod bounds;
mod branches;
mod check;
mod cold;
mod condition;
mod control;
mod epilogue;
mod expect;
mod inputs;
mod inspect;
pub(crate) mod interval;
mod polynomial;
mod premature;
mod promises;
mod rows;
mod sets;
mod shape;
mod slide;
mod symbols;
mod tables;
mod translate;
mod versions;

use alloc::{collections::BTreeMap, vec::Vec};

use motzkin_ir::{Block, Live, Span, VarId, normal::Normal};
use motzkin_presburger::Budget;

use self::{
    body::Draft, bounds::Memo, check::Check, control::LoopInfo, inputs::Event, inspect::Inspected,
    sets::Scopes, symbols::Symbols, translate::Value,
};
use crate::{Assumptions, Reason, Scop};

/// Why there is no model, and where; the default span stands for the whole run.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub reason: Reason,
    pub span: Span,
}

impl Reason {
    fn at(self, span: Span) -> Refusal {
        Refusal { reason: self, span }
    }
}

impl<E: Into<Reason>> From<E> for Refusal {
    fn from(error: E) -> Self {
        error.into().at(Span::default())
    }
}

type Result<T> = core::result::Result<T, Refusal>;

/// Fails if `count` is past `limit`.
fn within_limit(count: usize, limit: usize, what: &'static str) -> Result<()> {
    if count <= limit { Ok(()) } else { Err(Reason::Limit { limit, what }.into()) }
}

/// The model of `normal`, its assumptions and its epilogue. `arguments` are the parameters that
/// the function never assigns.
pub(crate) fn model(
    arguments: &Live,
    normal: &Normal,
    live_out: &Live,
    span: Span,
    budget: &Budget,
) -> Result<Model> {
    let builder = Builder {
        arguments,
        normal,
        live_out,
        budget,
        symbols: Symbols::new(normal.variables.clone()),
        scopes: Scopes::new(),
        loops: Vec::new(),
        bindings: BTreeMap::new(),
        declared: Live::new(),
        events: Vec::new(),
        drafts: Vec::new(),
        inspected: Vec::new(),
        memo: Memo::default(),
        check: Check::default(),
    };
    cold::judged(builder.build(span), &normal.cold_paths, budget)
}

type Model = (Scop, Assumptions, Block);

impl Builder<'_> {
    fn build(mut self, span: Span) -> Result<Model> {
        self.walk()?;
        let finals = self.take_final_values();
        if self.drafts.iter().all(|draft| self.scopes[draft.scope].loops.is_empty()) {
            return Err(Reason::Empty.into());
        }
        self.settle_events()?;
        let arrays = self.shape_arrays()?;
        self.inspect(&arrays)?;
        self.separate(&arrays)?;
        let epilogue = self.epilogue(finals)?;
        let (scop, assumptions) = self.assemble(arrays, span)?;
        Ok((scop, assumptions, epilogue))
    }
}

struct Builder<'a> {
    /// The function's parameters that it never assigns.
    arguments: &'a Live,
    normal: &'a Normal,
    live_out: &'a Live,
    budget: &'a Budget,
    symbols: Symbols,
    scopes: Scopes,
    /// By the index in `Atom::Counter`.
    loops: Vec<LoopInfo>,
    /// The values of the loops' counts and counters.
    bindings: BTreeMap<VarId, Value>,
    /// The registers and objects that the run declares.
    declared: Live,
    /// What the check must evaluate and test for the walk's translations to be right, in order.
    events: Vec<Event>,
    /// The statements, in source order.
    drafts: Vec<Draft>,
    /// The branches that are assumed to be taken.
    inspected: Vec<Inspected<'a>>,
    memo: Memo,
    check: Check,
}
