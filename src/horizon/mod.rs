//! The 3DS kernel: owned handles, kernel objects and result codes.
//!
//! Most programs need none of this. A process may hold only 8 semaphores, 8 timers and 32
//! events, so prefer [`time`](crate::time), which takes no kernel object.

pub(crate) mod clock;
pub(crate) mod exception_handler;
pub(crate) mod exit_limit;
mod handle;
pub(crate) mod hosted;
pub(crate) mod ipc;
mod limits;
pub(crate) mod lock;
pub(crate) mod memory;
pub(crate) mod notes;
mod objects;
pub(crate) mod parker;
mod platform;
pub(crate) mod probes;
mod result_code;
pub(crate) mod roster;
pub(crate) mod seam;
#[cfg(not(leveret_loom))]
pub(crate) mod services;
pub(crate) mod shared_objects;
pub(crate) mod stack_area;
pub(crate) mod svc;
pub(crate) mod teardown;

pub use handle::{Handle, RawHandle};
pub use limits::{Resource, Usage};
pub use objects::{Event, Reset, Semaphore, Timer};
pub use platform::Platform;
pub(crate) use result_code::Describe;
pub use result_code::ResultCode;
