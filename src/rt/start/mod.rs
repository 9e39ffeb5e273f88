//! From the first instruction to the program's `main`, and from there to the exit.

#[cfg_attr(target_os = "horizon", path = "arm.rs")]
#[cfg_attr(not(target_os = "horizon"), path = "native.rs")]
mod platform;

pub use platform::*;

use super::entry::{Entry, Seat};
use super::options::Options;
use crate::println;

/// Runs the program, and gives its exit status.
#[inline(always)]
pub fn run_main<Shape>(_options: Options, entry: impl Entry<Shape>, seat: impl Seat) -> u8 {
    let status = entry.run(seat);
    if let Err(stuck) = crate::shutdown() {
        println!("{stuck}");
    }
    status
}
