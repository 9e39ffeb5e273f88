//! An executor's state, which is static so that a waker can never outlive it, and its own thread's
//! view of that state, in which queueing a task needs no barrier.

use core::marker::PhantomData;
use core::ptr::{self, NonNull};
use core::task::Waker;

use super::clock_interval::ClockInterval;
use super::current::Current;
use super::queues::{RemoteQueue, RunQueue};
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{
    AtomicBool, AtomicPtr, AtomicU32, Cell, array_of, const_fn, rolled, shared_static,
};
use crate::horizon::seam::thread_key;
use crate::task::header::{Step, TaskRef};
use crate::thread::{self, StackInfo};
use crate::wait::budget::Budget;
use crate::wait::deadlines::Deadlines;
use crate::wait::lock::{Guard, Lock};
use crate::wait::queue::offers::Offers;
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

/// Tells one executor from all others, earlier ones too, so that its spawners go stale. It is never 0.
///
/// The low bits are its scheduler's number, and the rest count the executors that have stopped there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tenure(pub(crate) u32);

impl Tenure {
    const STEP: u32 = 16;

    #[inline]
    pub(crate) fn scheduler_id(self) -> SchedulerId {
        SchedulerId::from_number(self.0 % Self::STEP)
    }
}

pub(crate) struct Scheduler {
    pub(crate) remote: RemoteQueue,
    claimed: AtomicBool,
    /// The key of the thread that runs it, or 0.
    thread: AtomicU32,
    tenure: AtomicU32,
    /// Held by a spawn from another thread, and to change the tenure.
    admission: Lock<()>,
    /// The task that is being polled, or was last while tasks are being run.
    pub(super) current: Current,
    // The rest is reached only through `Local`.
    pub(super) id: Cell<SchedulerId>,
    pub(super) stopping: Cell<bool>,
    pub(super) ready: RunQueue,
    pub(super) deadlines: Deadlines,
    pub(super) budget: Budget,
    /// Those that queues on this thread have made to its tasks.
    pub(super) noted_offers: Offers,
    /// The task whose end the thread is waiting for.
    pub(super) root: Cell<Option<TaskRef>>,
    /// The own step of the task that is queued for its last chance to accept an offer.
    pub(super) wrapped_step: Cell<Option<Step>>,
    pub(super) clock_interval: ClockInterval,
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
                remote: RemoteQueue::new(),
                claimed: AtomicBool::new(false),
                thread: AtomicU32::new(0),
                tenure: AtomicU32::new(0),
                admission: Lock::new(()),
                id: Cell::new(SchedulerId(0)),
                stopping: Cell::new(false),
                ready: RunQueue::new(),
                deadlines: Deadlines::new(),
                budget: Budget::new(),
                current: Current::new(),
                noted_offers: Offers::new(),
                root: Cell::new(None),
                wrapped_step: Cell::new(None),
                clock_interval: ClockInterval::new(),
                countdown: Cell::new(0),
                stack: Cell::new(None),
            }
        }
    }

    /// That of the program's first executor, which most tasks are on.
    #[inline]
    pub(super) fn first() -> &'static Self {
        &SCHEDULERS[0]
    }

    /// Few programs have more than two executors.
    #[inline]
    pub(super) fn second() -> &'static Self {
        &SCHEDULERS[1]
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

        Self::first().if_local().or_else(among_the_rest)
    }

    #[inline]
    pub(crate) fn if_local(&'static self) -> Option<Local> {
        // Only this thread ever writes its own key here, so no ordering is needed.
        let is_ours = self.thread.load(Relaxed) == thread_key().0;
        // SAFETY: that shows it to be bound to this thread.
        is_ours.then(|| unsafe { Local::new(self) })
    }

    #[inline]
    pub(super) fn tenure(&self) -> Tenure {
        Tenure(self.tenure.load(Relaxed))
    }

    /// Keeps the executor of `tenure` from stopping, if it has not begun to.
    pub(super) fn admit(&self, tenure: Tenure) -> Option<Guard<'_, ()>> {
        let admission = self.admission.lock();
        (self.tenure() == tenure).then_some(admission)
    }

    /// Makes its spawners stale, once no spawn is under way.
    pub(super) fn refuse_spawns(&self) {
        let _admission = self.admission.lock();
        self.tenure.store(self.tenure().0 + Tenure::STEP, Relaxed);
    }

    /// Lets another thread claim it. Only for its own thread, when no task is left.
    pub(super) fn unbind(&self) {
        self.remote.close();
        self.thread.store(0, Relaxed);
        // Retired before its tenures could repeat, which would revive a stale spawner.
        let is_retired = self.tenure().0 > u32::MAX - Tenure::STEP;
        self.claimed.store(is_retired, Release);
    }
}

/// A scheduler with its semaphore, and no thread yet. It is dropped only if nothing was spawned.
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
        scheduler.tenure.fetch_or(id.number(), Relaxed);
        let opened = scheduler.remote.open();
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
        self.0.scheduler().remote.close();
        self.0.scheduler().claimed.store(false, Release);
    }
}

shared_static! {
    /// No thread is ever bound to it. Standing in for null, it spares each wake a test.
    static NOWHERE: Scheduler = Scheduler::new();
}

/// Names the executor that a task is on, if any.
pub(crate) struct Home(AtomicPtr<Scheduler>);

