//! The part of a waiter that others reach.

use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr;
use core::task::{RawWakerVTable, Waker};

use super::links::Neighbours;
use super::offers::OfferLinks;
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicU32, Cell};
use crate::wait::tasks::{Task, TaskId};

/// It changes under the queue's lock. While the line has a watched offer, a review may also change
/// it, under the watchlist's lock alone: it can offer to a `WAITING` node, and end a watched offer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Status(u32);

impl Status {
    /// In no list, and owed nothing. Only the waiter sets it.
    pub(super) const OUT: Self = Self(0);
    /// The short form of `WAITING`, for a task that is alone in the line. Only the line's `first`
    /// and the node's task are written.
    pub(super) const SOLE_WAITING: Self = Self(1);
    /// The same short form of `OFFERED`. The line has not counted the offer.
    pub(super) const SOLE_OFFERED: Self = Self(2);
    /// In the line, with a wakeup.
    pub(super) const WAITING: Self = Self(3);
    /// In the line, but its offer has gone to another. It is skipped until it is polled again.
    pub(super) const PASSED_OVER: Self = Self(4);
    /// Released with all others, and in the list of those who are yet to be woken, with a wakeup.
    pub(super) const RELEASING: Self = Self(5);
    /// Released with all others, and in no list.
    pub(super) const RELEASED: Self = Self(6);
    /// Alone in the line, woken, and holding an offer that nobody else has asked for.
    pub(super) const OFFERED: Self = Self(7);
    /// In a line where nobody waits, and holding an offer that whoever comes may take.
    pub(super) const LAPSED: Self = Self(8);
    /// In the line and on the watchlist, woken, and holding an offer.
    pub(super) const WATCHED: Self = Self(9);
    /// As `WATCHED`, and its last chance to accept has begun.
    pub(super) const WARNED: Self = Self(10);
    /// A task that is first in the line, and holds its only offer, which is noted and not yet watched.
    pub(super) const NOTED: Self = Self(11);
    /// As `NOTED`, and the next review will watch it.
    pub(super) const NOTED_EARLIER: Self = Self(12);

    /// Not for the short form.
    #[inline]
    pub(super) fn holds_offer(self) -> bool {
        self >= Self::OFFERED
    }

    #[inline]
    pub(super) fn is_noted(self) -> bool {
        self >= Self::NOTED
    }

    #[inline]
    pub(super) fn is_released(self) -> bool {
        matches!(self, Self::RELEASING | Self::RELEASED)
    }
}

/// How to have a future polled again. A task needs no clone of its waker, and no call through it.
pub(crate) enum Wakeup {
    Task(TaskId),
    Other(Waker),
}

impl Wakeup {
    /// The caller must hold no lock, since a foreign waker's `clone` may do anything.
    pub(super) fn of(waker: &Waker) -> Self {
        TaskId::polled_with(waker).map_or_else(|| Self::Other(waker.clone()), Self::Task)
    }

    /// The caller must hold no lock.
    #[inline(never)]
    pub(super) fn wake(self) {
        match self {
            Self::Task(task) => task.wake(),
            Self::Other(waker) => waker.wake(),
        }
    }
}

/// Its cells are guarded by the lock of its queue. While its line has an offer, changing them takes
/// the watchlist's lock too, unless that offer is `OFFERED`, in the short form, or noted by an executor.
pub(super) struct Node {
    pub(super) in_queue: Neighbours,
    pub(super) among_offers: OfferLinks,
    // The parts of a wakeup, written when the node enters a line. The status says whether the node
    // owns it. They still say whose it was after it has been woken.
    data: Cell<MaybeUninit<*const ()>>,
    /// `None` for a task.
    vtable: Cell<MaybeUninit<Option<&'static RawWakerVTable>>>,
    status: AtomicU32,
}

impl Node {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            in_queue: Neighbours::new(),
            among_offers: OfferLinks::new(),
            data: Cell::new(MaybeUninit::uninit()),
            vtable: Cell::new(MaybeUninit::uninit()),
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

    /// Makes it `SOLE_WAITING`.
    #[inline]
    pub(super) fn wait_alone(&self, task: TaskId) {
        self.data.set(MaybeUninit::new(task.as_ptr()));
        self.set_status(Status::SOLE_WAITING);
    }

    /// Makes it `WAITING`.
    #[inline]
    pub(super) fn wait_with(&self, wakeup: Wakeup) {
        let (data, vtable) = match &*ManuallyDrop::new(wakeup) {
            Wakeup::Task(task) => (task.as_ptr().cast_const(), None),
            Wakeup::Other(waker) => (waker.data(), Some(waker.vtable())),
        };
        self.data.set(MaybeUninit::new(data));
        self.vtable.set(MaybeUninit::new(vtable));
        self.set_status(Status::WAITING);
    }

    /// # Safety
    ///
    /// The node must have been given a task, and no other wakeup since.
    #[inline]
    pub(super) unsafe fn task(&self) -> TaskId {
        // SAFETY: the caller's promise.
        unsafe { TaskId::from_ptr(self.data.get().assume_init()) }
    }

    /// Its task, or else the vtable of its waker.
    ///
    /// # Safety
    ///
    /// The node must be in a list, and not in the short form.
    #[inline]
    pub(super) unsafe fn task_or_vtable(&self) -> Result<TaskId, &'static RawWakerVTable> {
        // SAFETY: such a node was given a wakeup, and one with no vtable is a task.
        unsafe {
            let vtable = self.vtable.get().assume_init();
            vtable.map_or_else(|| Ok(self.task()), Err)
        }
    }

    /// Whether its wakeup would do for `waker`.
    ///
    /// # Safety
    ///
    /// The node must be `WAITING`.
    pub(super) unsafe fn wakes(&self, waker: &Waker) -> bool {
        // SAFETY: the caller's promise.
        let (holder, data) = unsafe { (self.task_or_vtable(), self.data.get().assume_init()) };
        match holder {
            Ok(task) => TaskId::polled_with(waker) == Some(task),
            Err(vtable) => data == waker.data() && ptr::eq(vtable, waker.vtable()),
        }
    }

    /// # Safety
    ///
    /// The node must own a wakeup. The caller must give it another, or a status that has none.
    #[inline]
    pub(super) unsafe fn take_wakeup(&self) -> Wakeup {
        // SAFETY: these are the parts of a wakeup that `wait_with` was given, and did not drop.
        unsafe {
            match self.task_or_vtable() {
                Ok(task) => Wakeup::Task(task),
                Err(vtable) => Wakeup::Other(Waker::new(self.data.get().assume_init(), vtable)),
            }
        }
    }
}
