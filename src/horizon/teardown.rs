//! Stopping what Leveret has started.
//!
//! Each part registers when it starts, so a part that a program does not use is not linked.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use super::shared_objects;

/// The parts, in the order in which they stop. Each may still use those after it.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Timekeeper,
}

const STAGES: usize = Stage::Timekeeper as usize + 1;

static STOPS: [AtomicPtr<fn()>; STAGES] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

/// Has [`shutdown`] call `stop`, which must do no harm if the part is not running.
pub(crate) fn register(stage: Stage, stop: &'static fn()) {
    STOPS[stage as usize].store(ptr::from_ref(stop).cast_mut(), Relaxed);
}

/// Ends Leveret's own threads and closes its kernel objects. They start again on their next use.
///
/// [`main!`](crate::main) does this at exit. Any other program calls it once its executors have
/// stopped, and before it frees what those threads use.
pub fn shutdown() {
    for stop in &STOPS {
        // SAFETY: it is null or came from a `&'static fn()`.
        if let Some(stop) = unsafe { stop.load(Relaxed).as_ref() } {
            stop();
        }
    }
    shared_objects::close_unused();
}
