//! A wake-up call with no value.

use core::task::ready;
use core::{fmt, mem};

use super::{block, block_for};
use crate::horizon::lock::{Guard, Lock};
use crate::primitives::Ordering::Relaxed;
use crate::primitives::{AtomicU32, const_fn};
use crate::task::budget::{self, Place};
use crate::task::wait_list::{Queue, WaitList, Waiter};
use crate::time::Duration;
use crate::{Error, ErrorKind, Result};

/// Tells a task or thread that something has happened.
///
/// A notification that nobody waits for is kept for the next wait. Several merge into one. See the
/// [module](super) for the forms of waiting.
pub struct Notify(Bell);

struct Bell {
    state: Lock<State>,
    /// Counts the calls of `notify_waiters`. It changes under the lock.
    broadcasts: AtomicU32,
}

struct State {
    /// Never while anybody waits.
    is_kept: bool,
    waiters: WaitList,
}

impl Notify {
    const_fn! {
        /// One with no notification.
        pub const fn new() -> Self {
            Self(Bell {
                state: Lock::new(State {
                    is_kept: false,
                    waiters: WaitList::new(),
                }),
                broadcasts: AtomicU32::new(0),
            })
        }
    }

    /// Wakes the first waiter, or keeps the notification if there is none.
    #[inline]
    pub fn notify_one(&self) {
        self.0.ring();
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
        let heard = self.0.broadcasts.load(Relaxed);
        Waiter::new(&self.0).drive(move |waiter, context| {
            let (bell, waker) = (waiter.queue(), context.waker());
            let has_news = || bell.broadcasts.load(Relaxed) != heard;
            // One that has to wait anyway must get its place in line, or notifications would merge.
            if waiter.is_new() && !budget::try_spend() && (has_news() || bell.enter().is_kept) {
                ready!(budget::poll_overdraw(Place::of(&*waiter), waker));
            }
            waiter.poll_grant(waker, |state| has_news() || mem::take(&mut state.is_kept))
        })
    }

    /// Blocks the thread until it is notified. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_notified(&self) {
        block("Notify::blocking_notified", self.notified());
    }

    /// Blocks the thread until it is notified, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_notified_timeout(&self, timeout: Duration) -> Result<()> {
        block_for(timeout, self.notified())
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

impl Bell {
    #[inline]
    fn ring(&self) {
        let mut state = self.enter();
        let Some(offer) = state.waiters.grant() else {
            state.is_kept = true;
            return;
        };
        drop(state);
        offer.wake();
    }
}

impl Queue for Bell {
    type Guard<'a> = Guard<'a, State>;

    #[inline]
    fn enter(&self) -> Guard<'_, State> {
        self.state.lock()
    }

    #[inline]
    fn list<'g>(state: &'g mut Guard<'_, State>) -> &'g mut WaitList {
        &mut state.waiters
    }

    fn take_back(&self) {
        self.ring();
    }
}

impl Default for Notify {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Notify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notify").finish_non_exhaustive()
    }
}
