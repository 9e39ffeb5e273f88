//! A fair count of permits, under the mutex, the semaphore and the workers' slots.
//!
//! While nobody waits, taking and giving a permit are each one atomic step, or on one thread none.

use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::budget;
use super::lock::Guard;
use super::queue::offers::Watchlist;
use super::queue::{Held, Queue, WaitList, Waiter};
use super::sharing::{AnyThread, Sharing};
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicU32, UnsafeCell, const_fn};
use crate::horizon::probes::Wait;

/// Only the holder of the lock may change the word. Set by `enter`, and cleared by its guard if the
/// line is empty. Local permits have no lock, and never set it.
const GUARDED: u32 = 1;
/// The count lies above the flag.
const ONE: u32 = 2;

pub(crate) const MOST_PERMITS: usize = (u32::MAX / ONE) as usize;

/// The count is stored less `USUAL`, so that a static with that many permits is all zeros. It is 0
/// while anybody waits.
#[repr(C)]
pub(crate) struct Permits<const USUAL: usize, S: Sharing = AnyThread> {
    /// It comes first, since ARM's atomic instructions take no offset.
    word: AtomicU32,
    /// Guarded by the watchlist's lock, which a line of several needs at each step anyway.
    waiters: UnsafeCell<WaitList>,
    sharing: PhantomData<S>,
}

// SAFETY: the list is reached only through a `Counting`, which holds that lock.
unsafe impl<const USUAL: usize> Sync for Permits<USUAL> {}

impl<const USUAL: usize, S: Sharing> Permits<USUAL, S> {
    const_fn! {
        pub(crate) const fn new(count: usize) -> Self {
            Self {
                word: AtomicU32::new(Self::word_for(count)),
                waiters: UnsafeCell::new(WaitList::new()),
                sharing: PhantomData,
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

    #[inline(always)]
    fn take_unguarded(&self) -> bool {
        if S::IS_LOCAL {
            return self.enter().try_take();
        }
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
        let take = || self.enter().try_take();
        take() || self.reclaim() && take()
    }

    /// Takes a permit if that needs no lock, and the budget allows it. Says whether it did.
    #[inline(always)]
    fn take_quickly(&self) -> bool {
        if S::IS_LOCAL {
            let mut guard = self.enter();
            let is_taken = guard.is_open() && budget::try_spend();
            return is_taken.then(|| guard.take()).is_some();
        }
        // In this order, a future that has to wait spends nothing.
        if !self.take_unguarded() {
            return false;
        }
        if !budget::try_spend() {
            self.undo_take();
            return false;
        }
        true
    }

    #[cold]
    #[inline(never)]
    fn undo_take(&self) {
        self.give();
    }

    #[inline]
    pub(crate) fn take(&self) -> Taking<'_, Self> {
        Taking {
            waiter: Waiter::new(self),
        }
    }

    /// Gives back a permit that was taken.
    #[inline(always)]
    pub(crate) fn give(&self) {
        if S::IS_LOCAL {
            let mut guard = self.enter();
            if guard.waiters().is_empty() {
                return guard.keep();
            }
        } else if self.give_unguarded() {
            return;
        }
        self.hand_over();
    }

    #[inline(always)]
    fn give_unguarded(&self) -> bool {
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
        given.is_ok()
    }

    /// Passes a permit to the first waiter, without counting it in and out.
    #[inline(never)]
    fn hand_over(&self) {
        let mut guard = self.enter();
        match Self::grant_noted(&mut guard) {
            Some(task) => Self::wake_noted(guard, task),
            None => Self::grant_next(guard, |guard| guard.keep()),
        }
    }

    /// Adds permits, unless that would make too many. Says whether it did.
    #[inline(never)]
    pub(crate) fn add(&self, count: usize) -> bool {
        let mut guard = self.enter();
        if count > MOST_PERMITS - guard.count() {
            return false;
        }
        // Each wake unlocks, so the count is raised only once nobody waits.
        let mut left = count;
        while left > 0 {
            let (waiters, held) = Self::lists(&mut guard);
            let Some(offer) = waiters.grant(held) else {
                guard.set_count((guard.count() + left).min(MOST_PERMITS));
                break;
            };
            left -= 1;
            drop(guard);
            offer.wake();
            guard = self.enter();
        }
        true
    }

    /// Those that are not taken.
    pub(crate) fn available(&self) -> usize {
        self.enter().count()
    }
}

/// Holds the lock, with the word guarded. No code of the user's runs while it exists.
pub(crate) struct Counting<'a, const USUAL: usize, S: Sharing> {
    permits: &'a Permits<USUAL, S>,
    /// `None` if the permits are local.
    watchlist: Option<Guard<'static, Watchlist>>,
}

impl<const USUAL: usize, S: Sharing> Counting<'_, USUAL, S> {
    #[inline(always)]
    fn waiters(&mut self) -> &mut WaitList {
        Permits::lists(self).0
    }

