//! The other end of a test's sockets: a scripted peer on the model, and elsewhere one over loopback.

use core::cell::Cell;

use leveret::Result;
use leveret::net::{Ipv4Addr, SocketAddr, TcpListener, TcpSocket, TcpStream, UdpSocket};
use leveret::test::{self, Behaviour, Model, Network, PeerState};
use leveret::time::{Duration, sleep};

use crate::fixtures::SERVER;
use crate::loopback_peer::{self, LoopbackPeer};
use crate::support::model_if_any;

const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);
/// A host would let the buffers of a loopback connection grow to megabytes.
const BUFFER_BYTES: usize = 8192;

/// The peers of one test. Their sockets last as long as this does.
pub struct Peers {
    model: Option<Model>,
    next_host: Cell<u8>,
}

#[derive(Debug)]
pub enum Peer<'a> {
    Scripted(test::Peer<'a>),
    Loopback(LoopbackPeer),
}

/// As [`test::PeerStatus`].
pub struct Status {
    pub state: PeerState,
    pub unread: u32,
    pub received: u64,
    pub hash: u32,
    pub address: SocketAddr,
}

impl Peers {
    pub fn new() -> Self {
        Self {
            model: model_if_any(),
            next_host: Cell::new(1),
        }
    }

    /// The address at which they reach the program.
    pub fn console(&self) -> Ipv4Addr {
        match self.model {
            Some(_) => Network::CONSOLE,
            None => Ipv4Addr::LOCALHOST,
        }
    }

    /// The program's end of a new connection, and the peer's.
    pub async fn connection(&self, behaviour: Behaviour) -> Result<(TcpStream, Peer<'_>)> {
        if let Some(model) = &self.model {
            let (stream, peer) = crate::fixtures::connection(model, behaviour).await?;
            return Ok((stream, Peer::Scripted(peer)));
        }
        let listener = TcpListener::bind(ANY_PORT).await?;
        listener.set_recv_buffer_size(BUFFER_BYTES)?;
        listener.set_send_buffer_size(BUFFER_BYTES)?;
        let stream = small_socket()?.connect(listener.local_addr()?).await?;
        stream.set_nodelay(true)?;
        let (accepted, _) = listener.accept().await?;
        let peer = LoopbackPeer::stream(accepted, behaviour)?;
        Ok((stream, Peer::Loopback(peer)))
    }

    /// Starts a TCP server that echoes, and gives its address.
    pub async fn echo_server(&self) -> Result<SocketAddr> {
        if let Some(model) = &self.model {
            model.network().listen(SERVER, Behaviour::Echo);
            return Ok(SERVER.into());
        }
        loopback_peer::serve_echo(TcpListener::bind(ANY_PORT).await?)
    }

    /// Connects a client to the program's `port`.
    pub async fn connect(&self, port: u16, behaviour: Behaviour) -> Result<Peer<'_>> {
        if let Some(model) = &self.model {
            return Ok(Peer::Scripted(model.network().connect(port, behaviour)));
        }
        let stream = small_socket()?.connect((self.console(), port).into());
        LoopbackPeer::stream(stream.await?, behaviour).map(Peer::Loopback)
    }

    /// Opens a UDP peer.
    pub async fn bind(&self, behaviour: Behaviour) -> Result<Peer<'_>> {
        if let Some(model) = &self.model {
            let host = self.next_host.replace(self.next_host.get() + 1);
            let address = ([192, 0, 2, host], SERVER.port());
            return Ok(Peer::Scripted(model.network().bind(address, behaviour)));
        }
        LoopbackPeer::datagrams(UdpSocket::bind(ANY_PORT).await?, behaviour).map(Peer::Loopback)
    }
}

impl Drop for Peers {
    fn drop(&mut self) {
        loopback_peer::close_all();
    }
}

fn small_socket() -> Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_recv_buffer_size(BUFFER_BYTES)?;
    socket.set_send_buffer_size(BUFFER_BYTES)?;
    Ok(socket)
}

macro_rules! either {
    ($self:ident.$($call:tt)*) => {
        match $self {
            Self::Scripted(peer) => peer.$($call)*,
            Self::Loopback(peer) => peer.$($call)*,
        }
    };
}

impl Peer<'_> {
    pub fn try_write(&self, bytes: &[u8]) -> Result<usize> {
        either!(self.try_write(bytes))
    }

    pub fn send_to(&self, datagram: &[u8], target: impl Into<SocketAddr>) -> Result<usize> {
        either!(self.send_to(datagram, target.into()))
    }

    pub fn try_recv_from(&self, buffer: &mut [u8]) -> Result<(usize, SocketAddr)> {
        either!(self.try_recv_from(buffer))
    }

    pub fn shutdown(&self) {
        either!(self.shutdown());
    }

    pub fn reset(&self) {
        either!(self.reset());
    }

    pub fn close(self) {
        either!(self.close());
    }

    pub async fn write_all(&self, bytes: &[u8]) -> Result<()> {
        // No test writes more than the buffers hold.
        let mut rest = bytes;
        while !rest.is_empty() {
            rest = &rest[self.try_write(rest)?..];
        }
        Ok(())
    }

    pub async fn read_exact(&self, buffer: &mut [u8]) -> Result<()> {
        while (self.status().unread as usize) < buffer.len() {
            sleep(Duration::from_micros(250)).await;
        }
        assert_eq!(self.try_recv_from(buffer)?.0, buffer.len());
        Ok(())
    }

    pub fn address(&self) -> SocketAddr {
        self.status().address
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Loopback(peer) => peer.status(),
            Self::Scripted(peer) => {
                let status = peer.status();
                Status {
                    state: status.state,
                    unread: status.unread,
                    received: status.received,
                    hash: status.hash,
                    address: status.address,
                }
            }
        }
    }
}
