//! Leveret's side of the rows for tasks, locks and time, and their baselines of raw kernel calls.
#![no_std]
#![cfg_attr(not(test), no_main)]

mod against_embassy;
mod against_the_kernel;
mod scaling;

use leveret::{Executor, Result};

fn run() -> Result<()> {
    let mut executor = Executor::new()?;
    against_embassy::run(&mut executor);
    scaling::run(&mut executor);
    against_the_kernel::run(&mut executor)
}

leveret::main!(run, life_cycle = false);
