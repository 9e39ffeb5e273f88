//! An executor's state. It is static, so that a waker can never outlive it.

use core::marker::PhantomData;
use core::ptr;
use core::task::Waker;

use super::deadlines::Deadlines;
use super::inbox::Inbox;
use super::run_queue::RunQueue;
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::horizon::lock::{Guard, Lock};
use crate::horizon::seam::thread_key;
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicBool, AtomicU32, Cell, array_of, const_fn, shared_static};
use crate::task::header::TaskRef;
use crate::task::slots::OpenPool;
use crate::thread::{self, StackInfo};
use crate::{Error, ErrorKind, Result};

/// One for each kernel semaphore that a process may have.
pub(super) const MOST_EXECUTORS: usize = if cfg!(leveret_loom) { 2 } else { 8 };

const DEFAULT_CLOCK_INTERVAL: u32 = 16;

shared_static! {
    static SCHEDULERS: [Scheduler; MOST_EXECUTORS] = array_of!(Scheduler::new());
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SchedulerId(u8);

impl SchedulerId {
    #[inline]
    pub(crate) fn from_index(index: usize) -> Self {
        Self(index as u8)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        usize::from(self.0) % MOST_EXECUTORS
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
    id: Cell<SchedulerId>,
    stopping: Cell<bool>,
    ready: RunQueue,
    deadlines: Deadlines,
    /// The task that is being polled, or was last while tasks are being run.
    current: Cell<Option<TaskRef>>,
    clock_interval: Cell<u32>,
    polls_until_clock: Cell<u32>,
    stack: Cell<Option<&'static StackInfo>>,
}

// SAFETY: the cells are used only by the thread that the scheduler is bound to, and `claimed`
// orders one such thread before the next.
unsafe impl Sync for Scheduler {}

impl Scheduler {
    const_fn! {
        const fn new() -> Self {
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
                current: Cell::new(None),
                clock_interval: Cell::new(0),
                polls_until_clock: Cell::new(0),
                stack: Cell::new(None),
            }
        }
    }

    /// The calling thread's executor.
    pub(crate) fn current() -> Option<Local> {
        SCHEDULERS.iter().find_map(Self::if_local)
    }

    #[inline]
    pub(crate) fn if_local(&'static self) -> Option<Local> {
        // Only this thread ever writes its own key here, so no ordering is needed.
        (self.thread.load(Relaxed) == thread_key().0).then_some(Local(self, PhantomData))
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
        let id = SchedulerId::from_index(SCHEDULERS.iter().position(take).ok_or(full)?);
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
        scheduler.stopping.set(false);
        scheduler.stack.set(thread::current_stack());
        scheduler.thread.store(thread_key().0, Relaxed);
        let local = Local(scheduler, PhantomData);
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

/// The calling thread's own scheduler. It is not kept across user code that could stop it.
#[derive(Clone, Copy)]
pub(crate) struct Local(&'static Scheduler, PhantomData<*const ()>);

impl Local {
    #[inline]
    pub(crate) fn id(self) -> SchedulerId {
        self.0.id.get()
    }

    pub(super) fn is_stopping(self) -> bool {
        self.0.stopping.get()
    }

    pub(crate) fn deadlines(self) -> &'static Deadlines {
        &self.0.deadlines
    }

    pub(super) fn set_clock_interval(self, polls: u32) {
        self.0.clock_interval.set(polls.max(1));
        self.0.polls_until_clock.set(polls.max(1));
    }

    /// The task that is being polled or dropped.
    pub(crate) fn current_task(self) -> Option<TaskRef> {
        self.0.current.get()
    }

    /// Whether `waker` is that of the task that this executor is polling.
    pub(crate) fn is_polling_with(self, waker: &Waker) -> bool {
        self.0.current.get().is_some_and(|task| {
            task.waker.will_wake(waker) && ptr::eq(task.home.load(Relaxed), self.0)
        })
    }

    /// Queues one of this executor's tasks.
    #[inline]
    pub(crate) fn schedule(self, task: TaskRef) {
        // Wakes from other threads came first.
        self.collect_mail();
        self.0.ready.push(task);
    }

    /// Makes a task this executor's, and queues it.
    #[inline]
    pub(crate) fn adopt(self, task: TaskRef) {
        task.home.store(ptr::from_ref(self.0).cast_mut(), Relaxed);
        self.schedule(task);
    }

    /// Undoes [`adopt`](Self::adopt).
    #[inline]
    pub(crate) fn disown(self, task: TaskRef) {
        task.home.store(ptr::null_mut(), Relaxed);
        self.0.ready.remove(task);
    }

    #[inline]
    pub(crate) fn collect_mail(self) {
        #[inline(never)]
        fn collect(scheduler: &'static Scheduler) {
            scheduler.inbox.collect(|task| {
                task.home
                    .store(ptr::from_ref(scheduler).cast_mut(), Relaxed);
                scheduler.ready.push(task);
            });
        }

        if self.0.inbox.has_mail() {
            core::hint::cold_path();
            collect(self.0);
        }
    }

    /// Takes the first ready task one step further, and says which it was.
    ///
    /// # Safety
    ///
    /// No step of this executor may be under way. The same holds for all that follows.
    #[inline]
    unsafe fn run_one(self) -> Option<TaskRef> {
        self.collect_mail();
        let task = self.0.ready.pop()?;
        self.0.current.set(Some(task));
        // SAFETY: the task is this executor's, and was just taken from its queue.
        unsafe { task.step.get()(task, self) };
        Some(task)
    }

    /// Runs until `task`, whose handle the caller holds, has finished.
    pub(super) unsafe fn run_to_end_of(self, task: TaskRef) {
        let running = Running(self);
        while !task.state.is_finished() {
            // SAFETY: the caller's promise.
            if unsafe { self.run_one() }.is_none() {
                self.idle();
                continue;
            }
            let polls_left = self.0.polls_until_clock.get() - 1;
            self.0.polls_until_clock.set(polls_left);
            if polls_left == 0 {
                self.wake_sleepers();
            }
        }
        running.end();
    }

    pub(super) unsafe fn run_until(self, limit: Instant) {
        let running = Running(self);
        loop {
            let now = Instant::now();
            if now >= limit {
                break;
            }
            self.0.deadlines.expire(now);
            // SAFETY: the caller's promise.
            if unsafe { self.run_one() }.is_none() {
                let nearest = self.0.deadlines.nearest().unwrap_or(limit).min(limit);
                self.park(KernelTimeout::between(now, nearest));
            }
        }
        running.end();
    }

    /// Runs the tasks that are ready now, once each, and says how many they were.
    pub(super) unsafe fn run_ready(self) -> usize {
        let running = Running(self);
        self.collect_mail();
        self.wake_sleepers();
        let mut polls = 0;
        if let Some(last) = self.0.ready.last() {
            polls = 1;
            // SAFETY: the caller's promise.
            while unsafe { self.run_one() }.is_some_and(|task| task != last) {
                polls += 1;
            }
        }
        self.check_stack();
        running.end();
        polls
    }

    #[inline(never)]
    fn wake_sleepers(self) {
        self.0.polls_until_clock.set(self.0.clock_interval.get());
        if self.0.deadlines.nearest().is_some() {
            self.0.deadlines.expire(Instant::now());
        }
    }

    #[inline(never)]
    fn idle(self) {
        self.0.polls_until_clock.set(self.0.clock_interval.get());
        let Some(nearest) = self.0.deadlines.nearest() else {
            return self.park(KernelTimeout::FOREVER);
        };
        // Only the clock ends a sleep: a wait that returns early comes back here.
        let now = Instant::now();
        if nearest <= now {
            self.0.deadlines.expire(now);
        } else {
            self.park(KernelTimeout::between(now, nearest));
        }
    }

    fn park(self, timeout: KernelTimeout) {
        self.check_stack();
        self.0.inbox.park(timeout);
    }

    fn check_stack(self) {
        if let Some(stack) = self.0.stack.get() {
            stack.check();
        }
    }

    /// Drops every task and gives the scheduler back. `self` is not used afterwards.
    pub(super) unsafe fn stop(self) {
        let running = Running(self);
        self.0.stopping.set(true);
        let admission = self.0.admission.lock();
        let generation = self.0.generation.fetch_add(1, Relaxed) + 1;
        drop(admission);

        while self.abort_all() {
            // SAFETY: the caller's promise.
            if unsafe { self.run_one() }.is_none() {
                // The tasks that are left are on their way to the inbox.
                self.park(KernelTimeout::FOREVER);
            }
            // SAFETY: the caller's promise.
            while unsafe { self.run_one() }.is_some() {}
        }
        self.0.deadlines.evict_all();
        running.end();
        self.0.inbox.close();
        self.0.thread.store(0, Relaxed);
        // Retired before its generations could repeat, which would revive a stale spawner.
        self.0.claimed.store(generation == u32::MAX, Release);
    }

    /// Says whether there was a task to abort.
    fn abort_all(self) -> bool {
        let mut found = false;
        for task in OpenPool::all().flat_map(OpenPool::tasks) {
            // Only this thread finishes its tasks, so the slot cannot change hands meanwhile.
            if task.state.is_unfinished_on(self.id()) {
                task.abort();
                found = true;
            }
        }
        found
    }
}

/// Ends the program if a task's panic unwinds, since it would leave borrowed futures in slots.
struct Running(Local);

impl Running {
    fn end(self) {
        self.0.0.current.set(None);
        core::mem::forget(self);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        panic!("a task panicked, which ends the program");
    }
}
