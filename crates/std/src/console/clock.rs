//! The two clocks, sleeping, and random bytes.

use std::ffi::{c_int, c_uint, c_void};
use std::time::Duration;

use libc::{clockid_t, timespec};

use super::errno;
use crate::scheduling::{duration_of, now, timespec_of};

/// The wall clock counts whole milliseconds.
pub(super) const WALL_CLOCK_STEP: Duration = Duration::from_millis(1);

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    let Some(now) = now(clock) else {
        return errno::fail(libc::EINVAL);
    };
    // SAFETY: the caller gives a place for the time.
    unsafe { time.write(timespec_of(now)) };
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
