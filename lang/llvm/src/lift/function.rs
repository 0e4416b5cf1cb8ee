//! A function as a whole: whether it can be lifted, its parameters, and its entry in the program.

use motzkin_ir::{Block, Function, Scalar, Span, VarId, Variables};

use super::{
    Context, Lifted, Record,
    declare::declare,
    lifter::{Lifter, counter_type, hint, opaque},
    temporaries,
    term::Content,
};
use crate::{
    Unread,
    flow::{Flow, Tree},
    text::{BlockId, Body, Class, Decoder, GlobalId, InstructionId, LocalId, Range},
};

/// Adds a function to the program. One that is passed over is a single opaque statement.
pub(super) fn add(context: &Context, global: GlobalId, body: Body, lifted: &mut Lifted) {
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
    let record = record(context, global, body, &mut function, lifted);
    if let Err(reason) = record {
        lifted.unread.extend(has_cycle.then_some((function.span, reason)));
        function.body.push(opaque(format!("a call to `{}`", function.name), function.span));
    }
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
    confirm_usual(decoder, global, &body)?;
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

fn confirm_usual(decoder: &Decoder, global: GlobalId, body: &Body) -> Result<(), Unread> {
    let Decoder { text, module, .. } = decoder;
    let has_layout = |prefix| module.layout_has(text, prefix);
    let has_any = |words: &[&[u8]]| module.has_any(text, module.globals[global].text, words);
    if (has_layout("p:") && !has_layout("p:64")) || (has_layout("p0:") && !has_layout("p0:64")) {
        Err(Unread::NarrowPointers)
    } else if body.instructions.iter().any(|it| it.class == Class::Exotic) {
        Err(Unread::Feature("a computed jump, a jump from assembly code or a funclet"))
    } else if has_any(&[b"strictfp"]) {
        Err(Unread::Feature("access to the floating-point environment"))
    } else if has_any(&[b"gc", b"convergent", b"null_pointer_is_valid"]) {
        Err(Unread::Feature("a garbage collector, convergent operations or valid null pointers"))
    } else {
        Ok(())
    }
}

impl Lifter<'_> {
    /// A parameter of a type that the loop program lacks gets a register that nothing reads.
    fn parameters(&mut self) -> Vec<VarId> {
        let body = self.body;
        let parameter = |&(local, text): &(LocalId, Range)| {
            let (ty, words) = self.decoder.parameter(text);
            let has = |word: &[u8]| words.contains(&word);
            let own = parameter_type(self.decoder, text).unwrap_or(Scalar::U8);
            let (var, term) = self.register_for(local, own, Content::Index);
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
}

/// The type for a parameter's register. One whose range starts at zero is unsigned.
pub(super) fn parameter_type(decoder: &Decoder, text: Range) -> Option<Scalar> {
    let (ty, words) = decoder.parameter(text);
    let is_size = words.windows(4).any(|it| it[0] == b"range" && it[3] == b"0");
    if is_size { ty } else { ty.map(counter_type) }
}
