//! The one wait list, on which pools, groups, locks and channels are built.
//!
//! A [`Queue`] is a lock around a [`WaitList`] and a *supply*: free slots, permits, items. When
//! the supply grows, only the first [`Waiter`] is woken, with an *offer* of one unit, which it
//! accepts at its next poll. If it is dropped instead, or [left unpolled](offers), the offer goes to
//! the next. A queue serves its waiters in one of these ways:
//!
//! - It *chooses* the waiter: the unit stays in the supply, where the waiter takes it.
//! - It *grants* the unit: takes it out of the supply, for whoever accepts the offer.
//! - It *releases* all its waiters at once, offering nothing.
//!
//! Nodes lie in the waiters, so the list has no capacity. Wakers are cloned, woken and dropped
//! only while the lock is not held.

mod futures;
mod links;
mod list;
mod monitor;
mod node;
pub(crate) mod offers;
mod waiter;

use core::task::Waker;

use list::{Granted, Request};
use offers::Holder;

use crate::base::primitives::Cell;
use crate::horizon::probes::Wait;
use crate::wait::tasks::{Task, TaskId};

pub(crate) use list::{Held, WaitList};
pub(crate) use monitor::{Entered, Monitor, WaitState};
pub(crate) use waiter::Waiter;

/// Something to wait for.
pub(crate) trait Queue {
    /// What the report of a deadlock calls it.
    const WAIT: Wait;

    /// Whether it stays on one thread.
    const IS_LOCAL: bool = false;

    /// Whether an offer to the first of several is noted before it is watched. That takes a queue that
    /// is local, or whose lock is the watchlist's.
    const NOTES_OFFERS: bool = Self::IS_LOCAL;

    /// Holds the lock.
    type Guard<'a>
    where
        Self: 'a;

    fn enter(&self) -> Self::Guard<'_>;

    /// Always the same list, for the same queue.
    fn list<'g>(guard: &'g mut Self::Guard<'_>) -> &'g mut WaitList;

