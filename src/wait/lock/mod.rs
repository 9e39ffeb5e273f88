//! The lock that guards Leveret's own short updates.
//!
//! Uncontended, it costs one atomic step and one barrier each way. Horizon has no time slices,
//! so a waiter must sleep and not spin; `contention` does that, and raises the holder meanwhile.
//!
//! Under a [`Lock`], Leveret may clone a waker, but wakes and drops none, and runs no destructor.
//! One for [one thread](super::sharing::OneThread) costs nothing, so no code of the user's may run
//! under it at all.

mod contention;
mod reentrant;

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicU32, UnsafeCell, const_fn};
use crate::horizon::seam::{ThreadKey, thread_key};
use crate::wait::sharing::{AnyThread, Sharing};

#[cfg(target_os = "horizon")]
pub(crate) use contention::let_this_thread_relock;
pub(crate) use reentrant::{ReentrantGuard, ReentrantLock};

/// Set by a thread that is about to sleep; cleared by the holder, who must then wake it.
const CONTENDED: u32 = 1 << 31;

/// Set and cleared by the holder of a re-entrant lock, while it has entered more than once.
const REENTERED: u32 = 1 << 30;

/// 0, or the holder's key and the flags above.
pub(crate) struct RawLock(AtomicU32);

impl RawLock {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self(AtomicU32::new(0))
        }
    }

    // With `#[inline]`, rustc would copy it even into code that is optimised for size. LLVM inlines
    // it elsewhere.
    pub(crate) fn acquire(&self) {
        if !self.try_acquire() {
            contention::acquire(self);
        }
    }

    /// # Safety
    ///
    /// The calling thread must hold the lock.
    #[inline]
    pub(crate) unsafe fn release(&self) {
        // SAFETY: the caller's promise.
        if !unsafe { self.try_release() } {
            contention::release(self);
        }
    }

    /// Releases the lock if the calling thread holds it.
    ///
    /// # Safety
    ///
    /// The frame that took it must never run again.
    #[cfg(target_os = "horizon")]
    unsafe fn abandon(&self) {
        if self.is_held_by_this_thread() {
            // SAFETY: this thread holds it.
            unsafe { self.release() };
        }
    }

    /// Fails if a flag is set. The calling thread must hold the lock.
    #[inline]
    unsafe fn try_release(&self) -> bool {
        let key = thread_key().0;
        self.0.compare_exchange(key, 0, Release, Relaxed).is_ok()
    }

    #[inline]
    pub(crate) fn try_acquire(&self) -> bool {
        let key = thread_key().0;
        self.0.compare_exchange(0, key, Acquire, Relaxed).is_ok()
    }

    #[inline]
    pub(crate) fn is_held_by_this_thread(&self) -> bool {
        self.holder() == thread_key()
    }

    #[inline]
    fn holder(&self) -> ThreadKey {
        ThreadKey(self.0.load(Relaxed) & !(CONTENDED | REENTERED))
    }
}

pub(crate) struct Lock<T, S: Sharing = AnyThread> {
    raw: RawLock,
    value: UnsafeCell<T>,
    sharing: PhantomData<S>,
}

// SAFETY: the lock gives the value to one thread at a time.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T, S: Sharing> Lock<T, S> {
    /// A debug build takes a local lock too, which shows that it is never entered twice.
    const IS_TAKEN: bool = !S::IS_LOCAL || cfg!(debug_assertions);

    const_fn! {
        pub(crate) const fn new(value: T) -> Self {
            Self {
                raw: RawLock::new(),
                value: UnsafeCell::new(value),
                sharing: PhantomData,
            }
        }
    }

    /// # Safety
    ///
    /// As for [`RawLock::abandon`].
    #[cfg(all(target_os = "horizon", feature = "log"))]
    pub(crate) unsafe fn abandon(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.raw.abandon() }
    }

    #[inline]
    pub(crate) fn lock(&self) -> Guard<'_, T, S> {
        if Self::IS_TAKEN {
            self.raw.acquire();
        }
        Guard {
            lock: self,
            stays_on_its_thread: PhantomData,
        }
    }
}

pub(crate) struct Guard<'a, T, S: Sharing = AnyThread> {
    lock: &'a Lock<T, S>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl<T, S: Sharing> Deref for Guard<'_, T, S> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T, S: Sharing> DerefMut for Guard<'_, T, S> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T, S: Sharing> Drop for Guard<'_, T, S> {
    #[inline]
    fn drop(&mut self) {
        if Lock::<T, S>::IS_TAKEN {
            // SAFETY: the guard was made on this thread, when it took the lock.
            unsafe { self.lock.raw.release() };
        }
    }
}
