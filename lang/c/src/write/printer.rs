//! The state of printing one block, and the names of its variables.

use hashbrown::{HashMap, HashSet};
use motzkin_ir::{Block, Expr, VarId, VarKind, Variables};

use super::{code::Code, prelude::Prelude, statement::free_variables};

pub(super) struct Printer<'a> {
    pub variables: &'a Variables,
    pub prelude: Prelude,
    pub lines: Vec<Line>,
    pub depth: usize,
    /// How C names the variables that are declared outside. An object is named by its address.
    pub outer: HashMap<VarId, Code>,
    /// What the names of the variables that are declared here begin with.
    prefix: String,
    /// The variables declared here that are in scope, innermost last.
    scope: Vec<(Option<VarId>, String)>,
    taken: HashSet<String>,
    /// The last register that was declared, and the number of lines just after that.
    pub just_declared: Option<(VarId, usize)>,
    /// The bytes in a lane of each register that is a vector of truth values.
    pub mask_bytes: HashMap<VarId, u32>,
    /// What `Continue` prints in the innermost loop; none where it cannot be left by a jump.
    pub continuation: Option<String>,
    /// Whether a vector fills a 512-bit register.
    pub is_wide: bool,
    /// The first thing that was printed for people only, as a noun phrase.
    pub defect: Option<&'static str>,
}

pub(super) struct Line {
    /// None for a directive, which is not indented.
    pub depth: Option<usize>,
    pub text: String,
}

impl<'a> Printer<'a> {
    pub fn new(variables: &'a Variables, prefix: &str, prelude: Prelude) -> Self {
        Self {
            variables,
            prelude,
            lines: Vec::new(),
            depth: 0,
            outer: HashMap::new(),
            prefix: prefix.to_owned(),
            scope: Vec::new(),
            taken: HashSet::new(),
            just_declared: None,
            mask_bytes: HashMap::new(),
            continuation: None,
            is_wide: false,
            defect: None,
        }
    }

    pub fn line(&mut self, text: impl Into<String>) {
        self.lines.push(Line { depth: Some(self.depth), text: text.into() });
    }

    pub fn directive(&mut self, text: impl Into<String>) {
        self.lines.push(Line { depth: None, text: text.into() });
    }

    /// All lines, with `margin` before those that are indented.
    pub fn text(&self, margin: &str) -> String {
        let line = |Line { depth, text }: &Line| match depth {
            Some(depth) => format!("{margin}{}{text}\n", "  ".repeat(*depth)),
            None => format!("{text}\n"),
        };
        self.lines.iter().map(line).collect()
    }

    pub fn flag(&mut self, defect: &'static str) {
        self.defect.get_or_insert(defect);
    }

    /// A name like `hint` that nothing in scope has.
    fn fresh(&mut self, hint: &str) -> String {
        let hint = hint.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let mut name = format!("{}{hint}", self.prefix);
        let mut number = 1;
        while !self.taken.insert(name.clone()) {
            // After a few tries, jump to a number that is likely to be free.
            number = if number == 9 { self.taken.len().max(10) } else { number + 1 };
            name = format!("{}{hint}_{number}", self.prefix);
        }
        name
    }

    /// Names a variable until the end of the innermost `scoped`.
    pub fn declare(&mut self, id: VarId) -> String {
        self.declare_as(Some(id), &self.variables[id].name)
    }

    /// Like `declare`, also for something that is not a variable of the loop program.
    pub fn declare_as(&mut self, id: Option<VarId>, hint: &str) -> String {
        let name = self.fresh(hint);
        self.scope.push((id, name.clone()));
        name
    }

    pub fn scoped(&mut self, print: impl FnOnce(&mut Self)) {
        let start = self.scope.len();
        print(self);
        for (_, name) in self.scope.drain(start..) {
            self.taken.remove(&name);
        }
    }

    /// A register as an lvalue, or the address of an object.
    pub fn variable(&self, id: VarId) -> Code {
        if let Some((_, name)) = self.scope.iter().rfind(|entry| entry.0 == Some(id)) {
            return Code::atom(name);
        }
        self.outer.get(&id).cloned().unwrap_or_else(|| {
            let variable = &self.variables[id];
            let name = Code::atom(&variable.name);
            if variable.kind == VarKind::Register { name } else { name.prefixed("&") }
        })
    }

    pub fn is_declared_here(&self, id: VarId) -> bool {
        self.scope.iter().rev().any(|entry| entry.0 == Some(id))
    }
}

/// Statements as C, for people to read. Variables have their own names, and the definitions of
/// helper macros are left out.
pub fn print_block(block: &Block, variables: &Variables) -> String {
    let mut printer = Printer::new(variables, "", Prelude::default());
    printer.taken.extend(free_variables(block).into_iter().map(|id| variables[id].name.clone()));
    printer.statements(block);
    printer.text("")
}

/// An expression as C, for people to read.
pub fn print_expr(expr: &Expr, variables: &Variables) -> String {
    Printer::new(variables, "", Prelude::default()).bare(expr).to_string()
}
