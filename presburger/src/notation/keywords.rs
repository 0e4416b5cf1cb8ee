//! The names that have a meaning of their own.

use super::lexer::{Lexer, Token};

pub(super) fn is_function_name(name: &str) -> bool {
    is_one_of(name, &["floor", "ceil", "floord", "ceild", "min", "max"])
}

pub(super) fn is_nan(name: &str) -> bool {
    is_one_of(name, &["nan"])
}

/// Whether `text` is one name, and no keyword here or in isl.
pub(super) fn is_plain_name(text: &str) -> bool {
    Lexer::new(text).token == Token::Name(text)
        && !is_function_name(text)
        && !is_one_of(text, &["exists", "true", "false", "mod", "rat", "nan", "infty", "infinity"])
}

/// Keywords are recognised in either case, unless a name of that spelling is declared.
pub(super) fn is_one_of(name: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| name.eq_ignore_ascii_case(keyword))
}
