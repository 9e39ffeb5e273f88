//! A panic, an abort or the host's `exit` on one of the program's threads ends the run in order.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::Display;
use std::sync::OnceLock;
use std::{panic, thread};

use super::addresses::address_of;
use super::role::{LOCAL, Role, as_model, is_in_model, role};
use super::{ending, host, turns};
use crate::kernel::report::thread_title;
use crate::machine::{Address, ThreadId};
use crate::stop::Stop;

/// What the runtime does before a sudden end. Like a console's panic handler, it may make kernel calls.
pub struct LastSteps {
    /// After a panic, and on Unix after an abort. It may give a line for the report.
    pub at_crash: fn() -> Option<String>,
    /// In the host's `exit`, on Unix.
    pub at_exit: fn(),
}

static LAST_STEPS: OnceLock<LastSteps> = OnceLock::new();

/// Has the thread that ends the run take these steps first. The first call stays.
pub fn before_sudden_end(last_steps: LastSteps) {
    LAST_STEPS.get_or_init(|| last_steps);
}

pub(super) fn install_handlers() {
    let outsider_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| match role() {
        Role::Running(thread) | Role::Exiting(thread) => crash(thread, info),
        Role::Outsider => outsider_hook(info),
    }));
    #[cfg(unix)]
    c_library::install_handlers();
}

fn last_steps() -> Option<&'static LastSteps> {
    let can_call = matches!(role(), Role::Running(_));
    LAST_STEPS.get().filter(|_| can_call)
}

fn crash(thread: ThreadId, what: &dyn Display) -> ! {
    if is_in_model() {
        // It may hold any of the model's locks.
        ending::exit(Stop::Break(format!("the model {what}")));
    }
    as_model(|| {
        let mut report = format!("{} {what}", title(thread));
        let backtrace = Backtrace::capture();
        if let Some(line) = last_steps().and_then(|steps| (steps.at_crash)()) {
            report = format!("{report}\n{line}");
        }
        if backtrace.status() == BacktraceStatus::Captured {
            report = format!("{report}\n{backtrace}");
        }
        turns::abandon(Stop::Break(report))
    })
}

fn title(thread: ThreadId) -> String {
    let (block, is_guest) = LOCAL.with(|local| (local.block.get(), local.is_guest.get()));
    if is_guest && let Some(name) = thread::current().name() {
        return format!("thread {} '{name}'", thread.0);
    }
    // Not through the kernel, whose lock this thread may hold.
    thread_title(thread, Address(address_of(block)), host::read_buffer)
}

#[cfg(unix)]
mod c_library {
    use std::ffi::c_int;

    use super::super::role::is_in_program;
    use super::*;

    pub(super) fn install_handlers() {
        // SAFETY: each handler has the type that its function asks for.
        unsafe {
            libc::signal(libc::SIGABRT, on_abort as *const () as libc::sighandler_t);
            libc::atexit(on_exit);
        }
    }

    /// `std` aborts when an allocation fails. A thread raises this signal in a call of its own, so
    /// the handler is as free as a function that it calls.
    extern "C" fn on_abort(signal: c_int) {
        if let (Role::Running(thread), true) = (role(), is_in_program()) {
            crash(thread, &"aborted");
        }
        // SAFETY: neither call touches memory.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }

    extern "C" fn on_exit() {
        if is_in_program() {
            as_model(|| {
                ending::note_host_exit();
                if let Some(steps) = last_steps() {
                    (steps.at_exit)();
                }
                turns::finish_for_host_exit();
            });
        }
    }
}
