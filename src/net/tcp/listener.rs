//! Taking connections.

use core::fmt;
use core::net::SocketAddr;

use super::{TcpSocket, TcpStream};
use crate::horizon::services::soc::SocketOption;
use crate::net::options::common_methods;
use crate::net::socket::{NO_CLIENT, Socket, make_room, with_room_now};
use crate::net::table::Direction;
use crate::net::waiting::Closings;
use crate::net::{ToSocketAddrs, failure};
use crate::{ErrorKind, Result};

/// The system may have no more than 37 for all listeners.
const BACKLOG: u32 = 8;

/// A socket that takes TCP connections. Up to 8 clients wait in its backlog, and others try again.
/// [`TcpSocket`] makes one with another backlog.
///
/// Connections inherit its buffer sizes. Once Wi-Fi has been lost it fails for good: drop it,
/// [wait](crate::net::wait_for_wifi), and bind another.
pub struct TcpListener {
    socket: Socket,
}

impl TcpListener {
    /// Listens at `address`, which may be a port alone. For port 0 a free one is picked.
    ///
    /// # Errors
    ///
    /// [`AddrInUse`](ErrorKind::AddrInUse), [`NetworkDown`](ErrorKind::NetworkDown), or
    /// [`LimitReached`](ErrorKind::LimitReached) if there is no socket to spare.
    ///
    /// # Cancellation
    ///
    /// Dropping the future leaves nothing open.
    pub async fn bind(address: impl ToSocketAddrs) -> Result<Self> {
        let address = address.resolve().await?.first()?;
        let bound = TcpSocket::open().await;
        let bound = bound.and_then(|socket| socket.bind_to(address).map(|_| socket));
        let bound = bound.map_err(|error| failure::at(address, "listen on", error))?;
        bound.listen(BACKLOG)
    }

    pub(super) fn new(socket: Socket) -> Self {
        Self { socket }
    }

    /// Waits for a client, and gives its connection and address. Several tasks take turns.
    ///
    /// # Errors
    ///
    /// [`NetworkDown`](ErrorKind::NetworkDown), or [`LimitReached`](ErrorKind::LimitReached) if
    /// there is no socket to spare. The client then stays in the backlog for a later call.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses no client.
    pub async fn accept(&self) -> Result<(TcpStream, SocketAddr)> {
        let mut may_retry = true;
        loop {
            // Or each client would cost a call for every task that accepts.
            let attempt = || match self.socket.is_awaited(Direction::Read) {
                true => Err(NO_CLIENT),
                false => self.accept_now(),
            };
            let error = match self.socket.when_ready(Direction::Read, attempt).await {
                Ok(accepted) => return Ok(accepted),
                Err(error) => error,
            };
            match error.kind() {
                // That client gave up while it was in the backlog.
                ErrorKind::ConnectionAborted => {}
                ErrorKind::LimitReached if may_retry => {
                    may_retry = make_room();
                    Closings::wait().await;
                }
                _ => return Err(error),
            }
        }
    }

    /// As [`accept`](Self::accept), but gives [`WouldBlock`](ErrorKind::WouldBlock) instead of
    /// waiting.
    pub fn try_accept(&self) -> Result<(TcpStream, SocketAddr)> {
        with_room_now(|| self.accept_now())
    }

    fn accept_now(&self) -> Result<(TcpStream, SocketAddr)> {
        let accepted = self.socket.accept_now();
        let (socket, peer) =
            accepted.map_err(|error| self.socket.failed("accept a client on", error))?;
        Ok((TcpStream::new(socket, peer), peer.into()))
    }

    common_methods!();
}

impl fmt::Debug for TcpListener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TcpListener").field(&self.socket).finish()
    }
}
