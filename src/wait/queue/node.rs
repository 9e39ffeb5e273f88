//! The part of a waiter that others reach.

use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr;
use core::task::{RawWakerVTable, Waker};

use super::links::Neighbours;
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicU32, Cell};
use crate::wait::tasks::{self, PoolMap};

/// It changes under the queue's lock. While the line has a watched offer, a review may also change
/// it, under the watchlist's lock alone: it can offer to a `WAITING` node, and end a watched offer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Status(u32);

impl Status {
    /// In no list, and owed nothing. Only the waiter sets it.
    pub(super) const OUT: Self = Self(0);
    /// In the line, with a waker.
    pub(super) const WAITING: Self = Self(1);
    /// Alone in the line, woken, and holding an offer that nobody else has asked for.
    pub(super) const OFFERED: Self = Self(2);
    /// In the line and on the watchlist, woken, and holding an offer.
    pub(super) const WATCHED: Self = Self(3);
    /// As `WATCHED`, and its last chance to accept has begun.
    pub(super) const WARNED: Self = Self(4);
    /// In a line where nobody waits, and holding an offer that whoever comes may take.
    pub(super) const LAPSED: Self = Self(5);
    /// In the line, but its offer has gone to another. It is skipped until it is polled again.
    pub(super) const PASSED_OVER: Self = Self(6);
    /// Released with all others, and in the list of those who are yet to be woken, with a waker.
    pub(super) const RELEASING: Self = Self(7);
    /// Released with all others, and in no list.
    pub(super) const RELEASED: Self = Self(8);

    #[inline]
    pub(super) fn holds_offer(self) -> bool {
        matches!(
            self,
            Self::OFFERED | Self::WATCHED | Self::WARNED | Self::LAPSED
        )
    }

    #[inline]
    pub(super) fn is_released(self) -> bool {
        matches!(self, Self::RELEASING | Self::RELEASED)
    }
}

/// A waker's two words. They still say whose it was after it has been woken.
#[derive(Clone, Copy)]
pub(super) struct WakerParts {
    pub(super) data: *const (),
    pub(super) vtable: &'static RawWakerVTable,
}

impl WakerParts {
    #[inline]
    pub(super) fn of(waker: &Waker) -> Self {
        Self {
            data: waker.data(),
            vtable: waker.vtable(),
        }
    }

    #[inline]
    pub(super) fn are_of(self, pool: &PoolMap) -> bool {
        ptr::eq(self.vtable, pool.vtable)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn find_pool(self) -> Option<PoolMap> {
        (tasks::hooks()?.pool_of)(self.vtable)
    }
}

/// Its cells are guarded by the lock of its queue. While its line has an offer, changing them takes
/// the watchlist's lock too, unless that offer is `OFFERED`.
pub(super) struct Node {
    /// One pair for each kind of list.
    pub(super) neighbours: [Neighbours; 2],
    /// Written when the node enters a line. The status says whether the node owns that waker.
    waker: Cell<MaybeUninit<WakerParts>>,
    status: AtomicU32,
}

impl Node {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            neighbours: [Neighbours::new(), Neighbours::new()],
            waker: Cell::new(MaybeUninit::uninit()),
            status: AtomicU32::new(Status::OUT.0),
        }
    }

    #[inline]
    pub(super) fn status(&self) -> Status {
        Status(self.status.load(Relaxed))
    }

    #[inline]
    pub(super) fn set_status(&self, status: Status) {
        self.status.store(status.0, Relaxed);
    }

    /// The caller must make the node `WAITING`.
    #[inline]
    pub(super) fn put_waker(&self, waker: Waker) {
        let parts = WakerParts::of(&ManuallyDrop::new(waker));
        self.waker.set(MaybeUninit::new(parts));
    }

    /// # Safety
    ///
    /// The node must be in a list.
    #[inline]
    pub(super) unsafe fn waker_parts(&self) -> WakerParts {
        // SAFETY: a node is given a waker before it enters a list.
        unsafe { self.waker.get().assume_init() }
    }

    /// # Safety
    ///
    /// The node must have a waker. The caller must give it another, or a status that has none.
    #[inline]
    pub(super) unsafe fn take_waker(&self) -> Waker {
        // SAFETY: these are the parts of a waker that `put_waker` was given, and did not drop.
        unsafe {
            let WakerParts { data, vtable } = self.waker_parts();
            Waker::new(data, vtable)
        }
    }
}
