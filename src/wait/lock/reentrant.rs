//! A lock that its holder may take again. Taken once, it costs no more than a plain one.

use core::marker::PhantomData;

use super::{REENTERED, RawLock, contention};
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{Cell, const_fn};

pub(crate) struct ReentrantLock {
    raw: RawLock,
    /// Entries beyond the first.
    extra: Cell<u64>,
}

// SAFETY: only the holder uses the cell.
unsafe impl Sync for ReentrantLock {}

impl ReentrantLock {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self {
                raw: RawLock::new(),
                extra: Cell::new(0),
            }
        }
    }

    pub(crate) fn lock(&self) -> ReentrantGuard<'_> {
        self.acquire();
        ReentrantGuard {
            lock: self,
            stays_on_its_thread: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn acquire(&self) {
        if !self.raw.try_acquire() {
            self.acquire_held();
        }
    }

    #[cold]
    fn acquire_held(&self) {
        if !self.raw.is_held_by_this_thread() {
            return contention::acquire(&self.raw);
        }
        self.extra.set(self.extra.get() + 1);
        self.raw.0.fetch_or(REENTERED, Relaxed);
    }

    /// # Safety
    ///
    /// The calling thread must hold the lock.
    #[inline]
    pub(crate) unsafe fn release(&self) {
        // SAFETY: the caller's promise.
        if !unsafe { self.raw.try_release() } {
            self.release_flagged();
        }
    }

    /// # Safety
    ///
    /// As for [`RawLock::abandon`].
    #[cfg(target_os = "horizon")]
    pub(crate) unsafe fn abandon(&self) {
        if self.raw.is_held_by_this_thread() {
            self.extra.set(0);
            self.raw.0.fetch_and(!REENTERED, Relaxed);
        }
        // SAFETY: the caller's promise.
        unsafe { self.raw.abandon() }
    }

    #[cold]
    fn release_flagged(&self) {
        let Some(extra) = self.extra.get().checked_sub(1) else {
            return contention::release(&self.raw);
        };
        self.extra.set(extra);
        if extra == 0 {
            self.raw.0.fetch_and(!REENTERED, Relaxed);
        }
    }
}

pub(crate) struct ReentrantGuard<'a> {
    lock: &'a ReentrantLock,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Drop for ReentrantGuard<'_> {
    fn drop(&mut self) {
        // SAFETY: the guard was made on this thread, when it took the lock.
        unsafe { self.lock.release() };
    }
}
