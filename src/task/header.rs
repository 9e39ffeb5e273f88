//! A slot's header, and waking.

use core::ops::Deref;
use core::ptr::{self, NonNull};
use core::task::Waker;

use super::Group;
use super::record::Record;
use super::state::State;
use crate::executor::Home;
use crate::horizon::probes::probe;
use crate::primitives::{AtomicPtr, Cell};

/// Takes a task one step further. It knows the types of the pool and the future.
///
/// # Safety
///
/// Only for the task's own executor, on its thread, with the task just taken from the run queue.
/// A finished task's step is for whoever owns its result.
pub(crate) type Step = unsafe fn(TaskRef);

/// The start of a slot. It is written once, on the pool's first use, and never dropped.
#[repr(C, align(8))]
pub(crate) struct Header {
    /// The run queue's link while the slot is taken, and a free list's while it is free.
    pub(crate) next: Cell<Option<TaskRef>>,
    pub(crate) state: State,
    /// The executor that runs the task. Only that executor's thread sets and clears it, so a
    /// thread that finds its own executor here may use the run queue with no barrier.
    pub(crate) home: Home,
    /// The inbox's link. It belongs to whoever mailed the task, then to the executor.
    pub(crate) next_mailed: Cell<Option<TaskRef>>,
    /// Set by the spawner, and from then on by the executor alone. The last one drops the result.
    pub(crate) step: Cell<Step>,
    /// The slot's index, with its pool's vtable.
    pub(crate) waker: Waker,
    /// Guarded by the pool's lock.
    pub(super) joiner: Cell<Option<Waker>>,
    pub(super) group: AtomicPtr<Group>,
    pub(crate) record: Record,
    /// For the occupant's `embassy-time` timers. Guarded by the timekeeper's lock.
    #[cfg(feature = "embassy-time")]
    pub(crate) embassy_alarm: crate::executor::deadlines::Alarm,
}

#[cfg(all(
    target_os = "horizon",
    not(any(feature = "diagnostics", feature = "embassy-time"))
))]
const _: () = assert!(size_of::<Header>() == 40);

impl Header {
    pub(super) fn new(waker: Waker, next_free: Option<TaskRef>) -> Self {
        Self {
            state: State::new(),
            home: Home::nowhere(),
            next: Cell::new(next_free),
            next_mailed: Cell::new(None),
            step: Cell::new(|_| ()),
            waker,
            joiner: Cell::new(None),
            group: AtomicPtr::new(ptr::null_mut()),
            record: Record::default(),
            #[cfg(feature = "embassy-time")]
            embassy_alarm: crate::executor::deadlines::Alarm::new(
                crate::time::Instant::from_ticks(0),
            ),
        }
    }
}

/// Points to a slot, whoever occupies it. Slots are static, so it never dangles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TaskRef(NonNull<Header>);

// SAFETY: each of the header's cells has one owner at a time, as its comment says.
unsafe impl Send for TaskRef {}
// SAFETY: as above.
unsafe impl Sync for TaskRef {}

impl Deref for TaskRef {
    type Target = Header;

    #[inline]
    fn deref(&self) -> &Header {
        self.header()
    }
}

impl TaskRef {
    /// # Safety
    ///
    /// `slot` must point to a whole slot of a pool, with its header written.
    #[inline]
    pub(crate) unsafe fn from_ptr(slot: *mut Header) -> Self {
        // SAFETY: a slot is not at address 0.
        Self(unsafe { NonNull::new_unchecked(slot) })
    }

    /// # Safety
    ///
    /// `slot` must be null, or as for [`from_ptr`](Self::from_ptr).
    #[inline]
    pub(crate) unsafe fn from_nullable(slot: *mut Header) -> Option<Self> {
        NonNull::new(slot).map(Self)
    }

    #[inline]
    pub(crate) fn header(self) -> &'static Header {
        // SAFETY: the promise made to `from_ptr`.
        unsafe { self.0.as_ref() }
    }

    /// Only for the task's executor.
    #[inline]
    pub(crate) fn is_queued(self) -> bool {
        self.next.get() != Some(self)
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *mut Header {
        self.0.as_ptr()
    }

    /// Where a `V` lies in the slot. It fits if the pool has `footprint::<V>()` bytes a slot.
    #[inline]
    pub(super) fn place_of<V>(self) -> *mut V {
        let body = self.as_ptr().wrapping_add(1).cast::<V>();
        if align_of::<V>() <= align_of::<Header>() {
            return body;
        }
        body.map_addr(|at| at.next_multiple_of(align_of::<V>()))
    }

    /// Has the occupant polled again. Harmless if there is none.
    #[inline]
    pub(super) fn wake(self) {
        probe!(Woken, self.as_ptr());
        self.record.woken();
        match self.home.if_local() {
            Some(local) => local.schedule(self),
            None => self.wake_from_afar(),
        }
    }

    #[inline(never)]
    fn wake_from_afar(self) {
        if let Some(executor) = self.state.mail() {
            // SAFETY: we set `MAILED`, which also keeps the executor from stopping.
            unsafe { executor.scheduler().inbox.deliver(self) };
        }
    }

    /// Has the occupant dropped instead of polled. The caller must know that it is the right one.
    #[inline(never)]
    pub(crate) fn abort(self) {
        self.state.abort();
        self.wake();
    }
}
