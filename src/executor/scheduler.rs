//! An executor's state, which is static so that a waker can never outlive it, and its own thread's
//! view of that state, in which queueing a task needs no barrier.

use core::marker::PhantomData;
use core::ptr;
use core::task::Waker;

use super::clock_interval::ClockInterval;
use super::queues::{RemoteQueue, RunQueue};
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{
    AtomicBool, AtomicPtr, AtomicU32, Cell, array_of, const_fn, rolled, shared_static,
};
use crate::horizon::seam::thread_key;
use crate::task::header::{Step, TaskRef};
use crate::task::slots::OpenPool;
use crate::thread::{self, StackInfo};
use crate::wait::budget::{Budget, MOST_EXECUTORS};
use crate::wait::deadlines::Deadlines;
use crate::wait::lock::{Guard, Lock};
use crate::wait::tasks::{self, Hooks};
use crate::{Error, ErrorKind, Result};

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
    pub(crate) remote: RemoteQueue,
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
                clock_interval: ClockInterval::new(),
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
        self.remote.close();
        Budget::unbind(self.id.get().index());
        self.thread.store(0, Relaxed);
        // Retired before its generations could repeat, which would revive a stale spawner.
        let is_retired = self.generation.load(Relaxed) == u32::MAX;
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
        scheduler.budget.bind(id.index());
        tasks::install(&HOOKS);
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

    /// Only for the task's executor.
    #[inline]
    pub(crate) fn clear(&self) {
        self.set(&NOWHERE);
    }

    /// The executor, if it is the calling thread's.
    #[inline]
    pub(crate) fn if_local(&self) -> Option<Local> {
        // SAFETY: it came from a `&'static Scheduler`.
        unsafe { &*self.0.load(Relaxed) }.if_local()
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

    pub(crate) fn is_stopping(self) -> bool {
        self.0.stopping.get()
    }

    pub(crate) fn deadlines(self) -> &'static Deadlines {
        &self.0.deadlines
    }

    #[inline]
    pub(crate) fn budget(self) -> &'static Budget {
        &self.0.budget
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

    /// Makes a new task this executor's, and queues it.
    #[inline]
    pub(crate) fn adopt(self, task: TaskRef) {
        self.collect_remote_wakes();
        task.home.set(self.0);
        self.0.ready.push_new(task);
    }

    /// Undoes [`adopt`](Self::adopt), for a task that is finishing.
    pub(crate) fn disown(self, task: TaskRef) {
        task.home.clear();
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

/// What the wait queues and the budget need to know.
static HOOKS: Hooks = Hooks {
    pool_of: |vtable| OpenPool::with_vtable(vtable).and_then(OpenPool::map),
    has_finished: |task| !TaskRef::from(task).state.is_alive(),
    is_on_this_thread: |task| TaskRef::from(task).home.if_local().is_some(),
    is_woken: |task| {
        let task = TaskRef::from(task);
        task.is_queued() || task.state.is_remote_queued()
    },
    wake: |task| TaskRef::from(task).wake(),
    is_polling_with: |waker| Local::polling_with(waker).is_some(),
    expire_deadlines: || {
        if let Some(executor) = Scheduler::current() {
            executor.expire_deadlines();
        }
    },
};
