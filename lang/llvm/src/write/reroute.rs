//! The edits that lead a function through its new code.
//!
//! The blocks are cut into *pieces* wherever a region begins or ends. A value that a region defines
//! then has a second definition, after the call. Each later use gets the one that reaches it, with
//! phis where both do, as in Braun et al., "Simple and Efficient Construction of Static Single
//! Assignment Form" (CC 2013).

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
};

use motzkin_ir::Scalar;

use super::{
    Splice,
    interface::Output,
    value::{struct_type, type_name},
};
use crate::{
    flow::{Flow, Position},
    lift::{Exit, Origin, Point, Record},
    text::{BlockId, Body, Definition, InstructionId, LocalId, Range},
};

/// An index into the pieces. The first piece of each block has the block's own.
type PieceId = usize;

#[derive(Default)]
struct Piece {
    /// As an operand.
    label: String,
    /// With repeats.
    predecessors: Vec<PieceId>,
    /// The lines that are added at its top.
    phis: String,
}

/// A range of the text, and what takes its place.
type Edit = (Range, String);

/// The pieces at a point where regions end or begin.
struct Cut {
    /// The first, to which a region that ends here goes on.
    join: PieceId,
    /// The last: `join`, or the start of the old code of a region that begins here.
    rest: PieceId,
}

struct Router<'a> {
    text: &'a [u8],
    body: &'a Body,
    prefix: &'a str,
    pieces: Vec<Piece>,
    cuts: BTreeMap<Point, Cut>,
    /// For each value with two definitions, its type and the position at which its region ends.
    doubled: BTreeMap<LocalId, (Scalar, Position)>,
    /// What such values are at the end of a piece.
    known: BTreeMap<(LocalId, PieceId), String>,
}

