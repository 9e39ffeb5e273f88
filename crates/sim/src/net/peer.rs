//! Other machines, which a test scripts.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddrV4};

use super::socket::{Errno, Listener, Options, Owner, Protocol, Socket, SocketId, State};
use super::{CONSOLE_ADDRESS, Network};

/// Where the peers that connect to the program are.
const CLIENT_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 20);
const PEER_BUFFER_SIZE: u32 = 0x1_0000;
/// A prime, so that a lost or repeated chunk of any round size shows.
const PATTERN_PERIOD: u64 = 251;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Behaviour {
    /// Does only what the test says.
    #[default]
    Manual,
    Echo,
    Sink,
    /// Sends this many bytes.
    Source(u64),
    /// Never answers an attempt to connect.
    Silent,
}

/// What a peer does by itself, and has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conduct {
    behaviour: Behaviour,
    sent: u64,
    pub received: u64,
    /// Of the bytes received, as 31 times the hash so far plus the byte.
    pub hash: u32,
}

impl Socket {
    pub(super) fn tally(&mut self, bytes: &[u8]) {
        if self.owner == Owner::Peer {
            let mix = |hash: u32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
            self.conduct.hash = bytes.iter().fold(self.conduct.hash, mix);
            self.conduct.received += bytes.len() as u64;
        }
    }
}

impl Network {
    pub fn add_peer(
        &mut self,
        protocol: Protocol,
        address: SocketAddrV4,
        behaviour: Behaviour,
    ) -> SocketId {
        let mut socket = Socket::new(Owner::Peer, protocol);
        socket.local = Some(address);
        socket.conduct.behaviour = behaviour;
        for buffer in [Options::SEND_BUFFER, Options::RECEIVE_BUFFER] {
            socket.options.0.insert(buffer, [PEER_BUFFER_SIZE, 0]);
        }
        self.insert(socket)
    }

    /// Takes the place of any peer that listens there.
    pub fn add_server(&mut self, address: SocketAddrV4, behaviour: Behaviour) -> SocketId {
        let earlier = self.listener_at(address);
        if let Some(earlier) = earlier.filter(|&id| self[id].owner == Owner::Peer) {
            self.close(earlier);
        }
        let id = self.add_peer(Protocol::Tcp, address, behaviour);
        let is_silent = behaviour == Behaviour::Silent;
        self[id].state = State::Listening(Listener {
            backlog: if is_silent { 0 } else { usize::MAX },
            unaccepted: VecDeque::new(),
        });
        id
    }

    /// A peer that connects to the program's `port`.
    pub fn add_client(&mut self, port: u16, behaviour: Behaviour) -> SocketId {
        let address = SocketAddrV4::new(CLIENT_ADDRESS, self.automatic_port());
        let id = self.add_peer(Protocol::Tcp, address, behaviour);
        self.begin_peer_attempt(id, SocketAddrV4::new(CONSOLE_ADDRESS, port));
        id
    }

    pub(super) fn run_peers(&mut self) {
        for id in self.ids_where(|socket| socket.conduct.behaviour != Behaviour::Manual) {
            // Each carries on until it would block, or fails.
            while self.step_peer(id).is_ok() {}
        }
    }

    fn step_peer(&mut self, id: SocketId) -> Result<(), Errno> {
        let behaviour = self[id].conduct.behaviour;
        if self[id].protocol == Protocol::Udp {
            let (source, bytes) = self.receive_datagram(id, usize::MAX, false)?;
            // Two peers would echo to each other for ever.
            if behaviour == Behaviour::Echo && self.is_console(*source.ip()) {
                self.send_datagram(id, Some(source), &bytes)?;
            }
            return Ok(());
        }
        if let Behaviour::Source(total) = behaviour {
            return self.send_pattern(id, total);
        }
        let mut bytes = self.peek(id, usize::MAX)?;
        if bytes.is_empty() {
            self[id].conduct.behaviour = Behaviour::Manual;
            return self.stop_sending(id).and(Err(Errno::BROKEN_PIPE));
        }
        if behaviour == Behaviour::Echo {
            let count = self.send(id, &bytes)?;
            bytes.truncate(count);
        }
        self.consume(id, &bytes);
        Ok(())
    }

    fn send_pattern(&mut self, id: SocketId, total: u64) -> Result<(), Errno> {
        let sent = self[id].conduct.sent;
        if sent == total {
            self.stop_sending(id)?;
            self[id].conduct.behaviour = Behaviour::Sink;
            return Ok(());
        }
        let end = total.min(sent + self.room_to_send(id).max(1) as u64);
        let bytes: Vec<u8> = (sent..end).map(|at| (at % PATTERN_PERIOD) as u8).collect();
        self[id].conduct.sent += self.send(id, &bytes)? as u64;
        Ok(())
    }
}
