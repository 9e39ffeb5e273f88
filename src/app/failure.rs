//! Showing why a program failed, and leaving the console usable afterwards.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::{devices, status};

static HAS_ERROR_AT_EXIT: AtomicBool = AtomicBool::new(false);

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
#[path = "crash.rs"]
pub(crate) mod crash;
