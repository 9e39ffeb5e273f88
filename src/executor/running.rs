//! The loops that run an executor's tasks.
//!
//! # Safety
//!
//! Each `unsafe fn` here needs that no step of this executor is under way.

use super::Local;
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::horizon::notes;
use crate::horizon::probes::probe;
use crate::task::header::TaskRef;
use crate::task::slots::OpenPool;
use crate::wait::budget::Allowance;

impl Local {
    #[inline]
    fn allowance(self) -> Allowance {
        // SAFETY: binding the scheduler to this thread opened its budget.
        unsafe { self.0.budget.allowance() }
    }

    /// Takes the first queued task one step further, and says which it was.
    #[inline]
    unsafe fn run_one(self, allowance: Allowance) -> Option<TaskRef> {
        let task = self.0.ready.pop()?;
        self.0.current.set(Some(task));
        allowance.grant();
        notes::dispatch!(Executor);
        probe!(PollBegins, task.as_ptr());
        // SAFETY: the task is this executor's, and was just taken from its queue.
        unsafe { task.step.get()(task) };
        probe!(PollEnds);
        Some(task)
    }

    /// Runs until `root`, whose handle the caller holds, has finished.
    pub(super) unsafe fn run_to_end_of(self, root: TaskRef) {
        let running = Running(self);
        self.0.root.set(Some(root));
        while !root.state.is_finished() {
            // SAFETY: the caller's promise.
            unsafe { self.run_batch() };
        }
        self.0.root.set(None);
        running.end();
    }

    /// Runs until the countdown ends, or the queue is empty and the executor has idled.
    ///
    /// It need not look at the remote queue: queueing a task does that, and so does idling.
    #[inline]
    unsafe fn run_batch(self) {
        let allowance = self.allowance();
        // SAFETY: the caller's promise.
        while unsafe { self.run_one(allowance) }.is_some() {
            let polls_left = self.0.countdown.get() - 1;
            self.0.countdown.set(polls_left);
            if polls_left == 0 {
                return self.look_around();
            }
        }
        self.idle();
    }

    pub(super) unsafe fn run_until(self, limit: Instant) {
        let running = Running(self);
        loop {
            let now = Instant::now();
            if now >= limit {
                break;
            }
            self.0.deadlines.expire(now);
            self.review_offers();
            // SAFETY: the caller's promise.
            if unsafe { self.run_one(self.allowance()) }.is_none() {
                let nearest = self.0.deadlines.nearest().unwrap_or(limit).min(limit);
                self.park(KernelTimeout::between(now, nearest));
            }
        }
        running.end();
    }

    /// Runs the tasks that are ready now, once each, and says how many they were.
    #[inline(always)]
    pub(super) unsafe fn run_ready(self) -> usize {
        let running = Running(self);
        self.collect_remote_wakes();
        self.expire_deadlines();
        // Otherwise the run's end begins the review.
        if self.0.ready.is_empty() {
            self.review_offers();
        }
        let mut polls = 0;
        if let Some(last) = self.0.ready.mark() {
            polls = 1;
            let allowance = self.allowance();
            // SAFETY: the caller's promise.
            while unsafe { self.run_one(allowance) }.is_some_and(|task| !last.is_at(task)) {
                polls += 1;
            }
        }
        self.check_stack();
        running.end();
        polls
    }

    /// What a busy executor does now and then.
    #[inline]
    fn look_around(self) {
        if self.0.deadlines.nearest().is_some() {
            let now = Instant::now();
            let interval = self.0.clock_interval.after_reading(now);
            self.0.countdown.set(interval);
            self.0.deadlines.expire(now);
        } else {
            let interval = self.0.clock_interval.without_reading();
            self.0.countdown.set(interval);
        }
        self.review_offers();
    }

    /// Wakes the sleeps that are due. It reads the clock only if there is a sleep.
    #[inline]
    pub(crate) fn expire_deadlines(self) {
        if self.0.deadlines.nearest().is_some() {
            self.0.deadlines.expire(Instant::now());
        }
    }

    #[inline(never)]
    fn idle(self) {
        // The countdown runs on, so that a stream of remote wakes cannot keep it from the clock.
        if self.0.remote.has_tasks() {
            return self.collect_remote_wakes();
        }
        self.review_offers();
        if !self.0.ready.is_empty() {
            return;
        }
        self.0.countdown.set(self.0.clock_interval.afresh());
        let mut timeout = KernelTimeout::FOREVER;
        if let Some(nearest) = self.0.deadlines.nearest() {
            // Only the clock ends a sleep: a wait that returns early comes back here.
            let now = Instant::now();
            if nearest <= now {
                return self.0.deadlines.expire(now);
            }
            timeout = KernelTimeout::between(now, nearest);
        }
        self.park(timeout);
    }

    fn park(self, timeout: KernelTimeout) {
        self.check_stack();
        self.0.remote.park(timeout);
        self.collect_remote_wakes();
    }

    fn check_stack(self) {
        if let Some(stack) = self.0.stack.get() {
            stack.check();
        }
    }

    /// Drops every task and gives the scheduler back. `self` is not used afterwards.
    #[cold]
    pub(super) unsafe fn stop(self) {
        let running = Running(self);
        self.0.stopping.set(true);
        let tenure = self.tenure();
        self.0.refuse_spawns();
        OpenPool::all().for_each(|pool| pool.slots.disown(tenure));
        while self.abort_all() {
            let mut has_run = false;
            // SAFETY: the caller's promise.
            while unsafe { self.run_one(self.allowance()) }.is_some() {
                has_run = true;
            }
            if !has_run {
                // The tasks that are left are on their way to the remote queue.
                self.park(KernelTimeout::FOREVER);
            }
        }
        self.0.deadlines.evict_all();
        running.end();
        self.0.unbind();
    }

    /// Says whether there was a task to abort.
    fn abort_all(self) -> bool {
        let mut found = false;
        for pool in OpenPool::all() {
            // Only this thread finishes its tasks, so the slot cannot change hands meanwhile.
            for task in pool
                .tasks()
                .filter(|task| task.state.is_unfinished_on(self.id()))
            {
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
    #[inline]
    fn end(self) {
        self.0.hand_in_offers();
        let scheduler = core::mem::ManuallyDrop::new(self).0.0;
        scheduler.current.set(None);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        panic!("a task panicked, which ends the program");
    }
}
