//! The `embassy-time` driver, on the timekeeper's thread.
//!
//! That interface hands over a bare waker, with nowhere to keep it, and does not say when a timer
//! is dropped. So there is one alarm for each waker, at its nearest deadline. A Leveret task has
//! that in its slot. Other wakers share a table; when it is full, one of them is woken early to make
//! room, and asks again if it still waits.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use core::task::Waker;

use embassy_time_driver::{Driver, TICK_HZ, time_driver_impl};

use super::{Instant, TICKS_PER_SECOND};
use crate::base::settings::EMBASSY_TIMERS;
use crate::print::{Tone, print_in};
use crate::task::slots::OpenPool;
use crate::wait::deadlines::{Alarm, Status};
use crate::wait::queue::refresh_waker;
use crate::wait::{pace, timekeeper};

time_driver_impl!(static DRIVER: Alarms = Alarms([const { Alarm::new(Instant::from_ticks(0)) }; _]));

/// Those of the wakers that are not a Leveret task's.
struct Alarms([Alarm; EMBASSY_TIMERS]);

// SAFETY: the alarms are touched only under the timekeeper's lock.
unsafe impl Sync for Alarms {}
// SAFETY: as above.
unsafe impl Send for Alarms {}

/// Rounds down, so that the clock is never ahead.
fn to_embassy(instant: Instant) -> u64 {
    let (seconds, rest) = (
        instant.ticks() / TICKS_PER_SECOND,
        instant.ticks() % TICKS_PER_SECOND,
    );
    seconds
        .saturating_mul(TICK_HZ)
        .saturating_add(rest * TICK_HZ / TICKS_PER_SECOND)
}

/// Rounds up, so that no wake comes early.
fn from_embassy(ticks: u64) -> Instant {
    let whole = (ticks / TICK_HZ).saturating_mul(TICKS_PER_SECOND);
    Instant::from_ticks(
        whole.saturating_add((ticks % TICK_HZ * TICKS_PER_SECOND).div_ceil(TICK_HZ)),
    )
}

fn is_for(alarm: &Alarm, waker: &Waker) -> bool {
    let stored = alarm.waker.take();
    let is_same = stored
        .as_ref()
        .is_some_and(|stored| stored.will_wake(waker));
    alarm.waker.set(stored);
    is_same
}

fn is_armed(alarm: &Alarm) -> bool {
    alarm.status.get() == Status::Armed
}

impl Alarms {
    /// The alarm that has `waker`, or a free one, or one to take away. Only under the lock.
    fn choose_for(&self, waker: &Waker) -> &Alarm {
        // Taking them in turn reaches every timer that was dropped.
        static TAKEN_AWAY: AtomicUsize = AtomicUsize::new(0);
        let own = self.0.iter().find(|alarm| is_for(alarm, waker));
        own.or_else(|| self.0.iter().find(|alarm| !is_armed(alarm)))
            .unwrap_or_else(|| &self.0[TAKEN_AWAY.fetch_add(1, Relaxed) % EMBASSY_TIMERS])
    }
}

impl Driver for Alarms {
    fn now(&self) -> u64 {
        to_embassy(Instant::now())
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        let (deadline, task) = (from_embassy(at), OpenPool::task_of(waker));
        let deadlines = timekeeper::deadlines();
        let alarm = match task {
            Some(task) => &task.header().embassy_alarm,
            None => self.choose_for(waker),
        };
        if is_for(alarm, waker) && alarm.deadline.get() <= deadline {
            // Its task asks again when it is woken.
            return;
        }
        let displaced = refresh_waker(&alarm.waker, waker);
        if is_armed(alarm) {
            // SAFETY: these alarms are armed in no other heap.
            unsafe { deadlines.disarm(alarm) };
        }
        alarm.deadline.set(deadline);
        // SAFETY: it has a waker, is not armed, and is static.
        unsafe { timekeeper::keep_with(deadlines, alarm) };
        if let Some(displaced) = displaced {
            wake_early(displaced);
        }
    }
}

#[cold]
fn wake_early(waker: Waker) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if pace::before_early_wake() && !HAS_WARNED.swap(true, Relaxed) {
        let advice = "embassy-time has more wakers of other executors than LEVERET_EMBASSY_TIMERS, \
                      which slows their threads";
        print_in(Tone::Warning, format_args!("{advice}"));
    }
    waker.wake();
}
