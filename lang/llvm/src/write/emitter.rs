//! The text of new functions, in SSA form: names, blocks, attributes and declarations.

use std::{
    collections::BTreeMap,
    fmt::{Display, Write},
};

use motzkin_ir::{Scalar, Stmt, Type, VarId, VarKind, Variables};

use super::{
    Refusal,
    metadata::Metadata,
    statement::Exits,
    value::{Root, Value, struct_type, type_name},
};
use crate::{
    Unit,
    text::{GlobalId, Kind, Role},
};

/// How the attributes begin that a new function takes over from the one that calls it.
const INHERITED: [&str; 19] = [
    // The instructions and calls that it may use.
    "\"target-",
    "\"tune-cpu\"",
    "\"prefer-vector-width\"",
    "\"denormal-fp-math",
    "\"use-soft-float\"",
    "noimplicitfloat",
    "\"no-builtin",
    "nonlazybind",
    // Its frame.
    "\"frame-pointer\"",
    "\"probe-stack\"",
    "uwtable",
    "noredzone",
    // Its checks.
    "\"branch-target-enforcement\"",
    "\"sign-return-address",
    "shadowcallstack",
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_thread",
];

/// The functions and metadata of one replacement.
#[derive(Default)]
pub(super) struct Outlined {
    pub text: String,
    /// The nodes of metadata in it.
    pub n_metadata: u64,
    /// What the module must also declare, by name.
    pub declarations: BTreeMap<String, String>,
}

/// The function that is being printed.
#[derive(Default)]
pub(super) struct Frame {
    pub lines: Vec<String>,
    /// The lines of its entry block.
    pub allocas: Vec<String>,
    /// The label of the open block; `None` after a jump.
    pub block: Option<String>,
    pub values: BTreeMap<VarId, Value>,
    /// In the body of a parallel loop, where the registers from outside it are.
    pub shared: BTreeMap<VarId, Value>,
    /// The jumps out of the innermost loop of the source.
    pub exits: Option<Exits>,
    /// The group of the accesses in the innermost loop whose iterations are independent.
    pub access_group: Option<String>,
}

