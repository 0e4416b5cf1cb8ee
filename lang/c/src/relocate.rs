//! Makes a main file mean the same when it is compiled from another folder.

use motzkin_ir::Span;

use crate::{
    lexer::Lexer,
    source::{Origin, Source},
    token::{Class, Symbols, Token},
};

/// Why a file means what it does only where it is, or under its own line numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has {0}")]
pub struct Immovable(&'static str);

/// The file, with each `#include "name"` changed to the path that `beside` gives for the name, if it
/// gives one. Skipped text is changed too. No line moves.
///
/// # Errors
///
/// If the file may look for a header beside itself in another way, numbers its own lines, or
/// tells when it was saved.
pub fn relocate(
    bytes: &[u8],
    beside: impl Fn(&str) -> Option<String>,
) -> Result<Vec<u8>, Immovable> {
    // The lexer does not know these, and they could hide a directive.
    if [b"??=", b"??/"].iter().any(|it| memchr::memmem::find(bytes, *it).is_some()) {
        return Err(Immovable("a trigraph"));
    } else if memchr::memmem::find(bytes, b"__TIMESTAMP__").is_some() {
        return Err(Immovable("`__TIMESTAMP__`"));
    }
    let mut symbols = Symbols::new();
    let mut lexer = Lexer::new(0, &Source::new("".into(), bytes.to_vec(), Origin::User));
    let (mut output, mut copied) = (Vec::new(), 0);
    loop {
        let token = lexer.next(&mut symbols);
        if token.class == Class::End {
            output.extend(&bytes[copied..]);
            return Ok(output);
        } else if token.starts_line && token.word() == "#" {
            let line: Vec<_> = std::iter::from_fn(|| lexer.next_on_line(&mut symbols)).collect();
            let Some(Span { start, end, .. }) = quoted_header(&line, &symbols)? else { continue };
            let name = str::from_utf8(&bytes[start as usize..end as usize]).ok();
            let name =
                name.filter(|name| !name.contains('\\')).ok_or(Immovable("an odd header"))?;
            if let Some(path) = beside(name.trim_matches('"')) {
                output.extend(&bytes[copied..start as usize]);
                output.extend(format!("\"{path}\"").bytes());
                copied = end as usize;
            }
        }
    }
}

/// The operand of a directive, if it is `#include "name"`.
fn quoted_header(line: &[Token], symbols: &Symbols) -> Result<Option<Span>, Immovable> {
    let asks_for_header = |three: &[Token]| {
        matches!(symbols.bytes(three[0].symbol), b"__has_include" | b"__has_include_next")
            && three[1].word() == "("
            && three[2].word() != "<"
    };
    let [name, operand, ..] = line else { return Ok(None) };
    match symbols.bytes(name.symbol) {
        b"include" if operand.class == Class::String => Ok(Some(operand.span)),
        b"include" | b"include_next" | b"import" | b"embed" if operand.word() != "<" => {
            Err(Immovable("an `#include` whose file is not plainly named"))
        }
        word if word == b"line" || name.class == Class::Number => Err(Immovable("a `#line`")),
        _ if line.windows(3).any(asks_for_header) => Err(Immovable("a quoted `__has_include`")),
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(source: &str) -> Result<String, Immovable> {
        let beside = |name: &str| (name == "a.h").then(|| "/src/a.h".to_owned());
        relocate(source.as_bytes(), beside).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn only_directives_that_find_a_neighbour_change() {
        let source = "#if 0\r\n # /**/ include \"a.h\"\r\n#endif\n#include \"b.h\"\n#include <a.h>\n\
            /*\n#include \"a.h\"\n*/";
        assert_eq!(moved(source).unwrap(), source.replacen("a.h", "/src/a.h", 1));
    }

    #[test]
    fn other_ways_to_a_neighbour_are_refused() {
        for source in ["#include NAME", "#if __has_include(\"a.h\")", "#line 7", "# 7 \"a.y\""] {
            assert!(moved(source).is_err(), "{source}");
        }
        assert!(moved("#if __has_include(<a.h>)\n#endif").is_ok());
    }
}
