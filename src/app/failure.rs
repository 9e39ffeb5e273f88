//! Showing why a program failed, and leaving the console usable afterwards.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::{devices, status};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::seam::thread_key;
use crate::horizon::svc;

/// The key of the thread that has panicked, or 0.
static PANICKED: AtomicU32 = AtomicU32::new(0);

/// After a panic, nothing may scroll its report away.
pub(super) fn silences_this_thread() -> bool {
    let panicked = PANICKED.load(Relaxed);
    panicked != 0 && panicked != thread_key().0
}

/// Never returns if another thread has panicked: that one ends the program.
pub(super) fn yield_to_panic() {
    while silences_this_thread() {
        svc::sleep_thread(KernelTimeout::from_duration(core::time::Duration::MAX));
    }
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
