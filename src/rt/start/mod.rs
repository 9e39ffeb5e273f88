//! From the first instruction to the program's `main`, and from there to the exit.

#[cfg_attr(target_os = "horizon", path = "arm.rs")]
#[cfg_attr(not(target_os = "horizon"), path = "native.rs")]
mod platform;

pub use platform::*;

use super::entry::{Entry, Supervised, print_error};
use super::options::Options;
use crate::app::program;
use crate::horizon::{RawHandle, svc, teardown};
use crate::screen;
use crate::task::{Pool, PoolLayout};
use crate::thread::Priority;

/// Runs the program, and gives its exit status.
///
/// `options` is a constant, so what it turns off is not linked.
#[inline(always)]
pub fn run_main<Shape, P: PoolLayout>(
    options: Options,
    entry: impl Entry<Shape>,
    seat: Pool<P>,
) -> u8 {
    if options.has_life_cycle() {
        let main = || entry.run(Supervised(seat));
        return match options.has_screens() {
            true => program::run_with_screens(&screen::Driver, main),
            false => program::run(main),
        };
    }
    let status = entry.run(seat);
    shut_down();
    status
}

pub(crate) fn shut_down() {
    if let Err(stuck) = crate::shutdown() {
        print_error(&stuck);
    }
}

/// Writes what buffered writers hold, and flushes every file. Other threads run meanwhile.
pub(crate) fn close_files_after_panic() {
    // A thread that never blocks must not keep this one from ending the program.
    let _ = svc::set_thread_priority(RawHandle::CURRENT_THREAD, Priority::WAITING.level().into());
    if let Err(stuck) = teardown::stop_files() {
        print_error(&stuck);
    }
}
