//! The host's sockets, and the copying between them and the network in memory.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::mem;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, SocketAddrV4};
use std::time::{Duration, Instant};

use mio::event::Source;
use mio::net::{TcpListener, TcpStream, UdpSocket};
use mio::{Events, Interest, Poll, Token};
use socket2::SockRef;

use super::Network;
use super::datagram::LARGEST_DATAGRAM;
use super::socket::{Errno, Owner, Protocol, Socket, SocketId, State};
use super::wall_clock::WallClock;
use crate::config::Reach;
use crate::stop::warn;

/// How long a run that has ended waits for the host to take what the program sent.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::Interrupted => Self::AGAIN,
            ErrorKind::AddrInUse => Self::ADDRESS_IN_USE,
            ErrorKind::PermissionDenied => Self::ACCESS_DENIED,
            ErrorKind::ConnectionRefused => Self::CONNECTION_REFUSED,
            ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => Self::CONNECTION_RESET,
            ErrorKind::TimedOut => Self::TIMED_OUT,
            _ => Self::NET_UNREACHABLE,
        }
    }
}

/// A connection of the host.
struct Relay {
    stream: TcpStream,
    has_passed_on_end: bool,
}

pub(crate) struct Bridge {
    pub reach: Reach,
    pub(super) clock: WallClock,
    poll: Option<(Poll, Events)>,
    has_explained: bool,
    // These three are keyed by the program's socket.
    listeners: BTreeMap<SocketId, TcpListener>,
    mailboxes: BTreeMap<SocketId, UdpSocket>,
    attempts: BTreeMap<SocketId, TcpStream>,
    /// Keyed by the socket that stands in for it.
    relays: BTreeMap<SocketId, Relay>,
}

impl Bridge {
    pub(super) fn new(reach: Reach) -> Self {
        Self {
            reach,
            clock: WallClock::default(),
            poll: None,
            has_explained: false,
            listeners: BTreeMap::new(),
            mailboxes: BTreeMap::new(),
            attempts: BTreeMap::new(),
            relays: BTreeMap::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.reach != Reach::Memory
    }

    pub fn has_sockets(&self) -> bool {
        self.listeners.len() + self.mailboxes.len() + self.attempts.len() + self.relays.len() > 0
    }

    /// Tells whether anything happened on the host's sockets. `None` waits for ever.
    pub(super) fn wait(&mut self, limit: Option<Duration>) -> bool {
        let Some((poll, events)) = &mut self.poll else {
            return false;
        };
        // An interrupted wait counts, since looking costs little.
        poll.poll(events, limit).is_err() || !events.is_empty()
    }

    fn watch<S: Source>(&mut self, mut source: S, interest: Interest) -> io::Result<S> {
        let (poll, _) = match &mut self.poll {
            Some(poll) => poll,
            unset => unset.insert((Poll::new()?, Events::with_capacity(256))),
        };
        // Every socket is tried after any event, so they need not be told apart.
        poll.registry().register(&mut source, Token(0), interest)?;
        Ok(source)
    }

    fn watch_stream(&mut self, stream: TcpStream) -> io::Result<TcpStream> {
        self.watch(stream, Interest::READABLE | Interest::WRITABLE)
    }

    pub(super) fn expose(&mut self, id: SocketId, protocol: Protocol, port: u16) -> io::Result<()> {
        let address = match self.reach {
            Reach::Memory => return Ok(()),
            Reach::Loopback => SocketAddr::from((Ipv4Addr::LOCALHOST, port)),
            Reach::Host => SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)),
        };
        if protocol == Protocol::Tcp {
            let listener = self.watch(TcpListener::bind(address)?, Interest::READABLE)?;
            self.listeners.insert(id, listener);
        } else {
            let mailbox = self.watch(UdpSocket::bind(address)?, Interest::READABLE)?;
            mailbox.set_broadcast(self.reach == Reach::Host)?;
            self.mailboxes.insert(id, mailbox);
        }
        Ok(())
    }

    pub(super) fn forget(&mut self, id: SocketId) {
        self.listeners.remove(&id);
        self.mailboxes.remove(&id);
        self.attempts.remove(&id);
    }

    pub(super) fn explain_refusal(&mut self, target: &dyn Display) {
        if !mem::replace(&mut self.has_explained, true) {
            warn(&format!(
                "the program cannot reach {target}, only 127.0.0.1: \
                 set LEVERET_NETWORK=host to let it use this machine's network"
            ));
        }
    }

    fn require_reachable(&mut self, target: SocketAddrV4) -> Result<(), Errno> {
        if self.reach == Reach::Host || *target.ip() == Ipv4Addr::LOCALHOST {
            return Ok(());
        }
        self.explain_refusal(&target);
        Err(Errno::NET_UNREACHABLE)
    }

    pub(super) fn dial(&mut self, id: SocketId, target: SocketAddrV4) -> Result<(), Errno> {
        self.require_reachable(target)?;
        let stream = self.watch_stream(TcpStream::connect(target.into())?)?;
        self.attempts.insert(id, stream);
        Ok(())
    }

    pub(super) fn is_dialling(&self, id: SocketId) -> bool {
        self.attempts.contains_key(&id)
    }

    pub(super) fn send_datagram(
        &mut self,
        id: SocketId,
        target: SocketAddrV4,
        bytes: &[u8],
    ) -> Result<(), Errno> {
        let is_for_many = target.ip().is_broadcast() || target.ip().is_multicast();
        let sent = self.require_reachable(target).and_then(|()| {
            let mailbox = self.mailboxes.get(&id).ok_or(Errno::NET_UNREACHABLE)?;
            Ok(mailbox.send_to(bytes, target.into()).map(drop)?)
        });
        // Such a datagram is lost, as any may be.
        if is_for_many || sent == Err(Errno::AGAIN) {
            Ok(())
        } else {
            sent
        }
    }

    fn add_relay(&mut self, stand_in: SocketId, stream: TcpStream) {
        // Only latency is at stake.
        let _ = stream.set_nodelay(true);
        let relay = Relay {
            stream,
            has_passed_on_end: false,
        };
        self.relays.insert(stand_in, relay);
    }
}

