//! One function of the loop program: its head, its variables, and the choice of instructions.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use motzkin_ir::{
    Expr, ExprKind, Function, FunctionId, Place, Scalar, Stmt, StmtKind, VarId, VarKind,
};
use motzkin_module::{Module, Refusal, statements};

use crate::{
    Needs,
    names::{Names, result_type, scalar_type},
    text::{Text, list},
};

/// A larger local object goes on the heap.
const MAX_STACK_BYTES: u64 = 4096;

/// The state of writing one function.
pub(crate) struct Writer<'a> {
    pub module: &'a Module,
    pub id: FunctionId,
    pub function: &'a Function,
    pub callees: &'a BTreeMap<FunctionId, String>,
    pub needs: &'a mut Needs,
    pub text: &'a mut Text,
    pub names: Names,
    variables: BTreeMap<VarId, String>,
    /// How many statements set each register.
    n_assignments: BTreeMap<VarId, usize>,
    pub jumps: Jumps,
    /// Whether the accesses here are known to lie in their arrays.
    pub is_confined: bool,
}

/// How `Break` and `Continue` are written in the innermost loop.
#[derive(Default)]
pub(crate) struct Jumps {
    pub leave: String,
    pub go_on: String,
}

impl<'a> Writer<'a> {
    /// Writes the function `id`.
    pub fn function(
        module: &'a Module,
        id: FunctionId,
        callees: &'a BTreeMap<FunctionId, String>,
        needs: &'a mut Needs,
        text: &'a mut Text,
    ) -> Result<(), Refusal> {
        let function = &module.program().functions[id];
        confirm_pointers_have_bounds(function)?;
        let mut n_assignments = BTreeMap::new();
        for var in statements(function).into_iter().filter_map(Stmt::target) {
            *n_assignments.entry(var).or_default() += 1;
        }
        let (names, variables, jumps) = Default::default();
        Self {
            module,
            id,
            function,
            callees,
            needs,
            text,
            names,
            variables,
            n_assignments,
            jumps,
            is_confined: false,
        }
        .whole();
        Ok(())
    }

    fn whole(&mut self) {
        let function = self.function;
        let arguments: Vec<String> =
            function.parameters.iter().map(|&var| self.name(var)).collect();
        let parameters = function.parameters.iter().zip(&arguments).map(|(&var, name)| {
            let ty = scalar_type(function.variables[var].ty.scalar);
            format!("{}{name}: {ty}", self.mutability(var, 0))
        });
        let head =
            format!("({}){}", list(parameters), result_type(function.result.map(|ty| ty.scalar)));
        self.text.open(&format!("pub fn {}{head}", self.callees[&self.id]));
        let features = self.features();
        if features.is_empty() {
            self.body();
            return self.text.close();
        }
        let (arguments, enabled) = (list(arguments), features.join(","));
        let tests =
            features.iter().map(|feature| format!("is_x86_feature_detected!(\"{feature}\")"));
        self.text.lines("#[cfg(target_arch = \"x86_64\")]");
        self.text.open(&format!("if {}", Vec::from_iter(tests).join(" && ")));
        self.text.lines(&format!(
            "#[target_feature(enable = \"{enabled}\")]
unsafe fn wide{head} {{ body({arguments}) }}
// SAFETY: The processor has these instructions.
return unsafe {{ wide({arguments}) }};"
        ));
        self.text.close();
        self.text.lines(&format!("return body({arguments});\n\n#[inline(always)]"));
        self.text.open(&format!("fn body{head}"));
        self.body();
        self.text.close();
        self.text.close();
    }

