//! The executor's answers to what the wait queues and the budget ask.

use core::task::Waker;

use super::{Local, Scheduler};
use crate::task::header::TaskRef;
use crate::wait::budget::Budget;
use crate::wait::queue::offers::Offers;
use crate::wait::tasks::{Task, TaskId};

impl Task for TaskId {
    #[inline(always)]
    fn polled_with(waker: &Waker) -> Option<Self> {
        TaskRef::polled_with(waker).map(Self::from)
    }

    fn budget_for(waker: &Waker) -> Option<&'static Budget> {
        Local::polling_with(waker).map(|executor| &executor.0.budget)
    }

    fn has_executor_on_this_thread() -> bool {
        Scheduler::current().is_some()
    }

    fn expire_deadlines() {
        if let Some(executor) = Scheduler::current() {
            executor.expire_deadlines();
        }
    }

    #[inline(always)]
    fn wake(self) {
        TaskRef::from(self).wake();
    }

    #[inline(always)]
    unsafe fn wake_on_this_thread(self) {
        let task = TaskRef::from(self);
        task.note_wake();
        // SAFETY: the caller's promise.
        unsafe { task.home.assume_local() }.schedule(task);
    }

    #[inline]
    fn has_finished(self) -> bool {
        !TaskRef::from(self).state.is_alive()
    }

    fn has_been_polled(self) -> bool {
        let task = TaskRef::from(self);
        self.is_on_this_thread() && !task.is_queued() && !task.state.is_remote_queued()
    }

    #[inline(always)]
    fn noted_offers(self) -> Option<&'static Offers> {
        let executor = TaskRef::from(self).home.if_local()?;
        Some(&executor.0.noted_offers)
    }
}

impl TaskRef {
    /// The task that is being polled, if `waker` is its waker.
    #[inline(always)]
    pub(crate) fn polled_with(waker: &Waker) -> Option<Self> {
        #[cold]
        #[inline(never)]
        fn on_another_executor(waker: &Waker) -> Option<TaskRef> {
            Scheduler::second()
                .current
                .if_it_holds(waker)
                .or_else(|| on_this_thread(waker))
        }

        #[inline(never)]
        fn on_this_thread(waker: &Waker) -> Option<TaskRef> {
            Local::polling_with(waker)?.current_task()
        }

        Self::on_first_executor(waker).or_else(|| on_another_executor(waker))
    }

    /// As [`polled_with`](Self::polled_with), but it finds only what one comparison can.
    #[inline(always)]
    pub(crate) fn on_first_executor(waker: &Waker) -> Option<Self> {
        Scheduler::first().current.if_it_holds(waker)
    }
}
