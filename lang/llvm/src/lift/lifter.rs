//! The state of lifting one function: its registers, and the term of each SSA value.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use index_vec::{IndexVec, index_vec};
use motzkin_ir::{Expr, Opaque, Scalar, Span, Stmt, StmtKind, VarId, VarKind, Variable, Variables};

use super::{
    Context, Lifted, Origin,
    bulk::Elements,
    control::Piece,
    facts::Facts,
    memory::Memory,
    merge::Arrivals,
    stack::Stack,
    term::{Content, Sign, Term, Terms},
    wrap::Extensions,
};
use crate::{
    flow::{Direction, Flow, Position},
    text::{
        BlockId, Body, Decoder, Definition, GlobalId, InstructionId, LocalId, Operand, Operation,
        Range, Typed,
    },
};

/// The largest term that is written out at each use.
pub(super) const MAX_TERM: u32 = 48;

pub(super) struct Lifter<'a> {
    pub context: &'a Context<'a>,
    pub decoder: &'a Decoder<'a>,
    pub body: &'a Body,
    pub flow: &'a Flow,
    pub lifted: &'a mut Lifted,
    /// The instructions of the warm blocks, where they are understood.
    pub operations: &'a IndexVec<InstructionId, Option<Operation<'a>>>,
    pub variables: Variables,
    pub origins: BTreeMap<VarId, Origin>,
    pub terms: Terms,
    pub facts: Facts,
    pub memory: Memory,
    pub stack: Stack,
    /// Found at the first `memset` or the like.
    pub elements: Option<Elements>,
    pub extensions: Extensions,
    /// What each value is, at the present place.
    pub values: IndexVec<LocalId, Option<Term>>,
    /// The results of the operations that also tell whether they overflow.
    pub pairs: HashMap<LocalId, [Term; 2]>,
    /// The values that have been passed and may still be needed, in order.
    pub defined: Vec<LocalId>,
    /// For some registers of pointers, a simpler test of whether they are null.
    pub null_tests: HashMap<Term, Term>,
    globals: HashMap<GlobalId, Term>,
    /// The edges that have been passed, by their target and direction.
    pub arrivals: HashMap<(BlockId, Direction), Arrivals>,
    /// For a merge that some paths miss, the register that tells whether control gets there.
    pub flags: HashMap<BlockId, VarId>,
    /// The conditions of the arms around the present place.
    pub path: Vec<Term>,
    /// The loops around it, outermost first.
    pub loops: Vec<OpenLoop>,
    /// The present place, in the order of the tree and in the text.
    pub position: Position,
    pub span: Span,
    /// Whether the function could see that a call of the maths library sets `errno`.
    pub reads_errno: bool,
    /// Whether calls may be taken for those of the library.
    pub has_builtins: bool,
    /// Whether some value is used with two types.
    pub is_ill_typed: bool,
}

pub(super) struct OpenLoop {
    pub start: Position,
    /// A register that is set when an exit leaves the loop around this one too.
    pub leaves_outer: Option<VarId>,
}

impl<'a> Lifter<'a> {
    pub fn new(
        context: &'a Context,
        global: GlobalId,
        body: &'a Body,
        flow: &'a Flow,
        operations: &'a IndexVec<InstructionId, Option<Operation<'a>>>,
        lifted: &'a mut Lifted,
    ) -> Self {
        let decoder = &context.decoder;
        let is_errno = |callee: Range| {
            matches!(
                callee.of(decoder.text),
                b"@__errno_location" | b"@__error" | b"@_errno" | b"@__errno"
            )
        };
        let header = decoder.module.globals[global].text;
        let attributes = decoder.module.with_attributes(decoder.text, header);
        Self {
            context,
            decoder,
            body,
            flow,
            lifted,
            operations,
            variables: Variables::new(),
            origins: BTreeMap::new(),
            terms: Terms::default(),
            facts: Facts::default(),
            memory: Memory::default(),
            stack: Stack::default(),
            elements: None,
            extensions: Extensions::new(),
            values: index_vec![None; body.locals.len()],
            pairs: HashMap::new(),
            defined: Vec::new(),
            null_tests: HashMap::new(),
            globals: HashMap::new(),
            arrivals: HashMap::new(),
            flags: HashMap::new(),
            path: Vec::new(),
            loops: Vec::new(),
            position: 0,
            is_ill_typed: false,
            span: Span::default(),
            reads_errno: body.instructions.iter().any(|it| is_errno(it.callee)),
            has_builtins: !attributes
                .iter()
                .any(|it| it.range.of(decoder.text).starts_with(b"\"no-builtin")),
        }
    }

    /// Moves on to an instruction.
    pub fn visit(&mut self, id: InstructionId) {
        self.position = self.flow.positions.of_instruction(self.body, &self.flow.graph, id);
        self.span = self.body.instructions[id].text.span();
    }

    /// A new register that is defined at the present place.
    pub fn register(&mut self, name: &str, ty: Scalar, content: Content) -> (VarId, Term) {
        let var = self.variables.push(Variable::register(name, ty));
        (var, self.terms.register(var, ty, self.position, content))
    }

    /// A new register that stands for an SSA value.
    pub fn register_for(&mut self, local: LocalId, ty: Scalar, content: Content) -> (VarId, Term) {
        let (var, term) = self.register(&self.name(local), ty, content);
        self.origins.insert(var, Origin::Value(local));
        (var, term)
    }

