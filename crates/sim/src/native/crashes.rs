//! A panic or an abort on one of the program's threads ends the run in order.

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

static HANDLER: OnceLock<fn() -> Option<String>> = OnceLock::new();

/// Has a thread of the model that panics, or on Unix aborts, call `handler` before the run ends.
///
/// Like a console's panic handler, it may make kernel calls. It may give a line for the report. The
/// first handler stays.
pub fn on_crash(handler: fn() -> Option<String>) {
    HANDLER.get_or_init(|| handler);
}

pub(super) fn install_handlers() {
    let outsider_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| match role() {
        Role::Running(thread) | Role::Exiting(thread) => crash(thread, info, Backtrace::capture),
        Role::Outsider => outsider_hook(info),
    }));
    #[cfg(unix)]
    // SAFETY: the handler has the type that is asked for.
    unsafe {
        libc::signal(libc::SIGABRT, on_abort as *const () as libc::sighandler_t);
    }
}

/// `std` aborts when an allocation fails. A thread raises this signal in a call of its own, so the
/// handler interrupts nothing.
#[cfg(unix)]
extern "C" fn on_abort(signal: std::ffi::c_int) {
    if let (Role::Running(thread), false) = (role(), is_in_model()) {
        // `std` may have aborted while it held the lock for backtraces.
        crash(thread, &"aborted", Backtrace::disabled);
    }
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn crash(thread: ThreadId, what: &dyn Display, trace: fn() -> Backtrace) -> ! {
    if is_in_model() {
        // It may hold any of the model's locks.
        ending::exit(Stop::Break(format!("the model {what}\n{}", trace())));
    }
    as_model(|| {
        let mut report = format!("{} {what}", title(thread));
        let backtrace = trace();
        if let (Role::Running(_), Some(handler)) = (role(), HANDLER.get())
            && let Some(line) = handler()
        {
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
