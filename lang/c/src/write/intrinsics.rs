//! Macros for the vector operations that GNU C has no operator for.
//!
//! They are macros because a function that takes a wide vector has an ABI that depends on the
//! target. Their arguments have no side effects.

use motzkin_ir::{Binary, Scalar, Type};

use super::prelude::{Prelude, by_case, c_name, short_name};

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
    pub(super) fn vector_macro(
        &mut self,
        name: &str,
        ty: Type,
        make: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let vector = self.value_type(ty);
        self.define(&format!("{name}_{}", short_name(ty)), |prelude| make(prelude, &vector))
    }

    pub(super) fn bits_type(&mut self, ty: Type) -> String {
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

    /// The `Min` or `Max` of two vectors. gcc does not find x86's instruction in a choice by masks.
    pub fn extreme(&mut self, op: Binary, ty: Type) -> String {
        let (name, test) = if op == Binary::Min { ("min", "$a < $b") } else { ("max", "$a > $b") };
        self.vector_macro(name, ty, |prelude, vector| {
            let for_gcc = x86_extreme(ty).map(|(has, element, suffix)| {
                let bytes = ty.scalar.bytes() * ty.lanes;
                let carrier = prelude.carrier(element, bytes);
                let (builtin, operands) = (
                    format!("__builtin_ia32_p{name}{suffix}"),
                    format!("({carrier})(x), ({carrier})(y)"),
                );
                // The widest exist only with a mask.
                let call = if bytes == 64 {
                    let every_lane = u64::MAX >> (64 - ty.lanes);
                    format!("{builtin}_mask({operands}, ({carrier}){{0}}, {every_lane:#x}U)")
                } else {
                    format!("{builtin}({operands})")
                };
                (has, format!("(({vector}){call})"))
            });
            by_case("@(x, y)", for_gcc.as_slice(), &prelude.picking(ty, test))
        })
    }

    /// Yields `$a` in the lanes where `test` holds, and else `$b`.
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
    /// It would trace those back through a shuffle and load each by itself, but for an empty `asm`.
    pub fn widen(&mut self, from: Type, to: Type) -> String {
        self.vector_macro(&format!("{}_to", short_name(from)), to, |prelude, vector| {
            let (source, lanes) =
                (prelude.value_type(from), list(to.lanes, |lane| format!("$a[{lane}]")));
            let for_gcc =
                |fence| format!("({{ {source} $a = (x); {fence}({vector}){{{lanes}}}; }})");
            let mut cases =
                vec![("defined(__clang__)", format!("__builtin_convertvector(x, {vector})"))];
            let unpacked = prelude.unpacked(from, to);
            cases.extend(unpacked.map(|it| ("defined(__SSE2__) && !defined(__SSE4_1__)", it)));
            let has_register = match from.scalar.bytes() * from.lanes {
                8 | 16 => Some("defined(__SSE2__)"),
                32 => Some("defined(__AVX__)"),
                _ => None,
            };
            cases.extend(has_register.map(|test| (test, for_gcc(r#"__asm__("" : "+v"($a)); "#))));
            by_case("@(x)", &cases, &for_gcc(""))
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

    /// The vector type that x86's builtins declare.
    pub(super) fn carrier(&mut self, element: &str, bytes: u32) -> String {
        let name = format!("{}_{bytes}_bytes", element.replace(' ', "_"));
        self.typedef(&name, element, &format!("__vector_size__({bytes})"))
    }
}

/// Where gcc has a builtin for the least of integers: the test for it, its type of element, and the
/// end of its name.
pub(super) fn x86_extreme(ty: Type) -> Option<(&'static str, &'static str, String)> {
    let (element, kind) = match ty.scalar {
        Scalar::I8 => ("char", "sb"),
        Scalar::U8 => ("char", "ub"),
        Scalar::I16 => ("short", "sw"),
        Scalar::U16 => ("short", "uw"),
        Scalar::I32 => ("int", "sd"),
        Scalar::U32 => ("int", "ud"),
        _ => return None,
    };
    let bits = 8 * ty.scalar.bytes() * ty.lanes;
    let test = match (bits, kind) {
        (128, "ub" | "sw") => "defined(__SSE2__) && !defined(__clang__)",
        (128, _) => "defined(__SSE4_1__) && !defined(__clang__)",
        (256, _) => "defined(__AVX2__) && !defined(__clang__)",
        (512, _) => "defined(__AVX512BW__) && !defined(__clang__)",
        _ => return None,
    };
    Some((test, element, format!("{kind}{bits}")))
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
