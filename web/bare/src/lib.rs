//! Motzkin with no standard library, as a WebAssembly module with no imports.
//!
//! The host writes a loop nest into [`buffer`], calls [`optimise`], and reads new loops from the
//! same place. A nest is four lines in isl's notation: its instances, their reads, their writes,
//! and their order. `test/bare.test.js` is such a host.

#![no_std]
#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "an export needs `no_mangle`; there is no unsafe block")]

extern crate alloc;

use alloc::{
    boxed::Box,
    string::{String, ToString},
    vec::Vec,
};
use core::{
    error::Error,
    sync::atomic::{AtomicU8, Ordering::Relaxed},
};

use motzkin_deps::{AccessInfo, Order};
use motzkin_presburger::{Set, Space, UnionMap, UnionSet};
use motzkin_schedule::scheduler::{ScheduleConstraints, ScheduleOptions};

#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

const CAPACITY: usize = 1 << 16;

static BUFFER: [AtomicU8; CAPACITY] = [const { AtomicU8::new(0) }; CAPACITY];

/// The address of 64 KiB that the host may read and write between calls.
#[unsafe(no_mangle)]
pub extern "C" fn buffer() -> *const AtomicU8 {
    BUFFER.as_ptr()
}

/// Replaces the nest in the first `length` bytes of the buffer by new loops, and returns their
/// length. On failure it leaves a message there, and returns the negative of its length.
#[unsafe(no_mangle)]
pub extern "C" fn optimise(length: usize) -> isize {
    let input: Vec<u8> = BUFFER.iter().take(length).map(|byte| byte.load(Relaxed)).collect();
    let (text, sign) = match reschedule(&String::from_utf8_lossy(&input)) {
        Ok(loops) if loops.len() <= CAPACITY => (loops, 1),
        Ok(_) => ("the loops do not fit the buffer".into(), -1),
        Err(error) => (error.to_string(), -1),
    };
    BUFFER.iter().zip(text.bytes()).for_each(|(place, byte)| place.store(byte, Relaxed));
    sign * text.len().min(CAPACITY).cast_signed()
}

fn reschedule(nest: &str) -> Result<String, Box<dyn Error>> {
    let [domain, reads, writes, order] = nest.lines().collect::<Vec<_>>()[..] else {
        return Err("expected four lines: the instances, reads, writes and order".into());
    };
    let domain: UnionSet = domain.parse()?;
    let reads = reads.parse::<UnionMap>()?.intersect_domain(&domain)?;
    let writes = writes.parse::<UnionMap>()?.intersect_domain(&domain)?;
    let order = Order::Map(order.parse()?);

    // A read follows the last write of its element. A write follows that too, and the reads since.
    let follows = |sink: &UnionMap, may_source: UnionMap| {
        let question = AccessInfo::new(sink.clone(), order.clone());
        let flow = AccessInfo { must_source: writes.clone(), may_source, ..question };
        flow.compute_flow(None).map(|flow| flow.may_dependence.range_factor_domain())
    };
    let dependences = follows(&reads, UnionMap::default())?.union(&follows(&writes, reads)?)?;

    let constraints = ScheduleConstraints {
        validity: dependences.clone(),
        coincidence: dependences.clone(),
        proximity: dependences,
        ..ScheduleConstraints::on(domain)
    };
    let schedule = constraints.compute_schedule(&ScheduleOptions::default(), None)?;
    Ok(motzkin_codegen::generate(&schedule, &Set::universe(Space::unit()), None)?.to_string())
}
