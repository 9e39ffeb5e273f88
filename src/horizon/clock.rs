//! The system tick, and conversions to and from it.
//!
//! The processor cannot divide, so the conversions that every sleep needs only multiply.

use core::ops::{Add, AddAssign, Sub, SubAssign};
use core::time::Duration;

use super::svc;

/// How often the system tick advances. It is the same on a New 3DS at 804 MHz.
pub const TICKS_PER_SECOND: u64 = 268_111_856;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// A moment, in system ticks (3.73 ns) since power-on.
///
/// Adding a [`Duration`] rounds up to a whole tick, so that no deadline comes early. Arithmetic
/// saturates instead of panicking: `Instant::now() + Duration::MAX` means "never".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(u64);

impl Instant {
    /// Reads the clock, which is a kernel call.
    pub fn now() -> Self {
        Self(svc::system_tick())
    }

    /// The moment at which the system tick is `ticks`.
    pub const fn from_ticks(ticks: u64) -> Self {
        Self(ticks)
    }

    /// The system tick at this moment.
    pub const fn ticks(self) -> u64 {
        self.0
    }

    /// The time from `earlier` to this moment, or zero if `earlier` is later.
    pub const fn duration_since(self, earlier: Self) -> Duration {
        let ticks = self.0.saturating_sub(earlier.0);
        // Below 16 s, the compiler turns the division into one multiplication.
        if ticks >> 32 != 0 {
            return long_duration(ticks);
        }
        let (ticks, rate) = (ticks as u32, TICKS_PER_SECOND as u32);
        Duration::new((ticks / rate) as u64, nanos_in(ticks % rate))
    }

    /// The time since this moment, or zero if it is still to come.
    pub fn elapsed(self) -> Duration {
        Self::now().duration_since(self)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    #[inline]
    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(ticks_in(duration)))
    }
}

impl Sub<Duration> for Instant {
    type Output = Self;

    #[inline]
    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(ticks_in(duration)))
    }
}

impl Sub for Instant {
    type Output = Duration;

    #[inline]
    fn sub(self, earlier: Self) -> Duration {
        self.duration_since(earlier)
    }
}

impl AddAssign<Duration> for Instant {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl SubAssign<Duration> for Instant {
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

/// The fewest ticks that last as long as `duration`.
#[inline]
const fn ticks_in(duration: Duration) -> u64 {
    const TICKS_PER_NANO_Q32: u64 = (TICKS_PER_SECOND << 32) / NANOS_PER_SECOND;
    let nanos = duration.subsec_nanos() as u64;
    // The estimate is at most 1.25 too low, and the remainder tells by how much.
    let estimate = (nanos * TICKS_PER_NANO_Q32) >> 32;
    let remainder = nanos * TICKS_PER_SECOND - estimate * NANOS_PER_SECOND;
    let fraction = estimate + (remainder > 0) as u64 + (remainder > NANOS_PER_SECOND) as u64;
    let whole = duration.as_secs().saturating_mul(TICKS_PER_SECOND);
    whole.saturating_add(fraction)
}

#[cold]
#[inline(never)]
const fn long_duration(ticks: u64) -> Duration {
    let rest = (ticks % TICKS_PER_SECOND) as u32;
    Duration::new(ticks / TICKS_PER_SECOND, nanos_in(rest))
}

/// The whole nanoseconds in `ticks`, which must be less than a second.
#[inline]
const fn nanos_in(ticks: u32) -> u32 {
    const NANOS_PER_TICK_Q30: u64 = (NANOS_PER_SECOND << 30) / TICKS_PER_SECOND;
    const HZ: u32 = TICKS_PER_SECOND as u32;
    // The estimate is at most 1.25 too low, so the remainder fits in the low words.
    let estimate = ((ticks as u64 * NANOS_PER_TICK_Q30) >> 30) as u32;
    let exact = ticks.wrapping_mul(NANOS_PER_SECOND as u32);
    let remainder = exact.wrapping_sub(estimate.wrapping_mul(HZ));
    estimate + (remainder >= HZ) as u32
}

/// A time as the kernel takes it: signed nanoseconds, with -1 for "for ever".
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct KernelTimeout(i64);

impl KernelTimeout {
    pub(crate) const FOREVER: Self = Self(-1);
    pub(crate) const ZERO: Self = Self(0);

