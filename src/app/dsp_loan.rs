//! Whether the system wants the sound processor.
//!
//! It is kept here, since a program may open its sound at a moment when the answer is yes.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::{Suspension, participant, status};

/// A bit for each [`Reason`]. Only the life cycle changes it, before it takes the members' lock.
static REASONS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy)]
pub(super) enum Reason {
    Menu = 1,
    Sleep = 2,
    /// APT's parameter 8.
    Request = 4,
    /// The system has woken the program, and kept the DSP.
    Forfeit = 8,
    /// An ordinary wake-up ends them all.
    Any = 15,
}

pub(crate) fn is_lent() -> bool {
    REASONS.load(Relaxed) != 0
}

/// Whether the DSP is lent, and is not expected back.
pub(crate) fn is_forfeit() -> bool {
    REASONS.load(Relaxed) & Reason::Forfeit as u32 != 0
        || is_lent() && status::get().is_ordered_to_close
}

pub(super) fn forfeit() {
    if is_lent() {
        lend(Reason::Forfeit);
    }
}

/// Returns when the program has given it up.
#[inline(never)]
pub(super) fn lend(reason: Reason) {
    REASONS.store(REASONS.load(Relaxed) | reason as u32, Relaxed);
    participant::suspend(Suspension::Sound);
}

#[inline(never)]
pub(super) fn take_back(reason: Reason) {
    REASONS.store(REASONS.load(Relaxed) & !(reason as u32), Relaxed);
    participant::resume(Suspension::Sound);
}
