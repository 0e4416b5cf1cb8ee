//! From SSA form to the loop program.
//!
//! `function` starts a `lifter`, with which `control`, `terminator` and `loops` walk the tree of
//! the blocks. Each integer or pointer that `operation` meets becomes a `term`, which is simplified
//! by the `facts` on the way and written out by `express` wherever it is used. Only loads, calls,
//! floating-point values, what is computed from those, and phis have registers. `merge` passes phis
//! their values, and `recurrence` finds those that merely trail a counter. `stack` turns slots into
//! registers. `site` notes where each nest can be left and entered, for the writer.

mod bulk;
mod call;
mod control;
mod declare;
mod express;
mod facts;
mod function;
mod idiom;
mod inlining;
mod intrinsic;
mod lifter;
mod loops;
mod memory;
mod merge;
mod null;
mod operation;
mod recurrence;
mod site;
mod skip;
mod stack;
mod temporaries;
mod term;
mod terminator;
mod wrap;

use std::{cell::RefCell, collections::BTreeMap};

use hashbrown::HashMap;
use index_vec::IndexVec;
use motzkin_ir::{FragmentId, FunctionId, Program, Scalar, Span, VarId};

use self::function::parameter_type;
pub(crate) use self::site::{Exit, Point, Site};
use crate::{
    Unread,
    flow::Flow,
    text::{Body, Decoder, GlobalId, LocalId, Module, Role},
};

/// The loop program of a module, and what the writer needs to know about it.
#[derive(Default)]
pub(crate) struct Lifted {
    pub program: Program,
    /// `None` for a function that was passed over.
    pub records: IndexVec<FunctionId, Option<Record>>,
    /// `None` for a fragment that cannot begin or end a region.
    pub sites: IndexVec<FragmentId, Option<Site>>,
    /// By the start of its text, each floating-point instruction that is not plain.
    pub manners: HashMap<u32, Manner>,
    pub unread: Vec<(Span, Unread)>,
}

/// How a function's loop program lies in its text.
pub(crate) struct Record {
    pub global: GlobalId,
    pub body: Body,
    pub flow: Flow,
    pub origins: BTreeMap<VarId, Origin>,
    /// Whether all loads and stores have the natural alignment of their types.
    pub is_aligned: bool,
}

/// What a variable stands for, wherever a fragment that reads it begins.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Value(LocalId),
    /// The content of a stack slot.
    Slot(LocalId),
}

/// What a floating-point instruction allows.
pub(crate) struct Manner {
    /// Its fast-math flags, each after a space.
    pub flags: String,
    /// Whether it is `llvm.fmuladd`, which is lifted as a product and a sum with one span.
    pub is_fused: bool,
}

/// What the functions of a module share.
struct Context<'a> {
    decoder: Decoder<'a>,
    /// The functions that a nest may inline, each with the types of its parameters.
    callees: HashMap<GlobalId, (FunctionId, Vec<Scalar>)>,
    /// For each function that has been asked about, whether it is pure.
    purity: RefCell<HashMap<GlobalId, bool>>,
}

impl Context<'_> {
    fn is_pure(&self, function: GlobalId) -> bool {
        let Decoder { text, module, .. } = self.decoder;
        *self.purity.borrow_mut().entry(function).or_insert_with(|| module.is_pure(text, function))
    }
}

pub(crate) fn lift(text: &[u8], module: &mut Module) -> Lifted {
    let mut bodies = BTreeMap::new();
    for (id, global) in module.globals.iter_mut_enumerated() {
        if let Role::Definition(summary) = &mut global.role {
            bodies.extend(summary.cyclic.take().map(|body| (id, *body)));
        }
    }
    let inlined = inlining::callees(text, module, bodies.keys().copied());
    for &id in &inlined {
        bodies.entry(id).or_insert_with(|| Body::reread(text, module.globals[id].text));
    }
    let decoder = Decoder::new(text, module);
    let callees = bodies.iter().enumerate().filter(|(_, (id, _))| inlined.contains(*id));
    let callees = callees.filter_map(|(position, (id, body))| {
        let types = body.parameters.iter().map(|it| parameter_type(&decoder, it.1));
        Some((*id, (FunctionId::new(position), types.collect::<Option<_>>()?)))
    });
    let context = Context { callees: callees.collect(), decoder, purity: RefCell::default() };
    let mut lifted = Lifted::default();
    bodies.into_iter().for_each(|(id, body)| function::add(&context, id, body, &mut lifted));
    lifted
}
