//! The machine model of the processor that runs this program.

use motzkin_schedule::Machine;

/// The preset for the widest vectors that this processor has.
pub fn host_machine() -> Machine {
    #[cfg(target_arch = "x86_64")]
    {
        if is_x86_feature_detected!("avx512bw") {
            return Machine::AVX512;
        }
        if is_x86_feature_detected!("avx2") {
            return Machine::AVX2;
        }
    }
    if cfg!(target_arch = "aarch64") { Machine::NEON } else { Machine::SSE2 }
}
