//! How full the heap is. Reading takes no lock, so the report of a crash can do it.

use core::fmt;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};

use super::regions::Growth;

static USED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static SIZE: AtomicUsize = AtomicUsize::new(0);
/// Set by a refusal, and cleared by the next request that succeeds.
static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
static GROWS: AtomicBool = AtomicBool::new(false);

/// How much of the heap is used, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The sizes of all live allocations. Each takes a few bytes more, which are not counted.
    pub used: usize,
    /// The most that `used` has been.
    pub peak: usize,
    /// What the heap has taken from the system.
    pub size: usize,
}

/// The figures of the heap that [`heap!`](crate::heap!) made. All are 0 until the first allocation.
pub fn usage() -> Usage {
    Usage {
        used: USED.load(Relaxed),
        peak: PEAK.load(Relaxed),
        size: SIZE.load(Relaxed),
    }
}

/// Only under the arena's lock, which spares it an atomic step.
#[inline]
pub(super) fn note_resize(old_size: usize, new_size: usize) {
    let used = USED.load(Relaxed) - old_size + new_size;
    USED.store(used, Relaxed);
    PEAK.store(PEAK.load(Relaxed).max(used), Relaxed);
    HAS_REFUSED.store(false, Relaxed);
}

/// Only under the arena's lock.
#[inline]
pub(super) fn note_free(size: usize) {
    USED.store(USED.load(Relaxed) - size, Relaxed);
}

pub(super) fn note_growth(bytes: usize) {
    SIZE.fetch_add(bytes, Relaxed);
}

/// Tells whether the request before this one succeeded.
pub(super) fn note_refusal(growth: Growth) -> bool {
    GROWS.store(growth == Growth::OnDemand, Relaxed);
    !HAS_REFUSED.swap(true, Relaxed)
}

/// Why the latest request failed, if it did.
#[inline]
pub(crate) fn latest_refusal() -> Option<Refusal> {
    HAS_REFUSED.load(Relaxed).then_some(Refusal)
}

pub(crate) struct Refusal;

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Usage { used, size, .. } = usage();
        let advice = match (GROWS.load(Relaxed), size) {
            (true, _) => "the system has too little left for it to grow",
            (false, 0) => "the system cannot give it the size in `leveret::heap!`",
            (false, _) => "raise the size in `leveret::heap!`",
        };
        write!(
            f,
            "the heap has {size} bytes, of which {used} are in use: {advice}"
        )
    }
}