/// The replacements of text, in order.
pub(super) fn edits(text: &[u8], record: &Record, splices: &[&Splice]) -> Vec<Edit> {
    let body = &record.body;
    let piece = |label| Piece { label: body.spelling(text, label), ..Piece::default() };
    let pieces = body.blocks.iter().map(|block| piece(block.label)).collect();
    let (cuts, doubled, known) = Default::default();
    let mut router = Router { text, body, prefix: &splices[0].name, pieces, cuts, doubled, known };
    let news = router.connect(splices);
    let mut edits = router.rename(&record.flow, splices);
    let calls: BTreeMap<Point, String> =
        splices.iter().zip(&news).map(|(it, new)| (it.entry, router.call(it, *new))).collect();
    for (splice, new) in splices.iter().zip(news) {
        edits.extend(router.join(splice, new));
    }
    for (id, block) in body.blocks.iter_enumerated() {
        let phis = &router.pieces[id.index()].phis;
        if !phis.is_empty() {
            edits.push((at(block.start), format!("\n{}", phis.trim_end())));
        }
    }
    for (point, Cut { join, .. }) in &router.cuts {
        let Piece { label, phis, .. } = &router.pieces[*join];
        let middle =
            format!("\n\n{}:\n{phis}{}  ", &label[1..], calls.get(point).map_or("", |it| it));
        edits.push(match *point {
            Point::Before(id) => {
                (at(body.instructions[id].text.start), format!("br label {label}{middle}"))
            }
            Point::Edge(from, to) => {
                let end = body.instructions[body.blocks[from].terminator].text.end;
                (at(end), format!("{middle}br label {}", router.pieces[to.index()].label))
            }
        });
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    edits
}

fn at(offset: u32) -> Range {
    Range { start: offset, end: offset }
}

impl Router<'_> {
    fn piece(&mut self, label: String, predecessors: Vec<PieceId>) -> PieceId {
        self.pieces.push(Piece { label, predecessors, phis: String::new() });
        self.pieces.len() - 1
    }

    /// Makes all pieces and edges. Returns, for each splice, the piece that follows its new code.
    fn connect(&mut self, splices: &[&Splice]) -> Vec<PieceId> {
        let mut news = Vec::new();
        for Splice { name, entry, .. } in splices {
            let join = self.piece(format!("%{name}.check"), Vec::new());
            news.push(self.piece(format!("%{name}.new"), vec![join]));
            let rest = self.piece(format!("%{name}.old"), vec![join]);
            self.cuts.insert(*entry, Cut { join, rest });
        }
        for (splice, &new) in splices.iter().zip(&news) {
            if let Exit::At(point) = splice.exit
                && !self.cuts.contains_key(&point)
            {
                let join = self.piece(format!("%{}.end", splice.name), Vec::new());
                self.cuts.insert(point, Cut { join, rest: join });
            }
            let next = self.after(splice);
            self.pieces[next].predecessors.push(new);
            for (number, &(output, ty)) in (1..).zip(&splice.outputs) {
                if let Output::Like(Origin::Value(local)) = output {
                    self.doubled.insert(local, (ty, splice.extent.end));
                    self.known.insert((local, new), format!("%{}.out{number}", splice.name));
                }
            }
        }
        for (point, cut) in &self.cuts {
            let before = match *point {
                Point::Before(id) => self.piece_before(self.body.instructions[id].block, id),
                Point::Edge(from, _) => self.holding(self.body.blocks[from].terminator),
            };
            self.pieces[cut.join].predecessors.push(before);
        }
        for (from, block) in self.body.blocks.iter_enumerated() {
            for &to in &block.successors {
                let source = self.source(from, to);
                self.pieces[to.index()].predecessors.push(source);
            }
        }
        news
    }

    /// The piece that control goes to after the new code.
    fn after(&self, splice: &Splice) -> PieceId {
        match splice.exit {
            Exit::At(point) => self.cuts[&point].join,
            Exit::Join(block, _) => block.index(),
        }
    }

    /// The piece of a block that has what stands before `end`.
    fn piece_before(&self, block: BlockId, end: InstructionId) -> PieceId {
        let mut cuts =
            self.cuts.range(Point::Before(self.body.blocks[block].first)..Point::Before(end));
        cuts.next_back().map_or(block.index(), |(_, cut)| cut.rest)
    }

    fn holding(&self, id: InstructionId) -> PieceId {
        self.piece_before(self.body.instructions[id].block, id + 1)
    }

    /// The piece from which an edge of the original arrives.
    fn source(&self, from: BlockId, to: BlockId) -> PieceId {
        let cut = self.cuts.get(&Point::Edge(from, to));
        cut.map_or_else(|| self.holding(self.body.blocks[from].terminator), |cut| cut.rest)
    }

    /// The edits of the original instructions.
    fn rename(&mut self, flow: &Flow, splices: &[&Splice]) -> Vec<Edit> {
        let (body, mut edits) = (self.body, Vec::new());
        let dropped = self.dropped_marks(flow, splices);
        for (id, instruction) in body.instructions.iter_enumerated() {
            if dropped.contains(&id) {
                edits.push((instruction.text, String::new()));
            } else {
                self.rename_values(flow, id, &mut edits);
                self.rename_labels(id, &mut edits);
            }
        }
        edits
    }

    /// An object whose life the new code would fail to mark lives throughout the function, and so
    /// does a slot that it is passed.
    fn dropped_marks(&self, flow: &Flow, splices: &[&Splice]) -> BTreeSet<InstructionId> {
        let body = self.body;
        let with_object = |id: InstructionId| {
            body.instructions[id].life_mark(self.text)?;
            Some((id, body.mentions(id).first()?.local))
        };
        let is_skipped = |id: InstructionId| {
            let position = flow.positions.of_instruction(body, &flow.graph, id);
            flow.graph.is_warm(body.instructions[id].block)
                && splices.iter().any(|it| it.extent.contains(&position))
        };
        let marks: Vec<_> = body.instructions.indices().filter_map(with_object).collect();
        let mut objects: BTreeSet<LocalId> =
            marks.iter().filter(|(id, _)| is_skipped(*id)).map(|(_, object)| *object).collect();
        for (origin, _) in splices.iter().flat_map(|splice| &splice.inputs) {
            if let Origin::Slot(slot) = origin {
                objects.insert(*slot);
            }
        }
        marks.into_iter().filter(|(_, object)| objects.contains(object)).map(|(id, _)| id).collect()
    }

    /// Gives each use of a value after its region the definition that reaches it.
    fn rename_values(&mut self, flow: &Flow, id: InstructionId, edits: &mut Vec<Edit>) {
        let body = self.body;
        for (mention, from) in body.uses(id) {
            let Some(&(_, end)) = self.doubled.get(&mention.local) else { continue };
            if flow.positions.of_use(body, &flow.graph, &flow.tree, id, from) >= end {
                let piece = match from {
                    Some(from) => self.source(from, body.instructions[id].block),
                    None => self.holding(id),
                };
                edits.push((mention.range, self.value(mention.local, piece)));
            }
        }
    }

    /// Names the piece that a phi's operand comes from, or that a jump along a cut edge goes to.
    fn rename_labels(&self, id: InstructionId, edits: &mut Vec<Edit>) {
        let (body, own) = (self.body, self.body.instructions[id].block);
        for mention in body.mentions(id) {
            let Some(other) = body.block(mention.local) else { continue };
            let piece = if id == body.blocks[own].terminator {
                self.cuts.get(&Point::Edge(own, other)).map_or(other.index(), |cut| cut.join)
            } else {
                self.source(other, own)
            };
            if piece != other.index() {
                edits.push((mention.range, self.pieces[piece].label.clone()));
            }
        }
    }

    /// The call of the new function, the block that takes its results, and the label of the old code.
    fn call(&mut self, splice: &Splice, new: PieceId) -> String {
        let (Splice { name, .. }, mut text, mut arguments) = (splice, String::new(), Vec::new());
        for (number, &(origin, ty)) in splice.inputs.iter().enumerate() {
            let ty = type_name(ty.into());
            arguments.push(match origin {
                Origin::Value(local) => {
                    format!("{ty} {}", self.value(local, self.cuts[&splice.entry].join))
                }
                Origin::Slot(slot) => {
                    let slot = self.body.spelling(self.text, slot);
                    _ = writeln!(text, "  %{name}.in{number} = load {ty}, ptr {slot}, align 1");
                    format!("{ty} %{name}.in{number}")
                }
            });
        }
        let result = struct_type(
            [Scalar::Bool].into_iter().chain(splice.outputs.iter().map(|it| it.1)).map(Into::into),
        );
        _ = writeln!(text, "  %{name}.all = call {result} @{name}({})", arguments.join(", "));
        _ = writeln!(text, "  %{name}.done = extractvalue {result} %{name}.all, 0");
        _ = writeln!(text, "  br i1 %{name}.done, label %{name}.new, label %{name}.old\n");
        _ = writeln!(text, "{}:", &self.pieces[new].label[1..]);
        for (number, &(output, ty)) in (1..).zip(&splice.outputs) {
            _ = writeln!(
                text,
                "  %{name}.out{number} = extractvalue {result} %{name}.all, {number}"
            );
            if let Output::Like(Origin::Slot(slot)) = output {
                let (ty, slot) = (type_name(ty.into()), self.body.spelling(self.text, slot));
                _ = writeln!(text, "  store {ty} %{name}.out{number}, ptr {slot}, align 1");
            }
        }
        _ = writeln!(text, "  br label {}\n\n{name}.old:", self.pieces[self.after(splice)].label);
        text
    }

    /// One more operand for each phi of the block that the new code goes on to.
    fn join(&self, splice: &Splice, new: PieceId) -> Vec<Edit> {
        let Exit::Join(block, _) = splice.exit else { return Vec::new() };
        let operand = |(number, (output, _)): (usize, &(Output, Scalar))| {
            let Output::Phi(position) = *output else { return None };
            let last =
                self.body.mentions(self.body.blocks[block].first + position).last()?.range.end;
            let end = last + 1 + memchr::memchr(b']', &self.text[last as usize..])? as u32;
            Some((
                at(end),
                format!(", [ %{}.out{number}, {} ]", splice.name, self.pieces[new].label),
            ))
        };
        (1..).zip(&splice.outputs).filter_map(operand).collect()
    }

    /// A value at the end of a piece.
    fn value(&mut self, local: LocalId, piece: PieceId) -> String {
        let (Some(&(ty, _)), Definition::Instruction(id)) =
            (self.doubled.get(&local), self.body.locals[local].definition)
        else {
            return self.body.spelling(self.text, local);
        };
        self.known.insert((local, self.holding(id)), self.body.spelling(self.text, local));
        let mut unfilled = Vec::new();
        let value = self.reaching(local, piece, &mut unfilled);
        while let Some(piece) = unfilled.pop() {
            let predecessors = self.pieces[piece].predecessors.clone();
            let operand = |from: PieceId| {
                format!(
                    "[ {}, {} ]",
                    self.reaching(local, from, &mut unfilled),
                    self.pieces[from].label
                )
            };
            let operands: Vec<String> = predecessors.into_iter().map(operand).collect();
            let line = format!(
                "  {} = phi {} {}\n",
                self.known[&(local, piece)],
                type_name(ty.into()),
                operands.join(", ")
            );
            self.pieces[piece].phis.push_str(&line);
        }
        value
    }

    /// Walks back to a definition, or to a piece where ways meet, which gets a phi to be filled.
    fn reaching(
        &mut self,
        local: LocalId,
        mut piece: PieceId,
        unfilled: &mut Vec<PieceId>,
    ) -> String {
        // A walk that takes more steps goes round a cycle that cannot be reached.
        for _ in 0..self.pieces.len() {
            match (self.known.get(&(local, piece)), &self.pieces[piece].predecessors[..]) {
                (Some(known), _) => return known.clone(),
                (None, []) => break,
                (None, &[only]) => piece = only,
                (None, _) => {
                    let phi = format!("%{}.phi{}", self.prefix, self.known.len());
                    self.known.insert((local, piece), phi.clone());
                    unfilled.push(piece);
                    return phi;
                }
            }
        }
        "poison".into()
    }
}
