//! POSIX condition variables: a line of parked threads, first come, first woken.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;
use std::time::Duration;

use leveret::__private::Parker;
use leveret::time::Instant;
use libc::{clockid_t, pthread_cond_t, pthread_condattr_t, pthread_mutex_t, timespec};

use super::clock;
use super::lock::Lock;
use super::mutex::lock_in;
use crate::scheduling;

/// All zeros are one that nobody waits for, on the wall clock.
struct Condvar {
    line: Lock<Line>,
    is_monotonic: bool,
}

const _: () = assert!(
    size_of::<Condvar>() <= size_of::<pthread_cond_t>()
        && align_of::<Condvar>() <= align_of::<pthread_cond_t>()
        && size_of::<clockid_t>() <= size_of::<pthread_condattr_t>()
);

/// Lies on its thread's stack. That thread takes the line's lock before it leaves the frame.
struct Waiter {
    parker: Parker,
    is_notified: Cell<bool>,
    next: Cell<*const Waiter>,
}

struct Line {
    first: Cell<*const Waiter>,
}

impl Line {
    /// The link that points to `target`, which is null or in the line.
    fn link_to(&self, target: *const Waiter) -> &Cell<*const Waiter> {
        let mut link = &self.first;
        while link.get() != target {
            // SAFETY: a waiter outlives its stay in the line, and `target` is still to come.
            link = unsafe { &(*link.get()).next };
        }
        link
    }

    fn notify_first(&mut self) -> bool {
        // SAFETY: the waiter cannot return while the line is locked.
        let Some(waiter) = (unsafe { self.first.get().as_ref() }) else {
            return false;
        };
        self.first.set(waiter.next.get());
        waiter.is_notified.set(true);
        waiter.parker.unpark();
        true
    }
}

impl Condvar {
    /// # Safety
    ///
    /// It must be initialised, as zeros are, and outlive the reference.
    unsafe fn at<'a>(condvar: *mut pthread_cond_t) -> &'a Self {
        // SAFETY: the caller's promise, and the assertion above.
        unsafe { &*condvar.cast() }
    }

    /// # Safety
    ///
    /// The calling thread must hold `mutex`.
    unsafe fn wait(&self, mutex: *mut pthread_mutex_t, timeout: Option<Duration>) -> c_int {
        let waiter = Waiter {
            parker: Parker::new(),
            is_notified: Cell::new(false),
            next: Cell::new(ptr::null()),
        };
        let timer = timeout.map(|timeout| (Instant::now(), timeout));
        self.line
            .with(|line| line.link_to(ptr::null()).set(&waiter));
        // SAFETY: the caller's promise.
        let mutex = unsafe { lock_in(mutex) };
        // SAFETY: as above.
        unsafe { mutex.release() };

        let mut left = timeout;
        let outcome = loop {
            waiter.parker.park(left);
            left = timer.map(|(start, timeout)| timeout.saturating_sub(start.elapsed()));
            let outcome = self.line.with(|line| {
                if waiter.is_notified.get() {
                    return Some(0);
                }
                (left == Some(Duration::ZERO)).then(|| {
                    line.link_to(&waiter).set(waiter.next.get());
                    libc::ETIMEDOUT
                })
            });
            if let Some(outcome) = outcome {
                break outcome;
            }
        };
        mutex.acquire();
        outcome
    }

    fn time_until(&self, deadline: Duration) -> Duration {
        let (clock, margin) = match self.is_monotonic {
            true => (libc::CLOCK_MONOTONIC, Duration::ZERO),
            // It may have stepped since the caller read it, and a wait must not end early.
            false => (libc::CLOCK_REALTIME, clock::WALL_CLOCK_STEP),
        };
        let now = scheduling::now(clock).unwrap_or_default();
        deadline.saturating_add(margin).saturating_sub(now)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_init(
    condvar: *mut pthread_cond_t,
    options: *const pthread_condattr_t,
) -> c_int {
    // SAFETY: the caller gives null, or options that `pthread_condattr_init` has filled.
    let clock = unsafe { options.cast::<clockid_t>().as_ref() };
    let new = Condvar {
        line: Lock::new(Line {
            first: Cell::new(ptr::null()),
        }),
        is_monotonic: clock == Some(&libc::CLOCK_MONOTONIC),
    };
    // SAFETY: the caller gives a place for it.
    unsafe { condvar.cast::<Condvar>().write(new) };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_wait(
    condvar: *mut pthread_cond_t,
    mutex: *mut pthread_mutex_t,
) -> c_int {
    // SAFETY: the caller gives a condition variable, and a mutex that it holds.
    unsafe { Condvar::at(condvar).wait(mutex, None) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_timedwait(
    condvar: *mut pthread_cond_t,
    mutex: *mut pthread_mutex_t,
    deadline: *const timespec,
) -> c_int {
    // SAFETY: the caller gives a condition variable, a mutex that it holds, and a time.
    unsafe {
        let condvar = Condvar::at(condvar);
        let timeout = condvar.time_until(scheduling::duration_of(&*deadline));
        condvar.wait(mutex, Some(timeout))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_signal(condvar: *mut pthread_cond_t) -> c_int {
    // SAFETY: the caller gives a condition variable.
    unsafe { Condvar::at(condvar) }
        .line
        .with(Line::notify_first);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_broadcast(condvar: *mut pthread_cond_t) -> c_int {
    // SAFETY: the caller gives a condition variable.
    let condvar = unsafe { Condvar::at(condvar) };
    condvar.line.with(|line| while line.notify_first() {});
    0
}

/// A thread that was notified may destroy it at once, so this waits for the notifier to leave.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_destroy(condvar: *mut pthread_cond_t) -> c_int {
    // SAFETY: the caller gives a condition variable.
    unsafe { Condvar::at(condvar) }.line.with(|_| 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_condattr_init(options: *mut pthread_condattr_t) -> c_int {
    // SAFETY: the caller gives a place for options.
    unsafe { pthread_condattr_setclock(options, libc::CLOCK_REALTIME) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_condattr_setclock(
    options: *mut pthread_condattr_t,
    clock: clockid_t,
) -> c_int {
    // SAFETY: the caller gives options, in which a clock's id fits.
    unsafe { options.cast::<clockid_t>().write(clock) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_condattr_destroy(_: *mut pthread_condattr_t) -> c_int {
    0
}
