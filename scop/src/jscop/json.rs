//! JSCoP as text.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt, str::FromStr};

use serde_json::{Value, json};

use super::{Access, Array, Error, Fault, Jscop, Statement, at};

/// A JSON value with the way to it.
struct Field<'a> {
    value: &'a Value,
    path: String,
}

impl Field<'_> {
    fn get(&self, key: &str) -> Self {
        let separator = if self.path.is_empty() { "" } else { "." };
        Self { value: &self.value[key], path: format!("{}{separator}{key}", self.path) }
    }

    fn expected(&self, kind: &'static str) -> Error {
        at(&self.path)(Fault::Expected(kind))
    }

    fn text(&self) -> Result<String, Error> {
        self.value.as_str().map(String::from).ok_or_else(|| self.expected("a string"))
    }

    fn parse<T: FromStr<Err = motzkin_presburger::Error>>(&self) -> Result<T, Error> {
        self.text()?.parse().map_err(at(&self.path))
    }

    fn list<T>(&self, read: impl Fn(&Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let items =
            self.value.as_array().ok_or_else(|| self.expected("a list"))?.iter().enumerate();
        items
            .map(|(index, value)| read(&Self { value, path: format!("{}[{index}]", self.path) }))
            .collect()
    }

    /// Like [`Self::list`], but Polly writes `null`, or nothing, for some empty lists.
    fn optional_list<T>(&self, read: impl Fn(&Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        if self.value.is_null() { Ok(Vec::new()) } else { self.list(read) }
    }
}

impl FromStr for Jscop {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let value = serde_json::from_str(text.strip_prefix('\u{feff}').unwrap_or(text)).map_err(
            |error| {
                let (line, column, message) = (error.line(), error.column(), error.to_string());
                let message =
                    message.trim_end_matches(&format!(" at line {line} column {column}")).into();
                Error::Syntax { line, column, message }
            },
        )?;
        let file = Field { value: &value, path: String::new() };
        Ok(Self {
            name: file.get("name").text().unwrap_or_default(),
            location: file.get("location").text().ok(),
            context: file.get("context").parse()?,
            arrays: file.get("arrays").optional_list(array)?,
            statements: file.get("statements").list(statement)?,
        })
    }
}

fn array(field: &Field) -> Result<Array, Error> {
    let size =
        |size: &Field| size.value.as_u64().map_or_else(|| size.text(), |size| Ok(size.to_string()));
    let (name, element) = (field.get("name").text()?, field.get("type").text()?);
    Ok(Array { name, element, sizes: field.get("sizes").list(size)? })
}

fn statement(field: &Field) -> Result<Statement, Error> {
    Ok(Statement {
        name: field.get("name").text()?,
        domain: field.get("domain").parse()?,
        schedule: field.get("schedule").parse()?,
        accesses: field.get("accesses").optional_list(access)?,
    })
}

fn access(field: &Field) -> Result<Access, Error> {
    let kind = field.get("kind");
    let is_write = match kind.value.as_str() {
        Some("read") => false,
        Some("write") => true,
        _ => return Err(kind.expected("`read` or `write`")),
    };
    Ok(Access { is_write, relation: field.get("relation").parse()? })
}

impl fmt::Display for Jscop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let array = |Array { name, sizes, element }: &Array| json!({ "name": name, "sizes": sizes, "type": element });
        let access = |access: &Access| {
            let kind = if access.is_write { "write" } else { "read" };
            json!({ "kind": kind, "relation": access.relation.to_string() })
        };
        let statement = |statement: &Statement| {
            json!({
                "accesses": statement.accesses.iter().map(access).collect::<Value>(),
                "domain": statement.domain.to_string(),
                "name": statement.name,
                "schedule": statement.schedule.to_string(),
            })
        };
        let mut file = json!({
            "arrays": self.arrays.iter().map(array).collect::<Value>(),
            "context": self.context.to_string(),
            "name": self.name,
            "statements": self.statements.iter().map(statement).collect::<Value>(),
        });
        if let Some(location) = &self.location {
            file["location"] = json!(location);
        }
        writeln!(f, "{file:#}")
    }
}
