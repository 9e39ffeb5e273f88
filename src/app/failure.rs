//! Showing why a program failed, and leaving the console usable afterwards.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

use super::{devices, status};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::seam::thread_key;
use crate::horizon::svc;

/// The key of the thread that has panicked, or 0.
static PANICKED: AtomicU32 = AtomicU32::new(0);
static HAS_ERROR_AT_EXIT: AtomicBool = AtomicBool::new(false);

/// Makes the calling thread the one that ends the program, unless a thread has panicked before.
pub(crate) fn claim_panic() -> bool {
    let claim = PANICKED.compare_exchange(0, thread_key().0, Relaxed, Relaxed);
    claim.is_ok()
}

/// After a panic, nothing may scroll its report away.
pub(super) fn silences_this_thread() -> bool {
    let panicked = PANICKED.load(Relaxed);
    panicked != 0 && panicked != thread_key().0
}

/// Never returns if another thread has panicked: that one ends the program.
pub(crate) fn yield_to_panic() {
    while silences_this_thread() {
        svc::sleep_thread(KernelTimeout::from_duration(core::time::Duration::MAX));
    }
}

/// An error that is printed during the exit would be gone before anybody has read it.
pub(super) fn note_error() {
    if status::get().is_exiting() {
        HAS_ERROR_AT_EXIT.store(true, Relaxed);
    }
}

pub(super) fn take_error_at_exit() -> bool {
    HAS_ERROR_AT_EXIT.swap(false, Relaxed)
}

/// Keeps what was printed on the screen until it has been read.
pub(super) fn show() {
    if let Some(screens) = devices::screens()
        && !status::get().is_ordered_to_close
    {
        screens.seize();
        screens.wait_for_reader();
    }
}

#[cfg(target_os = "horizon")]
#[path = "panic.rs"]
pub(crate) mod panic;
