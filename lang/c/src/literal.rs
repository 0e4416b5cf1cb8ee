//! The values of numeric and character constants (C17 §6.4.4).

use winnow::{
    Parser,
    ascii::{digit0, digit1, hex_digit0, hex_digit1},
    combinator::{alt, opt, preceded, repeat},
    error::EmptyError,
    token::{any, one_of, rest, take_while},
};

use crate::types::Number;

type Parsed<T> = Result<T, EmptyError>;

/// A well-formed constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Literal {
    Int(i128, Number),
    Float(f64, Number),
    /// Of a type that the loop program lacks, or with a value that depends on the compiler.
    Other,
}

/// The value of a preprocessing number, if it is a constant.
pub(crate) fn number(text: &str) -> Option<Literal> {
    let text = text.to_ascii_lowercase();
    alt((hexadecimal_float, decimal_float, integer)).parse(&text).ok()
}

fn integer(input: &mut &str) -> Parsed<Literal> {
    let (radix, digits) = alt((
        preceded("0x", hex_digit1).map(|digits| (16, digits)),
        preceded("0b", digit1).map(|digits| (2, digits)),
        digit1.map(|digits: &str| (if digits.starts_with('0') { 8 } else { 10 }, digits)),
    ))
    .parse_next(input)?;
    let (unsigned, n_longs) = match rest.parse_next(input)? {
        "" => (false, 0),
        "l" => (false, 1),
        "ll" => (false, 2),
        "u" => (true, 0),
        "ul" | "lu" => (true, 1),
        "ull" | "llu" => (true, 2),
        "i" | "j" | "wb" | "uwb" => return Ok(Literal::Other),
        _ => return Err(EmptyError),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).map_err(|_| EmptyError)?);
    let candidates = [Number::Int, Number::Long, Number::LongLong][n_longs..].iter();
    let mut candidates = candidates.flat_map(|&signed| {
        [(!unsigned).then_some(signed), (unsigned || radix != 10).then_some(signed.unsigned())]
    });
    let fitting = candidates.find_map(|ty| ty.filter(|ty| ty.wrap(value) == value));
    Ok(fitting.map_or(Literal::Other, |ty| Literal::Int(value, ty)))
}

fn exponent<'a>(letter: char) -> impl Parser<&'a str, &'a str, EmptyError> {
    preceded(letter, (opt(one_of(['+', '-'])), digit1).take())
}

/// The type that a suffix selects; none for `long double`, imaginary and extended types.
fn float_suffix(input: &mut &str) -> Parsed<Option<Number>> {
    match rest.parse_next(input)? {
        "" => Ok(Some(Number::Double)),
        "f" => Ok(Some(Number::Float)),
        "l" | "q" | "w" | "d" | "i" | "j" | "fi" | "if" | "li" | "il" | "df" | "dd" | "dl"
        | "f16" | "bf16" | "f32" | "f64" | "f128" | "f32x" | "f64x" => Ok(None),
        _ => Err(EmptyError),
    }
}

fn decimal_float(input: &mut &str) -> Parsed<Literal> {
    let forms = ((digit0, '.', digit0, opt(exponent('e'))).take(), (digit1, exponent('e')).take());
    let (text, ty) = (alt(forms), float_suffix).parse_next(input)?;
    match ty {
        Some(ty @ Number::Float) => text.parse::<f32>().map(|v| Literal::Float(v.into(), ty)),
        Some(ty) => text.parse().map(|value| Literal::Float(value, ty)),
        None => Ok(Literal::Other),
    }
    .map_err(|_| EmptyError)
}

