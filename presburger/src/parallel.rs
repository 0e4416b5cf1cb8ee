//! The one door to the thread pool.
//!
//! Waking a thread takes longer than most operations do, and the size of a problem says little about
//! its cost. So the calling thread starts on the items alone, and asks for help once the clock shows
//! that the rest will take a while. It then works on beside its helpers, with its caches warm.

use alloc::vec::Vec;

use crate::{Budget, Error};

/// The number of disjuncts from which a search on each is a task of its own.
pub(crate) const MANY_DISJUNCTS: usize = 48;

/// The number of pairs of disjuncts from which intersecting them is split into tasks.
pub(crate) const MANY_PAIRS: usize = 1024;

/// Applies `task` to every item, on several threads if there are any and the items prove slow.
///
/// Each task gets a copy of what remains of `budget`. Costs are charged and errors are reported in
/// the order of the items, so the outcome depends neither on the threads nor on the clock.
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
    map_known(false, items, budget, task)
}

/// Like [`map`], but asks for help at once if the caller knows that the items `are_slow`.
pub fn map_known<T, R, E>(
    are_slow: bool,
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
    let mut results = Vec::with_capacity(items.len());
    let mut join = |(result, cost): (Result<R, E>, u64)| -> Result<(), E> {
        let charged = budget.charge(cost);
        results.push(result?);
        Ok(charged?)
    };
    #[cfg(feature = "rayon")]
    let items = {
        let mut pace = pool::Pace::new(are_slow, items.len());
        let mut rest = items;
        while let [item, later @ ..] = rest
            && !later.is_empty()
        {
            if pace.needs_help(rest.len()) {
                pool::share(rest, budget.remaining(), run).try_for_each(&mut join)?;
                return Ok(results);
            }
            join(run(item))?;
            rest = later;
        }
        rest
    };
    #[cfg(not(feature = "rayon"))]
    let _ = are_slow;
    for item in items {
        join(run(item))?;
    }
    Ok(results)
}

#[cfg(feature = "rayon")]
mod pool {
    use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
    use std::sync::Mutex;
    use std::time::{Duration, Instant};
    use std::vec::Vec;

    /// How long the rest must be expected to take: several times what it costs to wake a thread.
    const WORTH_HELP: Duration = Duration::from_micros(300);

    /// How long to work alone before trusting an estimate.
    const TRIAL: Duration = Duration::from_micros(20);

    /// An estimate of how long the items of one call take.
    pub struct Pace {
        are_slow: bool,
        n_items: usize,
        start: Option<Instant>,
    }

    impl Pace {
        pub fn new(are_slow: bool, n_items: usize) -> Self {
            Self { are_slow, n_items, start: None }
        }

        /// Whether to share the last `n_left` items.
        pub fn needs_help(&mut self, n_left: usize) -> bool {
            let is_long = match self.start {
                _ if self.are_slow => true,
                // Once one of two items has been timed, there is nothing left to share.
                _ if self.n_items <= 2 => false,
                None => {
                    self.start = Some(Instant::now());
                    false
                }
                Some(start) => {
                    let (spent, n_done) = (start.elapsed(), self.n_items - n_left);
                    spent > TRIAL && spent.mul_f64(n_left as f64 / n_done as f64) > WORTH_HELP
                }
            };
            is_long && rayon::current_num_threads() > 1
        }
    }

    /// The outcomes and costs of `items` in order, up to one that fails or exceeds `limit` in all.
    pub fn share<T: Sync, R: Send, E: Send>(
        items: &[T],
        limit: u64,
        run: impl Fn(&T) -> (Result<R, E>, u64) + Sync,
    ) -> impl Iterator<Item = (Result<R, E>, u64)> {
        let slots: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
        let spent = AtomicU64::new(0);
        for_each_index(items.len(), &|index| {
            let (result, cost) = run(&items[index]);
            let goes_on = result.is_ok() && spent.fetch_add(cost, Relaxed) + cost <= limit;
            *slots[index].lock().expect("only this task uses it") = Some((result, cost));
            goes_on
        });
        slots.into_iter().map_while(|slot| slot.into_inner().expect("no task panicked"))
    }

    /// Hands out the indices in order, here and on the pool, until `task` returns `false`.
    fn for_each_index(n_indices: usize, task: &(dyn Fn(usize) -> bool + Sync)) {
        let next = AtomicUsize::new(0);
        let work = || {
            while let index = next.fetch_add(1, Relaxed)
                && index < n_indices
            {
                if !task(index) {
                    next.store(n_indices, Relaxed);
                }
            }
        };
        rayon::in_place_scope(|scope| {
            for _ in 1..rayon::current_num_threads().min(n_indices) {
                scope.spawn(|_| work());
            }
            work();
        });
    }
}
