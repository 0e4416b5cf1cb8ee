//! Prints new code as C, and splices it in before the text that it replaces.
//!
//! ```c
//! {
//!   int done = 0;
//! #if /* the guards that are conditions */
//!   if (/* the other guards */) { /* the new code, which sets done */ }
//! #endif
//!   if (!done) { /* the original text */ }
//! }
//! ```

mod code;
mod declared;
mod expression;
mod guards;
mod intrinsics;
mod masked;
mod prelude;
mod printer;
mod refusal;
mod statement;
mod surroundings;
mod vector;
mod witness;
mod words;

use std::ops::Range;

use hashbrown::HashSet;
use motzkin_ir::{LoopOrigin, Replacement, Stmt, StmtKind, Type, VarId, VarKind};

use self::{
    code::Code,
    guards::{Guards, Result},
    prelude::Prelude,
    printer::Printer,
    statement::{free_variables, has_type},
    witness::MAY_BE_REPLACED,
};
pub use self::{
    prelude::c_name,
    printer::{print_block, print_expr},
    refusal::{Reason, Refusal},
    witness::Witness,
};
use crate::{
    Unit,
    lower::{FunctionText, Spelling},
    scope::{DeclId, Meaning},
    token::{Tokens, span_of},
    types::{Length, Shape},
};

/// The text that goes around one nest.
#[derive(Clone, Debug)]
pub struct Splice {
    /// The bytes of the main file that become the fallback.
    original: Range<usize>,
    before: String,
    after: String,
    prelude: Prelude,
    /// Of the file's own functions that the new code has copies of.
    witnesses: Vec<Witness>,
}

impl Unit {
    /// Prints a replacement, with the guards that keep it right under other `-D` options.
    ///
    /// # Errors
    ///
    /// If the fragments cannot be replaced, the new code needs a name that is hidden there, or
    /// something that it depends on cannot be guarded.
    pub fn render(&self, replacement: &Replacement) -> Result<Splice> {
        let (function, nest) = self.text_of(replacement)?;
        let span = span_of(&self.text.tokens, &nest);
        let mut writer = Writer {
            function,
            guards: Guards::new(self, nest, &replacement.inlined)?,
            printer: Printer::new(&replacement.variables, &self.prefix, Prelude::new(&self.prefix)),
        };
        let witnesses = writer.guards.guard_own(&replacement.inlined);
        writer.print(replacement, self.has_fill(replacement))?;
        let Writer { mut printer, guards, .. } = writer;
        if let Some(defect) = printer.defect {
            return Err(Reason::Inexpressible(defect).at(span));
        }
        printer.prelude.extend(&guards.prelude);

        // The original keeps its column, so that its lines stay aligned with its first.
        let (first_line, lead) = self.sources[0].line_before(span.start);
        let column = blanked(lead);
        let margin =
            &blanked(&lead[..lead.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]);
        let code = self.pinned(&printer.text(margin), first_line);
        let before = format!("{{\n{code}{}{column}", self.line_marker(first_line));
        let mut after = format!("\n{margin}  }}\n{margin}}}");
        let (last_line, tail) = self.sources[0].line_before(span.end);
        if let marker = self.line_marker(last_line)
            && !marker.is_empty()
        {
            after = self.pinned(&after, last_line) + &marker;
            if self.options.line_markers {
                after += &blanked(tail);
            }
        }
        Ok(Splice {
            original: span.start as usize..span.end as usize,
            before,
            after,
            prelude: printer.prelude,
            witnesses,
        })
    }

