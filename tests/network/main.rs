//! Sockets, natively and on ARM. Tests that need no model talk only to 127.0.0.1.
#![no_std]

mod addresses;
mod backlog;
mod doubts;
mod ending;
mod host;
mod kernel;
mod lid;
mod lifetime;
mod limits;
mod loopback;
mod loopback_peer;
mod messages;
mod peers;
mod polling;
mod rig;
mod step;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod threads;
#[cfg(any(feature = "edge-nal", feature = "embedded-nal-async"))]
mod traits;
mod udp;
