//! Stopping what Leveret has started.
//!
//! Each part registers when it starts, so a part that a program does not use is not linked.

use core::sync::atomic::AtomicUsize;
use core::{fmt, ptr};

use super::shared_objects;
use crate::primitives::Ordering::Relaxed;
use crate::primitives::{AtomicPtr, array_of, rolled, shared_static};
use crate::{Error, ErrorKind};

/// The parts, in the order in which they stop. Each may still use those after it.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    BlockingWorkers,
    #[cfg(feature = "log")]
    Log,
    Files,
    FileWorkers,
    Network,
    ServiceWorkers,
    Reactor,
    Timekeeper,
}

const STAGES: usize = Stage::Timekeeper as usize + 1;

/// Stops one part. It must do no harm if the part is not running.
pub(crate) type Stop = fn() -> Result<(), StuckThread>;

shared_static! {
    static STOPS: [AtomicPtr<Stop>; STAGES] = array_of!(AtomicPtr::new(ptr::null_mut()));
}

pub(crate) fn register(stage: Stage, stop: &'static Stop) {
    STOPS[stage as usize].store(ptr::from_ref(stop).cast_mut(), Relaxed);
}

/// The index of a stage that `shutdown` leaves running, plus one.
static SPARED: AtomicUsize = AtomicUsize::new(0);

/// Has [`shutdown`] pass over one stage, until [`stop_spared`].
pub(crate) fn spare(stage: Stage) {
    SPARED.store(stage as usize + 1, Relaxed);
}

pub(crate) fn stop_spared() -> Result<(), StuckThread> {
    let index = SPARED.swap(0, Relaxed).checked_sub(1);
    index.map_or(Ok(()), |index| stop(&STOPS[index]))
}

/// Writes, flushes and closes all that is open, and leaves the other parts running.
pub(crate) fn stop_files() -> Result<(), StuckThread> {
    let [files, workers] = [Stage::Files, Stage::FileWorkers].map(|stage| &STOPS[stage as usize]);
    stop(files).and(stop(workers))
}

fn stop(stop: &AtomicPtr<Stop>) -> Result<(), StuckThread> {
    // SAFETY: it is null or came from a `&'static Stop`.
    unsafe { stop.load(Relaxed).as_ref() }.map_or(Ok(()), |stop| stop())
}

/// Ends Leveret's own threads and closes its kernel objects. They start again on their next use.
///
/// [`main!`](crate::main) does this at exit. Any other program calls it once its executors have
/// stopped, and before it frees what those threads use. While `println!` is connected to
/// `cargo leveret run --console`, the network keeps running.
///
/// # Errors
///
/// Names the first thread that was still busy after 3 s. That thread runs on; all else has stopped.
/// The time does not count while the console sleeps, or while a write to the card makes progress.
pub fn shutdown() -> Result<(), StuckThread> {
    let mut outcome = Ok(());
    for (number, stage) in (1..).zip(rolled(&STOPS[..])) {
        if number != SPARED.load(Relaxed) {
            outcome = outcome.and(stop(stage));
        }
    }
    shared_objects::close_unused();
    outcome
}

/// One of Leveret's threads did not end in time. A service call cannot be interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StuckThread {
    /// The thread's name.
    pub name: &'static str,
}

impl fmt::Display for StuckThread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "thread '{}' is still busy, and is left behind",
            self.name
        )
    }
}

impl core::error::Error for StuckThread {}

impl From<StuckThread> for Error {
    fn from(_: StuckThread) -> Self {
        Self::new(
            ErrorKind::TimedOut,
            "one of Leveret's threads did not end in time",
        )
    }
}
