//! Macros for the vector operations that GNU C has no operator for.
//!
//! They are macros because a function that takes a wide vector has an ABI that depends on the
//! target. Each evaluates its arguments once.

use motzkin_ir::{Scalar, Type};

use super::prelude::{INLINE, Prelude, by_case, c_name, short_name};

const AVX512: &str = "defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)";

const LITTLE_ENDIAN: &str = "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__";

/// The processors on which a masked store takes some thirty cycles.
const SLOW_MASKED_STORES: &str =
    "defined(__AVX__) && (defined(__znver1__) || defined(__znver2__) || defined(__znver3__))";

/// The signed integer vector with lanes of `bytes` bytes. A mask has all bits of a lane equal.
pub(super) fn mask_type(bytes: u32, lanes: u32) -> Type {
    let scalar = match bytes {
        1 => Scalar::I8,
        2 => Scalar::I16,
        4 => Scalar::I32,
        _ => Scalar::I64,
    };
    Type { scalar, lanes }
}

/// `item(0), item(1), ...`.
pub(super) fn list(count: u32, item: impl Fn(u32) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

impl Prelude {
    fn vector_macro(
        &mut self,
        name: &str,
        ty: Type,
        make: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let vector = self.value_type(ty);
        self.define(&format!("{name}_{}", short_name(ty)), |prelude| make(prelude, &vector))
    }

    fn bits_type(&mut self, ty: Type) -> String {
        self.value_type(mask_type(ty.scalar.bytes(), ty.lanes))
    }

    pub fn splat(&mut self, ty: Type) -> String {
        self.vector_macro("splat", ty, |_, vector| {
            let (scalar, lanes) = (c_name(ty.scalar), list(ty.lanes, |_| "$a".to_owned()));
            format!("#define @(x) ({{ {scalar} $a = (x); ({vector}){{{lanes}}}; }})")
        })
    }

    /// Takes a mask with lanes as wide as the values'.
    pub fn select(&mut self, ty: Type) -> String {
        self.vector_macro("select", ty, |prelude, vector| {
            let bits = prelude.bits_type(ty);
            format!(
                "#define @(m, x, y) ({{ {bits} $m = ({bits})(m); \\\n  \
                ({vector})(($m & ({bits})(x)) | (~$m & ({bits})(y))); }})"
            )
        })
    }

    /// A macro that yields a choice as it is. Where one side was loaded from the place that the choice
    /// is stored to, clang would make a masked store of them.
    pub fn blended(&mut self, ty: Type) -> String {
        self.vector_macro("blended", ty, |_, vector| {
            let hidden = format!("({{ {vector} $a = (x); __asm__(\"\" : \"+x\"($a)); $a; }})");
            by_case("@(x)", &[(SLOW_MASKED_STORES, &hidden)], "(x)")
        })
    }

    /// A macro of `$a` and `$b` that yields `$a` in the lanes where `test` holds, and else `$b`.
    pub fn pick(&mut self, name: &str, ty: Type, test: &str) -> String {
        self.vector_macro(name, ty, |prelude, _| {
            format!("#define @(x, y) {}", prelude.picking(ty, test))
        })
    }

    fn picking(&mut self, ty: Type, test: &str) -> String {
        let (vector, select) = (self.value_type(ty), self.select(ty));
        format!("({{ {vector} $a = (x), $b = (y); {select}({test}, $a, $b); }})")
    }

    /// Integer division, remainder or floor division, in which a spare lane of zero cannot trap.
    pub fn divide(&mut self, name: &str, ty: Type, result: &str) -> String {
        self.vector_macro(name, ty, |_, vector| {
            format!(
                "#define @(x, y) ({{ {vector} $a = (x), $b = (y); \
                $b -= ({vector})($b == 0); ({vector})({result}); }})"
            )
        })
    }

    /// Converts to wider lanes. gcc finds the single instruction only from the separate lanes.
    pub fn widen(&mut self, from: Type, to: Type) -> String {
        self.vector_macro(&format!("{}_to", short_name(from)), to, |prelude, vector| {
            let (source, lanes) =
                (prelude.value_type(from), list(to.lanes, |lane| format!("$a[{lane}]")));
            let for_gcc = format!("({{ {source} $a = (x); ({vector}){{{lanes}}}; }})");
            let mut cases =
                vec![("defined(__clang__)", format!("__builtin_convertvector(x, {vector})"))];
            let unpacked = prelude.unpacked(from, to);
            cases.extend(unpacked.map(|it| ("defined(__SSE2__) && !defined(__SSE4_1__)", it)));
            by_case("@(x)", &cases, &for_gcc)
        })
    }

    /// The integers `x` in wider lanes, by interleaving them with zeros, or with themselves before a
    /// shift. Where there is no instruction for it, gcc would insert the lanes one by one.
    fn unpacked(&mut self, from: Type, to: Type) -> Option<String> {
        let (narrow, wide) = (from.scalar.bytes(), to.scalar.bytes());
        if !to.scalar.is_integer() || wide * to.lanes != 16 || wide > 4 {
            return None;
        }
        let bits = if wide == 2 * narrow { "long long" } else { "int" };
        let mut value = format!("({}){{({bits})(x)}}", self.carrier(bits, 16));
        let steps = [(1, "char", "bw"), (2, "short", "wd")];
        for (_, element, name) in steps.into_iter().filter(|step| (narrow..wide).contains(&step.0))
        {
            let carrier = self.carrier(element, 16);
            let upper =
                if from.scalar.is_signed() { "$a".into() } else { format!("({carrier}){{0}}") };
            value = format!(
                "({{ {carrier} $a = ({carrier}){value}; __builtin_ia32_punpckl{name}128($a, {upper}); }})"
            );
        }
        if from.scalar.is_signed() {
            let signed = self.bits_type(to);
            value = format!("(({signed}){value} >> {})", 8 * (wide - narrow));
        }
        Some(format!("(({}){value})", self.value_type(to)))
    }

    /// A library function, with exactly the results of the compiler's scalar call in each lane.
    pub fn math(&mut self, name: &str, ty: Type, arguments: &[Type]) -> String {
        self.vector_macro(name, ty, |prelude, vector| {
            let names = || ["x", "y", "z"].into_iter().zip(["$a", "$b", "$c"]).zip(arguments);
            let parameters: Vec<_> = names().map(|((parameter, _), _)| parameter).collect();
            let locals = names().map(|((parameter, local), &ty)| {
                format!("{} {local} = ({parameter}); ", prelude.value_type(ty))
            });
            let locals: String = locals.collect();
            let calls = list(ty.lanes, |lane| {
                let operands: Vec<_> =
                    names().map(|((_, local), _)| format!("{local}[{lane}]")).collect();
                format!("\\\n  __builtin_{name}({})", operands.join(", "))
            });
            let (mut cases, mut otherwise) =
                (Vec::new(), format!("({{ {locals}({vector}){{{calls}}}; }})"));
            match name {
                "sqrt" | "sqrtf" => {
                    let report = prelude.domain_error(ty);
                    let checked = |root| format!("({{ {locals}{report}($a); {root}; }})");
                    cases.extend(
                        square_root(ty).into_iter().map(|(test, root)| (test, checked(root))),
                    );
                }
                "fabs" | "fabsf" => {
                    let most =
                        if ty.scalar == Scalar::F32 { "0x7fffffff" } else { "0x7fffffffffffffff" };
                    otherwise = format!("(({vector})(({})(x) & {most}))", prelude.bits_type(ty));
                }
                "abs" | "labs" | "llabs" => {
                    let unsigned = prelude.value_type(Type { scalar: unsigned(ty.scalar), ..ty });
                    let select = prelude.select(ty);
                    otherwise = format!("({{ {locals}{select}($a < 0, -({unsigned})$a, $a); }})");
                }
                // C leaves open which of two zeros is the result. On x86 clang yields the first,
                // and so does gcc when it loads an operand from memory.
                "fmax" | "fmaxf" | "fmin" | "fminf" => {
                    let better = if name.starts_with("fmax") { '>' } else { '<' };
                    let test = format!("($a == $a) & ~($b {better} $a)");
                    cases.push(("defined(__x86_64__)", prelude.picking(ty, &test)));
                }
                _ => {}
            }
            by_case(&format!("@({})", parameters.join(", ")), &cases, &otherwise)
        })
    }

    /// A macro that sets `errno` as `sqrt` does, if a lane of its operand is negative.
    fn domain_error(&mut self, ty: Type) -> String {
        self.vector_macro("check_domain", ty, |prelude, vector| {
            let (negative, bits) = ("((x) < 0)", prelude.bits_type(ty));
            let suffix = if ty.scalar == Scalar::F32 { "ps" } else { "pd" };
            let signs =
                |width| format!("__builtin_ia32_movmsk{suffix}{width}(({vector}){negative})");
            let for_x86 = match ty.scalar.bytes() * ty.lanes {
                16 => Some(("defined(__SSE2__)", signs(""))),
                32 => Some(("defined(__AVX__)", signs("256"))),
                // Less than, quietly, in all lanes.
                64 => Some((
                    "defined(__AVX512F__)",
                    format!("__builtin_ia32_cmp{suffix}512_mask(x, ({vector}){{0}}, 17, -1, 4)"),
                )),
                _ => None,
            };
            let lanes: Vec<_> = (0..ty.lanes).map(|lane| format!("$m[{lane}]")).collect();
            let by_lane = format!("({{ {bits} $m = ({bits}){negative}; {}; }})", lanes.join(" | "));
            let report = |any: &str| {
                format!(
                    "if (__builtin_expect({any}, 0)) \\\n  \
                    {{ __volatile__ double $v = -1; $v = __builtin_sqrt($v); }}"
                )
            };
            let mut cases = vec![("defined(__NO_MATH_ERRNO__)", String::new())];
            cases.extend(for_x86.map(|(test, any)| (test, report(&any))));
            by_case("@(x)", &cases, &report(&by_lane))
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

    /// The vector type that x86's builtins declare.
    pub(super) fn carrier(&mut self, element: &str, bytes: u32) -> String {
        let name = format!("{}_{bytes}_bytes", element.replace(' ', "_"));
        self.typedef(&name, element, &format!("__vector_size__({bytes})"))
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

fn square_root(ty: Type) -> Vec<(&'static str, String)> {
    let suffix = if ty.scalar == Scalar::F32 { "ps" } else { "pd" };
    let for_gcc = match ty.scalar.bytes() * ty.lanes {
        16 => Some(("defined(__SSE2__)", format!("__builtin_ia32_sqrt{suffix}($a)"))),
        32 => Some(("defined(__AVX__)", format!("__builtin_ia32_sqrt{suffix}256($a)"))),
        // All lanes, in the current rounding mode.
        64 => Some((
            "defined(__AVX512F__) && !defined(__clang__)",
            format!("__builtin_ia32_sqrt{suffix}512_mask($a, (${}){{0}}, -1, 4)", short_name(ty)),
        )),
        _ => None,
    };
    let for_clang =
        ("__has_builtin(__builtin_elementwise_sqrt)", "__builtin_elementwise_sqrt($a)".to_owned());
    std::iter::once(for_clang).chain(for_gcc).collect()
}

/// The unsigned integer of the same size; any other type is itself.
pub(super) fn unsigned(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::I8 => Scalar::U8,
        Scalar::I16 => Scalar::U16,
        Scalar::I32 => Scalar::U32,
        Scalar::I64 => Scalar::U64,
        _ => scalar,
    }
}