    /// The list, and the watchlist if `enter` takes that lock. Such a queue only ever grants.
    #[inline(always)]
    fn lists<'g>(guard: &'g mut Self::Guard<'_>) -> (&'g mut WaitList, Held<'g>) {
        (Self::list(guard), None)
    }

    /// The units that could be taken now, those on offer included.
    fn supply(_: &Self::Guard<'_>) -> usize {
        0
    }

    #[inline(always)]
    fn has_supply(guard: &Self::Guard<'_>) -> bool {
        Self::supply(guard) > 0
    }

    /// Passes on a unit that was granted, and that nobody has accepted.
    fn take_back(&self) {}

    /// For a caller that found no unit and will not wait: frees one that is on offer to a future
    /// that is left unpolled, and says whether it did. If it cannot tell yet, a later call can.
    #[cold]
    #[inline(never)]
    fn reclaim(&self) -> bool {
        let mut guard = self.enter();
        let (list, held) = Self::lists(&mut guard);
        let Request::Refused(holder) = list.reclaim(held) else {
            drop(guard);
            self.take_back();
            return true;
        };
        drop(guard);
        if let Some(holder) = holder {
            holder.remind();
        }
        false
    }

    /// Whether a unit can be taken without overtaking anyone.
    #[inline]
    fn is_open_to_newcomers(guard: &mut Self::Guard<'_>) -> bool {
        let supply = Self::supply(guard);
        let list = Self::list(guard);
        supply > 0 && (list.is_empty() || supply > list.offers() && !list.has_waiters())
    }

    /// Grants the first waiter a unit, and unlocks. If there is none, `keep` is called instead.
    #[inline(always)]
    fn grant_next(mut guard: Self::Guard<'_>, keep: impl FnOnce(&mut Self::Guard<'_>)) {
        match Self::list(&mut guard).grant_alone() {
            Granted::To(task) => {
                drop(guard);
                task.wake();
            }
            Granted::NobodyWaits => keep(&mut guard),
            Granted::Undecided => Self::grant_among_several(guard, keep),
        }
    }

    #[inline(never)]
    fn grant_among_several(mut guard: Self::Guard<'_>, keep: impl FnOnce(&mut Self::Guard<'_>)) {
        match Self::grant_noted(&mut guard) {
            Some(task) => Self::wake_noted(guard, task),
            None => Self::grant_slowly(guard, keep),
        }
    }

    #[cold]
    #[inline(never)]
    fn grant_slowly(mut guard: Self::Guard<'_>, keep: impl FnOnce(&mut Self::Guard<'_>)) {
        let (list, held) = Self::lists(&mut guard);
        let Some(offer) = list.grant(held) else {
            return keep(&mut guard);
        };
        drop(guard);
        offer.wake();
    }

    /// Offers a unit to the first waiter, if that offer can be noted.
    #[inline(always)]
    fn grant_noted(guard: &mut Self::Guard<'_>) -> Option<TaskId> {
        if !Self::NOTES_OFFERS {
            return None;
        }
        let (list, held) = Self::lists(guard);
        let notes = |task: TaskId| match held {
            Some(watchlist) => Some(watchlist.notes()),
            None => task.noted_offers().filter(|_| Self::IS_LOCAL),
        };
        // SAFETY: the queue's lock is the watchlist's, or it is never used on another thread.
        unsafe { list.grant_noted(notes) }
    }

    #[inline(always)]
    fn wake_noted(guard: Self::Guard<'_>, task: TaskId) {
        drop(guard);
        if Self::IS_LOCAL {
            // SAFETY: this thread's executor has just noted the offer.
            unsafe { task.wake_on_this_thread() };
        } else {
            task.wake();
            Holder::Task(task).arrange_review();
        }
    }

    /// Unlocks after the supply grew by one, and wakes whoever gets it.
    #[inline(always)]
    fn choose_next(mut guard: Self::Guard<'_>) {
        match Self::list(&mut guard).grant_alone() {
            Granted::To(task) => {
                drop(guard);
                task.wake();
            }
            Granted::NobodyWaits => {}
            Granted::Undecided => Self::choose_among_several(guard),
        }
    }

    #[cold]
    #[inline(never)]
    fn choose_among_several(mut guard: Self::Guard<'_>) {
        if Self::supply(&guard) > Self::list(&mut guard).offers() {
            Self::grant_among_several(guard, |_| ());
        }
    }

    /// Unlocks after the supply grew by any amount, and wakes whoever gets it.
    #[inline]
    fn choose_many<'a>(&'a self, mut guard: Self::Guard<'a>) {
        loop {
            let supply = Self::supply(&guard);
            let list = Self::list(&mut guard);
            let Some(offer) = list.choose(supply) else {
                return;
            };
            let was_last = !list.has_waiters() || supply == list.offers();
            drop(guard);
            offer.wake();
            if was_last {
                return;
            }
            guard = self.enter();
        }
    }

    /// Unlocks, and wakes everyone who is waiting now.
    fn release_all<'a>(&'a self, mut guard: Self::Guard<'a>) {
        Self::list(&mut guard).begin_release();
        while let Some((wakeup, was_last)) = Self::list(&mut guard).release_one() {
            drop(guard);
            wakeup.wake();
            if was_last {
                return;
            }
            guard = self.enter();
        }
    }
}

/// Stores `latest`, unless what is stored wakes the same task. The caller drops the one that was
/// replaced, once it has unlocked.
#[inline]
#[must_use]
pub(crate) fn refresh_waker(stored: &Cell<Option<Waker>>, latest: &Waker) -> Option<Waker> {
    let current = stored.take();
    let is_current = current
        .as_ref()
        .is_some_and(|waker| waker.will_wake(latest));
    stored.set(current);
    // The old waker stays until the clone has succeeded.
    if is_current {
        None
    } else {
        stored.replace(Some(latest.clone()))
    }
}
