//! A program's run under the life cycle, with its text on a screen and on the computer that sent it.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::entry::Termination;
use super::text_screen::{self, TextScreen};
use super::{mirror, panicking, start};
use crate::Result;
use crate::app::{self, LifeCycle, NOT_LEVERETS, link, status};
use crate::wait::shared_objects;

static HAS_ERROR_AT_EXIT: AtomicBool = AtomicBool::new(false);

/// Runs `main` under the life cycle, and gives its exit status.
pub(crate) fn run(main: impl FnOnce() -> u8) -> u8 {
    match start() {
        Ok(()) => finish(main()),
        error => error.report(),
    }
}

/// Apart from [`run`], so that a program without screens does not link them.
pub(crate) fn run_with_screens(main: impl FnOnce() -> u8) -> u8 {
    text_screen::enable();
    run(main)
}

/// As [`run_with_screens`], inside a program whose life cycle may be running already.
pub(crate) fn run_nested(main: impl FnOnce() -> u8) -> u8 {
    if LifeCycle::get().is_err() {
        return run_with_screens(main);
    }
    let exit_status = main();
    app::program::end_nested();
    exit_status
}

/// Starts the life cycle, for the caller to [`finish`].
#[cfg(target_os = "horizon")]
pub(crate) fn start_with_screens() -> Result<()> {
    text_screen::enable();
    start()
}

// Inlined beside `main`, this and `finish` would not be optimised for size.
#[inline(never)]
fn start() -> Result<()> {
    let launcher = start::launcher().ok_or(NOT_LEVERETS)?;
    app::program::start(launcher, || {
        text_screen::get().map_or(Ok(()), TextScreen::open)
    })?;
    mirror::install();
    link::open();
    Ok(())
}

#[inline(never)]
pub(crate) fn finish(exit_status: u8) -> u8 {
    panicking::yield_to_panic();
    app::program::wind_up(exit_status);
    if HAS_ERROR_AT_EXIT.swap(false, Relaxed) || exit_status != 0 {
        show_failure();
    }
    panicking::yield_to_panic();
    match app::thread::stop() {
        Some(last_step) => {
            // The life cycle's own waits may have opened the shared kernel objects again.
            shared_objects::close_unused();
            last_step.take();
        }
        None => panicking::yield_to_panic(),
    }
    exit_status
}

/// An error that is printed during the exit would be gone before anybody has read it.
pub(super) fn note_error() {
    if status::get().is_exiting() {
        HAS_ERROR_AT_EXIT.store(true, Relaxed);
    }
}

/// Keeps what was printed on the screen until it has been read.
pub(super) fn show_failure() {
    if let Some(screen) = text_screen::get()
        && !status::get().is_ordered_to_close
    {
        screen.seize();
        screen.wait_for_reader();
    }
}
