//! Leveret's side of the rows for tasks, locks, time and memory, and the baselines that need no peer.
#![no_std]
#![cfg_attr(not(test), no_main)]
// Only so can its memory functions be named. The tool allows it, as it builds `core` too.
#![cfg_attr(target_os = "horizon", feature(rustc_private))]

mod against_embassy;
mod against_the_kernel;
#[cfg(target_os = "horizon")]
mod memory_functions;
mod scaling;
mod sharing;

use leveret::{Executor, Result};

fn run() -> Result<()> {
    #[cfg(target_os = "horizon")]
    memory_functions::run();
    let mut executor = Executor::new()?;
    against_embassy::run(&mut executor);
    scaling::run(&mut executor);
    against_the_kernel::run(&mut executor)
}

leveret::main!(run, life_cycle = false);
