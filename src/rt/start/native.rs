//! Start-up on the desktop, where the model is the kernel and `std` reports panics.

use core::ffi::{CStr, c_char, c_int};
use core::slice;
use std::format;
use std::string::String;
use std::vec::Vec;

use leveret_sim::native;

use crate::app::launcher::Launcher;
use crate::horizon::svc;
use crate::rt::panicking::{claim_panic, yield_to_panic};
use crate::thread::{Stack, StaticStack};
use crate::{env, heap};

#[doc(hidden)]
#[macro_export]
macro_rules! __start {
    ($main:path, $options:expr) => {
        #[unsafe(export_name = "main")]
        unsafe extern "C" fn __leveret_start(
            count: ::core::ffi::c_int,
            arguments: *const *const ::core::ffi::c_char,
        ) -> ::core::ffi::c_int {
            const _: usize = $options.stack_bytes();
            // SAFETY: these are the arguments of C's `main`.
            unsafe { $crate::__private::start_from_c(count, arguments, $main) }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __note_main_stack {
    ($options:expr) => {};
}

/// As [`start`].
///
/// # Safety
///
/// The arguments must be those of C's `main`.
pub unsafe fn start_from_c(count: c_int, arguments: *const *const c_char, main: fn() -> u8) -> ! {
    // SAFETY: the caller's promise.
    let arguments = unsafe { slice::from_raw_parts(arguments, count as usize) };
    // SAFETY: the caller's promise.
    let bytes_of = |&argument| unsafe { CStr::from_ptr(argument) }.to_bytes();
    start(arguments.iter().map(bytes_of), main)
}

/// Runs `main` on the model, and ends the process.
pub fn start(arguments: impl Iterator<Item: AsRef<[u8]>>, main: fn() -> u8) -> ! {
    let arguments = Vec::from_iter(arguments);
    let mut block = Vec::from((arguments.len() as u32).to_ne_bytes());
    for argument in arguments {
        block.extend(argument.as_ref());
        block.push(0);
    }
    block.resize(block.len().next_multiple_of(4), 0);
    let words = block
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_ne_bytes(word));
    // SAFETY: the block has the launcher's layout, and is leaked.
    unsafe { env::set_arguments(words.collect::<Vec<_>>().leak().as_ptr()) };
    leveret_window::run(native::config_from_env(), move |config, front_end| {
        native::play(config, front_end, move || run_as_main_thread(main))
    })
}

/// Runs `main` on the model's first thread, and ends the process with its status.
pub(crate) fn run_as_main_thread(main: impl FnOnce() -> u8) {
    // The thread runs on the host's stack, so this one only gives it its name.
    static STACK: Stack<0> = Stack::new();
    let Ok(stack) = STACK.claim("main") else {
        unreachable!("a process has one main thread")
    };
    native::on_crash(after_crash);
    let status = stack.run_thread(main);
    yield_to_panic();
    svc::exit_process(status)
}

fn after_crash() -> Option<String> {
    if claim_panic() {
        #[cfg(feature = "log")]
        crate::logger::flush_before_panic();
        super::close_files_after_panic();
    }
    yield_to_panic();
    heap::latest_refusal().map(|refusal| format!("note: {refusal}"))
}

/// The desktop has none, so this is what the `_prm` block holds by default.
pub(crate) fn launcher() -> Option<Launcher> {
    Some(Launcher {
        applet: 0x300,
        flags: 0,
        go_back: || (),
    })
}
