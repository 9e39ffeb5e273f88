//! How `std`'s threads run and tell the time, on the console and on the model alike.

use std::time::Duration;

use leveret::thread::{Builder, Priority};
use leveret::time::Instant;
use libc::{clockid_t, timespec};

/// Horizon has no time slices, so at the main thread's priority a busy thread would stop the tasks.
pub(crate) const BUILDER: Builder = Builder::new().priority(Priority::LOW);

/// All stacks share so many addresses.
pub(crate) const MOST_STACK_BYTES: usize = 64 << 20;

/// A true yield gives way only to equals, so a loop that waits for a lower thread would never end.
pub(crate) fn yield_now() {
    leveret::thread::sleep(Duration::from_micros(100));
}

pub(crate) fn now(clock: clockid_t) -> Option<Duration> {
    match clock {
        libc::CLOCK_MONOTONIC => Some(Instant::now().duration_since(Instant::from_ticks(0))),
        libc::CLOCK_REALTIME => {
            let millis = leveret::system::now().timestamp_millis();
            Some(Duration::from_millis(millis.max(0) as u64))
        }
        _ => None,
    }
}

pub(crate) fn duration_of(time: &timespec) -> Duration {
    Duration::new(time.tv_sec.max(0) as u64, time.tv_nsec as u32)
}

pub(crate) fn timespec_of(duration: Duration) -> timespec {
    timespec {
        tv_sec: duration.as_secs() as _,
        tv_nsec: duration.subsec_nanos() as _,
    }
}
