//! Partial vectors on little-endian processors that have no masks for them, or slow ones.
//!
//! Taken lane by lane, such a vector goes through memory, with a branch for each lane. Its first lanes
//! are instead moved as 64-bit words, and a word that is not whole in two or three overlapping parts.

use motzkin_ir::Type;

use super::{
    intrinsics::list,
    prelude::{INLINE, Prelude},
};

impl Prelude {
    /// A body for `load_lanes`, given the expression that serves for any lanes.
    pub(super) fn load_by_words(&mut self, ty: Type, in_general: &str) -> Option<String> {
        let Words { head, words, n_words } = self.words(ty)?;
        let load = self.define("load_word", |prelude| {
            let (word, half) = (prelude.unaligned("long"), prelude.unaligned("int"));
            format!(
                "{INLINE}\nunsigned long @(const unsigned char *$p, long $at, long $n) {{\n  \
                if (($n -= $at) <= 0) return 0;\n  $p += $at;\n  \
                if ($n >= 8) return *(const {word} *)$p;\n  \
                if ($n >= 4) return *(const {half} *)$p | \
                (unsigned long)*(const {half} *)($p + $n - 4) << 8 * ($n - 4);\n  \
                return *$p | $p[$n / 2] << 8 * ($n / 2) | $p[$n - 1] << 8 * ($n - 1);\n}}"
            )
        });
        let all = list(n_words, |word| format!("{load}($q, {}, $n)", 8 * word));
        let vector = self.value_type(ty);
        let by_words = format!("({{ {head} ({vector})({words}){{{all}}}; }})");
        Some(format!("((first) > 0 ? {in_general} : \\\n  {by_words})"))
    }

    /// The same for `store_lanes`.
    pub(super) fn store_by_words(&mut self, ty: Type, in_general: &str) -> Option<String> {
        let Words { head, words, n_words } = self.words(ty)?;
        let store = self.define("store_word", |prelude| {
            let (word, half) = (prelude.unaligned("long"), prelude.unaligned("int"));
            format!(
                "{INLINE}\nvoid @(unsigned char *$p, long $at, long $n, unsigned long $x) {{\n  \
                if (($n -= $at) <= 0) return;\n  $p += $at;\n  \
                if ($n >= 8) *({word} *)$p = $x;\n  \
                else if ($n >= 4) *({half} *)$p = (unsigned)$x, \
                *({half} *)($p + $n - 4) = (unsigned)($x >> 8 * ($n - 4));\n  \
                else *$p = (unsigned char)$x, $p[$n / 2] = (unsigned char)($x >> 8 * ($n / 2)), \
                $p[$n - 1] = (unsigned char)($x >> 8 * ($n - 1));\n}}"
            )
        });
        let all = list(n_words, |word| format!("{store}($q, {}, $n, $w[{word}])", 8 * word));
        let by_words = format!("({{ {head} {words} $w = ({words})(x); {all}; }})");
        Some(format!("((first) > 0 ? {in_general} : \\\n  {by_words})"))
    }

    fn words(&mut self, ty: Type) -> Option<Words> {
        let (size, lanes) = (ty.scalar.bytes(), ty.lanes);
        // A vector of four bytes is half a word.
        let (bytes, integer) = match size * lanes {
            ..4 => return None,
            4 => (4, "unsigned"),
            bytes => (bytes, "unsigned long"),
        };
        let clamp = self.clamp();
        let head = format!(
            "unsigned char *$q = (unsigned char *)(p); long $n = {size} * {clamp}(end, {lanes});"
        );
        Some(Words { head, words: self.carrier(integer, bytes), n_words: bytes.div_ceil(8) })
    }

    fn unaligned(&mut self, integer: &str) -> String {
        let attributes = "__aligned__(1), __may_alias__";
        self.typedef(&format!("unaligned_{integer}"), &format!("unsigned {integer}"), attributes)
    }
}

/// A vector as words.
struct Words {
    /// Declares its address `$q`, and the number `$n` of its active bytes.
    head: String,
    /// The type of a vector of as many words.
    words: String,
    n_words: u32,
}
