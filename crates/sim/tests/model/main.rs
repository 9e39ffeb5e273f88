//! The model's behaviour, seen through raw supervisor calls from native code.
//!
//! Every test holds under any seed, unless it calls `quiet` or sets a switch first.

mod application;
mod arbiter;
mod bridge;
mod buttons;
mod endings;
mod files;
mod harness;
mod horizon;
mod ipc;
mod lid;
mod life_cycle;
mod limits;
mod memory;
mod network;
mod power;
mod random;
mod scheduling;
mod screens;
mod script;
mod services;
mod sockets;
mod waiting;
