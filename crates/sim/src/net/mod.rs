//! An IPv4 network in memory. It knows nothing of IPC, and no call on it ever blocks.
//!
//! The program's sockets, a test's peers and the stand-ins for the host's sockets are all of one
//! kind, so a connection always has two ends here.

mod bridge;
mod connect;
mod datagram;
pub(crate) mod names;
pub(crate) mod peer;
pub(crate) mod socket;
mod stream;
mod wall_clock;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::{Index, IndexMut};

use self::bridge::Bridge;
use self::names::Names;
use self::socket::{Errno, Owner, Protocol, Socket, SocketId, State};
use crate::config::Reach;
use crate::switches::{Switch, Switches};
use crate::time::Ticks;

/// From a range that is kept for documentation, so that it is nobody's.
const CONSOLE_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 10);
const FIRST_AUTOMATIC_PORT: u16 = 49_152;
const ROUND_TRIP: Ticks = Ticks::from_micros(1000);
const SYSTEM_SOCKET_LIMIT: usize = 64;

pub(crate) struct Network {
    sockets: BTreeMap<SocketId, Socket>,
    sockets_made: u32,
    ports_given: u16,
    pub socket_limit: usize,
    is_up: bool,
    pub names: Names,
    pub bridge: Bridge,
    /// The kernel's, as of the latest [`Network::advance`].
    now: Ticks,
    switches: Switches,
}

impl Index<SocketId> for Network {
    type Output = Socket;

    fn index(&self, id: SocketId) -> &Socket {
        &self.sockets[&id]
    }
}

impl IndexMut<SocketId> for Network {
    fn index_mut(&mut self, id: SocketId) -> &mut Socket {
        self.sockets.get_mut(&id).expect("the socket is open")
    }
}

impl Network {
    pub fn new(reach: Reach) -> Self {
        Self {
            sockets: BTreeMap::new(),
            sockets_made: 0,
            ports_given: 0,
            socket_limit: SYSTEM_SOCKET_LIMIT,
            is_up: true,
            names: Names::default(),
            bridge: Bridge::new(reach),
            now: Ticks(0),
            switches: Switches::default(),
        }
    }

    /// Lets connections come about and peers act. Call it before and after using the network.
    pub fn advance(&mut self, now: Ticks, switches: Switches) {
        (self.now, self.switches) = (now, switches);
        self.advance_connections();
        self.run_peers();
    }

    /// The console's address, unless it is offline.
    pub fn own_address(&self) -> Option<Ipv4Addr> {
        let address = match self.bridge.reach {
            Reach::Memory => CONSOLE_ADDRESS,
            Reach::Loopback | Reach::Host => Ipv4Addr::LOCALHOST,
        };
        self.is_up.then_some(address)
    }

    /// Losing the link kills each of the program's sockets for good.
    pub fn set_link(&mut self, is_up: bool) {
        self.is_up = is_up;
        if !is_up {
            for id in self.ids_where(|socket| socket.owner == Owner::Program) {
                self.break_off(id, State::Failed(Errno::NET_DOWN));
            }
        }
    }

    pub fn owned_by(&self, owner: Owner, number: u32) -> Option<SocketId> {
        let id = SocketId(number);
        (self.sockets.get(&id)?.owner == owner).then_some(id)
    }

    pub fn program_sockets(&self) -> Vec<SocketId> {
        self.ids_where(|socket| socket.owner == Owner::Program)
    }

    pub fn open(&mut self, protocol: Protocol) -> Result<SocketId, Errno> {
        if !self.is_up {
            return Err(Errno::NET_DOWN);
        }
        self.require_room()?;
        Ok(self.insert(Socket::new(Owner::Program, protocol)))
    }

