//! A lock that can be held across an `.await`.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::pin::Pin;
use core::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::base::primitives::{UnsafeCell, const_fn};
use crate::horizon::probes::probe;
use crate::time::Duration;
use crate::wait::blocking::{block, block_for};
use crate::wait::permits::{Permits, Taking};
use crate::wait::sharing::{AnyThread, Sharing};
use crate::{Error, ErrorKind, Result};

/// A value that one task or thread has at a time, in the order in which they asked.
///
/// It is not re-entrant. See the [module](crate::sync) for the forms of waiting.
pub struct Mutex<T: ?Sized, S: Sharing> {
    permit: Permits<1, S>,
    value: UnsafeCell<T>,
}

// SAFETY: the one permit gives the value to one holder at a time.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T, AnyThread> {}

impl<T, S: Sharing> Mutex<T, S> {
    const_fn! {
        /// An unlocked mutex.
        pub const fn new(value: T) -> Self {
            Self {
                permit: Permits::new(1),
                value: UnsafeCell::new(value),
            }
        }
    }

    /// The value.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized, S: Sharing> Mutex<T, S> {
    /// Waits for the lock.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. A lock already granted goes to the next.
    #[inline]
    pub fn lock(&self) -> impl Future<Output = MutexGuard<'_, T, S>> {
        Locking {
            mutex: self,
            permit: self.permit.take(),
        }
    }

    /// Takes the lock, or fails with [`InUse`](ErrorKind::InUse) if it is held or awaited.
    #[inline]
    pub fn try_lock(&self) -> Result<MutexGuard<'_, T, S>> {
        if !self.permit.try_take() {
            return Err(Error::new(ErrorKind::InUse, "the mutex is locked"));
        }
        Ok(self.guard())
    }

    /// The caller must have the permit.
    #[inline(always)]
    fn guard(&self) -> MutexGuard<'_, T, S> {
        probe!(Locked, &self.permit);
        MutexGuard(self, PhantomData)
    }

    /// The value, which nobody else can have.
    pub fn get_mut(&mut self) -> &mut T {
        // SAFETY: the borrow is exclusive.
        unsafe { &mut *self.value.get() }
    }
}

impl<T: ?Sized> Mutex<T, AnyThread> {
    /// Blocks the thread until it has the lock. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_lock(&self) -> MutexGuard<'_, T> {
        block("Mutex::blocking_lock", self.lock())
    }

    /// Blocks the thread until it has the lock, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_lock_timeout(&self, timeout: Duration) -> Result<MutexGuard<'_, T>> {
        block_for(timeout, self.lock())
    }
}

pin_project! {
    struct Locking<'a, T: ?Sized, S: Sharing> {
        mutex: &'a Mutex<T, S>,
        #[pin]
        permit: Taking<'a, Permits<1, S>>,
    }
}

impl<'a, T: ?Sized, S: Sharing> Future for Locking<'a, T, S> {
    type Output = MutexGuard<'a, T, S>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mutex = self.mutex;
        let permit = self.project().permit;
        permit.poll(context).map(|()| mutex.guard())
    }
}

/// Holds a [`Mutex`] until it is dropped. That may be on another thread, unless the mutex is local.
#[must_use = "dropping the guard unlocks the mutex"]
pub struct MutexGuard<'a, T: ?Sized, S: Sharing = AnyThread>(
    &'a Mutex<T, S>,
    PhantomData<&'a mut T>,
);

impl<T: ?Sized, S: Sharing> Deref for MutexGuard<'_, T, S> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard has the permit.
        unsafe { &*self.0.value.get() }
    }
}

impl<T: ?Sized, S: Sharing> DerefMut for MutexGuard<'_, T, S> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard has the permit.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T: ?Sized, S: Sharing> Drop for MutexGuard<'_, T, S> {
    #[inline]
    fn drop(&mut self) {
        self.0.permit.give();
    }
}

impl<T: Default, S: Sharing> Default for Mutex<T, S> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: ?Sized + fmt::Debug, S: Sharing> fmt::Debug for Mutex<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.try_lock() {
            Ok(guard) => f.debug_tuple("Mutex").field(&guard).finish(),
            Err(_) => f.write_str("Mutex(<locked>)"),
        }
    }
}

impl<T: ?Sized + fmt::Debug, S: Sharing> fmt::Debug for MutexGuard<'_, T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
