//! TCP, UDP and name look-up, with the names of `std::net`.
//!
//! ```
//! use leveret::net::{TcpListener, TcpStream};
//!
//! # leveret::test::run(async || -> leveret::Result<()> {
//! let listener = TcpListener::bind("127.0.0.1:0").await?;
//! let mut client = TcpStream::connect(listener.local_addr()?).await?;
//! let (mut server, _) = listener.accept().await?;
//!
//! client.write_all(b"hello").await?;
//! let mut greeting = [0; 5];
//! server.read_exact(&mut greeting).await?;
//! assert_eq!(&greeting, b"hello");
//! # Ok(()) });
//! ```
//!
//! A task makes its transfers itself, with calls that do not block, so buffers are borrowed.
//! When a socket is not ready, one thread waits for it and for all others; see
//! [`set_poll_interval`]. The socket service starts on first use, and takes 1 MiB until
//! [`shutdown`](crate::shutdown).
//!
//! The console has only IPv4, and 64 sockets for the whole system. `docs/guide/network.md` has more.

mod address;
pub(crate) mod blocking;
mod closing;
mod failure;
mod linger;
mod lookup;
pub(crate) mod memory;
mod options;
mod poller;
pub(crate) mod service;
mod socket;
mod table;
mod tcp;
#[cfg(feature = "embedded-io-async")]
mod traits;
mod udp;
mod waiting;
mod wake_socket;
mod wifi;

pub use core::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4};

pub use address::{Addresses, ToSocketAddrs, lookup_host};
pub use poller::set_poll_interval;
pub use tcp::{ReadHalf, TcpListener, TcpSocket, TcpStream, WriteHalf};
#[cfg(any(feature = "edge-nal", feature = "embedded-nal-async"))]
pub use traits::stack::Stack;
pub use udp::UdpSocket;
pub use wifi::{WifiGuard, keep_wifi_up, local_ip, wait_for_wifi};

pub use crate::horizon::services::soc::Shutdown;
#[doc(inline)]
pub use crate::host::sockets as host;