    pub fn bind(&mut self, id: SocketId, address: SocketAddrV4) -> Result<(), Errno> {
        self[id].require_alive()?;
        if self[id].local.is_some() || address.port() == 0 {
            return Err(Errno::INVALID);
        }
        if !address.ip().is_unspecified() && !self.is_console(*address.ip()) {
            return Err(Errno::ADDRESS_NOT_AVAILABLE);
        }
        if self.is_port_taken(id, address.port()) {
            return Err(Errno::ADDRESS_IN_USE);
        }
        self.bridge.expose(id, self[id].protocol, address.port())?;
        self[id].local = Some(address);
        Ok(())
    }

    pub fn close(&mut self, id: SocketId) {
        let is_abrupt = self[id].options.aborts_on_close() || self[id].unread() > 0;
        let discards =
            self[id].owner == Owner::Program && self.switches.is_on(Switch::ClosingDiscardsUnsent);
        match &self[id].state {
            State::Connected(stream)
                if !is_abrupt && (!discards || self.has_delivered_all(stream)) =>
            {
                self.leave_connection(id);
            }
            _ => self.break_off(id, State::Idle),
        }
        self.sockets.remove(&id);
    }

    /// Resets whatever is connected to the socket, and leaves it in `state`.
    fn break_off(&mut self, id: SocketId, state: State) {
        self.bridge.forget(id);
        match std::mem::replace(&mut self[id].state, state) {
            State::Connected(stream) => {
                if let Some(other) = stream.other {
                    self[other].state = State::Failed(Errno::CONNECTION_RESET);
                }
            }
            State::Listening(listener) => {
                for unaccepted in listener.unaccepted {
                    self.break_off(unaccepted, State::Idle);
                    self.sockets.remove(&unaccepted);
                }
            }
            _ => {}
        }
    }

    fn insert(&mut self, socket: Socket) -> SocketId {
        // Numbers are not reused, so a stale one is always caught.
        let id = SocketId(self.sockets_made);
        self.sockets_made += 1;
        self.sockets.insert(id, socket);
        id
    }

    fn ids_where(&self, test: impl Fn(&Socket) -> bool) -> Vec<SocketId> {
        let matching = self.sockets.iter().filter(|(_, socket)| test(socket));
        matching.map(|(id, _)| *id).collect()
    }

    fn require_room(&self) -> Result<(), Errno> {
        if self.program_sockets().len() >= self.socket_limit {
            return Err(Errno::TOO_MANY_SOCKETS);
        }
        Ok(())
    }

    fn is_console(&self, address: Ipv4Addr) -> bool {
        address.is_loopback() || Some(address) == self.own_address()
    }

    fn is_port_taken(&self, by_other_than: SocketId, port: u16) -> bool {
        let asker = &self[by_other_than];
        self.sockets.values().any(|other| {
            let is_connection = other.protocol == Protocol::Tcp && other.remote.is_some();
            other.owner == Owner::Program
                && other.protocol == asker.protocol
                && other.local.is_some_and(|local| local.port() == port)
                && !(is_connection && asker.options.reuses_address())
        })
    }

    fn automatic_port(&mut self) -> u16 {
        self.ports_given = (self.ports_given + 1) % (u16::MAX - FIRST_AUTOMATIC_PORT);
        FIRST_AUTOMATIC_PORT + self.ports_given
    }

    /// The address that `target` sees on what a bound socket sends.
    fn source_towards(&self, id: SocketId, target: SocketAddrV4) -> SocketAddrV4 {
        let local = self[id].local.expect("a socket is bound before it sends");
        let address = match *local.ip() {
            Ipv4Addr::UNSPECIFIED if target.ip().is_loopback() => Ipv4Addr::LOCALHOST,
            Ipv4Addr::UNSPECIFIED => self.own_address().unwrap_or(CONSOLE_ADDRESS),
            address => address,
        };
        SocketAddrV4::new(address, local.port())
    }

    /// Whether what is sent to `target` alone is for `socket`.
    fn is_bound_to(&self, socket: &Socket, target: SocketAddrV4) -> bool {
        let everywhere = SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, target.port());
        socket.local == Some(target)
            || socket.local == Some(everywhere) && self.is_console(*target.ip())
    }
}
