//! The calls that a kernel's driver makes, with the results that a C compiler gives them.

use std::{fs, path::Path, process::Command};

use motzkin::{
    ir::{Program, Scalar},
    standalone::{Module, Origin, Parameter, Signature},
};

use super::{
    Call, Failure,
    runner::execute,
    wire::{Reader, is_long},
};

/// The line of a kernel file at which its driver begins.
const DRIVER: &str = "#ifdef DRIVER";

/// Runs the driver of the kernel at `path`, which has been read as `source`, at its large size or
/// at its small ones. `support` is the folder of `driver.c`.
///
/// Only the first calls at each size are kept, and only those whose arrays the driver knows.
pub fn calls(
    path: &Path,
    source: &Program,
    module: &Module,
    support: &Path,
    is_large: bool,
) -> Result<Vec<Call>, Failure> {
    let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
    let (kernel, driver) = text.split_once(DRIVER).ok_or("the kernel has no driver")?;
    let signatures = module.signatures();
    let wrappers: String = signatures
        .iter()
        .enumerate()
        .filter(|(_, it)| is_portable(it))
        .map(|it| wrapper(it, source))
        .collect();
    let temporary = tempfile::tempdir()?;
    let folder = temporary.path();
    let prototypes = "void record_pointer(const void *, unsigned long); void record_number(double);
void record_long(long); void record_call(int); void record_outcome(const void *);\n";
    fs::write(folder.join("kernel.c"), [kernel, prototypes, &wrappers, DRIVER, driver].concat())?;
    fs::write(folder.join("record.c"), include_str!("../../support/record.c"))?;
    let own = std::path::absolute(path)?.with_file_name("");
    let mut cc = Command::new("cc");
    cc.args(["-w", "-O1", "-ffp-contract=off", "-DDRIVER", "kernel.c", "record.c", "-lm"]);
    cc.arg(format!("-DMAX_CALLS={}", if is_large { 1 } else { 8 }));
    cc.args(definitions(&text).iter().map(|definition| format!("-D{definition}")));
    for include in [std::path::absolute(support)?, own.join("include"), own] {
        cc.arg("-I").arg(include);
    }
    execute(&mut cc, folder)?;
    execute(
        Command::new(folder.join("a.out")).arg(if is_large { "large" } else { "small" }),
        folder,
    )?;
    let record = fs::read(folder.join("calls")).unwrap_or_default();
    let mut reader = Reader(&record);
    Ok(std::iter::from_fn(|| reader.sample(signatures)).collect())
}

/// Whether no pointer passes through memory or as the result, where it would mean nothing elsewhere.
fn is_portable(signature: &Signature) -> bool {
    let elements = signature.parameters.iter().map(|parameter| parameter.element);
    elements.chain([signature.result]).all(|ty| ty != Some(Scalar::Pointer))
}

/// The `-D` options that a kernel asks for in a comment.
pub fn definitions(text: &str) -> Vec<String> {
    let options =
        text.split_once("check-kernels: both").and_then(|(_, rest)| rest.split_once("*/"));
    let definitions = options.unwrap_or_default().0.split("-D").skip(1);
    definitions.filter_map(|rest| rest.split_whitespace().next().map(String::from)).collect()
}

/// A function that records the call of an export, and a macro that puts it in its place.
fn wrapper((position, signature): (usize, &Signature), source: &Program) -> String {
    let function = &source.functions[signature.function];
    let types = function.parameters.iter().map(|&var| c_type(function.variables[var].ty.scalar));
    let (declared, passed): (Vec<_>, Vec<_>) =
        types.enumerate().map(|(i, ty)| (format!("{ty} arg{i}"), format!("arg{i}"))).unzip();
    let (name, declared) = (&signature.name, declared.join(", "));
    let call = format!("{name}({})", passed.join(", "));
    let arguments: String = signature.parameters.iter().map(record).collect();
    let (result, rest) = match signature.result {
        None => ("void", format!("{call}; record_outcome(0);")),
        Some(ty) => {
            let word = if is_long(ty) { "long" } else { "double" };
            (c_type(ty), format!("{word} word = {call}; record_outcome(&word); return word;"))
        }
    };
    format!(
        "static {result} recorded_{name}({declared}) {{ {arguments}record_call({position}); {rest} }}
#define {name}(...) recorded_{name}(__VA_ARGS__)\n"
    )
}

fn record(parameter: &Parameter) -> String {
    let (value, bytes) = match parameter.origin {
        Origin::Argument(position) => (format!("arg{position}"), 0),
        Origin::Member { argument, offset, .. } => {
            let member = format!("*({} *)((char *)arg{argument} + {offset})", c_type(parameter.ty));
            (format!("arg{argument} ? {member} : 0"), 0)
        }
        Origin::Global { bytes } => (format!("&{}", parameter.name), bytes.unwrap_or(0)),
    };
    match parameter.ty {
        Scalar::Pointer => format!("record_pointer({value}, {bytes}); "),
        ty if is_long(ty) => format!("record_long({value}); "),
        _ => format!("record_number({value}); "),
    }
}

/// Any pointer converts to `void *` and back.
fn c_type(ty: Scalar) -> &'static str {
    if ty == Scalar::Pointer { "void *" } else { motzkin::c::c_name(ty) }
}
