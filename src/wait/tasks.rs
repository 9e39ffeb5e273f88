//! What this layer asks of tasks and executors, which lie above it.

use core::ptr::{self, NonNull};
use core::task::{RawWakerVTable, Waker};

use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicPtr, shared_static};

shared_static! {
    /// The first executor sets it. Whoever has a task's waker comes after that.
    static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(ptr::null_mut());
}

pub(crate) struct Hooks {
    /// The pool whose wakers have this vtable.
    pub(crate) pool_of: fn(&'static RawWakerVTable) -> Option<PoolMap>,
    pub(crate) has_finished: fn(TaskId) -> bool,
    pub(crate) is_on_this_thread: fn(TaskId) -> bool,
    /// For a task on this thread: whether it is yet to be polled after a wake.
    pub(crate) is_woken: fn(TaskId) -> bool,
    pub(crate) wake: fn(TaskId),
    /// Whether this is the waker of the task that this thread is polling.
    pub(crate) is_polling_with: fn(&Waker) -> bool,
    /// Wakes the sleeps of this thread's executor that are due.
    pub(crate) expire_deadlines: fn(),
}

pub(crate) fn install(hooks: &'static Hooks) {
    HOOKS.store(ptr::from_ref(hooks).cast_mut(), Relaxed);
}

/// `None` while the program has had no executor, and so no task.
#[inline]
pub(super) fn hooks() -> Option<&'static Hooks> {
    // SAFETY: it is null or came from a `&'static Hooks`.
    unsafe { HOOKS.load(Relaxed).as_ref() }
}

/// Points to a slot of a pool that is open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TaskId(NonNull<()>);

impl TaskId {
    #[inline]
    pub(crate) fn as_ptr(self) -> *mut () {
        self.0.as_ptr()
    }

    #[inline]
    pub(super) fn has_finished(self) -> bool {
        hooks().is_some_and(|hooks| (hooks.has_finished)(self))
    }

    pub(super) fn is_on_this_thread(self) -> bool {
        hooks().is_some_and(|hooks| (hooks.is_on_this_thread)(self))
    }

    /// Whether this thread can tell that the poll for which it was woken has begun.
    pub(super) fn has_been_polled(self) -> bool {
        self.is_on_this_thread() && hooks().is_some_and(|hooks| !(hooks.is_woken)(self))
    }

    pub(super) fn wake(self) {
        hooks().inspect(|hooks| (hooks.wake)(self));
    }
}

/// Where the slots of a pool lie.
#[derive(Clone, Copy)]
pub(crate) struct PoolMap {
    pub(super) vtable: &'static RawWakerVTable,
    first: NonNull<()>,
    stride: usize,
    capacity: usize,
}

// SAFETY: it only points to static slots, which any thread may reach.
unsafe impl Send for PoolMap {}

impl PoolMap {
    /// # Safety
    ///
    /// The values must be those of one open pool.
    pub(crate) unsafe fn new(
        vtable: &'static RawWakerVTable,
        first: NonNull<()>,
        stride: usize,
        capacity: usize,
    ) -> Self {
        Self {
            vtable,
            first,
            stride,
            capacity,
        }
    }

    /// The slot that the waker with this data word wakes.
    #[inline]
    pub(crate) fn task(&self, index: usize) -> Option<TaskId> {
        // SAFETY: a slot below the capacity lies in the pool's memory.
        (index < self.capacity).then(|| TaskId(unsafe { self.first.byte_add(index * self.stride) }))
    }
}
