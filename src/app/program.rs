//! A program's run under the life cycle, from the start of APT to the exit.

use core::pin::Pin;
use core::time::Duration;

use embassy_futures::select::{Either, select};

use super::applet::Applet;
use super::launcher::Launcher;
use super::status::{self, Exit, Progress, Status};
use super::{LifeCycle, link, participant, thread};
use crate::base::shutdown::shutdown;
use crate::horizon::{Event, Reset};
use crate::print::print_error;
use crate::wait::blocking::block_for;
use crate::{Error, ErrorKind, Result};

/// Registers with APT, has `open_devices` called, and starts the thread. If it fails, the program has
/// left APT again.
pub(crate) fn start(launcher: Launcher, open_devices: impl FnOnce() -> Result<()>) -> Result<()> {
    // Guards may have outlived an earlier run.
    status::update(|status| {
        *status = Status {
            vetoes: status.vetoes,
            ..Status::NEW
        }
    });
    let wake_event = Event::new(Reset::OneShot)?;
    let applet = Applet::start(launcher)?;
    let raw_event = wake_event.as_raw();
    participant::set_wake_event(wake_event);
    let opened = if status::get().is_ordered_to_close {
        let message = "the system closed the program as it started";
        Err(Error::new(ErrorKind::Closed, message))
    } else {
        open_devices()
    };
    if opened.is_err() {
        thread::leave(applet).take();
        return opened;
    }
    status::update(|status| status.is_started = true);
    thread::start(applet, raw_event)
}

/// For a program inside a test: waits for its guards, and lets the life cycle go on.
pub(crate) fn end_nested() {
    wait_for_guards();
    status::update(|status| {
        if !status.is_ordered_to_close {
            status.exit = Exit::NotAsked;
        }
    });
    participant::wake_thread();
}

/// What follows `main`, up to leaving APT.
pub(crate) fn wind_up(exit_status: u8) {
    status::update(|status| status.progress = Progress::ShuttingDown);
    wait_for_guards();
    shut_down();
    link::close(exit_status);
}

pub(crate) fn shut_down() {
    if let Err(stuck) = shutdown() {
        print_error(&stuck);
    }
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
