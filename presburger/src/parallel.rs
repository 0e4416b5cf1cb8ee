//! The one door to the thread pool.

use alloc::vec::Vec;

use crate::{Budget, Error};

/// The number of disjuncts from which a search on each is worth the thread pool.
pub(crate) const MANY_DISJUNCTS: usize = 48;

/// The number of pairs of disjuncts from which intersecting them is worth the thread pool.
pub(crate) const MANY_PAIRS: usize = 1024;

/// Applies `task` to every item, on several threads if there are any.
///
/// Each task gets a copy of what remains of `budget`. Costs are charged and errors are reported in
/// the order of the items, so the outcome does not depend on the number of threads.
pub fn map<T, R, E>(
    items: &[T],
    budget: &Budget,
    task: impl Fn(&T, &Budget) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E>
where
    T: Sync,
    R: Send,
    E: From<Error> + Send,
{
    map_if(true, items, budget, task)
}

/// Runs `work` on the pool if it `is_large`. Handing a task to another thread costs far less from
/// there than from outside, which pays for work that forks often.
pub fn enter_if<R: Send>(is_large: bool, work: impl FnOnce() -> R + Send) -> R {
    if is_large {
        #[cfg(feature = "rayon")]
        if rayon::current_num_threads() > 1 {
            return rayon::scope(|_| work());
        }
    }
    work()
}

/// Like [`map`], but stays on the calling thread unless the work `is_large`.
pub fn map_if<T, R, E>(
    is_large: bool,
    items: &[T],
    budget: &Budget,
    task: impl Fn(&T, &Budget) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E>
where
    T: Sync,
    R: Send,
    E: From<Error> + Send,
{
    let remaining = budget.remaining();
    let run = |item: &T| {
        let fork = Budget::steps(remaining);
        (task(item, &fork), fork.spent())
    };
    let join = |(result, cost): (Result<R, E>, u64)| -> Result<R, E> {
        let charged = budget.charge(cost);
        let value = result?;
        charged?;
        Ok(value)
    };
    if is_large && items.len() > 1 {
        #[cfg(feature = "rayon")]
        if rayon::current_num_threads() > 1 {
            use rayon::prelude::*;
            let outcomes: Vec<_> = items.par_iter().map(run).collect();
            return outcomes.into_iter().map(join).collect();
        }
    }
    let mut results = Vec::with_capacity(items.len());
    for item in items {
        results.push(join(run(item))?);
    }
    Ok(results)
}
