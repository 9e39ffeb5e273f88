//! A fair count of permits, under the mutex, the semaphore and the workers' slots.
//!
//! While nobody waits, taking and giving a permit are each one atomic step.

use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use pin_project_lite::pin_project;

use super::budget::{self, Place};
use super::lock::Guard;
use super::queue::offers::{Offer, Watchlist};
use super::queue::{Held, Queue, WaitList, Waiter};
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicU32, UnsafeCell, const_fn};
use crate::horizon::probes::Wait;

/// Only the holder of the lock may change the word. Set by `enter`, and cleared by its guard
/// unless somebody waits.
const GUARDED: u32 = 1;
/// The count lies above the flag.
const ONE: u32 = 2;

pub(crate) const MOST_PERMITS: usize = (u32::MAX / ONE) as usize;

/// The count is stored less `USUAL`, so that a static with that many permits is all zeros.
pub(crate) struct Permits<const USUAL: usize> {
    word: AtomicU32,
    /// Guarded by the watchlist's lock, which a line of several needs at each step anyway.
    waiters: UnsafeCell<WaitList>,
}

// SAFETY: the list is reached only through a `Counting`, which holds that lock.
unsafe impl<const USUAL: usize> Sync for Permits<USUAL> {}

impl<const USUAL: usize> Permits<USUAL> {
    const_fn! {
        pub(crate) const fn new(count: usize) -> Self {
            Self {
                word: AtomicU32::new(Self::word_for(count)),
                waiters: UnsafeCell::new(WaitList::new()),
            }
        }
    }

    const fn word_for(count: usize) -> u32 {
        (count.wrapping_sub(USUAL) as u32).wrapping_mul(ONE)
    }

    #[inline]
    fn count_in(word: u32) -> usize {
        (word.wrapping_add(USUAL as u32 * ONE) / ONE) as usize
    }

    #[inline]
    fn take_unguarded(&self) -> bool {
        if USUAL == 1 {
            let (one, none) = (Self::word_for(1), Self::word_for(0));
            return self
                .word
                .compare_exchange(one, none, Acquire, Relaxed)
                .is_ok();
        }
        let take = |word| {
            (word & GUARDED == 0 && Self::count_in(word) > 0).then_some(word.wrapping_sub(ONE))
        };
        self.word.fetch_update(Acquire, Relaxed, take).is_ok()
    }

    #[inline]
    pub(crate) fn try_take(&self) -> bool {
        self.take_unguarded() || self.try_take_guarded()
    }

    #[inline(never)]
    fn try_take_guarded(&self) -> bool {
        let take = || self.enter().take();
        take() || self.reclaim() && take()
    }

    #[inline]
    pub(crate) fn take(&self) -> Taking<'_, Permits<USUAL>> {
        Taking {
            waiter: Waiter::new(self),
        }
    }

    /// Gives back a permit that was taken.
    #[inline]
    pub(crate) fn give(&self) {
        let given = if USUAL == 1 {
            let (none, one) = (Self::word_for(0), Self::word_for(1));
            self.word.compare_exchange(none, one, Release, Relaxed)
        } else {
            let give = |word| {
                let has_room = word & GUARDED == 0 && Self::count_in(word) < MOST_PERMITS;
                has_room.then_some(word.wrapping_add(ONE))
            };
            self.word.fetch_update(Release, Relaxed, give)
        };
        if given.is_err() {
            self.hand_over();
        }
    }

    /// Passes a permit to the first waiter, without counting it in and out.
    #[inline(never)]
    fn hand_over(&self) {
        let mut guard = self.enter();
        let Some(offer) = guard.grant() else {
            return guard.set_count((guard.count() + 1).min(MOST_PERMITS));
        };
        drop(guard);
        offer.wake();
    }

    /// Adds permits, unless that would make too many. Says whether it did.
    #[inline(never)]
    pub(crate) fn add(&self, count: usize) -> bool {
        let mut guard = self.enter();
        if count > MOST_PERMITS - guard.count() {
            return false;
        }
        guard.set_count(guard.count() + count);
        while guard.count() > 0
            && let Some(offer) = guard.grant()
        {
            guard.set_count(guard.count() - 1);
            let is_last = guard.count() == 0 || !guard.waiters().has_waiters();
            drop(guard);
            offer.wake();
            if is_last {
                break;
            }
            guard = self.enter();
        }
        true
    }

    /// Those that are not taken.
    pub(crate) fn available(&self) -> usize {
        self.enter().count()
    }
}