/// Only constants that a `double` holds exactly get a value, so there is at most one rounding.
fn hexadecimal_float(input: &mut &str) -> Parsed<Literal> {
    let fraction = opt(preceded('.', hex_digit0)).map(Option::unwrap_or_default);
    let (whole, fraction, power, ty) =
        preceded("0x", (hex_digit0, fraction, exponent('p'), float_suffix)).parse_next(input)?;
    let exact = || {
        let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
        if digits == 0 {
            return Some(0.0);
        }
        let zeros = digits.trailing_zeros();
        let odd = digits >> zeros;
        let power = i64::from(power.parse::<i32>().ok()?) + i64::from(zeros);
        let power = power - 4 * fraction.len() as i64;
        let two_to = |power: i64| f64::from_bits(((1023 + power) as u64) << 52);
        (odd < 1 << 53 && (-1074..=1023).contains(&power))
            .then(|| odd as f64 * two_to(power / 2) * two_to(power - power / 2))
    };
    Ok(match (exact(), ty) {
        (Some(value), Some(ty)) => Literal::Float(ty.round(value), ty),
        _ => Literal::Other,
    })
}

/// The value of a character constant, with its quotes.
pub(crate) fn character(text: &[u8], plain_char: Number) -> Option<Literal> {
    let (prefix, quoted) = text.split_at(text.iter().position(|&byte| byte == b'\'')?);
    let units: Vec<Option<u32>> = repeat(1.., unit).parse(&quoted[1..quoted.len() - 1]).ok()?;
    let (unit_type, ty) = match prefix {
        b"" => (plain_char, Number::Int),
        b"L" => (Number::Int, Number::Int),
        b"u" => (Number::UShort, Number::UShort),
        _ => (Number::UInt, Number::UInt),
    };
    Some(match units[..] {
        [Some(value)] => Literal::Int(unit_type.wrap(value.into()), ty),
        _ => Literal::Other,
    })
}

/// One character or escape sequence, with its value unless that depends on the encoding.
fn unit(input: &mut &[u8]) -> Parsed<Option<u32>> {
    let in_radix = |radix| {
        move |digits: &[u8]| u32::from_str_radix(&String::from_utf8_lossy(digits), radix).ok()
    };
    let simple = any.map(|letter: u8| match b"abtnvfr".iter().position(|&known| known == letter) {
        Some(position) => Some(7 + position as u32),
        None => b"'\"?\\".contains(&letter).then_some(letter.into()),
    });
    let octal = take_while(1..=3, b'0'..=b'7').map(in_radix(8));
    let escape = alt((octal, preceded(b'x', hex_digit1).map(in_radix(16)), simple));
    let plain = any.map(|byte: u8| byte.is_ascii().then_some(byte.into()));
    alt((preceded(b'\\', escape), plain)).parse_next(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_has_the_first_type_that_holds_it() {
        assert_eq!(number("010"), Some(Literal::Int(8, Number::Int)));
        assert_eq!(number("2147483648"), Some(Literal::Int(1 << 31, Number::Long)));
        assert_eq!(number("0x80000000"), Some(Literal::Int(1 << 31, Number::UInt)));
        assert_eq!(number("0x1eULL"), Some(Literal::Int(30, Number::ULongLong)));
        assert_eq!(number("09"), None);
        assert_eq!(number("1x"), None);
    }

    #[test]
    fn a_float_is_rounded_once() {
        let above_a_tie = "1.00000005960464477539062500001f";
        assert_eq!(number(above_a_tie), Some(Literal::Float(1.0 + 2f64.powi(-23), Number::Float)));
        assert_eq!(number("0x1.8p1"), Some(Literal::Float(3.0, Number::Double)));
        assert_eq!(number("0x1p-1074"), Some(Literal::Float(f64::from_bits(1), Number::Double)));
        assert_eq!(number("0x1.00000000000001p0"), Some(Literal::Other));
        assert_eq!(number("1.0L"), Some(Literal::Other));
    }

    #[test]
    fn a_character_has_the_sign_of_plain_char() {
        assert_eq!(character(br"'\377'", Number::Char), Some(Literal::Int(-1, Number::Int)));
        assert_eq!(character(br"'\xff'", Number::UChar), Some(Literal::Int(255, Number::Int)));
        assert_eq!(character(br"'\n'", Number::Char), Some(Literal::Int(10, Number::Int)));
        assert_eq!(character(b"''", Number::Char), None);
    }
}
