//! What hostile but safe code can try. `tests/misuse` has what must not build.
#![no_std]

#[cfg(not(target_os = "horizon"))]
extern crate std;

mod ipc;
mod memory_functions;
#[cfg(not(target_os = "horizon"))]
mod outsiders;
mod reentry;
#[cfg(target_os = "horizon")]
mod subnormals;
#[cfg(not(target_os = "horizon"))]
mod thread_locals;
#[cfg(not(target_os = "horizon"))]
mod unwinding_tasks;
