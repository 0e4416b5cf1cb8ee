//! Jumps and phis. Control is structured, so a phi is needed just where a branch or loop ends or a
//! loop goes round, for each register that it sets.

use motzkin_ir::{Expr, Stmt, VarId};

use super::{
    emitter::Emitter,
    value::{Root, Value, type_name},
};

/// A block that several edges may lead to, and the registers that may differ between them.
pub(super) struct Meeting {
    label: String,
    vars: Vec<VarId>,
    /// Each with its source, and the value of each register.
    edges: Vec<(String, Vec<Value>)>,
}

/// A loop whose back edge is still to come.
pub(super) struct Header {
    meeting: Meeting,
    /// For each register, its phi and the line that is kept for it.
    phis: Vec<(Value, usize)>,
}

impl Meeting {
    /// What each edge brings to the register at a position, after the edge's source.
    fn operands(&self, position: usize) -> Vec<(&str, &Value)> {
        self.edges.iter().map(|(from, values)| (from.as_str(), &values[position])).collect()
    }
}

impl Emitter<'_> {
    /// An `If` whose arms set `vars`.
    pub(super) fn branch(&mut self, condition: &Expr, arms: [&[Stmt]; 2], vars: Vec<VarId>) {
        let condition = self.expr(condition);
        let before: Vec<_> = vars.iter().map(|var| (*var, self.variable(*var))).collect();
        let mut after = self.meeting("merge", vars);
        for (label, arm) in self.fork(&condition).into_iter().zip(arms) {
            self.frame.values.extend(before.iter().cloned());
            self.open(label);
            self.block(arm);
            self.jump(&mut after);
        }
        self.meet(after);
    }

    /// Branches to two new labels.
    pub(super) fn fork(&mut self, condition: &Value) -> [String; 2] {
        let labels = ["then", "else"].map(|hint| self.label(hint));
        self.line(format_args!("br {condition}, label %{}, label %{}", labels[0], labels[1]));
        labels
    }

    pub(super) fn meeting(&mut self, hint: &str, vars: Vec<VarId>) -> Meeting {
        Meeting { label: self.label(hint), vars, edges: Vec::new() }
    }

    /// Ends the open block, if there is one, with a jump.
    pub(super) fn jump(&mut self, to: &mut Meeting) {
        if let Some(from) = self.frame.block.take() {
            self.line(format_args!("br label %{}", to.label));
            to.edges.push((from, to.vars.iter().map(|var| self.variable(*var)).collect()));
        }
    }

    /// Goes on if a condition holds, and else jumps.
    pub(super) fn jump_unless(&mut self, condition: &Value, to: &mut Meeting) {
        let (next, from) = (self.label("next"), self.frame.block.take().expect("a block is open"));
        self.line(format_args!("br {condition}, label %{next}, label %{}", to.label));
        to.edges.push((from, to.vars.iter().map(|var| self.variable(*var)).collect()));
        self.open(next);
    }

    /// Opens a block that all jumps have been made to, if there are any.
    pub(super) fn meet(&mut self, meeting: Meeting) {
        if !meeting.edges.is_empty() {
            self.open(meeting.label.clone());
            for (position, var) in meeting.vars.iter().enumerate() {
                let value = self.phi(&meeting.operands(position));
                self.frame.values.insert(*var, value);
            }
        }
    }

    /// The value that comes from whichever of some blocks control comes from.
    pub(super) fn phi(&mut self, edges: &[(&str, &Value)]) -> Value {
        let first = edges[0].1;
        if edges.iter().all(|edge| edge.1 == first) {
            return first.clone();
        }
        let roots = edges.iter().map(|edge| edge.1.root).filter(|root| *root != Root::Nothing);
        let root =
            roots.reduce(|a, b| if a == b { a } else { Root::Unknown }).unwrap_or(Root::Nothing);
        Value { root, ..self.emit(first.ty, phi_text(edges)) }
    }

    /// Opens the header of a loop that sets `vars`.
    pub(super) fn begin_loop(&mut self, vars: Vec<VarId>) -> Header {
        let mut meeting = self.meeting("loop", vars);
        self.jump(&mut meeting);
        self.open(meeting.label.clone());
        let phi = |var: &VarId| {
            let variable = &self.variables[*var];
            let value = Value::new(self.fresh(&variable.name), variable.ty);
            self.frame.values.insert(*var, value.clone());
            self.frame.lines.push(String::new());
            (value, self.frame.lines.len() - 1)
        };
        Header { phis: meeting.vars.iter().map(phi).collect(), meeting }
    }

    /// Jumps back, with the given metadata, and fills in the phis.
    pub(super) fn end_loop(
        &mut self,
        Header { mut meeting, phis }: Header,
        metadata: Option<String>,
    ) {
        self.jump(&mut meeting);
        if let (Some(metadata), Some(jump), [_, _]) =
            (metadata, self.frame.lines.last_mut(), &meeting.edges[..])
        {
            jump.push_str(&format!(", !llvm.loop {metadata}"));
        }
        for (position, (phi, line)) in phis.into_iter().enumerate() {
            let instruction = phi_text(&meeting.operands(position));
            self.frame.lines[line] = format!("  {} = {instruction}", phi.name);
        }
    }
}

fn phi_text(edges: &[(&str, &Value)]) -> String {
    let operands: Vec<String> =
        edges.iter().map(|(from, value)| format!("[ {}, %{from} ]", value.name)).collect();
    format!("phi {} {}", type_name(edges[0].1.ty), operands.join(", "))
}
