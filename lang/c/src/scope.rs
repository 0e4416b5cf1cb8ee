//! Declarations, where they are visible, and where they are used.

use index_vec::{IndexVec, define_index_type};

use crate::{
    token::{Symbol, Token, Tokens},
    trace::within,
    types::{CType, RecordId, Records},
};

define_index_type! {
    /// One declaration of a name.
    pub(crate) struct DeclId = u32;
}

#[derive(Debug)]
pub(crate) struct Declaration {
    pub name: Symbol,
    pub meaning: Meaning,
    pub ty: CType,
    /// The specifiers and the declarator.
    pub text: [Tokens; 2],
    pub scope: Tokens,
    /// The first declaration of the same object or function.
    pub identity: DeclId,
    /// Whether it is the target of an assignment, other than its initialiser.
    pub assigned: bool,
    pub addressed: bool,
    /// Whether it is named in an operand that a constant condition drops.
    pub overlooked: bool,
    /// What the name meant just before.
    hides: Option<DeclId>,
    /// The declaration of the same name that precedes it in the text.
    previous: Option<DeclId>,
}

impl Declaration {
    /// Whether a keyword is among its specifiers, given all tokens of the text.
    pub fn has_specifier(&self, word: &str, tokens: &[Token]) -> bool {
        tokens[self.text[0].clone()].iter().any(|token| token.word() == word)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// A parameter, or a variable that lives as long as its block.
    Automatic,
    Static,
    Function,
    Typedef,
    /// With its value, if that is known.
    Enumerator(Option<i128>),
    /// With its keyword.
    Tag(&'static str),
}

/// What a token refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Referent {
    Declared(DeclId),
    Member(RecordId, Symbol),
}

/// All that a file declares.
#[derive(Debug)]
pub(crate) struct Names {
    pub declarations: IndexVec<DeclId, Declaration>,
    pub records: Records,
    /// Each with the position of its token, in order.
    pub references: Vec<(usize, Referent)>,
    /// By slot, the declaration that the parser sees.
    visible: Vec<Option<DeclId>>,
    /// By slot, the last declaration in the text.
    latest: Vec<Option<DeclId>>,
    /// The declarations whose scopes are open, outermost first.
    open: Vec<DeclId>,
}

/// Tags have a name space of their own.
fn slot(name: Symbol, meaning: Meaning) -> usize {
    2 * name.index() + usize::from(matches!(meaning, Meaning::Tag(_)))
}

impl Names {
    pub fn new(n_symbols: usize) -> Self {
        Self {
            declarations: IndexVec::new(),
            records: IndexVec::new(),
            references: Vec::new(),
            visible: vec![None; 2 * n_symbols],
            latest: vec![None; 2 * n_symbols],
            open: Vec::new(),
        }
    }

    /// Adds a declaration whose scope begins after its text.
    pub fn declare(
        &mut self,
        name: Symbol,
        meaning: Meaning,
        ty: CType,
        text: [Tokens; 2],
    ) -> DeclId {
        let id = self.declarations.next_idx();
        self.declarations.push(Declaration {
            name,
            meaning,
            ty,
            scope: text[1].end..usize::MAX,
            text,
            identity: id,
            assigned: false,
            addressed: false,
            overlooked: false,
            hides: None,
            previous: self.latest[slot(name, meaning)].replace(id),
        });
        self.reopen(id);
        id
    }

    /// Makes a declaration visible in the current scope.
    pub fn reopen(&mut self, id: DeclId) {
        let declaration = &mut self.declarations[id];
        declaration.hides = self.visible[slot(declaration.name, declaration.meaning)].replace(id);
        self.open.push(id);
    }

    /// The value to give to `close_scope`.
    pub fn open_scope(&self) -> usize {
        self.open.len()
    }

    /// Ends the scope of all that was declared since `open_scope` returned `scope`.
    pub fn close_scope(&mut self, scope: usize, position: usize) {
        for id in self.open.drain(scope..).rev() {
            let declaration = &mut self.declarations[id];
            declaration.scope.end = position;
            self.visible[slot(declaration.name, declaration.meaning)] = declaration.hides;
        }
    }

    pub fn lookup(&self, name: Symbol) -> Option<DeclId> {
        self.visible[slot(name, Meaning::Static)]
    }

    pub fn lookup_tag(&self, name: Symbol) -> Option<DeclId> {
        self.visible[slot(name, Meaning::Tag(""))]
    }

    /// Whether the name of `id` means the same thing at `position`.
    pub fn is_visible(&self, id: DeclId, position: usize) -> bool {
        let wanted = &self.declarations[id];
        let get = |id: Option<DeclId>| id.map(|id| &self.declarations[id]);
        let latest = get(self.latest[slot(wanted.name, wanted.meaning)]);
        let last_before = std::iter::successors(latest, |it| get(it.previous))
            .find(|it| it.scope.start <= position);
        // Whatever is visible there was in scope at the last declaration, so that one hides it.
        let visible = std::iter::successors(last_before, |it| get(it.hides))
            .find(|it| it.scope.contains(&position));
        // The declarations of a function have compatible types, but parameters of their own.
        let is_function = wanted.meaning == Meaning::Function;
        visible
            .is_some_and(|it| it.identity == wanted.identity && (is_function || it.ty == wanted.ty))
    }

    pub fn references_in(&self, tokens: &Tokens) -> &[(usize, Referent)] {
        within(&self.references, tokens.clone(), |reference| reference.0)
    }

    /// The declarations that `tokens` name, with repeats.
    pub fn named_in(&self, tokens: &Tokens) -> impl Iterator<Item = DeclId> + use<'_> {
        self.references_in(tokens).iter().filter_map(|reference| match reference.1 {
            Referent::Declared(id) => Some(id),
            Referent::Member(..) => None,
        })
    }
}
