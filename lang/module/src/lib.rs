//! Functions of the loop program that stand alone: what the Rust and WebAssembly writers take.
//!
//! The C writer splices new loops into text that a compiler completes. These writers have no such
//! text to fall back on, so a [`Module`] holds only functions that the loop program expresses
//! whole, and all that they touch reaches them through their parameters.
#![no_std]

extern crate alloc;

mod globals;
mod members;
mod pointees;
mod signature;

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use motzkin_ir::{
    Function, FunctionId, Program, Replacement, Span, Stmt, StmtKind, VarId, VarKind,
};
pub use signature::{Origin, Parameter, Signature};

/// Exported functions, and those that they call.
///
/// Invariant: none of them has an opaque statement, a global or a local object of unknown size.
#[derive(Clone, Debug)]
pub struct Module {
    program: Program,
    reached: BTreeSet<FunctionId>,
    signatures: Vec<Signature>,
    confinements: Vec<(FunctionId, Confinement)>,
    vector_bytes: Option<u32>,
}

/// A construct that a module cannot express.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot write `{function}`: {reason}")]
pub struct Refusal {
    /// The name of the function.
    pub function: String,
    /// What stands in the way.
    pub reason: Reason,
    /// Where that is; the default if it is nowhere.
    pub span: Span,
}

/// What keeps a function out of a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The program has no function of that name.
    #[error("no function of that name is defined")]
    Missing,
    /// It has a construct, named by a noun phrase, that the loop program or the writer lacks.
    #[error("it has {0}")]
    Inexpressible(String),
}

/// New loops that touch no memory but their own scratch buffers and some ranges of bytes.
///
/// A writer that knows the lengths of arrays can test these ranges once, in place of each access.
#[derive(Clone, Debug)]
pub struct Confinement {
    /// A `Bool` register that is true. The loops are the first arm of the `If` whose condition
    /// names it, and cannot hold without it. If that arm is skipped, the original loops run.
    pub gate: VarId,
    /// The ranges, whose registers are set before the `If`.
    pub ranges: Vec<ByteRange>,
}

/// The bytes from `pointer + first` up to `pointer + end`; none if `end <= first`.
#[derive(Clone, Copy, Debug)]
pub struct ByteRange {
    /// A `Pointer` register.
    pub pointer: VarId,
    /// An `I64` register.
    pub first: VarId,
    /// An `I64` register.
    pub end: VarId,
}

impl Refusal {
    /// The refusal of a function for a construct, which is named by a noun phrase.
    pub fn of(function: &Function, construct: impl Into<String>, span: Span) -> Self {
        let span = if span == Span::default() { function.span } else { span };
        let reason = Reason::Inexpressible(construct.into());
        Self { function: function.name.clone(), reason, span }
    }
}

impl Module {
    /// The module that exports the named functions, or all of the main file if none is named.
    ///
    /// # Errors
    ///
    /// If a name is unknown, or one of the functions or of their callees is not expressed whole.
    pub fn new(program: &Program, names: &[&str]) -> Result<Self, Refusal> {
        let exports = exports(program, names)?;
        let reached = reachable(program, exports.iter().copied());
        if let Some(&first) = exports.first().filter(|_| program.lowered.is_some()) {
            let construct = "been through a compiler, and only its loops are read";
            return Err(Refusal::of(&program.functions[first], construct, Span::default()));
        }
        let mut program = program.clone();
        for (id, function) in program.functions.iter_mut_enumerated() {
            if !reached.contains(&id) {
                function.body.clear();
            }
            confirm_whole(function)?;
            function.body.iter_mut().for_each(lift_obstacles);
        }
        let called: BTreeSet<_> = program.functions.iter().flat_map(callees).collect();
        let mut origins: Vec<Vec<Origin>> = Vec::new();
        for id in &exports {
            let function = &mut program.functions[*id];
            origins.push(if called.contains(id) {
                (0..function.parameters.len()).map(Origin::Argument).collect()
            } else {
                members::spread(function)
            });
        }
        let globals = globals::pass_as_parameters(&mut program);
        let pointees = pointees::of(&program);
        let signature = |(id, own): (FunctionId, Vec<Origin>)| {
            Signature::of(&program, id, own.iter().chain(&globals[id.index()]), &pointees)
        };
        let signatures = exports.into_iter().zip(origins).map(signature).collect();
        Ok(Self { program, reached, signatures, confinements: Vec::new(), vector_bytes: None })
    }

