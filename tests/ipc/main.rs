//! Calling services, and serving.
#![no_std]

mod added_services;
mod calls;
mod own_servers;
#[path = "../support/mod.rs"]
mod support;
