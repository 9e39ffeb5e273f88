//! Leveret as the guest of a program on libctru, which `libctru` here imitates.
#![no_std]

mod attaching;
mod events;
mod libctru;
mod raw;
mod sharing;
#[path = "../support/mod.rs"]
mod support;
mod threads;
