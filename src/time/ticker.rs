//! Ticks at a steady rate.

use core::future::poll_fn;
use core::mem;
use core::pin::pin;
use core::task::{Poll, ready};

use super::{Duration, Instant, sleep_until};
use crate::executor::Local;
use crate::wait::budget;

/// The longest lag that [`MissedTicks::CatchUpOrSkip`] makes up for.
const SHORT_LAG: Duration = Duration::from_secs(1);

/// What a [`Ticker`] does about the ticks that came due while nobody waited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissedTicks {
    /// Gives them all, one after another, however many they are. Other tasks run in between.
    CatchUp,
    /// Gives only the latest.
    Skip,
    /// Catches up after a lag of up to one second. After a longer one, as when the lid was shut, it
    /// skips.
    #[default]
    CatchUpOrSkip,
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
    /// Whether a wait for the upcoming tick has been pending. A loop makes a new wait each round.
    has_waited: bool,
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
            missed: MissedTicks::default(),
            has_waited: false,
        }
    }

    /// Chooses what to do after falling behind. The default is
    /// [`CatchUpOrSkip`](MissedTicks::CatchUpOrSkip).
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
        let mut sleep = pin!(sleep_until(self.start + self.upcoming()));
        poll_fn(|context| {
            let has_waited = mem::replace(&mut self.has_waited, true);
            ready!(sleep.as_mut().poll(context));
            // A task that is over its budget is about to yield anyway.
            let is_task = || Local::polling_with(context.waker()).is_some();
            if !has_waited && !budget::has_refused() && is_task() {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            Poll::Ready(())
        })
        .await;
        self.has_waited = false;
        self.ticked = match self.missed {
            MissedTicks::CatchUp => self.upcoming(),
            MissedTicks::Skip => self.skip_after(self.period),
            MissedTicks::CatchUpOrSkip => self.skip_after(self.period.max(SHORT_LAG)),
        };
        self.start + self.ticked
    }

    fn upcoming(&self) -> Duration {
        self.ticked.saturating_add(self.period)
    }

    /// The upcoming tick, or the latest that is due if the upcoming one is late by `lag`.
    fn skip_after(&self, lag: Duration) -> Duration {
        let now = Instant::now();
        if now < self.start + self.upcoming().saturating_add(lag) {
            return self.upcoming();
        }
        let running = (now - self.start).as_nanos();
        let since_tick = running.checked_rem(self.period.as_nanos()).unwrap_or(0);
        Duration::from_nanos_u128(running - since_tick)
    }
}