    /// Whether the function of a replacement, or one that it inlines, calls `memset` or the like.
    fn has_fill(&self, replacement: &Replacement) -> bool {
        let is_fill = &mut |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Loop(it) if it.origin != LoopOrigin::Source);
        let functions = replacement.inlined.iter().chain([&replacement.function]);
        let functions = functions.filter_map(|&id| self.lowered.program.functions.get(id));
        functions.flat_map(|it| &it.body).any(|stmt| stmt.any(is_fill))
    }

    /// The main file with the splices in place. One that overlaps an earlier one is left out.
    pub fn write(&self, splices: &[Splice]) -> Vec<u8> {
        let source = &self.sources[0];
        let bytes = &source.bytes[..];
        if splices.is_empty() {
            return bytes.to_vec();
        }
        let has_crlf = memchr::memchr(b'\n', bytes).is_some_and(|at| bytes[..at].ends_with(b"\r"));
        let encode =
            |text: &str| if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        let markers = self.markers_after_groups(splices);
        let mut ordered: Vec<_> = splices.iter().chain(&markers).collect();
        ordered.sort_by_key(|splice| splice.original.start);

        let mut copied = source.text_start();
        let mut output = bytes[..copied].to_vec();
        output.extend(encode(&self.preamble(splices)).bytes());
        for Splice { original, before, after, .. } in ordered {
            if copied <= original.start && original.end <= bytes.len() {
                output.extend(&bytes[copied..original.start]);
                output.extend(encode(before).bytes());
                output.extend(&bytes[original.clone()]);
                output.extend(encode(after).bytes());
                copied = original.end;
            }
        }
        output.extend(&bytes[copied..]);
        let witnesses = splices.iter().flat_map(|it| &it.witnesses);
        let mut names = HashSet::new();
        let texts: String =
            witnesses.filter(|it| names.insert(&it.name)).map(|it| it.text.trim_start()).collect();
        if !texts.is_empty() {
            output.extend(encode(&format!("\n\n#if {MAY_BE_REPLACED}\n{texts}#endif\n")).bytes());
        }
        output
    }

    /// What sets the line numbers right after each conditional group that has new code.
    fn markers_after_groups(&self, splices: &[Splice]) -> Vec<Splice> {
        let mut starts: Vec<u32> = splices.iter().map(|it| it.original.start as u32).collect();
        starts.sort_unstable();
        let marker = |end: u32| {
            let marker = self.line_marker(self.sources[0].line_before(end).0);
            (!marker.is_empty()).then(|| Splice {
                original: end as usize..end as usize,
                before: format!("\n{marker}"),
                after: String::new(),
                prelude: Prelude::new(&self.prefix),
                witnesses: Vec::new(),
            })
        };
        self.text.trace.ends_of_groups_around(0, &starts).into_iter().filter_map(marker).collect()
    }

    /// The definitions at the top of the output, for the compilers and targets that they suit.
    fn preamble(&self, splices: &[Splice]) -> String {
        let mut prelude = Prelude::new(&self.prefix);
        splices.iter().for_each(|splice| prelude.extend(&splice.prelude));
        let sign = if self.options.signed_char { "!" } else { "" };
        format!(
            "/* Definitions for the loops that Motzkin has added below. */\n\
            #if defined(__has_builtin) && defined(__LP64__) && {sign}defined(__CHAR_UNSIGNED__) && \
            defined(__STDC_VERSION__)\n\
            #if __has_builtin(__builtin_shufflevector) && __STDC_VERSION__ >= 199901L\n\
            #define {}enabled\n{}#endif\n#endif\n{}",
            prelude.prefix,
            self.pinned(&prelude.text(), 1),
            self.line_marker(1),
        )
    }

    /// `code`, ended by a newline, with every line numbered `line` if markers are asked for.
    fn pinned(&self, code: &str, line: u32) -> String {
        let (mut pinned, mut is_continued) = (String::new(), false);
        for text in code.lines() {
            if self.options.line_markers && !is_continued && !text.is_empty() {
                pinned += &self.line_marker(line);
            }
            pinned.extend([text, "\n"]);
            is_continued = text.ends_with('\\');
        }
        pinned
    }

    fn line_marker(&self, line: u32) -> String {
        let is_wanted = self.options.line_markers || self.text.trace.uses_line;
        let line = self.text.trace.presumed_line(0, line);
        if is_wanted { format!("#line {line}\n") } else { String::new() }
    }

    /// The function and the tokens that a replacement is for.
    fn text_of(&self, replacement: &Replacement) -> Result<(&FunctionText, Tokens)> {
        let invalid =
            || Reason::Inexpressible("no run of statements to replace").at(Default::default());
        let function = self.lowered.functions.get(replacement.function).ok_or_else(invalid)?;
        let ids = replacement.fragments.start().index()..=replacement.fragments.end().index();
        let fragments = self.lowered.fragments.raw.get(ids).unwrap_or_default();
        let (first, last) = fragments.first().zip(fragments.last()).ok_or_else(invalid)?;
        // Fragments are numbered in preorder, so those of the run are found by skipping the inner.
        let mut end = first.tokens.start;
        for fragment in fragments {
            if fragment.tokens.start == end {
                if let Some((what, span)) = fragment.obstacle {
                    return Err(Reason::Obstacle(what).at(span));
                }
                end = fragment.tokens.end;
            }
        }
        let is_run = end == last.tokens.end && function.tokens.contains(&first.tokens.start);
        if is_run { Ok((function, first.tokens.start..end)) } else { Err(invalid()) }
    }
}

/// White space that takes up the columns of `text`, unless the line is too long for anyone to read:
/// it would be repeated for each nest on that line.
fn blanked(text: &[u8]) -> String {
    const MAX_COLUMNS: usize = 1000;
    let text = if text.len() > MAX_COLUMNS { &[] } else { text };
    let blank = |letter| if letter == '\t' { '\t' } else { ' ' };
    String::from_utf8_lossy(text).chars().map(blank).collect()
}

/// Joins the printer of one replacement to the names and guards of its place.
struct Writer<'a> {
    function: &'a FunctionText,
    guards: Guards<'a>,
    printer: Printer<'a>,
}

