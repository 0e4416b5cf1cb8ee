//! What the reader knows of the C library.

use crate::types::Number::{self, Double, Float, Int, Long, LongLong};

/// The result type and the parameter types of a function whose result depends on its arguments
/// alone: one of `<math.h>`, or `abs`.
pub(crate) fn signature(name: &str) -> Option<(Number, Vec<Number>)> {
    match name {
        "abs" => Some((Int, vec![Int])),
        "labs" => Some((Long, vec![Long])),
        "llabs" => Some((LongLong, vec![LongLong])),
        _ => in_type(name, Double).or_else(|| in_type(name.strip_suffix('f')?, Float)),
    }
}

fn in_type(name: &str, real: Number) -> Option<(Number, Vec<Number>)> {
    Some(match name {
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "ceil" | "cos"
        | "cosh" | "erf" | "erfc" | "exp" | "exp2" | "expm1" | "fabs" | "floor" | "log"
        | "log10" | "log1p" | "log2" | "logb" | "nearbyint" | "rint" | "round" | "sin" | "sinh"
        | "sqrt" | "tan" | "tanh" | "tgamma" | "trunc" => (real, vec![real]),
        "atan2" | "copysign" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot" | "nextafter"
        | "pow" | "remainder" => (real, vec![real; 2]),
        "fma" => (real, vec![real; 3]),
        "ldexp" | "scalbn" => (real, vec![real, Int]),
        "ilogb" => (Int, vec![real]),
        "lrint" | "lround" => (Long, vec![real]),
        "llrint" | "llround" => (LongLong, vec![real]),
        _ => return None,
    })
}

/// The functions of `<fenv.h>`, after which the order and place of arithmetic can be seen.
pub(crate) const FLOATING_ENVIRONMENT: [&str; 12] = [
    "feclearexcept",
    "fegetexceptflag",
    "feraiseexcept",
    "fesetexceptflag",
    "fetestexcept",
    "fegetround",
    "fesetround",
    "fegetenv",
    "feholdexcept",
    "fesetenv",
    "feupdateenv",
    "feenableexcept",
];

/// Whether a function never returns, even if no header says so.
pub(crate) fn is_fatal(name: &str) -> bool {
    matches!(name, "abort" | "exit" | "_Exit" | "longjmp" | "trap" | "unreachable")
}

/// Whether a function does input or output, allocates, or has some other state.
pub(crate) fn has_state(name: &str) -> bool {
    const NAMES: &str = "printf fprintf vprintf vfprintf puts fputs putc fputc putchar fwrite \
        fflush perror scanf fscanf getc fgetc getchar ungetc fgets fread fopen fclose fseek feof \
        ferror read write malloc calloc realloc free rand srand random drand48 time clock";
    NAMES.split(' ').any(|it| it == name)
}
