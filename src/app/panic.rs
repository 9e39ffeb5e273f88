//! The report of a panic, in a program that has the life cycle.

use core::fmt::{self, Write};
use core::panic::PanicInfo;

use crate::app::{LifeCycle, devices, link, status, thread};
use crate::fs::save_blocking;
use crate::horizon::memory::Pages;
use crate::horizon::{Platform, svc};
use crate::rt::panicking::{claim_panic, yield_to_panic};
use crate::rt::print::{Tone, print_in};
use crate::rt::start;
use crate::task;

const FILE: &str = "sdmc:/leveret/panic.txt";
const STACK_BYTES: usize = 32 * 1024;

/// Shows and saves the panic, then leaves as any exit does. A break would need a restart.
///
/// Only a waker's `clone` runs under a lock that this takes. A panic there ends in a break.
pub fn report_panic_in_full(info: &PanicInfo<'_>) -> ! {
    if LifeCycle::get().is_err() {
        start::report_panic(info);
    }
    if !claim_panic() {
        if !thread::is_current() {
            yield_to_panic();
        }
        // The report itself has panicked, or the thread that it needs to leave APT.
        svc::break_on_panic();
    }
    // The thread's own stack may be small, or overflowed.
    match Pages::heap(STACK_BYTES) {
        // SAFETY: the pages are new, and never freed: this frame is never left.
        Ok(pages) => unsafe { start::continue_on(pages.as_ptr(), report, info) },
        Err(_) => report(info),
    }
}

extern "C" fn report(info: &PanicInfo<'_>) -> ! {
    devices::screens().inspect(|screens| screens.seize());
    #[cfg(feature = "log")]
    crate::logger::flush_before_panic();
    let report = Report(info);
    print_in(Tone::Error, format_args!("{report}"));
    start::fail_the_tests();

    let mut text = Clipped(heapless::String::new());
    let _ = writeln!(text, "{report}");
    match save_blocking(FILE, text.0.as_bytes()) {
        Ok(()) => print_in(Tone::Plain, format_args!("This is saved in {FILE}")),
        Err(error) => print_in(Tone::Plain, format_args!("This is not saved: {error}")),
    }
    start::close_files_after_panic();
    link::close();
    // No guard will be dropped, and the report may stay up for long.
    status::lift_vetoes();
    devices::ring();
    super::show();
    // Other threads have run on, and may have opened files.
    start::close_files_after_panic();

    let parting = thread::stop();
    let has_left = parting.map(|parting| parting.take()).is_some();
    if has_left && Platform::current() == Platform::Console {
        svc::exit_process(101);
    }
    // An emulator takes a break for a failure, and has no exit status to read.
    svc::break_on_panic()
}

/// Who panicked, where and why.
struct Report<'a>(&'a PanicInfo<'a>);

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(task) = task::current_name() {
            write!(f, "task '{task}' on ")?;
        }
        let thread = crate::thread::name().unwrap_or("unnamed");
        write!(f, "thread '{thread}' {}", self.0)
    }
}

/// Keeps as much as fits.
struct Clipped(heapless::String<2048>);

impl Write for Clipped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars()
            .try_for_each(|character| self.0.write_char(character))
    }
}
