//! Running inside a program that libctru has started: the host.
//!
//! Such a program uses the crate `leveret-ctru`, which implements [`Libctru`] on `ctru-sys` and
//! calls [`attach`]. `docs/guide/libctru.md` is its manual. From then on:
//!
//! - Each thread that Leveret starts can call libctru, newlib and `std`.
//! - Leveret sleeps on the host's address arbiter, and asks for services on its `srv:` session.
//! - [`env::args`](crate::env::args) has the host's arguments, by which the RomFS is found.
//! - The host's `exit` calls [`shutdown`](crate::shutdown).
//!
//! Start-up, APT, the screens and the panic handler stay the host's. Its callbacks wake tasks
//! through an [`EventSource`].

mod attach;
mod events;
mod libctru;
#[doc(hidden)]
pub mod sockets;
mod thread_block;
mod thread_memory;

pub use attach::attach;
pub use events::{EventSource, Listener};
pub use libctru::{Arbitration, Libctru, ThreadLocals};
pub use thread_memory::{ThreadCapacity, ThreadMemory};
