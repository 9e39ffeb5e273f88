//! A slot's header, the state word in it, and waking. [`task`](super) has the diagram of the states.

use core::ops::Deref;
use core::ptr::{self, NonNull};
use core::task::Waker;

use super::Group;
use super::statistics::Record;
use crate::base::primitives::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicPtr, AtomicU32, Cell, fence};
use crate::executor::{Home, SchedulerId, Tenure};
use crate::horizon::probes::probe;
use crate::wait::tasks::TaskId;

/// Takes a task one step further. It knows the types of the pool and the future.
///
/// # Safety
///
/// Only for the task's own executor, on its thread, with the task just taken from the run queue.
/// A finished task's step is for whoever owns its result.
pub(crate) type Step = unsafe fn(TaskRef);

/// The start of a slot. It is written once, on the pool's first use, and never dropped.
#[repr(C, align(8))]
pub(crate) struct Header {
    /// It comes first, since ARM's atomic instructions take no offset.
    pub(crate) state: State,
    /// The run queue's link while the slot is taken, and a free list's while it is free.
    pub(crate) next: Cell<Option<TaskRef>>,
    /// The executor that runs the task. Only that executor's thread sets and clears it, so a
    /// thread that finds its own executor here may use the run queue with no barrier.
    pub(crate) home: Home,
    /// The remote queue's link. It belongs to whoever queued the task there, then to the executor.
    pub(crate) next_remote: Cell<Option<TaskRef>>,
    /// Set by the spawner, and from then on by the executor alone. The last one drops the result.
    pub(crate) step: Cell<Step>,
    /// The slot's index, with its pool's vtable.
    pub(crate) waker: Waker,
    /// Guarded by the pool's lock.
    pub(super) joiner: Cell<Option<Waker>>,
    pub(super) group: AtomicPtr<Group>,
    pub(crate) record: Record,
    /// For the occupant's `embassy-time` timers. Guarded by the timekeeper's lock.
    #[cfg(feature = "embassy-time")]
    pub(crate) embassy_alarm: crate::wait::deadlines::Alarm,
}

#[cfg(all(
    target_os = "horizon",
    not(any(feature = "diagnostics", feature = "embassy-time"))
))]
const _: () = assert!(size_of::<Header>() == 40);

impl Header {
    pub(super) fn new(waker: Waker, next_free: Option<TaskRef>) -> Self {
        Self {
            state: State::new(),
            home: Home::nowhere(),
            next: Cell::new(next_free),
            next_remote: Cell::new(None),
            step: Cell::new(|_| ()),
            waker,
            joiner: Cell::new(None),
            group: AtomicPtr::new(ptr::null_mut()),
            record: Record::default(),
            #[cfg(feature = "embassy-time")]
            embassy_alarm: crate::wait::deadlines::Alarm::new(
                crate::horizon::clock::Instant::from_ticks(0),
            ),
        }
    }
}

/// Points to a slot, whoever occupies it. Slots are static, so it never dangles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TaskRef(NonNull<Header>);

// SAFETY: each of the header's cells has one owner at a time, as its comment says.
unsafe impl Send for TaskRef {}
// SAFETY: as above.
unsafe impl Sync for TaskRef {}

impl Deref for TaskRef {
    type Target = Header;

    #[inline]
    fn deref(&self) -> &Header {
        self.header()
    }
}

impl From<TaskId> for TaskRef {
    #[inline]
    fn from(task: TaskId) -> Self {
        // SAFETY: it points to a slot of a pool that is open.
        unsafe { Self::from_ptr(task.as_ptr().cast()) }
    }
}

impl From<TaskRef> for TaskId {
    #[inline]
    fn from(task: TaskRef) -> Self {
        // SAFETY: it points to a slot of a pool that is open.
        unsafe { Self::from_ptr(task.as_ptr().cast()) }
    }
}

impl TaskRef {
    /// # Safety
    ///
    /// `slot` must point to a whole slot of a pool, with its header written.
    #[inline]
    pub(crate) unsafe fn from_ptr(slot: *mut Header) -> Self {
        // SAFETY: a slot is not at address 0.
        Self(unsafe { NonNull::new_unchecked(slot) })
    }

