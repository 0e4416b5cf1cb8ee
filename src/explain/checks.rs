//! The run-time check of a region, in the names that the source uses.

use std::collections::BTreeMap;

use motzkin_codegen::ast::{Expr as Term, Op, expr_from_pw_aff, expr_from_set};
use motzkin_ir::{Compare, Expr, ExprKind, Printer, Scalar, VarId, Variables};
use motzkin_presburger::Set;
use motzkin_scop::{Footprint, Hints, MAX_PARAMETER, Region, Step, Threshold};

use crate::Source;

/// The longest condition that is spelled out.
const MAX_LENGTH: usize = 160;

/// What stands for a longer one.
const IN_RANGE: &str = "subscripts stay within their rows, and no integer wraps round";

/// What must hold for the new loops to run, each once.
pub(super) fn of(source: &impl Source, region: &Region, hints: &Hints) -> Vec<String> {
    let mut wording = Wording::new(region);
    let (mut checks, mut limited) = (Vec::new(), Vec::new());
    let mut pairs = Vec::new();
    for step in &region.assumptions.steps {
        match step {
            Step::Read { register, value, .. } => wording.name_as_in(source, *register, value),
            Step::Compute(register, value) => wording.define(*register, value),
            Step::Apply(register, function) => {
                let value = expr_from_pw_aff(function, &wording.everywhere(), None);
                value.into_iter().for_each(|value| wording.define_as(*register, &value));
            }
            Step::Decide(..) => {}
            Step::Limit(register, _) => limited.push(format!("`{}`", wording.name(*register))),
            Step::Within(set) => checks.extend(wording.conditions(set, |test| test)),
            Step::Outside(set) => checks.extend(wording.conditions(set, opposite)),
            Step::Require(condition) => checks.push(quoted(&wording.expr(condition))),
            Step::Inspect { span, .. } => {
                checks.push(format!("no loop is skipped by `{}`", source.text(*span)));
            }
            Step::Distinct(array) => {
                checks.push(format!("no two of {} overlap", wording.array(array)));
            }
            Step::Apart(a, b) => {
                let with_rows = [a, b].into_iter().filter(|it| it.rows.is_some());
                checks.extend(
                    with_rows
                        .map(|it| format!("{} lie in rising or falling order", wording.array(it))),
                );
                pairs.push([wording.array(a), wording.array(b)]);
            }
        }
    }
    if !limited.is_empty() {
        let (names, bits) = (join(&limited, "and"), MAX_PARAMETER.ilog2());
        let verb = if limited.len() == 1 { "is" } else { "are" };
        checks.push(format!("{names} {verb} at most 2^{bits} in size"));
    }
    let sizes = each_once(hints.transformed.iter().filter_map(|it| wording.threshold(it)));
    if !sizes.is_empty() {
        checks.push(format!("{}, since smaller inputs gain nothing", join(&sizes, "and")));
    }
    each_once(overlaps(pairs).into_iter().chain(checks))
}

fn each_once(checks: impl Iterator<Item = String>) -> Vec<String> {
    let mut all = Vec::new();
    for check in checks {
        if !all.contains(&check) {
            all.push(check);
        }
    }
    all
}

/// One clause for each of a few arrays that between them are in all pairs.
fn overlaps(mut pairs: Vec<[String; 2]>) -> Vec<String> {
    pairs.iter_mut().for_each(|pair| pair.sort());
    pairs.sort();
    pairs.dedup();
    let mut clauses = Vec::new();
    let n_pairs =
        |pairs: &[[String; 2]], name: &String| pairs.iter().filter(|it| it.contains(name)).count();
    while let Some(hub) = pairs.iter().flatten().max_by_key(|name| n_pairs(&pairs, name)).cloned() {
        let other = |[a, b]: [String; 2]| match (a == hub, b == hub) {
            (true, true) => "its other accesses".to_owned(),
            (true, false) => b,
            _ => a,
        };
        let others: Vec<_> = pairs.extract_if(.., |it| it.contains(&hub)).map(other).collect();
        let verb = if hub.starts_with('`') { "does" } else { "do" };
        clauses.push(format!("{hub} {verb} not overlap {}", join(&others, "or")));
    }
    clauses
}

/// As in `a, b or c`.
fn join(items: &[String], conjunction: &str) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => {
            format!("{} {conjunction} {last}", most.join(", "))
        }
        _ => items.concat(),
    }
}

/// The negation of a test, by De Morgan's laws.
fn opposite(test: Term) -> Term {
    match test {
        Term::Bool(holds) => Term::Bool(!holds),
        Term::Binary(Op::And, a, b) => opposite(*a).binary(Op::Or, opposite(*b)),
        Term::Binary(Op::Or, a, b) => opposite(*a).binary(Op::And, opposite(*b)),
        Term::Binary(Op::Eq, a, b) => a.binary(Op::Ne, *b),
        Term::Binary(Op::Le, a, b) => a.binary(Op::Gt, *b),
        Term::Binary(Op::Ge, a, b) => a.binary(Op::Lt, *b),
        _ => test.binary(Op::Eq, Term::Int(0.into())),
    }
}

fn quoted(condition: &str) -> String {
    if condition.len() <= MAX_LENGTH { format!("`{condition}`") } else { IN_RANGE.into() }
}

/// Puts the text of the source in place of the registers of the check.
struct Wording<'a> {
    region: &'a Region,
    /// The region's variables, where each that the check has set is named by its value.
    variables: Variables,
    /// For each register that is computed from a pointer, that pointer.
    pointers: BTreeMap<VarId, VarId>,
    /// The registers that hold a truth value, as 0 or 1.
    truths: Vec<VarId>,
}

