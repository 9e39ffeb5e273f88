//! UDP.

use core::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::options::common_methods;
use super::socket::Socket;
use super::table::Direction;
use super::{ToSocketAddrs, address, failure};
use crate::horizon::services::soc::{Protocol, Receive, SocketOption};
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

const LONGEST_DATAGRAM: usize = 65_507;

/// The service does not say that it has cut a datagram, so it is asked for one byte more than the
/// caller's buffer holds. It is taken before the service.
static LANDING: Lock<[u8; LONGEST_DATAGRAM]> = Lock::new([0; _]);

/// A UDP socket. Any number of tasks can use it at once.
///
/// Broadcasting needs no option: send to 255.255.255.255, or to the subnet's broadcast address.
///
/// Each `try_` method gives [`WouldBlock`](ErrorKind::WouldBlock) instead of waiting. They need no
/// executor, and a program that uses only them never starts the poll thread.
#[derive(Debug)]
pub struct UdpSocket {
    socket: Socket,
    is_connected: AtomicBool,
}

impl UdpSocket {
    /// Opens a socket at `address`, which may be a port alone. For port 0 a free one is picked.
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
        let failed = |error| failure::at(address, "open a UDP socket on", error);
        let socket = Socket::open(Protocol::Udp).await.map_err(failed)?;
        let address = socket.bind(address).map_err(failed)?;
        socket.set_address(address);
        Ok(Self {
            socket,
            is_connected: AtomicBool::new(false),
        })
    }

    /// Makes `peer` the only one that the socket hears, and the target of [`send`](Self::send).
    ///
    /// # Cancellation
    ///
    /// If the future is dropped, nothing has changed.
    pub async fn connect(&self, peer: impl ToSocketAddrs) -> Result<()> {
        let peer = peer.resolve().await?.first()?;
        let failed = |error| failure::at(peer, "connect to", error);
        address::remote(peer).map_err(failed)?;
        (self
            .socket
            .call(|session, socket| session.connect(socket, peer)))
        .map_err(failed)?;
        self.is_connected.store(true, Relaxed);
        Ok(())
    }

    pub(super) fn is_connected(&self) -> bool {
        self.is_connected.load(Relaxed)
    }

    /// Sends one datagram to `target`, and gives its length.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if it is longer than the send buffer or 65,507
    /// bytes, or the socket is connected. [`NetworkDown`](ErrorKind::NetworkDown).
    ///
    /// # Cancellation
    ///
    /// If the future is dropped, nothing has been sent.
    pub async fn send_to(&self, datagram: &[u8], target: impl ToSocketAddrs) -> Result<usize> {
        let target = target.resolve().await?.first()?;
        let attempt = || self.send_now(datagram, Some(target));
        self.socket.when_ready(Direction::Write, attempt).await
    }

    /// As [`send_to`](Self::send_to), without waiting.
    pub fn try_send_to(&self, datagram: &[u8], target: impl Into<SocketAddr>) -> Result<usize> {
        self.send_now(datagram, Some(address::only_v4(target.into())?))
    }

    /// As [`send_to`](Self::send_to), to the peer that the socket is connected to.
    ///
    /// # Cancellation
    ///
    /// If the future is dropped, nothing has been sent.
    pub fn send(&self, datagram: &[u8]) -> impl Future<Output = Result<usize>> {
        (self.socket).when_ready(Direction::Write, || self.try_send(datagram))
    }

    /// As [`send`](Self::send), without waiting.
    pub fn try_send(&self, datagram: &[u8]) -> Result<usize> {
        self.send_now(datagram, None)
    }

    fn send_now(&self, datagram: &[u8], target: Option<SocketAddrV4>) -> Result<usize> {
        self.check_and_send(datagram, target)
            .map_err(|error| match target {
                Some(target) => failure::at(target, "send to", error),
                None => self.socket.failed("send from", error),
            })
    }

    fn check_and_send(&self, datagram: &[u8], target: Option<SocketAddrV4>) -> Result<usize> {
        if datagram.len() > LONGEST_DATAGRAM {
            let message = "a datagram has at most 65,507 bytes";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        // Azahar would send it, and a console may not.
        if target.is_some() && self.is_connected() {
            let message = "a connected socket sends only to its peer: use `send`";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let target = target.map(address::remote).transpose()?;
        (self.socket).call(|session, socket| session.send(socket, datagram, target))
    }

    /// Waits for a datagram, and gives how many bytes it put in `buffer`, and the sender.
    ///
    /// # Errors
    ///
    /// [`InvalidData`](ErrorKind::InvalidData) if the datagram is longer than `buffer`. It is taken
    /// all the same, so the next call gives the next one. [`NetworkDown`](ErrorKind::NetworkDown).
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub fn recv_from(
        &self,
        buffer: &mut [u8],
    ) -> impl Future<Output = Result<(usize, SocketAddr)>> {
        (self.socket).when_ready(Direction::Read, || self.try_recv_from(buffer))
    }

    /// As [`recv_from`](Self::recv_from), without waiting.
    pub fn try_recv_from(&self, buffer: &mut [u8]) -> Result<(usize, SocketAddr)> {
        let room = buffer.len();
        if room >= LONGEST_DATAGRAM {
            return self.receive_now(buffer, Receive::Take);
        }
        let mut landing = LANDING.lock();
        let (count, sender) = self.receive_now(&mut landing[..=room], Receive::Take)?;
        buffer[..count.min(room)].copy_from_slice(&landing[..count.min(room)]);
        drop(landing);
        if count > room {
            let error = Error::new(ErrorKind::InvalidData, "it is longer than the buffer");
            return Err(error.about(format_args!("cannot receive a datagram from {sender}")));
        }
        Ok((count, sender))
    }

    /// As [`recv_from`](Self::recv_from), without the sender.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub fn recv(&self, buffer: &mut [u8]) -> impl Future<Output = Result<usize>> {
        (self.socket).when_ready(Direction::Read, || self.try_recv(buffer))
    }

    /// As [`recv`](Self::recv), without waiting.
    pub fn try_recv(&self, buffer: &mut [u8]) -> Result<usize> {
        Ok(self.try_recv_from(buffer)?.0)
    }

    /// As [`recv_from`](Self::recv_from), but leaves the datagram to be received again. Of one that
    /// is longer than `buffer`, it gives the start.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub fn peek_from(
        &self,
        buffer: &mut [u8],
    ) -> impl Future<Output = Result<(usize, SocketAddr)>> {
        (self.socket).when_ready(Direction::Read, || self.receive_now(buffer, Receive::Peek))
    }

    /// Waits until there is a datagram to receive.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub fn readable(&self) -> impl Future<Output = Result<()>> {
        let peek = || self.receive_now(&mut [0], Receive::Peek).map(drop);
        self.socket.when_ready(Direction::Read, peek)
    }

    fn receive_now(&self, buffer: &mut [u8], how: Receive) -> Result<(usize, SocketAddr)> {
        let most = buffer.len().min(LONGEST_DATAGRAM);
        let buffer = &mut buffer[..most];
        let received =
            (self.socket).call(|session, socket| session.receive_from(socket, buffer, how));
        let (count, sender) = received.map_err(|error| self.socket.failed("receive on", error))?;
        Ok((count, sender.into()))
    }

    /// The peer that the socket is connected to.
    pub fn peer_addr(&self) -> Result<SocketAddr> {
        // Azahar crashes if it is asked about a socket that has none.
        let address = match self.is_connected.load(Relaxed) {
            true => self.socket.call(|session, it| session.peer_address(it)),
            false => Err(super::options::NO_PEER),
        };
        let failed = |error| self.socket.failed("find the peer of the socket for", error);
        address.map(SocketAddr::V4).map_err(failed)
    }

    /// Receives what is sent to `group` too. `interface` may be [`Ipv4Addr::UNSPECIFIED`].
    pub fn join_multicast_v4(&self, group: Ipv4Addr, interface: Ipv4Addr) -> Result<()> {
        self.set_membership(SocketOption::JOIN_GROUP, group, interface)
    }

    /// Undoes [`join_multicast_v4`](Self::join_multicast_v4).
    pub fn leave_multicast_v4(&self, group: Ipv4Addr, interface: Ipv4Addr) -> Result<()> {
        self.set_membership(SocketOption::LEAVE_GROUP, group, interface)
    }

    fn set_membership(
        &self,
        change: SocketOption,
        group: Ipv4Addr,
        interface: Ipv4Addr,
    ) -> Result<()> {
        if !group.is_multicast() {
            let message = "a multicast group lies from 224.0.0.0 to 239.255.255.255";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        (self.socket).set_pair(change, [group.octets(), interface.octets()])
    }

    /// Whether the console's own sockets hear what this one sends to a group.
    pub fn multicast_loop_v4(&self) -> Result<bool> {
        Ok(self.socket.option(SocketOption::MULTICAST_LOOP)? != 0)
    }

    /// Sets that.
    pub fn set_multicast_loop_v4(&self, is_on: bool) -> Result<()> {
        (self.socket).set_option(SocketOption::MULTICAST_LOOP, is_on.into())
    }

    /// The time to live of what is sent to a group. With 1 it stays on the local network.
    pub fn multicast_ttl_v4(&self) -> Result<u32> {
        self.socket.option(SocketOption::MULTICAST_TIME_TO_LIVE)
    }

    /// Sets that, up to 255.
    pub fn set_multicast_ttl_v4(&self, ttl: u32) -> Result<()> {
        (self.socket).set_hops(SocketOption::MULTICAST_TIME_TO_LIVE, ttl)
    }

    common_methods!();
}
