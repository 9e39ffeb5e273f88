//! How full the heap is. Reading takes no lock, so the report of a crash can do it.

use core::fmt;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};

static USED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static SIZE: AtomicUsize = AtomicUsize::new(0);
/// The size of the latest request that was refused, or 0.
static REFUSED: AtomicUsize = AtomicUsize::new(0);
/// Set when a heap of a stated size first asks for its pages.
pub(super) static HAS_STATED_SIZE: AtomicBool = AtomicBool::new(false);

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
}

/// Only under the arena's lock.
#[inline]
pub(super) fn note_free(size: usize) {
    USED.store(USED.load(Relaxed) - size, Relaxed);
}

pub(super) fn note_growth(bytes: usize) {
    SIZE.fetch_add(bytes, Relaxed);
}

pub(super) fn note_refusal(bytes: usize) {
    REFUSED.store(bytes, Relaxed);
}

/// Why the heap last refused a request, if it ever has.
#[inline]
pub(crate) fn latest_refusal() -> Option<Refusal> {
    let bytes = REFUSED.load(Relaxed);
    (bytes > 0).then_some(Refusal { bytes })
}

pub(crate) struct Refusal {
    bytes: usize,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Usage { used, size, .. } = usage();
        let advice = match (HAS_STATED_SIZE.load(Relaxed), size) {
            (false, _) => "the system has too little left for it to grow",
            (true, 0) => "the system cannot give it the size in `leveret::heap!`",
            (true, _) => "raise the size in `leveret::heap!`",
        };
        write!(f, "{} bytes were refused; ", self.bytes)?;
        write!(
            f,
            "the heap has {size} bytes, of which {used} are in use: {advice}"
        )
    }
}
