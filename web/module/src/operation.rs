//! The frame around every operation: its operands come from the table, and it runs on a budget.

use std::cell::Cell;

use motzkin_presburger::Budget;
use wasm_bindgen::prelude::*;

thread_local! {
    /// The steps that the caller has left. `None` gives each operation the default.
    static STEPS: Cell<Option<u64>> = const { Cell::new(None) };
    static LATEST_STEPS: Cell<u64> = const { Cell::new(0) };
}

/// Sets the steps that all further operations share, and returns what was left of the last ones.
#[wasm_bindgen]
pub fn swap_steps(steps: Option<f64>) -> Option<f64> {
    STEPS.replace(steps.map(|steps| steps as u64)).map(|left| left as f64)
}

/// The steps that the latest operation took.
#[wasm_bindgen]
pub fn latest_steps() -> u32 {
    LATEST_STEPS.get().try_into().unwrap_or(u32::MAX)
}

/// A budget that is charged to the caller when it is dropped.
pub struct Loan(pub Budget);

impl Loan {
    pub fn take() -> Self {
        Self(STEPS.get().map_or_else(Budget::default, Budget::steps))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        STEPS.set(STEPS.get().map(|_| self.0.remaining()));
        LATEST_STEPS.set(self.0.spent());
    }
}

/// Exports functions of slots, and of further plain arguments. Each body is compiled for each of
/// the patterns, which list the kinds of operand that JavaScript passes.
macro_rules! operations {
    ($operands:tt, $budget:ident in $patterns:tt { $(fn $name:ident $plain:tt -> $result:ty = $body:expr;)* }) => {
        $(operations!(@ $name, $operands, $plain, $budget, $patterns, $result, $body);)*
    };
    (@ $name:ident, ($($operand:ident),*), ($($plain:ident: $type:ty),*), $budget:ident, [$($pattern:pat),*], $result:ty, $body:expr) => {
        #[wasm_bindgen::prelude::wasm_bindgen]
        #[allow(clippy::too_many_arguments, reason = "an object would cost more than the operation")]
        pub fn $name($($operand: usize,)* $($plain: $type),*) -> $result {
            use $crate::table::Value::*;
            let loan = $crate::operation::Loan::take();
            #[allow(unused_variables, reason = "not every operation searches")]
            let $budget = &loan.0;
            $crate::failure::answer(|| match ($(&*$crate::table::fetch($operand)),*) {
                $($pattern => Ok($body),)*
                _ => unreachable!("the operands are of the wrong kinds"),
            })
        }
    };
}
