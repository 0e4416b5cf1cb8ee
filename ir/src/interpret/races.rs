//! Tests the claim of an independent or parallel loop against the memory that it touches.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{Memory, Problem, Touch};

/// The watch over one run of one loop. A *party* is an iteration, or a thread.
pub(super) struct Watch {
    /// Whether the trace was begun for this loop alone.
    owns_trace: bool,
    /// For each iteration, its party and where its touches begin in the trace.
    turns: Vec<(i128, usize)>,
}

impl Watch {
    pub(super) fn begin(memory: &mut Memory) -> Self {
        let owns_trace = memory.trace.is_none();
        memory.trace.get_or_insert_default();
        Self { owns_trace, turns: Vec::new() }
    }

    /// The touches from here on are those of `party`.
    pub(super) fn turn(&mut self, party: i128, memory: &Memory) {
        self.turns.push((party, memory.trace.as_ref().map_or(0, Vec::len)));
    }

    /// Fails if a byte is written by one party and touched by another.
    pub(super) fn end(self, memory: &mut Memory) -> Result<(), Problem> {
        let trace = memory.trace.as_deref().unwrap_or_default();
        let ends = self.turns.iter().skip(1).map(|&(_, start)| start).chain([trace.len()]);
        let turns = self.turns.iter().zip(ends);
        let touches = turns.flat_map(|(&(party, start), end)| {
            trace[start..end].iter().map(move |&touch| (party, touch))
        });
        let race = find_race(touches);
        if self.owns_trace {
            memory.trace = None;
        }
        race.map_or(Ok(()), |address| Err(Problem::Race(address)))
    }
}

fn find_race(touches: impl Iterator<Item = (i128, Touch)> + Clone) -> Option<u64> {
    let bytes = |touch: Touch| touch.address..touch.address + u64::from(touch.bytes);
    let writes = touches.clone().filter(|(_, touch)| touch.is_write);
    let writers: BTreeMap<u64, i128> =
        writes.flat_map(|(party, touch)| bytes(touch).map(move |byte| (byte, party))).collect();
    touches.into_iter().find_map(|(party, touch)| {
        writers.range(bytes(touch)).find(|(_, writer)| **writer != party).map(|(byte, _)| *byte)
    })
}