    /// # Safety
    ///
    /// `slot` must be null, or as for [`from_ptr`](Self::from_ptr).
    #[inline]
    pub(crate) unsafe fn from_nullable(slot: *mut Header) -> Option<Self> {
        NonNull::new(slot).map(Self)
    }

    #[inline]
    pub(crate) fn header(self) -> &'static Header {
        // SAFETY: the promise made to `from_ptr`.
        unsafe { self.0.as_ref() }
    }

    /// Only for the task's executor.
    #[inline]
    pub(crate) fn is_queued(self) -> bool {
        self.next.get() != Some(self)
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *mut Header {
        self.0.as_ptr()
    }

    /// Where a `V` lies in the slot. It fits if the pool has `footprint::<V>()` bytes a slot.
    #[inline]
    pub(super) fn place_of<V>(self) -> *mut V {
        let body = self.as_ptr().wrapping_add(1).cast::<V>();
        if align_of::<V>() <= align_of::<Header>() {
            return body;
        }
        body.map_addr(|at| at.next_multiple_of(align_of::<V>()))
    }

    /// Has the occupant polled again. Harmless if there is none.
    #[inline(always)]
    pub(crate) fn wake(self) {
        self.note_wake();
        if !self.home.schedule_quickly(self) {
            self.wake_slowly();
        }
    }

    /// For the model and the diagnostics.
    #[inline(always)]
    pub(crate) fn note_wake(self) {
        probe!(Woken, self.as_ptr());
        self.record.woken();
    }

    #[cold]
    #[inline(never)]
    fn wake_slowly(self) {
        if let Some(executor) = self.home.if_local() {
            executor.schedule(self);
        } else if let Some(executor) = self.state.mark_remote_queued() {
            // SAFETY: we set `REMOTE_QUEUED`, which also keeps the executor from stopping.
            unsafe { executor.scheduler().remote.deliver(self) };
        }
    }

    /// Has the occupant dropped instead of polled. The caller must know that it is the right one.
    #[inline(never)]
    pub(crate) fn abort(self) {
        self.state.abort();
        self.wake();
    }
}

/// Wakes are accepted. Set by the spawner; cleared by the executor when the future is gone.
const ALIVE: u32 = 1 << 0;
/// The task is in its executor's remote queue, or on its way there. Set by another thread, which then
/// owns the remote queue link; cleared by the executor. Excludes `FINISHED`.
const REMOTE_QUEUED: u32 = 1 << 1;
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
/// The bits from here up hold the start of the executor's tenure, or 0 if there never was one.
const EXECUTOR_SHIFT: u32 = 8;

/// The part of a task's state that other threads may change. A poll only reads it, and a wake from
/// the executor's own thread does not touch it.
pub(crate) struct State(AtomicU32);

/// What a finished task left in its slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Output,
    Nothing,
}

/// Who cleans up after a task.
#[derive(PartialEq, Eq)]
pub(super) enum Cleaner {
    Handle,
    Executor,
}

/// Who cares about the end of a task that has been closed.
#[derive(PartialEq, Eq)]
pub(super) enum Observers {
    None,
    /// A handle, a waker that a handle left, a group, or a thread that is queueing the task remotely.
    Some,
}

#[inline]
fn spawned_on(executor: Tenure, is_in_group: bool) -> u32 {
    let group = if is_in_group { IN_GROUP } else { 0 };
    ALIVE | HANDLE | group | executor.0 << EXECUTOR_SHIFT
}

#[inline]
fn executor_in(word: u32) -> SchedulerId {
    Tenure(word >> EXECUTOR_SHIFT).scheduler_id()
}

#[inline]
fn finishing_with(outcome: Outcome) -> u32 {
    match outcome {
        Outcome::Output => FINISHED | OUTPUT,
        Outcome::Nothing => FINISHED,
    }
}

