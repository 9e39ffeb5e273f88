//! POSIX mutexes, each of which is one of Leveret's sleeping locks.

use std::ffi::c_int;

use libc::{pthread_mutex_t, pthread_mutexattr_t};

use super::runtime::RawLock;

const _: () = assert!(
    size_of::<RawLock>() <= size_of::<pthread_mutex_t>()
        && align_of::<RawLock>() <= align_of::<pthread_mutex_t>()
);

/// # Safety
///
/// The mutex must be initialised, as zeros are, and outlive the reference.
pub(super) unsafe fn lock_in<'a>(mutex: *mut pthread_mutex_t) -> &'a RawLock {
    // SAFETY: the caller's promise, and the assertion above.
    unsafe { &*mutex.cast() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_init(
    mutex: *mut pthread_mutex_t,
    _: *const pthread_mutexattr_t,
) -> c_int {
    // SAFETY: the caller gives a place for a mutex.
    unsafe { mutex.cast::<RawLock>().write(RawLock::new()) };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_lock(mutex: *mut pthread_mutex_t) -> c_int {
    // SAFETY: the caller gives a mutex.
    let lock = unsafe { lock_in(mutex) };
    assert!(
        !lock.is_held_by_this_thread(),
        "deadlock: this thread holds the `Mutex` already, perhaps in a task that awaits"
    );
    lock.acquire();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_trylock(mutex: *mut pthread_mutex_t) -> c_int {
    // SAFETY: the caller gives a mutex.
    match unsafe { lock_in(mutex) }.try_acquire() {
        true => 0,
        false => libc::EBUSY,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_unlock(mutex: *mut pthread_mutex_t) -> c_int {
    // SAFETY: the caller gives a mutex that it holds.
    unsafe { lock_in(mutex).release() };
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_mutex_destroy(_: *mut pthread_mutex_t) -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_mutexattr_init(_: *mut pthread_mutexattr_t) -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_mutexattr_settype(_: *mut pthread_mutexattr_t, kind: c_int) -> c_int {
    match kind {
        libc::PTHREAD_MUTEX_NORMAL => 0,
        _ => libc::EINVAL,
    }
}

#[unsafe(no_mangle)]
extern "C" fn pthread_mutexattr_destroy(_: *mut pthread_mutexattr_t) -> c_int {
    0
}
