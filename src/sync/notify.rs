//! A wake-up call with no value.

use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};
use core::{fmt, mem};

use super::{block, block_for};
use crate::horizon::lock::{Guard, Lock};
use crate::horizon::probes::Wait;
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
        Notified {
            waiter: Waiter::new(&self.0),
            heard: self.0.broadcasts.load(Relaxed),
        }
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

struct Notified<'a> {
    waiter: Waiter<'a, Bell>,
    /// The count of broadcasts when it was made.
    heard: u32,
}

impl Future for Notified<'_> {
    type Output = ();

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let heard = self.heard;
        // SAFETY: the waiter is pinned with the whole, and nothing moves it out.
        let mut waiter = unsafe { self.map_unchecked_mut(|this| &mut this.waiter) };
        let (bell, is_new) = (waiter.queue(), waiter.is_new());
        let mut took_kept = false;
        ready!(waiter.as_mut().poll_grant(context.waker(), |state| {
            if bell.has_broadcast_since(heard) {
                return true;
            }
            took_kept = mem::take(&mut state.is_kept);
            took_kept
        }));
        // It spends only now, since one that has to wait must get its place in line.
        if is_new && !budget::try_spend() {
            return bell.overdraw(Place::of(&*waiter), took_kept, context.waker());
        }
        Poll::Ready(())
    }
}

impl Bell {
    #[inline(always)]
    fn ring(&self) {
        let mut state = self.enter();
        if !state.waiters.may_have_waiters() {
            state.is_kept = true;
        } else if let Some(waker) = state.waiters.grant_alone() {
            drop(state);
            waker.wake();
        } else {
            Self::ring_among_several(state);
        }
    }

    #[cold]
    #[inline(never)]
    fn ring_among_several(mut state: Guard<'_, State>) {
        let Some(offer) = state.waiters.grant() else {
            state.is_kept = true;
            return;
        };
        drop(state);
        offer.wake();
    }

    #[inline]
    fn has_broadcast_since(&self, heard: u32) -> bool {
        self.broadcasts.load(Relaxed) != heard
    }

    /// For a wait that was ready at once. If it is refused, it gives back what it took.
    #[cold]
    fn overdraw(&self, place: Place, took_kept: bool, waker: &Waker) -> Poll<()> {
        let poll = budget::poll_overdraw(place, waker);
        if poll.is_pending() && took_kept {
            self.ring();
        }
        poll
    }
}

impl Queue for Bell {
    const WAIT: Wait = Wait::Notify;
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
