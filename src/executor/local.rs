//! An executor as its own thread sees it, where queueing a task needs no barrier.

use core::marker::PhantomData;
use core::ptr;
use core::task::Waker;

use super::deadlines::Deadlines;
use super::{Scheduler, SchedulerId};
use crate::primitives::Ordering::Relaxed;
use crate::primitives::{AtomicPtr, shared_static};
use crate::task::budget::Budget;
use crate::task::header::TaskRef;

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
        self.0.clock_interval.set(polls.max(1));
        self.0
            .countdown
            .set(self.0.countdown.get().clamp(1, polls.max(1)));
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
        fn after_the_mail(task: TaskRef, executor: Local) {
            executor.take_mail();
            executor.0.ready.push(task);
        }

        // Each branch ends the function, so that a wake needs no stack frame.
        if self.0.inbox.has_mail() {
            after_the_mail(task, self);
        } else {
            self.0.ready.push(task);
        }
    }

    /// Makes a new task this executor's, and queues it.
    #[inline]
    pub(crate) fn adopt(self, task: TaskRef) {
        self.collect_mail();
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
    pub(crate) fn collect_mail(self) {
        if self.0.inbox.has_mail() {
            core::hint::cold_path();
            self.take_mail();
        }
    }

    #[inline(never)]
    fn take_mail(self) {
        self.0.inbox.collect(|task| {
            task.home.set(self.0);
            self.0.ready.push(task);
        });
    }
}
