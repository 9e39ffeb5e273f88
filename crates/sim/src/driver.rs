//! The seam between the model and whatever executes the program's instructions.
//!
//! A driver implements [`Machine`] and repeats two steps until the kernel gives a [`Stop`]:
//!
//! 1. Ask [`Kernel::next_turn`] which thread runs, and for how long.
//! 2. Run it, and report back with [`Kernel::call`] or [`Kernel::end_turn`].
//!
//! It then passes that stop to [`Kernel::finish`].

pub use crate::calibration::Calibration;
pub use crate::card_folder::CardFolder;
pub use crate::config::{Config, Launch, Reach};
pub use crate::costs::Costs;
pub use crate::kernel::Kernel;
pub use crate::kernel::exception::{Exception, HandlerCall};
pub use crate::kernel::timeline::{Event, Happening, Track};
pub use crate::machine::{
    Access, Address, Buffer, CONFIGURATION_PAGE, CallRegisters, Counters, Machine, PAGE_SIZE,
    ProfileMark, SegmentKind, THREAD_BLOCK_SIZE, ThreadId, ThreadStart, Turn,
};
pub use crate::stop::Stop;
pub use crate::tasks::{Pending, Pool, Probe};
pub use crate::time::Ticks;
