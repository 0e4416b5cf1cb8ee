//! What the atoms of polynomials stand for, their rough ranges, and their forms as expressions.

use alloc::{format, string::String, vec, vec::Vec};

use motzkin_ir::{Binary, Compare, Expr, Scalar, VarId, Variable, Variables};
use motzkin_presburger::{Name, PwAff};

use super::{
    interval::Interval,
    polynomial::{Atom, Polynomial},
};

/// Words of the set notation, which no name may be.
const KEYWORDS: [&str; 18] = [
    "and", "or", "not", "implies", "exists", "min", "max", "mod", "floor", "ceil", "floord",
    "ceild", "true", "false", "rat", "infty", "infinity", "nan",
];

/// The tables of atoms.
pub(super) struct Symbols {
    pub variables: Variables,
    pub parameters: Vec<Input>,
    pub roots: Vec<Input>,
    pub extremes: Vec<(PwAff, Held)>,
    pub counters: Vec<Held>,
    pub derived: Vec<Derived>,
    /// `I64` expressions.
    pub dynamics: Vec<(Expr, Interval)>,
    /// The names in use.
    pub names: Vec<Name>,
}

/// An integer in an `I64` register.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub register: VarId,
    pub interval: Interval,
}

/// A value that the check puts in a register before the region.
pub(super) struct Input {
    pub name: Name,
    pub source: Source,
    pub held: Held,
}

#[derive(Clone, PartialEq)]
pub(super) enum Source {
    /// An expression of the source.
    Program(Expr),
    /// A product of parameters.
    Product(Polynomial),
    /// An operation on parameters.
    Derived(Derived),
}

/// A quasi-affine operation. The operands are affine, and divisors are positive.
#[derive(Clone, PartialEq)]
pub(super) enum Derived {
    Floor(Polynomial, i128),
    /// Rounds toward zero.
    Quotient(Polynomial, i128),
    Min(Polynomial, Polynomial),
    Max(Polynomial, Polynomial),
    Choice(Formula, Polynomial, Polynomial),
}

/// A condition on affine polynomials.
#[derive(Clone, PartialEq)]
pub(super) enum Formula {
    NonNegative(Polynomial),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub fn truth(value: bool) -> Self {
        if value { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::NonNegative(value) => Self::NonNegative(&-value + -1),
            Self::All(parts) => Self::Any(parts.iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::negated).collect()),
        }
    }

    /// The polynomials that the formula tests; with `surely`, only those that it implies are not
    /// negative.
    pub fn tested(&self, surely: bool) -> Vec<&Polynomial> {
        match self {
            Self::NonNegative(value) => vec![value],
            Self::Any(_) if surely => Vec::new(),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(|part| part.tested(surely)).collect()
            }
        }
    }
}

impl Derived {
    pub fn operands(&self) -> Vec<&Polynomial> {
        match self {
            Self::Floor(value, _) | Self::Quotient(value, _) => vec![value],
            Self::Min(a, b) | Self::Max(a, b) => vec![a, b],
            Self::Choice(condition, a, b) => [condition.tested(false), vec![a, b]].concat(),
        }
    }
}

impl Symbols {
    pub fn new(variables: Variables) -> Self {
        Self {
            variables,
            parameters: Vec::new(),
            roots: Vec::new(),
            extremes: Vec::new(),
            counters: Vec::new(),
            derived: Vec::new(),
            dynamics: Vec::new(),
            names: Vec::new(),
        }
    }

    pub fn register(&mut self, name: &str, ty: Scalar) -> VarId {
        self.variables.push(Variable::register(name, ty))
    }

    /// A register of the check, with a name of its own so that the printed check can be read.
    pub fn named_register(&mut self, hint: &str, ty: Scalar) -> VarId {
        let name = self.fresh_name(hint);
        self.register(&name, ty)
    }

    /// A name like `hint` that the set notation can read and nothing else has.
    pub fn fresh_name(&mut self, hint: &str) -> Name {
        let stem = readable(hint);
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        let is_free = |name: &String| self.names.iter().all(|used| used.as_str() != name);
        let name = Name::from(candidates.find(is_free).expect("the candidates never end"));
        self.names.push(name.clone());
        name
    }

    pub fn input(&self, atom: Atom) -> &Input {
        match atom {
            Atom::Parameter(index) => &self.parameters[index],
            Atom::Root(index) => &self.roots[index],
            _ => unreachable!("only parameters and roots are inputs"),
        }
    }

