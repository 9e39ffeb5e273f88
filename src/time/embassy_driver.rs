//! The `embassy-time` driver, on the timekeeper's thread.
//!
//! That interface hands over a bare waker, with nowhere to keep it, so the alarms are a table
//! here: one for each waker. Past its capacity, wakers are woken early, and so polled again and
//! again until there is room; no timer ends early or is lost.

use core::task::Waker;

use embassy_time_driver::{Driver, TICK_HZ, time_driver_impl};

use super::{Instant, TICKS_PER_SECOND, keeper};
use crate::config::EMBASSY_TIMERS;
use crate::executor::deadlines::{Alarm, Status};
use crate::task::wait_list::refresh_waker;

time_driver_impl!(static DRIVER: Alarms = Alarms([const { Alarm::new(Instant::from_ticks(0)) }; _]));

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

impl Driver for Alarms {
    fn now(&self) -> u64 {
        to_embassy(Instant::now())
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        let (deadline, deadlines) = (from_embassy(at), keeper::deadlines());
        let is_armed = |alarm: &Alarm| alarm.status.get() == Status::Armed;
        let own = self.0.iter().find(|alarm| is_for(alarm, waker));
        if own.is_some_and(|alarm| alarm.deadline.get() <= deadline) {
            // Its task asks again when it is woken.
            return;
        }
        let free = || self.0.iter().find(|alarm| !is_armed(alarm));
        let Some(alarm) = own.or_else(free) else {
            drop(deadlines);
            return waker.wake_by_ref();
        };
        // A free alarm has no waker, and an own one keeps its.
        let _ = refresh_waker(&alarm.waker, waker);
        if is_armed(alarm) {
            // SAFETY: these alarms are armed in no other heap.
            unsafe { deadlines.disarm(alarm) };
        }
        alarm.deadline.set(deadline);
        // SAFETY: it has a waker, is not armed, and is static.
        unsafe { keeper::keep_with(deadlines, alarm) };
    }
}