    /// Some 68 years. Longer waits are cut to it, which keeps all sums far from overflow.
    const MOST_TICKS: u64 = 1 << 59;

    /// A timeout that does not end before `duration` has passed.
    pub(crate) const fn from_duration(duration: Duration) -> Self {
        Self::from_ticks(ticks_in(duration))
    }

    /// A timeout that, begun at `now` or later, does not end before `deadline`.
    pub(crate) const fn between(now: Instant, deadline: Instant) -> Self {
        if deadline.0 == u64::MAX {
            return Self::FOREVER;
        }
        Self::from_ticks(deadline.0.saturating_sub(now.0))
    }

    pub(crate) fn sooner(self, other: Self) -> Self {
        // As an unsigned number, `FOREVER` is the largest.
        core::cmp::min_by_key(self, other, |timeout| timeout.0.cast_unsigned())
    }

    /// Rounds up, by at most 1 ns for each 16 s and 1 ns more.
    const fn from_ticks(ticks: u64) -> Self {
        const NANOS_PER_TICK_Q32: u64 = (NANOS_PER_SECOND << 32).div_ceil(TICKS_PER_SECOND);
        const WHOLE: u64 = NANOS_PER_TICK_Q32 >> 32;
        const FRACTION: u64 = NANOS_PER_TICK_Q32 & 0xFFFF_FFFF;
        let ticks = if ticks < Self::MOST_TICKS {
            ticks
        } else {
            Self::MOST_TICKS
        };
        let (high, low) = (ticks >> 32, ticks & 0xFFFF_FFFF);
        let nanos = ticks * WHOLE + high * FRACTION + (low * FRACTION).div_ceil(1 << 32);
        Self(nanos as i64)
    }

    /// Low word first.
    pub(crate) const fn words(self) -> [u32; 2] {
        [self.0 as u32, (self.0 >> 32) as u32]
    }
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const HZ: u128 = TICKS_PER_SECOND as u128;
    const GIGA: u128 = NANOS_PER_SECOND as u128;

    /// Values of every magnitude below 2^`bits`.
    fn up_to_bits(bits: u32) -> impl Strategy<Value = u64> {
        (any::<u64>(), 64 - bits..64).prop_map(|(value, shift)| value >> shift)
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(20_000))]

        #[test]
        fn a_duration_becomes_the_fewest_ticks_that_cover_it(
            seconds in up_to_bits(64),
            nanos in 0..1_000_000_000_u32,
        ) {
            let duration = Duration::new(seconds, nanos);
            let exact = (duration.as_nanos() * HZ).div_ceil(GIGA);
            prop_assert_eq!(ticks_in(duration), u64::try_from(exact).unwrap_or(u64::MAX));
        }

        #[test]
        fn ticks_survive_a_round_trip_through_a_duration(ticks in up_to_bits(64)) {
            let duration = Instant(ticks) - Instant(0);
            prop_assert_eq!(duration.as_nanos(), u128::from(ticks) * GIGA / HZ);
            prop_assert_eq!(Instant(0) + duration, Instant(ticks));
        }

        #[test]
        fn a_timeout_is_never_short_and_barely_long(ticks in up_to_bits(59)) {
            let exact = (u128::from(ticks) * GIGA).div_ceil(HZ);
            let excess = KernelTimeout::from_ticks(ticks).0 as i128 - exact as i128;
            prop_assert!((0..=1 + i128::from(ticks >> 32)).contains(&excess));
        }
    }

    #[test]
    fn the_longest_timeout_is_still_positive() {
        assert!(KernelTimeout::from_duration(Duration::MAX).0 > 1 << 60);
    }
}
