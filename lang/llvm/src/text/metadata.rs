//! Numbered tuples of metadata, and their attachments to instructions.

use hashbrown::HashMap;

use super::{
    Kind, Lexer, Range,
    lexer::{Token, number},
};

/// The number after the `!`.
pub(crate) type NodeNumber = u32;

/// Where the tuples of a module stand.
#[derive(Default)]
pub(crate) struct Metadata(HashMap<NodeNumber, Range>);

/// An operand of a tuple.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Node(NodeNumber),
    /// A string.
    Name,
    Number(u64),
    Other,
}

/// The nodes that say what an access may overlap.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Attachments {
    pub tbaa: Option<NodeNumber>,
    pub scopes: Option<NodeNumber>,
    pub noalias: Option<NodeNumber>,
}

impl Metadata {
    /// Notes a node, if the tokens after its `=` are a tuple.
    pub(super) fn define(&mut self, node: NodeNumber, tokens: &[Token]) {
        if let Some(open) = tokens.iter().take(3).find(|it| it.is_outer(b'{')) {
            self.0.insert(node, Range { end: tokens[tokens.len() - 1].range.end, ..open.range });
        }
    }

    /// The operands of a tuple; none for any other node.
    pub fn operands(&self, text: &[u8], node: NodeNumber) -> Vec<Item> {
        let mut tokens = self.0.get(&node).map_or(Vec::new(), |it| Lexer::tokens(text, *it));
        tokens.retain(|token| token.depth == 1);
        let item = |tokens: &[Token]| match *tokens {
            [only] => node_number(text, only).map(Item::Node),
            [_, last] if last.kind == Kind::String => Some(Item::Name),
            [_, last] => number(last.word(text)).map(Item::Number),
            _ => None,
        };
        let operands = tokens.split(|token| token.kind == Kind::Punctuation(b','));
        operands.filter(|it| !it.is_empty()).map(|it| item(it).unwrap_or(Item::Other)).collect()
    }
}

impl Item {
    pub fn node(self) -> Option<NodeNumber> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }
}

impl Attachments {
    /// Those of a load or store whose text begins with its opcode; none for any other text.
    pub fn of_access(text: &[u8], range: Range) -> Self {
        let tokens = Lexer::tokens(text, range);
        let is_access =
            tokens.first().is_some_and(|it| matches!(it.word(text), b"load" | b"store"));
        let after = |key: &[u8]| {
            let pair = tokens.windows(2).find(|pair| is_access && pair[0].range.of(text) == key)?;
            node_number(text, pair[1])
        };
        Self { tbaa: after(b"!tbaa"), scopes: after(b"!alias.scope"), noalias: after(b"!noalias") }
    }

    /// The node that a call is given.
    pub fn argument(text: &[u8], call: Range) -> Option<NodeNumber> {
        let mut arguments = Lexer::tokens(text, call).into_iter().filter(|it| it.depth == 1);
        arguments.find_map(|token| node_number(text, token))
    }
}

pub(super) fn node_number(text: &[u8], token: Token) -> Option<NodeNumber> {
    (token.kind == Kind::Metadata).then(|| number(&token.range.of(text)[1..]))?
}
