//! Brings congruences on the counters into triangular shape: one stride for each loop.

use alloc::vec::Vec;

use motzkin_presburger::Int;
use num_integer::Integer;

use super::Stride;
use super::draft::Empty;
use crate::affine::{Form, Var};

/// `modulus` divides `form`.
pub(super) struct Congruence {
    pub form: Form,
    pub modulus: Int,
}

/// Strides, innermost first, and rows on the parameters, which go to `rows`, that together hold
/// exactly where all `congruences` do.
pub(super) fn strides(
    congruences: Vec<Congruence>,
    rows: &mut Vec<Form>,
) -> Result<Vec<Stride>, Empty> {
    let mut work = Vec::new();
    for congruence in congruences {
        congruence.add_to(&mut work)?;
    }
    let mut strides = Vec::new();
    while let Some(top) = work.pop() {
        let (var, a) = top.form.last().cloned().expect("constant congruences are dropped");
        if !var.is_counter() {
            rows.push(top.form.divisibility(&top.modulus));
        } else if let Some(next) = work.pop_if(|next| next.form.last_var() == Some(&var)) {
            for congruence in top.separate(&next, &var) {
                congruence.add_to(&mut work)?;
            }
        } else {
            // With g = gcd(a, m): m | a·c + e exactly if g | e and c ≡ −(a/g)⁻¹·(e/g) modulo m/g.
            let bezout = a.extended_gcd(&top.modulus);
            let (modulus, rest) = (&top.modulus / &bezout.gcd, top.form.without(&var));
            let offset = rest.clone().floor(&bezout.gcd).scaled(&-bezout.x).modulo(&modulus);
            strides.push(Stride { level: var.level(), modulus, offset });
            Congruence { form: rest, modulus: bezout.gcd }.add_to(&mut work)?;
        }
    }
    Ok(strides)
}

impl Congruence {
    /// Inserts the congruence, in lowest terms, into a list sorted by innermost variable.
    fn add_to(self, work: &mut Vec<Self>) -> Result<(), Empty> {
        let form = self.form.modulo(&self.modulus);
        let content = form.content(&self.modulus);
        if !form.constant.is_multiple_of(&content) {
            return Err(Empty);
        }
        if !form.is_constant() {
            let at = work.partition_point(|other| other.form.last_var() <= form.last_var());
            work.insert(at, Self { form: form.divided(&content), modulus: self.modulus / content });
        }
        Ok(())
    }

    /// Two congruences with the same solutions as these, of which only one holds `var`.
    fn separate(&self, other: &Self, var: &Var) -> [Self; 2] {
        let modulus = self.modulus.lcm(&other.modulus);
        let [mut x, mut y] = [self, other].map(|own| own.form.scaled(&(&modulus / &own.modulus)));
        while let Some(b) = y.coefficient(var) {
            let quotient = x.coefficient(var).map_or(Int::ZERO, |a| a / b);
            x = x.add_scaled(&-quotient, &y);
            core::mem::swap(&mut x, &mut y);
        }
        [x, y].map(|form| Self { form, modulus: modulus.clone() })
    }
}
