//! Translates the syntax tree to the loop program.
//!
//! The unit of tolerance is the full expression: if any part of one cannot be expressed, all of it
//! becomes an `Opaque` statement that mentions every register that its tokens name.

mod call;
mod declaration;
mod expression;
mod fill;
mod guess;
mod initialiser;
mod label;
mod observed;
mod place;
mod record;
mod statement;

use hashbrown::{HashMap, HashSet};
use index_vec::IndexVec;
use motzkin_ir::{self as ir, Block, FragmentId, FunctionId, Span, VarId, Variable, Variables};

pub(crate) use self::call::Callee;
use self::{guess::Guesses, record::Passing};
use crate::{
    Options, library,
    obstacle::Obstacle,
    preprocess::Text,
    scope::DeclId,
    syntax::{Function, Tree},
    token::{Symbol, Tokens, span_of},
    trace::within,
    types::{LengthId, RecordId, Shape},
};

/// The loop program, with what the writer needs to find its parts in the text.
#[derive(Debug, Default)]
pub(crate) struct Lowered {
    pub program: ir::Program,
    pub functions: IndexVec<FunctionId, FunctionText>,
    pub fragments: IndexVec<FragmentId, FragmentText>,
    /// The functions whose calls are `Call` statements, by name.
    pub callees: HashMap<Symbol, Callee>,
}

