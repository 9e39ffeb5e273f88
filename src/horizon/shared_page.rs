//! The page in which the system keeps what changes. Reading it takes no call.

use super::seam::pointer_to;

const START: u32 = 0x1FF8_1000;

pub(crate) fn has_headphones() -> bool {
    // SAFETY: every process has the page mapped, and only the system writes to it.
    unsafe { pointer_to::<u8>(START + 0xC0).read_volatile() != 0 }
}
