//! `cargo leveret` as people use it: on the examples, and on projects outside the workspace.
//!
//! The sources of those projects are in `programs/`.

mod building;
mod calibration;
mod checking;
// Elsewhere, loopback has only one address, and the two sides need the same port.
#[cfg(target_os = "linux")]
mod console;
mod crashes;
#[cfg(target_os = "linux")]
mod debuggers;
mod examples;
mod files;
mod heap;
mod manifest;
mod media;
#[cfg(target_os = "linux")]
mod mock_console;
#[cfg(unix)]
mod network;
mod new;
mod program;
mod project;
mod ran;
mod running;
#[cfg(unix)]
mod setup;
mod stacks;
mod symbols;
mod testing;
mod timeline;
mod tutorial;
