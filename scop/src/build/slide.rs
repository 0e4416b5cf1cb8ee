//! Loops whose whole range moves with the loops around them, as in a tile, a band or a filter.
//!
//! Counted from the moving start, such a loop has the same bounds in each outer iteration, and the
//! subscripts show how the outer loops move through memory. Any start would give a right model.

use alloc::{vec, vec::Vec};

use super::{
    polynomial::{Atom, Polynomial},
    symbols::{Derived, Formula, Symbols},
};

/// The most bounds that are looked at on each side.
const MOST_BOUNDS: usize = 8;

/// The multiple of outer counters that a start and an end of a loop have in common. `entry` is the
/// loop's test of its `first` value, and `step` is 1 or -1.
pub(super) fn slide(
    first: &Polynomial,
    step: i64,
    entry: &Formula,
    symbols: &Symbols,
) -> Option<Polynomial> {
    let end = |slack: &Polynomial| first + &(slack * i128::from(step));
    let ends: Vec<_> =
        entry.tested(true).into_iter().flat_map(|slack| motions(&end(slack), symbols)).collect();
    motions(first, symbols).into_iter().find(|start| !start.is_zero() && ends.contains(start))
}

/// The terms with counters in each linear value that a minimum or maximum chooses from.
fn motions(bound: &Polynomial, symbols: &Symbols) -> Vec<Polynomial> {
    let (mut pending, mut found) = (vec![bound.clone()], Vec::new());
    for _ in 0..2 * MOST_BOUNDS {
        let Some(bound) = pending.pop() else { break };
        match bound.atoms().find(|atom| matches!(atom, Atom::Derived(_))) {
            Some(atom @ Atom::Derived(index)) => {
                if let Derived::Min(a, b) | Derived::Max(a, b) = &symbols.derived[index] {
                    let with =
                        |operand| &(operand - &Polynomial::from(atom)) * bound.coefficient(&[atom]);
                    pending.extend([a, b].map(|operand| &bound + &with(operand)));
                }
            }
            _ => found.push(&bound - &bound.invariant_part()),
        }
    }
    found
}