impl<'a> Wording<'a> {
    fn new(region: &'a Region) -> Self {
        let variables = region.scop.variables.clone();
        Self { region, variables, pointers: BTreeMap::new(), truths: Vec::new() }
    }

    fn name(&self, register: VarId) -> &str {
        &self.variables[register].name
    }

    fn rename(&mut self, register: VarId, text: String) {
        if text.len() <= MAX_LENGTH {
            let is_atom =
                !text.contains(' ') || text.starts_with("min(") || text.starts_with("max(");
            self.variables[register].name = if is_atom { text } else { format!("({text})") };
        }
    }

    fn name_as_in(&mut self, source: &impl Source, register: VarId, mut value: &Expr) {
        while let ExprKind::Cast(operand) = &value.kind {
            value = operand;
        }
        self.truths.extend((value.ty.scalar == Scalar::Bool).then_some(register));
        let written = |value: &Expr| {
            // The span of a value inside a macro is the macro's whole use.
            let text = source.text(value.span);
            let is_own = !text.is_empty() && !text.contains(['\n', '=', ',']);
            (is_own && value.as_var().is_none()).then(|| text.into_owned())
        };
        match (&value.kind, written(value)) {
            _ if value.is_trip_count() => {
                let test = source.text(value.span).split_whitespace().collect::<Vec<_>>().join(" ");
                self.variables[register].name = format!("iterations({test})");
            }
            // The guess at where a pointer leads has the span of the call.
            (ExprKind::Compare(op @ (Compare::Eq | Compare::Ne), a, b), _)
                if a.ty.scalar == Scalar::Pointer && b.as_var().is_some() =>
            {
                let [a, b] = [a, b].map(|it| written(it).unwrap_or_else(|| self.expr(it)));
                self.rename(register, format!("{a} {op} {b}"));
            }
            (_, Some(text)) => self.rename(register, text),
            (_, None) => self.define(register, value),
        }
    }

    fn define(&mut self, register: VarId, value: &Expr) {
        let mut pointer = None;
        value.visit_vars(&mut |var| {
            pointer = pointer.or((self.variables[var].ty.scalar == Scalar::Pointer).then_some(var));
        });
        self.pointers.extend(pointer.map(|pointer| (register, pointer)));
        self.rename(register, self.expr(value));
    }

    fn define_as(&mut self, register: VarId, value: &Term) {
        self.rename(register, self.renamed(value).to_string());
    }

    fn expr(&self, value: &Expr) -> String {
        let printer = Printer(&self.variables);
        match &value.kind {
            ExprKind::Compare(op, a, b) => format!("{} {op} {}", printer.expr(a), printer.expr(b)),
            _ => printer.expr(value).to_string(),
        }
    }

    /// A noun phrase for an array.
    fn array(&self, footprint: &Footprint) -> String {
        if let Some(rows) = &footprint.rows {
            return format!("the rows of `{}`", self.expr(&rows.table));
        }
        let pointer = self.pointers.get(&footprint.start);
        format!("`{}`", pointer.map_or(footprint.name.as_str(), |&pointer| self.name(pointer)))
    }

    fn everywhere(&self) -> Set {
        Set::universe(self.region.scop.context.space().clone())
    }

    /// The conjuncts of what `turn` makes of the test for a set.
    fn conditions(&self, set: &Set, turn: fn(Term) -> Term) -> Vec<String> {
        let Ok(test) = expr_from_set(set, &self.everywhere(), None) else {
            return vec![IN_RANGE.into()];
        };
        let (mut pending, mut conditions) = (vec![self.renamed(&turn(test))], Vec::new());
        while let Some(test) = pending.pop() {
            match test {
                Term::Binary(Op::And, first, second) => pending.extend([*second, *first]),
                Term::Bool(true) => {}
                _ => conditions.push(quoted(&test.to_string())),
            }
        }
        conditions
    }

    fn threshold(&self, Threshold { factors, least }: &Threshold) -> Option<String> {
        let factors =
            factors.iter().map(|it| expr_from_pw_aff(it, &self.region.scop.context, None));
        let factors: Vec<Term> = factors.collect::<Result<_, _>>().ok()?;
        if factors.iter().all(|factor| matches!(factor, Term::Int(_))) {
            return None;
        }
        let product = factors.into_iter().reduce(|a, b| a.binary(Op::Mul, b))?;
        let test = self.renamed(&product).binary(Op::Ge, Term::Int((*least).into()));
        let test = test.to_string();
        let is_plain = !test.contains('?');
        Some(if is_plain {
            format!("`{test}`")
        } else {
            format!("there are {least} iterations or more")
        })
    }

    fn renamed(&self, term: &Term) -> Term {
        let register = |term: &Term| {
            let Term::Name(name) = term else { return None };
            Some(self.region.scop.parameters.iter().find(|it| it.name == *name)?.register)
        };
        let truth = |term: &Term| register(term).filter(|it| self.truths.contains(it));
        match term {
            _ if let Some(register) = register(term) => Term::Name(self.name(register).into()),
            Term::Binary(op, a, b) if truth(a).is_some() => match (op, b.to_string().as_str()) {
                (Op::Ge, "1") | (Op::Gt, "0") => self.renamed(a),
                (Op::Le, "0") | (Op::Lt, "1") => {
                    Term::Name(format!("!{}", self.renamed(a)).as_str().into())
                }
                _ => self.renamed(a).binary(*op, self.renamed(b)),
            },
            Term::Neg(a) => Term::Neg(self.renamed(a).into()),
            Term::Binary(op, a, b) => self.renamed(a).binary(*op, self.renamed(b)),
            Term::Select(a, b, c) => self.renamed(a).select(self.renamed(b), self.renamed(c)),
            Term::Name(_) | Term::Int(_) | Term::Bool(_) => term.clone(),
        }
    }
}
