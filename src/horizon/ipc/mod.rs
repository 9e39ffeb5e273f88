//! Typed messages, and the blocking call that carries them. [`crate::ipc`] adds the async ends.

mod buffers;
mod client;
mod command;
mod fields;
mod handles;
mod message;
pub(crate) mod own_servers;
mod reader;
mod writer;

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
mod tests;

pub use buffers::{Mapped, MappedMut, MappedReadWrite, Static, StaticMut};
pub use client::Client;
pub(crate) use client::{ThreadId, Ticket};
pub use command::{Command, header};
pub use fields::{Decode, Field, ProcessId};
pub(crate) use message::{Descriptor, Message, RECEIVE_SLOTS, ReceiveSlots};
pub use reader::Reader;
pub(crate) use reader::{Received, Scratch};
pub use writer::Writer;
