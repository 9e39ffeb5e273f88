//! Tasks, executors, time and threads.
#![no_std]

mod descriptions;
mod endings;
mod errors;
mod executors;
mod groups;
// Diagnostics read the clock at every wake and poll.
#[cfg(not(feature = "diagnostics"))]
mod kernel_calls;
mod life_of_a_task;
mod pools;
mod scheduling;
mod starvation;
#[path = "../support/mod.rs"]
mod support;
mod threads;
mod time;
mod unowned;
