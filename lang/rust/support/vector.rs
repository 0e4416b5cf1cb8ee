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

    /// The lanes from `first` up to `end`, and zeros in the others. `splice` takes such a range of
    /// lanes from one vector, and the rest from another.
    #[inline(always)]
    fn load_lanes(from: Pointer, first: i64, end: i64, splice: fn(i32, i32, Self, Self) -> Self) -> Self {
        let (first, end) = (first.clamp(0, N as i64) as i32, end.clamp(0, N as i64) as i32);
        if from.holds::<Self>() {
            splice(first, end, from.load(), Self::of([T::default(); N]))
        } else {
            Self::load_singly(from, first, end)
        }
    }

    #[cold]
    #[inline(never)]
    fn load_singly(from: Pointer, first: i32, end: i32) -> Self {
        let mut lanes = [T::default(); N];
        for lane in first as usize..end as usize {
            lanes[lane] = from.at((lane * size_of::<T>()) as i64).load();
        }
        Self::of(lanes)
    }

    /// Stores the lanes from `first` up to `end`. The array is borrowed mutably, so nothing can see
    /// that its other lanes are stored back.
    #[inline(always)]
    fn store_lanes(self, to: Pointer, first: i64, end: i64, splice: fn(i32, i32, Self, Self) -> Self) {
        #[cold]
        #[inline(never)]
        fn range<const N: usize>(first: i32, end: i32) -> [bool; N] {
            core::array::from_fn(|lane| (first..end).contains(&(lane as i32)))
        }
        let (first, end) = (first.clamp(0, N as i64) as i32, end.clamp(0, N as i64) as i32);
        if to.holds::<Self>() {
            to.store(splice(first, end, self, to.load()));
        } else {
            self.store_singly(to, range(first, end));
        }
    }

    /// Stores the active lanes. `blend` picks among the new and the old ones.
    #[inline(always)]
    fn store_where<M: Copy>(
        self,
        to: Pointer,
        active: Vector<bool, N, M>,
        blend: fn(Vector<bool, N, M>, Self, Self) -> Self,
    ) {
        if to.holds::<Self>() {
            to.store(blend(active, self, to.load()));
        } else {
            self.store_singly(to, active.lanes());
        }
    }

    #[cold]
    #[inline(never)]
    fn store_singly(self, to: Pointer, active: [bool; N]) {
        for lane in (0..N).filter(|&lane| active[lane]) {
            to.at((lane * size_of::<T>()) as i64).store(self.lanes()[lane]);
        }
    }
}
