//! The headers that a compiler supplies, and stand-ins for the library's where there is none.
//!
//! They describe an LP64 target. They declare few functions, since a call to an undeclared one is
//! understood as well as any other: either it is in [`crate::library`], or it is opaque.

use std::path::Path;

use crate::Options;

/// Where the built-in headers appear to be.
pub(crate) const DIRECTORY: &str = "<built in>";

/// The macros that are defined before any file is read.
pub(crate) fn predefined(options: &Options) -> String {
    let computed = include_str!("../include/computed.h");
    if let Some(predefined) = &options.predefined {
        return predefined.lines().fold(computed.to_owned(), |all, line| all + &plain(line) + "\n");
    }
    let architecture = match std::env::consts::ARCH {
        "aarch64" => "#define __aarch64__ 1\n",
        _ => "#define __x86_64__ 1\n#define __x86_64 1\n#define __amd64__ 1\n",
    };
    let sign = if options.signed_char { "" } else { "#define __CHAR_UNSIGNED__ 1\n" };
    [computed, include_str!("../include/predefined.h"), architecture, sign].concat()
}

/// gcc gives `DBL_MAX` and the like as a `long double` with a cast. Their digits name a `double`.
fn plain(definition: &str) -> String {
    let parts = definition.strip_suffix("L)").and_then(|rest| rest.split_once("((double)"));
    parts.map_or_else(|| definition.to_owned(), |(name, digits)| format!("{name}{digits}"))
}

/// The text of the built-in header at `path`.
pub(crate) fn find(path: &Path) -> Option<&'static str> {
    Some(match path.strip_prefix(DIRECTORY).ok()?.to_str()? {
        "assert.h" => include_str!("../include/assert.h"),
        "float.h" => include_str!("../include/float.h"),
        "iso646.h" => include_str!("../include/iso646.h"),
        "limits.h" => include_str!("../include/limits.h"),
        "math.h" => include_str!("../include/math.h"),
        "stdarg.h" => include_str!("../include/stdarg.h"),
        "stddef.h" => include_str!("../include/stddef.h"),
        "stdint.h" | "inttypes.h" => include_str!("../include/stdint.h"),
        "stdbool.h" => "#define bool _Bool\n#define true 1\n#define false 0\n",
        "stdalign.h" => "#define alignas _Alignas\n#define alignof _Alignof\n",
        "stdnoreturn.h" => "#define noreturn _Noreturn\n",
        "complex.h" => "#define complex _Complex\n#define I 1.0if\n",
        "stdio.h" | "stdlib.h" | "string.h" | "time.h" | "wchar.h" => "#include <stddef.h>\n",
        "unistd.h" | "sys/types.h" => "#include <stddef.h>\ntypedef long ssize_t;\n",
        _ => return None,
    })
}

/// Whether a header belongs to compilers or to the system, so that the reader may go on without
/// it. What it would declare is then unknown, and the nests that use that are left alone.
pub(crate) fn is_platform(name: &str) -> bool {
    const OTHERS: &str = "arm_neon arm_sve arm_acle altivec cpuid ctype dirent dlfcn errno fcntl \
        fenv getopt locale malloc memory mm_malloc omp openacc pthread quadmath sched setjmp \
        signal stdatomic strings tgmath threads uchar unwind wctype";
    let stem = name.strip_suffix(".h").unwrap_or_default();
    stem.ends_with("intrin") || stem.starts_with("sys/") || OTHERS.split(' ').any(|it| it == stem)
}