impl Network {
    /// Moves everything that can move between the host's sockets and those in memory.
    pub fn exchange_with_host(&mut self) {
        if !self.bridge.has_sockets() {
            return;
        }
        self.accept_from_host();
        self.finish_dialling();
        self.collect_datagrams();
        for (id, mut relay) in mem::take(&mut self.bridge.relays) {
            match self.relay(id, &mut relay) {
                Ok(Liveness::Open) => _ = self.bridge.relays.insert(id, relay),
                Ok(Liveness::Finished) => self.close(id),
                Err(_) => {
                    // Makes the host reset the connection, unless it is already gone.
                    let _ = SockRef::from(&relay.stream).set_linger(Some(Duration::ZERO));
                    self.reset(id);
                    self.close(id);
                }
            }
        }
    }

    /// Lets the host have what the program sent before it ended.
    pub fn drain_to_host(&mut self) {
        let start = Instant::now();
        self.exchange_with_host();
        while self.bridge.relays.keys().any(|&id| self[id].unread() > 0) {
            let Some(left) = PATIENCE_AT_EXIT.checked_sub(start.elapsed()) else {
                return;
            };
            self.bridge.wait(Some(left));
            self.exchange_with_host();
        }
    }

    fn accept_from_host(&mut self) {
        for id in Vec::from_iter(self.bridge.listeners.keys().copied()) {
            while self.has_backlog_room(id) {
                let Ok((stream, SocketAddr::V4(from))) = self.bridge.listeners[&id].accept() else {
                    break;
                };
                let Ok(stream) = self.bridge.watch_stream(stream) else {
                    continue;
                };
                let stand_in = self.insert(Socket {
                    local: Some(from),
                    remote: Some(self.source_towards(id, from)),
                    ..Socket::new(Owner::Bridge, Protocol::Tcp)
                });
                self.enter_backlog(id, stand_in);
                self.bridge.add_relay(stand_in, stream);
            }
        }
    }

    fn finish_dialling(&mut self) {
        for (id, stream) in mem::take(&mut self.bridge.attempts) {
            if let Ok(Some(error)) | Err(error) = stream.take_error() {
                self[id].state = State::Failed(error.into());
            } else if stream.peer_addr().is_ok() {
                let stand_in = self.connect_new_socket(Owner::Bridge, id);
                self.bridge.add_relay(stand_in, stream);
            } else {
                self.bridge.attempts.insert(id, stream);
            }
        }
    }

    fn collect_datagrams(&mut self) {
        let mut buffer = [0; LARGEST_DATAGRAM];
        for (id, mailbox) in &self.bridge.mailboxes {
            while let Ok((count, SocketAddr::V4(from))) = mailbox.recv_from(&mut buffer) {
                if let Some(socket) = self.sockets.get_mut(id) {
                    socket.take_datagram(from, &buffer[..count]);
                }
            }
        }
    }

    fn relay(&mut self, id: SocketId, relay: &mut Relay) -> Result<Liveness, Errno> {
        let unless_blocked = |outcome| match outcome {
            Err(Errno::AGAIN) => Ok(()),
            other => other,
        };
        unless_blocked(self.write_to_host(id, relay))?;
        if self[id].stream()?.other.is_some() {
            unless_blocked(self.read_from_host(id, relay))?;
        } else if relay.has_passed_on_end {
            return Ok(Liveness::Finished);
        }
        Ok(Liveness::Open)
    }

    fn write_to_host(&mut self, id: SocketId, relay: &mut Relay) -> Result<(), Errno> {
        while !relay.has_passed_on_end {
            let bytes = self.peek(id, usize::MAX)?;
            if bytes.is_empty() {
                // It fails only if the connection is gone, which a read finds out.
                let _ = relay.stream.shutdown(Shutdown::Write);
                relay.has_passed_on_end = true;
            } else {
                let count = relay.stream.write(&bytes)?;
                self.consume(id, &bytes[..count]);
            }
        }
        Ok(())
    }

    fn read_from_host(&mut self, id: SocketId, relay: &mut Relay) -> Result<(), Errno> {
        while !self[id].stream()?.has_stopped_sending && self.room_to_send(id) > 0 {
            let mut bytes = vec![0; self.room_to_send(id)];
            match relay.stream.read(&mut bytes)? {
                0 => self.stop_sending(id)?,
                count => _ = self.send(id, &bytes[..count])?,
            }
        }
        Ok(())
    }
}

enum Liveness {
    Open,
    Finished,
}
