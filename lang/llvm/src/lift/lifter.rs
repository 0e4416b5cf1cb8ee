//! The state of lifting one function: its registers, and the term of each SSA value.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use index_vec::{IndexVec, index_vec};
use motzkin_ir::{
    Block, Expr, Function, Opaque, Scalar, Span, Stmt, StmtKind, VarId, VarKind, Variable,
    Variables,
};

use super::{
    Context, Lifted, Origin, Record,
    bulk::Elements,
    control::Piece,
    declare::declare,
    facts::Facts,
    memory::Memory,
    merge::Arrivals,
    stack::Stack,
    temporaries,
    term::{Sign, Term, Terms},
    wrap::Extensions,
};
use crate::{
    Unread,
    flow::{Flow, Position, Tree},
    text::{
        BlockId, Body, Class, Decoder, Definition, GlobalId, InstructionId, LocalId, Operand,
        Operation, Range, Typed,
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
    /// The edges that have been passed, by their target and whether they go back.
    pub arrivals: HashMap<(BlockId, bool), Arrivals>,
    /// For a merge that some paths miss, the register that tells whether control gets there.
    pub flags: HashMap<BlockId, VarId>,
    /// The conditions of the arms around the present place.
    pub path: Vec<Term>,
    /// The loops around it, outermost first.
    pub loops: Vec<OpenLoop>,
    pub position: Position,
    pub span: Span,
    /// Whether the function could see that a call of the maths library sets `errno`.
    pub reads_errno: bool,
    /// Whether calls may be taken for those of the library.
    pub has_builtins: bool,
    is_ill_typed: bool,
}

pub(super) struct OpenLoop {
    pub start: Position,
    /// A register that is set when an exit leaves the loop around this one too.
    pub leaves_outer: Option<VarId>,
}

impl<'a> Lifter<'a> {
    /// Adds a function to the program. One that is passed over is a single opaque statement.
    pub fn lift(context: &Context, global: GlobalId, body: Body, lifted: &mut Lifted) {
        let Context { decoder, .. } = context;
        let name = decoder.module.globals[global].name;
        let has_cycle = body.has_cycle();
        let mut function = Function {
            name: hint(&name.shown(decoder.text)).into(),
            parameters: Vec::new(),
            result: decoder.result(global).map(Into::into),
            variables: Variables::new(),
            body: Vec::new(),
            // One without loops is here only to be inlined, like a function of a header.
            span: Span { file: u32::from(!has_cycle), ..name.span() },
        };
        let record = Self::record(context, global, body, &mut function, lifted).map_err(|reason| {
            lifted.unread.extend(has_cycle.then_some((function.span, reason)));
            function.body.push(opaque(format!("a call to `{}`", function.name), function.span));
        });
        lifted.program.functions.push(function);
        lifted.records.push(record.ok());
    }

    /// Fills in the function, unless it is passed over.
    fn record(
        context: &Context,
        global: GlobalId,
        body: Body,
        function: &mut Function,
        lifted: &mut Lifted,
    ) -> Result<Record, Unread> {
        let decoder = &context.decoder;
        obstacle(decoder, global, &body).map_or(Ok(()), Err)?;
        let flow = Flow::of(decoder.text, &body)?;
        let is_warm = |id: InstructionId| flow.graph.is_warm(body.instructions[id].block);
        let operation = |id| is_warm(id).then(|| decoder.operation(&body, id))?;
        let operations = body.instructions.indices().map(operation).collect();
        let mut lifter = Lifter::new(context, global, &body, &flow, &operations, lifted);
        let (parameters, block) = (lifter.parameters(), lifter.run());
        let Lifter { variables, origins, memory, is_ill_typed: false, .. } = lifter else {
            return Err(Unread::IllTyped);
        };
        (function.parameters, function.body, function.variables) = (parameters, block, variables);
        Ok(Record { global, origins, is_aligned: !memory.is_misaligned, body, flow })
    }

    fn new(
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

    /// A parameter of a type that the loop program lacks gets a register that nothing reads.
    fn parameters(&mut self) -> Vec<VarId> {
        let body = self.body;
        let parameter = |&(local, text): &(LocalId, Range)| {
            let (ty, words) = self.decoder.parameter(text);
            let has = |word: &[u8]| words.contains(&word);
            let (var, term) = self.register_for(
                local,
                parameter_type(self.decoder, text).unwrap_or(Scalar::U8),
                false,
            );
            self.variables[var].restrict = has(b"noalias");
            if has(b"nonnull") || has(b"dereferenceable") {
                self.never_null(term);
            }
            self.values[local] = ty.map(|_| term);
            var
        };
        body.parameters.iter().map(parameter).collect()
    }

    fn run(&mut self) -> Block {
        let mut block = self.survey_stack();
        let pieces = self.chain(Tree::plain(BlockId::new(0)));
        block.extend(self.assemble(pieces));
        if self.stack.is_unoptimised {
            temporaries::fold(&mut block, self.variables.len());
        }
        declare(&mut block, &self.variables);
        block
    }

    /// Moves on to an instruction.
    pub fn visit(&mut self, id: InstructionId) {
        self.position = self.flow.positions.of_instruction(self.body, &self.flow.graph, id);
        self.span = self.body.instructions[id].text.span();
    }

    /// A new register that is defined at the present place.
    pub fn register(&mut self, name: &str, ty: Scalar, is_data: bool) -> (VarId, Term) {
        let var = self.variables.push(Variable::register(name, ty));
        (var, self.terms.register(var, ty, self.position, is_data))
    }

    /// A new register that stands for an SSA value.
    pub fn register_for(&mut self, local: LocalId, ty: Scalar, is_data: bool) -> (VarId, Term) {
        let (var, term) = self.register(&self.name(local), ty, is_data);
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
            // The result of an opaque instruction gets its register, and its type, at its first use.
            Operand::Local(local) => {
                self.values[local].filter(|it| self.terms[*it].ty == ty).unwrap_or_else(|| {
                    self.is_ill_typed |= self.values[local].is_some()
                        || self.body.locals[local].definition == Definition::Argument;
                    let here = self.position;
                    self.position =
                        self.flow.positions.of_definition(self.body, &self.flow.graph, local);
                    let term = self.register_for(local, ty, true).1;
                    (self.position, self.values[local]) = (here, Some(term));
                    term
                })
            }
        }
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
        let is_plain = self.terms[term].size == 1;
        if is_plain
            || !(self.is_data(term)
                || self.terms[term].size > MAX_TERM
                || self.terms[term].ty.is_float())
        {
            self.values[local] = Some(term);
        } else {
            self.hold(local, self.plain(term), out);
        }
    }

    /// Gives a value a register.
    pub fn hold(&mut self, local: LocalId, mut value: Expr, out: &mut Vec<Piece>) -> Term {
        let (var, term) = self.register_for(local, value.ty.scalar, true);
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
        let term = self.terms.register(var, Scalar::Pointer, 0, false);
        self.never_null(term);
        self.globals.insert(id, term);
        term
    }
}

/// The type for a register that may hold a size, a counter or a negative stride.
pub(super) fn counter_type(ty: Scalar) -> Scalar {
    if ty.bytes() < 4 { ty } else { Sign::Signed.of(ty) }
}

/// The type for a parameter's register. One whose range starts at zero is unsigned.
pub(super) fn parameter_type(decoder: &Decoder, text: Range) -> Option<Scalar> {
    let (ty, words) = decoder.parameter(text);
    let is_size = words.windows(4).any(|it| it[0] == b"range" && it[3] == b"0");
    if is_size { ty } else { ty.map(counter_type) }
}

pub(super) fn opaque(what: String, span: Span) -> Stmt {
    Stmt {
        kind: StmtKind::Opaque(Opaque {
            what,
            mentions: Vec::new(),
            jumps: false,
            blocks: Vec::new(),
        }),
        span,
    }
}

/// A name without its sigil and quotes, and without what splitting an aggregate has added.
pub(super) fn hint(spelling: &str) -> &str {
    let name = spelling[1..].trim_matches('"');
    name.split_once(".sroa").map_or(name, |parts| parts.0)
}

fn obstacle(decoder: &Decoder, global: GlobalId, body: &Body) -> Option<Unread> {
    let Decoder { text, module, .. } = decoder;
    let has_layout = |prefix| module.layout_has(text, prefix);
    if (has_layout("p:") && !has_layout("p:64")) || (has_layout("p0:") && !has_layout("p0:64")) {
        Some(Unread::NarrowPointers)
    } else if body.instructions.iter().any(|it| it.class == Class::Exotic) {
        Some(Unread::Feature("a computed jump, a jump from assembly code or a funclet"))
    } else if module.has_any(text, module.globals[global].text, &[b"strictfp"]) {
        Some(Unread::Feature("access to the floating-point environment"))
    } else if module.has_any(
        text,
        module.globals[global].text,
        &[b"gc", b"convergent", b"null_pointer_is_valid"],
    ) {
        Some(Unread::Feature("a garbage collector, convergent operations or valid null pointers"))
    } else {
        None
    }
}
