//! The slot of an open file or listing.
//!
//! ```text
//! None --> Queued <--> (with a worker, for one chunk) --> Done --> None
//! ```

use core::cmp::Reverse;
use core::mem;
use core::task::{Poll, Waker};

use super::{Queue, Rank, Ticket, Work};
use crate::fs::operation::{Operation, Progress};
use crate::fs::path::Fingerprint;
use crate::fs::source::{CLOSED, Source};
use crate::primitives::Cell;
use crate::task::wait_list::refresh_waker;
use crate::worker::Urgency;

#[derive(Clone, Copy)]
pub(in crate::fs) struct FileId(pub(super) usize);

#[derive(Default)]
enum Request {
    #[default]
    None,
    Queued(Operation),
    Done(Operation),
}

#[derive(Default)]
pub(super) struct FileSlot {
    /// Closed while a worker has it.
    source: Source,
    pub(super) name: Fingerprint,
    request: Request,
    urgency: Urgency,
    ticket: Ticket,
    waker: Cell<Option<Waker>>,
    /// A descriptor, or the errand that opens it, holds the slot's id.
    is_owned: bool,
    is_with_worker: bool,
    /// Nobody waits for the operation. Cleared by the next one.
    is_abandoned: bool,
    /// It is to be closed after its operation. Cleared once it is closed.
    pub(super) closing_since: Option<Ticket>,
}

impl FileSlot {
    fn is_open(&self) -> bool {
        self.is_with_worker || self.source.is_open()
    }

    fn is_free(&self) -> bool {
        !self.is_owned && !self.is_open()
    }

    fn has_work(&self) -> bool {
        let is_queued = matches!(self.request, Request::Queued(_));
        !self.is_with_worker && (is_queued || self.closing_since.is_some())
    }

    fn rank(&self) -> Rank {
        match self.closing_since {
            // Errands may be waiting for it.
            Some(since) => (
                self.urgency.max(Urgency::Normal),
                Reverse(self.ticket.max(since)),
            ),
            None => (self.urgency, Reverse(self.ticket)),
        }
    }
}

/// The owner's side.
impl Queue {
    /// Only while the file has no operation.
    pub(in crate::fs) fn submit(
        &mut self,
        file: FileId,
        urgency: Urgency,
        mut operation: Operation,
    ) {
        let ticket = self.ticket();
        let slot = &mut self.files[file.0];
        if slot.closing_since.is_some() || !slot.is_open() {
            operation.outcome = Err(CLOSED);
            slot.request = Request::Done(operation);
            return;
        }
        slot.request = Request::Queued(operation);
        (slot.urgency, slot.ticket, slot.is_abandoned) = (urgency, ticket, false);
    }

    pub(in crate::fs) fn poll_operation(&mut self, file: FileId, waker: &Waker) -> Poll<Operation> {
        let slot = &mut self.files[file.0];
        match mem::take(&mut slot.request) {
            Request::Done(operation) => Poll::Ready(operation),
            request => {
                self.later.stale_waker = refresh_waker(&slot.waker, waker);
                slot.request = request;
                Poll::Pending
            }
        }
    }

    /// Has the operation end as soon as it may, and frees what others could be waiting for.
    pub(in crate::fs) fn abandon_operation(&mut self, file: FileId) {
        self.later.stale_waker = self.files[file.0].waker.take();
        let slot = &mut self.files[file.0];
        slot.is_abandoned = true;
        slot.request = match mem::take(&mut slot.request) {
            Request::Queued(query) if query.is_query() && query.may_be_cut() => {
                Request::Done(query)
            }
            request => request,
        };
        if let Request::Done(operation) = &mut slot.request {
            self.later.memory.extend(operation.take_stand_in());
        }
    }

    /// Gives the slot up. It is free again once a worker has closed the file.
    pub(in crate::fs) fn disown(&mut self, file: FileId) {
        let ticket = self.ticket();
        self.disown_since(file, ticket);
    }

    pub(super) fn disown_since(&mut self, file: FileId, ticket: Ticket) {
        let slot = &mut self.files[file.0];
        slot.is_owned = false;
        if slot.is_open() {
            slot.closing_since.get_or_insert(ticket);
        }
        match mem::take(&mut slot.request) {
            Request::Done(operation) => self.later.memory.extend(operation.memory),
            request => slot.request = request,
        }
    }

    pub(super) fn close_for_shutdown(&mut self, file: FileId) {
        let ticket = self.ticket();
        if let Some(slot) = self.files.get_mut(file.0).filter(|slot| slot.is_open()) {
            slot.closing_since.get_or_insert(ticket);
        }
    }
}

/// The workers' side.
impl Queue {
    pub(super) fn has_free_file(&self) -> bool {
        !self.files.is_full() || self.files.iter().any(FileSlot::is_free)
    }

    /// Takes a slot for a file that a worker is about to open.
    pub(super) fn claim_file(&mut self, name: Fingerprint) -> Option<FileId> {
        let index = match self.files.iter().position(FileSlot::is_free) {
            Some(index) => index,
            None => {
                self.files.push(FileSlot::default()).ok()?;
                self.files.len() - 1
            }
        };
        let slot = &mut self.files[index];
        (slot.name, slot.urgency) = (name, Urgency::default());
        (slot.is_owned, slot.is_with_worker) = (true, true);
        Some(FileId(index))
    }

    pub(super) fn ready_files(&self) -> impl Iterator<Item = (Rank, FileId)> {
        // Bulk work gets one worker, so that the others, and the card, stay free for the rest.
        let is_bulk = |slot: &FileSlot| slot.rank().0 == Urgency::Low;
        let mut busy = self.files.iter().filter(|slot| slot.is_with_worker);
        let bulk_must_wait = busy.any(is_bulk);
        let slots = self.files.iter().enumerate();
        slots
            .filter(move |(_, slot)| slot.has_work() && !(bulk_must_wait && is_bulk(slot)))
            .map(|(index, slot)| (slot.rank(), FileId(index)))
    }

    pub(super) fn begin_file(&mut self, file: FileId) -> Work {
        let slot = &mut self.files[file.0];
        slot.is_with_worker = true;
        let source = mem::take(&mut slot.source);
        match mem::take(&mut slot.request) {
            Request::Queued(operation) => Work::Step {
                file,
                source,
                operation,
                must_end: slot.is_abandoned || slot.closing_since.is_some(),
            },
            request => {
                slot.request = request;
                Work::Close(file, source)
            }
        }
    }

    pub(in crate::fs) fn put_back(&mut self, file: FileId, source: Source) {
        let slot = &mut self.files[file.0];
        if !source.is_open() {
            slot.closing_since = None;
        }
        (slot.source, slot.is_with_worker) = (source, false);
    }

    pub(in crate::fs) fn end_step(
        &mut self,
        file: FileId,
        mut operation: Operation,
        progress: Progress,
    ) {
        let ticket = self.ticket();
        let slot = &mut self.files[file.0];
        if progress == Progress::More {
            // To the back of the line, so that equals take turns.
            (slot.request, slot.ticket) = (Request::Queued(operation), ticket);
        } else if slot.is_owned {
            self.later.wake = slot.waker.take();
            if slot.is_abandoned || operation.is_write() {
                self.later.memory.extend(operation.take_stand_in());
            }
            slot.request = Request::Done(operation);
        } else {
            self.later.memory.extend(operation.memory);
        }
    }
}
