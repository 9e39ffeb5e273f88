//! A wake-up call with no value.

use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};
use core::{fmt, mem};

use pin_project_lite::pin_project;

use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicU32, const_fn};
use crate::horizon::probes::Wait;
use crate::time::Duration;
use crate::wait::blocking::{block, block_for};
use crate::wait::budget::{self, Place};
use crate::wait::queue::{Entered, Monitor, Queue, WaitState, Waiter};
use crate::{Error, ErrorKind, Result};

/// Tells a task or thread that something has happened.
///
/// A notification that nobody waits for is kept for the next wait. Several merge into one. See the
/// [module](super) for the forms of waiting.
pub struct Notify {
    monitor: Monitor<State>,
    /// Counts the calls of `notify_waiters`. It changes under the lock.
    broadcasts: AtomicU32,
}

struct State {
    /// Never while anybody waits.
    is_kept: bool,
}

impl Notify {
    const_fn! {
        /// One with no notification.
        pub const fn new() -> Self {
            Self {
                monitor: Monitor::new(State { is_kept: false }),
                broadcasts: AtomicU32::new(0),
            }
        }
    }

    /// Wakes the first waiter, or keeps the notification if there is none.
    #[inline]
    pub fn notify_one(&self) {
        notify_one(&self.monitor);
    }

    /// Ends every [`notified`](Self::notified) future that exists now, whether it has been polled
    /// or not. It keeps nothing for later ones.
    pub fn notify_waiters(&self) {
        let state = self.monitor.enter();
        self.broadcasts.fetch_add(1, Relaxed);
        self.monitor.release_all(state);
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
            waiter: Waiter::new(&self.monitor),
            broadcasts: &self.broadcasts,
            heard: self.broadcasts.load(Relaxed),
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
        let take = || mem::take(&mut self.monitor.enter().is_kept);
        if !(take() || self.monitor.reclaim() && take()) {
            return Err(Error::new(ErrorKind::Empty, "there is no notification"));
        }
        Ok(())
    }
}

pin_project! {
    struct Notified<'a> {
        #[pin]
        waiter: Waiter<'a, Monitor<State>>,
        broadcasts: &'a AtomicU32,
        // Their count when the future was made.
        heard: u32,
    }
}

impl Future for Notified<'_> {
    type Output = ();

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let this = self.project();
        let (mut waiter, broadcasts, heard) = (this.waiter, *this.broadcasts, *this.heard);
        let (monitor, is_new) = (waiter.queue(), waiter.is_new());
        let mut took_kept = false;
        ready!(waiter.as_mut().poll_grant(context.waker(), |state| {
            if broadcasts.load(Relaxed) != heard {
                return true;
            }
            took_kept = mem::take(&mut state.is_kept);
            took_kept
        }));
        // It spends only now, since one that has to wait must get its place in line.
        if is_new && !budget::try_spend() {
            return overdraw(monitor, Place::of(&*waiter), took_kept, context.waker());
        }
        Poll::Ready(())
    }
}

#[inline(always)]
fn notify_one(monitor: &Monitor<State>) {
    let mut state = monitor.enter();
    if !state.waiters.may_have_waiters() {
        state.is_kept = true;
    } else if let Some(waker) = state.waiters.grant_alone() {
        drop(state);
        waker.wake();
    } else {
        notify_among_several(state);
    }
}

#[cold]
#[inline(never)]
fn notify_among_several(mut state: Entered<'_, State>) {
    let Some(offer) = state.waiters.grant() else {
        state.is_kept = true;
        return;
    };
    drop(state);
    offer.wake();
}

/// If the future is refused, the notification that it took goes back.
#[cold]
fn overdraw(monitor: &Monitor<State>, place: Place, took_kept: bool, waker: &Waker) -> Poll<()> {
    let poll = budget::poll_overdraw(place, waker);
    if poll.is_pending() && took_kept {
        notify_one(monitor);
    }
    poll
}

impl WaitState for State {
    const WAIT: Wait = Wait::Notify;

    fn take_back(monitor: &Monitor<Self>) {
        notify_one(monitor);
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