    /// A name for users: an argument or value that has only a number gets a letter before it.
    pub fn name(&self, local: LocalId) -> String {
        let spelling = self.body.spelling(self.decoder.text, local);
        match (hint(&spelling).trim_start_matches('.'), self.body.locals[local].definition) {
            (name, _) if !name.starts_with(|c: char| c.is_ascii_digit()) => name.into(),
            (number, Definition::Argument) => format!("arg{number}"),
            (number, _) => format!("v{number}"),
        }
    }

    /// The term of an operand, as it was defined.
    pub fn raw(&mut self, Typed { ty, operand }: Typed) -> Term {
        match operand {
            Operand::Constant(bits) => self.terms.constant(bits, ty),
            Operand::Global(id, offset) => {
                let (base, bytes) =
                    (self.global(id), self.terms.constant(offset as u64, Scalar::U64));
                self.terms.advance(base, bytes, 1)
            }
            Operand::Local(local) => match self.values[local] {
                Some(term) if self.terms[term].ty == ty => term,
                _ => self.first_use(local, ty),
            },
        }
    }

    /// The result of an opaque instruction gets its register, and its type, where it is first used.
    fn first_use(&mut self, local: LocalId, ty: Scalar) -> Term {
        let is_argument = self.body.locals[local].definition == Definition::Argument;
        self.is_ill_typed |= is_argument || self.values[local].is_some();
        let definition = self.flow.positions.of_definition(self.body, &self.flow.graph, local);
        let here = std::mem::replace(&mut self.position, definition);
        let term = self.register_for(local, ty, Content::Data).1;
        self.position = here;
        self.values[local] = Some(term);
        term
    }

    /// The term of an operand at the present place.
    pub fn value(&mut self, operand: Typed) -> Term {
        let term = self.raw(operand);
        self.simplify(term)
    }

    pub fn simplify(&mut self, term: Term) -> Term {
        self.facts.simplify(&mut self.terms, term)
    }

    pub fn learn(&mut self, condition: Term) {
        self.facts.learn(&mut self.terms, condition, true);
    }

    /// Whether a term depends on data that changes in the innermost loop.
    pub fn is_data(&self, term: Term) -> bool {
        self.loops.last().is_some_and(|open| self.terms[term].data_birth >= open.start)
    }

    /// Whether a term changes in the innermost loop.
    pub fn varies(&self, term: Term) -> bool {
        self.loops.last().is_some_and(|open| self.terms[term].birth >= open.start)
    }

    /// Gives a value its term, or a register if the term should be computed only once.
    pub fn define(&mut self, local: LocalId, term: Term, out: &mut Vec<Piece>) {
        let term = self.simplify(term);
        let (size, ty) = (self.terms[term].size, self.terms[term].ty);
        if size > 1 && (self.is_data(term) || size > MAX_TERM || ty.is_float()) {
            self.hold(local, self.plain(term), out);
        } else {
            self.values[local] = Some(term);
        }
    }

    /// Gives a value a register.
    pub fn hold(&mut self, local: LocalId, mut value: Expr, out: &mut Vec<Piece>) -> Term {
        let (var, term) = self.register_for(local, value.ty.scalar, Content::Data);
        value.span = self.span;
        out.push(Piece::Plain(self.set(var, value)));
        self.values[local] = Some(term);
        term
    }

    pub fn set(&self, var: VarId, value: Expr) -> Stmt {
        Stmt { span: self.span, ..Stmt::set(var, value) }
    }

    /// `var = term`.
    pub fn assign(&self, var: VarId, term: Term) -> Stmt {
        self.set(var, self.express(term, self.variables[var].ty.scalar))
    }

    pub fn stmt(&self, kind: StmtKind) -> Stmt {
        Stmt { kind, span: self.span }
    }

    /// The address of a global object.
    fn global(&mut self, id: GlobalId) -> Term {
        if let Some(term) = self.globals.get(&id) {
            return *term;
        }
        let name = self.decoder.module.globals[id].name.shown(self.decoder.text);
        let bytes = self.decoder.object(id).expect("only objects are decoded as operands");
        let kind = VarKind::Global { identity: id.raw(), bytes };
        let var = self
            .variables
            .push(Variable { kind, ..Variable::register(hint(&name), Scalar::Pointer) });
        let term = self.terms.register(var, Scalar::Pointer, 0, Content::Index);
        self.never_null(term);
        self.globals.insert(id, term);
        term
    }
}

/// The type for a register that may hold a size, a counter or a negative stride.
pub(super) fn counter_type(ty: Scalar) -> Scalar {
    if ty.bytes() < 4 { ty } else { Sign::Signed.of(ty) }
}

pub(super) fn opaque(what: String, span: Span) -> Stmt {
    let opaque = Opaque { what, mentions: Vec::new(), jumps: false, blocks: Vec::new() };
    Stmt { kind: StmtKind::Opaque(opaque), span }
}

/// A name without its sigil and quotes, and without what splitting an aggregate has added.
pub(super) fn hint(spelling: &str) -> &str {
    let name = spelling[1..].trim_matches('"');
    name.split_once(".sroa").map_or(name, |parts| parts.0)
}
