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

    /// This vector in the lanes from `first` up to `end`, and `other` in the rest.
    #[inline(always)]
    fn within(self, first: i64, end: i64, other: [T; N]) -> [T; N] {
        let (first, end) = (first.clamp(0, N as i64) as i32, end.clamp(0, N as i64) as i32);
        let own = self.lanes();
        core::array::from_fn(|lane| {
            let is_active = (first <= lane as i32) & ((lane as i32) < end);
            core::hint::select_unpredictable(is_active, own[lane], other[lane])
        })
    }

    /// The lanes from `first` up to `end`, and zeros in the others. Only the edges of a loop need
    /// this, and hundreds of copies would be slow to compile.
    #[inline(never)]
    fn load_lanes(from: Pointer, first: i64, end: i64) -> Self {
        let mut lanes = [T::default(); N];
        if from.holds::<Self>() {
            return Self::of(from.load::<Self>().within(first, end, lanes));
        }
        for lane in first.max(0)..end.min(N as i64) {
            lanes[lane as usize] = from.at(lane * size_of::<T>() as i64).load();
        }
        Self::of(lanes)
    }

    /// Stores the lanes from `first` up to `end`. The array is borrowed mutably, so nothing can see
    /// that its other lanes are stored back.
    #[inline(never)]
    fn store_lanes(self, to: Pointer, first: i64, end: i64) {
        if to.holds::<Self>() {
            return to.store(self.within(first, end, to.load()));
        }
        self.store_singly(to, Vector::<_, N, [bool; N]>::of([true; N]).within(first, end, [false; N]));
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
