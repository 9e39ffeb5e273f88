//! Awaiting kernel handles.
#![no_std]

#[path = "../support/mod.rs"]
mod support;
mod watchers;
