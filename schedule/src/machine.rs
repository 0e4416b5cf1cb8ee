//! What the optimiser knows of the processor. It changes speed, never results.

/// A model of one core. A value that no processor has counts as the nearest that one may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// The size of a vector register: 16, 32 or 64.
    pub vector_bytes: u32,
    /// How many of them there are.
    pub registers: u32,
    /// The size of the first-level data cache.
    pub l1_bytes: u32,
    /// The size of the second-level cache.
    pub l2_bytes: u32,
}

impl Machine {
    /// x86-64 with AVX-512.
    pub const AVX512: Self =
        Self { vector_bytes: 64, registers: 32, l1_bytes: 32 << 10, l2_bytes: 1 << 20 };
    /// x86-64 with AVX2.
    pub const AVX2: Self =
        Self { vector_bytes: 32, registers: 16, l1_bytes: 32 << 10, l2_bytes: 512 << 10 };
    /// Any x86-64, and WebAssembly with 128-bit SIMD.
    pub const SSE2: Self =
        Self { vector_bytes: 16, registers: 16, l1_bytes: 32 << 10, l2_bytes: 256 << 10 };
    /// AArch64.
    pub const NEON: Self =
        Self { vector_bytes: 16, registers: 32, l1_bytes: 64 << 10, l2_bytes: 1 << 20 };

    /// The presets, by the names that users give them.
    pub const PRESETS: [(&'static str, Self); 4] = [
        ("avx512", Self::AVX512),
        ("avx2", Self::AVX2),
        ("sse2", Self::SSE2),
        ("neon", Self::NEON),
    ];

    /// The nearest machine that the optimiser can plan for.
    pub(crate) fn plausible(self) -> Self {
        let cache = |bytes: u32| bytes.clamp(4 << 10, 1 << 30);
        Self {
            vector_bytes: self.vector_bytes.clamp(16, 64).next_power_of_two(),
            registers: self.registers.clamp(8, 64),
            l1_bytes: cache(self.l1_bytes),
            l2_bytes: cache(self.l2_bytes),
        }
    }
}

impl Default for Machine {
    fn default() -> Self {
        Self::AVX2
    }
}
