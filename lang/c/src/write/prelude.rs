//! The definitions that generated code needs, which go at the top of the file.
//!
//! In their text `$` stands for the prefix that no name of the source has. They use no other name
//! but keywords and reserved ones, since a macro's body meets the user's macros.

use std::collections::BTreeMap;

use motzkin_ir::{Scalar, Type};

/// The warnings of gcc that generated code may draw without being at fault.
const WARNINGS: &str = "pragmas pedantic shadow conversion sign-conversion float-conversion \
    float-equal double-promotion cast-qual cast-align bad-function-cast pointer-arith psabi \
    declaration-after-statement long-long unused-variable unused-but-set-variable unused-value \
    unused-label type-limits tautological-compare address sign-compare bool-compare bool-operation \
    int-in-bool-context parentheses div-by-zero overflow shift-count-overflow shift-negative-value \
    shift-count-negative strict-aliasing strict-overflow uninitialized maybe-uninitialized \
    array-bounds stringop-overflow stringop-overread restrict nonnull nonnull-compare \
    null-dereference aggressive-loop-optimizations alloc-size-larger-than sizeof-array-argument \
    sizeof-pointer-div duplicated-branches logical-op pointer-to-int-cast int-to-pointer-cast \
    nested-externs redundant-decls deprecated-declarations strict-prototypes missing-attributes";

pub(super) const INLINE: &str =
    "extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __artificial__))";

/// A set of definitions.
#[derive(Clone, Debug, Default)]
pub(super) struct Prelude {
    pub prefix: String,
    /// By name, types first. Functions and macros need no other order.
    definitions: BTreeMap<(bool, String), String>,
}

/// The name of a type in C, on an LP64 target. A pointer is a `char *`.
pub fn c_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "_Bool",
        Scalar::I8 => "signed char",
        Scalar::U8 => "unsigned char",
        Scalar::I16 => "short",
        Scalar::U16 => "unsigned short",
        Scalar::I32 => "int",
        Scalar::U32 => "unsigned",
        Scalar::I64 => "long",
        Scalar::U64 => "unsigned long",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::Pointer => "char *",
    }
}

/// A name such as `i32` or `f64x8`.
pub(super) fn short_name(ty: impl Into<Type>) -> String {
    let Type { scalar, lanes } = ty.into();
    let scalar = format!("{scalar:?}").to_lowercase();
    if lanes > 1 { format!("{scalar}x{lanes}") } else { scalar }
}

impl Prelude {
    pub fn new(prefix: &str) -> Self {
        Self { prefix: prefix.to_uppercase(), definitions: BTreeMap::new() }
    }

    pub fn extend(&mut self, other: &Self) {
        self.definitions.extend(other.definitions.clone());
    }

    /// All definitions, each ending its line.
    pub fn text(&self) -> String {
        self.definitions.values().map(|text| format!("{text}\n")).collect()
    }

    /// The full name of a definition, which `make` writes if it is new. In that text, `@` stands
    /// for the full name.
    pub fn define(&mut self, name: &str, make: impl FnOnce(&mut Self) -> String) -> String {
        self.insert(true, name, make)
    }

    /// Like `define`, for a type.
    pub fn typedef(&mut self, name: &str, base: &str, attributes: &str) -> String {
        self.insert(false, name, |_| format!("typedef {base} @ __attribute__(({attributes}));"))
    }

    fn insert(
        &mut self,
        is_late: bool,
        name: &str,
        make: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let key = (is_late, format!("{}{name}", self.prefix));
        if !self.definitions.contains_key(&key) {
            let text = make(self).replace('@', &key.1).replace('$', &self.prefix);
            self.definitions.insert(key.clone(), text);
        }
        key.1
    }

    /// The type of a value.
    pub fn value_type(&mut self, ty: Type) -> String {
        if !ty.is_vector() {
            return c_name(ty.scalar).to_owned();
        }
        let size = format!("__vector_size__({})", ty.scalar.bytes() * ty.lanes);
        self.typedef(&short_name(ty), c_name(ty.scalar), &size)
    }

    /// The type through which memory is accessed. The loop program does not tell `long` from
    /// `long long`, or one pointer type from another, so those accesses may alias anything.
    pub fn memory_type(&mut self, ty: Type) -> String {
        let attributes = match ty.scalar {
            _ if ty.is_vector() => {
                let size = ty.scalar.bytes() * ty.lanes;
                format!("__vector_size__({size}), __aligned__(1), __may_alias__")
            }
            Scalar::I64 | Scalar::U64 | Scalar::Pointer => "__may_alias__".to_owned(),
            _ => return c_name(ty.scalar).to_owned(),
        };
        self.typedef(&format!("{}_in_memory", short_name(ty)), c_name(ty.scalar), &attributes)
    }

    /// A function of `$a` and `$b`, both of the result's type.
    pub fn scalar_function(&mut self, name: &str, scalar: Scalar, result: &str) -> String {
        let ty = c_name(scalar);
        let name = if scalar == Scalar::I64 {
            name.to_owned()
        } else {
            format!("{name}_{}", short_name(scalar))
        };
        self.define(&name, |_| format!("{INLINE}\n{ty} @({ty} $a, {ty} $b) {{ return {result}; }}"))
    }

    /// A function that says whether `add`, `sub` or `mul` overflows a `long`.
    pub fn overflows(&mut self, operation: &str) -> String {
        self.define(&format!("{operation}_overflows"), |_| {
            let test = format!("__builtin_{operation}_overflow($a, $b, &$a)");
            format!("{INLINE}\nint @(long $a, long $b) {{ return {test}; }}")
        })
    }

