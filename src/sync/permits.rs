//! A fair count of permits, under the mutex, the semaphore and the workers' slots.
//!
//! While nobody waits, taking and giving a permit are each one atomic step.

use core::pin::Pin;
use core::task::{Context, Poll};

use crate::horizon::lock::{Guard, Lock};
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicU32, const_fn};
use crate::task::wait_list::{Queue, WaitList, Waiter};

/// Only the holder of the lock may change the word. Set on entering the lock; cleared on leaving
/// it, unless somebody waits.
const GUARDED: u32 = 1;
/// The count lies above the flag.
const ONE: u32 = 2;

pub(crate) const MOST_PERMITS: usize = (u32::MAX / ONE) as usize;

/// The count is stored less `USUAL`, so that a static with that many permits is all zeros.
pub(crate) struct Permits<const USUAL: usize> {
    word: AtomicU32,
    waiters: Lock<WaitList>,
}

impl<const USUAL: usize> Permits<USUAL> {
    const_fn! {
        pub(crate) const fn new(count: usize) -> Self {
            Self {
                word: AtomicU32::new(Self::word_for(count)),
                waiters: Lock::new(WaitList::new()),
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
        self.enter().take()
    }

    #[inline]
    pub(crate) fn take(&self) -> Taking<'_, USUAL> {
        Taking(Waiter::new(self))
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
            self.add(1);
        }
    }

    /// Adds permits, unless that would make too many. Says whether it did.
    #[inline(never)]
    pub(crate) fn add(&self, count: usize) -> bool {
        let mut guard = self.enter();
        if count > MOST_PERMITS - guard.count {
            return false;
        }
        guard.count += count;
        while guard.count > 0
            && let Some(waker) = guard.waiters.grant()
        {
            guard.count -= 1;
            let is_last = guard.count == 0 || !guard.waiters.has_waiters();
            drop(guard);
            waker.wake();
            if is_last {
                break;
            }
            guard = self.enter();
        }
        true
    }

    /// Those that are not taken.
    pub(crate) fn available(&self) -> usize {
        self.enter().count
    }
}

pub(crate) struct Counting<'a, const USUAL: usize> {
    word: &'a AtomicU32,
    count: usize,
    waiters: Guard<'a, WaitList>,
}

impl<const USUAL: usize> Counting<'_, USUAL> {
    /// Takes a permit, unless that would overtake a waiter.
    #[inline]
    fn take(&mut self) -> bool {
        let is_open = self.count > 0 && !self.waiters.has_waiters();
        self.count -= usize::from(is_open);
        is_open
    }
}

impl<const USUAL: usize> Drop for Counting<'_, USUAL> {
    #[inline]
    fn drop(&mut self) {
        let word = Permits::<USUAL>::word_for(self.count);
        if self.waiters.has_waiters() {
            // The next to read it holds the lock, which orders it.
            self.word.store(word | GUARDED, Relaxed);
        } else {
            self.word.store(word, Release);
        }
    }
}

impl<const USUAL: usize> Queue for Permits<USUAL> {
    type Guard<'a> = Counting<'a, USUAL>;

    #[inline]
    fn enter(&self) -> Counting<'_, USUAL> {
        let waiters = self.waiters.lock();
        let mut word = self.word.load(Relaxed);
        if word & GUARDED == 0 {
            word = self.word.fetch_or(GUARDED, Acquire);
        }
        Counting {
            word: &self.word,
            count: Self::count_in(word),
            waiters,
        }
    }

    #[inline]
    fn list<'g>(guard: &'g mut Counting<'_, USUAL>) -> &'g mut WaitList {
        &mut guard.waiters
    }

    fn take_back(&self) {
        self.give();
    }
}

/// Waits for a permit, which the caller must give back. Dropping it takes none.
pub(crate) struct Taking<'a, const USUAL: usize>(Waiter<'a, Permits<USUAL>>);

impl<const USUAL: usize> Taking<'_, USUAL> {
    #[inline(never)]
    fn poll_guarded(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        // SAFETY: the waiter is pinned with the whole, and nothing moves it out.
        let waiter = unsafe { self.map_unchecked_mut(|this| &mut this.0) };
        waiter.poll_grant(context, Counting::take)
    }
}

impl<const USUAL: usize> Future for Taking<'_, USUAL> {
    type Output = ();

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        if self.0.is_new() && self.0.queue().take_unguarded() {
            return Poll::Ready(());
        }
        self.poll_guarded(context)
    }
}
