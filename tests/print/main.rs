//! `println!` and the `log` backend.
#![no_std]

mod lines;
#[cfg(feature = "log")]
mod logger;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/text.rs"]
mod text;
