//! The slot of an open file or listing, and what its owner does to it.
//!
//! ```text
//! None --> (Held) --> Queued <--> (with a worker, for one chunk) --> Done --> None
//! ```

use core::mem;
use core::task::{Poll, Waker};

use super::{Queue, Ticket};
use crate::Error;
use crate::base::primitives::Cell;
use crate::fs::operation::{Action, Operation};
use crate::fs::path::Fingerprint;
use crate::fs::source::{CLOSED, Source};
use crate::horizon::probes::{Wait, pending_on};
use crate::wait::queue::refresh_waker;
use crate::worker::Urgency;

#[derive(Clone, Copy)]
pub(in crate::fs) struct FileId(pub(super) usize);

impl FileId {
    pub(in crate::fs) fn index(self) -> usize {
        self.0
    }
}

#[derive(Default)]
pub(super) enum Request {
    #[default]
    None,
    /// A write that is still gathering bytes. It lies here so that an exit can send it.
    Held(Operation),
    Queued(Operation),
    Done(Operation),
}

#[derive(Default)]
pub(super) struct FileSlot {
    /// Closed while a worker has it.
    pub(super) source: Source,
    pub(super) name: Fingerprint,
    pub(super) request: Request,
    pub(super) urgency: Urgency,
    pub(super) ticket: Ticket,
    pub(super) waker: Cell<Option<Waker>>,
    /// A descriptor, or the path request that opens it, holds the slot's id.
    pub(super) is_owned: bool,
    pub(super) is_with_worker: bool,
    /// What is written counts only once it is committed.
    pub(super) is_staged: bool,
    /// Nobody waits for the operation. Cleared by the next one, like the two below.
    pub(super) is_abandoned: bool,
    /// It was abandoned by the program's own choice, and not by an exit.
    pub(super) is_cancelled: bool,
    /// The caller is waiting to write more after the operation.
    pub(super) is_mid_write: bool,
    /// It is to be closed after its operation. Cleared once it is closed.
    pub(super) closing_since: Option<Ticket>,
    /// An exit closes it before its owner was done.
    pub(super) is_cut_short: bool,
    /// Of a change whose future was dropped.
    pub(super) untold_failure: Option<Error>,
}

impl FileSlot {
    pub(super) fn is_open(&self) -> bool {
        self.is_with_worker || self.source.is_open()
    }

    /// Has a worker close it, after writing what is held.
    fn begin_closing(&mut self, ticket: Ticket, is_exit: bool) {
        if !self.is_open() || self.closing_since.is_some() {
            return;
        }
        self.closing_since = Some(ticket);
        self.is_cut_short = is_exit && (self.is_staged || self.is_mid_write);
        self.release();
    }

    fn release(&mut self) {
        self.request = match mem::take(&mut self.request) {
            Request::Held(operation) => Request::Queued(operation),
            request => request,
        };
    }

    /// The failure that is lost if nobody collects the operation.
    pub(super) fn failure_of(&self, operation: &Operation) -> Option<Error> {
        let is_wanted = !self.is_staged || operation.action == Action::Commit;
        operation.failed_change().filter(|_| is_wanted)
    }
}

impl Queue {
    /// Only while the file has no operation.
    pub(in crate::fs) fn submit(&mut self, file: FileId, urgency: Urgency, operation: Operation) {
        if self.hold(file, urgency, operation) {
            self.release(file);
        }
    }

    /// As [`submit`](Self::submit), but no worker takes it until it is released. If the file has
    /// been closed, it gives `false` and the operation has failed.
    pub(in crate::fs) fn hold(
        &mut self,
        file: FileId,
        urgency: Urgency,
        mut operation: Operation,
    ) -> bool {
        let ticket = self.ticket();
        let slot = &mut self.files[file.0];
        if slot.closing_since.is_some() || !slot.is_open() {
            operation.outcome = Err(CLOSED);
            slot.request = Request::Done(operation);
            return false;
        }
        if operation.action == Action::Commit {
            slot.closing_since = Some(ticket);
        }
        (slot.urgency, slot.is_mid_write) = (urgency, operation.is_mid_write);
        (slot.is_abandoned, slot.is_cancelled) = (false, false);
        slot.request = Request::Held(operation);
        true
    }

    /// Adds `bytes` to the write that is held, if there is one and they fit.
    pub(in crate::fs) fn gather(&mut self, file: FileId, bytes: &[u8]) -> bool {
        match &mut self.files[file.0].request {
            Request::Held(operation) => operation.extend(bytes),
            _ => false,
        }
    }

    pub(in crate::fs) fn release(&mut self, file: FileId) {
        let ticket = self.ticket();
        let slot = &mut self.files[file.0];
        slot.ticket = ticket;
        slot.release();
    }

    pub(in crate::fs) fn poll_operation(&mut self, file: FileId, waker: &Waker) -> Poll<Operation> {
        let slot = &mut self.files[file.0];
        match mem::take(&mut slot.request) {
            Request::Done(operation) => {
                slot.is_mid_write = false;
                Poll::Ready(operation)
            }
            request => {
                self.later.stale_waker = refresh_waker(&slot.waker, waker);
                slot.request = request;
                pending_on!(Wait::File, self);
                Poll::Pending
            }
        }
    }

    /// Has the operation end as soon as it may, and frees a buffer that others could use.
    pub(in crate::fs) fn abandon_operation(&mut self, file: FileId, is_exit: bool) {
        let slot = &mut self.files[file.0];
        self.later.stale_waker = slot.waker.take();
        slot.is_abandoned = true;
        if !is_exit {
            (slot.is_cancelled, slot.is_mid_write) = (true, false);
        }
        slot.request = match mem::take(&mut slot.request) {
            Request::Queued(query) if query.is_query() && query.may_be_cut() => {
                Request::Done(query)
            }
            request => request,
        };
        if let Request::Done(operation) = &mut slot.request {
            operation.free_stand_in();
        }
    }

    /// The first failure that the file's owner has yet to be given.
    pub(in crate::fs) fn untold_failure(&mut self, file: FileId) -> &mut Option<Error> {
        &mut self.files[file.0].untold_failure
    }

    /// Gives the slot up. It is free again once a worker has closed the file.
    pub(in crate::fs) fn disown(&mut self, file: FileId, is_exit: bool) {
        let ticket = self.ticket();
        self.files[file.0].begin_closing(ticket, is_exit);
        self.disown_since(file, ticket);
    }

    pub(super) fn disown_since(&mut self, file: FileId, ticket: Ticket) {
        let slot = &mut self.files[file.0];
        slot.is_owned = false;
        slot.begin_closing(ticket, false);
        match mem::take(&mut slot.request) {
            Request::Done(operation) => self.report(file, Some(&operation)),
            request => slot.request = request,
        }
    }

    /// Has the file's first failure printed, as nobody is going to ask for it.
    pub(super) fn report(&mut self, file: FileId, last: Option<&Operation>) {
        let slot = &mut self.files[file.0];
        let latest = last.and_then(|operation| slot.failure_of(operation));
        let failure = slot.untold_failure.take().or(latest);
        self.later.unowned_failure.extend(failure);
    }

    pub(super) fn close_files(&mut self) {
        let ticket = self.ticket();
        for slot in &mut self.files {
            slot.begin_closing(ticket, true);
        }
    }
}
