//! `process::exit`, which ends the program as it does on a console.

use std::ffi::c_int;
use std::time::Duration;

use leveret_sim::native::{is_in_program, note_host_exit};

#[unsafe(no_mangle)]
extern "C" fn exit(status: c_int) -> ! {
    if is_in_program() {
        note_host_exit();
        leveret::__private::exit_suddenly(status as u8);
    }
    host!(exit: extern "C" fn(c_int) -> !)(status)
}

/// A second thread that calls `process::exit` waits here for the first.
#[unsafe(no_mangle)]
extern "C" fn pause() -> c_int {
    while is_in_program() {
        leveret::thread::sleep(Duration::MAX);
    }
    host!(pause: extern "C" fn() -> c_int)()
}
