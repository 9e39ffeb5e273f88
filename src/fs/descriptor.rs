//! A task's side of anything that is open: the owner of its slot.

use core::future::poll_fn;
use core::mem;

use super::errand::{Answer, Plan};
use super::operation::Operation;
use super::queue::{self, FileId};
use super::workers;
use crate::Result;
use crate::worker::Urgency;

pub(super) struct Descriptor {
    file: FileId,
    pub(super) urgency: Urgency,
    /// The slot has an operation that has not been collected.
    is_busy: bool,
}

impl Descriptor {
    /// Only for a plan that opens.
    pub(super) async fn open(plan: Plan, path: &str) -> Result<Self> {
        let Answer::Opened(file) = plan.carry_out(path, None).await? else {
            unreachable!()
        };
        Ok(Self {
            file,
            urgency: plan.urgency,
            is_busy: false,
        })
    }

    pub(super) fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Only while it is not busy.
    pub(super) fn start(&mut self, operation: Operation) {
        assert!(!mem::replace(&mut self.is_busy, true));
        queue::with(|queue| queue.submit(self.file, self.urgency, operation));
        workers::summon_if_needed();
    }

    /// Waits for the operation, and abandons it if it is dropped. Only while it is busy.
    pub(super) async fn collect(&mut self) -> Operation {
        let file = self.file;
        let waiting = Waiting(file);
        let operation =
            poll_fn(|context| queue::with(|queue| queue.poll_operation(file, context.waker())));
        let operation = operation.await;
        mem::forget(waiting);
        self.is_busy = false;
        operation
    }

    /// Does for a leaked future what dropping it would have done.
    pub(super) fn abandon(&mut self) {
        if self.is_busy {
            drop(Waiting(self.file));
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        self.abandon();
        queue::with(|queue| queue.disown(self.file));
        workers::summon_if_needed();
    }
}

/// Abandons the operation when it is dropped.
struct Waiting(FileId);

impl Drop for Waiting {
    fn drop(&mut self) {
        queue::with(|queue| queue.abandon_operation(self.0));
    }
}
