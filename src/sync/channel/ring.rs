//! A channel's items, in order. It keeps its length, which `heapless::Deque` has to work out.

use core::mem::MaybeUninit;

pub(super) struct Ring<T, const N: usize> {
    /// Below `N`.
    oldest: usize,
    len: usize,
    /// `len` of them are written, from `oldest` on and round the end.
    items: [MaybeUninit<T>; N],
}

impl<T, const N: usize> Ring<T, N> {
    pub(super) const fn new() -> Self {
        const { assert!(N > 0, "a channel needs room for at least one item") };
        Self {
            oldest: 0,
            len: 0,
            items: [const { MaybeUninit::uninit() }; N],
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// `index` must be below `2 * N`. This processor cannot divide.
    #[inline(always)]
    fn wrap(index: usize) -> usize {
        match N.is_power_of_two() {
            true => index % N,
            false => index.checked_sub(N).unwrap_or(index),
        }
    }

    /// The ring must not be full.
    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        debug_assert!(self.len < N);
        self.items[Self::wrap(self.oldest + self.len)].write(item);
        self.len += 1;
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        let oldest = Self::wrap(self.oldest);
        self.oldest = Self::wrap(oldest + 1);
        // SAFETY: it was written, and no longer counts as such.
        Some(unsafe { self.items[oldest].assume_init_read() })
    }
}

impl<T, const N: usize> Drop for Ring<T, N> {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}
