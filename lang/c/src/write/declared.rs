//! How new code names the source's declarations, and confirms their types and layouts.

use motzkin_ir::{Scalar, VarKind, Variable};

use super::{
    Reason,
    code::{Code, PREFIX},
    guards::{Guards, Result},
    prelude::c_name,
};
use crate::{
    Unit,
    scope::{DeclId, Meaning},
    token::Symbol,
    trace::Check,
    types::{CType, Length, Record, RecordId, Shape},
};

/// How many typedefs are followed to show that a type is fixed, before it is guarded instead.
const MAX_TYPEDEFS: u32 = 4;

impl Guards<'_> {
    /// A variable as an lvalue, or an object's address. If its type may change, the code still
    /// compiles, with a stand-in of the expected kind; a guard then keeps it from running.
    pub fn variable(&mut self, id: DeclId, variable: &Variable) -> Result<Code> {
        let name = Code::atom(self.name(id)?);
        let may_change = variable.observed || self.may_change(id, MAX_TYPEDEFS);
        if may_change {
            self.guard_type_of(id)?;
        }
        self.declarations.insert(id);
        Ok(match (variable.kind, variable.ty.scalar) {
            (VarKind::Register, _) if !may_change => name,
            (VarKind::Register, Scalar::Pointer) => self.as_pointer(name),
            (VarKind::Register, scalar) => {
                let ty = self.unit.names.declarations[id]
                    .ty
                    .number()
                    .map_or(c_name(scalar), |it| it.name());
                let definition = "#define @(type, x) \\\n  \
                    __builtin_choose_expr(__builtin_types_compatible_p(__typeof__(x), type), \
                    x, (type){0})";
                Code::call(
                    &self.prelude.define("as", |_| definition.to_owned()),
                    [Code::atom(ty), name],
                )
            }
            // It may be declared `register`, unless the source takes its address where we see it.
            _ if !self.is_addressable(id) => {
                return Err(Reason::Unguardable(format!("the use of the address of `{name}`"))
                    .at(self.span(&self.nest)));
            }
            _ => name.prefixed("&"),
        })
    }

    fn is_addressable(&self, id: DeclId) -> bool {
        !self.unit.names.declarations[id].has_specifier("register", &self.unit.text.tokens)
    }

    fn as_pointer(&mut self, value: Code) -> Code {
        let definition =
            "#define @(x) __builtin_choose_expr(__builtin_classify_type(x) == 5, x, (char *){0})";
        Code::call(&self.prelude.define("as_pointer", |_| definition.to_owned()), [value])
    }

    /// The sizes of the array that is `layer` steps into a variable's type, and of its element.
    pub fn array_sizes(&mut self, id: DeclId, layer: usize) -> Result<[Code; 2]> {
        let declaration = &self.unit.names.declarations[id];
        let mut array = Code::atom(self.name(id)?);
        if declaration.meaning == Meaning::Typedef {
            array = Code::atom(format!("({array} *)\"\"")).prefixed("*");
        }
        // `sizeof` evaluates its operand here, and must not follow a pointer that is in memory.
        let mut inner = declaration
            .ty
            .layers()
            .take(layer)
            .skip(usize::from(declaration.meaning != Meaning::Typedef));
        if inner.any(|ty| ty.pointee().is_some()) {
            let what = format!("the length of an array behind `{}`", self.name(id)?);
            return Err(Reason::Unguardable(what).at(self.span(&declaration.text[1])));
        }
        let may_change = self.may_change(id, MAX_TYPEDEFS);
        let mut element =
            |array: Code| if may_change { self.as_pointer(array) } else { array }.prefixed("*");
        let array = (0..layer).fold(array, |array, _| element(array));
        Ok([array.clone(), element(array)].map(|it| Code::new(format!("sizeof({it})"), PREFIX)))
    }

    pub fn guard_declaration(&mut self, id: DeclId) -> Result<()> {
        if !self.declarations.insert(id) {
            return Ok(());
        }
        let declaration = &self.unit.names.declarations[id];
        if self.may_change(id, MAX_TYPEDEFS) {
            match declaration.meaning {
                Meaning::Enumerator(Some(value)) => {
                    let check = format!("{} == {value}", self.name(id)?);
                    self.checks.insert(check);
                }
                _ => self.guard_type_of(id)?,
            }
        }
        self.guard_size(&declaration.ty)
    }

    fn guard_type_of(&mut self, id: DeclId) -> Result<()> {
        let name = self.name(id)?;
        self.guard_type(&name, &self.unit.names.declarations[id].ty)
    }

    /// Whether other `-D` options may give a declaration another type or value.
    pub fn may_change(&self, id: DeclId, n_typedefs: u32) -> bool {
        let Unit { text, names, sources, .. } = self.unit;
        let declaration = &names.declarations[id];
        let start = declaration.text[1].start;
        let file = text.tokens[start].span.file;
        if sources[file as usize].origin.is_trusted() {
            // The widths of these differ between C libraries and processors.
            let name = text.symbols.text(declaration.name);
            return name.contains("int_fast") || name == "wchar_t";
        }
        let is_conditional =
            text.trace.groups_around(start).any(|it| !it.tokens.contains(&self.nest.start));
        let is_array = matches!(declaration.ty.shape, Shape::Array(..));
        let depends_on_text = declaration.text.iter().any(|tokens| {
            // A macro that expands to nothing, or a directive, may stand at either end.
            let around = tokens.start.saturating_sub(1)..tokens.end + 1;
            let is_computed = text.tokens[tokens.start..=tokens.end].windows(2).any(|pair| {
                matches!(pair[0].word(), "typeof" | "sizeof" | "__auto_type")
                    || (is_array && (pair[0].word(), pair[1].word()) == ("[", "]"))
            });
            is_computed
                || text.trace.uses_in(&around).iter().any(|it| it.check != Check::Trusted)
                || !text.trace.marks_inside(&(tokens.start..tokens.end + 1)).is_empty()
                || text.obstacle_over(tokens).is_some()
                || names.named_in(tokens).any(|used| match names.declarations[used].meaning {
                    Meaning::Typedef => n_typedefs == 0 || self.may_change(used, n_typedefs - 1),
                    Meaning::Enumerator(_) | Meaning::Tag("enum") => true,
                    _ => false,
                })
        });
        let is_enumeration =
            matches!(declaration.meaning, Meaning::Enumerator(_) | Meaning::Tag("enum"));
        file != 0 || is_conditional || is_enumeration || depends_on_text
    }

    /// Confirms the type of an expression or type name, with its qualifiers.
    fn guard_type(&mut self, subject: &str, ty: &CType) -> Result<()> {
        let definition =
            "#define @(x, type) __builtin_types_compatible_p(__typeof__(x) *, __typeof__(type) *)";
        let has_type = self.prelude.define("has_type", |_| definition.to_owned());
        let spelled = self.spell(ty, String::new())?;
        self.checks.insert(format!("{has_type}({subject}, {spelled})"));
        self.guard_size(ty)
    }

    /// Confirms the size of the structure that a type leads to, if that is complete at the nest.
    fn guard_size(&mut self, ty: &CType) -> Result<()> {
        if let Some(&Shape::Record(id)) = ty.layers().last().map(|ty| &ty.shape)
            && let record = &self.unit.names.records[id]
            && let Some(layout) = record.layout.filter(|_| record.complete_at <= self.nest.start)
        {
            let check = format!("sizeof({}) == {}", self.record_name(id)?, layout.size);
            self.checks.insert(check);
        }
        Ok(())
    }

    /// Confirms the size of a structure, and all its members.
    pub fn guard_record(&mut self, id: RecordId) -> Result<()> {
        let records = &self.unit.names.records;
        let Record { members, layout, opened_at, complete_at, .. } = &records[id];
        let sizes = members.values().map(|member| Some(member.ty.layout(records)?.size));
        // Another member could hide in the padding, and change neither the size nor an offset.
        if sizes.sum::<Option<u64>>() != layout.map(|layout| layout.size) {
            self.replay_conditions(*opened_at)?;
            self.guard_tokens(&(*opened_at..*complete_at))?;
        }
        let mut names: Vec<_> = members.keys().copied().collect();
        names.sort();
        names.into_iter().try_for_each(|name| self.guard_member(id, name))?;
        self.guard_size(&Shape::Record(id).into())
    }

    pub fn guard_member(&mut self, id: RecordId, name: Symbol) -> Result<()> {
        let record = &self.unit.names.records[id];
        let (member, name) = (&record.members[&name], self.unit.text.symbols.text(name));
        if record.complete_at > self.nest.start {
            return Err(
                Reason::NotVisible(name.into()).at(self.unit.text.tokens[member.declared_at].span)
            );
        }
        let outer = self.record_name(id)?;
        self.checks.extend(
            member.offset.map(|offset| format!("__builtin_offsetof({outer}, {name}) == {offset}")),
        );
        self.guard_type(&format!("(({outer} *)0)->{name}"), &member.ty)
    }

    fn record_name(&mut self, id: RecordId) -> Result<String> {
        let Some(declaration) = self.unit.names.records[id].named_by else {
            let end = self.unit.names.records[id].complete_at;
            let what = "the layout of a structure that has no name".to_owned();
            return Err(Reason::Unguardable(what).at(self.span(&(end - 1..end))));
        };
        let name = self.name(declaration)?;
        Ok(match self.unit.names.declarations[declaration].meaning {
            Meaning::Tag(_) | Meaning::Typedef => name,
            _ => format!("__typeof__({name})"),
        })
    }

    /// The type name for `ty` around an abstract declarator.
    fn spell(&mut self, ty: &CType, declarator: String) -> Result<String> {
        let qualifiers = [
            (ty.qualifiers.constant, "const "),
            (ty.qualifiers.volatile, "volatile "),
            (ty.qualifiers.restrict, "__restrict "),
        ];
        let qualifiers: String = qualifiers.iter().filter(|it| it.0).map(|it| it.1).collect();
        let base = match &ty.shape {
            Shape::Pointer(pointee) => {
                return self.spell(pointee, format!("*{qualifiers}{declarator}").trim_end().into());
            }
            Shape::Array(element, length) => {
                let declarator = before_suffix(declarator);
                // A variable length is compatible with any constant one.
                let length = match length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Variable(_) => "1".to_owned(),
                    Length::Unknown => String::new(),
                };
                return self.spell(element, format!("{declarator}[{length}]"));
            }
            Shape::Function(signature) => {
                let declarations = &self.unit.names.declarations;
                let parameters = signature.parameters.iter().map(|&id| &declarations[id]);
                let typed = parameters.filter(|it| !it.text[0].is_empty());
                let types = typed.map(|it| self.spell(&it.ty, String::new()));
                let list = types.collect::<Result<Vec<_>>>()?.join(", ");
                let dots = if signature.variadic && !list.is_empty() { ", ..." } else { "" };
                let declarator = format!("{}({list}{dots})", before_suffix(declarator));
                return self.spell(&signature.result, declarator);
            }
            Shape::Void => "void".to_owned(),
            Shape::Number(number) => number.name().to_owned(),
            Shape::Record(id) => self.record_name(*id)?,
            Shape::Unsupported(_) => {
                return Err(Reason::Unguardable("a type that is not supported".to_owned())
                    .at(self.span(&self.nest)));
            }
        };
        Ok(format!("{qualifiers}{base} {declarator}").trim_end().to_owned())
    }
}

/// The declarator, such that brackets after it apply to all of it.
fn before_suffix(declarator: String) -> String {
    if declarator.starts_with('*') { format!("({declarator})") } else { declarator }
}
