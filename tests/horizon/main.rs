//! The memory that drivers share with devices and services.
#![no_std]

mod linear_buffer;
mod mapped_block;
#[path = "../support/mod.rs"]
mod support;
