//! Splits the text of a function into blocks and instructions, and resolves its local names.

use hashbrown::HashMap;

use super::{
    BlockId, Body, Class, Definition, Instruction, Kind, Lexer, LocalId, Mention, Range,
    body::{Block, Local, Name},
    lexer::{Token, number},
};
use crate::{Problem, error::Fault};

/// All of a definition before its body.
pub(super) struct Header {
    pub name: Token,
    pub text: Range,
    parameters: Vec<Vec<Token>>,
}

impl Header {
    /// Reads from after the word `define` to after the opening brace.
    pub fn read(text: &[u8], define: Token, lexer: &mut Lexer) -> Result<Self, Fault> {
        let (mut name, mut parameters, mut has_list) = (None, vec![Vec::new()], false);
        loop {
            let token = lexer.first()?;
            match (token.kind, name) {
                (Kind::Punctuation(b'{'), Some(name)) if token.depth == 0 && has_list => {
                    lexer.enter_body();
                    parameters.retain(|it: &Vec<Token>| {
                        it.first().is_some_and(|it| it.word(text) != b"...")
                    });
                    let text = Range { start: define.range.start, end: token.range.start };
                    return Ok(Self { name, text, parameters });
                }
                _ if token.kind == Kind::End || token.word(text) == b"define" => {
                    return Err(Problem::Expected("a function's body").at(token.range.start));
                }
                (Kind::Global, None) => name = Some(token),
                (_, None) => {}
                _ if has_list => {}
                _ if token.depth == 0 => has_list = token.is_outer(b')'),
                (Kind::Punctuation(b','), _) if token.depth == 1 => parameters.push(Vec::new()),
                _ => parameters.last_mut().expect("there is always one").push(token),
            }
        }
    }
}

impl Body {
    /// Reads a function again, from the start of its header.
    pub fn reread(text: &[u8], header: Range) -> Self {
        let lexer = &mut Lexer::new(text, header.start);
        let header = lexer.first().and_then(|define| Header::read(text, define, lexer));
        let body = header.and_then(|header| Self::read(text, &header, lexer));
        body.ok().expect("the function has been read before")
    }

    pub(super) fn read(text: &[u8], header: &Header, lexer: &mut Lexer) -> Result<Self, Fault> {
        let mut reader = Reader {
            text,
            body: Self::default(),
            ids: HashMap::new(),
            next_number: 0,
            is_open: false,
        };
        for tokens in &header.parameters {
            let (first, last) = (tokens[0], tokens[tokens.len() - 1]);
            let name = (tokens.len() > 1 && last.kind == Kind::Local).then_some(last);
            let local = reader.define(name, Definition::Argument)?;
            reader.body.parameters.push((local, Range { end: last.range.end, ..first.range }));
        }
        let mut tokens = Vec::new();
        loop {
            let first = lexer.first()?;
            let is_end = first.kind == Kind::Punctuation(b'}');
            if (is_end || first.kind == Kind::Label) && reader.is_open
                || is_end && reader.body.blocks.is_empty()
            {
                return Err(
                    Problem::Expected("an instruction that ends the block").at(first.range.start)
                );
            }
            match first.kind {
                _ if is_end => return reader.finish(),
                Kind::End => return Err(Problem::Unclosed('{').at(header.text.end)),
                Kind::Label => reader.open(Some(first), first.range.end)?,
                _ => {
                    tokens.clear();
                    tokens.push(first);
                    lexer.finish(&mut tokens)?;
                    if first.kind != Kind::Hash && first.word(text) != b"uselistorder" {
                        reader.instruction(&mut tokens, lexer)?;
                    }
                }
            }
        }
    }
}

impl Class {
    /// The class of an instruction, and the commas that it has at least.
    fn of(opcode: &[u8]) -> Option<(Self, usize)> {
        Some(match opcode {
            b"phi" => (Self::Phi, 0),
            b"alloca" => (Self::Alloca, 0),
            b"load" => (Self::Load, 1),
            b"store" => (Self::Store, 1),
            b"call" => (Self::Call, 0),
            b"br" | b"switch" => (Self::Branch, 0),
            b"invoke" => (Self::Invoke, 0),
            b"ret" => (Self::Return, 0),
            b"unreachable" | b"resume" => (Self::Stop, 0),
            b"indirectbr" | b"callbr" | b"catchswitch" | b"catchret" | b"cleanupret" => {
                (Self::Exotic, 0)
            }
            b"fneg" | b"freeze" | b"trunc" | b"zext" | b"sext" | b"fptrunc" | b"fpext"
            | b"fptoui" | b"fptosi" | b"uitofp" | b"sitofp" | b"ptrtoint" | b"ptrtoaddr"
            | b"inttoptr" | b"bitcast" | b"addrspacecast" | b"fence" | b"landingpad"
            | b"catchpad" | b"cleanuppad" => (Self::Other, 0),
            b"add" | b"sub" | b"mul" | b"udiv" | b"sdiv" | b"urem" | b"srem" | b"fadd"
            | b"fsub" | b"fmul" | b"fdiv" | b"frem" | b"shl" | b"lshr" | b"ashr" | b"and"
            | b"or" | b"xor" | b"icmp" | b"fcmp" | b"getelementptr" | b"extractelement"
            | b"extractvalue" | b"atomicrmw" | b"va_arg" => (Self::Other, 1),
            b"select" | b"insertelement" | b"shufflevector" | b"insertvalue" | b"cmpxchg" => {
                (Self::Other, 2)
            }
            _ => return None,
        })
    }

