//! Ticks at a steady rate.

use super::{Duration, Instant, sleep_until};

/// What a [`Ticker`] does about the ticks that came due while nobody waited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissedTicks {
    /// Gives them all, one after another. Other tasks run in between.
    #[default]
    CatchUp,
    /// Gives only the latest.
    Skip,
}

/// Ticks at a steady rate, without drift: tick *n* is due exactly *n* periods after the start.
///
/// ```
/// use leveret::time::{Duration, MissedTicks, Ticker};
///
/// # leveret::test::run(|| async {
/// let mut frames = Ticker::every(Duration::from_millis(20)).on_missed(MissedTicks::Skip);
/// let first = frames.next().await;
/// let second = frames.next().await;
/// assert!((second - first).abs_diff(Duration::from_millis(20)) < Duration::from_nanos(4));
/// # });
/// ```
#[derive(Clone, Debug)]
pub struct Ticker {
    start: Instant,
    period: Duration,
    /// From the start to the last tick. A period is rarely a whole number of system ticks, so
    /// adding it to an `Instant` again and again would drift.
    ticked: Duration,
    missed: MissedTicks,
}

impl Ticker {
    /// A ticker whose first tick is due one `period` from now.
    ///
    /// With a period of zero, every tick is due at once.
    pub fn every(period: Duration) -> Self {
        Self {
            start: Instant::now(),
            period,
            ticked: Duration::ZERO,
            missed: MissedTicks::CatchUp,
        }
    }

    /// Chooses what to do after falling behind. The default is to catch up.
    #[must_use]
    pub fn on_missed(self, missed: MissedTicks) -> Self {
        Self { missed, ..self }
    }

    /// Starts again: the next tick is due one period from now.
    pub fn reset(&mut self) {
        self.start = Instant::now();
        self.ticked = Duration::ZERO;
    }

    /// Waits for the next tick, and returns the moment at which it was due.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses no tick.
    pub async fn next(&mut self) -> Instant {
        sleep_until(self.start + self.upcoming()).await;
        self.ticked = match self.missed {
            MissedTicks::CatchUp => self.upcoming(),
            MissedTicks::Skip => self.latest_due(),
        };
        self.start + self.ticked
    }

    fn upcoming(&self) -> Duration {
        self.ticked.saturating_add(self.period)
    }

    fn latest_due(&self) -> Duration {
        let now = Instant::now();
        if now < self.start + self.upcoming().saturating_add(self.period) {
            return self.upcoming();
        }
        let running = (now - self.start).as_nanos();
        let since_tick = running.checked_rem(self.period.as_nanos()).unwrap_or(0);
        Duration::from_nanos_u128(running - since_tick)
    }
}
