//! The compiler's own view of a source: what it predefines, and where it looks for headers.

use std::path::PathBuf;

use motzkin::{Machine, c};

use super::{answer::Answer, flags::Flags};
use crate::Failure;

/// The macros that say that the target is as the reader takes it, with their values.
const REQUIRED: [(&str, &str); 3] =
    [("__LP64__", "1"), ("__BYTE_ORDER__", "__ORDER_LITTLE_ENDIAN__"), ("__SIZEOF_WCHAR_T__", "4")];

/// The oldest gcc that compiles the new code.
const LEAST_GCC: u32 = 12;

pub struct View {
    pub reading: c::Options,
    /// The model for the vectors that the compiler may use.
    pub machine: Machine,
    pub has_openmp: bool,
    pub is_clang: bool,
}

impl View {
    /// The view of a compiler that has given this answer under these `flags`.
    pub fn of(Answer { predefined, search_list }: &Answer, flags: &Flags) -> Result<Self, Failure> {
        let value = |name: &str| {
            let mut definitions = predefined.lines().filter_map(|it| it.strip_prefix("#define "));
            definitions.find_map(|it| it.strip_prefix(name)?.strip_prefix(' '))
        };
        let has = |name| value(name).is_some();

        let is_clang = has("__clang__");
        let is_recent = value("__GNUC__").and_then(|it| it.parse().ok()) >= Some(LEAST_GCC);
        if has("__cplusplus") || !has("__STDC_VERSION__") || !(is_clang || is_recent) {
            return Err(format!("it is not C99 or later, for clang or gcc {LEAST_GCC}").into());
        } else if REQUIRED.iter().any(|&(name, expected)| value(name) != Some(expected))
            || value("__FLT_EVAL_METHOD__").is_some_and(|method| !matches!(method, "0" | "16"))
        {
            return Err("the target is not supported".into());
        }
        let machines = [
            ("__AVX512BW__", Machine::AVX512),
            ("__AVX2__", Machine::AVX2),
            ("__aarch64__", Machine::NEON),
        ];
        let machine =
            machines.into_iter().find(|(name, _)| has(name)).map_or(Machine::SSE2, |it| it.1);

        let has_openmp = has("_OPENMP");
        let reading = c::Options {
            defines: flags.defines.clone(),
            undefines: flags.undefines.clone(),
            forced_includes: flags.includes.clone(),
            signed_char: !has("__CHAR_UNSIGNED__"),
            wrapping: flags.wrapping,
            strict_aliasing: !flags.is_untyped,
            contraction: flags.last_operand("-ffp-contract=").map(str::to_owned),
            line_markers: true,
            predefined: Some(predefined.clone()),
            ..search_path(search_list).ok_or("its headers are not listed")?
        };
        Ok(Self { reading, machine, has_openmp, is_clang })
    }
}

/// The directories that `-v` lists. The compiler's own one, for which the reader has smaller
/// headers, parts the user's from the system's.
fn search_path(list: &str) -> Option<c::Options> {
    let (quoted, angled) = list.split_once("#include <...> search starts here:\n")?;
    let paths = |list: &str| -> Vec<PathBuf> {
        list.lines().filter_map(|line| line.strip_prefix(' ')).map(PathBuf::from).collect()
    };
    let angled = paths(angled);
    let is_own = |dir: &PathBuf| ["stdarg.h", "unwind.h"].iter().all(|it| dir.join(it).is_file());
    let own = angled.iter().rposition(is_own)?;
    Some(c::Options {
        quote_dirs: paths(quoted),
        include_dirs: angled[..own].to_vec(),
        system_include_dirs: angled[own + 1..].to_vec(),
        ..c::Options::default()
    })
}
