//! The addresses at which stacks lie, each above a gap that is never mapped.
//!
//! Horizon has no guard pages. But a program picks the addresses of its heap, as libctru does.

use core::ops::Range;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::memory::{PAGE_BYTES, Pages};
use crate::base::settings::STACK_GAP;
use crate::{Error, ErrorKind, Result};

pub(super) const AREA: Range<u32> = 0x0A00_0000..0x0E00_0000;

/// The bytes that are given out, from the top down.
static TAKEN: AtomicU32 = AtomicU32::new(0);

/// The stack starts at the first byte. It takes no lock, so the report of a crash can use it.
pub(crate) fn allocate(bytes: usize) -> Result<Pages> {
    const NO_ROOM: Error = Error::new(
        ErrorKind::LimitReached,
        "cannot allocate a stack: all stacks and the gaps below them must fit in 64 MiB",
    );
    let whole = |bytes: usize| bytes.min(AREA.len()).next_multiple_of(PAGE_BYTES) as u32;
    let (bytes, gap) = (whole(bytes), whole(STACK_GAP));
    let take = |taken| Some(taken + bytes + gap).filter(|&all| all as usize <= AREA.len());
    let taken = TAKEN
        .fetch_update(Relaxed, Relaxed, take)
        .or(Err(NO_ROOM))?;
    Pages::at(AREA.end - taken - bytes, bytes).map_err(|code| {
        // So that trying again does not use the area up.
        let _ = TAKEN.compare_exchange(taken + bytes + gap, taken, Relaxed, Relaxed);
        Error::from_code(code, "cannot allocate a stack")
    })
}
