//! The runtime's own source files, built over loom's atomics and cells, and the tests on them.
//!
//! `docs/internals/soundness.md` says what this shows and what it cannot.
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

#[path = "../../../src/base/mod.rs"]
mod base;
#[path = "../../../src/error/mod.rs"]
mod error;
#[path = "../../../src/executor/mod.rs"]
mod executor;
#[path = "../../../src/horizon/mod.rs"]
mod horizon;
#[path = "../../../src/print.rs"]
mod print;
#[path = "../../../src/sync/mod.rs"]
mod sync;
#[path = "../../../src/task/mod.rs"]
mod task;
#[path = "../../../src/thread/mod.rs"]
mod thread;
#[path = "../../../src/time/mod.rs"]
mod time;
#[path = "../../../src/wait/mod.rs"]
mod wait;
#[path = "../../../src/worker/mod.rs"]
mod worker;

use base::shutdown::shutdown;
use error::{Error, ErrorKind, Rejected, Result};
use executor::{Executor, ExecutorThread, SendSpawner, Spawner, block_on};

/// What the runtime's macros expand to.
mod __private {
    pub use crate::task::layout::{Arena, arena_bytes, probe_for};
    pub use crate::task::pool::pool;
    pub use crate::task::slots::Slots;
    pub use crate::thread::unowned::Cause;
}
