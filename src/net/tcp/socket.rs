//! A TCP socket that is yet to listen or connect.

use core::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use core::time::Duration;

use super::{TcpListener, TcpStream};
use crate::base::settings::CONNECT_MILLIS;
use crate::horizon::clock::Instant;
use crate::horizon::services::soc::{Protocol, SocketOption};
use crate::net::options::common_methods;
use crate::net::socket::Socket;
use crate::net::table::Direction;
use crate::net::{address, failure};
use crate::{Error, ErrorKind, Result};

pub(super) const NO_ANSWER: Error =
    Error::new(ErrorKind::TimedOut, "the peer did not answer in time");

/// A TCP socket whose options can be set before it listens or connects.
///
/// Set the sizes of buffers here, since a connection agrees on its window when it starts.
///
/// ```
/// use leveret::net::TcpSocket;
///
/// # leveret::test::run(async || -> leveret::Result<()> {
/// let socket = TcpSocket::new_v4()?;
/// socket.set_recv_buffer_size(32 * 1024)?;
/// socket.bind(([0, 0, 0, 0], 8080).into())?;
/// let listener = socket.listen(2)?;
/// # Ok(()) });
/// ```
#[derive(Debug)]
pub struct TcpSocket {
    socket: Socket,
}

impl TcpSocket {
    /// Opens a socket.
    ///
    /// # Errors
    ///
    /// [`NetworkDown`](ErrorKind::NetworkDown), or [`LimitReached`](ErrorKind::LimitReached) if
    /// there is no socket to spare at this moment.
    pub fn new_v4() -> Result<Self> {
        let socket = Socket::open_now(Protocol::Tcp);
        let socket = socket.map_err(|error| error.about("cannot open a TCP socket"))?;
        Ok(Self { socket })
    }

    /// Also waits for the sockets that are being closed.
    pub(super) async fn open() -> Result<Self> {
        let socket = Socket::open(Protocol::Tcp).await?;
        Ok(Self { socket })
    }

    /// Gives the socket its own address. For port 0 a free one is picked. The connections of an
    /// earlier listener do not keep the port.
    ///
    /// # Errors
    ///
    /// [`AddrInUse`](ErrorKind::AddrInUse), or [`Unsupported`](ErrorKind::Unsupported) for IPv6.
    pub fn bind(&self, address: SocketAddr) -> Result<()> {
        let address = address::only_v4(address)?;
        (self.bind_to(address).map(drop)).map_err(|error| failure::at(address, "bind", error))
    }

    pub(super) fn bind_to(&self, address: SocketAddrV4) -> Result<SocketAddrV4> {
        self.socket.set_option(SocketOption::REUSE_ADDRESS, 1)?;
        let address = self.socket.bind(address)?;
        self.socket.set_address(address);
        Ok(address)
    }

    /// Takes connections, of which `backlog` may wait to be accepted. If the system cannot spare
    /// that many, it gets fewer. A socket that is not bound gets a free port.
    ///
    /// # Errors
    ///
    /// [`LimitReached`](ErrorKind::LimitReached) if the system cannot spare even one.
    pub fn listen(self, backlog: u32) -> Result<TcpListener> {
        if self.socket.address().is_none() {
            self.bind(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0).into())?;
        }
        let listen = |backlog| self.socket.call(|session, it| session.listen(it, backlog));
        // No source says with which error the system refuses a backlog.
        let mut backlog = backlog.clamp(1, i32::MAX as u32);
        while let Err(error) = listen(backlog) {
            backlog /= 2;
            if backlog == 0 {
                return Err(self.socket.failed("listen on", error));
            }
        }
        Ok(TcpListener::new(self.socket))
    }

    /// Connects to `peer`.
    ///
    /// # Errors
    ///
    /// As for [`TcpStream::connect`].
    ///
    /// # Cancellation
    ///
    /// Dropping the future ends the attempt, and closes the socket.
    pub async fn connect(self, peer: SocketAddr) -> Result<TcpStream> {
        let peer = address::only_v4(peer)?;
        let stream = async { self.connect_to(address::remote(peer)?).await }.await;
        stream.map_err(|error| failure::at(peer, "connect to", error))
    }

    pub(super) async fn connect_to(self, peer: SocketAddrV4) -> Result<TcpStream> {
        // Every waiter tries again once a second, so the deadline needs no timer.
        let deadline = Instant::now() + Duration::from_millis(CONNECT_MILLIS as u64);
        let mut connect = self.socket.connecting_to(peer);
        let attempt = move || match connect() {
            Err(error) if error.kind() == ErrorKind::WouldBlock && Instant::now() >= deadline => {
                Err(NO_ANSWER)
            }
            outcome => outcome,
        };
        self.socket.when_ready(Direction::Write, attempt).await?;
        Ok(TcpStream::new(self.socket, peer))
    }

    common_methods!();
}