impl Writer<'_> {
    /// Prints all that comes between the opening brace and the original text.
    fn print(&mut self, replacement: &Replacement, has_fill: bool) -> Result<()> {
        for id in free_variables(&replacement.body).into_iter().filter(|&id| id != replacement.done)
        {
            self.import(id)?;
        }
        let mut sizes = Vec::new();
        for id in self.guards.declarations.clone() {
            self.check_lengths(id, &mut sizes)?;
        }
        let checks: Vec<_> = self.guards.checks.iter().cloned().chain(sizes).collect();

        let printer = &mut self.printer;
        printer.depth = 1;
        printer.is_wide =
            has_type(&replacement.body, |ty: Type| ty.lanes * ty.scalar.bytes() >= 64);
        let done = printer.declare(replacement.done);
        printer.line(format!("int {done} = 0;"));
        let mut conditions = self.guards.conditions();
        let fills = |&(bytes, _): &(u32, &str)| {
            bytes <= replacement.vector_bytes
                && has_type(&replacement.body, |ty: Type| ty.lanes * ty.scalar.bytes() >= bytes)
        };
        let extension = [(64, "avx512bw"), (32, "avx2")].into_iter().find(fills);
        conditions.extend(extension.map(|(_, name)| printer.prelude.has_vectors_of(name)));
        conditions.insert(0, format!("defined({}enabled)", printer.prelude.prefix));
        let rows: Vec<_> = conditions.chunks(5).map(|row| row.join(" && ")).collect();
        printer.directive(format!("#if {}", rows.join(" && \\\n    ")));
        let (warnings_off, warnings_on) = printer.prelude.silence();
        printer.line(warnings_off);
        let mut head = String::new();
        for (position, check) in checks.iter().enumerate() {
            let opening = if position == 0 { "if (" } else { "    " };
            if position + 1 == checks.len() {
                head = format!("{opening}{check})");
            } else {
                printer.line(format!("{opening}{check} &&"));
            }
        }
        printer.braced(&head, |printer| {
            printer.ask_for_wide_registers();
            // `memset` touches objects of any type, and the loads and stores in its place do not.
            let fence = has_fill.then_some("__asm__ __volatile__(\"\" : : : \"memory\");");
            fence.inspect(|&fence| printer.line(fence));
            printer.statements(&replacement.body);
            fence.inspect(|&fence| printer.line(fence));
        });
        printer.line(warnings_on);
        printer.directive("#endif");
        printer.line(format!("if (!{done}) {{"));
        Ok(())
    }

    /// Tells the printer how C names a variable that the new code does not declare.
    fn import(&mut self, id: VarId) -> Result<()> {
        let variable = &self.printer.variables[id];
        let code = match (self.function.spellings.get(&id), variable.kind) {
            (Some(&Spelling::Variable(declaration)), _) => {
                self.guards.variable(declaration, variable)?
            }
            (Some(&Spelling::Length(declaration, layer)), _) => {
                let [array, element] = self.guards.array_sizes(declaration, layer)?;
                element.clone().choose(array.infix("/", element), Code::atom("0")).cast("long")
            }
            (None, VarKind::Global { identity, .. })
                if (identity as usize) < self.guards.unit.names.declarations.len() =>
            {
                self.guards.variable(DeclId::from_raw(identity), variable)?
            }
            _ => {
                return Err(Reason::NotVisible(variable.name.clone())
                    .at(self.guards.span(&self.guards.nest)));
            }
        };
        self.printer.outer.insert(id, code);
        Ok(())
    }

    /// Adds the tests that the arrays in the type of a declaration have the lengths that the loop
    /// program gives them. Types are compatible whatever their variable lengths, and the variables
    /// that those were computed from may have changed in text that was skipped.
    fn check_lengths(&mut self, id: DeclId, checks: &mut Vec<String>) -> Result<()> {
        let declaration = &self.guards.unit.names.declarations[id];
        let may_change = self.guards.may_change(id, 0) && declaration.meaning == Meaning::Automatic;
        for (layer, ty) in declaration.ty.layers().enumerate() {
            let length = match ty.shape {
                Shape::Array(_, Length::Fixed(length)) if may_change && layer > 0 => {
                    Code::atom(length.to_string())
                }
                Shape::Array(_, Length::Variable(length)) => {
                    let Some(length) = self.function.lengths.get(&length) else { continue };
                    let mut variables = Vec::new();
                    length.visit_vars(&mut |variable| variables.push(variable));
                    if variables.iter().any(|it| {
                        matches!(self.function.spellings.get(it), Some(Spelling::Length(..)))
                    }) {
                        continue;
                    }
                    variables.into_iter().try_for_each(|variable| self.import(variable))?;
                    self.printer.expr(length)
                }
                _ => continue,
            };
            let [array, element] = self.guards.array_sizes(id, layer)?;
            checks.push(array.infix("==", element.infix("*", length)).to_string());
        }
        Ok(())
    }
}