impl Home {
    pub(crate) fn nowhere() -> Self {
        let nowhere: &Scheduler = &NOWHERE;
        Self(AtomicPtr::new(ptr::from_ref(nowhere).cast_mut()))
    }

    #[inline]
    fn set(&self, scheduler: &'static Scheduler) {
        self.0.store(ptr::from_ref(scheduler).cast_mut(), Relaxed);
    }

    /// Names no executor from now on, and gives the one that it named.
    ///
    /// # Safety
    ///
    /// Only for that executor.
    #[inline]
    pub(crate) unsafe fn leave(&self) -> Local {
        // SAFETY: the caller's promise.
        let executor = unsafe { self.assume_local() };
        self.set(&NOWHERE);
        executor
    }

    /// # Safety
    ///
    /// It must name this thread's executor.
    #[inline]
    pub(crate) unsafe fn assume_local(&self) -> Local {
        // SAFETY: the caller's promise.
        unsafe { Local::new(self.get()) }
    }

    #[inline]
    fn get(&self) -> &'static Scheduler {
        // SAFETY: it came from a `&'static Scheduler`.
        unsafe { NonNull::new_unchecked(self.0.load(Relaxed)).as_ref() }
    }

    /// Queues the task whose home this is, if that is this thread's executor and has no remote wakes
    /// to put first. Says whether it did.
    #[inline(always)]
    pub(crate) fn schedule_quickly(&self, task: TaskRef) -> bool {
        let scheduler = self.get();
        let is_ours = scheduler.thread.load(Relaxed) == thread_key().0;
        // With no `&&`, the two tests share a branch.
        let is_plain = is_ours & !scheduler.remote.has_tasks();
        if is_plain {
            scheduler.ready.push(task);
        }
        is_plain
    }

    /// The executor, if it is the calling thread's.
    #[inline]
    pub(crate) fn if_local(&self) -> Option<Local> {
        self.get().if_local()
    }
}

/// The calling thread's own scheduler. It is not kept across user code that could stop it.
#[derive(Clone, Copy)]
pub(crate) struct Local(pub(super) &'static Scheduler, PhantomData<*const ()>);

impl Local {
    /// # Safety
    ///
    /// `scheduler` must be bound to the calling thread.
    #[inline]
    pub(super) unsafe fn new(scheduler: &'static Scheduler) -> Self {
        Self(scheduler, PhantomData)
    }

    #[inline]
    pub(crate) fn id(self) -> SchedulerId {
        self.0.id.get()
    }

    /// It changes once, when the executor begins to stop.
    #[inline]
    pub(crate) fn tenure(self) -> Tenure {
        self.0.tenure()
    }

    pub(crate) fn is_stopping(self) -> bool {
        self.0.stopping.get()
    }

    pub(crate) fn deadlines(self) -> &'static Deadlines {
        &self.0.deadlines
    }

    pub(super) fn set_clock_interval(self, polls: u32) {
        self.0.clock_interval.set_longest(polls.max(1));
        let countdown = &self.0.countdown;
        countdown.set(countdown.get().clamp(1, polls.max(1)));
    }

    /// For a sleep that has just been armed: the countdown may have begun when there was none.
    #[inline]
    pub(crate) fn watch_the_clock(self) {
        let countdown = &self.0.countdown;
        countdown.set(countdown.get().min(self.0.clock_interval.afresh()));
    }

    /// The task that is being polled or dropped.
    pub(crate) fn current_task(self) -> Option<TaskRef> {
        self.0.current.get()
    }

    /// This thread's executor, if `waker` is that of the task that it is polling.
    pub(crate) fn polling_with(waker: &Waker) -> Option<Self> {
        let task = Scheduler::current()?.current_task()?;
        task.home.if_local().filter(|_| task.waker.will_wake(waker))
    }

    /// Queues one of this executor's tasks. Wakes from other threads came first.
    #[inline]
    pub(crate) fn schedule(self, task: TaskRef) {
        #[cold]
        #[inline(never)]
        fn after_remote_wakes(task: TaskRef, executor: Local) {
            executor.take_remote_wakes();
            executor.0.ready.push(task);
        }

        // Each branch ends the function, so that a wake needs no stack frame.
        if self.0.remote.has_tasks() {
            after_remote_wakes(task, self);
        } else {
            self.0.ready.push(task);
        }
    }

    /// Makes a new task this executor's, and queues it. The caller collects remote wakes first.
    #[inline]
    pub(crate) fn adopt(self, task: TaskRef) {
        task.home.set(self.0);
        self.0.ready.push_new(task);
    }

    /// Undoes [`adopt`](Self::adopt), for a task that is finishing.
    pub(crate) fn disown(self, task: TaskRef) {
        task.home.set(&NOWHERE);
        self.0.ready.remove(task);
        if self.0.root.get() == Some(task) {
            self.0.countdown.set(1);
        }
    }

    #[inline]
    pub(crate) fn collect_remote_wakes(self) {
        if self.0.remote.has_tasks() {
            core::hint::cold_path();
            self.take_remote_wakes();
        }
    }

    #[inline(never)]
    fn take_remote_wakes(self) {
        self.0.remote.collect(|task| {
            task.home.set(self.0);
            self.0.ready.push(task);
        });
    }
}
