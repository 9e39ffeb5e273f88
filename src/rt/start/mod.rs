//! From the first instruction to the program's `main`, and from there to the exit.

#[cfg_attr(target_os = "horizon", path = "arm.rs")]
#[cfg_attr(not(target_os = "horizon"), path = "native.rs")]
mod platform;

pub use platform::*;

use crate::app::program::shut_down;
use crate::base::shutdown;
use crate::horizon::{RawHandle, svc};
use crate::print::print_error;
use crate::rt::entry::{Entry, Supervised};
use crate::rt::options::Options;
use crate::rt::program;
use crate::task::{Pool, PoolLayout};
use crate::thread::Priority;

/// Runs the program, and gives its exit status.
///
/// `options` is a constant, so what it turns off is not linked.
#[inline(always)]
pub fn run_main<Shape, P: PoolLayout>(
    options: Options,
    entry: impl Entry<Shape>,
    storage: Pool<P>,
) -> u8 {
    if options.has_life_cycle() {
        let main = || after_main(entry.run(Supervised(storage)));
        return match options.has_screens() {
            true => program::run_with_screens(main),
            false => program::run(main),
        };
    }
    let status = after_main(entry.run(storage));
    shut_down();
    status
}

#[inline(always)]
fn after_main(exit_status: u8) -> u8 {
    #[cfg(leveret_std)]
    crate::rt::for_std::after_main();
    exit_status
}

/// Writes what buffered writers hold, and flushes every file. Other threads run meanwhile.
pub(crate) fn close_files_after_panic() {
    // A thread that never blocks must not keep this one from ending the program.
    let _ = svc::set_thread_priority(RawHandle::CURRENT_THREAD, Priority::WAITING.level().into());
    if let Err(stuck) = shutdown::stop_after_panic() {
        print_error(&stuck);
    }
}

/// Ends the program from any thread, in the order that follows a panic. For `std::process::exit`.
#[cfg(any(leveret_std, not(target_os = "horizon")))]
pub fn exit_suddenly(exit_status: u8) -> ! {
    use crate::app::{LifeCycle, link, participant, status, thread};
    use crate::rt::panicking::{claim_panic, yield_to_panic};

    if claim_panic() {
        #[cfg(feature = "log")]
        crate::logger::flush_before_panic();
        close_files_after_panic();
        if LifeCycle::get().is_ok() {
            link::close(exit_status);
            status::lift_vetoes();
            participant::wake_thread();
            if let Some(last_step) = thread::stop() {
                last_step.take();
            }
        }
    }
    yield_to_panic();
    svc::exit_process(exit_status)
}
