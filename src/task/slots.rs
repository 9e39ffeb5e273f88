//! A pool's free slots, and who waits for one.
//!
//! Taking a slot takes the pool's lock, since popping a lock-free stack is not safe from ABA.
//! Giving one back is a single push onto such a stack, which a taker empties when it runs out.

use core::{iter, ptr};

use super::header::{Header, TaskRef};
use super::record::Occupancy;
use super::registry::{self, Arena, Listing};
use super::wait_list::{Queue, WaitList, Waiter};
use crate::horizon::lock::{Guard, Lock};
use crate::horizon::probes::Wait;
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicPtr, const_fn};

/// In place of an empty stack while somebody may be waiting, so that a slot comes back under the
/// lock. Set and cleared under that lock.
const AWAITED: *mut Header = ptr::without_provenance_mut(1);

/// The part of a pool that does not depend on its type. It starts as zeros.
pub struct Slots {
    books: Lock<Books>,
    /// Null, `AWAITED`, or the slot that came back last.
    returned: AtomicPtr<Header>,
    pub(super) listing: Listing,
    pub(crate) occupancy: Occupancy,
}

pub(crate) struct Books {
    /// Empty while anybody waits.
    free: Stack,
    /// One for each waiter that has been granted a slot, and has yet to collect it.
    granted: Stack,
    waiters: WaitList,
}

/// Free slots, linked through their headers.
struct Stack(Option<TaskRef>);

impl Stack {
    /// # Safety
    ///
    /// `top` must have been taken out of `returned`.
    #[inline]
    unsafe fn from_returned(top: *mut Header) -> Self {
        // SAFETY: anything but the two marks is a slot.
        Self((top > AWAITED).then(|| unsafe { TaskRef::from_ptr(top) }))
    }

    fn push(&mut self, slot: TaskRef) {
        slot.next.set(self.0.replace(slot));
    }

    #[inline]
    fn pop(&mut self) -> Option<TaskRef> {
        let slot = self.0?;
        self.0 = slot.next.get();
        Some(slot)
    }

    fn len(&self) -> usize {
        iter::successors(self.0, |slot| slot.next.get()).count()
    }
}

impl Slots {
    const_fn! {
        /// The books of a pool that has not been used.
        #[allow(clippy::new_without_default)]
        pub const fn new() -> Self {
            Self {
                books: Lock::new(Books {
                    free: Stack(None),
                    granted: Stack(None),
                    waiters: WaitList::new(),
                }),
                returned: AtomicPtr::new(ptr::null_mut()),
                listing: Listing::new(),
                occupancy: Occupancy::new(),
            }
        }
    }

    /// While this is held, no slot passes to a new task.
    #[inline]
    pub(super) fn lock(&self) -> Guard<'_, Books> {
        self.books.lock()
    }

    /// Takes a free slot. `arena` must be this pool's, and is called on its first use.
    #[inline]
    pub(super) fn try_take(&'static self, arena: fn() -> Arena) -> Option<TaskRef> {
        let mut books = self.lock();
        let slot = match books.free.pop() {
            Some(slot) => slot,
            None => self.restock(&mut books, arena)?,
        };
        self.occupancy.taken();
        Some(slot)
    }

    /// Takes a slot that was granted to a future that is left unpolled.
    #[cold]
    #[inline(never)]
    pub(super) fn take_neglected(&'static self, arena: fn() -> Arena) -> Option<TaskRef> {
        self.reclaim().then(|| self.try_take(arena))?
    }

    /// Refills the empty stack of free slots, and takes one.
    #[cold]
    #[inline(never)]
    fn restock(&'static self, books: &mut Books, arena: fn() -> Arena) -> Option<TaskRef> {
        if !self.listing.is_open() {
            books.free = Stack(registry::open(self, arena()));
        } else if !books.waiters.has_waiters() {
            books.free = self.take_returned(ptr::null_mut());
        }
        books.free.pop()
    }

    /// Only under the lock.
    #[inline]
    fn take_returned(&self, mark: *mut Header) -> Stack {
        // SAFETY: it is taken out of `returned`.
        unsafe { Stack::from_returned(self.returned.swap(mark, Acquire)) }
    }

    /// Waits for a slot of a pool that is open.
    pub(super) async fn wait(&self) -> TaskRef {
        let set_one_aside = |books: &mut Guard<'_, Books>| {
            if books.free.0.is_none() {
                books.free = self.take_returned(AWAITED);
            }
            let slot = books.free.pop().inspect(|_| self.occupancy.taken());
            slot.map(|slot| books.granted.push(slot)).is_some()
        };
        Waiter::new(self)
            .drive(|waiter, context| waiter.poll_grant(context.waker(), set_one_aside))
            .await;
        self.collect_granted()
    }

    fn collect_granted(&self) -> TaskRef {
        let Some(slot) = self.lock().granted.pop() else {
            unreachable!()
        };
        slot
    }

    /// Frees a slot, or grants it to the first waiter.
    ///
    /// # Safety
    ///
    /// The slot must be of this pool, empty, in no queue, and the caller's alone.
    #[inline]
    pub(super) unsafe fn release(&self, slot: TaskRef) {
        self.occupancy.freed();
        if !self.try_return(slot) {
            self.release_slowly(slot);
        }
    }

    /// Fails if somebody may be waiting, or if another thread got in between.
    #[inline]
    fn try_return(&self, slot: TaskRef) -> bool {
        let top = self.returned.load(Relaxed);
        if top == AWAITED {
            return false;
        }
        // SAFETY: anything else but null is a slot.
        slot.next.set(unsafe { TaskRef::from_nullable(top) });
        let pushed = self
            .returned
            .compare_exchange(top, slot.as_ptr(), Release, Relaxed);
        pushed.is_ok()
    }

    #[cold]
    #[inline(never)]
    fn release_slowly(&self, slot: TaskRef) {
        let mut books = self.lock();
        let Some(offer) = books.waiters.grant() else {
            books.free.push(slot);
            // It fails if there is no mark to clear.
            let _ = self
                .returned
                .compare_exchange(AWAITED, ptr::null_mut(), Relaxed, Relaxed);
            return;
        };
        books.granted.push(slot);
        self.occupancy.taken();
        drop(books);
        offer.wake();
    }

    /// How many slots are free. `None` if the pool has not been used.
    pub(super) fn vacancies(&self) -> Option<usize> {
        let books = self.lock();
        // SAFETY: with the lock held, the stack only grows, so the slots that it has now stay.
        let returned = unsafe { Stack::from_returned(self.returned.load(Acquire)) };
        self.listing
            .is_open()
            .then(|| books.free.len() + returned.len())
    }
}

impl Queue for Slots {
    const WAIT: Wait = Wait::PoolSlot;
    type Guard<'a> = Guard<'a, Books>;

    #[inline]
    fn enter(&self) -> Guard<'_, Books> {
        self.lock()
    }

    #[inline]
    fn list<'g>(books: &'g mut Guard<'_, Books>) -> &'g mut WaitList {
        &mut books.waiters
    }

    fn take_back(&self) {
        // SAFETY: the slot was set aside for a waiter that is gone, and was never filled.
        unsafe { self.release(self.collect_granted()) };
    }
}
