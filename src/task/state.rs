//! The part of a task's state that other threads may change: one atomic word.
//!
//! A poll only reads it, and a wake from the executor's own thread does not touch it.

use crate::executor::SchedulerId;
use crate::primitives::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::primitives::{AtomicU32, fence};

/// Wakes are accepted. Set by the spawner; cleared by the executor when the future is gone.
const ALIVE: u32 = 1 << 0;
/// The task is in its executor's inbox, or on its way there. Set by another thread, which then
/// owns the inbox link; cleared by the executor. Excludes `FINISHED`.
const MAILED: u32 = 1 << 1;
/// The future is to be dropped instead of polled. Set by anyone.
const ABORTED: u32 = 1 << 2;
/// A join handle exists. Set by the spawner, cleared by the handle.
const HANDLE: u32 = 1 << 3;
/// The handle has left a waker, which finishing must take. Set under the pool's lock.
const JOINER: u32 = 1 << 4;
/// The executor is done with the slot. It belongs to the handle, if there is one.
const FINISHED: u32 = 1 << 5;
/// The slot holds a result. Set by the executor with `FINISHED`.
const OUTPUT: u32 = 1 << 6;
/// The task counts in a group, which finishing must tell. Set by the spawner.
const IN_GROUP: u32 = 1 << 7;
/// The bits from here up hold the executor's number, or 0 if there never was one.
const EXECUTOR_SHIFT: u32 = 8;

pub(crate) struct State(AtomicU32);

/// What a finished task left in its slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leavings {
    Output,
    Nothing,
}

/// Who cleans up after a task.
#[derive(PartialEq, Eq)]
pub(super) enum Heir {
    Handle,
    Executor,
}

/// Who cares about the end of a task that has been closed.
#[derive(PartialEq, Eq)]
pub(super) enum Audience {
    Nobody,
    /// A handle, a waker that a handle left, a group, or a thread that is mailing the task.
    Somebody,
}

#[inline]
fn spawned_on(executor: SchedulerId, is_in_group: bool) -> u32 {
    let group = if is_in_group { IN_GROUP } else { 0 };
    ALIVE | HANDLE | group | executor.number() << EXECUTOR_SHIFT
}

#[inline]
fn finishing_with(leavings: Leavings) -> u32 {
    match leavings {
        Leavings::Output => FINISHED | OUTPUT,
        Leavings::Nothing => FINISHED,
    }
}

#[inline]
fn leavings(word: u32) -> Option<Leavings> {
    if word & FINISHED == 0 {
        return None;
    }
    // Pairs with the release that set `FINISHED`.
    fence(Acquire);
    Some(match word & OUTPUT {
        0 => Leavings::Nothing,
        _ => Leavings::Output,
    })
}

#[inline]
fn heir(word: u32) -> Heir {
    match word & HANDLE {
        0 => Heir::Executor,
        _ => Heir::Handle,
    }
}

impl State {
    pub(super) fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Begins a task on its executor's own thread.
    #[inline]
    pub(super) fn start(&self, executor: SchedulerId, is_in_group: bool) {
        // Release: a stale waker may go on to use the inbox link and the executor.
        self.0.store(spawned_on(executor, is_in_group), Release);
    }

    /// Begins a task from any thread. The caller must then push it to the executor's inbox.
    pub(super) fn start_mailed(&self, executor: SchedulerId, is_in_group: bool) {
        // That push publishes the slot, and until it arrives no waker uses more than this word.
        let word = spawned_on(executor, is_in_group) | MAILED;
        self.0.store(word, Relaxed);
    }

    /// Ends a task that no executor took.
    pub(super) fn start_finished(&self) {
        self.0.store(HANDLE | FINISHED, Relaxed);
    }

    /// Records a wake from another thread. If this names an executor, the caller must push the
    /// task to that executor's inbox.
    pub(super) fn mail(&self) -> Option<SchedulerId> {
        // Write even if the bit is set: that publishes the waker's data to the poll that follows.
        let mail = |word| (word & ALIVE != 0).then_some(word | MAILED);
        let before = self.0.fetch_update(AcqRel, Relaxed, mail).ok()?;
        (before & MAILED == 0).then(|| SchedulerId::from_number(before >> EXECUTOR_SHIFT))
    }

    /// The executor has taken the task out of its inbox, and is done with the link.
    pub(crate) fn unmail(&self) {
        self.0.fetch_and(!MAILED, AcqRel);
    }

    #[inline]
    pub(super) fn is_mailed(&self) -> bool {
        self.0.load(Relaxed) & MAILED != 0
    }

    /// Whether it accepts wakes.
    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.0.load(Relaxed) & ALIVE != 0
    }

    /// The caller must wake the task afterwards.
    pub(super) fn abort(&self) {
        self.0.fetch_or(ABORTED, Relaxed);
    }

    #[inline]
    pub(super) fn is_aborted(&self) -> bool {
        self.0.load(Relaxed) & ABORTED != 0
    }

    /// Whether `executor` has yet to finish this task.
    pub(crate) fn is_unfinished_on(&self, executor: SchedulerId) -> bool {
        let word = self.0.load(Relaxed);
        word & FINISHED == 0 && word >> EXECUTOR_SHIFT == executor.number()
    }

    /// Refuses further wakes, so that `MAILED` can only go from set to clear.
    #[inline]
    pub(super) fn close(&self) -> Audience {
        match self.0.fetch_and(!ALIVE, Relaxed) & (MAILED | HANDLE | JOINER | IN_GROUP) {
            0 => Audience::Nobody,
            _ => Audience::Somebody,
        }
    }

    /// Finishes a task that was closed with nobody looking on.
    #[inline]
    pub(super) fn finish_unobserved(&self) {
        self.0.store(FINISHED, Relaxed);
    }

    /// Finishes a task that is closed and not mailed. Only under the pool's lock.
    pub(super) fn finish(&self, leavings: Leavings) -> Heir {
        heir(self.0.fetch_or(finishing_with(leavings), Release))
    }

    #[inline]
    pub(crate) fn is_finished(&self) -> bool {
        self.0.load(Relaxed) & FINISHED != 0
    }

    /// What the task left, if it has finished. Only for the handle.
    #[inline]
    pub(super) fn finished(&self) -> Option<Leavings> {
        leavings(self.0.load(Relaxed))
    }

    /// Announces a joiner, unless the task has finished. Only under the pool's lock.
    pub(super) fn await_finish(&self) -> Option<Leavings> {
        leavings(self.0.fetch_or(JOINER, Relaxed))
    }

    /// Gives the handle up. If the task has finished, the caller must clean up after it.
    #[inline]
    pub(super) fn drop_handle(&self) -> Option<Leavings> {
        leavings(self.0.fetch_and(!HANDLE, Relaxed))
    }
}
