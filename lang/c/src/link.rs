//! The functions that a file calls and that [linked](Options::linked) files define.
//!
//! Each linked file is read on its own. Its functions are numbered after those of the main file, and
//! so are its sources.

use hashbrown::{HashMap, HashSet};
use motzkin_ir::{
    Block, Expr, Function, FunctionId, Opaque, Span, Stmt, StmtKind, VarKind, Variables,
};

use crate::{
    Error, Options, Unit,
    lower::{Callee, FunctionText},
    preprocess::Text,
    read,
    scope::Meaning,
    source::Source,
    syntax::Tree,
    token::{Symbol, Token},
    trace::MarkKind,
};

#[derive(Default)]
pub(crate) struct Linked {
    /// By their names in the main file.
    pub callees: HashMap<Symbol, Callee>,
    pub functions: Vec<Function>,
}

/// Reads the linked files that name a function that `tree` uses and lacks, and appends their sources.
pub(crate) fn link(
    tree: &Tree,
    text: &Text,
    options: &Options,
    sources: &mut Vec<Source>,
) -> Result<Linked, Error> {
    let mut linked = Linked::default();
    if options.linked.is_empty() {
        return Ok(linked);
    }
    let wanted = wanted(tree, text, sources);
    let alone = Options { linked: Vec::new(), ..options.clone() };
    let main = options.files.identity(&sources[0].path);
    for path in options.linked.iter().filter(|it| options.files.identity(it) != main) {
        let bytes = options.files.read(path).unwrap_or_default();
        let is_named = |&name| memchr::memmem::find(&bytes, text.symbols.bytes(name)).is_some();
        if !wanted.iter().any(is_named) {
            continue;
        }
        let unit = read(path, &bytes, &alone)?;
        let first = tree.functions.len() + linked.functions.len();
        let shift = Shift { function: first, file: sources.len() as u32 };
        let private = unit.private_functions();
        for &name in &wanted {
            let own = unit.text.symbols.find(text.symbols.bytes(name));
            let exported = own.filter(|own| !private.contains(own));
            if let Some(callee) = exported.and_then(|own| unit.lowered.callees.get(&own)) {
                let callee = Callee { id: callee.id + first, ..callee.clone() };
                linked.callees.entry(name).or_insert(callee);
            }
        }
        let functions = unit.lowered.program.functions.iter().zip(&unit.lowered.functions);
        linked
            .functions
            .extend(functions.map(|(function, own)| shift.function(function, own, &unit)));
        sources.extend(unit.sources);
    }
    Ok(linked)
}

/// The functions that the user declares and the bodies use, but that the file does not define.
fn wanted(tree: &Tree, text: &Text, sources: &[Source]) -> Vec<Symbol> {
    let used = tree.functions.iter().flat_map(|it| tree.names.named_in(&it.tokens));
    let foreign = used.map(|id| &tree.names.declarations[id]).filter(|it| {
        let file = text.tokens[it.text[1].start].span.file;
        it.meaning == Meaning::Function
            && !sources[file as usize].origin.is_trusted()
            && !tree.defined.contains(&it.name)
            && !tree.special.contains(&it.name)
    });
    let mut names: Vec<_> = foreign.map(|it| it.name).collect();
    names.sort();
    names.dedup();
    names
}

impl Unit {
    /// The names of the functions that are declared `static` or `inline`.
    pub(crate) fn private_functions(&self) -> HashSet<Symbol> {
        let is_private = |token: &Token| matches!(token.word(), "static" | "inline");
        let private = self.names.declarations.iter().filter(|it| {
            it.meaning == Meaning::Function
                && self.text.tokens[it.text[0].clone()].iter().any(is_private)
        });
        private.map(|it| it.name).collect()
    }
}

/// What is added to the numbers in a linked file's program.
#[derive(Clone, Copy)]
struct Shift {
    function: usize,
    file: u32,
}

impl Shift {
    /// A copy of `function` for the main file's program; opaque if it needs its own file.
    fn function(self, function: &Function, own: &FunctionText, unit: &Unit) -> Function {
        let has_global =
            function.variables.iter().any(|it| matches!(it.kind, VarKind::Global { .. }));
        let mut marks = unit.text.trace.marks_inside(&own.tokens).iter();
        let has_pragma = marks.any(|it| matches!(it.kind, MarkKind::Parallel | MarkKind::Pragma));
        let span = self.span(function.span);
        let needs = (own.obstacle.map(|it| it.0))
            .or(has_global.then_some("a static variable"))
            .or(has_pragma.then_some("a pragma"));
        let Some(needs) = needs else {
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