#[inline]
fn outcome(word: u32) -> Option<Outcome> {
    if word & FINISHED == 0 {
        return None;
    }
    // Pairs with the release that set `FINISHED`.
    fence(Acquire);
    Some(match word & OUTPUT {
        0 => Outcome::Nothing,
        _ => Outcome::Output,
    })
}

#[inline]
fn cleaner(word: u32) -> Cleaner {
    match word & HANDLE {
        0 => Cleaner::Executor,
        _ => Cleaner::Handle,
    }
}

impl State {
    pub(super) fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Begins a task on its executor's own thread.
    #[inline]
    pub(super) fn start(&self, executor: Tenure, is_in_group: bool) {
        // Release: a stale waker may go on to use the remote queue link and the executor.
        self.0.store(spawned_on(executor, is_in_group), Release);
    }

    /// Begins a task from any thread. The caller must then push it to the executor's remote queue.
    pub(super) fn start_remote(&self, executor: Tenure, is_in_group: bool) {
        // That push publishes the slot, and until it arrives no waker uses more than this word.
        let word = spawned_on(executor, is_in_group) | REMOTE_QUEUED;
        self.0.store(word, Relaxed);
    }

    /// Ends a task that no executor took.
    pub(super) fn start_finished(&self) {
        self.0.store(HANDLE | FINISHED, Relaxed);
    }

    /// Records a wake from another thread. If this names an executor, the caller must push the
    /// task to that executor's remote queue.
    pub(super) fn mark_remote_queued(&self) -> Option<SchedulerId> {
        // Write even if the bit is set: that publishes the waker's data to the poll that follows.
        let mark_remote_queued = |word| (word & ALIVE != 0).then_some(word | REMOTE_QUEUED);
        let before = self
            .0
            .fetch_update(AcqRel, Relaxed, mark_remote_queued)
            .ok()?;
        (before & REMOTE_QUEUED == 0).then(|| executor_in(before))
    }

    /// The executor has taken the task out of its remote queue, and is done with the link.
    pub(crate) fn clear_remote_queued(&self) {
        self.0.fetch_and(!REMOTE_QUEUED, AcqRel);
    }

    #[inline]
    pub(crate) fn is_remote_queued(&self) -> bool {
        self.0.load(Relaxed) & REMOTE_QUEUED != 0
    }

    /// Whether it accepts wakes.
    #[inline]
    pub(crate) fn is_alive(&self) -> bool {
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
        word & FINISHED == 0 && executor_in(word) == executor
    }

    /// Refuses further wakes, so that `REMOTE_QUEUED` can only go from set to clear.
    #[inline]
    pub(super) fn close(&self) -> Observers {
        match self.0.fetch_and(!ALIVE, Relaxed) & (REMOTE_QUEUED | HANDLE | JOINER | IN_GROUP) {
            0 => Observers::None,
            _ => Observers::Some,
        }
    }

    /// Finishes a task that was closed with nobody looking on.
    #[inline]
    pub(super) fn finish_unobserved(&self) {
        self.0.store(FINISHED, Relaxed);
    }

    /// Finishes a task that is closed and not in the remote queue. Only under the pool's lock.
    pub(super) fn finish(&self, outcome: Outcome) -> Cleaner {
        cleaner(self.0.fetch_or(finishing_with(outcome), Release))
    }

    #[inline]
    pub(crate) fn is_finished(&self) -> bool {
        self.0.load(Relaxed) & FINISHED != 0
    }

    /// What the task left, if it has finished. Only for the handle.
    #[inline]
    pub(super) fn finished(&self) -> Option<Outcome> {
        outcome(self.0.load(Relaxed))
    }

    /// Announces a joiner, unless the task has finished. Only under the pool's lock.
    pub(super) fn await_finish(&self) -> Option<Outcome> {
        outcome(self.0.fetch_or(JOINER, Relaxed))
    }

    /// Gives the handle up. If the task has finished, the caller must clean up after it.
    #[inline]
    pub(super) fn drop_handle(&self) -> Option<Outcome> {
        outcome(self.0.fetch_and(!HANDLE, Relaxed))
    }
}
