//! Parses preprocessed tokens by recursive descent, resolving names and types as it goes.
//!
//! Brackets are matched first, so any construct can be passed over. A declaration that does not
//! parse is an error if it is ordinary code, and is passed over if it may use something unknown.

mod builtin;
mod declaration;
mod declarator;
mod expression;
mod record;
mod specifiers;
mod statement;

use crate::{
    Limit, Options, Problem,
    error::{Fault, Result},
    preprocess::Text,
    scope::{DeclId, Names, Referent},
    source::Source,
    syntax::Tree,
    token::{Class, Symbol, Symbols, Token, Tokens},
    types::{CType, Number, Shape},
};

pub(crate) fn parse(text: &Text, sources: &[Source], options: &Options) -> Result<Tree> {
    let mut parser = Parser {
        tokens: &text.tokens,
        symbols: &text.symbols,
        packed: &text.trace.packed,
        sources,
        plain_char: Number::plain_char(options),
        closers: match_brackets(text)?,
        at: 0,
        depth: 0,
        n_code_tokens: 0,
        doubtful: false,
        block_start: None,
        result: Shape::Void.into(),
        linked: Default::default(),
        tree: Tree {
            names: Names::new(text.symbols.len()),
            lengths: Default::default(),
            functions: Vec::new(),
            defined: Default::default(),
            special: text.trace.replaceable.clone(),
            fatal: Default::default(),
            pointed_to: Default::default(),
            unread: Vec::new(),
        },
    };
    let mut n_uses = vec![0u8; text.symbols.len()];
    for token in &text.tokens {
        n_uses[token.symbol.index()] = n_uses[token.symbol.index()].saturating_add(1);
    }
    while parser.token().class != Class::End {
        if !parser.skip_idle_prototype(&n_uses) {
            parser.external_declaration()?;
        }
    }
    Ok(parser.tree)
}

struct Parser<'a> {
    tokens: &'a [Token],
    symbols: &'a Symbols,
    /// Where `#pragma pack` is in force.
    packed: &'a [Tokens],
    sources: &'a [Source],
    plain_char: Number,
    /// For the position of each opening bracket, that of its partner.
    closers: Vec<u32>,
    at: usize,
    depth: usize,
    /// The tokens of the function bodies so far, which take far more memory than others.
    n_code_tokens: usize,
    /// Whether the current statement has something that the reader does not know, so that a
    /// failure to parse it need not be the user's fault.
    doubtful: bool,
    /// The position at which the innermost block begins; none outside functions.
    block_start: Option<usize>,
    /// The result type of the current function.
    result: CType,
    /// The first declaration of each name with linkage.
    linked: hashbrown::HashMap<Symbol, DeclId>,
    tree: Tree,
}

