//! Random quasi-affine terms and conditions in `n` and some dimensions, which print themselves in
//! isl's notation and evaluate themselves.

use std::fmt;
use std::ops::RangeInclusive;

/// The values of `n` that every test tries.
pub const SIZES: [i64; 5] = [-1, 0, 2, 3, 6];
/// Every coordinate of a domain lies in this range.
pub const BOX: RangeInclusive<i64> = -2..=5;

/// A seeded source of numbers (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) % end as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == 0
    }
}

/// The seeds of a test: `0..usual`, or as many as `SEEDS` says.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(usual, |count| count.parse().expect("SEEDS is a number"))
}

#[derive(Clone, Debug)]
pub enum Term {
    /// The coefficients of the dimensions and of `n`, and the constant.
    Linear(Vec<i64>, i64, i64),
    /// A multiple of a rounded quotient.
    Floor(i64, Box<Term>, i64),
    Mod(Box<Term>, i64),
    Sum(Box<Term>, Box<Term>),
}

#[derive(Clone, Debug)]
pub enum Condition {
    NonNegative(Term),
    Zero(Term),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Term {
    pub fn linear(random: &mut Random, n_dims: usize) -> Self {
        let coefficients =
            (0..n_dims).map(|_| random.pick(&[0, 0, 0, 1, 1, 1, -1, 2, 3])).collect();
        Self::Linear(
            coefficients,
            random.pick(&[0, 0, 0, 0, 1, -1]),
            random.pick(&[0, 0, 1, 2, -1, 3]),
        )
    }

    pub fn random(random: &mut Random, n_dims: usize) -> Self {
        let inner = Box::new(Self::linear(random, n_dims));
        let divisor = random.pick(&[2, 3, 4]);
        match random.below(12) {
            0 | 1 => Self::Floor(1, inner, divisor),
            2 => Self::Floor(divisor, inner, divisor),
            3 => Self::Mod(inner, divisor),
            4 => Self::Sum(
                Box::new(Self::Floor(1, inner, divisor)),
                Box::new(Self::random(random, n_dims)),
            ),
            _ => *inner,
        }
    }

    pub fn eval(&self, n: i64, point: &[i64]) -> i64 {
        match self {
            Self::Linear(a, b, c) => {
                a.iter().zip(point).map(|(a, x)| a * x).sum::<i64>() + b * n + c
            }
            Self::Floor(factor, term, d) => factor * term.eval(n, point).div_euclid(*d),
            Self::Mod(term, d) => term.eval(n, point).rem_euclid(*d),
            Self::Sum(a, b) => a.eval(n, point) + b.eval(n, point),
        }
    }
}

impl Condition {
    pub fn inequality(random: &mut Random, n_dims: usize) -> Self {
        let term = Term::linear(random, n_dims);
        let Term::Linear(a, b, c) = &term else { unreachable!("the term is linear") };
        Self::NonNegative(if random.one_in(2) {
            Term::Linear(a.iter().map(|a| -a).collect(), b.abs(), c + 3)
        } else {
            term
        })
    }

    pub fn random(random: &mut Random, n_dims: usize) -> Self {
        let two = |random: &mut Random| {
            vec![Self::random(random, n_dims), Self::inequality(random, n_dims)]
        };
        match random.below(10) {
            0 => Self::Zero(Term::Mod(
                Box::new(Term::linear(random, n_dims)),
                random.pick(&[2, 3, 4]),
            )),
            1 => Self::NonNegative(Term::random(random, n_dims)),
            2 if n_dims > 1 => Self::Zero(Term::random(random, n_dims)),
            3 => Self::Any(two(random)),
            4 | 5 => Self::All(two(random)),
            _ => Self::inequality(random, n_dims),
        }
    }

    /// A random part of the box.
    pub fn domain(random: &mut Random, n_dims: usize) -> Self {
        let mut parts = Vec::new();
        for dim in 0..n_dims {
            let unit =
                |sign: i64| (0..n_dims).map(|other| sign * i64::from(other == dim)).collect();
            parts.push(Self::NonNegative(Term::Linear(
                unit(1),
                0,
                random.pick(&[0, 0, -1, -BOX.start()]),
            )));
            let (b, c) = random.pick(&[(1, -1), (1, -1), (1, -2), (0, 3), (0, *BOX.end())]);
            parts.push(Self::NonNegative(Term::Linear(unit(-1), b, c)));
        }
        if random.one_in(2) {
            parts.push(Self::random(random, n_dims));
        }
        Self::All(parts)
    }

    pub fn holds(&self, n: i64, point: &[i64]) -> bool {
        match self {
            Self::NonNegative(term) => term.eval(n, point) >= 0,
            Self::Zero(term) => term.eval(n, point) == 0,
            Self::All(parts) => parts.iter().all(|part| part.holds(n, point)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(n, point)),
        }
    }

    /// The points of the box at which it holds.
    pub fn points(&self, n: i64, n_dims: usize) -> Vec<Vec<i64>> {
        let extend = |points: Vec<Vec<i64>>, _| {
            points.iter().flat_map(|point| BOX.map(move |x| [&point[..], &[x]].concat())).collect()
        };
        (0..n_dims)
            .fold(vec![Vec::new()], extend)
            .into_iter()
            .filter(|point| self.holds(n, point))
            .collect()
    }
}

/// `x0, x1, ...` for the given positions.
pub fn dims(positions: std::ops::Range<usize>) -> String {
    join(positions.map(|dim| format!("x{dim}")), ", ")
}

pub fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Linear(a, b, c) => {
                write!(f, "{c}")?;
                let names = (0..a.len()).map(|dim| format!("x{dim}")).chain(["n".into()]);
                let mut terms = a.iter().chain([b]).zip(names).filter(|(a, _)| **a != 0);
                terms.try_for_each(|(a, name)| {
                    write!(f, " {} {}{name}", if *a < 0 { '-' } else { '+' }, a.abs())
                })
            }
            Self::Floor(factor, term, d) => write!(f, "{factor}*floor(({term})/{d})"),
            Self::Mod(term, d) => write!(f, "(({term}) mod {d})"),
            Self::Sum(a, b) => write!(f, "{a} + ({b})"),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NonNegative(term) => write!(f, "{term} >= 0"),
            Self::Zero(term) => write!(f, "{term} = 0"),
            Self::All(parts) if parts.is_empty() => f.write_str("0 = 0"),
            Self::All(parts) => write!(f, "({})", join(parts, " and ")),
            Self::Any(parts) => write!(f, "({})", join(parts, " or ")),
        }
    }
}
