//! Macros that load or store some lanes of a vector, each in the best way that the target has.

use motzkin_ir::{Scalar, Type};

use super::{
    intrinsics::list,
    prelude::{INLINE, Prelude, by_case},
};

const AVX512: &str = "defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)";

const LITTLE_ENDIAN: &str = "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__";

/// The processors on which a masked store costs as much as a dozen plain ones.
const SLOW_MASKED_STORES: &str =
    "defined(__AVX__) && (defined(__znver1__) || defined(__znver2__) || defined(__znver3__))";

impl Prelude {
    /// A macro that yields a choice as it is. Where one side was loaded from the place that the choice
    /// is stored to, clang would make a masked store of them.
    pub fn blended(&mut self, ty: Type) -> String {
        self.vector_macro("blended", ty, |_, vector| {
            let hidden = format!("({{ {vector} $a = (x); __asm__(\"\" : \"+x\"($a)); $a; }})");
            by_case("@(x)", &[(SLOW_MASKED_STORES, &hidden)], "(x)")
        })
    }

    /// A macro of an address and the first and end lanes. The other lanes are zero.
    pub fn load_lanes(&mut self, ty: Type) -> String {
        self.vector_macro("load_lanes", ty, |prelude, vector| {
            let mut cases = Vec::new();
            if let Some(Masked { name, carrier, n_lanes, bits }) = prelude.masked(ty) {
                let mut value = format!(
                    "__builtin_ia32_load{name}_mask((void *)(p), ({carrier}){{0}}, {bits})"
                );
                if n_lanes > ty.lanes {
                    let low = list(ty.lanes, |lane| lane.to_string());
                    value = format!("__builtin_shufflevector({value}, ({carrier}){{0}}, {low})");
                }
                cases.push((AVX512, format!("(({vector}){value})")));
            }
            if let Some(Masked { name, bits, .. }) = prelude.masked_by_vector(ty) {
                let value = format!("__builtin_ia32_maskload{name}((void *)(p), {bits})");
                cases.push(("defined(__AVX__)", format!("(({vector}){value})")));
            }
            let each =
                prelude.each_active_lane(ty, &format!("{vector} $v = {{0}};"), "$v[$l] = $p[$l]");
            let each = format!("({{ {each} $v; }})");
            let by_words = prelude.load_by_words(ty, &each);
            cases.extend(by_words.map(|load| (LITTLE_ENDIAN, load)));
            by_case("@(p, first, end)", &cases, &each)
        })
    }

    /// A macro of an address, the first and end lanes, and a vector.
    pub fn store_lanes(&mut self, ty: Type) -> String {
        self.vector_macro("store_lanes", ty, |prelude, vector| {
            let mut cases = Vec::new();
            if let Some(Masked { name, carrier, n_lanes, bits }) = prelude.masked(ty) {
                let mut value = "(x)".to_owned();
                if n_lanes > ty.lanes {
                    let padded = list(n_lanes, |lane| lane.min(ty.lanes).to_string());
                    value = format!("__builtin_shufflevector(x, ({vector}){{0}}, {padded})");
                }
                cases.push((
                    AVX512,
                    format!(
                        "__builtin_ia32_store{name}_mask((void *)(p), ({carrier}){value}, {bits})"
                    ),
                ));
            }
            if let Some(Masked { name, carrier, bits, .. }) = prelude.masked_by_vector(ty) {
                let store =
                    format!("__builtin_ia32_maskstore{name}((void *)(p), {bits}, ({carrier})(x))");
                let by_words = prelude.store_by_words(ty, &store);
                cases.extend(by_words.map(|store| (SLOW_MASKED_STORES, store)));
                cases.push(("defined(__AVX__)", store));
            }
            let each =
                prelude.each_active_lane(ty, &format!("{vector} $v = (x);"), "$p[$l] = $v[$l]");
            let each = format!("({{ {each} }})");
            let by_words = prelude.store_by_words(ty, &each);
            cases.extend(by_words.map(|store| (LITTLE_ENDIAN, store)));
            by_case("@(p, first, end, x)", &cases, &each)
        })
    }

