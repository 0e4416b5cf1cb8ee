//! The text of new functions, in SSA form: names, blocks, declarations and metadata.

use std::{
    collections::BTreeMap,
    fmt::{Display, Write},
};

use motzkin_ir::{Scalar, Stmt, Type, VarId, VarKind, Variables};

use super::{
    Refusal,
    statement::Exits,
    value::{Root, Value, struct_type, type_name},
};
use crate::{
    Unit,
    text::{GlobalId, Kind, Role},
};

/// Stands before the number of a piece of metadata, until the numbers in the module are known.
const METADATA: char = '\0';

/// What a new function takes over from the one that calls it.
const INHERITED: [&str; 15] = [
    "\"target-cpu\"",
    "\"target-features\"",
    "\"tune-cpu\"",
    "\"target-abi\"",
    "\"prefer-vector-width\"",
    "\"denormal-fp-math\"",
    "\"denormal-fp-math-f32\"",
    "\"frame-pointer\"",
    "\"probe-stack\"",
    "uwtable",
    "noredzone",
    "nonlazybind",
    "sanitize_address",
    "sanitize_memory",
    "sanitize_thread",
];

/// The functions and metadata of one replacement.
#[derive(Default)]
pub(super) struct Outlined {
    pub text: String,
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
    /// For each base, three pieces of metadata: its scope, the list of that, and that of all others.
    scopes: BTreeMap<VarId, [String; 3]>,
    metadata: String,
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
        let (frame, code, scopes, metadata) = Default::default();
        Self {
            unit,
            name,
            variables,
            frame,
            code,
            caller,
            is_aligned,
            n_names: 0,
            scopes,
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
        self.code.text.push_str(&self.metadata);
        self.refusal.map_or(Ok(self.code), Err)
    }

    /// Prints the present frame as a function.
    pub fn define(&mut self, signature: impl Display) {
        let (attributes, Frame { lines, allocas, .. }) =
            (self.attributes(), std::mem::take(&mut self.frame));
        _ = writeln!(self.code.text, "define internal {signature} {attributes} {{\nentry:");
        for line in allocas
            .iter()
            .chain([&"  br label %start".into()])
            .chain(&lines)
            .filter(|it| !it.is_empty())
        {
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

    /// What is attached to an access at an address.
    pub fn access_metadata(&mut self, address: &Value) -> String {
        let mut text = self
            .frame
            .access_group
            .as_ref()
            .map_or(String::new(), |it| format!(", !llvm.access.group {it}"));
        if let Root::Base(base) = address.root {
            if !self.scopes.contains_key(&base) {
                let names = [(); 3].map(|()| self.metadata_name());
                self.scopes.insert(base, names);
            }
            let [_, own, others] = &self.scopes[&base];
            _ = write!(text, ", !alias.scope {own}, !noalias {others}");
        }
        text
    }

    /// A distinct piece of metadata, whose operands may depend on its own name.
    pub fn distinct(&mut self, operands: impl FnOnce(&str) -> String) -> String {
        let name = self.metadata_name();
        _ = writeln!(self.metadata, "{name} = distinct !{{{}}}", operands(&name));
        name
    }

    fn metadata_name(&mut self) -> String {
        self.code.n_metadata += 1;
        format!("!{METADATA}{}{METADATA}", self.code.n_metadata - 1)
    }

    /// Defines the scopes, and declares that they hold for one call only, in case it is inlined.
    fn close_scopes(&mut self) {
        const DECLARE: &str = "llvm.experimental.noalias.scope.decl";
        let domain = self.distinct(str::to_owned);
        for (base, [scope, own, others]) in &self.scopes {
            let rest: Vec<&str> =
                self.scopes.iter().filter(|it| it.0 != base).map(|it| &*it.1[0]).collect();
            _ = writeln!(
                self.metadata,
                "{scope} = distinct !{{{scope}, {domain}}}\n{own} = !{{{scope}}}"
            );
            _ = writeln!(self.metadata, "{others} = !{{{}}}", rest.join(", "));
            self.frame.allocas.push(format!("  call void @{DECLARE}(metadata {own})"));
        }
        if !self.is_declared(DECLARE) {
            self.code
                .declarations
                .insert(DECLARE.into(), format!("declare void @{DECLARE}(metadata)"));
        }
    }

    fn attributes(&self) -> String {
        let Unit { text, module, .. } = self.unit;
        let tokens = module.with_attributes(text, module.globals[self.caller].text);
        let mut attributes = format!("nounwind \"min-legal-vector-width\"=\"{}\"", self.widest);
        for (position, token) in tokens.iter().enumerate() {
            let key = token.range.shown(text);
            if INHERITED.contains(&&*key) {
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

/// The text of an [`Outlined`], with its metadata numbered from `first`.
pub(super) fn renumber(text: &str, first: u64) -> String {
    let part = |(position, part): (usize, &str)| match part.parse::<u64>() {
        Ok(number) if position % 2 == 1 => (first + number).to_string(),
        _ => part.to_owned(),
    };
    text.split(METADATA).enumerate().map(part).collect()
}
