//! Pools, handles and groups.
#![no_std]

mod descriptions;
mod groups;
mod life;
mod local_pools;
mod pools;
#[path = "../support/mod.rs"]
mod support;
mod unowned;
