//! UDP. A datagram arrives at once, or not at all.

use std::net::{Ipv4Addr, SocketAddrV4};

use super::Network;
use super::socket::{Errno, Options, Owner, Protocol, Socket, SocketId};
use crate::switches::Switch;

pub(super) const LARGEST_DATAGRAM: usize = 65_507;
const SUBNET_BROADCAST: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 255);
/// Keeps a flood of empty datagrams within bounds.
const MOST_QUEUED: usize = 256;

impl Network {
    /// Sets the only address that a socket talks to.
    pub(super) fn aim(&mut self, id: SocketId, target: SocketAddrV4) -> Result<(), Errno> {
        self.require_bound(id)?;
        self[id].remote = Some(target);
        Ok(())
    }

    fn require_bound(&mut self, id: SocketId) -> Result<(), Errno> {
        while self[id].local.is_none() {
            if self.switches.is_on(Switch::UnboundSocketCannotSend) {
                return Err(Errno::INVALID);
            }
            let address = SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, self.automatic_port());
            match self.bind(id, address) {
                Ok(()) | Err(Errno::ADDRESS_IN_USE) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub fn send_datagram(
        &mut self,
        id: SocketId,
        target: Option<SocketAddrV4>,
        bytes: &[u8],
    ) -> Result<usize, Errno> {
        self[id].require_alive()?;
        let target = match (target, self[id].remote) {
            (Some(_), Some(_)) => return Err(Errno::IS_CONNECTED),
            (one, other) => one.or(other).ok_or(Errno::NO_DESTINATION)?,
        };
        if bytes.len() > LARGEST_DATAGRAM.min(self[id].options.number(Options::SEND_BUFFER)) {
            return Err(Errno::MESSAGE_SIZE);
        }
        self.require_bound(id)?;
        let source = self.source_towards(id, target);
        let receivers = self.ids_where(|socket| self.hears(socket, &self[id], target));
        if self.bridge.is_open() && (receivers.is_empty() || !self.is_console(*target.ip())) {
            self.bridge.send_datagram(id, target, bytes)?;
        }
        if !self.is_lost(id, target) {
            for receiver in receivers {
                self[receiver].take_datagram(source, bytes);
            }
        }
        Ok(bytes.len())
    }

    fn hears(&self, socket: &Socket, sender: &Socket, target: SocketAddrV4) -> bool {
        let address = *target.ip();
        let Some(local) = socket.local.filter(|_| socket.protocol == Protocol::Udp) else {
            return false;
        };
        if !address.is_multicast() && !address.is_broadcast() && address != SUBNET_BROADCAST {
            return self.is_bound_to(socket, target);
        }
        if local.port() != target.port() {
            return false;
        }
        if socket.owner == Owner::Peer {
            return sender.owner == Owner::Program;
        }
        let comes_back = !self.switches.is_on(Switch::NoLoopback)
            && (!address.is_multicast() || sender.options.number(Options::MULTICAST_LOOP) != 0);
        local.ip().is_unspecified()
            && (!address.is_multicast() || socket.groups.contains(&address))
            && (sender.owner != Owner::Program || comes_back)
    }

    /// Gives the sender, and as much as fits. The rest of the datagram is lost.
    pub fn receive_datagram(
        &mut self,
        id: SocketId,
        most: usize,
        only_peeks: bool,
    ) -> Result<(SocketAddrV4, Vec<u8>), Errno> {
        let socket = &mut self[id];
        socket.require_alive()?;
        let (source, bytes) = socket.datagrams.front().ok_or(Errno::AGAIN)?;
        let (source, bytes) = (*source, bytes[..bytes.len().min(most)].to_vec());
        if !only_peeks {
            socket.datagrams.pop_front();
            socket.tally(&bytes);
        }
        Ok((source, bytes))
    }
}

impl Socket {
    pub(super) fn take_datagram(&mut self, source: SocketAddrV4, bytes: &[u8]) {
        let fits = self.datagrams.len() < MOST_QUEUED
            && self.unread() + bytes.len() <= self.options.number(Options::RECEIVE_BUFFER);
        if fits && self.remote.is_none_or(|remote| remote == source) {
            self.datagrams.push_back((source, bytes.to_vec()));
        }
    }
}