    pub fn interval(&self, value: &Polynomial) -> Interval {
        value.terms().fold(Interval::point(0), |sum, (atoms, coefficient)| {
            let factors = atoms.iter().map(|atom| self.atom_interval(*atom));
            sum + factors.fold(Interval::point(coefficient), |product, factor| product * factor)
        })
    }

    fn atom_interval(&self, atom: Atom) -> Interval {
        match atom {
            Atom::Parameter(_) | Atom::Root(_) => self.input(atom).held.interval,
            Atom::Extreme(index) => self.extremes[index].1.interval,
            Atom::Counter(index) => self.counters[index].interval,
            Atom::Derived(index) => self.derived_interval(&self.derived[index]),
            Atom::Dynamic(index) => self.dynamics[index].1,
        }
    }

    pub fn derived_interval(&self, derived: &Derived) -> Interval {
        match derived {
            Derived::Floor(value, divisor) => {
                self.interval(value).map(|end| end.div_euclid(*divisor))
            }
            Derived::Quotient(value, divisor) => self.interval(value).map(|end| end / divisor),
            Derived::Min(a, b) => {
                let (a, b) = (self.interval(a), self.interval(b));
                Interval::new(a.low.min(b.low), a.high.min(b.high))
            }
            Derived::Max(a, b) => {
                let (a, b) = (self.interval(a), self.interval(b));
                Interval::new(a.low.max(b.low), a.high.max(b.high))
            }
            Derived::Choice(_, a, b) => self.interval(a).hull(self.interval(b)),
        }
    }

    /// A tame polynomial as an `I64` expression.
    pub fn expr(&self, value: &Polynomial) -> Expr {
        let constant = |value: i128| Expr::int(value.try_into().expect("the polynomial is tame"));
        let terms = value.terms().rev();
        let added = terms.clone().filter(|term| term.1 > 0);
        added.chain(terms.filter(|term| term.1 < 0)).fold(
            Expr::int(0),
            |sum, (atoms, coefficient)| {
                let factors = atoms.iter().map(|atom| self.atom_expr(*atom));
                let product =
                    factors.fold(constant(coefficient.abs()), |a, b| a.folded(Binary::Mul, b));
                sum.folded(if coefficient > 0 { Binary::Add } else { Binary::Sub }, product)
            },
        )
    }

    fn atom_expr(&self, atom: Atom) -> Expr {
        let held = match atom {
            Atom::Parameter(_) | Atom::Root(_) => self.input(atom).held,
            Atom::Extreme(index) => self.extremes[index].1,
            Atom::Counter(index) => self.counters[index],
            Atom::Derived(index) => return self.derived_expr(&self.derived[index]),
            Atom::Dynamic(index) => return self.dynamics[index].0.clone(),
        };
        Expr::var(held.register, self.variables[held.register].ty).cast(Scalar::I64)
    }

    pub fn derived_expr(&self, derived: &Derived) -> Expr {
        let divide =
            |value, op, divisor: &i128| self.expr(value).binary(op, self.expr(&(*divisor).into()));
        match derived {
            Derived::Floor(value, divisor) => divide(value, Binary::FloorDiv, divisor),
            Derived::Quotient(value, divisor) => divide(value, Binary::Div, divisor),
            Derived::Min(a, b) => self.expr(a).binary(Binary::Min, self.expr(b)),
            Derived::Max(a, b) => self.expr(a).binary(Binary::Max, self.expr(b)),
            Derived::Choice(condition, a, b) => {
                self.test(condition).select(self.expr(a), self.expr(b))
            }
        }
    }

    /// A formula as a `Bool` expression.
    pub fn test(&self, formula: &Formula) -> Expr {
        let join = |parts: &[Formula], join: fn(Expr, Expr) -> Expr, neutral| {
            parts.iter().map(|part| self.test(part)).reduce(join).unwrap_or(Expr::truth(neutral))
        };
        match formula {
            Formula::NonNegative(value) => {
                let greater = value.filter(|_, coefficient| coefficient > 0);
                self.expr(&(&greater - value)).compare(Compare::Le, self.expr(&greater))
            }
            Formula::All(parts) => join(parts, Expr::and, true),
            Formula::Any(parts) => join(parts, Expr::or, false),
        }
    }
}

/// A name like `hint` that the set notation can read.
pub(super) fn readable(hint: &str) -> String {
    let mut stem: String =
        hint.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let is_keyword = KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(&stem));
    if is_keyword || !stem.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        stem.insert(0, '_');
    }
    stem
}
