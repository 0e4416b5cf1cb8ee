//! The operands of the instructions that the loop program can express.
//!
//! Each function here returns `None` for what it does not understand, which then stays opaque.

use std::{cell::RefCell, rc::Rc};

use hashbrown::HashMap;
use motzkin_ir::Scalar;

use super::{
    BlockId, Body, Definition, GlobalId, InstructionId, Kind, Lexer, LocalId, Mention, Module,
    Range,
    cursor::Cursor,
    layout::{Layout, Parts, scalar},
    lexer::{Token, number},
};

/// A global whose type ends after more tokens than this has no known size.
const MAX_TYPE_TOKENS: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operand {
    Local(LocalId),
    /// An integer's bits, or those of the `f64` that equals a floating-point number. An undefined
    /// value is taken to be zero.
    Constant(u64),
    /// An address, in bytes from a global.
    Global(GlobalId, i64),
}

#[derive(Clone, Copy)]
pub(crate) struct Typed {
    pub ty: Scalar,
    pub operand: Operand,
}

pub(crate) enum Operation<'t> {
    /// An instruction whose operands are all alike: arithmetic, a comparison with its predicate, a
    /// `select`, or a conversion to the type `to`.
    Plain {
        name: &'t str,
        flags: Vec<&'t str>,
        operands: Vec<Typed>,
        to: Scalar,
    },
    Phi(Scalar, Vec<(Operand, BlockId)>),
    /// `base + Σ index · stride + offset`. `rows` are the sizes of the arrays that it steps over.
    Address {
        base: Typed,
        indices: Vec<(Typed, i64)>,
        offset: i64,
        rows: Vec<i64>,
        is_in_bounds: bool,
    },
    Load {
        ty: Scalar,
        address: Typed,
        is_aligned: bool,
        is_never_null: bool,
    },
    Store {
        value: Typed,
        address: Typed,
        is_aligned: bool,
    },
    /// The size, and the type if that is a scalar.
    Alloca(i64, Option<Scalar>),
    Call(Call<'t>),
    /// A frozen pair.
    Pair(LocalId),
    /// A field of a pair.
    Extract(LocalId, usize),
    /// A `br` with a condition, or a `switch` with its constants.
    Branch(Typed, Option<Vec<u64>>),
    Return(Option<Typed>),
}

pub(crate) struct Call<'t> {
    pub callee: GlobalId,
    /// The type of the result, if it is a scalar.
    pub result: Option<Scalar>,
    pub flags: Vec<&'t str>,
    /// Each with the alignment that it is said to have.
    pub arguments: Vec<(Typed, u32)>,
}

pub(crate) struct Decoder<'t> {
    pub text: &'t [u8],
    pub module: &'t Module,
    /// The layouts of named types, by the offsets of their definitions.
    pub(super) layouts: RefCell<HashMap<u32, Option<Rc<Layout>>>>,
}

/// The function and the local names of the instruction that is being decoded.
#[derive(Clone, Copy)]
struct Scope<'a>(&'a Body, &'a [Mention]);

impl Scope<'_> {
    fn local(self, token: Token) -> Option<LocalId> {
        let position = self.1.binary_search_by_key(&token.range.start, |it| it.range.start).ok()?;
        Some(self.1[position].local)
    }
}

impl<'t> Decoder<'t> {
    pub fn new(text: &'t [u8], module: &'t Module) -> Self {
        Self { text, module, layouts: RefCell::default() }
    }

