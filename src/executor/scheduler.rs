//! An executor's state. It is static, so that a waker can never outlive it.

use super::Local;
use super::deadlines::Deadlines;
use super::inbox::Inbox;
use super::run_queue::RunQueue;
use crate::horizon::lock::{Guard, Lock};
use crate::horizon::seam::thread_key;
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicBool, AtomicU32, Cell, array_of, const_fn, rolled, shared_static};
use crate::task::budget::Budget;
use crate::task::header::{Step, TaskRef};
use crate::thread::{self, StackInfo};
use crate::{Error, ErrorKind, Result};

/// One for each kernel semaphore that a process may have.
pub(super) const MOST_EXECUTORS: usize = if cfg!(leveret_loom) { 2 } else { 8 };

const DEFAULT_CLOCK_INTERVAL: u32 = 16;

shared_static! {
    static SCHEDULERS: [Scheduler; MOST_EXECUTORS] = array_of!(Scheduler::new());
}

/// A scheduler's number, from 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SchedulerId(u8);

impl SchedulerId {
    #[inline]
    pub(crate) fn from_number(number: u32) -> Self {
        Self(number as u8)
    }

    #[inline]
    pub(crate) fn number(self) -> u32 {
        self.0.into()
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        usize::from(self.0).wrapping_sub(1) % MOST_EXECUTORS
    }

    #[inline]
    pub(crate) fn scheduler(self) -> &'static Scheduler {
        &SCHEDULERS[self.index()]
    }
}

/// Counts the executors that have stopped in one scheduler, so that their spawners go stale.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Generation(u32);

pub(crate) struct Scheduler {
    pub(crate) inbox: Inbox,
    claimed: AtomicBool,
    /// The key of the thread that runs it, or 0.
    thread: AtomicU32,
    generation: AtomicU32,
    /// Held by a spawn from another thread, and to change the generation.
    admission: Lock<()>,
    // The rest is reached only through `Local`.
    pub(super) id: Cell<SchedulerId>,
    pub(super) stopping: Cell<bool>,
    pub(super) ready: RunQueue,
    pub(super) deadlines: Deadlines,
    pub(super) budget: Budget,
    /// The task that is being polled, or was last while tasks are being run.
    pub(super) current: Cell<Option<TaskRef>>,
    /// The task whose end the thread is waiting for.
    pub(super) root: Cell<Option<TaskRef>>,
    /// The own step of the task that is queued for its last chance to accept an offer.
    pub(super) wrapped_step: Cell<Option<Step>>,
    pub(super) clock_interval: Cell<u32>,
    /// The polls until the loop next looks at the clock, and at its root.
    pub(super) countdown: Cell<u32>,
    pub(super) stack: Cell<Option<&'static StackInfo>>,
}

// SAFETY: the cells are used only by the thread that the scheduler is bound to, and `claimed`
// orders one such thread before the next.
unsafe impl Sync for Scheduler {}

impl Scheduler {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                inbox: Inbox::new(),
                claimed: AtomicBool::new(false),
                thread: AtomicU32::new(0),
                generation: AtomicU32::new(0),
                admission: Lock::new(()),
                id: Cell::new(SchedulerId(0)),
                stopping: Cell::new(false),
                ready: RunQueue::new(),
                deadlines: Deadlines::new(),
                budget: Budget::new(),
                current: Cell::new(None),
                root: Cell::new(None),
                wrapped_step: Cell::new(None),
                clock_interval: Cell::new(0),
                countdown: Cell::new(0),
                stack: Cell::new(None),
            }
        }
    }

    /// The calling thread's executor.
    #[inline]
    pub(crate) fn current() -> Option<Local> {
        #[cold]
        #[inline(never)]
        fn among_the_rest() -> Option<Local> {
            let rest = rolled(&SCHEDULERS[1..]);
            rest.iter().find_map(Scheduler::if_local)
        }

        SCHEDULERS[0].if_local().or_else(among_the_rest)
    }

    #[inline]
    pub(crate) fn if_local(&'static self) -> Option<Local> {
        // Only this thread ever writes its own key here, so no ordering is needed.
        let is_ours = self.thread.load(Relaxed) == thread_key().0;
        // SAFETY: that shows it to be bound to this thread.
        is_ours.then(|| unsafe { Local::new(self) })
    }

    #[inline]
    pub(super) fn generation(&self) -> Generation {
        Generation(self.generation.load(Relaxed))
    }

    /// Keeps the executor of `generation` from stopping, if it has not begun to.
    pub(super) fn admit(&self, generation: Generation) -> Option<Guard<'_, ()>> {
        let admission = self.admission.lock();
        (self.generation() == generation).then_some(admission)
    }

    /// Makes its spawners stale, once no spawn is under way.
    pub(super) fn refuse_spawns(&self) {
        let _admission = self.admission.lock();
        self.generation
            .store(self.generation.load(Relaxed) + 1, Relaxed);
    }

    /// Lets another thread claim it. Only for its own thread, when no task is left.
    pub(super) fn unbind(&self) {
        self.inbox.close();
        self.thread.store(0, Relaxed);
        // Retired before its generations could repeat, which would revive a stale spawner.
        let is_retired = self.generation.load(Relaxed) == u32::MAX;
        self.claimed.store(is_retired, Release);
    }
}

/// A scheduler with its doorbell, and no thread yet. It is dropped only if nothing was spawned.
pub(super) struct Claim(SchedulerId);

impl Claim {
    pub(super) fn new() -> Result<Self> {
        let take = |scheduler: &Scheduler| !scheduler.claimed.swap(true, Acquire);
        let full = Error::new(
            ErrorKind::LimitReached,
            "cannot start more than 8 executors",
        );
        let index = rolled(&SCHEDULERS[..]).iter().position(take);
        let id = SchedulerId::from_number(index.ok_or(full)? as u32 + 1);
        let scheduler = id.scheduler();
        let opened = scheduler.inbox.open();
        opened.inspect_err(|_| scheduler.claimed.store(false, Release))?;
        Ok(Self(id))
    }

    pub(super) fn id(&self) -> SchedulerId {
        self.0
    }

    /// Makes it the calling thread's executor.
    pub(super) fn bind(self) -> Local {
        let id = core::mem::ManuallyDrop::new(self).0;
        let scheduler = id.scheduler();
        scheduler.id.set(id);
        scheduler.ready.open();
        scheduler.budget.open();
        scheduler.stopping.set(false);
        scheduler.stack.set(thread::current_stack());
        scheduler.thread.store(thread_key().0, Relaxed);
        // SAFETY: it has just been bound to this thread.
        let local = unsafe { Local::new(scheduler) };
        local.set_clock_interval(DEFAULT_CLOCK_INTERVAL);
        local
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.scheduler().inbox.close();
        self.0.scheduler().claimed.store(false, Release);
    }
}
