//! Sleeps, timeouts and tickers.
#![no_std]

#[cfg(feature = "embassy-time")]
mod embassy_time;
mod sleeps;
#[path = "../support/mod.rs"]
mod support;
