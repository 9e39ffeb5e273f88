//! The usual steps of a line, in few instructions. Each does nothing unless its case applies.
//!
//! A task that is alone in the line is kept in a *short form*, which leaves the links and the count
//! of offers unwritten. In a line of several, an offer to the first is only *noted*, which is all
//! that it needs if it is soon accepted. [`WaitList::watching`] undoes both.

use super::WaitList;
use crate::wait::queue::links::Listed;
use crate::wait::queue::node::{Node, Status, Wakeup};
use crate::wait::queue::offers::Offers;
use crate::wait::tasks::TaskId;

/// How an attempt at a shortcut to [`WaitList::grant`] ended.
pub(crate) enum Granted {
    /// The caller wakes it.
    To(TaskId),
    NobodyWaits,
    /// The shortcut does not apply.
    Undecided,
}

impl WaitList {
    /// The line must be empty, and the node out.
    #[inline(always)]
    pub(in crate::wait::queue) unsafe fn line_up_alone(&mut self, node: &Node, task: TaskId) {
        node.wait_alone(task);
        // SAFETY: the caller's promise.
        self.line.set_sole(Some(unsafe { Listed::new(node) }));
    }

    #[inline(always)]
    pub(crate) fn grant_alone(&mut self) -> Granted {
        let Some(first) = self.line.first() else {
            return Granted::NobodyWaits;
        };
        match first.status() {
            Status::SOLE_OFFERED => Granted::NobodyWaits,
            Status::SOLE_WAITING => {
                first.set_status(Status::SOLE_OFFERED);
                // SAFETY: only a task is in the short form.
                Granted::To(unsafe { first.task() })
            }
            _ => Granted::Undecided,
        }
    }

    /// Lets a node that is `SOLE_OFFERED` leave with its unit.
    #[inline(always)]
    pub(in crate::wait::queue) fn accept_alone(&mut self, node: &Node) {
        self.line.set_sole(None);
        node.set_status(Status::OUT);
    }

    pub(super) fn expand_short_form(&mut self) {
        let Some(node) = self.line.first() else {
            return;
        };
        let status = node.status();
        if let Status::SOLE_WAITING | Status::SOLE_OFFERED = status {
            // SAFETY: only a task is in the short form, and the list is otherwise empty.
            unsafe {
                node.wait_with(Wakeup::Task(node.task()));
                self.line.push_back(node);
            }
        }
        if status == Status::SOLE_OFFERED {
            node.set_status(Status::OFFERED);
            self.offers = 1;
        }
    }

    /// Puts a node that is out at the back, if no review can be at work on the line. Says whether it
    /// did.
    #[inline(always)]
    pub(in crate::wait::queue) unsafe fn line_up_behind(
        &mut self,
        node: &Node,
        task: TaskId,
    ) -> bool {
        let Some(first) = self.line.first().map(|first| first.status()) else {
            return false;
        };
        let is_plain = first.is_noted() || first == Status::WAITING && self.offers == 0;
        if is_plain {
            node.wait_with(Wakeup::Task(task));
            // SAFETY: the caller's promise, and the line has a first node.
            unsafe {
                self.line.push_behind(Listed::new(node));
                self.assume_occupied();
            }
        }
        is_plain
    }

    /// Offers the first node a unit, if it is a task that waits and `notes` has a list for it.
    ///
    /// # Safety
    ///
    /// Whoever has the queue's lock must be free to change that list.
    #[inline(always)]
    pub(in crate::wait::queue) unsafe fn grant_noted(
        &mut self,
        notes: impl FnOnce(TaskId) -> Option<&'static Offers>,
    ) -> Option<TaskId> {
        let first = self.line.first()?;
        if first.status() != Status::WAITING || self.offers > 0 {
            return None;
        }
        // SAFETY: it is waiting.
        let task = unsafe { first.task_or_vtable() }.ok()?;
        // SAFETY: one that waits is in no list of offers, and the caller vouches for this one.
        unsafe { notes(task)?.add(first) };
        first.set_status(Status::NOTED);
        self.offers = 1;
        // SAFETY: it has a first node.
        unsafe { self.assume_occupied() };
        Some(task)
    }

    /// Spares a guard the check whether the line has become empty. It must not be.
    #[inline(always)]
    unsafe fn assume_occupied(&self) {
        // SAFETY: the caller's promise.
        unsafe { core::hint::assert_unchecked(!self.is_empty()) };
    }

    /// Lets a node whose offer is noted leave with its unit.
    #[inline(always)]
    pub(in crate::wait::queue) unsafe fn accept_noted(&mut self, node: &Node) {
        // SAFETY: it is first in the line, and in a list that goes with the queue's lock.
        unsafe {
            let node = Listed::new(node);
            Offers::remove(node);
            self.line.remove_first(node);
        }
        self.offers = 0;
        node.set_status(Status::OUT);
    }
}
