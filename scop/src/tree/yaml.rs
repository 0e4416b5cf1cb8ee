//! The dialect of YAML in which isl writes schedule trees, dataflow problems and schedule
//! constraints.
//!
//! It has YAML's block and flow styles and its comments, but a set or map may stand without
//! quotes, although it holds `{`, `[`, `,` and `: `. So a `{` opens a mapping only if a key
//! follows, and a `[` opens a list only under one of the keys that take a list.

use alloc::{format, string::String, vec::Vec};
use core::{ops::Range, str::FromStr};

use motzkin_presburger::{Error, Result, place_after};

/// The deepest nesting of mappings and lists.
pub const MAX_DEPTH: usize = 200;

const LINE_ENDS: [char; 2] = ['\n', '\r'];
const LIST_KEYS: [&str; 3] = ["sequence", "set", "coincident"];

/// A parsed file.
#[derive(Debug)]
pub struct Document<'a> {
    text: &'a str,
    root: Item,
}

#[derive(Debug)]
struct Item {
    /// For a scalar, its text without the quotes.
    span: Range<usize>,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Scalar,
    List(Vec<Item>),
    Mapping(Vec<(Range<usize>, Item)>),
}

/// A scalar, a list or a mapping, which knows its place in the file.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    text: &'a str,
    item: &'a Item,
}

/// The entries of a mapping that have not been taken yet.
#[derive(Debug)]
pub struct Fields<'a> {
    mapping: Value<'a>,
    entries: Vec<&'a (Range<usize>, Item)>,
}

impl<'a> Document<'a> {
    /// Reads a file that holds one mapping.
    pub fn parse(text: &'a str) -> Result<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut reader = Reader { text, at: 0, depth: 0 };
        // Programs that write YAML often mark the start of the document.
        if reader.peek().is_some() && reader.rest().starts_with("---") {
            reader.at += "---".len();
        }
        let root = reader.value("", Style::Block)?;
        match reader.peek() {
            None => Ok(Self { text, root }),
            Some(_) => Err(reader.error("expected the end of the file")),
        }
    }

    /// The outermost value.
    pub fn root(&self) -> Value<'_> {
        Value { text: self.text, item: &self.root }
    }
}

impl<'a> Value<'a> {
    /// An error at this value.
    pub fn error(self, message: impl Into<String>) -> Error {
        error_at(self.text, self.item.span.start, message.into())
    }

    /// The text of a scalar, or else an error, whose place takes a pass over the file to find.
    pub fn text(self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.error("expected a single value"))
    }

    /// The text, if this is a scalar.
    pub(super) fn as_text(self) -> Option<&'a str> {
        matches!(self.item.content, Content::Scalar).then(|| &self.text[self.item.span.clone()])
    }

    /// Reads a scalar in isl's notation. An error has its place in the whole file.
    pub fn parse<T: FromStr<Err = Error>>(self) -> Result<T> {
        self.text()?.parse().map_err(|error| match error {
            Error::Parse { line, column, message } => {
                let (first_line, first_column) = place_after(&self.text[..self.item.span.start]);
                let column = if line == 1 { first_column + column - 1 } else { column };
                Error::Parse { line: first_line + line - 1, column, message }
            }
            other => self.error(format!("{other}")),
        })
    }

    /// The items of a list.
    pub fn items(self) -> Result<impl ExactSizeIterator<Item = Value<'a>>> {
        match &self.item.content {
            Content::List(items) => Ok(items.iter().map(move |item| Value { item, ..self })),
            _ => Err(self.error("expected a list")),
        }
    }

    /// The entries of a mapping.
    pub fn fields(self) -> Result<Fields<'a>> {
        match &self.item.content {
            Content::Mapping(entries) => {
                Ok(Fields { mapping: self, entries: entries.iter().collect() })
            }
            _ => Err(self.error("expected `key: value`")),
        }
    }
}

impl<'a> Fields<'a> {
    /// Removes an entry and returns its value.
    pub fn take(&mut self, key: &str) -> Option<Value<'a>> {
        let text = self.mapping.text;
        let index = self.entries.iter().position(|entry| text[entry.0.clone()] == *key)?;
        Some(Value { text, item: &self.entries.remove(index).1 })
    }

    /// Removes an entry that must be there.
    pub fn require(&mut self, key: &str) -> Result<Value<'a>> {
        self.take(key).ok_or_else(|| self.mapping.error(format!("the key `{key}` is missing")))
    }

    /// Removes and reads an entry that may be left out.
    pub fn parse_or_default<T: FromStr<Err = Error> + Default>(&mut self, key: &str) -> Result<T> {
        self.take(key).map_or_else(|| Ok(T::default()), Value::parse)
    }

    /// Fails if an entry is left.
    pub fn finish(self) -> Result<()> {
        let Some((key, _)) = self.entries.first() else { return Ok(()) };
        let text = self.mapping.text;
        Err(error_at(
            text,
            key.start,
            format!("the key `{}` does not belong here", &text[key.clone()]),
        ))
    }
}

