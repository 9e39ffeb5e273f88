//! Sockets, natively and on ARM. Tests that need no model talk only to 127.0.0.1.
#![no_std]

mod addresses;
mod doubts;
mod host;
mod kernel;
mod lid;
mod lifetime;
mod limits;
mod loopback;
mod messages;
mod polling;
mod rig;
mod step;
mod streams;
mod threads;
#[cfg(any(feature = "edge-nal", feature = "embedded-nal-async"))]
mod traits;
mod udp;