pub(super) struct Emitter<'a> {
    pub unit: &'a Unit,
    pub name: &'a str,
    pub variables: &'a Variables,
    pub frame: Frame,
    pub code: Outlined,
    caller: GlobalId,
    is_aligned: bool,
    n_names: usize,
    pub metadata: Metadata,
    /// The bits of the widest vector.
    pub widest: u32,
    pub refusal: Option<Refusal>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        unit: &'a Unit,
        caller: GlobalId,
        name: &'a str,
        variables: &'a Variables,
        is_aligned: bool,
    ) -> Self {
        let (frame, code, metadata) = Default::default();
        Self {
            unit,
            name,
            variables,
            frame,
            code,
            caller,
            is_aligned,
            n_names: 0,
            metadata,
            widest: 0,
            refusal: None,
        }
    }

    /// A function of `parameters` that runs `body` and returns a structure of `results`.
    pub fn outline(
        mut self,
        parameters: &[VarId],
        body: &[Stmt],
        results: &[VarId],
    ) -> Result<Outlined, Refusal> {
        self.open("start".into());
        let mut list = Vec::new();
        for &var in parameters {
            // The check may branch on a value that the source never uses.
            let argument =
                Value::new(self.fresh(&self.variables[var].name), self.variables[var].ty);
            let value = self.emit(argument.ty, format_args!("freeze {argument}"));
            self.frame.values.insert(var, Value { root: Root::Base(var), ..value });
            list.push(argument.to_string());
        }
        self.block(body);
        let ty = struct_type(results.iter().map(|var| self.variables[*var].ty));
        let mut all = String::from("poison");
        for (position, var) in results.iter().enumerate() {
            let (value, name) = (self.variable(*var), self.fresh("results"));
            self.line(format_args!("{name} = insertvalue {ty} {all}, {value}, {position}"));
            all = name;
        }
        self.line(format_args!("ret {ty} {all}"));
        self.close_scopes();
        self.define(format!("{ty} @{}({})", self.name, list.join(", ")));
        self.code.text.push_str(&self.metadata.text);
        self.code.n_metadata = self.metadata.n_nodes;
        self.refusal.map_or(Ok(self.code), Err)
    }

    /// Prints the present frame as a function.
    pub fn define(&mut self, signature: impl Display) {
        let (attributes, Frame { lines, allocas, .. }) =
            (self.attributes(), std::mem::take(&mut self.frame));
        _ = writeln!(self.code.text, "define internal {signature} {attributes} {{\nentry:");
        let lines = allocas.into_iter().chain(["  br label %start".into()]).chain(lines);
        for line in lines.filter(|line| !line.is_empty()) {
            _ = writeln!(self.code.text, "{line}");
        }
        self.code.text.push_str("}\n\n");
    }

    /// A new local name, with its sigil.
    pub fn fresh(&mut self, hint: &str) -> String {
        self.n_names += 1;
        let stem: String = hint
            .chars()
            .skip_while(char::is_ascii_digit)
            .filter(|c| c.is_ascii_alphanumeric() || *c == '_')
            .take(24)
            .collect();
        format!("%{stem}.{}", self.n_names)
    }

    pub fn line(&mut self, text: impl Display) {
        self.frame.lines.push(format!("  {text}"));
    }

    /// An instruction with a result.
    pub fn emit(&mut self, ty: impl Into<Type>, instruction: impl Display) -> Value {
        let value = Value::new(self.fresh("t"), ty);
        self.widest = self.widest.max(8 * value.ty.scalar.bytes() * value.ty.lanes);
        self.line(format_args!("{} = {instruction}", value.name));
        value
    }

    /// Begins a block. Its label has no sigil.
    pub fn open(&mut self, label: String) {
        self.frame.lines.push(format!("{label}:"));
        self.frame.block = Some(label);
    }

    pub fn label(&mut self, hint: &str) -> String {
        self.fresh(hint).split_off(1)
    }

    /// A variable's present value. One that the region only may set is zero until then.
    pub fn variable(&mut self, var: VarId) -> Value {
        let variable = &self.variables[var];
        match (self.frame.values.get(&var), variable.kind) {
            (Some(value), _) => value.clone(),
            (None, VarKind::Global { identity, .. }) => {
                let name = self.unit.module.globals[GlobalId::from_raw(identity)]
                    .name
                    .shown(&self.unit.text);
                Value { root: Root::Base(var), ..Value::new(name, Scalar::Pointer) }
            }
            (None, _) => Value::blank("zeroinitializer", variable.ty),
        }
    }

    /// Memory in the frame, of an LLVM type.
    pub fn alloca(&mut self, ty: impl Display) -> Value {
        let name = self.fresh("stack");
        self.frame.allocas.push(format!("  {name} = alloca {ty}, align 64"));
        Value::new(name, Scalar::Pointer)
    }

    /// The text of a call, which is declared unless the module has done so.
    pub fn call(&mut self, result: &str, name: &str, arguments: &[Value]) -> String {
        if self.unit.module.find(name.as_bytes()).is_none()
            && !self.code.declarations.contains_key(name)
        {
            let types: Vec<String> = arguments.iter().map(|it| type_name(it.ty)).collect();
            self.code
                .declarations
                .insert(name.into(), format!("declare {result} @{name}({})", types.join(", ")));
        }
        let arguments: Vec<String> = arguments.iter().map(Value::to_string).collect();
        format!("{result} @{name}({})", arguments.join(", "))
    }

    /// Like `call`, for a function that a library must supply.
    pub fn call_library(
        &mut self,
        result: &str,
        name: &'static str,
        arguments: &[Value],
    ) -> String {
        if self.unit.module.find(name.as_bytes()).is_some() && !self.is_declared(name) {
            self.refusal = Some(Refusal::Shadowed(name));
        }
        self.call(result, name, arguments)
    }

    /// Whether the module declares a function, and does not define it.
    pub fn is_declared(&self, name: &str) -> bool {
        let module = &self.unit.module;
        module
            .find(name.as_bytes())
            .is_some_and(|id| matches!(module.globals[id].role, Role::Declaration))
    }

    pub fn alignment(&self, scalar: Scalar) -> u32 {
        if self.is_aligned { scalar.bytes() } else { 1 }
    }

    fn attributes(&self) -> String {
        let Unit { text, module, .. } = self.unit;
        let tokens = module.with_attributes(text, module.globals[self.caller].text);
        let mut attributes = format!("nounwind \"min-legal-vector-width\"=\"{}\"", self.widest);
        for (position, token) in tokens.iter().enumerate() {
            let key = token.range.shown(text);
            if INHERITED.iter().any(|start| key.starts_with(start)) {
                _ = write!(attributes, " {key}");
                if let [equals, value, ..] = tokens[position + 1..]
                    && (equals.kind, value.kind) == (Kind::Punctuation(b'='), Kind::String)
                {
                    _ = write!(attributes, "={}", value.range.shown(text));
                }
            }
        }
        attributes
    }
}
