//! Running tasks: their order, their fairness and their cost.
#![no_std]

mod endings;
// Diagnostics read the clock at every wake and poll.
#[cfg(not(feature = "diagnostics"))]
mod kernel_calls;
mod owners;
mod scheduling;
mod starvation;
#[path = "../support/mod.rs"]
mod support;
