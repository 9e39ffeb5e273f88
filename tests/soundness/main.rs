//! What hostile but safe code can try. `tests/misuse` has what must not build.
#![no_std]

#[cfg(not(target_os = "horizon"))]
extern crate std;

mod ipc;
mod reentry;
#[cfg(not(target_os = "horizon"))]
mod unwinding_tasks;
