//! The internal lock and the wait queues, under contention.
#![no_std]

mod lock;
mod offers;
mod queue;
#[path = "../support/mod.rs"]
mod support;
