//! Sockets, natively and on ARM. Tests that need no model talk only to 127.0.0.1.
#![no_std]

mod addresses;
mod backlog;
mod cancelling;
mod drained;
mod fixtures;
mod host;
mod lid;
mod lifetime;
mod limits;
mod linger;
mod long_polls;
mod loopback;
mod loopback_peer;
mod messages;
mod peers;
mod polling;
mod raw_memory;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod switches;
mod text;
mod threads;
#[cfg(any(feature = "edge-nal", feature = "embedded-nal-async"))]
mod traits;
mod udp;
