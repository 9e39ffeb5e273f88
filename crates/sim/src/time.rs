//! Virtual time.

use std::ops::{Add, AddAssign, Sub};
use std::time::Duration;

const TICKS_PER_SECOND: u128 = 268_111_856;
const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// A span of system ticks, or a moment counted in them from the start of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticks(pub u64);

impl Ticks {
    /// Longer than any run.
    pub const NEVER: Self = Self(u64::MAX);

    /// Rounds down, so a caller that must not wake early has to round up itself.
    pub(crate) const fn from_nanos(nanos: u64) -> Self {
        Self((nanos as u128 * TICKS_PER_SECOND / NANOS_PER_SECOND) as u64)
    }

    pub(crate) const fn from_micros(micros: u64) -> Self {
        Self::from_nanos(micros * 1000)
    }

    /// Rounds down.
    pub fn as_nanos(self) -> u128 {
        u128::from(self.0) * NANOS_PER_SECOND / TICKS_PER_SECOND
    }

    /// Rounds to the nearest microsecond.
    pub fn duration(self) -> Duration {
        let micros = (u128::from(self.0) * 1_000_000 + TICKS_PER_SECOND / 2) / TICKS_PER_SECOND;
        Duration::from_micros(micros as u64)
    }
}

impl Add for Ticks {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Ticks {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Ticks {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// Something that happens at every multiple of a period, and is caught up with on demand.
pub(crate) struct Beat {
    period: Ticks,
    count: u64,
}

impl Beat {
    pub fn new(period: Ticks) -> Self {
        Self { period, count: 0 }
    }

    /// How many beats there have been, as of the latest [`Beat::advance`].
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn next(&self) -> Ticks {
        Ticks(self.period.0 * (self.count + 1))
    }

    /// Gives how many beats there have been since the last call.
    pub fn advance(&mut self, now: Ticks) -> u64 {
        let before = std::mem::replace(&mut self.count, now.0 / self.period.0);
        self.count - before
    }
}

/// How long a call may block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timeout {
    Poll,
    After(Ticks),
    Never,
}

impl Timeout {
    pub fn from_words(low: u32, high: u32) -> Result<Self, String> {
        match signed_nanos(low, high) {
            -1 => Ok(Self::Never),
            0 => Ok(Self::Poll),
            nanos @ 1.. => Ok(Self::After(Ticks::from_nanos(nanos.unsigned_abs()))),
            nanos => Err(format!(
                "the timeout is {nanos} ns, and -1 is the only negative one with a known meaning"
            )),
        }
    }
}

pub(crate) fn signed_nanos(low: u32, high: u32) -> i64 {
    join_words(low, high).cast_signed()
}

pub(crate) fn join_words(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The low word, then the high word.
pub(crate) fn split_words(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nanoseconds_round_down_and_never_overflow() {
        assert_eq!(Ticks::from_nanos(3), Ticks(0));
        assert_eq!(Ticks::from_nanos(4), Ticks(1));
        assert_eq!(Ticks::from_nanos(999_999_999), Ticks(268_111_855));
        assert_eq!(
            Ticks::from_nanos(9_000_000_000_000_000_000),
            Ticks(9_000_000_000 * 268_111_856)
        );
    }
}
