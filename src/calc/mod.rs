//! A calculator for sets, maps and schedules, in the language of barvinok's `iscc`.
//!
//! ```
//! use motzkin::calc::Calculator;
//!
//! let script = "next := { [i] -> [i + 1] : 0 <= i < 9 };
//!               card wrap (next^+)[0];
//!               next . next <= next;";
//! let mut output = Vec::new();
//! Calculator::default().run("example", script, &mut output)?;
//! assert_eq!(output, b"45\nFalse\n");
//! # Ok::<(), motzkin::calc::Error>(())
//! ```

mod cost;
mod error;
mod lexer;
mod loops;
mod operators;
mod syntax;
mod value;

use std::{collections::BTreeMap, fs, io::Write};

use motzkin_presburger::Budget;

pub use self::error::{Error, Reason};
use self::{
    error::Fault,
    lexer::Word,
    syntax::{Expr, Parser, Statement},
    value::Value,
};

/// How many files may run each other by `source`.
const MAX_SOURCES: usize = 16;

/// The variables of a session.
#[derive(Clone, Debug)]
pub struct Calculator {
    variables: BTreeMap<String, Value>,
    n_steps: u64,
}

impl Default for Calculator {
    fn default() -> Self {
        Self::with_steps(Budget::DEFAULT_STEPS)
    }
}

impl Calculator {
    /// A session in which each statement has a budget of `n_steps`.
    pub fn with_steps(n_steps: u64) -> Self {
        Self { variables: BTreeMap::new(), n_steps }
    }

    /// Runs the statements of `text`, which errors call `file`, up to the first that fails.
    pub fn run(&mut self, file: &str, text: &str, out: &mut dyn Write) -> Result<(), Error> {
        self.run_nested(file, text, out, 0)
    }

    /// Whether `text` stops in the middle of a statement, so that a prompt should ask for more.
    pub fn is_unfinished(text: &str) -> bool {
        lexer::is_unfinished(text)
    }

    fn run_nested(
        &mut self,
        file: &str,
        text: &str,
        out: &mut dyn Write,
        n_sources: usize,
    ) -> Result<(), Error> {
        let text = without_byte_order_mark(text);
        let locate = |fault: Fault| fault.located(file, text);
        let mut parser = Parser::new(text).map_err(locate)?;
        while let Some((keyword, statement)) = parser.statement().map_err(locate)? {
            let sourced = self.execute(keyword, statement, out).map_err(locate)?;
            if let Some(path) = sourced {
                let script = (n_sources < MAX_SOURCES).then(|| read_text(&path));
                let script = script.unwrap_or(Err(Reason::TooLarge("the chain of `source` files")));
                let script = script.map_err(|reason| locate(keyword.fault(reason)))?;
                self.run_nested(&path, &script, out, n_sources + 1)?;
            }
        }
        Ok(())
    }

    /// Returns the file to run next, if the statement names one.
    fn execute(
        &mut self,
        first: Word,
        statement: Statement,
        out: &mut dyn Write,
    ) -> Result<Option<String>, Fault> {
        let budget = Budget::steps(self.n_steps);
        let evaluate = |expr| self.evaluate(expr, &budget);
        let at_start = |reason: Reason| first.fault(reason);
        let unprinted = |error| at_start(Reason::Output(error));
        match &statement {
            Statement::Show(expr) => writeln!(out, "{}", evaluate(expr)?).map_err(unprinted)?,
            Statement::Print(expr) => writeln!(out, "{:#}", evaluate(expr)?).map_err(unprinted)?,
            Statement::Assign(expr) => {
                let value = evaluate(expr)?;
                self.variables.insert(first.text.into(), value);
            }
            Statement::Assert(expr) => match evaluate(expr)? {
                Value::Truth(true) => {}
                Value::Truth(false) => return Err(at_start(Reason::AssertionFailed)),
                other => return Err(at_start(Reason::operands(first.text, [&other]))),
            },
            Statement::Source(path) => {
                return evaluate(path)?.into_text(first.text).map(Some).map_err(at_start);
            }
            Statement::Write(path, expr) => {
                let path = evaluate(path)?.into_text(first.text).map_err(at_start)?;
                let written = fs::write(&path, format!("{}\n", evaluate(expr)?));
                written.map_err(|error| at_start(Reason::File { path, error }))?;
            }
        }
        Ok(None)
    }

    fn evaluate(&self, expr: &Expr, budget: &Budget) -> Result<Value, Fault> {
        let all = |exprs: &[Expr]| -> Result<Vec<Value>, Fault> {
            exprs.iter().map(|expr| self.evaluate(expr, budget)).collect()
        };
        match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Variable(name) => (self.variables.get(name.text).cloned())
                .ok_or_else(|| name.fault(Reason::Undefined(name.text.into()))),
            Expr::List(opening, items) => checked(*opening, Ok(Value::List(all(items)?))),
            Expr::Prefix(operator, operand) => {
                let operand = self.evaluate(operand, budget)?;
                checked(*operator, operators::prefix(operator.text, operand, budget))
            }
            Expr::Phrase(keywords, operands) => {
                let clauses = keywords.iter().map(|word| word.text).zip(all(operands)?).collect();
                checked(keywords[0], loops::phrase(keywords[0].text, clauses, budget))
            }
            Expr::Chain(first, rest) => self.chain(first, rest, budget),
        }
    }

    /// Applies operators from left to right. A comparison waits for what follows it, unless that is
    /// a truth value or another comparison.
    fn chain(&self, first: &Expr, rest: &[(Word, Expr)], budget: &Budget) -> Result<Value, Fault> {
        let apply = |left, operator: Word, right| {
            checked(operator, operators::infix(operator.text, left, right, budget))
        };
        let finish = |waiting: Option<(Value, Word)>, value| match waiting {
            Some((left, comparison)) => apply(left, comparison, value),
            None => Ok(value),
        };
        let (mut waiting, mut value) = (None, self.evaluate(first, budget)?);
        for (operator, operand) in rest {
            let operand = self.evaluate(operand, budget)?;
            let compares = operators::COMPARISONS.contains(&operator.text);
            if compares || matches!(operand, Value::Truth(_)) {
                value = finish(waiting.take(), value)?;
            }
            (waiting, value) = match compares {
                true => (Some((value, *operator)), operand),
                false => (waiting, apply(value, *operator, operand)?),
            };
        }
        finish(waiting, value)
    }
}

/// The result of the operator at `place`, if it is within the limit on the shape of values.
fn checked(place: Word, result: Result<Value, Reason>) -> Result<Value, Fault> {
    result.and_then(Value::within_limits).map_err(|reason| place.fault(reason))
}

fn read_bytes(path: &str) -> Result<Vec<u8>, Reason> {
    crate::input::read_file(path.as_ref())
        .map_err(|error| Reason::File { path: path.into(), error })
}

fn read_text(path: &str) -> Result<String, Reason> {
    Ok(String::from_utf8_lossy(&read_bytes(path)?).into_owned())
}

/// The value that `write` has left in the file at `path`.
fn read_value(path: &str, budget: &Budget) -> Result<Value, Reason> {
    let text = read_text(path)?;
    let text = without_byte_order_mark(&text);
    let value = Parser::new(text).and_then(Parser::constant);
    let value = value.and_then(|expr| Calculator::default().evaluate(&expr, budget));
    value.map_err(|fault| Reason::InFile(Box::new(fault.located(path, text))))
}

fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
