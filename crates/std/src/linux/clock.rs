//! The two clocks, and sleeping.

use std::ffi::c_int;

use leveret_sim::native::is_in_program;
use libc::{clockid_t, timespec};

use crate::scheduling::{self, duration_of, now, timespec_of};

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    if let Some(now) = is_in_program().then(|| now(clock)).flatten() {
        // SAFETY: the caller gives a place for the time.
        unsafe { time.write(timespec_of(now)) };
        return 0;
    }
    let host = host!(clock_gettime: unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int);
    // SAFETY: the caller's promise.
    unsafe { host(clock, time) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_nanosleep(
    clock: clockid_t,
    flags: c_int,
    time: *const timespec,
    left: *mut timespec,
) -> c_int {
    if let Some(now) = is_in_program().then(|| now(clock)).flatten() {
        // SAFETY: the caller gives a time.
        let time = duration_of(unsafe { &*time });
        leveret::thread::sleep(match flags {
            libc::TIMER_ABSTIME => time.saturating_sub(now),
            _ => time,
        });
        return 0;
    }
    type Sleep = unsafe extern "C" fn(clockid_t, c_int, *const timespec, *mut timespec) -> c_int;
    let host = host!(clock_nanosleep: Sleep);
    // SAFETY: the caller's promise.
    unsafe { host(clock, flags, time, left) }
}

#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    if is_in_program() {
        scheduling::yield_now();
        return 0;
    }
    host!(sched_yield: extern "C" fn() -> c_int)()
}
