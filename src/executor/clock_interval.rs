//! How many polls a busy executor makes between two readings of the clock.
//!
//! A reading costs as much as five yields, so quick polls share one. Slow polls get one each, or a
//! sleep would end many of them late.

use crate::base::primitives::{Cell, const_fn};
use crate::horizon::clock::{Instant, TICKS_PER_SECOND};

/// The polls between two readings should take no longer than this, which is 0.25 ms.
const PERIOD_TICKS: u32 = (TICKS_PER_SECOND / 4000) as u32;

pub(super) struct ClockInterval {
    /// The program's limit.
    longest: Cell<u32>,
    /// The polls since the last slow one, as far as they have been timed.
    quick_polls: Cell<u32>,
    /// The low word of the latest reading.
    last_reading: Cell<u32>,
}

impl ClockInterval {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                longest: Cell::new(0),
                quick_polls: Cell::new(0),
                last_reading: Cell::new(0),
            }
        }
    }

    /// `polls` must not be 0.
    pub(super) fn set_longest(&self, polls: u32) {
        self.longest.set(polls);
        self.quick_polls.set(0);
    }

    /// The interval while no task sleeps. Nothing is learnt of the polls meanwhile.
    #[inline]
    pub(super) fn without_reading(&self) -> u32 {
        self.quick_polls.set(0);
        self.longest.get()
    }

    /// The interval that follows the reading `now`.
    #[inline]
    pub(super) fn after_reading(&self, now: Instant) -> u32 {
        let now = now.ticks() as u32;
        let elapsed = now.wrapping_sub(self.last_reading.replace(now));
        let (quick_polls, longest) = (self.quick_polls.get(), self.longest.get());
        if elapsed > PERIOD_TICKS {
            self.quick_polls.set(0);
        } else if quick_polls / 2 >= longest {
            return longest;
        } else if elapsed < PERIOD_TICKS / 2 {
            let timed = self.trusted(1);
            self.quick_polls.set(quick_polls.saturating_add(timed));
        }
        self.trusted(1)
    }

    /// The interval from a moment at which the clock has been read for another reason. It is at
    /// least 2 where the limit allows, so that a task that wakes and sleeps again costs no reading.
    #[inline]
    pub(super) fn afresh(&self) -> u32 {
        self.trusted(2)
    }

    /// Half of the quick polls, since one or two say little about the next.
    #[inline]
    fn trusted(&self, least: u32) -> u32 {
        let half = self.quick_polls.get() / 2;
        half.max(least).min(self.longest.get())
    }
}
