//! One connection.

use core::net::{SocketAddr, SocketAddrV4};
use core::time::Duration;

use super::transfer::{reading_methods, writing_methods};
use super::{ReadHalf, WriteHalf};
use crate::horizon::clock::Instant;
use crate::horizon::services::soc::{Protocol, SocketOption};
use crate::net::options::common_methods;
use crate::net::socket::Socket;
use crate::net::table::Direction;
use crate::net::{CONNECT_MILLIS, Shutdown, ToSocketAddrs, address, failure};
use crate::{Error, ErrorKind, Result};

const NO_ANSWER: Error = Error::new(ErrorKind::TimedOut, "the peer did not answer in time");

/// A TCP connection.
///
/// Dropping it closes the connection, and the service still sends what has been written. If there
/// are bytes that have not been read, TCP resets the connection instead.
#[derive(Debug)]
pub struct TcpStream {
    pub(in crate::net) socket: Socket,
}

impl TcpStream {
    /// Connects to `peer`. If a name has several addresses, each is tried in turn.
    ///
    /// # Errors
    ///
    /// [`ConnectionRefused`](ErrorKind::ConnectionRefused), [`TimedOut`](ErrorKind::TimedOut)
    /// after 30 s, [`NetworkDown`](ErrorKind::NetworkDown),
    /// [`LimitReached`](ErrorKind::LimitReached) if there is no socket to spare, and those of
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
        let socket = Socket::open(Protocol::Tcp).await?;
        // Every waiter tries again once a second, so the deadline needs no timer.
        let deadline = Instant::now() + Duration::from_millis(CONNECT_MILLIS as u64);
        let attempt = || match socket.call(|session, socket| session.connect(socket, peer)) {
            Err(error) if error.kind() == ErrorKind::WouldBlock && Instant::now() >= deadline => {
                Err(NO_ANSWER)
            }
            outcome => outcome,
        };
        socket.when_ready(Direction::Write, attempt).await?;
        Ok(Self {
            socket: socket.known_as(peer),
        })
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
