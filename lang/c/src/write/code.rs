//! The text of an expression, with what is needed to nest it with the fewest parentheses.

use std::fmt;

use crate::operator::Operator;

/// Precedences beyond those of [`Operator::parse`].
pub(super) const CONDITIONAL: u8 = 0;
pub(super) const PREFIX: u8 = 11;
pub(super) const POSTFIX: u8 = 12;

/// The precedences of `==` and `+`.
const EQUALITY: u8 = 6;
const ADDITIVE: u8 = 9;

#[derive(Clone, Debug)]
pub(super) struct Code {
    text: String,
    precedence: u8,
}

impl Code {
    pub fn new(text: impl Into<String>, precedence: u8) -> Self {
        Self { text: text.into(), precedence }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text, POSTFIX)
    }

    /// A number, which may be negative.
    pub fn number(text: String) -> Self {
        let precedence = if text.starts_with('-') { PREFIX } else { POSTFIX };
        Self { text, precedence }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::atom(format!("{function}({})", Self::list(arguments)))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> String {
        items.into_iter().map(|item| item.text).collect::<Vec<_>>().join(", ")
    }

    /// The text, in parentheses if it binds less tightly than `least`.
    pub fn at(self, least: u8) -> String {
        if self.precedence < least { format!("({})", self.text) } else { self.text }
    }

    pub fn prefixed(self, operator: &str) -> Self {
        let least = if operator == "-" && self.text.starts_with('-') { POSTFIX } else { PREFIX };
        Self::new(format!("{operator}{}", self.at(least)), PREFIX)
    }

    pub fn cast(self, ty: &str) -> Self {
        self.prefixed(&format!("({ty})"))
    }

    pub fn indexed(self, index: impl fmt::Display) -> Self {
        Self::atom(format!("{}[{index}]", self.at(POSTFIX)))
    }

    /// `self operator right`. Beyond what C needs, there are parentheses wherever the order of two
    /// operators is not common knowledge.
    pub fn infix(self, operator: &str, right: Self) -> Self {
        let (kind, precedence) = Operator::parse(operator).expect("it is one of C's operators");
        let (left_least, right_least) = match kind {
            Operator::And | Operator::Or => {
                let least =
                    |it: &Self| if it.precedence == precedence { precedence } else { EQUALITY };
                (least(&self), least(&right))
            }
            Operator::Relation(_) => (ADDITIVE, ADDITIVE),
            Operator::Arithmetic(_) if precedence >= ADDITIVE => (precedence, precedence + 1),
            Operator::Arithmetic(_) => (PREFIX, PREFIX),
        };
        Self::new(
            format!("{} {operator} {}", self.at(left_least), right.at(right_least)),
            precedence,
        )
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let least = CONDITIONAL + 1;
        Self::new(
            format!("{} ? {} : {}", self.at(least), then.at(least), otherwise.text),
            CONDITIONAL,
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
