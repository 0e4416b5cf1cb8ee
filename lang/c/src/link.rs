//! The functions that a file calls and that [linked](crate::read_linked) files define.
//!
//! Each linked file is read on its own. Its functions are numbered after those of the main file, and
//! so are its sources. Whether it is linked in the end is for a [witness](crate::Witness) to tell.

use std::path::PathBuf;

use hashbrown::{HashMap, HashSet};
use memchr::memmem;
use motzkin_ir::{
    Block, Expr, Function, FunctionId, Opaque, Span, Stmt, StmtKind, VarKind, Variables,
};

use crate::{
    Options, Unit,
    lexer::Lexer,
    lower::Callee,
    preprocess::Text,
    read,
    scope::{DeclId, Meaning},
    source::{Origin, Source},
    syntax::{self, Tree},
    token::{Class, Symbol, Symbols, Tokens},
    trace::MarkKind,
};

#[derive(Default)]
pub(crate) struct Linked {
    /// By their names in the main file.
    pub callees: HashMap<Symbol, Callee>,
    pub functions: Vec<Function>,
    pub links: Vec<Link>,
}

/// What new code needs to confirm that a call reaches the function that was read for it.
pub(crate) struct Link {
    pub function: FunctionId,
    /// That of the function, in the main file.
    pub declaration: DeclId,
    /// The name of its witness.
    pub witness: String,
}

/// Reads the linked files that define a function that the loops of `tree` call and lack, and appends
/// their sources. One that cannot be read with these options is passed over.
pub(crate) fn link(
    tree: &Tree,
    text: &Text,
    options: &Options,
    others: &[PathBuf],
    sources: &mut Vec<Source>,
) -> Linked {
    let mut linked = Linked::default();
    if others.is_empty() || !text.trace.arithmetic_pragmas.is_empty() {
        return linked;
    }
    let mut wanted = wanted(tree, text, sources);
    for path in others {
        if wanted.is_empty() {
            break;
        }
        let bytes = options.files.read(path).unwrap_or_default();
        let names = wanted.iter().map(|&(name, _)| text.symbols.bytes(name));
        if !may_define(&bytes, names)
            || options.files.identity(path) == options.files.identity(&sources[0].path)
        {
            continue;
        }
        let Ok(unit) = read(path, &bytes, options) else { continue };
        let first = tree.functions.len() + linked.functions.len();
        let (private, n_wanted) = (unit.private_functions(), wanted.len());
        wanted.retain(|&(name, declaration)| {
            let own = unit.text.symbols.find(text.symbols.bytes(name));
            let exported = own.filter(|own| !private.contains(own));
            let Some(callee) = exported.and_then(|own| unit.lowered.callees.get(&own)) else {
                return true;
            };
            let (id, witness) = (callee.id + first, unit.witness_name(callee.id));
            linked.callees.insert(name, Callee { id, ..callee.clone() });
            linked.links.push(Link { function: id, declaration, witness });
            false
        });
        if wanted.len() < n_wanted {
            let shift = Shift { function: first, file: sources.len() as u32 };
            let ids = unit.lowered.functions.indices();
            linked.functions.extend(ids.map(|id| shift.function(id, &unit)));
            sources.extend(unit.sources);
        }
    }
    linked
}

/// The functions that the user declares and the file does not define, and that its loops name,
/// themselves or through its other functions. Each comes with a declaration.
fn wanted(tree: &Tree, text: &Text, sources: &[Source]) -> Vec<(Symbol, DeclId)> {
    let declarations = &tree.names.declarations;
    let mut bodies = vec![None; text.symbols.len()];
    for function in &tree.functions {
        bodies[declarations[function.declaration].name.index()] = Some(&function.tokens);
    }
    let (mut pending, mut wanted, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    tree.functions.iter().for_each(|function| outermost_loops(&function.body, &mut pending));
    while let Some(tokens) = pending.pop() {
        let named = tree.names.named_in(tokens).map(|id| &declarations[id]);
        for function in named.filter(|it| it.meaning == Meaning::Function && seen.insert(it.name)) {
            pending.extend(bodies[function.name.index()]);
            let file = text.tokens[function.text[1].start].span.file;
            if !sources[file as usize].origin.is_trusted()
                && !tree.defined.contains(&function.name)
                && !tree.special.contains(&function.name)
            {
                wanted.push((function.name, function.identity));
            }
        }
    }
    wanted
}

fn outermost_loops<'a>(statements: &'a [syntax::Stmt], loops: &mut Vec<&'a Tokens>) {
    use syntax::StmtKind::{Compound, If, Loop, Switch};
    for statement in statements {
        match &statement.kind {
            Loop(_) => loops.push(&statement.tokens),
            Compound(body) | Switch(_, body) => outermost_loops(body, loops),
            If(_, then, otherwise) => {
                outermost_loops(then, loops);
                outermost_loops(otherwise, loops);
            }
            _ => {}
        }
    }
}

