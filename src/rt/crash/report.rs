//! The report of a panic or a fault, in a program that has the life cycle.

use core::fmt::{self, Write};

use super::Crash;
use crate::app::{link, participant, status, thread};
use crate::fs::save_blocking;
use crate::horizon::{Platform, svc};
use crate::print::{Tone, print_in};
use crate::rt::panicking::{claim_panic, yield_to_panic};
use crate::rt::{crash, program, start, text_screen};

const FILE: &str = "/leveret/panic.txt";
const MESSAGE_BYTES: usize = 2048;
const BACKTRACE_BYTES: usize = 5120;

/// Shows and saves the crash, then leaves as any exit does. A break would need a restart.
///
/// Only a waker's `clone` runs under a lock that this takes. A panic there ends in a break.
pub(crate) fn report_in_full(crash: &Crash<'_>) -> ! {
    if !claim_panic() {
        if !thread::is_current() {
            yield_to_panic();
        }
        // The report itself has panicked, or the thread that it needs to leave APT.
        svc::break_on_panic();
    }
    text_screen::get().inspect(|screen| screen.seize());
    #[cfg(feature = "log")]
    crate::logger::flush_before_panic();
    print_in(Tone::Error, format_args!("{crash}"));
    print_in(Tone::OffScreen, format_args!("{}", crash.backtrace));
    crash::fail_the_tests();
    match save(crash) {
        Ok(()) => print_in(Tone::Plain, format_args!("This is saved in sdmc:{FILE}")),
        Err(error) => print_in(Tone::Plain, format_args!("This is not saved: {error}")),
    }
    crash::leave_locks_alone();
    start::close_files_after_panic();
    link::close(crash.exit_status());
    // No guard will be dropped, and the report may stay up for long.
    status::lift_vetoes();
    participant::wake_thread();
    crash::while_it_is_read(program::show_failure);
    // Other threads have run on, and may have opened files.
    start::close_files_after_panic();

    let last_step = thread::stop();
    let has_left = last_step.map(|last_step| last_step.take()).is_some();
    if has_left && Platform::current() == Platform::Console {
        svc::exit_process(crash.exit_status());
    }
    // An emulator takes a break for a failure, and has no exit status to read.
    svc::break_on_panic()
}

/// Out of line, so that the report is printed even if there is no room for the buffer.
#[inline(never)]
fn save(crash: &Crash<'_>) -> crate::Result<()> {
    let mut text = heapless::String::<{ MESSAGE_BYTES + BACKTRACE_BYTES }>::new();
    let _ = write!(Clipped(&mut text, MESSAGE_BYTES), "{crash}");
    let _ = writeln!(Clipped(&mut text, usize::MAX), "\n{}", crash.backtrace);
    save_blocking(FILE, text.as_bytes())
}

/// Keeps as much as fits in the text, and in so many bytes.
struct Clipped<'a>(&'a mut heapless::string::StringView, usize);

impl Write for Clipped<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let Self(text, most_bytes) = self;
        for character in piece.chars() {
            if text.len() + character.len_utf8() > *most_bytes {
                return Err(fmt::Error);
            }
            text.write_char(character)?;
        }
        Ok(())
    }
}
