//! An async runtime for Nintendo 3DS homebrew, with no `std` and no allocator.
//!
//! ```
//! use leveret::time::{Duration, sleep};
//! use leveret::{Result, Spawner, println, task_pool};
//!
//! async fn greet(delay: u64) {
//!     sleep(Duration::from_millis(delay)).await;
//!     println!("hello after {delay} ms");
//! }
//!
//! task_pool!(static GREET: [greet; 2]);
//!
//! async fn app(spawner: Spawner) -> Result<()> {
//!     let late = GREET.spawn(spawner, || greet(20))?;
//!     GREET.spawn(spawner, || greet(10))?;
//!     Ok(late.await?)
//! }
//! # leveret::test::run(app);
//! ```
//!
//! End such a program with [`leveret::main!(app);`](main). The same source then runs on the
//! desktop, on a model of the 3DS kernel, and as a `.3dsx`.
#![no_std]

#[cfg(not(target_os = "horizon"))]
extern crate std;

pub mod app;
mod config;
mod const_text;
#[cfg(feature = "diagnostics")]
pub mod diagnostics;
mod error;
mod executor;
pub mod fs;
pub mod horizon;
pub mod host;
pub mod input;
pub mod ipc;
#[cfg(feature = "log")]
pub mod logger;
pub mod net;
mod primitives;
pub mod reactor;
mod rt;
pub mod screen;
pub mod sync;
pub mod task;
pub mod test;
pub mod thread;
pub mod time;
pub mod worker;

pub use error::{Error, ErrorKind, Rejected, Result};
pub use executor::{Executor, ExecutorThread, SendSpawner, Spawner, block_on};
pub use horizon::teardown::{StuckThread, shutdown};
pub use rt::env;

/// Waiting for several futures at once, from `embassy-futures`.
///
/// `select` drops the futures that lose, so their rules of cancellation apply.
pub mod future {
    pub use embassy_futures::join::*;
    pub use embassy_futures::select::*;
}

/// What the macros expand to. It is not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use critical_section;

    pub use crate::horizon::ipc::{Reader, Writer, header};
    pub use crate::rt::critical::CriticalSection;
    pub use crate::rt::entry::bytes_for_entry;
    pub use crate::rt::options::Options;
    pub use crate::rt::print::print_line;
    pub use crate::rt::start::*;
    pub use crate::task::layout::{Arena, arena_bytes, bytes_for};
    pub use crate::task::pool::pool;
    pub use crate::task::slots::Slots;
    pub use crate::task::unowned::{Cause, probe_for};
    pub use crate::test::harness::*;
}

/// Compiles and runs the manual's snippets.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages! {
        readme: "../README.md",
        cancellation: "../docs/guide/cancellation.md",
        files: "../docs/guide/files.md",
        ipc: "../docs/guide/ipc.md",
        libctru: "../docs/guide/libctru.md",
        network: "../docs/guide/network.md",
        no_std: "../docs/guide/no-std.md",
        program: "../docs/guide/program.md",
        tasks: "../docs/guide/tasks.md",
        testing: "../docs/guide/testing.md",
        threads: "../docs/guide/threads.md",
    }
}
