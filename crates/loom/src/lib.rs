//! The runtime's own source files, built over loom's atomics and cells, and the tests on them.
//!
//! `docs/soundness.md` says what this shows and what it cannot.
#![cfg(test)]
#![allow(
    dead_code,
    unused_imports,
    unused_macros,
    reason = "their users are left out"
)]

#[warn(unused)]
mod atomic;
#[warn(unused)]
mod explore;
#[warn(unused)]
mod kernel;
#[warn(unused)]
mod models;

#[path = "../../../src/config.rs"]
mod config;
#[path = "../../../src/const_text.rs"]
mod const_text;
#[path = "../../../src/rt/critical.rs"]
mod critical;
#[path = "../../../src/error/mod.rs"]
mod error;
#[path = "../../../src/executor/mod.rs"]
mod executor;
#[path = "../../../src/horizon/mod.rs"]
mod horizon;
#[path = "../../../src/primitives.rs"]
mod primitives;
#[path = "../../../src/sync/mod.rs"]
mod sync;
#[path = "../../../src/task/mod.rs"]
mod task;
#[path = "../../../src/thread/mod.rs"]
mod thread;
#[path = "../../../src/time/mod.rs"]
mod time;
#[path = "../../../src/worker/mod.rs"]
mod worker;

use error::{Error, ErrorKind, Rejected, Result};
use executor::{Executor, ExecutorThread, SendSpawner, Spawner, block_on};
use horizon::teardown::{StuckThread, shutdown};

/// What the runtime's macros expand to.
mod __private {
    pub use crate::task::layout::{Arena, arena_bytes};
    pub use crate::task::pool::pool;
    pub use crate::task::slots::Slots;
    pub use crate::task::unowned::{Cause, probe_for};
}

mod rt {
    pub(crate) mod print {
        pub(crate) enum Tone {
            Error,
        }

        pub(crate) fn print_in(_: Tone, text: core::fmt::Arguments<'_>) {
            eprintln!("{text}");
        }
    }
}
