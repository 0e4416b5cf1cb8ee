//! The C maths library, by the methods of Rust's numbers where they compute the same.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use motzkin_ir::{MathCall, Scalar};

use crate::{
    names::scalar_type,
    text::{Code, Text, list},
};

/// The call, whose result has the type `ty`. A function with no method is added to `externals`.
pub(crate) fn call(
    call: &MathCall,
    mut arguments: Vec<Code>,
    ty: Scalar,
    externals: &mut BTreeSet<String>,
) -> Code {
    let name = call.name.as_str();
    let Some(method) = method(name).or_else(|| method(name.strip_suffix('f')?)) else {
        let types = call.arguments.iter().map(|it| format!("_: {}", scalar_type(it.ty.scalar)));
        externals.insert(format!("pub safe fn {name}({}) -> {};", list(types), scalar_type(ty)));
        return Code::call(&format!("libm::{name}"), arguments);
    };
    let result = arguments.remove(0).method(method, arguments);
    if call.arguments[0].ty.scalar == ty { result } else { result.cast(scalar_type(ty)) }
}

fn method(name: &str) -> Option<&str> {
    Some(match name {
        "acos" | "asin" | "atan" | "atan2" | "cbrt" | "ceil" | "copysign" | "cos" | "cosh"
        | "exp" | "exp2" | "floor" | "hypot" | "log10" | "log2" | "round" | "sin" | "sinh"
        | "sqrt" | "tan" | "tanh" | "trunc" => name,
        "abs" | "labs" | "llabs" => "wrapping_abs",
        "expm1" => "exp_m1",
        "fabs" => "abs",
        "fma" => "mul_add",
        "fmax" => "max",
        "fmin" => "min",
        "log" => "ln",
        "log1p" => "ln_1p",
        "lround" | "llround" => "round",
        "nearbyint" | "rint" | "lrint" | "llrint" => "round_ties_even",
        "pow" => "powf",
        _ => return None,
    })
}

/// Declares the functions that come from the library which `std` itself links.
pub(crate) fn declare(externals: &BTreeSet<String>, text: &mut Text) {
    if externals.is_empty() {
        return;
    }
    text.open("mod libm");
    text.open("unsafe extern \"C\"");
    externals.iter().for_each(|declaration| text.lines(declaration));
    text.close();
    text.close();
    text.lines("");
}
