//! The tasks that are ready, in the order in which they were woken. Only one thread uses it.

use crate::primitives::{Cell, const_fn};
use crate::task::header::TaskRef;

/// A queued task's link is never `None`: the last one's points to itself.
pub(super) struct RunQueue {
    first: Cell<Option<TaskRef>>,
    /// Stale while the queue is empty.
    last: Cell<Option<TaskRef>>,
}

impl RunQueue {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                first: Cell::new(None),
                last: Cell::new(None),
            }
        }
    }

    pub(super) fn last(&self) -> Option<TaskRef> {
        self.first.get().and(self.last.get())
    }

    /// Does nothing if the task is queued already.
    #[inline]
    pub(super) fn push(&self, task: TaskRef) {
        if task.next.get().is_some() {
            return;
        }
        task.next.set(Some(task));
        match self.last() {
            Some(last) => last.next.set(Some(task)),
            None => self.first.set(Some(task)),
        }
        self.last.set(Some(task));
    }

    #[inline]
    pub(super) fn pop(&self) -> Option<TaskRef> {
        let task = self.first.get()?;
        self.first.set(take_successor(task));
        Some(task)
    }

    /// Takes out a task that was woken during its last poll. That is rare, so this may search.
    #[inline]
    pub(super) fn remove(&self, task: TaskRef) {
        if task.next.get().is_some() {
            self.unlink(task);
        }
    }

    #[cold]
    fn unlink(&self, task: TaskRef) {
        let successor = take_successor(task);
        let Some(mut previous) = self.first.get().filter(|&first| first != task) else {
            return self.first.set(successor);
        };
        while let Some(next) = previous.next.get().filter(|&next| next != task) {
            previous = next;
        }
        previous.next.set(successor.or(Some(previous)));
        if successor.is_none() {
            self.last.set(Some(previous));
        }
    }
}

#[inline]
fn take_successor(task: TaskRef) -> Option<TaskRef> {
    task.next.take().filter(|&next| next != task)
}
