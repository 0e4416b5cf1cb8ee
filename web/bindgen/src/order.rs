//! An order of the functions that gzip compresses well.
//!
//! gzip finds repeats within 32 kB only, and generic code has many that lie further apart. So the
//! next function is always the one that shares the most with those just before it, for its size.

use std::collections::{BTreeSet, HashMap, VecDeque};

/// Functions are compared by their runs of this many bytes.
const RUN: usize = 6;
/// A run that more functions have is always near, and says nothing.
const MAX_SHARERS: usize = 200;
/// How many of the latest bytes count as near.
const WINDOW: usize = 16_000;
/// Added to each size, so that tiny functions do not win by chance.
const HANDICAP: usize = 30;

/// All positions in `bodies`, beginning with those in `first`.
pub fn by_likeness(bodies: &[&[u8]], first: &[usize]) -> Vec<usize> {
    let mut sharers: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (function, body) in bodies.iter().enumerate() {
        let runs: BTreeSet<&[u8]> = body.windows(RUN).collect();
        runs.into_iter().for_each(|run| sharers.entry(run).or_default().push(function));
    }
    let sharers: Vec<Vec<usize>> =
        sharers.into_values().filter(|it| (2..=MAX_SHARERS).contains(&it.len())).collect();
    let mut runs = vec![Vec::new(); bodies.len()];
    for (run, functions) in sharers.iter().enumerate() {
        functions.iter().for_each(|&function| runs[function].push(run));
    }

    // Scores are integers, so the order of the hash table does not reach the result.
    let (mut n_near, mut scores) = (vec![0_i32; sharers.len()], vec![0_i64; bodies.len()]);
    let mut count = |scores: &mut [i64], function: usize, change: i32| {
        for &run in &runs[function] {
            let was_near = n_near[run] > 0;
            n_near[run] += change;
            if was_near != (n_near[run] > 0) {
                let rarity = (1_000_000 / sharers[run].len() as i64).isqrt();
                sharers[run].iter().for_each(|&it| scores[it] += i64::from(change) * rarity);
            }
        }
    };
    let mut waiting: Vec<usize> = (0..bodies.len()).filter(|it| !first.contains(it)).collect();
    let (mut order, mut near, mut near_bytes) = (Vec::new(), VecDeque::new(), 0);
    while order.len() < bodies.len() {
        let next = first.get(order.len()).copied().unwrap_or_else(|| {
            let merit = |it: usize| scores[it] / (bodies[it].len() + HANDICAP) as i64;
            let best = (0..waiting.len()).max_by_key(|&at| merit(waiting[at]));
            waiting.swap_remove(best.expect("some function is not placed"))
        });
        order.push(next);
        count(&mut scores, next, 1);
        near.push_back(next);
        near_bytes += bodies[next].len();
        while let Some(oldest) = near.pop_front_if(|&mut it| near_bytes > WINDOW && it != next) {
            count(&mut scores, oldest, -1);
            near_bytes -= bodies[oldest].len();
        }
    }
    order
}
