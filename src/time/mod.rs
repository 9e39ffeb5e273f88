//! The clock, sleeps, timeouts and tickers.
//!
//! ```
//! use leveret::time::{Duration, Instant, sleep, timeout};
//!
//! # leveret::test::run(|| async {
//! let start = Instant::now();
//! let nap = sleep(Duration::from_secs(60));
//! assert!(timeout(Duration::from_millis(5), nap).await.is_err());
//! assert!(start.elapsed() >= Duration::from_millis(5));
//! # });
//! ```
//!
//! There can be any number of sleeps, and none takes a kernel object. None ends early. On an idle
//! executor one ends late by the time the kernel takes to wake a thread; on a busy one, see
//! [`set_clock_interval`](crate::Spawner::set_clock_interval).

#[cfg(all(feature = "embassy-time", not(leveret_loom)))]
mod embassy_driver;
mod sleep;
mod ticker;
mod timeout;

pub use core::time::Duration;

pub use sleep::{Sleep, sleep, sleep_until};
pub use ticker::{MissedTicks, Ticker};
pub use timeout::{Elapsed, Timeout, timeout, timeout_at};

pub use crate::horizon::clock::{Instant, TICKS_PER_SECOND};
