//! The grammar.
//!
//! ```text
//! statement  = ( name ":=" expression | [ "print" | "assert" | "source" ] expression
//!              | "write" primary expression ) ";"
//! expression = operand { infix operand }
//! operand    = prefix operand | phrase | primary { "^+" | "^" exponent | "[" expression "]" | "(" expression ")" }
//! primary    = name | number | string | braces | "(" [ expression { "," expression } ] ")"
//! phrase     = ( "last" | "any" ) expression [ ( "any" | "last" ) expression ] "before" expression "under" operand
//!            | "schedule" operand { ( "respecting" | "minimizing" ) operand }
//!            | "codegen" operand [ "using" operand ]
//! ```

use motzkin_presburger::{Error, place_after};

use super::{
    Value,
    error::{Fault, Reason},
    lexer::{Kind, Word},
    operators::{COMPARISONS, INFIX, PREFIX, UNSUPPORTED},
};

/// How deep operands may nest.
const MAX_DEPTH: usize = 64;

/// The reserved words that are no operators.
const KEYWORDS: [&str; 14] = [
    "print",
    "assert",
    "source",
    "write",
    "True",
    "False",
    "last",
    "any",
    "under",
    "schedule",
    "respecting",
    "minimizing",
    "codegen",
    "using",
];

pub(super) enum Statement<'a> {
    Show(Expr<'a>),
    Print(Expr<'a>),
    /// The variable is the first word of the statement.
    Assign(Expr<'a>),
    Assert(Expr<'a>),
    Source(Expr<'a>),
    Write(Expr<'a>, Expr<'a>),
}

pub(super) enum Expr<'a> {
    Constant(Value),
    Variable(Word<'a>),
    List(Word<'a>, Vec<Self>),
    Prefix(Word<'a>, Box<Self>),
    /// Keywords, and the operand after each.
    Phrase(Vec<Word<'a>>, Vec<Self>),
    /// An operand, and operators with their right operands. `^`, `[` and `(` count as such.
    Chain(Box<Self>, Vec<(Word<'a>, Self)>),
}

pub(super) struct Parser<'a> {
    script: &'a str,
    word: Word<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(script: &'a str) -> Result<Self, Fault> {
        Ok(Self { script, word: Word::at(script, 0, false)?, depth: 0 })
    }

    /// The next statement with its first word. What follows its semicolon is not looked at yet.
    pub fn statement(&mut self) -> Result<Option<(Word<'a>, Statement<'a>)>, Fault> {
        while self.eat(";")? {}
        let first = self.word;
        if first.kind == Kind::End {
            return Ok(None);
        }
        let statement = if Word::at(self.script, first.end(), false)?.text == ":=" {
            if first.kind != Kind::Name || is_reserved(first.text) {
                return Err(self.expected("the name of a variable that is no keyword"));
            }
            self.advance()?;
            self.advance()?;
            Statement::Assign(self.expression()?)
        } else if self.eat("print")? {
            Statement::Print(self.expression()?)
        } else if self.eat("assert")? {
            Statement::Assert(self.expression()?)
        } else if self.eat("source")? {
            Statement::Source(self.expression()?)
        } else if self.eat("write")? {
            Statement::Write(self.primary()?, self.expression()?)
        } else {
            Statement::Show(self.expression()?)
        };
        if self.word.text == ";" { Ok(Some((first, statement))) } else { Err(self.expected("`;`")) }
    }

    /// The whole script as one value with no operators, as `write` leaves it.
    pub fn constant(mut self) -> Result<Expr<'a>, Fault> {
        let (first, expr) = (self.word, self.expression()?);
        self.eat(";")?;
        match self.word.kind {
            _ if !is_constant(&expr) => Err(first.fault(Reason::Syntax("expected a value".into()))),
            Kind::End => Ok(expr),
            _ => Err(self.expected("the end")),
        }
    }

    fn expression(&mut self) -> Result<Expr<'a>, Fault> {
        self.expression_until("")
    }

    fn expression_until(&mut self, keyword: &str) -> Result<Expr<'a>, Fault> {
        let (first, mut rest) = (self.operand()?, Vec::new());
        while self.word.text != keyword && is_infix(self.word.text) {
            rest.push((self.advance()?, self.operand()?));
        }
        Ok(chain(first, rest))
    }

    fn operand(&mut self) -> Result<Expr<'a>, Fault> {
        self.nested(|parser| match parser.word.text {
            "last" | "any" => parser.dependences(),
            "schedule" => parser.phrase(&["respecting", "minimizing"]),
            "codegen" => parser.phrase(&["using"]),
            text if PREFIX.contains(&text) => {
                Ok(Expr::Prefix(parser.advance()?, Box::new(parser.operand()?)))
            }
            _ => parser.postfixed(),
        })
    }

    fn postfixed(&mut self) -> Result<Expr<'a>, Fault> {
        let (first, mut rest) = (self.primary()?, Vec::new());
        while matches!(self.word.text, "^" | "[" | "(") {
            let operator = self.advance()?;
            let operand = match operator.text {
                "[" => self.closed_by("]")?,
                "(" => self.closed_by(")")?,
                _ if self.eat("+")? => {
                    let closure = Word { text: "^+", ..operator };
                    rest.push((closure, Expr::List(operator, Vec::new())));
                    continue;
                }
                _ if self.word.text == "-" => {
                    Expr::Prefix(self.advance()?, Box::new(self.primary()?))
                }
                _ => self.primary()?,
            };
            rest.push((operator, operand));
        }
        Ok(chain(first, rest))
    }

    fn primary(&mut self) -> Result<Expr<'a>, Fault> {
        self.word = Word::at(self.script, self.word.offset, true)?;
        let word = self.word;
        let value = match (word.kind, word.text) {
            (Kind::Number, digits) => Value::Integer(digits.parse().expect("these are digits")),
            (Kind::Text, quoted) => Value::Text(quoted.trim_matches('"').into()),
            (Kind::Braces, text) => {
                Value::from_braces(text).map_err(|error| inside(word, error))?
            }
            (_, "True" | "False") => Value::Truth(word.text == "True"),
            (_, "(") => return self.parenthesis(),
            (Kind::Name, name) if !is_reserved(name) => return self.advance().map(Expr::Variable),
            _ => return Err(self.expected("a value")),
        };
        self.advance()?;
        Ok(Expr::Constant(value))
    }

    fn parenthesis(&mut self) -> Result<Expr<'a>, Fault> {
        let (opening, mut items) = (self.advance()?, Vec::new());
        while self.word.text != ")" {
            items.push(self.expression()?);
            if items.len() == 1 && self.eat(")")? {
                return Ok(items.remove(0));
            }
            if !self.eat(",")? {
                break;
            }
        }
        self.expect(")")?;
        Ok(Expr::List(opening, items))
    }

    fn dependences(&mut self) -> Result<Expr<'a>, Fault> {
        let mut keywords = vec![self.advance()?];
        let mut operands = vec![self.expression_until("before")?];
        if matches!(self.word.text, "last" | "any") && self.word.text != keywords[0].text {
            keywords.push(self.advance()?);
            operands.push(self.expression_until("before")?);
        }
        keywords.push(self.expect("before")?);
        operands.push(self.expression()?);
        keywords.push(self.expect("under")?);
        operands.push(self.operand()?);
        Ok(Expr::Phrase(keywords, operands))
    }

    /// A keyword and its operand, and then each of `clauses` at most once, in any order.
    fn phrase(&mut self, clauses: &[&str]) -> Result<Expr<'a>, Fault> {
        let (mut keywords, mut operands) = (vec![self.advance()?], vec![self.operand()?]);
        while clauses.contains(&self.word.text)
            && keywords.iter().all(|keyword| keyword.text != self.word.text)
        {
            keywords.push(self.advance()?);
            operands.push(self.operand()?);
        }
        Ok(Expr::Phrase(keywords, operands))
    }

    fn closed_by(&mut self, bracket: &str) -> Result<Expr<'a>, Fault> {
        let expr = self.expression()?;
        self.expect(bracket).map(|_| expr)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(self.word.fault(Reason::TooLarge("the nesting of this expression")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Returns the current word and moves to the next.
    fn advance(&mut self) -> Result<Word<'a>, Fault> {
        let next = Word::at(self.script, self.word.end(), false)?;
        Ok(std::mem::replace(&mut self.word, next))
    }

    fn eat(&mut self, text: &str) -> Result<bool, Fault> {
        Ok(self.word.text == text && self.advance().map(|_| true)?)
    }

    fn expect(&mut self, text: &str) -> Result<Word<'a>, Fault> {
        if self.word.text == text {
            self.advance()
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    fn expected(&self, what: &str) -> Fault {
        if UNSUPPORTED.contains(&self.word.text) {
            return self.word.fault(Reason::Unsupported(format!("`{}`", self.word.text)));
        }
        self.word.fault(Reason::Syntax(match self.word.kind {
            Kind::End => format!("expected {what}, but the text ends"),
            Kind::Braces => format!("expected {what}, found `{{`"),
            _ => format!("expected {what}, found `{}`", self.word.text.escape_debug()),
        }))
    }
}

fn chain<'a>(first: Expr<'a>, rest: Vec<(Word<'a>, Expr<'a>)>) -> Expr<'a> {
    if rest.is_empty() { first } else { Expr::Chain(Box::new(first), rest) }
}

fn is_infix(text: &str) -> bool {
    INFIX.contains(&text) || COMPARISONS.contains(&text)
}

fn is_reserved(name: &str) -> bool {
    [&KEYWORDS[..], &PREFIX, &UNSUPPORTED].iter().any(|words| words.contains(&name))
        || is_infix(name)
}

fn is_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Constant(_) => true,
        Expr::List(_, items) => items.iter().all(is_constant),
        Expr::Prefix(operator, operand) => operator.text == "-" && is_constant(operand),
        _ => false,
    }
}

/// Moves an error in the text of `word` to its place in the script.
fn inside(word: Word, error: Error) -> Fault {
    let Error::Parse { line, column, message } = error else { return word.fault(error.into()) };
    let offsets: Vec<usize> = word.text.char_indices().map(|(offset, _)| offset).collect();
    let n_earlier = offsets.partition_point(|&at| place_after(&word.text[..at]) < (line, column));
    let within = offsets.get(n_earlier).copied().unwrap_or(word.text.len());
    Fault::new(word.offset + within, Reason::Syntax(message))
}