fn error_at(text: &str, offset: usize, message: String) -> Error {
    let (line, column) = place_after(&text[..offset]);
    Error::Parse { line, column, message }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Indentation gives the structure, and a value ends with its line.
    Block,
    /// Inside brackets, where a value ends at a comma.
    Flow,
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl Reader<'_> {
    fn error(&self, message: &str) -> Error {
        error_at(self.text, self.at, message.into())
    }

    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    /// Skips white space and comments, and returns the next byte.
    fn peek(&mut self) -> Option<u8> {
        loop {
            self.at = self.text.len() - self.rest().trim_start().len();
            if !self.rest().starts_with('#') {
                return self.rest().bytes().next();
            }
            self.at += self.rest().find(LINE_ENDS).unwrap_or(self.rest().len());
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// The indentation of the next token, unless the file ends.
    fn column(&mut self) -> Option<usize> {
        self.peek()?;
        Some(self.at - self.text[..self.at].rfind(LINE_ENDS).map_or(0, |newline| newline + 1))
    }

    /// Reads `key:`, if that is what follows.
    fn key(&mut self) -> Option<Range<usize>> {
        let mut ahead = *self;
        let is_quoted = ahead.eat(b'"');
        let length = ahead.rest().find(|c: char| !c.is_ascii_alphabetic() && c != '_')?;
        let key = ahead.at..ahead.at + length;
        ahead.at = key.end;
        (length > 0 && (!is_quoted || ahead.eat(b'"')) && ahead.eat(b':')).then(|| {
            *self = ahead;
            key
        })
    }

    fn is_at_key(mut self) -> bool {
        self.key().is_some()
    }

    fn is_at_dash(mut self) -> bool {
        self.eat(b'-') && self.rest().starts_with(char::is_whitespace)
    }

    fn value(&mut self, key: &str, style: Style) -> Result<Item> {
        let first = self.peek();
        if self.depth == MAX_DEPTH {
            return Err(self.error(&format!("nested deeper than the limit of {MAX_DEPTH}")));
        }
        self.depth += 1;
        let start = self.at;
        let after_bracket = Self { at: start + 1, ..*self };
        let content = match first {
            Some(b'{') if after_bracket.is_at_key() => {
                Content::Mapping(self.flow(b'}', |it| it.entry(Style::Flow))?)
            }
            Some(b'[') if LIST_KEYS.contains(&key) => {
                Content::List(self.flow(b']', |it| it.value("", Style::Flow))?)
            }
            _ if style == Style::Block && self.is_at_dash() => {
                Content::List(self.block(Self::is_at_dash, |it| {
                    it.at += 1;
                    it.value("", Style::Block)
                })?)
            }
            _ if style == Style::Block && self.is_at_key() => {
                Content::Mapping(self.block(|_| true, |it| it.entry(Style::Block))?)
            }
            _ => {
                self.depth -= 1;
                return Ok(Item { span: self.scalar(style)?, content: Content::Scalar });
            }
        };
        self.depth -= 1;
        Ok(Item { span: start..self.at, content })
    }

    fn entry(&mut self, style: Style) -> Result<(Range<usize>, Item)> {
        let indentation = if style == Style::Block { self.column() } else { None };
        let key = self.key().ok_or_else(|| self.error("expected `key: value`"))?;
        // What stands no deeper than the key belongs to an outer mapping, unless it starts a list.
        if indentation.is_some() && self.column() <= indentation && !self.is_at_dash() {
            let span = key.end..key.end;
            return Ok((key, Item { span, content: Content::Scalar }));
        }
        let text = self.text;
        Ok((key.clone(), self.value(&text[key], style)?))
    }

    /// Items at the present indentation, for as long as one starts.
    fn block<T>(
        &mut self,
        starts_item: fn(Self) -> bool,
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let indentation = self.column();
        let mut items = Vec::new();
        while self.column() == indentation && starts_item(*self) {
            items.push(item(self)?);
        }
        if self.column() > indentation {
            return Err(self.error("unexpected indentation"));
        }
        Ok(items)
    }

    /// Items between brackets, the first of which is next.
    fn flow<T>(&mut self, close: u8, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(b',') && self.peek() != Some(close) {
                return Err(self.error(&format!("expected `,` or `{}`", char::from(close))));
            }
        }
        Ok(items)
    }

    fn scalar(&mut self, style: Style) -> Result<Range<usize>> {
        if self.rest().starts_with('"') { self.quoted() } else { self.unquoted(style) }
    }

    /// The text between the quotes, with its escapes as they are.
    fn quoted(&mut self) -> Result<Range<usize>> {
        let start = self.at + 1;
        let mut is_escaped = false;
        let is_closing = |c| {
            let closes = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            closes
        };
        let length = self.text[start..].find(is_closing);
        let end = start + length.ok_or_else(|| self.error("the quote is not closed"))?;
        self.at = end + 1;
        Ok(start..end)
    }

    /// A value without quotes goes on past the end of a line inside brackets, and after an arrow.
    fn unquoted(&mut self, style: Style) -> Result<Range<usize>> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let (mut end, mut n_open, mut in_comment, mut after_arrow) = (start, 0_usize, false, false);
        for &byte in &bytes[start..] {
            match byte {
                b'\n' | b'\r' if in_comment => in_comment = false,
                _ if in_comment => {}
                b'{' | b'[' | b'(' => n_open += 1,
                b'}' | b']' | b')' if n_open > 0 => n_open -= 1,
                b'#' if n_open > 0 => in_comment = true,
                _ if n_open > 0 => {}
                b'\n' | b'\r' if after_arrow => {}
                b'\n' | b'\r' | b'#' => break,
                b',' | b'}' | b']' if style == Style::Flow => break,
                _ => {}
            }
            end += 1;
            if !byte.is_ascii_whitespace() {
                after_arrow = bytes[start..end].ends_with(b"->");
            }
        }
        let length = self.text[start..end].trim_end().len();
        if n_open > 0 {
            return Err(self.error("a bracket is not closed"));
        }
        if length == 0 {
            return Err(self.error("expected a value"));
        }
        self.at = end;
        Ok(start..start + length)
    }
}
