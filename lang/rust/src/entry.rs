//! The safe function over slices that stands for an export.

use alloc::{format, vec::Vec};

use motzkin_ir::Scalar;
use motzkin_module::{Origin, Signature};

use crate::{
    names::{Names, result_type, scalar_type},
    text::{Text, list},
};

/// Writes the function `name`, which calls its namesake in the module `inner`.
pub(crate) fn write(signature: &Signature, name: &str, inner: &str, text: &mut Text) {
    let (mut names, mut parameters, mut arguments) = (Names::default(), Vec::new(), Vec::new());
    text.lines(&format!("/// The function `{name}`, with a slice for each of its arrays.\n///"));
    for parameter in &signature.parameters {
        let own = names.fresh(&parameter.name);
        if let Origin::Global { .. } = parameter.origin {
            text.lines(&format!("/// `{own}` stands for the global of that name.\n///"));
        }
        if parameter.ty != Scalar::Pointer {
            parameters.push(format!("{own}: {}", scalar_type(parameter.ty)));
            arguments.push(own);
            continue;
        }
        let element = scalar_type(parameter.element.unwrap_or(Scalar::U8));
        let (borrow, to) = if parameter.is_written { ("&mut ", "to_mut") } else { ("&", "to") };
        parameters.push(format!("{own}: {borrow}[{element}]"));
        arguments.push(format!("{inner}::Pointer::{to}(\"{own}\", {own})"));
    }
    text.lines(
        "/// # Panics\n///\n/// If it reaches outside a slice, or divides an integer by zero.
#[allow(dead_code, nonstandard_style, unreachable_pub, clippy::all, clippy::pedantic)]
#[rustfmt::skip]",
    );
    text.open(&format!("pub fn {name}({}){}", list(parameters), result_type(signature.result)));
    text.lines(&format!("{inner}::{name}({})", list(arguments)));
    text.close();
}
