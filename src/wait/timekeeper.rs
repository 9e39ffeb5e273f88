//! The thread that keeps the deadlines of wakers that no Leveret executor owns.
//!
//! It is started on first use. Those wakers run on it, so they must not block.

use super::deadlines::{Alarm, Deadlines, Status};
use super::lock::{Guard, Lock};
use super::pace;
use super::parker::Parker;
use crate::base::primitives::shared_static;
use crate::base::settings::TIMEKEEPER_STACK;
use crate::base::shutdown::{Part, Rank, StuckThread};
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::thread::{Builder, Daemon, Priority, set_stack};

static PART: Part = Part::new(Rank::Timers, stop);

shared_static! {
    static DEADLINES: Lock<Deadlines> = Lock::new(Deadlines::new());
    static PARKER: Parker = Parker::new();
    static THREAD: Daemon = Daemon::new();
}
set_stack!(static STACK: TIMEKEEPER_STACK);

/// Has the alarm's waker woken at its deadline.
///
/// # Safety
///
/// `alarm` must have a waker and not be armed. Until [`withdraw`] it must not be touched, but to
/// read its deadline.
pub(crate) unsafe fn keep(alarm: &Alarm) {
    // SAFETY: the caller's promise.
    unsafe { keep_with(deadlines(), alarm) };
}

#[inline(never)]
pub(crate) fn deadlines() -> Guard<'static, Deadlines> {
    DEADLINES.lock()
}

/// As [`keep`], for a caller that has the lock. Under that lock it may touch the alarm again.
pub(crate) unsafe fn keep_with(deadlines: Guard<'static, Deadlines>, alarm: &Alarm) {
    let is_nearest = deadlines
        .nearest()
        .is_none_or(|nearest| alarm.deadline.get() < nearest);
    // SAFETY: the caller's promise.
    unsafe { deadlines.arm(alarm) };
    drop(deadlines);

    let settings = Builder::new()
        .name("leveret timekeeper")
        .priority(Priority::WAITING);
    PART.join();
    let has_started = THREAD.start_with(settings, &STACK, || Ok(run)).is_ok();
    if !has_started || THREAD.is_overdue() && !STACK.is_current() {
        // A sleep cannot fail, so with no thread to serve it, it is polled until its time has come.
        pace::before_early_wake();
        wake_due(Instant::from_ticks(u64::MAX), Status::Unarmed);
    } else if is_nearest {
        PARKER.unpark();
    }
}

/// Takes an alarm back.
///
/// # Safety
///
/// `alarm` must have been given to [`keep`], and to nobody since.
pub(crate) unsafe fn withdraw(alarm: &Alarm) {
    let deadlines = deadlines();
    if alarm.status.get() == Status::Armed {
        // SAFETY: it is armed in this heap.
        unsafe { deadlines.disarm(alarm) };
    }
}

/// Ends the thread. Sleeps that are left are woken, and start it again when they are polled.
fn stop() -> Result<(), StuckThread> {
    let outcome = THREAD.stop(|| PARKER.unpark());
    wake_due(Instant::from_ticks(u64::MAX), Status::Unarmed);
    outcome
}

// Inlined into the start of a thread, it would not be optimised for size.
#[inline(never)]
fn run() {
    while !THREAD.is_stopping() {
        STACK.check();
        let now = Instant::now();
        let nearest = deadlines().nearest();
        match nearest {
            Some(nearest) if nearest <= now => wake_due(now, Status::Expired),
            Some(nearest) => PARKER.park(KernelTimeout::between(now, nearest)),
            None => PARKER.park(KernelTimeout::FOREVER),
        }
    }
}

#[inline(never)]
fn wake_due(now: Instant, status: Status) {
    loop {
        let Some(waker) = deadlines().pop_due(now, status) else {
            return;
        };
        waker.wake();
    }
}
