//! The one wait list, on which pools, groups, locks and channels are built.
//!
//! A [`Queue`] is a lock around a [`WaitList`] and a *supply*: free slots, permits, items. When
//! the supply grows, only the first [`Waiter`] is woken, and nobody can overtake it. If it is
//! dropped instead, the unit goes to the next. A queue serves its waiters in one of these ways:
//!
//! - It *chooses* the waiter: a unit is promised to it, which it takes under the lock.
//! - It *grants* the unit: takes it on the waiter's behalf, who then needs no lock.
//! - It *releases* all its waiters at once, promising nothing.
//!
//! Nodes lie in the waiters, so the list has no capacity. Wakers are woken and dropped only after
//! the lock is released.

mod futures;
mod links;
mod waiter;

use core::task::Waker;

use links::{Links, Status};
pub(crate) use waiter::Waiter;

use crate::primitives::Cell;

/// It must stay in its queue, and not be replaced, while waiters borrow the queue.
pub(crate) struct WaitList {
    waiting: Links,
    releasing: Links,
    /// Units of the supply that chosen waiters have yet to take.
    promised: usize,
}

impl WaitList {
    pub(crate) const fn new() -> Self {
        Self {
            waiting: Links::new(),
            releasing: Links::new(),
            promised: 0,
        }
    }

    #[inline]
    pub(crate) fn has_waiters(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Chooses the first waiter if `supply` covers one more promise. The caller wakes it.
    #[inline]
    pub(crate) fn choose(&mut self, supply: usize) -> Option<Waker> {
        if supply <= self.promised {
            return None;
        }
        let node = self.waiting.pop_front()?;
        self.promised += 1;
        node.set_status(Status::CHOSEN);
        node.waker.take()
    }

    /// Gives the first waiter a unit that the caller has in hand. The caller wakes it.
    #[inline]
    pub(crate) fn grant(&mut self) -> Option<Waker> {
        self.waiting.grant_front()
    }

    fn begin_release(&mut self) {
        while let Some(node) = self.waiting.pop_front() {
            node.set_status(Status::RELEASING);
            // SAFETY: its status tells its waiter to take it out of this list instead.
            unsafe { self.releasing.push_back(node) };
        }
    }

    fn release_one(&mut self) -> Option<Waker> {
        let node = self.releasing.pop_front()?;
        node.set_status(Status::RELEASED);
        node.waker.take()
    }
}

/// Something to wait for.
pub(crate) trait Queue {
    /// Holds the lock.
    type Guard<'a>
    where
        Self: 'a;

    fn enter(&self) -> Self::Guard<'_>;

    /// Always the same list, for the same queue.
    fn list<'g>(guard: &'g mut Self::Guard<'_>) -> &'g mut WaitList;

    /// The units that could be taken now, those promised included.
    fn supply(_: &Self::Guard<'_>) -> usize {
        0
    }

    /// Passes on a unit that was granted to a waiter who has been dropped.
    fn take_back(&self) {}

    /// Whether a unit can be taken without overtaking anyone.
    #[inline]
    fn is_open_to_newcomers(guard: &mut Self::Guard<'_>) -> bool {
        let supply = Self::supply(guard);
        let list = Self::list(guard);
        supply > list.promised && !list.has_waiters()
    }

    /// Unlocks after the supply grew by one, and wakes whoever gets it.
    #[inline(always)]
    fn choose_next(mut guard: Self::Guard<'_>) {
        if !Self::list(&mut guard).has_waiters() {
            return;
        }
        let supply = Self::supply(&guard);
        let chosen = Self::list(&mut guard).choose(supply);
        drop(guard);
        if let Some(waker) = chosen {
            waker.wake();
        }
    }

    /// Unlocks after the supply grew by any amount, and wakes whoever gets it.
    #[inline]
    fn choose_many<'a>(&'a self, mut guard: Self::Guard<'a>) {
        loop {
            let supply = Self::supply(&guard);
            let list = Self::list(&mut guard);
            let Some(waker) = list.choose(supply) else {
                return;
            };
            let was_last = !list.has_waiters() || supply == list.promised;
            drop(guard);
            waker.wake();
            if was_last {
                return;
            }
            guard = self.enter();
        }
    }

    /// Unlocks, and wakes everyone who is waiting now.
    fn release_all<'a>(&'a self, mut guard: Self::Guard<'a>) {
        Self::list(&mut guard).begin_release();
        loop {
            let waker = Self::list(&mut guard).release_one();
            let was_last = Self::list(&mut guard).releasing.is_empty();
            drop(guard);
            if let Some(waker) = waker {
                waker.wake();
            }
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
    // The old waker stays until the clone has succeeded: a listed node always has one.
    if is_current {
        None
    } else {
        stored.replace(Some(latest.clone()))
    }
}
