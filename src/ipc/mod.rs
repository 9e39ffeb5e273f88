//! Talking to any service, and being one.
//!
//! Declare the commands with [`commands!`](crate::commands), and send them through a [`Client`].
//!
//! ```
//! use leveret::future::join;
//! use leveret::ipc::{self, Command};
//!
//! leveret::commands! {
//!     struct Add = 1 { a: u32, b: u32 } -> u64;
//! }
//!
//! # leveret::test::run(async || -> leveret::Result<()> {
//! let (mut connection, client) = ipc::session()?;
//! let serving = async {
//!     while let Ok(mut request) = connection.next().await {
//!         if request.id() == Add::ID {
//!             request.answer(async |Add { a, b }| Ok(u64::from(a) + u64::from(b))).await;
//!         }
//!     }
//! };
//! let asking = async move { client.call(Add { a: 40, b: 2 }).await };
//! assert_eq!(join(serving, asking).await.1?, 42);
//! # Ok(()) });
//! ```
//!
//! | Type of a field | On the wire | In replies too |
//! |---|---|---|
//! | `u8`, `u16`, `u32`, `i32`, `f32`, `bool` | One word | Yes |
//! | `u64`, `i64` | Two words, the low one first | Yes |
//! | `[u32; N]`, `[u8; N]` | Words, padded with zeros | Yes |
//! | [`ProcessId`] | The sender's id, from the kernel | Yes |
//! | `Handle`, `Option<Handle>`, `[Handle; N]` | Handles that move to the receiver | Yes; copied ones too |
//! | `&Handle`, `Option<&Handle>`, `[&Handle; N]` | Handles that are copied | |
//! | [`Static`], [`StaticMut`] | A static buffer to or from the server | |
//! | [`Mapped`], [`MappedMut`], [`MappedReadWrite`] | A mapped buffer | |
//! | [`ResultCode`](crate::horizon::ResultCode) | The reply's result, for successes other than 0 | Only |
//! | A tuple of these | Each in turn | Yes |
//!
//! Plain words go first on the wire, wherever they stand among the fields.
//!
//! A task calls the program's own servers with [`Client::call`] or [`Client::call_with`], which
//! leave a worker free for the handler. A `blocking_call` in a closure of your own keeps its worker,
//! as any blocking does.

mod backlog;
mod call;
mod mailbox;
mod port;
mod request;
mod spares;

pub use port::{Connection, Connector, Listener, port, session};
pub use request::Request;

pub use crate::horizon::ipc::{
    Client, Command, Decode, Field, Mapped, MappedMut, MappedReadWrite, ProcessId, Static,
    StaticMut,
};
