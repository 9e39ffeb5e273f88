//! On the desktop the program shares its process, and so its allocator, with the model.
//!
//! Only what the program's own code allocates comes from the heap. The rest is the host's.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use crate::horizon::seam;

/// All linear memory lies in one allocation of the host's, so nothing else lies between these.
static START: AtomicUsize = AtomicUsize::new(usize::MAX);
static END: AtomicUsize = AtomicUsize::new(0);

/// The report of a panic is the model's too, and must work when the heap is full.
pub(super) fn is_program_running() -> bool {
    seam::is_in_program() && !std::thread::panicking()
}

pub(super) fn note_pages(start: *mut u8, bytes: usize) {
    START.fetch_min(start.addr(), Relaxed);
    END.fetch_max(start.addr() + bytes, Relaxed);
}

pub(super) fn is_in_heap(block: *mut u8) -> bool {
    (START.load(Relaxed)..END.load(Relaxed)).contains(&block.addr())
}