    #[inline(always)]
    fn count(&self) -> usize {
        Permits::<USUAL>::count_in(self.permits.word.load(Relaxed))
    }

    #[inline(always)]
    fn set_count(&self, count: usize) {
        let flag = if S::IS_LOCAL { 0 } else { GUARDED };
        let word = Permits::<USUAL>::word_for(count) | flag;
        self.permits.word.store(word, Relaxed);
    }

    #[inline(always)]
    fn is_open(&mut self) -> bool {
        match USUAL == 1 && S::IS_LOCAL {
            true => self.permits.word.load(Relaxed) == Permits::<USUAL>::word_for(1),
            false => self.count() > 0,
        }
    }

    #[inline(always)]
    fn take(&mut self) {
        self.set_count(if USUAL == 1 { 0 } else { self.count() - 1 });
    }

    #[inline(always)]
    fn try_take(&mut self) -> bool {
        self.is_open().then(|| self.take()).is_some()
    }

    #[inline(always)]
    fn keep(&mut self) {
        let count = if USUAL == 1 { 0 } else { self.count() };
        self.set_count((count + 1).min(MOST_PERMITS));
    }
}

impl<const USUAL: usize, S: Sharing> Drop for Counting<'_, USUAL, S> {
    #[inline(always)]
    fn drop(&mut self) {
        if !S::IS_LOCAL && self.waiters().is_empty() {
            let word = &self.permits.word;
            word.store(word.load(Relaxed) & !GUARDED, Release);
        }
    }
}

impl<const USUAL: usize, S: Sharing> Queue for Permits<USUAL, S> {
    const WAIT: Wait = match USUAL {
        0 => Wait::Semaphore,
        1 => Wait::Mutex,
        _ => Wait::RequestSlot,
    };
    const IS_LOCAL: bool = S::IS_LOCAL;
    const NOTES_OFFERS: bool = true;
    type Guard<'a> = Counting<'a, USUAL, S>;

    #[inline(always)]
    fn enter(&self) -> Counting<'_, USUAL, S> {
        let watchlist = (!S::IS_LOCAL).then(Watchlist::lock);
        let mut guard = Counting {
            permits: self,
            watchlist,
        };
        // Otherwise the flag has stayed set.
        if !S::IS_LOCAL && guard.waiters().is_empty() {
            self.word.fetch_or(GUARDED, Acquire);
        }
        guard
    }

    #[inline(always)]
    fn list<'g>(guard: &'g mut Counting<'_, USUAL, S>) -> &'g mut WaitList {
        guard.waiters()
    }

    #[inline(always)]
    fn lists<'g>(guard: &'g mut Counting<'_, USUAL, S>) -> (&'g mut WaitList, Held<'g>) {
        // SAFETY: the guard is the only one, and is borrowed for as long as the list is.
        let waiters = unsafe { &mut *guard.permits.waiters.get() };
        (waiters, guard.watchlist.as_deref_mut())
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

impl<const USUAL: usize, S: Sharing> Future for Taking<'_, Permits<USUAL, S>> {
    type Output = ();

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let waiter = self.project().waiter;
        // If the one permit is free, this future holds no offer.
        if (USUAL == 1 || waiter.is_new()) && waiter.queue().take_quickly() {
            return Poll::Ready(());
        }
        waiter.poll_grant(context.waker(), Counting::is_open, Counting::take)
    }
}
