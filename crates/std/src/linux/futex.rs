//! The futex, on which all locks and channels of `std` sleep, and those of `parking_lot` too.

use std::ffi::{c_int, c_long};
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use leveret::__private::Parker;
use leveret_sim::native::{as_model, is_in_program};
use libc::timespec;

use crate::scheduling::{duration_of, now};

/// First come, first woken.
static WAITERS: Mutex<Vec<Waiter>> = Mutex::new(Vec::new());

struct Waiter {
    address: usize,
    parker: Arc<Parker>,
}

/// As the model, so that the list takes nothing from the program's heap, and its lock is the host's.
fn with_waiters<T>(work: impl FnOnce(&mut Vec<Waiter>) -> T) -> T {
    as_model(|| work(&mut WAITERS.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// It may return for no reason, as Linux's may.
fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) -> Result<(), c_int> {
    let address = word.as_ptr().addr();
    let parker = with_waiters(|waiters| {
        (word.load(Relaxed) == expected).then(|| {
            let parker = Arc::new(Parker::new());
            let kept = Arc::clone(&parker);
            waiters.push(Waiter { address, parker });
            kept
        })
    });
    let parker = parker.ok_or(libc::EAGAIN)?;
    let start = leveret::time::Instant::now();
    parker.park(timeout);

    let is_ours = |waiter: &mut Waiter| Arc::ptr_eq(&waiter.parker, &parker);
    let was_woken = with_waiters(|waiters| waiters.extract_if(.., is_ours).count() == 0);
    match !was_woken && timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
        true => Err(libc::ETIMEDOUT),
        false => Ok(()),
    }
}

fn wake(address: usize, most: usize) -> usize {
    let waits_here = |waiter: &mut Waiter| waiter.address == address;
    let woken: Vec<_> = with_waiters(|all| all.extract_if(.., waits_here).take(most).collect());
    for waiter in &woken {
        waiter.parker.unpark();
    }
    woken.len()
}

type Syscall = unsafe extern "C" fn(c_long, ...) -> c_long;

/// C declares it variadic. Linux passes such arguments as it does these, and unused ones do no harm.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    address: usize,
    operation: usize,
    value: usize,
    time: usize,
    fifth: usize,
    sixth: usize,
) -> c_long {
    let host = host!(syscall: Syscall);
    // SAFETY: the caller's promise.
    let pass_on = || unsafe { host(number, address, operation, value, time, fifth, sixth) };
    if number != libc::SYS_futex || !is_in_program() {
        return pass_on();
    }
    // SAFETY: the caller of a wait gives null or a time.
    let time = || unsafe { ptr::with_exposed_provenance::<timespec>(time).as_ref() };
    let timeout = match operation as c_int & !libc::FUTEX_PRIVATE_FLAG {
        libc::FUTEX_WAIT => time().map(duration_of),
        libc::FUTEX_WAIT_BITSET => time().map(time_until),
        // A thread may be waiting in the host too, as for the heap's lock.
        libc::FUTEX_WAKE => return pass_on() + wake(address, value as u32 as usize) as c_long,
        _ => return pass_on(),
    };
    // SAFETY: the caller of a wait gives an aligned word, which outlives the call.
    let word = unsafe { AtomicU32::from_ptr(ptr::with_exposed_provenance_mut(address)) };
    let Err(code) = wait(word, value as u32, timeout) else {
        return 0;
    };
    // SAFETY: it is this thread's `errno`.
    unsafe { libc::__errno_location().write(code) };
    -1
}

fn time_until(deadline: &timespec) -> Duration {
    duration_of(deadline).saturating_sub(now(libc::CLOCK_MONOTONIC).unwrap_or_default())
}
