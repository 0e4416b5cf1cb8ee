/// A statement for each of up to 64 lanes. Hundreds of little loops would be slow to compile.
macro_rules! unrolled {
    ($lane:ident < $n:ident => $body:expr) => {
        unrolled!($lane, $n, $body, [0 8 16 24 32 40 48 56])
    };
    ($lane:ident, $n:ident, $body:expr, [$($first:literal)*]) => {$(
        if const { $first < $n } {
            unrolled!($lane, $n, $body, $first + [0 1 2 3 4 5 6 7]);
        }
    )*};
    ($lane:ident, $n:ident, $body:expr, $first:literal + [$($step:literal)*]) => {$(
        if const { $first + $step < $n } {
            let $lane: usize = $first + $step;
            $body;
        }
    )*};
}

/// `N` lanes of type `T`, kept in an `R` of the same size: a register type where there is one,
/// so that the compiler turns operations on all lanes into one instruction.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Vector<T, const N: usize, R> {
    register: R,
    lanes: core::marker::PhantomData<[T; N]>,
}

impl<T: Copy + Default, const N: usize, R: Copy> Vector<T, N, R> {
    #[inline(always)]
    fn of(lanes: [T; N]) -> Self {
        // SAFETY: The two types have one size, and `R` is an array of `T` or takes any bytes.
        unsafe { core::mem::transmute_copy(&lanes) }
    }

    #[inline(always)]
    fn lanes(self) -> [T; N] {
        // SAFETY: The value was made of such lanes.
        unsafe { core::mem::transmute_copy(&self) }
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::of([T::default(); N])
    }

    #[inline(always)]
    fn range(first: i64, end: i64) -> [bool; N] {
        let (first, end) = (first.clamp(0, N as i64) as i32, end.clamp(0, N as i64) as i32);
        let mut active = [false; N];
        unrolled!(lane < N => active[lane] = (first <= lane as i32) & ((lane as i32) < end));
        active
    }

    #[inline(always)]
    fn blend(self, active: [bool; N], other: Self) -> Self {
        let (mut lanes, other) = (self.lanes(), other.lanes());
        let pick = core::hint::select_unpredictable;
        unrolled!(lane < N => lanes[lane] = pick(active[lane], lanes[lane], other[lane]));
        Self::of(lanes)
    }

    /// The lanes from `first` up to `end`, and zeros in the others.
    #[inline(always)]
    fn load_lanes(from: Pointer, first: i64, end: i64) -> Self {
        #[cold]
        #[inline(never)]
        fn one_by_one<T: Copy + Default, const N: usize>(from: Pointer, first: i64, end: i64) -> [T; N] {
            let mut lanes = [T::default(); N];
            for lane in first.max(0)..end.min(N as i64) {
                lanes[lane as usize] = from.at(lane * size_of::<T>() as i64).load();
            }
            lanes
        }
        if from.holds::<Self>() {
            from.load::<Self>().blend(Self::range(first, end), Self::zero())
        } else {
            Self::of(one_by_one(from, first, end))
        }
    }

    /// Stores the active lanes. The array is borrowed mutably, so its other lanes can be stored back.
    #[inline(always)]
    fn store_lanes(self, to: Pointer, active: [bool; N]) {
        #[cold]
        #[inline(never)]
        fn one_by_one<T: Copy, const N: usize>(lanes: [T; N], to: Pointer, active: [bool; N]) {
            for lane in (0..N).filter(|&lane| active[lane]) {
                to.at(lane as i64 * size_of::<T>() as i64).store(lanes[lane]);
            }
        }
        if to.holds::<Self>() {
            to.store(self.blend(active, to.load()));
        } else {
            one_by_one(self.lanes(), to, active);
        }
    }
}
