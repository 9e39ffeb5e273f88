//! What this layer asks of tasks and executors, which lie above it.

use core::ptr::NonNull;
use core::task::Waker;

use super::budget::Budget;
use super::queue::offers::Offers;

/// Points to a slot of a pool that is open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TaskId(NonNull<()>);

impl TaskId {
    /// # Safety
    ///
    /// `slot` must point to such a slot.
    #[inline]
    pub(crate) unsafe fn from_ptr(slot: *const ()) -> Self {
        // SAFETY: a slot is not at address 0.
        Self(unsafe { NonNull::new_unchecked(slot.cast_mut()) })
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *mut () {
        self.0.as_ptr()
    }
}

/// The executor implements it for [`TaskId`], so that the calls can be inlined.
pub(crate) trait Task: Copy {
    /// The task that is being polled, if `waker` is its waker.
    fn polled_with(waker: &Waker) -> Option<Self>;

    /// The budget of this thread's executor, if that is polling the task of `waker`.
    fn budget_for(waker: &Waker) -> Option<&'static Budget>;

    fn has_executor_on_this_thread() -> bool;

    /// Wakes the sleeps of this thread's executor that are due.
    fn expire_deadlines();

    fn wake(self);

    /// # Safety
    ///
    /// The task must be on this thread's executor.
    unsafe fn wake_on_this_thread(self);

    fn has_finished(self) -> bool;

    /// Whether this thread can tell that the poll for which it was woken has begun.
    fn has_been_polled(self) -> bool;

    /// The offers that its executor has noted, if that runs on this thread.
    fn noted_offers(self) -> Option<&'static Offers>;

    fn is_on_this_thread(self) -> bool {
        self.noted_offers().is_some()
    }
}
