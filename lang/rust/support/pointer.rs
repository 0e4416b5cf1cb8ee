/// A place in or around an array, which knows the array's bounds.
///
/// No pointer outlives its array, and none to a shared slice is stored through.
#[derive(Clone, Copy)]
pub struct Pointer {
    name: &'static str,
    start: *mut u8,
    n_bytes: usize,
    offset: i64,
}

impl Pointer {
    const NULL: Self = Self { name: "NULL", start: core::ptr::null_mut(), n_bytes: 0, offset: 0 };

    #[inline(always)]
    pub fn to<T>(name: &'static str, array: &[T]) -> Self {
        Self { name, n_bytes: size_of_val(array), start: array.as_ptr() as *mut u8, offset: 0 }
    }

    #[inline(always)]
    pub fn to_mut<T>(name: &'static str, array: &mut [T]) -> Self {
        Self { name, n_bytes: size_of_val(array), start: array.as_mut_ptr().cast(), offset: 0 }
    }

    #[inline(always)]
    fn at(self, n_bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(n_bytes), ..self }
    }

    #[inline(always)]
    fn raw<T>(self) -> *mut T {
        self.start.wrapping_offset(self.offset as isize).cast()
    }

    #[inline(always)]
    fn address(self) -> u64 {
        (self.start as usize as u64).wrapping_add(self.offset as u64)
    }

    /// Whether the array has all bytes from `first` up to `end`, counted from here.
    #[inline(always)]
    fn spans(self, first: i64, end: i64) -> bool {
        let from_start = |byte: i64| i128::from(self.offset) + i128::from(byte);
        end <= first || (from_start(first) >= 0 && from_start(end) <= self.n_bytes as i128)
    }

    #[inline(always)]
    fn holds<T>(self) -> bool {
        (self.offset as u64) < self.n_bytes.saturating_sub(size_of::<T>() - 1) as u64
    }

    #[inline(always)]
    fn check<T>(self) {
        #[cold]
        #[inline(never)]
        fn fail(name: &str, offset: i64, n_bytes: usize, size: usize) -> ! {
            let (index, len) = (offset.div_euclid(size as i64), n_bytes / size);
            panic!("`{}` has {} elements, but the index is {}", name, len, index)
        }
        if !self.holds::<T>() {
            fail(self.name, self.offset, self.n_bytes, size_of::<T>());
        }
    }

    #[inline(always)]
    fn load<T>(self) -> T {
        self.check::<T>();
        // SAFETY: The array has these bytes, and any bytes are a number.
        unsafe { self.raw::<T>().read_unaligned() }
    }

    #[inline(always)]
    fn store<T>(self, value: T) {
        self.check::<T>();
        // SAFETY: The array has these bytes.
        unsafe { self.raw::<T>().write_unaligned(value) }
    }

    /// The array must have these bytes. A debug build checks that all the same.
    #[inline(always)]
    unsafe fn load_unchecked<T>(self) -> T {
        if cfg!(debug_assertions) {
            self.check::<T>();
        }
        unsafe { self.raw::<T>().read_unaligned() }
    }

    /// The array must have these bytes. A debug build checks that all the same.
    #[inline(always)]
    unsafe fn store_unchecked<T>(self, value: T) {
        if cfg!(debug_assertions) {
            self.check::<T>();
        }
        unsafe { self.raw::<T>().write_unaligned(value) }
    }

    #[inline(always)]
    fn prefetch(self) {
        // SAFETY: A prefetch touches nothing.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(self.raw())
        }
    }
}

/// Scratch memory comes in whole cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; 64]);

fn scratch(n_bytes: i64) -> Option<Vec<Line>> {
    let n_lines = <usize as core::convert::TryFrom<i64>>::try_from((n_bytes + 63) / 64).ok()?;
    let mut lines = Vec::new();
    lines.try_reserve_exact(n_lines).ok()?;
    lines.resize(n_lines, Line([0; 64]));
    Some(lines)
}
