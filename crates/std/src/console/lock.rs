//! A lock for this crate's own data. Unlike `std`'s, it does not allocate.

use std::cell::UnsafeCell;

use super::runtime::RawLock;

/// All zeros are an open lock, if they are a `T`.
pub(super) struct Lock<T> {
    raw: RawLock,
    value: UnsafeCell<T>,
}

// SAFETY: the lock gives the value to one thread at a time.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub(super) const fn new(value: T) -> Self {
        Self {
            raw: RawLock::new(),
            value: UnsafeCell::new(value),
        }
    }

    pub(super) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.raw.acquire();
        // SAFETY: this thread has just taken it.
        unsafe { self.use_and_release(work) }
    }

    /// Does nothing if the lock is taken.
    pub(super) fn try_with(&self, work: impl FnOnce(&mut T)) {
        if self.raw.try_acquire() {
            // SAFETY: this thread has just taken it.
            unsafe { self.use_and_release(work) }
        }
    }

    unsafe fn use_and_release<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the caller holds the lock. A panic does not unwind.
        unsafe {
            let result = work(&mut *self.value.get());
            self.raw.release();
            result
        }
    }
}
