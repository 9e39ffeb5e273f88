//! An async runtime for Nintendo 3DS homebrew, which needs no `std` and no allocator.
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
mod base;
mod devices;
#[cfg(feature = "diagnostics")]
pub mod diagnostics;
pub mod env;
mod error;
mod executor;
pub mod fs;
pub mod future;
pub mod heap;
pub mod horizon;
pub mod host;
pub mod ipc;
#[cfg(feature = "log")]
pub mod logger;
pub mod net;
mod print;
pub mod reactor;
mod rt;
pub mod sync;
pub mod task;
pub mod test;
pub mod thread;
pub mod time;
mod wait;
pub mod worker;

pub use base::shutdown::{StuckThread, shutdown};
pub use devices::{audio, input, keyboard, screen, system};
pub use error::{Error, ErrorKind, Rejected, Result};
pub use executor::{Executor, ExecutorThread, SendSpawner, Spawner, block_on};

/// What the macros expand to. It is not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use critical_section;

    pub use crate::devices::system::random::fill_uninitialised;
    pub use crate::horizon::ipc::{Reader, Writer, header};
    pub use crate::print::print_line;
    #[cfg(leveret_test)]
    pub use crate::print::set_print_tap;
    pub use crate::rt::entry::bytes_for_entry;
    #[cfg(leveret_std)]
    pub use crate::rt::for_std;
    pub use crate::rt::options::Options;
    pub use crate::rt::start::*;
    pub use crate::rt::std_parker::Parker;
    pub use crate::sync::critical::CriticalSection;
    pub use crate::task::layout::{Arena, arena_bytes, bytes_for, probe_for};
    pub use crate::task::pool::pool;
    pub use crate::task::slots::Slots;
    pub use crate::test::harness::*;
    pub use crate::thread::unowned::Cause;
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
        drivers: "../docs/guide/drivers.md",
        files: "../docs/guide/files.md",
        heap: "../docs/guide/heap.md",
        ipc: "../docs/guide/ipc.md",
        libctru: "../docs/guide/libctru.md",
        network: "../docs/guide/network.md",
        no_std: "../docs/guide/no-std.md",
        program: "../docs/guide/program.md",
        sound: "../docs/guide/sound.md",
        system: "../docs/guide/system.md",
        tasks: "../docs/guide/tasks.md",
        testing: "../docs/guide/testing.md",
        threads: "../docs/guide/threads.md",
    }
}
