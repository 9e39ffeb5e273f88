//! A task's side of anything that is open: the owner of its slot.

use core::future::poll_fn;
use core::mem;

use super::operation::Operation;
use super::path_request::{Answer, Plan};
use super::queue::{self, FileId};
use super::report::is_dropped_by_exit;
use super::source::CLOSED;
use super::workers;
use crate::worker::Urgency;
use crate::{Error, Result};

pub(super) struct Descriptor {
    file: FileId,
    pub(super) urgency: Urgency,
    /// The slot has an operation that has not been collected.
    is_busy: bool,
}

impl Descriptor {
    /// Only for a plan that opens.
    pub(super) async fn open(plan: &Plan, path: &str) -> Result<Self> {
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
        workers::request_worker_if_needed();
    }

    /// As [`start`](Self::start), but the write waits for [`release`](Self::release), or for the
    /// file to be closed. Says whether the file is still open; if not, the write has failed.
    pub(super) fn hold(&mut self, write: Operation) -> bool {
        assert!(!mem::replace(&mut self.is_busy, true));
        queue::with(|queue| queue.hold(self.file, self.urgency, write))
    }

    /// Adds `bytes` to the write that is held, if there is one and they fit.
    pub(super) fn gather(&mut self, bytes: &[u8]) -> bool {
        queue::with(|queue| queue.gather(self.file, bytes))
    }

    pub(super) fn release(&mut self) {
        queue::with(|queue| queue.release(self.file));
        workers::request_worker_if_needed();
    }

    /// Waits for the operation, and abandons it if it is dropped. Only while it is busy.
    pub(super) async fn collect(&mut self) -> Operation {
        let file = self.file;
        let waiting = Waiting(file);
        let operation =
            poll_fn(|context| queue::with(|queue| queue.poll_operation(file, context.waker())));
        let mut operation = operation.await;
        mem::forget(waiting);
        self.is_busy = false;
        // Workers name the path in all other errors.
        if operation.outcome == Err(CLOSED) {
            operation.outcome = Err(self.explain(operation.action.verb(), CLOSED));
        }
        operation
    }

    /// Does for a leaked future what dropping it would have done.
    pub(super) fn abandon(&mut self) {
        if self.is_busy {
            drop(Waiting(self.file));
        }
    }

    /// Keeps the failure of a change whose future was dropped. If it is never taken, it is printed.
    pub(super) fn keep_failure(&mut self, error: Error) {
        queue::with(|queue| _ = queue.untold_failure(self.file).get_or_insert(error));
    }

    pub(super) fn take_failure(&mut self) -> Result<()> {
        let failure = queue::with(|queue| queue.untold_failure(self.file).take());
        failure.map_or(Ok(()), Err)
    }

    pub(super) fn explain(&self, verb: &str, error: Error) -> Error {
        self.file.explain(verb, error)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        self.abandon();
        let is_exit = is_dropped_by_exit();
        queue::with(|queue| queue.disown(self.file, is_exit));
        workers::request_worker_if_needed();
    }
}

/// Abandons the operation when it is dropped.
struct Waiting(FileId);

impl Drop for Waiting {
    fn drop(&mut self) {
        let is_exit = is_dropped_by_exit();
        queue::with(|queue| queue.abandon_operation(self.0, is_exit));
    }
}
