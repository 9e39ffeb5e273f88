//! The slot of a request on a path, and which of them must wait for what.

use core::cmp::Reverse;
use core::mem;
use core::task::{Poll, Waker};

use super::{FileId, Queue, Rank, Ticket, Work};
use crate::Result;
use crate::fs::errand::{Answer, Plan, Reach};
use crate::fs::path::Fingerprint;
use crate::fs::source::{CUT_SHORT, Source};
use crate::primitives::Cell;
use crate::task::wait_list::refresh_waker;

#[derive(Clone, Copy)]
pub(in crate::fs) struct ErrandId(pub(super) usize);

impl ErrandId {
    pub(in crate::fs) fn index(self) -> usize {
        self.0
    }
}

enum Stage {
    Free,
    /// Its future is filling in the paths.
    Reserved,
    Queued,
    /// With the slot for what it opens.
    Running(Option<FileId>),
    Done(Result<Answer>),
}

pub(super) struct ErrandSlot {
    stage: Stage,
    plan: Plan,
    /// Of its path and its target.
    names: [Fingerprint; 2],
    ticket: Ticket,
    waker: Cell<Option<Waker>>,
    is_abandoned: bool,
}

impl ErrandSlot {
    fn is_running(&self) -> bool {
        matches!(self.stage, Stage::Running(_))
    }

    fn is_queued(&self) -> bool {
        matches!(self.stage, Stage::Queued)
    }

    fn concerns(&self, name: Fingerprint) -> bool {
        self.names.contains(&name)
    }
}

/// The owner's side. The methods that give `true` have freed the slot.
impl Queue {
    /// Only while a slot is sure to be free.
    pub(in crate::fs) fn reserve_errand(&mut self, plan: Plan) -> ErrandId {
        let slot = ErrandSlot {
            stage: Stage::Reserved,
            plan,
            names: Default::default(),
            ticket: self.ticket(),
            waker: Cell::new(None),
            is_abandoned: false,
        };
        let is_free = |slot: &ErrandSlot| matches!(slot.stage, Stage::Free);
        let index = self.errands.iter().position(is_free);
        match index {
            Some(index) => self.errands[index] = slot,
            None => self.errands.extend([slot]),
        }
        ErrandId(index.unwrap_or(self.errands.len() - 1))
    }

    pub(in crate::fs) fn submit_errand(&mut self, id: ErrandId, names: [Fingerprint; 2]) {
        let slot = &mut self.errands[id.0];
        (slot.stage, slot.names) = (Stage::Queued, names);
    }

    /// Frees the slot when it gives the answer.
    pub(in crate::fs) fn poll_errand(
        &mut self,
        id: ErrandId,
        waker: &Waker,
    ) -> Poll<Result<Answer>> {
        let slot = &mut self.errands[id.0];
        if let Stage::Done(answer) = slot.stage {
            slot.stage = Stage::Free;
            return Poll::Ready(answer);
        }
        self.later.stale_waker = refresh_waker(&slot.waker, waker);
        Poll::Pending
    }

    pub(in crate::fs) fn abandon_errand(&mut self, id: ErrandId) -> bool {
        let slot = &mut self.errands[id.0];
        self.later.stale_waker = slot.waker.take();
        slot.is_abandoned = true;
        !slot.is_running() && self.discard(id)
    }

    fn discard(&mut self, id: ErrandId) -> bool {
        let slot = &mut self.errands[id.0];
        let ticket = slot.ticket;
        if let Stage::Done(Ok(Answer::Opened(file))) = mem::replace(&mut slot.stage, Stage::Free) {
            // As of the errand, so that another try at the same path waits until it is closed.
            self.disown_since(file, ticket);
        }
        true
    }

    pub(super) fn refuse_errand(&mut self, id: ErrandId) {
        if let Some(slot) = self.errands.get_mut(id.0).filter(|slot| slot.is_queued()) {
            slot.stage = Stage::Done(Err(CUT_SHORT));
            self.later.wake = slot.waker.take();
        }
    }
}

/// The workers' side.
impl Queue {
    pub(super) fn ready_errands(&self) -> impl Iterator<Item = (Rank, ErrandId)> {
        let slots = self.errands.iter().enumerate();
        slots
            .filter(|(_, slot)| slot.is_queued() && !self.must_wait(slot))
            .map(|(index, slot)| ((slot.plan.urgency, Reverse(slot.ticket)), ErrandId(index)))
    }

    fn must_wait(&self, slot: &ErrandSlot) -> bool {
        let plan = &slot.plan;
        let comes_first = |other: &ErrandSlot| {
            let is_on_same_path = other.names.iter().any(|&name| slot.concerns(name));
            // Its future is gone, but it may have a file open for a moment yet.
            let may_hold_contents =
                plan.reach == Reach::Contents && other.is_abandoned && !other.plan.is_slow;
            (other.is_queued() || other.is_running())
                && other.ticket < slot.ticket
                && (is_on_same_path || may_hold_contents)
        };
        // What was dropped before must count as closed.
        let waits_for_close = self.files.iter().any(|file| {
            file.closing_since.is_some_and(|since| since < slot.ticket)
                && (plan.reach == Reach::Contents || slot.concerns(file.name))
        });
        // These can take seconds, so they get one worker between them.
        let is_slow = |other: &ErrandSlot| other.is_running() && other.plan.is_slow;

        waits_for_close
            || self.errands.iter().any(comes_first)
            || plan.is_slow && self.errands.iter().any(is_slow)
            || plan.opens() && !self.has_free_file() && self.may_free_file()
    }

    fn may_free_file(&self) -> bool {
        let is_opening = |slot: &ErrandSlot| matches!(slot.stage, Stage::Running(Some(_)));
        self.errands.iter().any(is_opening)
            || self.files.iter().any(|file| file.closing_since.is_some())
    }

    pub(super) fn begin_errand(&mut self, id: ErrandId) -> Work {
        let slot = &self.errands[id.0];
        let (plan, name) = (slot.plan, slot.names[0]);
        let file = plan.opens().then(|| self.claim_file(name)).flatten();
        self.errands[id.0].stage = Stage::Running(file);
        Work::Errand(id, plan.task, file)
    }

    pub(in crate::fs) fn end_opening(
        &mut self,
        file: FileId,
        opened: Result<Source>,
    ) -> Result<Answer> {
        match opened {
            Ok(source) => {
                self.put_back(file, source);
                Ok(Answer::Opened(file))
            }
            Err(error) => {
                self.put_back(file, Source::Closed);
                self.disown(file);
                Err(error)
            }
        }
    }

    pub(in crate::fs) fn end_errand(&mut self, id: ErrandId, answer: Result<Answer>) -> bool {
        let slot = &mut self.errands[id.0];
        slot.stage = Stage::Done(answer);
        self.later.wake = slot.waker.take();
        slot.is_abandoned && self.discard(id)
    }
}
