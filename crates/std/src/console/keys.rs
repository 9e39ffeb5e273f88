//! Each thread's own values, behind `thread_local!`. Every thread that Leveret starts has them.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::{mem, ptr};

use libc::pthread_key_t;

use super::{heap, runtime};

/// Each `thread_local!` static that is used takes one.
const MOST_KEYS: usize = 512;
/// A destructor may set values again. POSIX asks for at least 4 rounds.
const DESTRUCTOR_ROUNDS: usize = 8;

type Destructor = unsafe extern "C" fn(*mut c_void);
type Values = [Cell<*mut c_void>; MOST_KEYS];

static DESTRUCTORS: [AtomicPtr<()>; MOST_KEYS] = [const { AtomicPtr::new(ptr::null_mut()) }; _];
/// No key is given out twice, so a new key's value is null on every thread.
static KEYS_MADE: AtomicUsize = AtomicUsize::new(0);

/// Lies in the thread's block.
#[derive(Default)]
pub(super) struct ThreadState {
    /// Null until the thread first sets a value.
    values: Cell<*mut Values>,
    pub(super) errno: Cell<c_int>,
    pub(super) is_main: Cell<bool>,
    pub(super) is_spawned_by_std: Cell<bool>,
}

const _: () = assert!(size_of::<ThreadState>() <= size_of::<[usize; 4]>());

impl ThreadState {
    #[inline]
    pub(super) fn with<R>(work: impl FnOnce(&Self) -> R) -> R {
        // SAFETY: `begin_thread` has put it there, and only this thread uses it.
        work(unsafe { &*runtime::spare_thread_words().cast() })
    }

    fn values(&self) -> Option<&Values> {
        // SAFETY: it is null or this thread's table, which only `end_thread` frees.
        unsafe { self.values.get().as_ref() }
    }
}

#[unsafe(export_name = "__leveret_std_begin_thread")]
fn begin_thread() {
    let state = runtime::spare_thread_words().cast::<ThreadState>();
    // SAFETY: the words are this thread's, and the state fits in them.
    unsafe { state.write(ThreadState::default()) };
}

#[unsafe(export_name = "__leveret_std_end_thread")]
fn end_thread() {
    ThreadState::with(|state| {
        // By the end of the main thread, Leveret has shut down.
        if let Some(values) = state.values().filter(|_| !state.is_main.get()) {
            run_destructors(values);
            // SAFETY: it came from `calloc`, and is no longer reachable.
            unsafe { heap::free(state.values.take().cast()) };
        }
    });
}

fn run_destructors(values: &Values) {
    for _ in 0..DESTRUCTOR_ROUNDS {
        let mut has_run_any = false;
        for (value, destructor) in values
            .iter()
            .zip(&DESTRUCTORS)
            .take(KEYS_MADE.load(Relaxed))
        {
            // SAFETY: `pthread_key_create` made the pointer from such a value.
            let destructor: Option<Destructor> =
                unsafe { mem::transmute(destructor.load(Acquire)) };
            if let Some(destructor) = destructor.filter(|_| !value.get().is_null()) {
                // SAFETY: whoever set the value chose this key's destructor for it.
                unsafe { destructor(value.take()) };
                has_run_any = true;
            }
        }
        if !has_run_any {
            return;
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_key_create(
    key: *mut pthread_key_t,
    destructor: Option<Destructor>,
) -> c_int {
    let index = KEYS_MADE.fetch_add(1, Relaxed);
    assert!(
        index < MOST_KEYS,
        "a program may use only {MOST_KEYS} `thread_local!` statics"
    );
    DESTRUCTORS[index].store(
        destructor.map_or(ptr::null_mut(), |it| it as *mut ()),
        Release,
    );
    // SAFETY: the caller gives a place for the key.
    unsafe { key.write(index as pthread_key_t) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_key_delete(key: pthread_key_t) -> c_int {
    DESTRUCTORS[key as usize].store(ptr::null_mut(), Release);
    0
}

#[unsafe(no_mangle)]
extern "C" fn pthread_getspecific(key: pthread_key_t) -> *mut c_void {
    ThreadState::with(|state| {
        state
            .values()
            .map_or(ptr::null_mut(), |values| values[key as usize].get())
    })
}

#[unsafe(no_mangle)]
extern "C" fn pthread_setspecific(key: pthread_key_t, value: *const c_void) -> c_int {
    ThreadState::with(|state| {
        if state.values().is_none() {
            state
                .values
                .set(heap::calloc(1, size_of::<Values>()).cast());
        }
        // `std` would not look at an error.
        let Some(values) = state.values() else {
            runtime::report_from_std(None, &"has no memory for its thread-locals");
        };
        values[key as usize].set(value.cast_mut());
    });
    0
}
