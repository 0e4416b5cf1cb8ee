//! The entities of a module: types, globals, functions, groups of attributes and metadata.

use hashbrown::HashMap;
use index_vec::{IndexVec, define_index_type};

use super::{
    Body, Kind, Lexer, Metadata, Range,
    lexer::{Token, number},
    metadata::node_number,
    reader::Header,
};
use crate::{Problem, error::Fault};

define_index_type! {
    /// A global variable, alias or function.
    pub(crate) struct GlobalId = u32;
}

#[derive(Default)]
pub(crate) struct Module {
    /// In source order.
    pub globals: IndexVec<GlobalId, Global>,
    by_name: HashMap<Box<[u8]>, GlobalId>,
    /// The definitions of named types.
    pub(super) types: HashMap<Box<[u8]>, Range>,
    /// The text between the braces of each group of attributes.
    attributes: HashMap<u32, Range>,
    /// The target's data layout.
    layout: Range,
    /// Whether an exported function may be replaced when the program is loaded.
    pub has_interposition: bool,
    pub is_for_linux: bool,
    /// Above the numbers of all metadata.
    pub next_metadata: u64,
    pub metadata: Metadata,
}

pub(crate) struct Global {
    /// With its sigil.
    pub name: Range,
    /// The whole statement, or a definition's header.
    pub text: Range,
    pub role: Role,
}

pub(crate) enum Role {
    /// A variable or alias.
    Data,
    Declaration,
    Definition(Summary),
}

/// What is kept of each function with a body.
pub(crate) struct Summary {
    pub n_instructions: usize,
    /// The callees outside the blocks that end the program, intrinsics aside; empty if indirect.
    pub callees: Vec<Range>,
    /// The body, if it may have a loop.
    pub cyclic: Option<Box<Body>>,
}

impl Module {
    pub fn scan(text: &[u8]) -> Result<Self, Fault> {
        let mut lexer = Lexer::new(text, motzkin_ir::Lines::first_start(text) as u32);
        let (mut module, mut tokens, mut unresolved) = (Self::default(), Vec::new(), Vec::new());
        loop {
            let first = lexer.first()?;
            if first.kind == Kind::End {
                break;
            } else if first.word(text) == b"define" {
                let header = Header::read(text, first, &mut lexer)?;
                let body = Body::read(text, &header, &mut lexer)?;
                unresolved.extend(body.undefined());
                let (n_instructions, callees) = (body.instructions.len(), body.callees(text));
                let cyclic = body.has_cycle().then(|| Box::new(body));
                let role = Role::Definition(Summary { n_instructions, callees, cyclic });
                module.define(text, header.name, header.text, role)?;
            } else {
                tokens.clear();
                tokens.push(first);
                lexer.finish(&mut tokens)?;
                module.entity(text, &tokens)?;
            }
        }
        match unresolved.into_iter().find(|it| !module.types.contains_key(it.name(text))) {
            Some(token) => Err(Problem::Undefined(token.range.shown(text)).at(token.range.start)),
            None => Ok(module),
        }
    }

    /// The global with this name, which has no sigil.
    pub fn find(&self, name: &[u8]) -> Option<GlobalId> {
        self.by_name.get(name).copied()
    }

    /// The global that a token names.
    pub fn named(&self, text: &[u8], range: Range) -> Option<GlobalId> {
        let token = Token { kind: Kind::Global, range, depth: 0 };
        self.find((range.start < range.end).then(|| token.name(text))?)
    }

    /// The tokens of a range outside all brackets, and those of the groups that it names.
    pub fn with_attributes(&self, text: &[u8], range: Range) -> Vec<Token> {
        let mut tokens = Lexer::tokens(text, range);
        let groups = tokens.iter().filter(|token| token.kind == Kind::Hash);
        let groups =
            groups.filter_map(|token| self.attributes.get(&number::<u32>(token.name(text))?));
        let more: Vec<Token> = groups.flat_map(|group| Lexer::tokens(text, *group)).collect();
        tokens.extend(more);
        tokens.retain(|token| token.depth == 0);
        tokens
    }