#[derive(Debug)]
pub(crate) struct FunctionText {
    pub declaration: DeclId,
    pub tokens: Tokens,
    /// What keeps all of it from being replaced or copied.
    pub obstacle: Option<Obstacle>,
    /// How C names the function's variables. Temporaries have no entry.
    pub spellings: HashMap<VarId, Spelling>,
    /// The value of each variable length in its declarations, as an `I64`.
    pub lengths: HashMap<LengthId, ir::Expr>,
    /// The expressions that have become `Opaque` statements.
    pub opaque: Vec<Tokens>,
    /// The structures that are used as values, each with a position at which it is.
    pub used_whole: Vec<(usize, RecordId)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spelling {
    Variable(DeclId),
    /// The length of the array that is this many layers into the type of a variable.
    Length(DeclId, usize),
}

#[derive(Debug)]
pub(crate) struct FragmentText {
    pub tokens: Tokens,
    pub obstacle: Option<Obstacle>,
}

/// Something that the loop program cannot express: a noun phrase, and its tokens.
type Unsupported = Box<(String, Tokens)>;
type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported<T>(what: impl Into<String>, tokens: &Tokens) -> Result<T> {
    Err(Box::new((what.into(), tokens.clone())))
}

/// Takes the bodies out of `tree`, so that the memory of each serves for the next one's program.
/// `linked` are the functions of other files, which are to follow those of `tree`.
pub(crate) fn lower(
    tree: &mut Tree,
    text: &Text,
    options: &Options,
    linked: HashMap<Symbol, Callee>,
) -> Lowered {
    let bodies: Vec<_> = tree.functions.iter_mut().map(|it| std::mem::take(&mut it.body)).collect();
    let tree = &*tree;
    let declarations = &tree.names.declarations;
    let callee = |(id, function): (usize, &Function)| {
        let passing = |ty| Passing::of(ty, &tree.names.records);
        let types = function.parameters.iter().map(|&id| passing(&declarations[id].ty));
        let (parameters, result) = (types.collect::<Option<_>>()?, passing(&function.result));
        let name = declarations[function.declaration].name;
        let is_callable = !function.is_variadic
            && !tree.special.contains(&name)
            && (result.is_some() || function.result.shape == Shape::Void);
        is_callable.then(|| (name, Callee { id: FunctionId::new(id), parameters, result }))
    };
    let mut callees = linked;
    callees.extend(tree.functions.iter().enumerate().filter_map(callee));
    let environment = floating_environment(tree, text);

    let (mut lowered, mut guesses) = (Lowered::default(), Guesses::new(tree, text));
    lowered.program.is_untyped = !options.strict_aliasing;
    for (function, statements) in tree.functions.iter().zip(bodies) {
        let mentions = within(&text.trace.mentions, function.tokens.clone(), |it| it.at);
        let obstacle = environment.or_else(|| errno(function, text));
        let mut lowering = Lowering {
            tree,
            text,
            callees: &callees,
            guesses: &guesses,
            wrapping: options.wrapping,
            fragments: &mut lowered.fragments,
            makes_fragments: text.tokens[function.name_at].span.file == 0,
            observed: HashMap::new(),
            hidden_addresses: mentions.iter().filter(|it| it.addressed).map(|it| it.name).collect(),
            own: FunctionText {
                declaration: function.declaration,
                tokens: function.tokens.clone(),
                obstacle,
                spellings: HashMap::new(),
                lengths: HashMap::new(),
                opaque: Vec::new(),
                used_whole: Vec::new(),
            },
            variables: Variables::new(),
            by_declaration: HashMap::new(),
            targets: Vec::new(),
            result: None,
            obstacle,
            in_source_statement: false,
            break_leaves_switch: false,
            inside_switch: false,
            switch_start: 0,
            entered_from: usize::MAX,
            label_uses: label::label_uses(&function.tokens, &text.tokens),
            loop_end: None,
        };
        let (parameters, body) = lowering.function(function, &statements);
        let Lowering { variables, own, .. } = lowering;
        let name = declarations[function.declaration].name;
        let callee = callees.get(&name).filter(|_| own.obstacle.is_none());
        guesses.note(function.declaration, callee, &variables, &body);
        lowered.program.functions.push(ir::Function {
            name: text.symbols.text(name).into(),
            parameters,
            result: function.result.scalar().ok().map(Into::into),
            variables,
            body,
            span: text.tokens[function.name_at].span,
        });
        lowered.functions.push(own);
    }
    Lowered { callees, ..lowered }
}

/// A use of `<fenv.h>` anywhere, since the environment passes between functions.
fn floating_environment(tree: &Tree, text: &Text) -> Option<Obstacle> {
    let find = |name: &&str| text.symbols.find(name.as_bytes());
    let names: Vec<_> = library::FLOATING_ENVIRONMENT.iter().filter_map(find).collect();
    let mut bodies = tree.functions.iter().flat_map(|it| &text.tokens[it.tokens.clone()]);
    let token = bodies.find(|token| names.contains(&token.symbol))?;
    Some(("a use of the floating-point environment", token.span))
}

fn errno(function: &Function, text: &Text) -> Option<Obstacle> {
    let name = text.symbols.find(b"errno")?;
    let direct = text.tokens[function.tokens.clone()].iter().find(|token| token.symbol == name);
    let by_macro =
        || text.trace.uses_in(&function.tokens).iter().find(|it| it.macros.contains(&name));
    let span = direct.map(|token| token.span).or_else(|| by_macro().map(|it| it.span))?;
    Some(("a use of `errno`", span))
}

/// The state of translating one function.
struct Lowering<'a> {
    tree: &'a Tree,
    text: &'a Text,
    callees: &'a HashMap<Symbol, Callee>,
    guesses: &'a Guesses<'a>,
    wrapping: bool,
    fragments: &'a mut IndexVec<FragmentId, FragmentText>,
    makes_fragments: bool,
    /// By the position at which the block ends.
    observed: HashMap<usize, observed::Observed>,
    /// The names whose addresses may be taken by text that the parser never saw.
    hidden_addresses: HashSet<Symbol>,
    own: FunctionText,
    variables: Variables,
    /// By the identity of the declaration.
    by_declaration: HashMap<DeclId, VarId>,
    /// What `Current` stands for, innermost last.
    targets: Vec<ir::Expr>,
    /// The parameter that points to where the result goes, if that is a structure.
    result: Option<VarId>,
    /// What keeps every statement here from being replaced.
    obstacle: Option<Obstacle>,
    /// Whether this is within a fragment that shares no macro with other code.
    in_source_statement: bool,
    break_leaves_switch: bool,
    /// Whether a `switch` lies between here and the innermost loop.
    inside_switch: bool,
    /// The position of the innermost `switch`.
    switch_start: usize,
    /// The least position from which a label in the current statement is reached; 0 for `goto`.
    entered_from: usize,
    label_uses: Option<label::LabelUses>,
    /// The label to which a `goto` is a `continue` of the innermost loop.
    loop_end: Option<Symbol>,
}

