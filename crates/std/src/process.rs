//! The start and the end of the program, and its environment.

use std::ffi::{CStr, c_char, c_int};
use std::hint::black_box;
use std::io::{self, Write};
use std::panic::{self, PanicHookInfo};
use std::time::Duration;
use std::{ptr, thread};

use leveret::thread::Stack;

use crate::keys::ThreadState;
use crate::{output, runtime};

#[unsafe(export_name = "__leveret_std_before_main")]
fn before_main() {
    ThreadState::with(|state| state.is_main.set(true));
    // The program's allocator goes first, so that a stated size binds `malloc` too.
    drop(black_box(Box::new(0_u8)));
    panic::set_hook(Box::new(report_panic));
}

/// Prints what `print!` has left in `std`'s buffer.
#[unsafe(export_name = "__leveret_std_after_main")]
fn after_main() {
    const PATIENCE_MILLIS: u32 = 100;
    static FLUSHING_STACK: Stack<{ 12 * 1024 }> = Stack::new();
    // On another thread, since one that never ends may be holding the buffer's lock.
    if let Ok(flushing) = leveret::thread::spawn(&FLUSHING_STACK, || _ = io::stdout().flush()) {
        for _ in (0..PATIENCE_MILLIS).take_while(|_| !flushing.is_finished()) {
            thread::sleep(Duration::from_millis(1));
        }
    }
    output::end_lines();
}

fn report_panic(info: &PanicHookInfo<'_>) {
    output::end_lines();
    let is_spawned_by_std = ThreadState::with(|state| state.is_spawned_by_std.get());
    let thread = is_spawned_by_std.then(thread::current);
    runtime::report_from_std(thread.as_ref().and_then(|thread| thread.name()), info)
}

#[unsafe(no_mangle)]
extern "C" fn abort() -> ! {
    output::end_lines();
    runtime::report_from_std(None, &"aborted")
}

#[unsafe(no_mangle)]
extern "C" fn exit(status: c_int) -> ! {
    output::end_lines();
    runtime::exit(status as u8)
}

/// There is one process.
#[unsafe(no_mangle)]
extern "C" fn getpid() -> c_int {
    1
}

/// The environment is empty: a list that holds only its end.
#[unsafe(export_name = "environ")]
static mut ENVIRONMENT: &Option<&c_char> = &None;

/// Only this variable changes the default size of a stack, whose 2 MiB are too much here.
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *mut c_char {
    const { assert!(runtime::SizedStack::DEFAULT_BYTES == 262_144) };
    // SAFETY: the caller gives a C string.
    match unsafe { CStr::from_ptr(name) } == c"RUST_MIN_STACK" {
        true => c"262144".as_ptr().cast_mut(),
        false => ptr::null_mut(),
    }
}

/// Volatile, or LLVM would turn the loop into a call of this function.
#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const c_char) -> usize {
    // SAFETY: the caller gives a C string, and no byte after its end is read.
    let is_before_end = |&index: &usize| unsafe { text.add(index).read_volatile() } != 0;
    (0..).take_while(is_before_end).count()
}