    /// Whether a header or call has one of the given keywords or attributes.
    pub fn has_any(&self, text: &[u8], range: Range, words: &[&[u8]]) -> bool {
        self.with_attributes(text, range).iter().any(|token| words.contains(&token.range.of(text)))
    }

    /// Whether a function only computes its result from its arguments, and is called in C's way.
    pub fn is_pure(&self, text: &[u8], function: GlobalId) -> bool {
        let tokens = self.with_attributes(text, self.globals[function].text);
        let has = |word: &[u8]| tokens.iter().any(|token| token.word(text) == word);
        let is_odd = |word: &[u8]| word.ends_with(b"cc") || word == b"convergent";
        tokens.iter().any(|token| text[token.range.start as usize..].starts_with(b"memory(none)"))
            && has(b"willreturn")
            && has(b"nounwind")
            && !tokens.iter().any(|token| is_odd(token.word(text)))
            && memchr::memmem::find(self.globals[function].text.of(text), b"...)").is_none()
    }

    /// Whether a part of the data layout begins with `prefix`.
    pub fn layout_has(&self, text: &[u8], prefix: &str) -> bool {
        let mut parts = self.layout.of(text).split(|byte| matches!(byte, b'-' | b'"'));
        parts.any(|part| part.starts_with(prefix.as_bytes()))
    }

    fn entity(&mut self, text: &[u8], tokens: &[Token]) -> Result<(), Fault> {
        let (first, last) = (tokens[0], tokens[tokens.len() - 1]);
        let whole = Range { start: first.range.start, end: last.range.end };
        let from = |token: &Token| Range { start: token.range.start, ..whole };
        let is_assignment = tokens.len() > 2 && tokens[1].is_outer(b'=');
        match (first.kind, first.word(text), tokens) {
            (Kind::Global, ..) if is_assignment => self.define(text, first, whole, Role::Data)?,
            (Kind::Local, _, [_, _, keyword, ty, ..]) if keyword.word(text) == b"type" => {
                self.types.insert(first.name(text).into(), from(ty));
            }
            (Kind::Metadata, ..) if is_assignment => {
                if let Some(node) = node_number(text, first) {
                    self.next_metadata = self.next_metadata.max(u64::from(node) + 1);
                    self.metadata.define(node, &tokens[2..]);
                }
                let is_flag = |it: &Token| it.range.of(text) == b"\"SemanticInterposition\"";
                self.has_interposition |= tokens.len() < 16 && tokens.iter().any(is_flag);
            }
            (_, b"declare", _) => {
                let name = tokens.iter().find(|token| token.kind == Kind::Global);
                let name = name.ok_or(Problem::Expected("a function's name").at(whole.end))?;
                self.define(text, *name, whole, Role::Declaration)?;
            }
            (_, b"attributes", [_, id, _, open, ..])
                if open.is_outer(b'{') && last.is_outer(b'}') =>
            {
                let inside = Range { start: open.range.end, end: last.range.start };
                let id = (id.kind == Kind::Hash).then(|| number::<u32>(id.name(text))).flatten();
                self.attributes.extend(id.map(|id| (id, inside)));
            }
            (_, b"target", [_, what, ..]) if what.word(text) == b"datalayout" => {
                self.layout = last.range;
            }
            (_, b"target", [_, what, ..]) if what.word(text) == b"triple" => {
                self.is_for_linux = memchr::memmem::find(last.range.of(text), b"-linux").is_some();
            }
            (
                _,
                b"target" | b"source_filename" | b"module" | b"uselistorder" | b"uselistorder_bb",
                _,
            )
            | (_, [b'$' | b'^', ..], _) => {}
            _ => return Err(Problem::Expected("a definition or declaration").at(whole.start)),
        }
        Ok(())
    }

    fn define(&mut self, text: &[u8], name: Token, whole: Range, role: Role) -> Result<(), Fault> {
        let id = self.globals.push(Global { name: name.range, text: whole, role });
        match self.by_name.insert(name.name(text).into(), id) {
            Some(_) => Err(Problem::Redefined(name.range.shown(text)).at(name.range.start)),
            None => Ok(()),
        }
    }
}
