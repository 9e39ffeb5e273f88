//! The slot of a request on a path, and which of them must wait for what.

use core::cmp::Reverse;
use core::ptr::NonNull;
use core::task::{Poll, Waker};

use super::{FileId, Queue, Rank, Ticket, Work};
use crate::Result;
use crate::base::primitives::Cell;
use crate::fs::path::{Fingerprint, Fingerprints};
use crate::fs::path_request::{Answer, Effect, Plan, Reach, Task};
use crate::fs::source::Source;
use crate::horizon::probes::{Wait, pending_on};
use crate::wait::lock::Lock;
use crate::wait::queue::refresh_waker;

#[derive(Clone, Copy)]
pub(in crate::fs) struct PathRequestId(usize);

impl PathRequestId {
    pub(in crate::fs) fn index(self) -> usize {
        self.0
    }
}

/// Where a path request's answer is put. It lies in the future, so that one which is left unpolled
/// keeps no slot. Once it is filled, the path request's id means nothing.
pub(in crate::fs) struct Reply(Lock<Option<(Result<Answer>, Ticket)>>);

impl Reply {
    pub(in crate::fs) fn new() -> Self {
        Self(Lock::new(None))
    }
}

/// A [`Reply`] that stays valid while a slot holds this, by the promise of `reserve_path_request`.
struct ReplyPointer(NonNull<Reply>);

// SAFETY: it stands for a `&Reply`, and a `Reply` is `Sync`.
unsafe impl Send for ReplyPointer {}

#[derive(PartialEq, Eq)]
enum Stage {
    Free,
    /// Its future is filling in the paths.
    Reserved,
    Queued,
    Running,
}

pub(super) struct PathSlot {
    stage: Stage,
    plan: Plan,
    /// Of its path and its target.
    names: [Fingerprint; 2],
    /// The folders above its path, if it may make them.
    ancestors: Fingerprints,
    ticket: Ticket,
    waker: Cell<Option<Waker>>,
    /// `None` once it is abandoned.
    reply: Option<ReplyPointer>,
}

impl PathSlot {
    fn is_running(&self) -> bool {
        self.stage == Stage::Running
    }

    fn comes_before(&self, ticket: Ticket) -> bool {
        matches!(self.stage, Stage::Queued | Stage::Running) && self.ticket < ticket
    }

    fn concerns(&self, name: Fingerprint) -> bool {
        self.names.contains(&name) || self.ancestors.may_hold(name)
    }

    fn concerns_a_name_of(&self, other: &Self) -> bool {
        other.names.iter().any(|&name| self.concerns(name))
    }
}

/// The owner's side.
impl Queue {
    /// Only while a slot is sure to be free.
    ///
    /// # Safety
    ///
    /// `reply` must stay valid until `poll_path_request` has given the answer, or `abandon_path_request` has
    /// been called.
    pub(in crate::fs) unsafe fn reserve_path_request(
        &mut self,
        plan: Plan,
        reply: &Reply,
    ) -> PathRequestId {
        let slot = PathSlot {
            stage: Stage::Reserved,
            plan,
            names: Default::default(),
            ancestors: Fingerprints::default(),
            ticket: Ticket::default(),
            waker: Cell::new(None),
            reply: Some(ReplyPointer(reply.into())),
        };
        let is_free = |slot: &PathSlot| slot.stage == Stage::Free;
        let index = self.path_requests.iter().position(is_free);
        match index {
            Some(index) => self.path_requests[index] = slot,
            None => self.path_requests.extend([slot]),
        }
        PathRequestId(index.unwrap_or(self.path_requests.len() - 1))
    }

    pub(in crate::fs) fn submit_path_request(
        &mut self,
        id: PathRequestId,
        names: [Fingerprint; 2],
        ancestors: Fingerprints,
    ) {
        // Only now, since what began while it was reserved did not wait for it.
        let ticket = self.ticket();
        let slot = &mut self.path_requests[id.0];
        (slot.stage, slot.names, slot.ticket) = (Stage::Queued, names, ticket);
        if slot.plan.is_slow {
            slot.ancestors = ancestors;
        }
    }

    pub(in crate::fs) fn poll_path_request(
        &mut self,
        id: PathRequestId,
        reply: &Reply,
        waker: &Waker,
    ) -> Poll<Result<Answer>> {
        if let Some((answer, _)) = *reply.0.lock() {
            return Poll::Ready(answer);
        }
        self.later.stale_waker = refresh_waker(&self.path_requests[id.0].waker, waker);
        pending_on!(Wait::File, self);
        Poll::Pending
    }

