//! What workers take from the slots of open files, and put back.

use core::cmp::Reverse;
use core::mem;

use super::file_slot::{FileSlot, Request};
use super::{FileId, Queue, Rank, Ticket, Work};
use crate::fs::operation::{Action, Operation, Progress};
use crate::fs::path::Fingerprint;
use crate::fs::source::Source;
use crate::worker::Urgency;

impl FileSlot {
    fn is_free(&self) -> bool {
        !self.is_owned && !self.is_open()
    }

    fn has_work(&self) -> bool {
        let is_queued = matches!(self.request, Request::Queued(_));
        !self.is_with_worker && (is_queued || self.closing_since.is_some())
    }

    /// When the commit that waits for a worker was asked for.
    fn queued_commit(&self) -> Option<Ticket> {
        match &self.request {
            Request::Queued(operation) if operation.action == Action::Commit => self.closing_since,
            _ => None,
        }
    }

    pub(super) fn closes_before(&self, ticket: Ticket) -> bool {
        self.closing_since.is_some_and(|since| since < ticket)
    }

    /// Whether it is going to be closed even while the path request with `ticket` waits.
    pub(super) fn closes_despite(&self, ticket: Ticket) -> bool {
        self.closing_since.is_some() && self.queued_commit().is_none_or(|since| since < ticket)
    }

    fn rank(&self) -> Rank {
        match self.closing_since {
            // Path requests may be waiting for it.
            Some(since) => (
                self.urgency.max(Urgency::Normal),
                Reverse(self.ticket.max(since)),
            ),
            None => (self.urgency, Reverse(self.ticket)),
        }
    }

    /// An exit lets a write run to its end, since the worker has all of its bytes.
    fn must_end(&self, operation: &Operation) -> bool {
        let is_unwanted = self.is_abandoned || self.closing_since.is_some();
        self.is_cancelled || is_unwanted && !operation.is_write()
    }
}

impl Queue {
    pub(super) fn has_free_file(&self) -> bool {
        !self.files.is_full() || self.files.iter().any(FileSlot::is_free)
    }

    /// Takes a slot for a file that a worker is about to open.
    pub(super) fn claim_file(&mut self, name: Fingerprint, is_staged: bool) -> Option<FileId> {
        let slot = FileSlot {
            name,
            is_staged,
            is_owned: true,
            is_with_worker: true,
            ..FileSlot::default()
        };
        let index = self.files.iter().position(FileSlot::is_free);
        match index {
            Some(index) => self.files[index] = slot,
            None => self.files.push(slot).ok()?,
        }
        Some(FileId(index.unwrap_or(self.files.len() - 1)))
    }

    pub(super) fn ready_files(&self) -> impl Iterator<Item = (Rank, FileId)> {
        // Bulk work gets one worker, so that the others, and the card, stay free for the rest.
        let is_bulk = |slot: &FileSlot| slot.rank().0 == Urgency::Low;
        let mut busy = self.files.iter().filter(|slot| slot.is_with_worker);
        let bulk_must_wait = busy.any(is_bulk);
        let must_wait = move |slot| bulk_must_wait && is_bulk(slot) || self.commit_must_wait(slot);
        let slots = self.files.iter().enumerate();
        slots
            .filter(move |(_, slot)| slot.has_work() && !must_wait(slot))
            .map(|(index, slot)| (slot.rank(), FileId(index)))
    }

    /// The file is missing for a moment of its commit, which nothing else may see. What comes
    /// later waits for the commit as for any close.
    fn commit_must_wait(&self, slot: &FileSlot) -> bool {
        slot.queued_commit().is_some_and(|since| {
            let closes_first =
                |other: &FileSlot| other.name == slot.name && other.closes_before(since);
            self.files.iter().any(closes_first)
                || self.has_path_request_before_commit(slot.name, since)
        })
    }

    pub(super) fn begin_file(&mut self, file: FileId) -> Work {
        let slot = &mut self.files[file.0];
        slot.is_with_worker = true;
        let source = mem::take(&mut slot.source);
        match mem::take(&mut slot.request) {
            Request::Queued(operation) => Work::Step {
                file,
                source,
                must_end: slot.must_end(&operation),
                operation,
            },
            request => {
                let is_cut_short = slot.is_cut_short;
                // A shutdown closes it, and its owner may never run again.
                let uncollected = match &request {
                    Request::Done(operation) => Some(operation),
                    _ => None,
                };
                self.report(file, uncollected);
                self.files[file.0].request = request;
                Work::Close {
                    file,
                    source,
                    is_cut_short,
                }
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
                operation.free_stand_in();
            }
            slot.request = Request::Done(operation);
        } else {
            self.report(file, Some(&operation));
        }
    }
}
