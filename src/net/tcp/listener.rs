//! Taking connections.

use core::fmt;
use core::net::{SocketAddr, SocketAddrV4};

use super::TcpStream;
use crate::horizon::services::soc::{Protocol, SocketOption};
use crate::net::options::common_methods;
use crate::net::socket::{NO_CLIENT, Socket};
use crate::net::table::Direction;
use crate::net::waiting::Closings;
use crate::net::{ToSocketAddrs, bell, failure};
use crate::{ErrorKind, Result};

/// The most that is known to work.
const BACKLOG: u32 = 20;

/// A socket that takes TCP connections. Up to 20 clients wait in its backlog.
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
        let listener = Self::bind_to(address).await;
        listener.map_err(|error| failure::at(address, "listen on", error))
    }

    async fn bind_to(address: SocketAddrV4) -> Result<Self> {
        let socket = Socket::open(Protocol::Tcp).await?;
        // Or the connections of an earlier listener would keep the port for minutes.
        socket.set_option(SocketOption::REUSE_ADDRESS, 1)?;
        let address = socket.bind(address)?;
        socket.call(|session, socket| session.listen(socket, BACKLOG))?;
        Ok(Self {
            socket: socket.known_as(address),
        })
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
        let mut has_made_room = false;
        loop {
            // Or each client would cost a call for every task that accepts.
            let attempt = || match self.socket.is_awaited(Direction::Read) {
                true => Err(NO_CLIENT),
                false => self.try_accept(),
            };
            let error = match self.socket.when_ready(Direction::Read, attempt).await {
                Ok(accepted) => return Ok(accepted),
                Err(error) => error,
            };
            match error.kind() {
                // That client gave up while it was in the backlog.
                ErrorKind::ConnectionAborted => {}
                ErrorKind::LimitReached if !has_made_room => {
                    has_made_room = true;
                    Closings::wait().await;
                }
                _ => return Err(error),
            }
        }
    }

    /// As [`accept`](Self::accept), but gives [`WouldBlock`](ErrorKind::WouldBlock) instead of
    /// waiting.
    pub fn try_accept(&self) -> Result<(TcpStream, SocketAddr)> {
        let (socket, peer) = self.socket.accept_now().map_err(|error| {
            if error.kind() == ErrorKind::LimitReached {
                bell::dismiss();
            }
            self.socket.failed("accept a client on", error)
        })?;
        Ok((TcpStream { socket }, peer.into()))
    }

    common_methods!();
}

impl fmt::Debug for TcpListener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TcpListener").field(&self.socket).finish()
    }
}