impl Lowering<'_> {
    fn span(&self, tokens: &Tokens) -> Span {
        span_of(&self.text.tokens, tokens)
    }

    fn push(&self, out: &mut Block, kind: ir::StmtKind, tokens: &Tokens) {
        out.push(ir::Stmt { kind, span: self.span(tokens) });
    }

    /// Declares a fresh register.
    fn temporary(&mut self, hint: &str, ty: ir::Type, tokens: &Tokens, out: &mut Block) -> VarId {
        let id = self.variables.push(Variable::register(hint, ty));
        self.push(out, ir::StmtKind::Declare(id), tokens);
        id
    }

    /// A register that holds the present value of `value`, unless that is a constant.
    fn snapshot(&mut self, value: ir::Expr, tokens: &Tokens, out: &mut Block) -> ir::Expr {
        if matches!(value.kind, ir::ExprKind::Int(_) | ir::ExprKind::Float(_)) {
            return value;
        }
        let (ty, span) = (value.ty, value.span);
        let id = self.temporary("value", ty, tokens, out);
        self.push(out, ir::StmtKind::Assign(ir::Place::Var(id), value), tokens);
        ir::Expr { span, ..ir::Expr::var(id, ty) }
    }

    /// Runs `lower`. If it fails, its statements give way to an `Opaque` for all of `tokens`, which
    /// is then the last of `out`.
    fn attempt<T>(
        &mut self,
        tokens: &Tokens,
        out: &mut Block,
        lower: impl FnOnce(&mut Self, &mut Block) -> Result<T>,
    ) -> Option<T> {
        let (n_statements, n_targets) = (out.len(), self.targets.len());
        let (what, cause) = match lower(self, out) {
            Ok(value) => return Some(value),
            Err(unsupported) => *unsupported,
        };
        out.truncate(n_statements);
        self.targets.truncate(n_targets);
        self.own.opaque.push(tokens.clone());
        let opaque = self.opaque(what, tokens);
        self.push(out, ir::StmtKind::Opaque(opaque), &cause);
        None
    }

    fn opaque(&mut self, what: impl Into<String>, tokens: &Tokens) -> ir::Opaque {
        let named = self.tree.names.named_in(tokens);
        let declarations = &self.tree.names.declarations;
        let outer = named.filter(|&id| !tokens.contains(&declarations[id].text[1].start));
        let known = outer.filter_map(|id| self.by_declaration.get(&id).copied());
        let mut mentions: Vec<_> = known.filter(|&id| self.is_register(id)).collect();
        mentions.sort();
        mentions.dedup();
        ir::Opaque { what: what.into(), mentions, jumps: self.may_jump(tokens), blocks: Vec::new() }
    }

    fn is_register(&self, id: VarId) -> bool {
        self.variables[id].kind == ir::VarKind::Register
    }

    /// Whether the text holds a jump, or a call that may return twice.
    fn may_jump(&self, tokens: &Tokens) -> bool {
        self.text.tokens[tokens.clone()].iter().any(|token| {
            let name = self.text.symbols.bytes(token.symbol);
            token.is_jump() || name.ends_with(b"setjmp") || matches!(name, b"vfork" | b"getcontext")
        })
    }
}