    /// The extensions of x86-64 that the function's vectors are meant for.
    fn features(&self) -> &'static [&'static str] {
        let mut exprs = statements(self.function).into_iter().flat_map(Stmt::exprs);
        let has_vectors = exprs.any(|expr| expr.any(&mut |part| part.ty.is_vector()));
        match self.module.vector_bytes().filter(|_| has_vectors) {
            Some(64) => &["avx512f", "avx512bw", "avx512dq", "avx512vl"],
            Some(32) => &["avx2"],
            _ => &[],
        }
    }

    fn body(&mut self) {
        let function = self.function;
        let mut declared: BTreeSet<VarId> = function.parameters.iter().copied().collect();
        let mut used = BTreeSet::new();
        for stmt in statements(function) {
            match &stmt.kind {
                &StmtKind::Declare(var) => {
                    if let VarKind::Local { bytes: Some(bytes) } = function.variables[var].kind
                        && !declared.contains(&var)
                    {
                        self.object(var, bytes);
                    }
                    declared.insert(var);
                }
                StmtKind::For(counted) => _ = declared.insert(counted.counter),
                StmtKind::Scratch(buffers, _) => {
                    declared.extend(buffers.iter().map(|it| it.pointer))
                }
                _ => used.extend(stmt.target()),
            }
            stmt.exprs()
                .into_iter()
                .for_each(|expr| expr.visit_vars(&mut |var| _ = used.insert(var)));
        }
        used.difference(&declared).for_each(|&var| self.declare(var, None));
        self.block(&function.body);
        if function.result.is_some() && !ends_with_return(&function.body) {
            self.text.lines("Default::default()");
        }
    }

    /// Gives a local object its memory for the whole call.
    fn object(&mut self, var: VarId, bytes: u64) {
        let (name, memory) = (self.name(var), self.names.fresh("memory"));
        let on_heap = if bytes > MAX_STACK_BYTES { "vec!" } else { "" };
        self.text.lines(&format!("let mut {memory} = {on_heap}[0u8; {bytes}];"));
        self.point_to(&name, &memory);
    }

    /// Declares a pointer to the whole of an array that the function owns.
    pub fn point_to(&mut self, name: &str, memory: &str) {
        self.text.lines(&format!("let {name} = Pointer::to_mut(\"{name}\", &mut {memory});"));
    }

    /// Declares a register. Without a first value it is zero.
    pub fn declare(&mut self, var: VarId, value: Option<&Expr>) {
        let ty = self.function.variables[var].ty;
        let mutability = self.mutability(var, value.iter().len());
        let value = match value {
            Some(value) => self.inferred(value),
            None => self.inferred(&Expr::new(ExprKind::Int(0), ty)),
        };
        let (name, ty) = (self.name(var), self.type_name(ty));
        self.text.lines(&format!("let {mutability}{name}: {ty} = {value};"));
    }

    /// `mut `, if more statements set a register than the given number.
    fn mutability(&self, var: VarId, n_initial: usize) -> &'static str {
        if self.n_assignments.get(&var).is_some_and(|&n| n > n_initial) { "mut " } else { "" }
    }

    pub fn name(&mut self, var: VarId) -> String {
        let fresh = || self.names.fresh(&self.function.variables[var].name);
        self.variables.entry(var).or_insert_with(fresh).clone()
    }
}

fn ends_with_return(block: &[Stmt]) -> bool {
    match block.last().map(|stmt| &stmt.kind) {
        Some(StmtKind::Fragment(fragment)) => ends_with_return(&fragment.body),
        last => matches!(last, Some(StmtKind::Return(_))),
    }
}

/// A pointer has its bounds only while it stays in the registers of calls that are in progress.
fn confirm_pointers_have_bounds(function: &Function) -> Result<(), Refusal> {
    const IN_MEMORY: &str = "a pointer that is kept in memory";
    let is_pointer = |expr: &Expr| expr.ty.scalar == Scalar::Pointer;
    let mut found = Vec::new();
    if function.result == Some(Scalar::Pointer.into()) {
        found.push(("a pointer as its result", function.span));
    }
    for stmt in statements(function) {
        if matches!(&stmt.kind, StmtKind::Assign(Place::Memory(_), value) if is_pointer(value)) {
            found.push((IN_MEMORY, stmt.span));
        }
        for expr in stmt.exprs() {
            expr.visit(&mut |part| match &part.kind {
                ExprKind::Load(_) if is_pointer(part) => found.push((IN_MEMORY, part.span)),
                ExprKind::Cast(from)
                    if is_pointer(part) && !is_pointer(from) && from.fold() != Some(0) =>
                {
                    found.push(("a pointer that is made from an integer", stmt.span));
                }
                _ => {}
            });
        }
    }
    found.first().map_or(Ok(()), |&(construct, span)| Err(Refusal::of(function, construct, span)))
}
