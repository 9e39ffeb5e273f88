//! The 3DS kernel: owned handles, kernel objects, memory that devices share, and result codes.
//!
//! Most programs need none of this. A process may hold only 8 semaphores, 8 timers and 32
//! events, so prefer [`time`](crate::time), which takes no kernel object.

pub(crate) mod clock;
#[cfg(not(leveret_loom))]
pub(crate) mod date_time;
pub(crate) mod exception_handler;
pub(crate) mod exit_limit;
mod handle;
pub(crate) mod host_hooks;
pub(crate) mod ipc;
mod limits;
mod linear_buffer;
mod mapped_block;
pub(crate) mod memory;
pub(crate) mod notes;
mod objects;
mod platform;
pub(crate) mod probes;
pub(crate) mod seam;
#[cfg(not(leveret_loom))]
pub(crate) mod services;
#[cfg(not(leveret_loom))]
pub(crate) mod shared_font;
#[cfg(not(leveret_loom))]
pub(crate) mod shared_page;
pub(crate) mod stack_area;
pub(crate) mod svc;

pub use handle::{Handle, RawHandle};
pub use limits::{Resource, Usage};
pub use linear_buffer::LinearBuffer;
pub use mapped_block::MappedBlock;
pub use objects::{Event, Reset, Semaphore, Timer};
pub use platform::Platform;

pub(crate) use crate::error::Describe;
pub use crate::error::ResultCode;
