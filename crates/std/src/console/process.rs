//! The start and the end of the program, and its environment.

use std::ffi::{CStr, CString, c_char, c_int};
use std::hint::black_box;
use std::panic::{self, PanicHookInfo};
use std::{ptr, thread};

use super::keys::ThreadState;
use super::{output, runtime};

#[unsafe(export_name = "__leveret_std_before_main")]
fn before_main() {
    ThreadState::with(|state| state.is_main.set(true));
    // The program's allocator goes first, so that a stated size binds `malloc` too.
    drop(black_box(Box::new(0_u8)));
    panic::set_hook(Box::new(report_panic));
}

/// Runs `std`'s own start-up, which only the C `main` that rustc writes for a `fn main` can reach.
///
/// That gives `std` the arguments. Once the empty `fn main` has returned, `std` also stops buffering
/// its output, so no text is left behind at a crash or at the end.
// In the program's own code, the declaration below would clash with that `main`.
#[inline(never)]
pub fn start_std() {
    unsafe extern "C" {
        fn main(count: c_int, arguments: *const *const c_char) -> c_int;
    }
    let to_c = |argument| CString::new(argument).expect("it ended at its first NUL");
    let arguments = leveret::env::args().map(|argument| to_c(argument).into_raw().cast_const());
    let arguments = Vec::from_iter(arguments).leak();
    // SAFETY: these are that many C strings, which last for ever.
    unsafe { main(arguments.len() as c_int, arguments.as_ptr()) };
}

#[unsafe(export_name = "__leveret_std_after_main")]
fn after_main() {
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
    leveret::__private::exit_suddenly(status as u8)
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