    pub fn operation(&self, body: &Body, id: InstructionId) -> Option<Operation<'t>> {
        let (instruction, scope) = (&body.instructions[id], Scope(body, body.mentions(id)));
        let name = str::from_utf8(instruction.opcode.of(self.text)).ok()?;
        let tokens =
            Lexer::tokens(self.text, Range { start: instruction.opcode.end, ..instruction.text });
        let cursor = &mut Cursor::new(self.text, &tokens);
        let mut flags = cursor.flags();
        let is_aligned =
            |cursor: &Cursor, ty: Scalar| cursor.alignment().is_some_and(|it| it >= ty.bytes());
        Some(match name {
            "phi" => self.phi(cursor, scope)?,
            "getelementptr" => self.address(cursor, scope, &flags, 0)?,
            "call" | "invoke" => {
                Operation::Call(self.call(&tokens, instruction.callee, flags, scope)?)
            }
            "load" => {
                let ty = cursor.scalar()?;
                let address = cursor.expect(b',').and_then(|()| self.typed(cursor, scope))?;
                let is_never_null = tokens.iter().any(|it| it.range.of(self.text) == b"!nonnull");
                Operation::Load { ty, address, is_aligned: is_aligned(cursor, ty), is_never_null }
            }
            "store" => {
                let value = self.typed(cursor, scope)?;
                let address = cursor.expect(b',').and_then(|()| self.typed(cursor, scope))?;
                Operation::Store { value, address, is_aligned: is_aligned(cursor, value.ty) }
            }
            "alloca" => {
                let ty = scalar(tokens.first()?.word(self.text));
                let bytes = self.layout(cursor, 0)?.bytes;
                (!cursor.more()).then_some(Operation::Alloca(bytes, ty))?
            }
            "extractvalue" => {
                let at = tokens.iter().position(|token| token.is_outer(b','))?;
                let pair = scope.local(*tokens.get(at.checked_sub(1)?)?)?;
                Operation::Extract(pair, number(tokens.get(at + 1)?.word(self.text))?)
            }
            "freeze" if tokens.first()?.is_outer(b'{') => Operation::Pair(
                scope.local(*tokens.iter().find(|it| it.kind == Kind::Local && it.depth == 0)?)?,
            ),
            "br" => Operation::Branch(self.typed(cursor, scope)?, None),
            "switch" => {
                let cases = tokens
                    .windows(2)
                    .filter(|it| it[0].depth == 1 && scalar(it[0].word(self.text)).is_some());
                let cases = cases.map(|it| constant(it[1].word(self.text), Scalar::U64));
                Operation::Branch(self.typed(cursor, scope)?, Some(cases.collect::<Option<_>>()?))
            }
            "ret" if cursor.skip(b"void") => Operation::Return(None),
            "ret" => Operation::Return(Some(self.typed(cursor, scope)?)),
            _ => {
                if name.ends_with("cmp") {
                    flags.push(str::from_utf8(cursor.word()?).ok()?);
                }
                let first = self.typed(cursor, scope)?;
                let mut operands = vec![first];
                while cursor.more() {
                    operands.push(match name {
                        "select" => self.typed(cursor, scope)?,
                        _ => Typed { operand: self.operand(cursor, first.ty, scope, 0)?, ..first },
                    });
                }
                let to = if cursor.skip(b"to") { cursor.scalar()? } else { first.ty };
                Operation::Plain { name, flags, operands, to }
            }
        })
    }

    /// The type that begins the text of a parameter, and the words of its attributes.
    pub fn parameter(&self, range: Range) -> (Option<Scalar>, Vec<&'t [u8]>) {
        let tokens = Lexer::tokens(self.text, range);
        let words = tokens.iter().map(|token| token.word(self.text)).collect();
        (Cursor::new(self.text, &tokens).scalar(), words)
    }

    /// The type of a function's result, if it is a scalar.
    pub fn result(&self, function: GlobalId) -> Option<Scalar> {
        let global = &self.module.globals[function];
        self.result_in(&Lexer::tokens(self.text, Range { end: global.name.start, ..global.text }))
    }

    /// The size of a variable, if that is known; `None` if it is no object with one address.
    pub fn object(&self, id: GlobalId) -> Option<Option<u64>> {
        // The initialiser, which may be long, follows the type.
        let mut lexer = Lexer::new(self.text, self.module.globals[id].text.start);
        let is_token = |token: &Token| !matches!(token.kind, Kind::LineEnd | Kind::End);
        let tokens = std::iter::from_fn(|| lexer.next().ok().filter(is_token));
        let tokens: Vec<Token> = tokens.take(MAX_TYPE_TOKENS).collect();
        let at =
            tokens.iter().position(|it| matches!(it.word(self.text), b"global" | b"constant"))?;
        let is_odd = |it: &Token| {
            matches!(it.word(self.text), b"extern_weak" | b"addrspace" | b"thread_local")
        };
        let layout = self.layout(&mut Cursor::new(self.text, &tokens[at + 1..]), 0);
        let bytes = layout.map(|layout| layout.bytes.unsigned_abs()).filter(|bytes| *bytes > 0);
        (!tokens[..at].iter().any(is_odd)).then_some(bytes)
    }

    fn result_in(&self, before_name: &[Token]) -> Option<Scalar> {
        let mut words = before_name.iter().filter(|it| it.depth == 0).map(|it| it.word(self.text));
        words.clone().all(|word| word != b"addrspace").then(|| words.find_map(scalar))?
    }

    fn typed(&self, cursor: &mut Cursor, scope: Scope) -> Option<Typed> {
        let ty = cursor.scalar()?;
        Some(Typed { ty, operand: self.operand(cursor, ty, scope, 0)? })
    }

    fn operand(
        &self,
        cursor: &mut Cursor,
        ty: Scalar,
        scope: Scope,
        depth: usize,
    ) -> Option<Operand> {
        const MAX_DEPTH: usize = 8;
        let token = cursor.take()?;
        Some(match token.kind {
            Kind::Local => {
                let local = scope.local(token)?;
                let definition = scope.0.locals[local].definition;
                matches!(definition, Definition::Argument | Definition::Instruction(_))
                    .then_some(Operand::Local(local))?
            }
            Kind::Global if ty == Scalar::Pointer => {
                let id = self.module.named(self.text, token.range)?;
                self.object(id).map(|_| Operand::Global(id, 0))?
            }
            _ if token.word(self.text) == b"getelementptr" && depth < MAX_DEPTH => {
                cursor.flags();
                cursor.expect(b'(')?;
                match self.address(cursor, scope, &[], depth + 1)? {
                    Operation::Address {
                        base: Typed { operand: Operand::Global(id, start), .. },
                        indices,
                        offset,
                        ..
                    } if indices.is_empty() && ty == Scalar::Pointer => cursor
                        .expect(b')')
                        .map(|()| Operand::Global(id, start.wrapping_add(offset)))?,
                    _ => return None,
                }
            }
            _ => Operand::Constant(constant(token.word(self.text), ty)?),
        })
    }

    fn phi(&self, cursor: &mut Cursor, scope: Scope) -> Option<Operation<'t>> {
        let (ty, mut incoming) = (cursor.scalar()?, Vec::new());
        while cursor.expect(b'[').is_some() {
            let operand = self.operand(cursor, ty, scope, 0)?;
            cursor.expect(b',')?;
            incoming.push((operand, scope.0.block(scope.local(cursor.take()?)?)?));
            cursor.expect(b']')?;
            cursor.expect(b',');
        }
        Some(Operation::Phi(ty, incoming))
    }

    fn address(
        &self,
        cursor: &mut Cursor,
        scope: Scope,
        flags: &[&str],
        depth: usize,
    ) -> Option<Operation<'t>> {
        let typed = |cursor: &mut Cursor| {
            let ty = cursor.scalar()?;
            Some(Typed { ty, operand: self.operand(cursor, ty, scope, depth)? })
        };
        let pointee = self.layout(cursor, 0)?;
        cursor.expect(b',')?;
        let base = typed(cursor).filter(|base| base.ty == Scalar::Pointer)?;
        let (mut indices, mut offset, mut rows) = (Vec::new(), 0i64, Vec::new());
        let mut inside: Option<Rc<Layout>> = None;
        while cursor.more() {
            let index = typed(cursor).filter(|index| index.ty.is_integer())?;
            let element = match (inside.as_ref().map(|it| &it.parts), index.operand) {
                (None, _) => pointee.clone(),
                (Some(Parts::Elements(element)), _) => element.clone(),
                (Some(Parts::Fields(fields)), Operand::Constant(field)) => {
                    let (start, field) = fields.get(usize::try_from(field).ok()?)?.clone();
                    (offset, inside) = (offset.wrapping_add(start), Some(field));
                    continue;
                }
                _ => return None,
            };
            if let Operand::Constant(bits) = index.operand {
                let index = index.ty.wrap_signed(bits.into()) as i64;
                offset = offset.wrapping_add(index.wrapping_mul(element.bytes));
            } else {
                indices.push((index, element.bytes));
                rows.extend(matches!(element.parts, Parts::Elements(_)).then_some(element.bytes));
            }
            inside = Some(element);
        }
        Some(Operation::Address {
            base,
            indices,
            offset,
            rows,
            is_in_bounds: flags.contains(&"inbounds"),
        })
    }

    fn call(
        &self,
        tokens: &[Token],
        callee: Range,
        flags: Vec<&'t str>,
        scope: Scope,
    ) -> Option<Call<'t>> {
        let at = tokens.iter().position(|token| token.range == callee)?;
        let end = at + tokens[at..].iter().position(|token| token.is_outer(b')'))?;
        // A bundle of operands, or an argument that is copied, changes what the call means.
        let is_copied =
            |it: &Token| matches!(it.word(self.text), b"byval" | b"inalloca" | b"preallocated");
        if tokens.iter().any(is_copied) || tokens[end..].iter().any(|token| token.is_outer(b'[')) {
            return None;
        }
        let is_comma = |token: &Token| token.depth == 1 && token.kind == Kind::Punctuation(b',');
        let argument = |tokens: &[Token]| {
            let cursor = &mut Cursor::new(self.text, tokens);
            let (ty, align) = (cursor.scalar()?, cursor.alignment().unwrap_or(1));
            let expression = tokens
                .iter()
                .position(|it| it.word(self.text) == b"getelementptr" && it.depth == 1);
            let cursor =
                &mut Cursor::new(self.text, &tokens[expression.unwrap_or(tokens.len() - 1)..]);
            Some((Typed { ty, operand: self.operand(cursor, ty, scope, 0)? }, align))
        };
        let arguments = tokens.get(at + 2..end)?.split(is_comma).filter(|it| !it.is_empty());
        Some(Call {
            callee: self.module.named(self.text, callee)?,
            result: self.result_in(&tokens[..at]),
            flags,
            arguments: arguments.map(argument).collect::<Option<_>>()?,
        })
    }
}

fn constant(word: &[u8], ty: Scalar) -> Option<u64> {
    match word {
        b"false" | b"null" | b"undef" | b"poison" | b"zeroinitializer" => Some(0),
        b"true" => Some(1),
        [b'0', b'x', digits @ ..] if ty.is_float() => {
            u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
        }
        _ if ty.is_float() => number::<f64>(word).map(f64::to_bits),
        _ => number::<i128>(word).map(|value| value as u64),
    }
}
