//! C's binary operators, and their values on integer constants.

use motzkin_ir::{Binary, Compare};

use crate::types::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Arithmetic(Binary),
    Relation(Compare),
    And,
    Or,
}

impl Operator {
    /// The operator that `word` spells, and its precedence: higher binds tighter, from 1.
    pub fn parse(word: &str) -> Option<(Self, u8)> {
        use Operator::{And, Arithmetic, Or, Relation};
        Some(match word {
            "||" => (Or, 1),
            "&&" => (And, 2),
            "|" => (Arithmetic(Binary::BitOr), 3),
            "^" => (Arithmetic(Binary::BitXor), 4),
            "&" => (Arithmetic(Binary::BitAnd), 5),
            "==" => (Relation(Compare::Eq), 6),
            "!=" => (Relation(Compare::Ne), 6),
            "<" => (Relation(Compare::Lt), 7),
            "<=" => (Relation(Compare::Le), 7),
            ">" => (Relation(Compare::Gt), 7),
            ">=" => (Relation(Compare::Ge), 7),
            "<<" => (Arithmetic(Binary::Shl), 8),
            ">>" => (Arithmetic(Binary::Shr), 8),
            "+" => (Arithmetic(Binary::Add), 9),
            "-" => (Arithmetic(Binary::Sub), 9),
            "*" => (Arithmetic(Binary::Mul), 10),
            "/" => (Arithmetic(Binary::Div), 10),
            "%" => (Arithmetic(Binary::Rem), 10),
            _ => return None,
        })
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Arithmetic(Binary::Shl | Binary::Shr))
    }

    /// The result for converted operands of type `ty`, wrapped as compilers wrap constants. There
    /// is none for a division by zero or a shift out of range.
    pub fn fold(self, a: i128, b: i128, ty: Number) -> Option<i128> {
        let count = || u32::try_from(b).ok().filter(|&count| count < 8 * ty.scalar().bytes());
        Some(ty.wrap(match self {
            Self::And => (a != 0 && b != 0).into(),
            Self::Or => (a != 0 || b != 0).into(),
            Self::Relation(Compare::Eq) => (a == b).into(),
            Self::Relation(Compare::Ne) => (a != b).into(),
            Self::Relation(Compare::Lt) => (a < b).into(),
            Self::Relation(Compare::Le) => (a <= b).into(),
            Self::Relation(Compare::Gt) => (a > b).into(),
            Self::Relation(Compare::Ge) => (a >= b).into(),
            Self::Arithmetic(Binary::Add) => a + b,
            Self::Arithmetic(Binary::Sub) => a - b,
            Self::Arithmetic(Binary::Mul) => a.wrapping_mul(b),
            Self::Arithmetic(Binary::Div) => a.checked_div(b)?,
            Self::Arithmetic(Binary::Rem) => a.checked_rem(b)?,
            Self::Arithmetic(Binary::BitAnd) => a & b,
            Self::Arithmetic(Binary::BitOr) => a | b,
            Self::Arithmetic(Binary::BitXor) => a ^ b,
            Self::Arithmetic(Binary::Shl) => a << count()?,
            Self::Arithmetic(Binary::Shr) => a >> count()?,
            Self::Arithmetic(_) => return None,
        }))
    }
}