fn match_brackets(text: &Text) -> Result<Vec<u32>> {
    let mut closers = vec![0; text.tokens.len()];
    let mut open: Vec<usize> = Vec::new();
    let unclosed = |at: usize| {
        Problem::Unclosed(text.symbols.describe(&text.tokens[at])).at(text.tokens[at].span)
    };
    for (position, token) in text.tokens.iter().enumerate() {
        let opener = match token.word() {
            "(" | "[" | "{" => {
                open.push(position);
                continue;
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => continue,
        };
        match open.pop().map(|at| (at, text.tokens[at].word())) {
            Some((at, word)) if word == opener => closers[at] = position as u32,
            Some((at, "(" | "[")) => return Err(unclosed(at)),
            _ => return Err(Problem::Unmatched(text.symbols.describe(token)).at(token.span)),
        }
    }
    open.last().map_or(Ok(closers), |&at| Err(unclosed(at)))
}

impl Parser<'_> {
    /// Passes the system's declaration of a function that is named nowhere else, given the uses of each
    /// symbol. Most of the tokens of a file are in those.
    fn skip_idle_prototype(&mut self, n_uses: &[u8]) -> bool {
        if self.word() != "extern" || !self.is_trusted() {
            return false;
        }
        let (start, mut is_idle) = (self.at, false);
        while !matches!(self.word(), ";" | "," | "{") && self.token().class != Class::End {
            is_idle |= self.token().is_identifier()
                && self.ahead(1).word() == "("
                && n_uses[self.token().symbol.index()] == 1;
            self.skip();
        }
        let is_passed = is_idle && self.eat(";");
        self.at = if is_passed { self.at } else { start };
        is_passed
    }

    /// Parses a declaration or a function, or passes over it if that is excusable.
    fn external_declaration(&mut self) -> Result<()> {
        let (start, scope) = (self.at, self.tree.names.open_scope());
        self.doubtful = false;
        let Err(fault) = self.declaration() else { return Ok(()) };
        let trusted = self.is_trusted();
        let is_limit = matches!(fault.problem, Problem::Limit(_));
        if !(trusted || is_limit || self.doubtful) {
            return Err(fault);
        }
        (self.at, self.depth, self.block_start) = (start, 0, None);
        self.tree.names.close_scope(scope, start);
        loop {
            match self.word() {
                _ if self.token().class == Class::End => return Err(fault),
                ";" => break,
                "{" if self.at > start && self.tokens[self.at - 1].word() == ")" => break,
                _ if self.ahead(1).word() == "(" && !trusted => {
                    self.tree.defined.insert(self.token().symbol);
                }
                _ => {}
            }
            self.skip();
        }
        self.skip();
        self.tree.unread.extend((!trusted).then_some(*fault));
        Ok(())
    }

    /// Whether the token at `position` is a name that may be an unknown type, macro or keyword.
    /// An undeclared function with an ordinary name is none of these.
    fn is_unknown(&self, position: usize) -> bool {
        let token = &self.tokens[position];
        token.is_identifier() && self.tree.names.lookup(token.symbol).is_none() && {
            let name = self.symbols.bytes(token.symbol);
            let is_ordinary = name[0] != b'_' && name.iter().any(u8::is_ascii_lowercase);
            !(is_ordinary && self.tokens[position + 1].word() == "(")
        }
    }

    fn is_trusted(&self) -> bool {
        self.sources[self.token().span.file as usize].origin.is_trusted()
    }

    fn token(&self) -> &Token {
        &self.tokens[self.at]
    }

    fn ahead(&self, distance: usize) -> &Token {
        &self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn word(&self) -> &'static str {
        self.token().word()
    }

    /// Passes one token, or a pair of brackets with all between them.
    fn skip(&mut self) {
        self.at = (self.at.max(self.closers[self.at] as usize) + 1).min(self.tokens.len() - 1);
    }

    #[inline]
    fn eat(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) {
            return Ok(());
        }
        let mut fault = self.expected(&format!("`{word}`"));
        // A semicolon is missed where the statement ends, not where the next one begins.
        if word == ";" && self.at > 0 {
            fault.span = self.tokens[self.at - 1].span;
            fault.span.start = fault.span.end;
        }
        Err(fault)
    }

    fn expected(&mut self, what: &str) -> Box<Fault> {
        self.doubtful |= self.is_unknown(self.at);
        let found = self.symbols.describe(self.token());
        Problem::Syntax { expected: what.to_owned(), found }.at(self.token().span)
    }

    fn identifier(&mut self) -> Result<Token> {
        let token = *self.token();
        if !token.is_identifier() {
            return Err(self.expected("a name"));
        }
        self.at += 1;
        Ok(token)
    }

    /// Runs `parse` one level deeper. Every cycle of the grammar passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        Limit::Nesting.check(self.depth, self.token().span)?;
        let outcome = parse(self);
        self.depth -= 1;
        outcome
    }

    /// Runs `parse` in a scope of its own.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (scope, outer) = (self.tree.names.open_scope(), self.block_start.replace(self.at));
        let outcome = parse(self);
        self.tree.names.close_scope(scope, self.at);
        self.block_start = outer;
        outcome
    }

    /// Runs `parse`. If the text `is_idle`, so that it may yield no code, it takes no function's address.
    fn without_addresses<T>(
        &mut self,
        is_idle: bool,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let n_pointed_to = self.tree.pointed_to.len();
        let outcome = parse(self);
        if is_idle {
            self.tree.pointed_to.truncate(n_pointed_to);
        }
        outcome
    }

    /// Records what the token just read refers to.
    fn refer(&mut self, referent: Referent) {
        let references = &mut self.tree.names.references;
        // A declarator in parentheses is read after the text that follows it.
        let later = references.iter().rev().take_while(|it| it.0 >= self.at).count();
        references.insert(references.len() - later, (self.at - 1, referent));
    }

    /// Notes that the text from `start` to here may be dropped because of a constant.
    fn overlook(&mut self, start: usize) {
        for id in self.tree.names.named_in(&(start..self.at)).collect::<Vec<_>>() {
            self.tree.names.declarations[id].overlooked = true;
        }
    }

    /// Passes a pair of brackets whose contents may do anything to the variables that they name.
    fn skip_opaque(&mut self) {
        let close = self.closers[self.at] as usize;
        while self.at < close {
            self.at += 1;
            let token = self.tokens[self.at - 1];
            if let Some(id) = self.tree.names.lookup(token.symbol).filter(|_| token.is_identifier())
            {
                self.tree.names.declarations[id].addressed = true;
                self.refer(Referent::Declared(id));
            }
        }
        self.skip();
    }
}
