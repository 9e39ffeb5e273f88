//! A program's run under the life cycle, from the start of APT to the exit.

use core::pin::Pin;
use core::time::Duration;

use embassy_futures::select::{Either, select};

use super::applet::Applet;
use super::devices::{self, Screens};
use super::status::{self, Exit, Progress, Status};
use super::{LifeCycle, failure, link, thread};
use crate::horizon::notes;
use crate::horizon::{Event, Reset};
use crate::rt::entry::Termination;
use crate::rt::panicking;
use crate::rt::print::{self, Mirror, Tone};
use crate::rt::start::shut_down;
use crate::sync::block_for;
use crate::{Error, ErrorKind, Result};

/// Runs `main` under the life cycle, and gives its exit status.
pub(crate) fn run(main: impl FnOnce() -> u8) -> u8 {
    match start() {
        Ok(()) => finish(main()),
        error => error.report(),
    }
}

/// Not an `Option` for [`run`]: the optimiser keeps the vtable even in a `None`, and so links it.
pub(crate) fn run_with_screens(screens: &'static dyn Screens, main: impl FnOnce() -> u8) -> u8 {
    devices::set_screens(screens);
    run(main)
}

/// Starts the life cycle, for the caller to [`finish`].
#[cfg(target_os = "horizon")]
pub(crate) fn start_with_screens(screens: &'static dyn Screens) -> Result<()> {
    devices::set_screens(screens);
    start()
}

/// As [`run_with_screens`], inside a program whose life cycle may be running already.
pub(crate) fn run_nested(screens: &'static dyn Screens, main: impl FnOnce() -> u8) -> u8 {
    if LifeCycle::get().is_err() {
        return run_with_screens(screens, main);
    }
    let exit_status = main();
    wait_for_guards();
    status::update(|status| {
        if !status.is_ordered_to_close {
            status.exit = Exit::NotAsked;
        }
    });
    devices::ring();
    exit_status
}

fn start() -> Result<()> {
    // Guards may have outlived an earlier run.
    status::update(|status| {
        *status = Status {
            vetoes: status.vetoes,
            ..Status::NEW
        }
    });
    let bell = Event::new(Reset::OneShot)?;
    let applet = Applet::start()?;
    let raw_bell = bell.as_raw();
    devices::set_bell(bell);
    let opened = if status::get().is_ordered_to_close {
        let message = "the system closed the program as it started";
        Err(Error::new(ErrorKind::Closed, message))
    } else {
        devices::screens().map_or(Ok(()), Screens::open)
    };
    if opened.is_err() {
        thread::leave(applet).take();
        return opened;
    }
    status::update(|status| status.is_started = true);
    thread::start(applet, raw_bell)?;
    notes::target!(Print, mirror, notes::threads::ANY);
    print::set_mirror(&(mirror as Mirror));
    link::open();
    Ok(())
}

fn mirror(line: &str, tone: Tone) {
    if panicking::silences_this_thread() {
        return;
    }
    if matches!(tone, Tone::Error) {
        failure::note_error();
    }
    if let Some(screens) = devices::screens().filter(|_| tone != Tone::OffScreen) {
        notes::dispatch!(Screen);
        screens.print(line, tone);
    }
    link::send(line);
}

pub(crate) fn finish(exit_status: u8) -> u8 {
    panicking::yield_to_panic();
    status::update(|status| status.progress = Progress::ShuttingDown);
    wait_for_guards();
    shut_down();
    link::close(exit_status);
    if failure::take_error_at_exit() || exit_status != 0 {
        failure::show();
    }
    panicking::yield_to_panic();
    match thread::stop() {
        Some(parting) => {
            // The life cycle's own waits may have opened the shared kernel objects again.
            crate::horizon::shared_objects::close_unused();
            parting.take();
        }
        None => panicking::yield_to_panic(),
    }
    exit_status
}

/// For the guards of threads, after a `main` that is not `async`. Their time is limited.
fn wait_for_guards() {
    LifeCycle(()).exit();
    let _ = block_for(Duration::MAX, status::until(Status::is_dismissed));
}

/// What diagnostics call the task that runs [`supervise`] beside `main`'s own.
pub(crate) enum Supervisor {}

/// Runs `main` until it ends or the exit cuts it short, then waits for the exit's guards.
pub(crate) async fn supervise<F: Future>(main: Pin<&mut F>) -> Option<F::Output> {
    let dismissed = || status::until(Status::is_dismissed);
    let Either::First(output) = select(main, dismissed()).await else {
        return None;
    };
    LifeCycle(()).exit();
    dismissed().await;
    Some(output)
}
