//! Indented lines, and expressions that know when they need parentheses.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

#[derive(Default)]
pub(crate) struct Text {
    text: String,
    depth: usize,
}

impl Text {
    pub fn lines(&mut self, lines: &str) {
        for line in lines.trim_end().split('\n').map(str::trim_end) {
            self.text
                .extend(core::iter::repeat_n("    ", if line.is_empty() { 0 } else { self.depth }));
            self.text.extend([line, "\n"]);
        }
    }

    /// Writes `head {`.
    pub fn open(&mut self, head: &str) {
        self.lines(&format!("{head} {{"));
        self.depth += 1;
    }

    /// Writes `} head {`.
    pub fn reopen(&mut self, head: &str) {
        self.depth -= 1;
        self.open(&format!("}} {head}"));
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.lines("}");
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// How tightly an expression binds. All operators but those of arithmetic are `Loose`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Binding {
    Loose,
    Sum,
    Product,
    Atom,
}

#[derive(Clone)]
pub(crate) struct Code {
    text: String,
    binding: Binding,
}

impl Code {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), binding: Binding::Atom }
    }

    pub fn loose(text: String) -> Self {
        Self { text, binding: Binding::Loose }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::atom(format!("{function}({})", list(arguments)))
    }

    pub fn method(self, name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::call(&format!("{}.{name}", self.tight()), arguments)
    }

    pub fn cast(self, ty: &str) -> Self {
        Self::loose(format!("{} as {ty}", self.tight()))
    }

    pub fn infix(self, operator: &str, right: Self) -> Self {
        let (binding, left_least, right_least) = match operator {
            "+" | "-" => (Binding::Sum, Binding::Sum, Binding::Product),
            "*" | "/" | "%" => (Binding::Product, Binding::Product, Binding::Atom),
            _ => (Binding::Loose, Binding::Sum, Binding::Sum),
        };
        Self {
            text: format!("{} {operator} {}", self.at(left_least), right.at(right_least)),
            binding,
        }
    }

    /// The text as the operand of anything.
    pub fn tight(self) -> String {
        self.at(Binding::Atom)
    }

    fn at(self, least: Binding) -> String {
        if self.binding < least { format!("({})", self.text) } else { self.text }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| format!("{item}"))).join(", ")
}