    /// Macros that switch warnings off, and on again.
    pub fn silence(&mut self) -> (String, String) {
        let off = self.define("warnings_off", |prelude| {
            let one = prelude.define("ignore", |_| "#define @(x) _Pragma(#x)".to_owned());
            let names: Vec<_> = WARNINGS.split(' ').collect();
            let ignored = names
                .iter()
                .map(|name| format!(" \\\n  {one}(GCC diagnostic ignored \"-W{name}\")"));
            let push = "_Pragma(\"GCC diagnostic push\")";
            let for_clang =
                format!("{push} _Pragma(\"clang diagnostic ignored \\\"-Weverything\\\"\")");
            by_compiler("@", &for_clang, &format!("{push}{}", ignored.collect::<String>()))
        });
        (
            off,
            self.define("warnings_on", |_| "#define @ _Pragma(\"GCC diagnostic pop\")".to_owned()),
        )
    }

    /// The condition that vectors as wide as those of an extension of x86 are compiled well. Without
    /// it, gcc takes them apart in memory, and the new loops are several times slower than the old.
    pub fn has_vectors_of(&mut self, extension: &str) -> String {
        let name = self.define(&format!("has_{extension}"), |_| {
            format!(
                "#if defined(__clang__) || defined(__{}__)\n#define @\n#else\n\
                #pragma message \"Motzkin's loops are left out: they need -m{extension}, as by \
                -march=native, or another --machine\"\n#endif",
                extension.to_uppercase()
            )
        });
        format!("defined({name})")
    }

    /// A macro that says that the iterations of the next loop are independent. For clang that also
    /// forces vectorisation, and licenses it to reorder sums, so it is said only if `may_force`.
    pub fn independent(&mut self, may_force: bool) -> String {
        let for_gcc = "_Pragma(\"GCC ivdep\")";
        if !may_force {
            return self.define("no_overlap", |_| by_compiler("@", "", for_gcc));
        }
        // clang reports a failure at whichever function the loop is inlined into.
        let for_clang = "_Pragma(\"clang loop vectorize(assume_safety)\")\n\
            #pragma clang diagnostic ignored \"-Wpass-failed\"";
        self.define("independent", |_| by_compiler("@", for_clang, for_gcc))
    }

    /// A macro that keeps gcc from distributing the loop that it stands in. At `-O3`, gcc 12 can put
    /// the parts of a loop over jammed recurrences in the wrong order.
    pub fn undivided(&mut self) -> String {
        self.define("undivided", |_| by_compiler("@", "", "__asm__ __volatile__(\"\" :);"))
    }

    /// A macro that calls a function of OpenMP, or without that yields `otherwise`.
    pub fn openmp(&mut self, function: &str, otherwise: u32) -> String {
        self.define(function, |_| {
            format!(
                "#ifdef _OPENMP\nextern int omp_get_{function}(void);\n\
                #define @() omp_get_{function}()\n#else\n#define @() {otherwise}\n#endif"
            )
        })
    }

    /// Functions for the bytes to allocate for a buffer, and for its start within them.
    ///
    /// A large buffer asks Linux for huge pages (`MADV_HUGEPAGE`), since a fault for each small
    /// page can cost more than the loops that fill it. Threads take small faults side by side, and were
    /// measured to lose by huge ones.
    pub fn scratch(&mut self) -> (String, String) {
        const LARGE: &str = "$bytes >> 20";
        let padded = self.define("padded", |_| {
            let size = format!("$bytes + ({LARGE} ? 4ul << 20 : 64)");
            format!("{INLINE}\nunsigned long @(unsigned long $bytes) {{ return {size}; }}")
        });
        let aligned = self.define("aligned", |_| {
            let lines = [
                "#ifdef __linux__",
                "extern int $advise(void *, unsigned long, int) __asm__(\"madvise\");",
                "#endif",
                INLINE,
                "char *@(char *$block, unsigned long $bytes) {",
                &format!("  unsigned long $mask = {LARGE} ? (2ul << 20) - 1 : 63;"),
                "  $block += -(unsigned long)$block & $mask;",
                "#if defined(__linux__) && !defined(_OPENMP)",
                &format!("  if ({LARGE}) $advise($block, ($bytes + $mask) & ~$mask, 14);"),
                "#endif",
                "  return $block;",
                "}",
            ];
            lines.join("\n")
        });
        (padded, aligned)
    }

    /// A function whose call lets clang use 512-bit registers where it would prefer 256.
    pub fn wide_registers(&mut self) -> String {
        self.define("use_wide_registers", |_| {
            let attribute = "__attribute__((__min_vector_width__(512)))";
            format!("#ifdef __clang__\n{attribute}\n#endif\n{INLINE}\nvoid @(void) {{}}")
        })
    }
}

/// Defines a macro, whose name and parameters are `head`, in one way for each compiler.
pub(super) fn by_compiler(head: &str, for_clang: &str, for_gcc: &str) -> String {
    by_case(head, &[("defined(__clang__)", for_clang)], for_gcc)
}

/// Defines a macro by the first case whose condition holds.
pub(super) fn by_case(head: &str, cases: &[(&str, impl AsRef<str>)], otherwise: &str) -> String {
    let define = |body: &str| format!("#define {head} {body}").trim_end().to_owned();
    if cases.is_empty() {
        return define(otherwise);
    }
    let cases =
        cases.iter().map(|(test, body)| format!("if {test}\n{}\n#el", define(body.as_ref())));
    format!("#{}se\n{}\n#endif", cases.collect::<String>(), define(otherwise))
}
