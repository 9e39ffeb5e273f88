//! Files on the card and in the RomFS.
//!
//! On an emulator or a console these run on a real card, so each stays in a folder of its own.
#![no_std]

#[cfg(not(target_os = "horizon"))]
extern crate std;

/// A path in the tests' folder.
macro_rules! at {
    ($name:literal) => {
        concat!("sdmc:/leveret-tests/", $name)
    };
}

mod buffered;
mod cancelling;
#[cfg(feature = "embedded-io-async")]
mod embedded_io;
mod faults;
mod fixtures;
mod folders;
mod limits;
mod model_power;
mod opening;
mod paths;
mod power_cuts;
mod random;
mod reports;
mod romfs;
#[cfg(not(target_os = "horizon"))]
mod romfs_format;
mod saving;
mod scheduling;
mod shutdown;
#[path = "../support/mod.rs"]
mod support;
mod times;
mod transfers;
mod unpolled;