    /// The functions under the indices that they had. Those outside the module have no statements.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The exported functions and all that they call, in source order.
    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.reached.iter().map(|&id| (id, &self.program.functions[id]))
    }

    /// How to call the exported functions, in source order.
    pub fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    /// The size of the vector registers that the new code is meant for, if there is new code.
    pub fn vector_bytes(&self) -> Option<u32> {
        self.vector_bytes
    }

    /// Gives each parameter that stands for a member a name from the `text` that reads it, such
    /// as `grid_rows` from `grid->rows`. Otherwise it is named by its offset.
    pub fn name_members(&mut self, text: impl Fn(Span) -> String) {
        for signature in &mut self.signatures {
            let function = &mut self.program.functions[signature.function];
            for (parameter, &var) in signature.parameters.iter_mut().zip(&function.parameters) {
                if let Origin::Member { span, .. } = parameter.origin
                    && let Some(name) = members::name(&text(span))
                {
                    function.variables[var].name.clone_from(&name);
                    parameter.name = name;
                }
            }
        }
    }

    /// What is known of the loops that run if the register `gate` of a function is true.
    pub fn confinement(&self, function: FunctionId, gate: VarId) -> Option<&Confinement> {
        let position =
            self.confinements.binary_search_by_key(&(function, gate), |it| (it.0, it.1.gate));
        Some(&self.confinements[position.ok()?].1)
    }

    /// The module with new code for some nests of its [`program`](Self::program), and the same
    /// signatures. Each confinement is trusted, and is in terms of its replacement's variables.
    pub fn with_replacements(
        &self,
        changes: Vec<(Replacement, Option<Confinement>)>,
        vector_bytes: u32,
    ) -> Self {
        let (mut replacements, mut confinements) = (Vec::new(), self.confinements.clone());
        // The new variables of each replacement follow those of the one before.
        let mut n_added = alloc::vec![0; self.program.functions.len()];
        for (replacement, confinement) in changes {
            let function = replacement.function;
            let n_original = self.program.functions[function].variables.len();
            let shift = n_added[function.index()];
            let moved = |var: VarId| if var.index() < n_original { var } else { var + shift };
            confinements.extend(confinement.map(|it| (function, it.renamed(moved))));
            n_added[function.index()] += replacement.variables.len() - n_original;
            replacements.push(replacement);
        }
        confinements.sort_by_key(|(function, confinement)| (*function, confinement.gate));
        Self {
            program: self.program.with_replacements(&replacements),
            reached: self.reached.clone(),
            signatures: self.signatures.clone(),
            confinements,
            vector_bytes: Some(vector_bytes),
        }
    }
}

impl Confinement {
    fn renamed(self, renamed: impl Fn(VarId) -> VarId) -> Self {
        let range = |ByteRange { pointer, first, end }| ByteRange {
            pointer: renamed(pointer),
            first: renamed(first),
            end: renamed(end),
        };
        Self { gate: renamed(self.gate), ranges: self.ranges.into_iter().map(range).collect() }
    }
}

fn exports(program: &Program, names: &[&str]) -> Result<BTreeSet<FunctionId>, Refusal> {
    if names.is_empty() {
        let own = program.functions.iter_enumerated().filter(|(_, it)| it.span.file == 0);
        return Ok(own.map(|(id, _)| id).collect());
    }
    let find = |name: &&str| {
        program.functions.position(|function| function.name == *name).ok_or_else(|| Refusal {
            function: (*name).into(),
            reason: Reason::Missing,
            span: Span::default(),
        })
    };
    names.iter().map(find).collect()
}

/// The `roots`, and the functions that they call directly or through others.
pub fn reachable(
    program: &Program,
    roots: impl IntoIterator<Item = FunctionId>,
) -> BTreeSet<FunctionId> {
    let (mut seen, mut waiting) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(next) = waiting.pop() {
        if seen.insert(next) {
            waiting.extend(callees(&program.functions[next]));
        }
    }
    seen
}

fn callees(function: &Function) -> BTreeSet<FunctionId> {
    let mut callees = BTreeSet::new();
    for stmt in statements(function) {
        if let StmtKind::Call { function, .. } = stmt.kind {
            callees.insert(function);
        }
    }
    callees
}

/// The statements of a function at all depths, in source order.
pub fn statements(function: &Function) -> Vec<&Stmt> {
    let mut all = Vec::new();
    function.body.iter().for_each(|stmt| stmt.visit(&mut |stmt| all.push(stmt)));
    all
}

fn confirm_whole(function: &Function) -> Result<(), Refusal> {
    statements(function).into_iter().try_for_each(|stmt| match &stmt.kind {
        StmtKind::Opaque(opaque) => Err(Refusal::of(function, &opaque.what, stmt.span)),
        StmtKind::Expect(_) => Err(Refusal::of(function, "a side exit", stmt.span)),
        &StmtKind::Declare(var)
            if function.variables[var].kind == VarKind::Local { bytes: None } =>
        {
            let name = &function.variables[var].name;
            Err(Refusal::of(function, format!("`{name}`, a local of no constant size"), stmt.span))
        }
        _ => Ok(()),
    })
}

/// An obstacle lies in a fragment's text, and no text of the source goes into a module.
fn lift_obstacles(stmt: &mut Stmt) {
    stmt.visit_mut(&mut |stmt| {
        if let StmtKind::Fragment(fragment) = &mut stmt.kind {
            fragment.obstacle = None;
        }
    });
}
