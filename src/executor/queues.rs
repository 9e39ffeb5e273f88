//! An executor's two queues of tasks that are ready.
//!
//! Only its own thread uses the *run queue*. Other threads push to the *remote queue*, a lock-free
//! stack that the executor moves to the run queue, and release its semaphore if it is parked.

use core::mem::offset_of;
use core::ptr;
use core::time::Duration;

use crate::Result;
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicPtr, AtomicU32, Cell, const_fn};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::svc::{self, Waited};
use crate::horizon::{Describe, Handle, RawHandle};
use crate::task::header::{Header, TaskRef};

type Link = Cell<Option<TaskRef>>;

/// The link of a task that is not queued points to that task itself.
pub(super) struct RunQueue {
    first: Link,
    /// The empty link at the end: `first`, or the last task's. It points to nothing before `open`.
    end: Cell<Mark>,
}

/// Names a link by the address that a task with that link has, which spares a push an addition.
#[derive(Clone, Copy)]
pub(super) struct Mark(*const Header);

impl Mark {
    #[inline]
    fn of(link: &Link) -> Self {
        Self(
            ptr::from_ref(link)
                .wrapping_byte_sub(offset_of!(Header, next))
                .cast(),
        )
    }

    #[inline]
    fn link(self) -> *const Link {
        self.0.wrapping_byte_add(offset_of!(Header, next)).cast()
    }

    #[inline]
    pub(super) fn is_at(self, task: TaskRef) -> bool {
        ptr::eq(self.0, task.as_ptr())
    }
}

impl RunQueue {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                first: Cell::new(None),
                end: Cell::new(Mark(ptr::null())),
            }
        }
    }

    /// Before this, nothing may be pushed. It lets the static start as zeros.
    pub(super) fn open(&'static self) {
        self.end.set(Mark::of(&self.first));
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    /// Names the task that is last now.
    pub(super) fn mark(&self) -> Option<Mark> {
        self.first.get().map(|_| self.end.get())
    }

    /// Does nothing if the task is queued already.
    #[inline]
    pub(super) fn push(&self, task: TaskRef) {
        if !task.is_queued() {
            self.push_new(task);
        }
    }

    /// For a task that is in no queue, whatever its link says.
    #[inline]
    pub(super) fn push_new(&self, task: TaskRef) {
        task.next.set(None);
        let end = self.end.replace(Mark(task.as_ptr()));
        // SAFETY: the queue is open, so the link lies in it or in a slot, and both are static.
        unsafe { &*end.link() }.set(Some(task));
    }

    #[inline]
    pub(super) fn pop(&self) -> Option<TaskRef> {
        let task = self.first.get()?;
        self.unlink(&self.first, task);
        Some(task)
    }

    /// Takes out a task that was woken during its last poll. That is rare, so this may search.
    #[inline]
    pub(super) fn remove(&self, task: TaskRef) {
        if task.is_queued() {
            self.search_and_remove(task);
        }
    }

    #[cold]
    fn search_and_remove(&self, task: TaskRef) {
        let mut link = &self.first;
        while let Some(earlier) = link.get().filter(|&next| next != task) {
            link = &earlier.header().next;
        }
        self.unlink(link, task);
    }

    /// `link` must point to `task`.
    #[inline]
    fn unlink(&self, link: &Link, task: TaskRef) {
        let successor = task.next.replace(Some(task));
        link.set(successor);
        if successor.is_none() {
            self.end.set(Mark::of(link));
        }
    }
}

/// In place of an empty stack while the executor sleeps, or is about to.
const PARKED: *mut Header = ptr::without_provenance_mut(1);

pub(crate) struct RemoteQueue {
    /// Null, `PARKED`, or the latest task.
    latest: AtomicPtr<Header>,
    semaphore: AtomicU32,
    /// Releases that are due or made, and that no wait has taken. Only the executor counts them.
    unheard: Cell<u32>,
    /// Those of them that found the count at 1 already, so that no wait ever will.
    merged: AtomicU32,
}

impl RemoteQueue {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                latest: AtomicPtr::new(ptr::null_mut()),
                semaphore: AtomicU32::new(0),
                unheard: Cell::new(0),
                merged: AtomicU32::new(0),
            }
        }
    }

    pub(super) fn open(&self) -> Result<()> {
        let semaphore = svc::create_semaphore(0, 1)
            .or_fail("cannot start an executor: each needs one of the 8 kernel semaphores")?;
        self.semaphore.store(semaphore.into_raw().0, Relaxed);
        Ok(())
    }

    fn semaphore(&self) -> RawHandle {
        RawHandle(self.semaphore.load(Relaxed))
    }

    /// # Safety
    ///
    /// The caller must be the one who marked `task` as `REMOTE_QUEUED`, on this queue's executor.
    pub(crate) unsafe fn deliver(&self, task: TaskRef) {
        let push = |latest: *mut Header| {
            // SAFETY: anything but the two marks is a task.
            let earlier = (latest > PARKED).then(|| unsafe { TaskRef::from_ptr(latest) });
            task.next_remote.set(earlier);
            Some(task.as_ptr())
        };
        if self.latest.fetch_update(Release, Relaxed, push) == Ok(PARKED) {
            // `close` waits for this release, so the handle is still the semaphore.
            if svc::release_semaphore(self.semaphore(), 1).is_err() {
                // No ordering is needed: the call has returned, and nothing else follows.
                self.merged.fetch_add(1, Relaxed);
            }
        }
    }

    /// Only for the executor, as is all that follows.
    #[inline]
    pub(super) fn has_tasks(&self) -> bool {
        !self.latest.load(Relaxed).is_null()
    }

    /// Empties the remote queue, earliest task first.
    pub(super) fn collect(&self, mut receive: impl FnMut(TaskRef)) {
        let latest = self.latest.swap(ptr::null_mut(), Acquire);
        // SAFETY: the executor is not parked, so anything but null is a task.
        let mut rest = unsafe { TaskRef::from_nullable(latest) };
        let mut earliest = None;
        while let Some(task) = rest {
            rest = task.next_remote.replace(earliest);
            earliest = Some(task);
        }
        while let Some(task) = earliest {
            earliest = task.next_remote.get();
            task.state.clear_remote_queued();
            receive(task);
        }
    }

    /// Sleeps until a task arrives or `timeout` has passed, or for less.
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
        let was_released = self
            .latest
            .compare_exchange(PARKED, empty, Relaxed, Relaxed)
            .is_err();
        let unheard = self.unheard.get().wrapping_add(was_released.into());
        self.unheard.set(unheard.wrapping_sub(heard.into()));
    }

    fn listen(&self, timeout: KernelTimeout) -> bool {
        let Ok(waited) = svc::wait(self.semaphore(), timeout) else {
            panic!("an executor's semaphore was closed by other code");
        };
        waited == Waited::Signalled
    }

    /// Closes the semaphore once no release is on its way. No task may be left to wake.
    pub(super) fn close(&self) {
        // A release that merges does not end a wait, so each wait is short.
        const PATIENCE: KernelTimeout = KernelTimeout::from_duration(Duration::from_millis(1));
        let mut unheard = self.unheard.replace(0);
        loop {
            unheard = unheard.wrapping_sub(self.merged.swap(0, Relaxed));
            if unheard == 0 {
                break;
            }
            unheard -= u32::from(self.listen(PATIENCE));
        }
        // SAFETY: `open` made the handle, and nobody will release it again.
        drop(unsafe { Handle::from_raw(self.semaphore()) });
    }
}