    /// Says whether a worker has begun it. If none has, the slot is free again.
    pub(in crate::fs) fn abandon_path_request(&mut self, id: PathRequestId, reply: &Reply) -> bool {
        let answered = *reply.0.lock();
        if let Some((answer, ticket)) = answered {
            self.discard(answer, ticket);
            return true;
        }
        let slot = &mut self.path_requests[id.0];
        (self.later.stale_waker, slot.reply) = (slot.waker.take(), None);
        if !slot.is_running() {
            slot.stage = Stage::Free;
        }
        slot.is_running()
    }

    fn discard(&mut self, answer: Result<Answer>, ticket: Ticket) {
        if let Ok(Answer::Opened(file)) = answer {
            // If that was an exit's doing, the future has reported it.
            self.files[file.0].is_cut_short = false;
            // As of the path request, so that another try at the same path waits until it is closed.
            self.disown_since(file, ticket);
        }
    }

    pub(super) fn refuse_path_requests(&mut self) {
        let slots = self.path_requests.iter_mut();
        for slot in slots.filter(|slot| slot.stage == Stage::Queued) {
            (slot.plan.task, slot.plan.is_slow) = (Task::Refuse, false);
        }
    }
}

/// The workers' side.
impl Queue {
    pub(super) fn ready_path_requests(&self) -> impl Iterator<Item = (Rank, PathRequestId)> {
        let slots = self.path_requests.iter().enumerate();
        slots
            .filter(|(_, slot)| slot.stage == Stage::Queued && !self.must_wait(slot))
            .map(|(index, slot)| {
                (
                    (slot.plan.urgency, Reverse(slot.ticket)),
                    PathRequestId(index),
                )
            })
    }

    /// Nothing waits for what was asked for later and itself waits, so there is no circle.
    fn must_wait(&self, slot: &PathSlot) -> bool {
        let plan = &slot.plan;
        let comes_first = |other: &PathSlot| {
            let is_on_same_path = slot.concerns_a_name_of(other) || other.concerns_a_name_of(slot);
            // Its future is gone, but it may have a file open for a moment yet.
            let may_hold_contents =
                plan.reach == Reach::Contents && other.reply.is_none() && !other.plan.is_slow;
            other.comes_before(slot.ticket) && (is_on_same_path || may_hold_contents)
        };
        // What was dropped before must count as closed.
        let waits_for_close = self.files.iter().any(|file| {
            file.closes_before(slot.ticket)
                && (plan.reach == Reach::Contents || slot.concerns(file.name))
        });
        // These can take seconds, so they get one worker between them.
        let is_slow = |other: &PathSlot| other.is_running() && other.plan.is_slow;

        waits_for_close
            || self.path_requests.iter().any(comes_first)
            || plan.is_slow && self.path_requests.iter().any(is_slow)
            || plan.opens() && !self.has_free_file() && self.may_free_file(slot.ticket)
    }

    fn may_free_file(&self, ticket: Ticket) -> bool {
        let is_opening = |slot: &PathSlot| slot.is_running() && slot.plan.opens();
        self.path_requests.iter().any(is_opening)
            || self.files.iter().any(|file| file.closes_despite(ticket))
    }

    /// Whether a path request from before `ticket` could find the file `name` missing during its swap,
    /// or move its folder. Those that take seconds matter only if they concern its name.
    pub(super) fn has_path_request_before_commit(&self, name: Fingerprint, ticket: Ticket) -> bool {
        self.path_requests.iter().any(|slot| {
            let reaches_it = slot.plan.reach == Reach::Contents && !slot.plan.is_slow;
            slot.comes_before(ticket) && (reaches_it || slot.concerns(name))
        })
    }

    pub(super) fn begin_path_request(&mut self, id: PathRequestId) -> Work {
        let slot = &mut self.path_requests[id.0];
        slot.stage = Stage::Running;
        let (plan, name) = (slot.plan, slot.names[0]);
        let is_staged = plan.effect == Effect::Stages;
        let file = plan.opens().then(|| self.claim_file(name, is_staged));
        Work::PathRequest(id, plan, file.flatten())
    }

    pub(in crate::fs) fn end_opening(&mut self, file: FileId, opened: Option<Source>) {
        self.files[file.0].is_owned = opened.is_some();
        self.put_back(file, opened.unwrap_or_default());
    }

    /// Frees the slot.
    pub(in crate::fs) fn end_path_request(&mut self, id: PathRequestId, answer: Result<Answer>) {
        let slot = &mut self.path_requests[id.0];
        (slot.stage, self.later.wake) = (Stage::Free, slot.waker.take());
        let ticket = slot.ticket;
        let Some(ReplyPointer(reply)) = slot.reply.take() else {
            return self.discard(answer, ticket);
        };
        // SAFETY: the path request is neither answered nor abandoned, and its future needs the queue's
        // lock, which is held here, to learn of the one or do the other.
        *unsafe { reply.as_ref() }.0.lock() = Some((answer, ticket));
    }
}
