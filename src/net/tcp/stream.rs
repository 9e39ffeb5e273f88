//! One connection.

use core::net::{SocketAddr, SocketAddrV4};

use super::socket::NO_ANSWER;
use super::transfer::{reading_methods, writing_methods};
use super::{ReadHalf, TcpSocket, WriteHalf};
use crate::Result;
use crate::horizon::services::soc::SocketOption;
use crate::net::options::common_methods;
use crate::net::socket::Socket;
use crate::net::{Shutdown, ToSocketAddrs, address, failure, poller};

/// A TCP connection.
///
/// Dropping it ends the stream, after all that has been written. The socket lingers for that in the
/// background, and throws away what it has not read. It is closed after 30 s at the latest, or when
/// the program has no other socket to spare. The exit waits up to 3 s for it.
#[derive(Debug)]
pub struct TcpStream {
    pub(in crate::net) socket: Socket,
}

impl TcpStream {
    /// Connects to `peer`. If a name has several addresses, each is tried in turn.
    ///
    /// # Errors
    ///
    /// [`ConnectionRefused`](crate::ErrorKind::ConnectionRefused), [`TimedOut`](crate::ErrorKind::TimedOut)
    /// after 30 s, [`NetworkDown`](crate::ErrorKind::NetworkDown),
    /// [`LimitReached`](crate::ErrorKind::LimitReached) if there is no socket to spare, and those of
    /// [`lookup_host`](crate::net::lookup_host). For less patience, use a
    /// [`timeout`](crate::time::timeout).
    ///
    /// # Cancellation
    ///
    /// Dropping the future ends the attempt, and leaves nothing open.
    pub async fn connect(peer: impl ToSocketAddrs) -> Result<Self> {
        let mut addresses = peer.resolve().await?;
        let mut latest = NO_ANSWER;
        while let Some(address) = addresses.next_v4() {
            match Self::connect_to(address).await {
                Ok(stream) => return Ok(stream),
                Err(error) => latest = failure::at(address, "connect to", error),
            }
        }
        Err(latest)
    }

    async fn connect_to(peer: SocketAddrV4) -> Result<Self> {
        let peer = address::remote(peer)?;
        TcpSocket::open().await?.connect_to(peer).await
    }

    pub(super) fn new(socket: Socket, peer: SocketAddrV4) -> Self {
        socket.set_address(peer);
        socket.set_lingers(true);
        // It does the lingering. If it cannot start, the socket stays until its place is needed.
        let _ = poller::start();
        Self { socket }
    }

    reading_methods!();
    writing_methods!();

    /// Closes one direction of the connection, or both.
    pub fn shutdown(&self, how: Shutdown) -> Result<()> {
        self.socket.shutdown(how)
    }

    /// Resets the connection. What has not been sent is lost, and the peer gets an error in place
    /// of the end of the stream.
    pub fn abort(self) {
        self.socket.set_lingers(false);
        // If it fails, the connection is broken already.
        let _ = (self.socket).set_pair(SocketOption::LINGER, [1_u32, 0].map(u32::to_le_bytes));
    }

    /// Lends out two halves, to read and write at once in one task.
    pub fn split(&mut self) -> (ReadHalf<'_>, WriteHalf<'_>) {
        (
            ReadHalf::new(self.socket.share()),
            WriteHalf::borrowed(self.socket.share()),
        )
    }

    /// Gives two halves, for two tasks. Dropping the writing half ends the stream for the peer,
    /// and the socket is closed when both are gone.
    pub fn into_split(self) -> (ReadHalf<'static>, WriteHalf<'static>) {
        (
            ReadHalf::new(self.socket.share()),
            WriteHalf::owned(self.socket),
        )
    }

    /// The address and port of the other end.
    pub fn peer_addr(&self) -> Result<SocketAddr> {
        self.socket.peer_addr()
    }

    /// Whether small writes are sent at once, instead of being gathered.
    pub fn nodelay(&self) -> Result<bool> {
        Ok(self.socket.option(SocketOption::NO_DELAY)? != 0)
    }

    /// Sets that. It is off at first.
    pub fn set_nodelay(&self, nodelay: bool) -> Result<()> {
        (self.socket).set_option(SocketOption::NO_DELAY, nodelay.into())
    }

    common_methods!();
}