/// Holds the lock, with the word guarded.
pub(crate) struct Counting<'a, const USUAL: usize> {
    permits: &'a Permits<USUAL>,
    watchlist: Guard<'static, Watchlist>,
}

impl<const USUAL: usize> Counting<'_, USUAL> {
    #[inline(always)]
    fn lists(&mut self) -> (&mut WaitList, &mut Watchlist) {
        // SAFETY: this holds the lock, and is borrowed for as long as the list is.
        let waiters = unsafe { &mut *self.permits.waiters.get() };
        (waiters, &mut self.watchlist)
    }

    #[inline(always)]
    fn waiters(&mut self) -> &mut WaitList {
        self.lists().0
    }

    #[inline(always)]
    fn grant(&mut self) -> Option<Offer> {
        let (waiters, watchlist) = self.lists();
        waiters.grant_holding(watchlist)
    }

    #[inline]
    fn count(&self) -> usize {
        Permits::<USUAL>::count_in(self.permits.word.load(Relaxed))
    }

    #[inline]
    fn set_count(&self, count: usize) {
        let word = Permits::<USUAL>::word_for(count);
        self.permits.word.store(word | GUARDED, Relaxed);
    }

    /// Takes a permit, unless that would overtake a waiter.
    #[inline]
    fn take(&mut self) -> bool {
        let is_open = self.count() > 0 && !self.waiters().has_waiters();
        if is_open {
            self.set_count(self.count() - 1);
        }
        is_open
    }
}

impl<const USUAL: usize> Drop for Counting<'_, USUAL> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.waiters().has_waiters() {
            let word = &self.permits.word;
            word.store(word.load(Relaxed) & !GUARDED, Release);
        }
    }
}

impl<const USUAL: usize> Queue for Permits<USUAL> {
    const WAIT: Wait = match USUAL {
        0 => Wait::Semaphore,
        1 => Wait::Mutex,
        _ => Wait::RequestSlot,
    };
    type Guard<'a> = Counting<'a, USUAL>;

    #[inline(always)]
    fn enter(&self) -> Counting<'_, USUAL> {
        let watchlist = Watchlist::lock();
        // Only a holder of the lock sets or clears the flag.
        if self.word.load(Relaxed) & GUARDED == 0 {
            self.word.fetch_or(GUARDED, Acquire);
        }
        Counting {
            permits: self,
            watchlist,
        }
    }

    #[inline]
    fn list<'g>(guard: &'g mut Counting<'_, USUAL>) -> &'g mut WaitList {
        guard.waiters()
    }

    #[inline(always)]
    fn lists<'g>(guard: &'g mut Counting<'_, USUAL>) -> (&'g mut WaitList, Held<'g>) {
        let (waiters, watchlist) = guard.lists();
        (waiters, Some(watchlist))
    }

    fn take_back(&self) {
        self.give();
    }
}

pin_project! {
    /// Waits for a permit, which the caller must give back. Dropping it takes none.
    pub(crate) struct Taking<'a, Q: Queue> {
        #[pin]
        waiter: Waiter<'a, Q>,
    }
}

impl<const USUAL: usize> Future for Taking<'_, Permits<USUAL>> {
    type Output = ();

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        #[inline(never)]
        fn wait<const USUAL: usize>(
            waiter: Pin<&mut Waiter<'_, Permits<USUAL>>>,
            waker: &Waker,
        ) -> Poll<()> {
            waiter.poll_grant(waker, Counting::take)
        }

        #[cold]
        fn wait_over_budget<const USUAL: usize>(
            waiter: Pin<&mut Waiter<'_, Permits<USUAL>>>,
            waker: &Waker,
        ) -> Poll<()> {
            // One that has to wait anyway must get its place in line.
            if waiter.queue().available() > 0 {
                ready!(budget::poll_overdraw(Place::of(&*waiter), waker));
            }
            wait(waiter, waker)
        }

        let waiter = self.project().waiter;
        if waiter.is_new() {
            if !budget::try_spend() {
                return wait_over_budget(waiter, context.waker());
            }
            if waiter.queue().take_unguarded() {
                return Poll::Ready(());
            }
        }
        wait(waiter, context.waker())
    }
}
