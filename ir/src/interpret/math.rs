//! The C maths library. Results may differ from another library's in the last place.

use alloc::format;

use super::{Problem, Value};
use crate::Scalar;

/// Calls the function of that name, whose result has the type `ty`.
pub(super) fn call(name: &str, arguments: &[Value], ty: Scalar) -> Result<Value, Problem> {
    let value = match (name, arguments) {
        ("abs" | "labs" | "llabs", &[Value::Int(value)]) => {
            return ty.result(value.abs()).map(Value::Int).ok_or(Problem::Overflow);
        }
        // These two are not the double-precision functions, rounded.
        ("fmaf", &[Value::Float(x), Value::Float(y), Value::Float(z)]) => {
            Some(libm::fmaf(x as f32, y as f32, z as f32).into())
        }
        ("nextafterf", &[Value::Float(x), Value::Float(y)]) => {
            Some(libm::nextafterf(x as f32, y as f32).into())
        }
        _ => in_double(name, arguments).or_else(|| in_double(name.strip_suffix('f')?, arguments)),
    };
    Value::Float(value.ok_or_else(|| Problem::Unsupported(format!("a call to `{name}`")))?)
        .convert(ty)
}

/// Takes the place of a foreign function: a small number that depends on each bit of the arguments.
pub(super) fn stand_in(arguments: &[Value], ty: Scalar) -> Result<Value, Problem> {
    let mix = |hash: u64, argument: &Value| {
        let bits = match *argument {
            Value::Float(x) if x.is_nan() => 0,
            Value::Float(x) => x.to_bits(),
            Value::Int(n) => n as u64,
        };
        (hash ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    Value::Float((arguments.iter().fold(1, mix) >> 40) as f64 / f64::from(1 << 21)).convert(ty)
}

fn in_double(name: &str, arguments: &[Value]) -> Option<f64> {
    /// The function of `libm` that `name` names, among those listed.
    macro_rules! named {
        ($($function:ident)*; $arguments:tt) => {
            match name {
                $(stringify!($function) => Some(libm::$function $arguments),)*
                _ => None,
            }
        };
    }
    match (name, arguments) {
        ("nearbyint" | "lrint" | "llrint", &[Value::Float(x)]) => Some(libm::rint(x)),
        ("lround" | "llround", &[Value::Float(x)]) => Some(libm::round(x)),
        ("ilogb", &[Value::Float(x)]) => Some(libm::ilogb(x).into()),
        ("logb", &[Value::Float(0.0)]) => Some(f64::NEG_INFINITY),
        ("logb", &[Value::Float(x)]) => {
            Some(if x.is_finite() { libm::ilogb(x).into() } else { x * x })
        }
        (_, &[Value::Float(x)]) => named!(
            acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor
            log log10 log1p log2 rint round sin sinh sqrt tan tanh tgamma trunc; (x)
        ),
        (_, &[Value::Float(x), Value::Float(y)]) => {
            named!(atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder; (x, y))
        }
        (_, &[Value::Float(x), Value::Int(n)]) => named!(ldexp scalbn; (x, n as i32)),
        (_, &[Value::Float(x), Value::Float(y), Value::Float(z)]) => named!(fma; (x, y, z)),
        _ => None,
    }
}
