//! Strategies for proptest: random sets and maps whose points are known.
//!
//! A [`Formula`] prints itself in isl's notation and evaluates itself in `i128`, sharing no code
//! with the engine. All are over a parameter `n` and two dimensions `x` and `y`, each within a
//! small box, and have disjunctions, divisions, an existential and sometimes huge coefficients.
//!
//! ```
//! use motzkin_presburger::strategies::{formula, points_of};
//!
//! proptest::proptest!(proptest::test_runner::Config::with_cases(10), |(a in formula(), b in formula())| {
//!     let difference = a.set().subtract(&b.set(), None)?;
//!     assert_eq!(points_of(&difference), &a.points() - &b.points());
//! });
//! ```

use alloc::{
    collections::BTreeSet,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use proptest::{collection::vec, prelude::*};

use crate::{Error, Int, Map, Relation, Set};

/// Every variable of a formula lies within this distance of zero.
pub const RADIUS: i128 = 3;

const NAMES: [&str; 4] = ["n", "x", "y", "e"];

/// The values of `n`, `x` and `y`.
pub type Point = [i128; 3];
/// A set of points, in lexicographic order.
pub type Points = BTreeSet<Point>;

/// `coefficients·(n, x, y, e) + constant`.
#[derive(Clone, Debug)]
pub struct Linear {
    /// Of `n`, `x`, `y` and the existential `e`.
    pub coefficients: [i128; 4],
    /// The constant term.
    pub constant: i128,
}

/// `linear + factor·floor(argument / divisor)`.
#[derive(Clone, Debug)]
pub struct Term {
    linear: Linear,
    floor: Option<(i128, Linear, i128)>,
}

#[derive(Clone, Debug)]
enum Atom {
    NonNegative(Term),
    Zero(Term),
    Multiple(Term, i128),
}

/// A disjunction of conjunctions, in each of which `e` is quantified.
#[derive(Clone)]
pub struct Formula(Vec<Vec<Atom>>);

/// The points of a box that is wider than that of the formulas, so that a lost bound shows.
pub fn grid() -> impl Iterator<Item = Point> {
    let axis = || -RADIUS - 1..=RADIUS + 1;
    axis().flat_map(move |n| axis().flat_map(move |x| axis().map(move |y| [n, x, y])))
}

/// The coordinates as the engine takes them.
pub fn integers(point: &[i128]) -> Vec<Int> {
    point.iter().map(|&value| value.into()).collect()
}

/// The points of the grid whose leading coordinates are in `relation`, after a trip through text.
pub fn points_of<K>(relation: &Relation<K>) -> Points
where
    Relation<K>: core::str::FromStr<Err = Error>,
{
    let reread: Relation<K> = relation.to_string().parse().expect("what is printed reads back");
    let n_vars = relation.space().n_vars();
    grid()
        .filter(|point| {
            reread.contains(&integers(&point[..n_vars]), None).expect("a small point is decided")
        })
        .collect()
}

/// The points of the [`grid`] that pass a test.
pub fn grid_where(holds: impl Fn(Point) -> bool) -> Points {
    grid().filter(|&point| holds(point)).collect()
}

impl Linear {
    /// The value at `(n, x, y, e)`.
    pub fn value(&self, point: [i128; 4]) -> i128 {
        self.coefficients.iter().zip(point).map(|(a, x)| a * x).sum::<i128>() + self.constant
    }
}

impl Term {
    /// The value at a point, with `e` zero.
    pub fn value(&self, [n, x, y]: Point) -> i128 {
        self.value_with([n, x, y, 0])
    }

    fn value_with(&self, point: [i128; 4]) -> i128 {
        let floor = |(factor, argument, divisor): &(i128, Linear, i128)| {
            factor * argument.value(point).div_euclid(*divisor)
        };
        self.linear.value(point) + self.floor.as_ref().map_or(0, floor)
    }
}

impl Formula {
    /// The points that satisfy it.
    pub fn points(&self) -> Points {
        let holds = |atom: &Atom, point| match atom {
            Atom::NonNegative(term) => term.value_with(point) >= 0,
            Atom::Zero(term) => term.value_with(point) == 0,
            Atom::Multiple(term, modulus) => term.value_with(point) % modulus == 0,
        };
        grid_where(|[n, x, y]| {
            [n, x, y].iter().all(|value| value.abs() <= RADIUS)
                && self.0.iter().any(|atoms| {
                    (-RADIUS..=RADIUS).any(|e| atoms.iter().all(|atom| holds(atom, [n, x, y, e])))
                })
        })
    }

    /// As `[n] -> { [x, y] }`.
    pub fn set(&self) -> Set {
        format!("[n] -> {{ [x, y] : {self:?} }}").parse().expect("what is printed reads back")
    }

    /// As `[n] -> { [x] -> [y] }`.
    pub fn map(&self) -> Map {
        format!("[n] -> {{ [x] -> [y] : {self:?} }}").parse().expect("what is printed reads back")
    }
}

impl fmt::Display for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms = self.coefficients.iter().zip(NAMES).filter(|term| *term.0 != 0);
        terms.try_for_each(|(factor, name)| write!(f, "{factor}{name} + "))?;
        write!(f, "{}", self.constant)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.linear)?;
        let Some((factor, argument, divisor)) = &self.floor else { return Ok(()) };
        write!(f, " + {factor}*floor(({argument})/{divisor})")
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let atom = |atom: &Atom| match atom {
            Atom::NonNegative(term) => format!(" and {term} >= 0"),
            Atom::Zero(term) => format!(" and {term} = 0"),
            Atom::Multiple(term, modulus) => format!(" and ({term}) mod {modulus} = 0"),
        };
        let clause = |atoms: &Vec<Atom>| {
            format!(
                "exists (e : -{RADIUS} <= n, x, y, e <= {RADIUS}{})",
                atoms.iter().map(atom).collect::<String>()
            )
        };
        f.write_str(&self.0.iter().map(clause).collect::<Vec<_>>().join(" or "))
    }
}