    /// A macro of an address, a mask with lanes as wide as the values', and a vector.
    pub fn store_masked(&mut self, ty: Type) -> String {
        self.vector_macro("store_masked", ty, |prelude, vector| {
            let (mut cases, bytes) = (Vec::new(), ty.scalar.bytes() * ty.lanes);
            let (letter, integer) = match ty.scalar.bytes() {
                1 => ('b', "char"),
                2 => ('w', "short"),
                4 => ('d', "int"),
                _ => ('q', "long long"),
            };
            let signs = format!("({})(m)", prelude.carrier(integer, bytes));
            if let Some(Masked { name, carrier, .. }) = prelude.masked(ty).filter(|_| bytes >= 16) {
                let bits = format!("__builtin_ia32_cvt{letter}2mask{}({signs})", 8 * bytes);
                let store = format!("__builtin_ia32_store{name}_mask((void *)(p), ({carrier})(x), {bits})");
                cases.push((AVX512, store));
            }
            if let Some(Masked { name, carrier, .. }) = prelude.masked_by_vector(ty) {
                let store = |mask: &str, value: &str| {
                    format!("__builtin_ia32_maskstore{name}((void *)(p), {mask}, ({carrier}){value})")
                };
                let (mask, whole) = (prelude.carrier(integer, bytes), prelude.memory_type(ty));
                // Conditions on data mostly agree among neighbours.
                let if_mixed = format!(
                    "({{ {mask} $m = {signs}; {vector} $v = (x); \\\n  \
                    int $bits = __builtin_ia32_movmsk{name}(({carrier})$m); \\\n  \
                    if ($bits == {}) *({whole} *)(p) = $v; else if ($bits) {}; }})",
                    (1 << ty.lanes) - 1,
                    store("$m", "$v"),
                );
                cases.push((SLOW_MASKED_STORES, if_mixed));
                let store = store(&signs, "(x)");
                cases.push(("defined(__AVX__)", store));
            }
            let (element, bits) = (prelude.memory_type(ty.scalar.into()), prelude.bits_type(ty));
            let each = format!(
                "({{ {element} *$p = ({element} *)(p); {bits} $m = ({bits})(m); {vector} $v = (x); \\\n  \
                for (int $l = 0; $l < {}; $l++) {{ if ($m[$l]) $p[$l] = $v[$l]; }} }})",
                ty.lanes
            );
            by_case("@(p, m, x)", &cases, &each)
        })
    }

    fn each_active_lane(&mut self, ty: Type, declaration: &str, action: &str) -> String {
        let (element, lanes) = (self.memory_type(ty.scalar.into()), ty.lanes);
        format!(
            "{element} *$p = ({element} *)(p); long $first = (first), $end = (end); \
            {declaration} \\\n  \
            for (int $l = 0; $l < {lanes}; $l++) {{ if ($l >= $first && $l < $end) {action}; }}"
        )
    }

    /// A function that limits a value to the range from 0 to its second argument, with no branch.
    pub(super) fn clamp(&mut self) -> String {
        self.scalar_function("clamp", Scalar::I64, "$a = $a < 0 ? 0 : $a, $a > $b ? $b : $a")
    }

    /// AVX-512's masked move for `ty`, on a register of at least 16 bytes.
    fn masked(&mut self, ty: Type) -> Option<Masked> {
        let bytes = Some((ty.scalar.bytes() * ty.lanes).max(16)).filter(|&bytes| bytes <= 64)?;
        let (name, element) = match ty.scalar.bytes() {
            1 => ("dquqi", "char"),
            2 => ("dquhi", "short"),
            4 => ("ups", "float"),
            _ => ("upd", "double"),
        };
        let clamp = self.clamp();
        let below = self.define("lanes_below", |_| {
            let body =
                format!("$a = {clamp}($a, $b); return ((1UL << ($a & 63)) - 1) | -($a >> 6);");
            format!("{INLINE}\nunsigned long @(long $a, long $b) {{ {body} }}")
        });
        Some(Masked {
            name: format!("{name}{}", 8 * bytes),
            carrier: self.carrier(element, bytes),
            n_lanes: bytes / ty.scalar.bytes(),
            bits: format!("{below}(end, {0}) & ~{below}(first, {0})", ty.lanes),
        })
    }

    /// AVX's masked move for `ty`, which takes its mask as a vector.
    fn masked_by_vector(&mut self, ty: Type) -> Option<Masked> {
        let bytes = ty.scalar.bytes() * ty.lanes;
        let (name, element, integer) = match (ty.scalar.bytes(), bytes) {
            (4, 16 | 32) => ("ps", "float", "int"),
            (8, 16 | 32) => ("pd", "double", "long long"),
            _ => return None,
        };
        let clamp = self.clamp();
        let (mask, lanes) = (self.carrier(integer, bytes), ty.lanes);
        let positions = format!("({mask}){{{}}}", list(lanes, |lane| lane.to_string()));
        let bound = |name| format!("({integer}){clamp}({name}, {lanes})");
        Some(Masked {
            name: format!("{name}{}", if bytes == 32 { "256" } else { "" }),
            carrier: self.carrier(element, bytes),
            n_lanes: lanes,
            bits: format!(
                "({mask})(({positions} >= {}) & ({positions} < {}))",
                bound("first"),
                bound("end")
            ),
        })
    }
}

/// The parts of a call to a builtin for a masked load or store.
struct Masked {
    /// The end of the builtin's name.
    name: String,
    carrier: String,
    /// The lanes of the carrier.
    n_lanes: u32,
    /// The mask, from the macro's parameters `first` and `end`.
    bits: String,
}
