//! A limit on how many do something at once.

use core::{fmt, mem};

use crate::base::primitives::const_fn;
use crate::time::Duration;
use crate::wait::blocking::{block, block_for};
use crate::wait::permits::{MOST_PERMITS, Permits};
use crate::wait::sharing::{AnyThread, Sharing};
use crate::{Error, ErrorKind, Result};

/// A count of permits, given out in the order in which they were asked for.
///
/// See the [module](crate::sync) for the forms of waiting.
pub struct Semaphore<S: Sharing>(Permits<0, S>);

impl<S: Sharing> Semaphore<S> {
    /// The most permits that a semaphore holds.
    pub const MAX_PERMITS: usize = MOST_PERMITS;

    const_fn! {
        /// A semaphore with `permits`.
        ///
        /// # Panics
        ///
        /// If they are more than [`MAX_PERMITS`](Self::MAX_PERMITS).
        pub const fn new(permits: usize) -> Self {
            assert!(permits <= MOST_PERMITS, "a semaphore holds fewer than 2^31 permits");
            Self(Permits::new(permits))
        }
    }

    /// Waits for a permit.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. A permit already granted goes to the next.
    pub async fn acquire(&self) -> Permit<'_, S> {
        self.0.take().await;
        Permit(self)
    }

    /// Takes a permit, or fails with [`Empty`](ErrorKind::Empty).
    pub fn try_acquire(&self) -> Result<Permit<'_, S>> {
        if !self.0.try_take() {
            return Err(Error::new(ErrorKind::Empty, "the semaphore has no permit"));
        }
        Ok(Permit(self))
    }

    /// Adds permits, or fails with [`Full`](ErrorKind::Full) if they would be too many.
    pub fn add_permits(&self, count: usize) -> Result<()> {
        if !self.0.add(count) {
            let message = "a semaphore holds fewer than 2^31 permits";
            return Err(Error::new(ErrorKind::Full, message));
        }
        Ok(())
    }

    /// How many permits are neither taken nor granted to a waiter.
    pub fn available_permits(&self) -> usize {
        self.0.available()
    }
}

impl Semaphore<AnyThread> {
    /// Blocks the thread until it has a permit. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_acquire(&self) -> Permit<'_> {
        block("Semaphore::blocking_acquire", self.acquire())
    }

    /// Blocks the thread until it has a permit, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_acquire_timeout(&self, timeout: Duration) -> Result<Permit<'_>> {
        block_for(timeout, self.acquire())
    }
}

impl<S: Sharing> fmt::Debug for Semaphore<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Semaphore")
            .field(&self.available_permits())
            .finish()
    }
}

/// One permit of a [`Semaphore`], which goes back when this is dropped.
#[must_use = "dropping the permit gives it back"]
pub struct Permit<'a, S: Sharing = AnyThread>(&'a Semaphore<S>);

impl<S: Sharing> Permit<'_, S> {
    /// Uses the permit up, so that the semaphore has one fewer.
    pub fn forget(self) {
        mem::forget(self);
    }
}

impl<S: Sharing> Drop for Permit<'_, S> {
    fn drop(&mut self) {
        self.0.0.give();
    }
}

impl<S: Sharing> fmt::Debug for Permit<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Permit").field(self.0).finish()
    }
}