/// Reads forms and formulas from bytes, one for each choice, so that a fuzzer's small change to
/// them is a small change to the value. Zeros, which follow the last byte, choose what is simplest.
#[derive(Clone, Debug)]
pub struct Decoder<'a>(core::slice::Iter<'a, u8>);

impl<'a> Decoder<'a> {
    /// More bytes than any one value takes.
    const ENOUGH: usize = 256;

    /// A decoder at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.iter())
    }

    /// Up to three conjunctions of up to three constraints.
    pub fn formula(&mut self) -> Formula {
        let n_clauses = self.pick(&[1, 2, 3]);
        let clause = |_| (0..self.pick(&[1, 2, 3])).map(|_| self.atom()).collect();
        Formula((0..n_clauses).map(clause).collect())
    }

    /// A term in the first `n_vars` variables.
    pub fn term(&mut self, n_vars: usize) -> Term {
        let linear = self.linear(n_vars);
        let floor = (self.below(5) == 4)
            .then(|| (self.within(2), self.small_linear(n_vars), self.pick(&[2, 3, 4])));
        Term { linear, floor }
    }

    /// A linear form in the first `n_vars` variables, with small coefficients.
    pub fn small_linear(&mut self, n_vars: usize) -> Linear {
        let mut coefficients = [0; 4];
        for coefficient in &mut coefficients[..n_vars] {
            let radius = self.pick(&[0, 0, 1, 1, 4]);
            *coefficient = self.within(radius);
        }
        Linear { coefficients, constant: self.within(4) }
    }

    /// Mostly a small form, and sometimes one with coefficients around 2^15, 2^31 or 2^63.
    fn linear(&mut self, n_vars: usize) -> Linear {
        let low = self.small_linear(n_vars);
        if self.below(11) < 10 {
            return low;
        }
        let (scale, high) = (self.pick(&[1 << 15, 1 << 31, 1 << 63]), self.small_linear(n_vars));
        Linear {
            coefficients: core::array::from_fn(|k| {
                low.coefficients[k] + scale * high.coefficients[k]
            }),
            constant: low.constant + scale * high.constant,
        }
    }

    fn atom(&mut self) -> Atom {
        let n_vars = self.pick(&[3, 3, 3, 4]);
        match (self.below(10), self.term(n_vars)) {
            (..8, term) => Atom::NonNegative(term),
            (8, term) => Atom::Zero(term),
            (_, term) => Atom::Multiple(term, self.pick(&[2, 3, 4])),
        }
    }

    /// A number from `−radius` to `radius`.
    fn within(&mut self, radius: u8) -> i128 {
        let index = self.below(2 * usize::from(radius) + 1) as i128;
        if index % 2 == 1 { index / 2 + 1 } else { -index / 2 }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// A number below `limit` that grows with the byte, so that shrinking the byte simplifies.
    fn below(&mut self, limit: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) * limit / 256)
    }
}

/// [`Decoder::small_linear`] of random bytes.
pub fn small_linear(n_vars: usize) -> impl Strategy<Value = Linear> {
    bytes().prop_map(move |bytes| Decoder::new(&bytes).small_linear(n_vars))
}

/// [`Decoder::term`] of random bytes.
pub fn term(n_vars: usize) -> impl Strategy<Value = Term> {
    bytes().prop_map(move |bytes| Decoder::new(&bytes).term(n_vars))
}

/// [`Decoder::formula`] of random bytes.
pub fn formula() -> impl Strategy<Value = Formula> {
    bytes().prop_map(|bytes| Decoder::new(&bytes).formula())
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), Decoder::ENOUGH)
}