    fn is_terminator(self) -> bool {
        matches!(self, Self::Branch | Self::Invoke | Self::Return | Self::Stop | Self::Exotic)
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'t> {
    Text(&'t [u8]),
    Number(u32),
}

struct Reader<'t> {
    text: &'t [u8],
    body: Body,
    ids: HashMap<Key<'t>, LocalId>,
    /// The number of the next value or block that has no name.
    next_number: u32,
    /// Whether the last block still lacks its terminator.
    is_open: bool,
}

impl<'t> Reader<'t> {
    fn key(&self, name: Name) -> Key<'t> {
        match name {
            Name::Implicit(number) => Key::Number(number),
            Name::Written(token) => match token.name(self.text) {
                name @ [b'0'..=b'9', ..] => number(name).map_or(Key::Text(name), Key::Number),
                name => Key::Text(name),
            },
        }
    }

    fn local(&mut self, name: Name) -> LocalId {
        let (key, locals) = (self.key(name), &mut self.body.locals);
        let new = || locals.push(Local { name, definition: Definition::Elsewhere });
        *self.ids.entry(key).or_insert_with(new)
    }

    fn define(&mut self, token: Option<Token>, definition: Definition) -> Result<LocalId, Fault> {
        let name = token.map_or(Name::Implicit(self.next_number), Name::Written);
        if let Key::Number(number) = self.key(name) {
            self.next_number = self.next_number.max(number.saturating_add(1));
        }
        let local = self.local(name);
        let before = std::mem::replace(&mut self.body.locals[local].definition, definition);
        if before != Definition::Elsewhere {
            let at = token.map_or(0, |token| token.range.start);
            return Err(Problem::Redefined(self.body.spelling(self.text, local)).at(at));
        }
        Ok(local)
    }

    fn open(&mut self, label: Option<Token>, start: u32) -> Result<(), Fault> {
        let label = self.define(label, Definition::Block(self.body.blocks.next_idx()))?;
        let first = self.body.instructions.next_idx();
        self.body.blocks.push(Block {
            label,
            start,
            first,
            terminator: first,
            successors: Vec::new(),
        });
        self.is_open = true;
        Ok(())
    }

    fn instruction(&mut self, tokens: &mut Vec<Token>, lexer: &mut Lexer) -> Result<(), Fault> {
        let (text, first) = (self.text, tokens[0]);
        let has_result =
            first.kind == Kind::Local && tokens.get(1).is_some_and(|it| it.is_outer(b'='));
        let is_marker = |it: &&Token| matches!(it.word(text), b"tail" | b"musttail" | b"notail");
        let mut position = if has_result { 2 } else { 0 };
        position += tokens[position..].iter().take_while(is_marker).count();
        let opcode = tokens.get(position).unwrap_or(&first).range;
        let (class, n_commas) = Class::of(opcode.of(text))
            .ok_or_else(|| Problem::UnknownInstruction(opcode.shown(text)).at(opcode.start))?;
        while (matches!(class, Class::Invoke | Class::Exotic) || opcode.of(text) == b"landingpad")
            && lexer.continues_with(&[b"to", b"unwind", b"cleanup", b"catch", b"filter"])
        {
            tokens.push(lexer.first()?);
            lexer.finish(tokens)?;
        }
        let (operands, last) = (&tokens[position + 1..], tokens[tokens.len() - 1]);
        if operands.iter().filter(|token| token.is_outer(b',')).count() < n_commas
            || last.is_outer(b',')
            || operands.is_empty() && class != Class::Stop
        {
            return Err(Problem::Expected("another operand").at(last.range.end));
        }
        if !self.is_open {
            self.open(None, first.range.start)?;
        }
        let is_callee = |pair: &&[Token]| pair[0].kind == Kind::Global && pair[1].is_outer(b'(');
        let callee = operands.windows(2).find(is_callee).map_or(Range::default(), |it| it[0].range);
        if class == Class::Call && !has_result && callee.of(text).starts_with(b"@llvm.dbg.") {
            return Ok(());
        }
        let (id, block) = (self.body.instructions.next_idx(), self.body.blocks.last_idx());
        let result = has_result.then(|| self.define(Some(first), Definition::Instruction(id)));
        let (result, start) = (result.transpose()?, self.body.mentions.len());
        for (position, token) in operands.iter().enumerate().filter(|it| it.1.kind == Kind::Local) {
            // In `blockaddress(@f, %b)`, the block may be another function's.
            if position < 4 || operands[position - 4].word(text) != b"blockaddress" {
                let local = self.local(Name::Written(*token));
                self.body.mentions.push(Mention { local, range: token.range });
            }
        }
        let (text, mentions) =
            (Range { end: last.range.end, ..first.range }, start..self.body.mentions.len());
        self.body.instructions.push(Instruction {
            text,
            opcode,
            class,
            result,
            block,
            callee,
            mentions,
        });
        self.body.blocks[block].terminator = id;
        self.is_open = !class.is_terminator();
        Ok(())
    }

    fn finish(self) -> Result<Body, Fault> {
        let mut body = self.body;
        for block in body.blocks.indices() {
            let terminator = body.blocks[block].terminator;
            let labels = body.mentions(terminator).iter().filter_map(|it| body.block(it.local));
            let successors: Vec<_> = labels.collect();
            if successors.contains(&BlockId::new(0)) {
                let at = body.instructions[terminator].text.start;
                return Err(Problem::Expected("a jump to a block other than the first").at(at));
            }
            body.blocks[block].successors = successors;
        }
        Ok(body)
    }
}
