//! What tasks and threads share: locks, channels, kernel handles, workers and IPC.
#![no_std]

mod callers;
mod channels;
mod contention;
mod critical_sections;
#[cfg(feature = "embassy-time")]
mod embassy_time;
mod handles;
mod ipc;
mod kernel_objects;
mod lines;
mod locks;
mod own_service;
mod signals;
mod stuck;
#[path = "../support/mod.rs"]
mod support;
mod unpolled;
mod workers;
