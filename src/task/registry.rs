//! Opening a pool on its first use, and the list of those that are open.
//!
//! Stopping an executor and aborting a group search that list, which spares each task two links.

use core::task::{RawWakerVTable, Waker};
use core::{iter, ptr};

use super::header::{Header, TaskRef};
use super::slots::Slots;
use crate::horizon::seam;
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicPtr, Cell, const_fn, shared_static};

shared_static! {
    static POOLS: AtomicPtr<Slots> = AtomicPtr::new(ptr::null_mut());
}

/// What a pool's type says of it.
pub(crate) struct Shape {
    pub(crate) name: &'static str,
    pub(crate) capacity: usize,
    pub(crate) stride: usize,
    pub(super) vtable: RawWakerVTable,
}

/// The memory of a pool that has not been opened.
pub(super) struct Arena {
    memory: *mut Header,
    shape: &'static Shape,
}

impl Arena {
    /// # Safety
    ///
    /// `memory` must be static, unused, aligned for a header, and of that `shape`, whose vtable
    /// must take any index below the capacity once this arena has been opened.
    pub(super) unsafe fn new(memory: *mut Header, shape: &'static Shape) -> Self {
        Self { memory, shape }
    }
}

/// Where a pool's slots lie. It is written once, under the pool's lock.
pub(super) struct Listing {
    /// Wakers read it without the lock.
    first: AtomicPtr<Header>,
    shape: Cell<Option<&'static Shape>>,
    next_pool: AtomicPtr<Slots>,
}

// SAFETY: `shape` is written before the pool is listed, and read only through that list.
unsafe impl Sync for Listing {}

impl Listing {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                first: AtomicPtr::new(ptr::null_mut()),
                shape: Cell::new(None),
                next_pool: AtomicPtr::new(ptr::null_mut()),
            }
        }
    }

    /// Only under the pool's lock.
    pub(super) fn is_open(&self) -> bool {
        !self.first.load(Relaxed).is_null()
    }

    /// # Safety
    ///
    /// The pool must be open, with this stride and a capacity above `index`.
    #[inline]
    pub(super) unsafe fn slot(&self, index: usize, stride: usize) -> TaskRef {
        // SAFETY: the slot lies in the arena, and `open` wrote its header.
        unsafe { TaskRef::from_ptr(self.first.load(Relaxed).byte_add(index * stride)) }
    }
}

/// Writes the headers of `pool`, lists it, and gives its slots, linked from the first.
///
/// Only under the pool's lock, and with its own arena.
pub(super) fn open(pool: &'static Slots, Arena { memory, shape }: Arena) -> Option<TaskRef> {
    let mut first = None;
    for index in (0..shape.capacity).rev() {
        // SAFETY: the vtable's functions take any index below the capacity.
        let waker = unsafe { Waker::new(ptr::without_provenance(index), &shape.vtable) };
        // SAFETY: the slot lies in the arena, which nobody else has.
        first = Some(unsafe {
            let slot = memory.byte_add(index * shape.stride);
            slot.write(Header::new(waker, first));
            TaskRef::from_ptr(slot)
        });
    }
    seam::pool_opened(shape.name, memory.addr(), shape.stride, shape.capacity);
    pool.listing.shape.set(Some(shape));
    pool.listing.first.store(memory, Relaxed);

    let enlist = |next_pool| {
        pool.listing.next_pool.store(next_pool, Relaxed);
        Some(ptr::from_ref(pool).cast_mut())
    };
    let _ = POOLS.fetch_update(Release, Relaxed, enlist);
    first
}

/// A pool that has been used.
#[derive(Clone, Copy)]
pub(crate) struct OpenPool {
    pub(crate) slots: &'static Slots,
    pub(crate) shape: &'static Shape,
}

impl OpenPool {
    /// It takes no lock, so a panic report can use it.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let follow = |link: &AtomicPtr<Slots>| {
            // SAFETY: each link is null or came from a `&'static Slots`.
            let slots = unsafe { link.load(Acquire).as_ref() }?;
            let shape = slots.listing.shape.get()?;
            Some(Self { slots, shape })
        };
        iter::successors(follow(&POOLS), move |pool| {
            follow(&pool.slots.listing.next_pool)
        })
    }

    /// Every slot, free ones too.
    pub(crate) fn tasks(self) -> impl Iterator<Item = TaskRef> {
        // SAFETY: the pool is open, and the index is below its capacity.
        let slot = move |index| unsafe { self.slots.listing.slot(index, self.shape.stride) };
        (0..self.shape.capacity).map(slot)
    }

    #[inline]
    pub(super) fn task(self, index: usize) -> Option<TaskRef> {
        // SAFETY: the pool is open, and the index is below its capacity.
        let slot = || unsafe { self.slots.listing.slot(index, self.shape.stride) };
        (index < self.shape.capacity).then(slot)
    }

    /// The slot that `waker` wakes, if it is a Leveret task's.
    #[cfg(feature = "embassy-time")]
    pub(crate) fn task_of(waker: &Waker) -> Option<TaskRef> {
        let pool = Self::all().find(|pool| ptr::eq(waker.vtable(), &pool.shape.vtable))?;
        pool.task(waker.data().addr())
    }

    pub(super) fn holds(self, task: TaskRef) -> bool {
        ptr::eq(task.waker.vtable(), &self.shape.vtable)
    }
}
