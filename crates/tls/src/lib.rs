//! A client for TLS 1.2 and 1.3, between Leveret's sockets and [`rustls`].
//!
//! ```no_run
//! # async fn greet() -> leveret::Result<()> {
//! let mut stream = leveret_tls::connect("example.com", 443).await?;
//! stream.write_all(b"GET / HTTP/1.0\r\nHost: example.com\r\n\r\n").await?;
//! let mut buffer = [0; 1024];
//! let count = stream.read(&mut buffer).await?;
//! # Ok(()) }
//! ```
//!
//! The server's chain, name and dates are always checked. A [`Connector`] adds roots, pins keys,
//! offers protocols by ALPN, and runs over any `embedded-io-async` stream.
//!
//! The program needs a heap, of which a connection takes up to 96 KiB. The handshake runs on one of
//! Leveret's [`BLOCKING`](leveret::worker::BLOCKING) workers, so other tasks carry on meanwhile.
#![no_std]
#![cfg(feature = "client")]
#![forbid(unsafe_code)]

extern crate alloc;

mod buffers;
mod connector;
mod error;
mod large_stack;
mod provider;
mod refusal;
#[cfg(feature = "reqwless")]
mod resource;
mod session;
mod stream;
mod trust;
mod verifier;

pub use connector::{Connector, connect};
pub use error::Error;
pub use provider::provider;
pub use refusal::{Reason, Refusal};
pub use rustls;
pub use stream::TlsStream;

/// Compiles the manual's snippets.
#[cfg(all(doctest, feature = "reqwless"))]
#[doc = include_str!("../../../docs/guide/https.md")]
mod https {}
