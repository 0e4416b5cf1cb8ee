//! One request: an operation and the types and texts of its arguments.

use std::error::Error;
use std::str::FromStr;

use serde_json::Value;

/// Why a case has no answer.
pub type Failure = Box<dyn Error>;

/// An operation with its arguments, which are still text.
pub struct Case<'a> {
    pub op: &'a str,
    pub types: Vec<&'a str>,
    pub texts: Vec<&'a str>,
}

impl<'a> Case<'a> {
    pub fn from_json(request: &'a Value) -> Result<Self, Failure> {
        let field = |name: &str| {
            request["args"]
                .as_array()?
                .iter()
                .map(|argument| argument[name].as_str())
                .collect::<Option<Vec<_>>>()
        };
        let case = || {
            Some(Self { op: request["op"].as_str()?, types: field("type")?, texts: field("text")? })
        };
        case().ok_or_else(|| "expected an object with an `op` and a list of `args`".into())
    }

    /// The argument at `position`, newly parsed.
    pub fn argument<T: FromStr<Err: Error + 'static>>(
        &self,
        position: usize,
    ) -> Result<T, Failure> {
        Ok(self.texts.get(position).ok_or("too few arguments")?.parse()?)
    }
}
