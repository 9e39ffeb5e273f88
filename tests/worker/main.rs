//! Jobs, and the threads that run them.
#![no_std]

mod jobs;
#[path = "../support/mod.rs"]
mod support;