/// Whether one of the names stands outside all braces and directives. That is far quicker to tell
/// than what the file defines.
fn may_define<'a>(bytes: &[u8], names: impl Iterator<Item = &'a [u8]>) -> bool {
    let present: Vec<_> = names.filter(|name| memmem::find(bytes, name).is_some()).collect();
    if present.is_empty() {
        return false;
    }
    let mut symbols = Symbols::new();
    let present: Vec<_> = present.into_iter().map(|name| symbols.intern(name)).collect();
    let mut lexer = Lexer::new(0, &Source::new("".into(), bytes.to_vec(), Origin::User));
    let mut depth = 0usize;
    loop {
        let token = lexer.next(&mut symbols);
        match token.word() {
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            "#" if token.starts_line => lexer.skip_line(),
            _ if token.class == Class::End => return false,
            _ if depth == 0 && present.contains(&token.symbol) => return true,
            _ => {}
        }
    }
}

impl Unit {
    /// The names of the functions that are declared `static` or `inline`.
    pub(crate) fn private_functions(&self) -> &HashSet<Symbol> {
        let private = self.names.declarations.iter().filter(|it| {
            let has = |word| it.has_specifier(word, &self.text.tokens);
            it.meaning == Meaning::Function && (has("static") || has("inline"))
        });
        self.private_functions.get_or_init(|| private.map(|it| it.name).collect())
    }

    /// What keeps a function from being copied into another file, as a noun phrase.
    pub(crate) fn tie_to_file(&self, id: FunctionId) -> Option<&'static str> {
        let (function, own) = (&self.lowered.program.functions[id], &self.lowered.functions[id]);
        let has_global =
            function.variables.iter().any(|it| matches!(it.kind, VarKind::Global { .. }));
        let mut marks = self.text.trace.marks_inside(&own.tokens).iter();
        let has_pragma = marks.any(|it| matches!(it.kind, MarkKind::Parallel | MarkKind::Pragma))
            || !self.text.trace.arithmetic_pragmas.is_empty();
        (own.obstacle.map(|it| it.0))
            .or(has_global.then_some("a static variable"))
            .or(has_pragma.then_some("a pragma"))
    }
}

/// What is added to the numbers in a linked file's program.
#[derive(Clone, Copy)]
struct Shift {
    function: usize,
    file: u32,
}

impl Shift {
    /// A copy of a function for the main file's program; opaque if it needs its own file.
    fn function(self, id: FunctionId, unit: &Unit) -> Function {
        let function = &unit.lowered.program.functions[id];
        let span = self.span(function.span);
        let Some(needs) = unit.tie_to_file(id) else {
            let copy = function.clone();
            return Function { span, body: self.block(copy.body), ..copy };
        };
        let what = format!("a call to `{}`, which has {needs} in another file", function.name);
        let opaque = Opaque { what, mentions: Vec::new(), jumps: false, blocks: Vec::new() };
        let body = vec![Stmt { kind: StmtKind::Opaque(opaque), span }];
        let (name, parameters, variables) = (function.name.clone(), Vec::new(), Variables::new());
        Function { name, parameters, result: function.result, variables, body, span }
    }

    /// The block without its fragments, which only the main file has.
    fn block(self, block: Block) -> Block {
        block.into_iter().flat_map(|stmt| self.stmt(stmt)).collect()
    }

    fn stmt(self, mut stmt: Stmt) -> Block {
        for block in stmt.blocks_mut() {
            *block = self.block(std::mem::take(block));
        }
        stmt.exprs_mut().into_iter().for_each(|expr| self.expr(expr));
        match &mut stmt.kind {
            StmtKind::Fragment(fragment) => return std::mem::take(&mut fragment.body),
            StmtKind::Call { function, .. } => {
                *function = FunctionId::new(function.index() + self.function)
            }
            _ => {}
        }
        vec![Stmt { span: self.span(stmt.span), ..stmt }]
    }

    fn expr(self, expr: &mut Expr) {
        expr.span = self.span(expr.span);
        expr.operands_mut().into_iter().for_each(|operand| self.expr(operand));
    }

    fn span(self, span: Span) -> Span {
        if span == Span::default() { span } else { Span { file: span.file + self.file, ..span } }
    }
}
