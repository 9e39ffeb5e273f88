//! How a test ended.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8};

use crate::rt::entry::{Entry, Storage, Termination};
use crate::{Error, ErrorKind, Result};

/// The exit status of a test that could not run here.
pub(super) const SKIPPED: u8 = 77;
/// The status of a test that has to be run again, in a process of its own.
pub(super) const WANTS_OWN_PROCESS: u8 = 78;

/// The running test's status whatever it returns, or 0.
static FORCED_STATUS: AtomicU8 = AtomicU8::new(0);
pub(super) static SHARES_PROCESS: AtomicBool = AtomicBool::new(false);

/// Has the running test reported as skipped. Return the error, which prints the `reason`.
///
/// ```
/// use leveret::horizon::Platform;
///
/// leveret::tests! {
///     fn the_camera_takes_a_picture() -> leveret::Result<()> {
///         if Platform::current() != Platform::Console {
///             return Err(leveret::test::skip("only a console has a camera"));
///         }
///         Ok(())
///     }
/// }
/// ```
pub fn skip(reason: &'static str) -> Error {
    FORCED_STATUS.store(SKIPPED, Relaxed);
    Error::new(ErrorKind::Unsupported, reason)
}

/// Makes sure that no other test runs in this process. Call it first, in a test that needs fresh
/// statics or leaves something behind.
///
/// # Errors
///
/// [`Unsupported`](ErrorKind::Unsupported) where a whole file of tests runs in one process.
/// `cargo leveret test --runner` then runs the test again by itself, and `--console` skips it.
pub fn require_own_process() -> Result<()> {
    if !SHARES_PROCESS.load(Relaxed) {
        return Ok(());
    }
    FORCED_STATUS.store(WANTS_OWN_PROCESS, Relaxed);
    let reason = "this needs a process of its own";
    Err(Error::new(ErrorKind::Unsupported, reason))
}

#[cfg(target_os = "horizon")]
pub(super) static IS_ALONE_ON_EMULATOR: AtomicBool = AtomicBool::new(false);

/// Runs a test, stops what it started, and gives its exit status.
pub(super) fn run<Shape>(entry: impl Entry<Shape>, storage: impl Storage) -> u8 {
    let status = entry.run(storage).max(crate::shutdown().report());
    match FORCED_STATUS.swap(0, Relaxed) {
        0 => status,
        forced => forced,
    }
}
