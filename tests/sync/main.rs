//! Locks, channels and signals.
#![no_std]

mod channels;
mod critical_sections;
mod local;
mod locks;
mod signals;
#[path = "../support/mod.rs"]
mod support;
