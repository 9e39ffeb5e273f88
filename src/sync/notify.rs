//! A wake-up call with no value.

use core::pin::Pin;
use core::task::{Context, Poll};
use core::{fmt, mem};

use pin_project_lite::pin_project;

use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicU32, const_fn};
use crate::horizon::probes::Wait;
use crate::time::Duration;
use crate::wait::blocking::{block, block_for};
use crate::wait::lock::{Guard, Lock};
use crate::wait::queue::{Queue, WaitList, Waiter};
use crate::wait::sharing::{AnyThread, Sharing};
use crate::{Error, ErrorKind, Result};

/// Tells a task or thread that something has happened.
///
/// A notification that nobody waits for is kept for the next wait. Several merge into one. See the
/// [module](crate::sync) for the forms of waiting.
pub struct Notify<S: Sharing>(Line<S>);

struct Line<S: Sharing> {
    state: Lock<State, S>,
    /// Counts the calls of `notify_waiters`. It changes under the lock.
    broadcasts: AtomicU32,
}

struct State {
    waiters: WaitList,
    /// Never while anybody waits.
    is_kept: bool,
}

impl<S: Sharing> Notify<S> {
    const_fn! {
        /// One with no notification.
        pub const fn new() -> Self {
            Self(Line {
                state: Lock::new(State {
                    waiters: WaitList::new(),
                    is_kept: false,
                }),
                broadcasts: AtomicU32::new(0),
            })
        }
    }

    /// Wakes the first waiter, or keeps the notification if there is none.
    #[inline(always)]
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Ends every [`notified`](Self::notified) future that exists now, whether it has been polled
    /// or not. It keeps nothing for later ones.
    pub fn notify_waiters(&self) {
        let state = self.0.enter();
        self.0.broadcasts.fetch_add(1, Relaxed);
        self.0.release_all(state);
    }

    /// Waits for a notification.
    ///
    /// It hears [`notify_waiters`](Self::notify_waiters) from this call on, and stands in line for
    /// [`notify_one`](Self::notify_one) from its first poll.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. What [`notify_one`](Self::notify_one) granted
    /// it goes to the next, or is kept.
    #[inline]
    pub fn notified(&self) -> impl Future<Output = ()> {
        Notified {
            waiter: Waiter::new(&self.0),
            heard: self.0.broadcasts.load(Relaxed),
        }
    }

    /// Takes the notification that was kept, or fails with [`Empty`](ErrorKind::Empty).
    pub fn try_notified(&self) -> Result<()> {
        let take = || mem::take(&mut self.0.enter().is_kept);
        if !(take() || self.0.reclaim() && take()) {
            return Err(Error::new(ErrorKind::Empty, "there is no notification"));
        }
        Ok(())
    }
}

impl Notify<AnyThread> {
    /// Blocks the thread until it is notified. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_notified(&self) {
        block("Notify::blocking_notified", self.notified());
    }

    /// Blocks the thread until it is notified, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_notified_timeout(&self, timeout: Duration) -> Result<()> {
        block_for(timeout, self.notified())
    }
}

pin_project! {
    struct Notified<'a, S: Sharing> {
        #[pin]
        waiter: Waiter<'a, Line<S>>,
        // The count of broadcasts when the future was made.
        heard: u32,
    }
}

impl<S: Sharing> Future for Notified<'_, S> {
    type Output = ();

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let this = self.project();
        let (line, heard) = (this.waiter.queue(), *this.heard);
        let has_news = move || line.broadcasts.load(Relaxed) != heard;
        this.waiter.poll_grant(
            context.waker(),
            move |state| state.is_kept || has_news(),
            move |state| state.is_kept &= has_news(),
        )
    }
}

impl<S: Sharing> Line<S> {
    #[inline(always)]
    fn notify_one(&self) {
        Self::grant_next(self.enter(), |state| state.is_kept = true);
    }
}

impl<S: Sharing> Queue for Line<S> {
    const WAIT: Wait = Wait::Notify;
    const IS_LOCAL: bool = S::IS_LOCAL;
    type Guard<'a> = Guard<'a, State, S>;

    #[inline(always)]
    fn enter(&self) -> Self::Guard<'_> {
        self.state.lock()
    }

    #[inline(always)]
    fn list<'g>(state: &'g mut Self::Guard<'_>) -> &'g mut WaitList {
        &mut state.waiters
    }

    fn take_back(&self) {
        self.notify_one();
    }
}

impl<S: Sharing> Default for Notify<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Sharing> fmt::Debug for Notify<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notify").finish_non_exhaustive()
    }
}
