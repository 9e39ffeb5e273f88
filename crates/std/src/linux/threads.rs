//! `std::thread`. Each is a thread of Leveret's, which lends its identity to one of the host's.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::{io, ptr};

use leveret::ErrorKind;
use leveret::thread::{JoinHandle, Stack};
use leveret_sim::native::{Identity, is_in_program};
use libc::{pthread_attr_t, pthread_t};

use crate::scheduling::{BUILDER, MOST_STACK_BYTES};

/// As many as a process may have threads. They hold only a closure, since code runs on the host's stacks.
static STACKS: [Stack<2048>; 32] = [const { Stack::new() }; _];

/// Set in the ids that are given out here. The C library's are aligned addresses.
const OWN_ID: usize = 1;

type Entry = extern "C" fn(*mut c_void) -> *mut c_void;
type Create =
    unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, Entry, *mut c_void) -> c_int;

#[derive(Clone, Copy)]
struct Start {
    entry: Entry,
    argument: usize,
    stack_bytes: usize,
}

fn spawn(start: Start) -> Option<JoinHandle<()>> {
    let body = move || {
        Identity::lend(|identity| run_guest(identity, start)).expect("the host can start a thread");
    };
    let outcomes = STACKS.iter().map(|stack| BUILDER.spawn(stack, body));
    let mut outcomes = outcomes.map(|outcome| outcome.map_err(leveret::Error::from));
    outcomes
        .find(|outcome| !matches!(outcome, Err(error) if error.kind() == ErrorKind::InUse))?
        .ok()
}

fn run_guest(identity: Identity, start: Start) -> io::Result<()> {
    extern "C" fn live(guest: *mut c_void) -> *mut c_void {
        // SAFETY: it is the box that is made below.
        let (identity, start) = *unsafe { Box::<(Identity, Start)>::from_raw(guest.cast()) };
        // SAFETY: this thread is new, and its lender waits in `pthread_join`.
        unsafe { identity.assume() };
        (start.entry)(ptr::with_exposed_provenance_mut(start.argument))
    }
    let guest = Box::into_raw(Box::new((identity, start)));
    let (mut thread, mut options) = (0, MaybeUninit::uninit());
    let options = options.as_mut_ptr();
    // SAFETY: the options are made before they are used, and `live` takes such a box.
    let mut code = unsafe {
        libc::pthread_attr_init(options);
        libc::pthread_attr_setstacksize(options, start.stack_bytes);
        pthread_create(&mut thread, options, live, guest.cast())
    };
    // SAFETY: they were made above.
    unsafe { libc::pthread_attr_destroy(options) };
    if code == 0 {
        // SAFETY: the thread has started, and nothing else joins it.
        code = unsafe { pthread_join(thread, ptr::null_mut()) };
    }
    match code {
        0 => Ok(()),
        _ => Err(io::Error::from_raw_os_error(code)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    options: *const pthread_attr_t,
    entry: Entry,
    argument: *mut c_void,
) -> c_int {
    if !is_in_program() {
        let host = host!(pthread_create: Create);
        // SAFETY: the caller's promise.
        return unsafe { host(thread, options, entry, argument) };
    }
    let mut asked = 0;
    if !options.is_null() {
        // SAFETY: the caller gives options.
        unsafe { libc::pthread_attr_getstacksize(options, &mut asked) };
    }
    if asked >= MOST_STACK_BYTES {
        return libc::ENOMEM;
    }
    let start = Start {
        entry,
        argument: argument.expose_provenance(),
        // Unoptimised code for the host needs far more. Only pages that are touched cost memory.
        stack_bytes: asked + (64 << 20),
    };
    let Some(handle) = spawn(start) else {
        return libc::EAGAIN;
    };
    let id = Box::into_raw(Box::new(handle)).expose_provenance() | OWN_ID;
    // SAFETY: the caller gives a place for the id.
    unsafe { thread.write(id as pthread_t) };
    0
}

/// Gives `None` for a thread of the host's.
///
/// # Safety
///
/// `thread` must be from `pthread_create`, and not be used again.
unsafe fn take_handle(thread: pthread_t) -> Option<JoinHandle<()>> {
    let id = thread as usize;
    // SAFETY: the caller's promise.
    let take = || *unsafe { Box::from_raw(ptr::with_exposed_provenance_mut(id & !OWN_ID)) };
    (id & OWN_ID != 0).then(take)
}

/// `std` passes results by other means, so a thread of the program's leaves `result` as it is.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_join(thread: pthread_t, result: *mut *mut c_void) -> c_int {
    // SAFETY: a thread is joined or detached once.
    if let Some(handle) = unsafe { take_handle(thread) } {
        handle.join();
        return 0;
    }
    let host = host!(pthread_join: unsafe extern "C" fn(pthread_t, *mut *mut c_void) -> c_int);
    // SAFETY: the caller's promise.
    unsafe { host(thread, result) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_detach(thread: pthread_t) -> c_int {
    // SAFETY: a thread is joined or detached once.
    if unsafe { take_handle(thread) }.is_some() {
        return 0;
    }
    let host = host!(pthread_detach: unsafe extern "C" fn(pthread_t) -> c_int);
    // SAFETY: the caller's promise.
    unsafe { host(thread) }
}

/// `std` watches for overflowed stacks only if these signals have no handler. It would then take one
/// lock as any thread starts or ends, and a thread of the host's cannot wake one of the program's.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_STD: extern "C" fn() = {
    /// Once it has returned, the fault recurs and has its default effect.
    extern "C" fn on_fault(signal: c_int) {
        // SAFETY: it touches no memory.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    extern "C" fn claim_faults() {
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            // SAFETY: the handler has the type that is asked for.
            unsafe { libc::signal(signal, on_fault as *const () as libc::sighandler_t) };
        }
    }
    claim_faults
};
