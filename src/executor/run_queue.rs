//! The tasks that are ready, in the order in which they were woken. Only one thread uses it.

use core::ptr;

use crate::primitives::{Cell, const_fn};
use crate::task::header::TaskRef;

type Link = Cell<Option<TaskRef>>;

/// The link of a task that is not queued points to that task itself.
pub(super) struct RunQueue {
    first: Link,
    /// The empty link at the end: `first`, or the last task's. Null before `open`.
    end: Cell<*const Link>,
}

/// Names a task by its link.
#[derive(Clone, Copy)]
pub(super) struct Mark(*const Link);

impl Mark {
    #[inline]
    pub(super) fn is_at(self, task: TaskRef) -> bool {
        ptr::eq(self.0, &task.next)
    }
}

impl RunQueue {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                first: Cell::new(None),
                end: Cell::new(ptr::null()),
            }
        }
    }

    /// Before this, nothing may be pushed. It lets the static start as zeros.
    pub(super) fn open(&'static self) {
        self.end.set(&self.first);
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    /// Names the task that is last now.
    pub(super) fn mark(&self) -> Option<Mark> {
        self.first.get().map(|_| Mark(self.end.get()))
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
        let end = self.end.replace(&task.next);
        // SAFETY: the queue is open, so the link lies in it or in a slot, and both are static.
        unsafe { &*end }.set(Some(task));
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
            self.end.set(link);
        }
    }
}
