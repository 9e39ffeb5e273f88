//! Errors, and the shutdown.
#![no_std]

mod errors;
mod kernel_objects;
mod stuck_threads;
#[path = "../support/mod.rs"]
mod support;
