//! Stopping what Leveret has started.
//!
//! Each part joins the list when it starts, so a part that a program does not use is not linked.

use core::{fmt, ptr};

use super::primitives::Ordering::Relaxed;
use super::primitives::{AtomicPtr, array_of, rolled, shared_static};
use crate::{Error, ErrorKind};

/// More than Leveret has.
const MOST_PARTS: usize = 12;

shared_static! {
    /// Filled from the start. Parts never change, so no access needs an ordering.
    static PARTS: [AtomicPtr<Part>; MOST_PARTS] = array_of!(AtomicPtr::new(ptr::null_mut()));
    static SPARED: AtomicPtr<Part> = AtomicPtr::new(ptr::null_mut());
}

/// When a part stops. It may still use those of a later rank, but none of its own or an earlier one.
#[derive(Clone, Copy)]
pub(crate) enum Rank {
    /// It runs the program's code, which may use anything.
    UserCode,
    /// It holds data that is yet to be written.
    Buffers,
    Connections,
    /// It makes the service calls of the parts above.
    Workers,
    /// It only waits, and wakes others.
    Wakers,
    /// It keeps deadlines, as any wake may need.
    Timers,
    /// Every thread that blocks needs it.
    KernelObjects,
}

/// Something with threads, sessions or kernel objects of its own.
pub(crate) struct Part {
    pub(crate) rank: Rank,
    /// It must do no harm if the part is not running.
    pub(crate) stop: fn() -> Result<(), StuckThread>,
    /// Whether it is stopped after a panic too, since data would be lost otherwise.
    pub(crate) stops_after_panic: bool,
}

impl Part {
    pub(crate) const fn new(rank: Rank, stop: fn() -> Result<(), StuckThread>) -> Self {
        Self {
            rank,
            stop,
            stops_after_panic: false,
        }
    }

    pub(crate) const fn also_after_panic(self) -> Self {
        Self {
            stops_after_panic: true,
            ..self
        }
    }

    /// Puts it on the list, unless it is there.
    #[inline(never)]
    pub(crate) fn join(&'static self) {
        let own = ptr::from_ref(self).cast_mut();
        for place in rolled(&PARTS[..]) {
            match place.compare_exchange(ptr::null_mut(), own, Relaxed, Relaxed) {
                Err(other) if other != own => {}
                _ => return,
            }
        }
        unreachable!()
    }

    /// Has [`shutdown`] pass over it, until [`stop_spared`].
    pub(crate) fn spare(&'static self) {
        SPARED.store(ptr::from_ref(self).cast_mut(), Relaxed);
    }
}

fn part_at(place: *mut Part) -> Option<&'static Part> {
    // SAFETY: each pointer in this file is null or came from a `&'static Part`.
    unsafe { place.as_ref() }
}

/// Stops each part that `is_chosen`, and gives the first failure.
#[inline(never)]
fn stop_parts(is_chosen: fn(&Part) -> bool) -> Result<(), StuckThread> {
    let mut outcome = Ok(());
    for rank in 0..core::hint::black_box(Rank::KernelObjects as u8 + 1) {
        let parts = rolled(&PARTS[..]).iter();
        for part in parts.map_while(|place| part_at(place.load(Relaxed))) {
            if part.rank as u8 == rank && is_chosen(part) {
                outcome = outcome.and((part.stop)());
            }
        }
    }
    outcome
}

pub(crate) fn stop_spared() -> Result<(), StuckThread> {
    part_at(SPARED.swap(ptr::null_mut(), Relaxed)).map_or(Ok(()), |part| (part.stop)())
}

/// Saves what would be lost, and leaves the other parts running.
pub(crate) fn stop_after_panic() -> Result<(), StuckThread> {
    stop_parts(|part| part.stops_after_panic)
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
    stop_parts(|part| !ptr::eq(part, SPARED.load(Relaxed)))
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
