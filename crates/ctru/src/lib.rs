//! Runs Leveret inside a program on `ctru-sys` or `ctru-rs`. `docs/guide/libctru.md` is the manual.
//!
//! Call [`init`] first in `main`. The logic is in [`leveret::host`]; this crate forwards to it.
#![no_std]

pub mod events;
mod sockets;
mod symbols;

use leveret::Result;
pub use leveret::host::{ThreadCapacity, ThreadMemory};
pub use sockets::{SharedSockets, share_sockets};

/// Attaches Leveret to libctru, for the rest of the process. Call it on the main thread.
///
/// Each thread that Leveret starts takes a part of `memory` while it runs.
///
/// # Errors
///
/// Those of [`leveret::host::attach`].
pub fn init<const BYTES: usize>(memory: &'static ThreadMemory<BYTES>) -> Result<ThreadCapacity> {
    let capacity = leveret::host::attach(&symbols::Linked, memory)?;
    // SAFETY: `attach` succeeds once, and only on the main thread.
    unsafe { events::hook_apt() };
    Ok(capacity)
}
