//! `std::thread`, on Leveret's threads and guarded stacks.

use std::ffi::{c_int, c_long, c_void};
use std::ptr;

use leveret::ErrorKind;
use leveret::thread::JoinHandle;
use libc::{pthread_attr_t, pthread_t};

use super::errno;
use super::keys::ThreadState;
use super::lock::Lock;
use super::runtime::SizedStack;
use crate::scheduling::{self, BUILDER, MOST_STACK_BYTES};

const PAGE_BYTES: usize = 4096;
/// Enough to print, and to start the report of a panic.
const LEAST_STACK_BYTES: usize = 16 * 1024;

/// A stack keeps its memory, so later threads use it again. Sorted by size.
static STACKS: Lock<Vec<(usize, &'static SizedStack)>> = Lock::new(Vec::new());

type Entry = extern "C" fn(*mut c_void) -> *mut c_void;

fn spawn(stack_bytes: usize, entry: Entry, argument: usize) -> leveret::Result<JoinHandle<()>> {
    let body = move || {
        ThreadState::with(|state| state.is_spawned_by_std.set(true));
        entry(ptr::with_exposed_provenance_mut(argument));
    };
    STACKS.with(|stacks| {
        let first_to_fit = stacks.partition_point(|&(bytes, _)| bytes < stack_bytes);
        for &(bytes, stack) in &stacks[first_to_fit..] {
            match stack.spawn(BUILDER, body).map_err(leveret::Error::from) {
                // A larger one may never have got its memory.
                Err(error) if error.kind() == ErrorKind::InUse || bytes > stack_bytes => {}
                outcome => return outcome,
            }
        }
        let stack: &'static _ = Box::leak(Box::new(SizedStack::new(stack_bytes)));
        // After those of its size, so that ended threads on them are reaped first.
        let place = stacks.partition_point(|&(bytes, _)| bytes <= stack_bytes);
        stacks.insert(place, (stack_bytes, stack));
        Ok(stack.spawn(BUILDER, body)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    options: *const pthread_attr_t,
    entry: Entry,
    argument: *mut c_void,
) -> c_int {
    let asked = match options.is_null() {
        true => SizedStack::DEFAULT_BYTES,
        // SAFETY: `pthread_attr_init` has filled them.
        false => unsafe { options.cast::<usize>().read_unaligned() },
    };
    if asked >= MOST_STACK_BYTES {
        return libc::ENOMEM;
    }
    let stack_bytes = asked.max(LEAST_STACK_BYTES).next_multiple_of(PAGE_BYTES);
    match spawn(stack_bytes, entry, argument.expose_provenance()) {
        Ok(handle) => {
            let handle = Box::into_raw(Box::new(handle)).expose_provenance();
            // SAFETY: the caller gives a place for the id.
            unsafe { thread.write(handle as pthread_t) };
            0
        }
        Err(_) => libc::EAGAIN,
    }
}

/// # Safety
///
/// `thread` must be from `pthread_create`, and not be used again.
unsafe fn take_handle(thread: pthread_t) -> JoinHandle<()> {
    // SAFETY: the caller's promise.
    *unsafe { Box::from_raw(ptr::with_exposed_provenance_mut(thread as usize)) }
}

/// `std` passes results by other means.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_join(thread: pthread_t, result: *mut *mut c_void) -> c_int {
    if !result.is_null() {
        return libc::EINVAL;
    }
    // SAFETY: a thread is joined or detached once.
    unsafe { take_handle(thread) }.join();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_detach(thread: pthread_t) -> c_int {
    // SAFETY: a thread is joined or detached once.
    drop(unsafe { take_handle(thread) });
    0
}

/// The options are one word, the size of the stack.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_init(options: *mut pthread_attr_t) -> c_int {
    // SAFETY: the caller gives a place for options.
    unsafe { pthread_attr_setstacksize(options, SizedStack::DEFAULT_BYTES) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_setstacksize(
    options: *mut pthread_attr_t,
    bytes: usize,
) -> c_int {
    const { assert!(size_of::<usize>() <= size_of::<pthread_attr_t>()) };
    // SAFETY: the caller gives options, in which a word fits.
    unsafe { options.cast::<usize>().write_unaligned(bytes) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_attr_destroy(_: *mut pthread_attr_t) -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    scheduling::yield_now();
    0
}

#[unsafe(no_mangle)]
extern "C" fn sysconf(name: c_int) -> c_long {
    match name {
        libc::_SC_PAGESIZE => PAGE_BYTES as c_long,
        _ => errno::fail(libc::EINVAL),
    }
}
