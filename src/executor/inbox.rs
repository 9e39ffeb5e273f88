//! How other threads reach an executor: a lock-free stack of woken tasks, and a doorbell.
//!
//! A push is one atomic step, so the executor never meets half of one. The doorbell is a kernel
//! semaphore with a maximum of 1, rung only by the thread whose push ends the `PARKED` state.

use core::ptr;
use core::time::Duration;

use crate::Result;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::svc::{self, Waited};
use crate::horizon::{Describe, Handle, RawHandle};
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicPtr, AtomicU32, Cell, const_fn};
use crate::task::header::{Header, TaskRef};

/// In place of an empty stack while the executor sleeps, or is about to.
const PARKED: *mut Header = ptr::without_provenance_mut(1);

pub(crate) struct Inbox {
    /// Null, `PARKED`, or the latest task.
    latest: AtomicPtr<Header>,
    doorbell: AtomicU32,
    /// Rings that are due or made, and that no wait has taken. Only the executor counts them.
    unheard: Cell<u32>,
    /// Those of them that found the count at 1 already, so that no wait ever will.
    merged: AtomicU32,
}

impl Inbox {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                latest: AtomicPtr::new(ptr::null_mut()),
                doorbell: AtomicU32::new(0),
                unheard: Cell::new(0),
                merged: AtomicU32::new(0),
            }
        }
    }

    pub(super) fn open(&self) -> Result<()> {
        let doorbell = svc::create_semaphore(0, 1)
            .or_fail("cannot start an executor: each needs one of the 8 kernel semaphores")?;
        self.doorbell.store(doorbell.into_raw().0, Relaxed);
        Ok(())
    }

    fn doorbell(&self) -> RawHandle {
        RawHandle(self.doorbell.load(Relaxed))
    }

    /// # Safety
    ///
    /// The caller must be the one who marked `task` as mailed, to this inbox's executor.
    pub(crate) unsafe fn deliver(&self, task: TaskRef) {
        let push = |latest: *mut Header| {
            // SAFETY: anything but the two marks is a task.
            let earlier = (latest > PARKED).then(|| unsafe { TaskRef::from_ptr(latest) });
            task.next_mailed.set(earlier);
            Some(task.as_ptr())
        };
        if self.latest.fetch_update(Release, Relaxed, push) == Ok(PARKED) {
            // `close` waits for this ring, so the handle is still the doorbell.
            if svc::release_semaphore(self.doorbell(), 1).is_err() {
                // No ordering is needed: the call has returned, and nothing else follows.
                self.merged.fetch_add(1, Relaxed);
            }
        }
    }

    /// Only for the executor, as is all that follows.
    #[inline]
    pub(super) fn has_mail(&self) -> bool {
        !self.latest.load(Relaxed).is_null()
    }

    /// Empties the inbox, earliest task first.
    pub(super) fn collect(&self, mut receive: impl FnMut(TaskRef)) {
        let latest = self.latest.swap(ptr::null_mut(), Acquire);
        // SAFETY: the executor is not parked, so anything but null is a task.
        let mut rest = unsafe { TaskRef::from_nullable(latest) };
        let mut earliest = None;
        while let Some(task) = rest {
            rest = task.next_mailed.replace(earliest);
            earliest = Some(task);
        }
        while let Some(task) = earliest {
            earliest = task.next_mailed.get();
            task.state.unmail();
            receive(task);
        }
    }

    /// Sleeps until there is mail or `timeout` has passed, or for less.
    pub(super) fn park(&self, timeout: KernelTimeout) {
        let empty = ptr::null_mut();
        if self
            .latest
            .compare_exchange(empty, PARKED, Relaxed, Relaxed)
            .is_err()
        {
            return;
        }
        let heard = self.listen(timeout);
        let rung = self
            .latest
            .compare_exchange(PARKED, empty, Relaxed, Relaxed)
            .is_err();
        let unheard = self.unheard.get().wrapping_add(rung.into());
        self.unheard.set(unheard.wrapping_sub(heard.into()));
    }

    fn listen(&self, timeout: KernelTimeout) -> bool {
        let Ok(waited) = svc::wait(self.doorbell(), timeout) else {
            panic!("an executor's semaphore was closed by other code");
        };
        waited == Waited::Signalled
    }

    /// Closes the doorbell once no ring is on its way. No task may be left to mail.
    pub(super) fn close(&self) {
        // A ring that merges does not end a wait, so each wait is short.
        const PATIENCE: KernelTimeout = KernelTimeout::from_duration(Duration::from_millis(1));
        let mut unheard = self.unheard.replace(0);
        loop {
            unheard = unheard.wrapping_sub(self.merged.swap(0, Relaxed));
            if unheard == 0 {
                break;
            }
            unheard -= u32::from(self.listen(PATIENCE));
        }
        // SAFETY: `open` made the handle, and nobody will ring it again.
        drop(unsafe { Handle::from_raw(self.doorbell()) });
    }
}
