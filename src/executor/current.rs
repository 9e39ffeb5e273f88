//! The task that an executor is polling.

use core::mem::offset_of;
use core::ptr;
// It orders nothing, so loom need not explore it.
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::task::Waker;

use crate::task::header::{Header, TaskRef};

/// Only the executor sets it.
pub(super) struct Current(AtomicPtr<Header>);

impl Current {
    pub(super) const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    #[inline]
    pub(super) fn set(&self, task: Option<TaskRef>) {
        let task = task.map_or(ptr::null_mut(), TaskRef::as_ptr);
        self.0.store(task, Relaxed);
    }

    /// Only for the executor.
    #[inline]
    pub(super) fn get(&self) -> Option<TaskRef> {
        // SAFETY: it is null or came from a `TaskRef`.
        unsafe { TaskRef::from_nullable(self.0.load(Relaxed)) }
    }

    /// The task, if `waker` is the very one in its header. Any thread may ask.
    #[inline(always)]
    pub(super) fn if_it_holds(&self, waker: &Waker) -> Option<TaskRef> {
        let task = self.0.load(Relaxed);
        let its_waker = task.wrapping_byte_add(offset_of!(Header, waker));
        // SAFETY: nothing lies just above null, so it is a slot, whose header the caller has seen.
        ptr::eq(its_waker.cast(), waker).then(|| unsafe { TaskRef::from_ptr(task) })
    }
}
