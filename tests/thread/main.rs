//! Threads, their stacks and their results.
#![no_std]

mod spawning;
#[path = "../support/mod.rs"]
mod support;
