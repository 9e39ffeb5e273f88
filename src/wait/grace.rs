//! The time for which a future with a foreign waker keeps an offer that somebody else wants.

use core::ptr;
use core::task::{RawWaker, RawWakerVTable, Waker};
use core::time::Duration;

use super::deadlines::{Alarm, Status};
use super::queue::offers;
use super::timekeeper;
use crate::base::primitives::shared_static;
use crate::horizon::clock::Instant;

/// More than two frames, so that a loop that polls once a frame keeps its turn.
const PERIOD: Duration = Duration::from_millis(40);

struct Timer(Alarm);

// SAFETY: the alarm is touched only under the timekeeper's lock.
unsafe impl Sync for Timer {}

shared_static! {
    static TIMER: Timer = Timer(Alarm::new(Instant::from_ticks(0)));
}

static VTABLE: RawWakerVTable =
    RawWakerVTable::new(|data| RawWaker::new(data, &VTABLE), end, end, |_| ());

/// Has [`offers::end_grace`] called after one period, unless one is under way.
pub(crate) fn begin() {
    // loom has too few threads for the timekeeper, so its tests end the period themselves.
    if cfg!(leveret_loom) {
        return;
    }
    let deadline = Instant::now() + PERIOD;
    let (alarm, deadlines) = (&TIMER.0, timekeeper::deadlines());
    if alarm.status.get() == Status::Armed {
        return;
    }
    alarm.deadline.set(deadline);
    // SAFETY: the vtable's functions ignore the data, and run on any thread.
    let waker = unsafe { Waker::new(ptr::null(), &VTABLE) };
    alarm.waker.set(Some(waker));
    // SAFETY: it has a waker, is not armed, and is static.
    unsafe { timekeeper::keep_with(deadlines, alarm) };
}

fn end(_: *const ()) {
    let deadlines = timekeeper::deadlines();
    let was_evicted = TIMER.0.status.get() == Status::Unarmed;
    drop(deadlines);
    offers::end_grace(was_evicted);
}
