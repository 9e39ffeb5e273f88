//! The words of a thread's block that say who handles its processor exceptions.

use super::seam::thread_block;

const OFFSET: usize = 0x40;

/// Gives the calling thread a handler: its address, the top of its stack, and where its data go.
///
/// # Safety
///
/// The first word must be 0, or else all three must be fit for that.
pub(crate) unsafe fn set(words: [u32; 3]) {
    let place = thread_block().wrapping_byte_add(OFFSET);
    // SAFETY: the three words lie in this thread's own block.
    unsafe { place.cast::<[u32; 3]>().write_volatile(words) };
}

/// Leaves the calling thread with no handler of its own. A new block may hold anything.
pub(crate) fn use_main_threads() {
    // SAFETY: the first word is 0.
    unsafe { set([0; 3]) };
}
