//! How a test ended.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::rt::entry::{Entry, Seat, Termination};

/// The exit status of a test that could not run here.
pub(super) const SKIPPED: u8 = 77;

static IS_SKIPPED: AtomicBool = AtomicBool::new(false);

/// Has the running test reported as skipped, whatever it returns.
pub(super) fn mark_skipped() {
    IS_SKIPPED.store(true, Relaxed);
}

/// Runs a test, stops what it started, and gives its exit status.
pub(super) fn run<Shape>(entry: impl Entry<Shape>, seat: impl Seat) -> u8 {
    let status = entry.run(seat).max(crate::shutdown().report());
    if IS_SKIPPED.swap(false, Relaxed) {
        SKIPPED
    } else {
        status
    }
}
