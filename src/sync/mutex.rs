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
use crate::{Error, ErrorKind, Result};

/// A value that one task or thread has at a time, in the order in which they asked.
///
/// It is not re-entrant. See the [module](super) for the forms of waiting.
pub struct Mutex<T: ?Sized> {
    permit: Permits<1>,
    value: UnsafeCell<T>,
}

// SAFETY: the one permit gives the value to one holder at a time.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

impl<T> Mutex<T> {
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

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. A lock already granted goes to the next.
    #[inline]
    pub fn lock(&self) -> impl Future<Output = MutexGuard<'_, T>> {
        Locking {
            mutex: self,
            permit: self.permit.take(),
        }
    }

    /// Blocks the thread until it has the lock. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_lock(&self) -> MutexGuard<'_, T> {
        block("Mutex::blocking_lock", self.lock())
    }

    /// Blocks the thread until it has the lock, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_lock_timeout(&self, timeout: Duration) -> Result<MutexGuard<'_, T>> {
        block_for(timeout, self.lock())
    }

    /// Takes the lock, or fails with [`InUse`](ErrorKind::InUse) if it is held or awaited.
    #[inline]
    pub fn try_lock(&self) -> Result<MutexGuard<'_, T>> {
        if !self.permit.try_take() {
            return Err(Error::new(ErrorKind::InUse, "the mutex is locked"));
        }
        Ok(self.guard())
    }

    /// The caller must have the permit.
    #[inline(always)]
    fn guard(&self) -> MutexGuard<'_, T> {
        probe!(Locked, &self.permit);
        MutexGuard(self, PhantomData)
    }

    /// The value, which nobody else can have.
    pub fn get_mut(&mut self) -> &mut T {
        // SAFETY: the borrow is exclusive.
        unsafe { &mut *self.value.get() }
    }
}

pin_project! {
    struct Locking<'a, T: ?Sized> {
        mutex: &'a Mutex<T>,
        #[pin]
        permit: Taking<'a, Permits<1>>,
    }
}

impl<'a, T: ?Sized> Future for Locking<'a, T> {
    type Output = MutexGuard<'a, T>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mutex = self.mutex;
        let permit = self.project().permit;
        permit.poll(context).map(|()| mutex.guard())
    }
}

/// Holds a [`Mutex`] until it is dropped, on any thread.
#[must_use = "dropping the guard unlocks the mutex"]
pub struct MutexGuard<'a, T: ?Sized>(&'a Mutex<T>, PhantomData<&'a mut T>);

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard has the permit.
        unsafe { &*self.0.value.get() }
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard has the permit.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T: ?Sized> Drop for MutexGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.permit.give();
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.try_lock() {
            Ok(guard) => f.debug_tuple("Mutex").field(&guard).finish(),
            Err(_) => f.write_str("Mutex(<locked>)"),
        }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for MutexGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
