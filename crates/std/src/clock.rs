//! The two clocks, sleeping, and random bytes.

use std::ffi::{c_int, c_uint, c_void};
use std::time::Duration;

use leveret::time::Instant;
use libc::{clockid_t, timespec};

use crate::errno;

/// The wall clock counts whole milliseconds.
pub(crate) const WALL_CLOCK_STEP: Duration = Duration::from_millis(1);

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

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    let Some(now) = now(clock) else {
        return errno::fail(libc::EINVAL);
    };
    // SAFETY: the caller gives a place for the time.
    unsafe {
        (*time).tv_sec = now.as_secs() as _;
        (*time).tv_nsec = now.subsec_nanos() as _;
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nanosleep(duration: *const timespec, _left: *mut timespec) -> c_int {
    // SAFETY: the caller gives a duration.
    leveret::thread::sleep(duration_of(unsafe { &*duration }));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(start: *mut c_void, length: usize, _flags: c_uint) -> isize {
    if length == 0 {
        return 0;
    }
    // SAFETY: the caller gives a buffer of that length.
    match unsafe { leveret::__private::fill_uninitialised(start.cast(), length) } {
        Ok(()) => length as isize,
        Err(_) => errno::fail(libc::EIO) as isize,
    }
}
