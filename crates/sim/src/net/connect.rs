//! How TCP connections come about.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddrV4};

use super::socket::{Attempt, Errno, Listener, Owner, Protocol, Socket, SocketId, State, Stream};
use super::{Network, ROUND_TRIP};
use crate::switches::Switch;
use crate::time::Ticks;

/// The most that is reported to work. It may be for all listeners together, so here it is.
const ALL_BACKLOGS: usize = 37;
const PATIENCE: Ticks = Ticks::from_micros(75_000_000);

impl Network {
    pub fn listen(&mut self, id: SocketId, backlog: u32) -> Result<(), Errno> {
        let backlogs = self.sockets.values().map(|socket| match &socket.state {
            State::Listening(listener) if socket.owner == Owner::Program => listener.backlog,
            _ => 0,
        });
        let (taken, backlog) = (backlogs.sum::<usize>(), backlog.max(1) as usize);
        let socket = &mut self[id];
        socket.require_alive()?;
        if socket.protocol != Protocol::Tcp {
            return Err(Errno::NOT_SUPPORTED);
        }
        if socket.local.is_none() || !matches!(socket.state, State::Idle) {
            return Err(Errno::INVALID);
        }
        if backlog > ALL_BACKLOGS - taken {
            return Err(Errno::NO_BUFFERS);
        }
        socket.state = State::Listening(Listener {
            backlog,
            unaccepted: VecDeque::new(),
        });
        Ok(())
    }

    pub fn accept(&mut self, id: SocketId) -> Result<SocketId, Errno> {
        self[id].require_alive()?;
        let (owner, blocks) = (self[id].owner, self[id].blocks);
        let room = self.require_room();
        let State::Listening(listener) = &mut self[id].state else {
            return Err(Errno::INVALID);
        };
        if owner == Owner::Program && !listener.unaccepted.is_empty() {
            room?;
        }
        let accepted = listener.unaccepted.pop_front().ok_or(Errno::AGAIN)?;
        self[accepted].owner = owner;
        self[accepted].blocks = blocks || self.switches.is_on(Switch::AcceptedSocketsBlock);
        Ok(accepted)
    }

    /// Begins an attempt, or tells how the one begun earlier stands.
    pub fn connect(&mut self, id: SocketId, target: SocketAddrV4) -> Result<(), Errno> {
        let fails_early = self.switches.is_on(Switch::EarlyConnectFails);
        let socket = &mut self[id];
        let was_awaited = socket.awaits_connection;
        match socket.state {
            State::Failed(error) => Err(error),
            State::Listening(_) => Err(Errno::INVALID),
            State::Connecting(_) if !socket.blocks && fails_early => {
                self.break_off(id, State::Failed(Errno::CONNECTION_ABORTED));
                Err(Errno::CONNECTION_ABORTED)
            }
            State::Connecting(_) => Err(Errno::ALREADY),
            State::Connected(_) => {
                socket.awaits_connection = false;
                let succeeds = was_awaited && socket.blocks;
                succeeds.then_some(()).ok_or(Errno::IS_CONNECTED)
            }
            State::Idle if target.port() == 0 || target.ip().is_unspecified() => {
                Err(Errno::ADDRESS_NOT_AVAILABLE)
            }
            State::Idle if socket.protocol == Protocol::Udp => self.aim(id, target),
            State::Idle => {
                self.begin_attempt(id, target)?;
                Err(Errno::IN_PROGRESS)
            }
        }
    }

    fn begin_attempt(&mut self, id: SocketId, target: SocketAddrV4) -> Result<(), Errno> {
        self.bridge.forget(id);
        if self.bridge.is_open() && self.listener_at(target).is_none() {
            self.bridge.dial(id, target)?;
        }
        while self[id].local.is_none() {
            let port = self.automatic_port();
            if !self.is_port_taken(id, port) {
                self[id].local = Some(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, port));
            }
        }
        let (source, now) = (self.source_towards(id, target), self.now);
        let socket = &mut self[id];
        (socket.local, socket.remote) = (Some(source), Some(target));
        socket.awaits_connection = true;
        socket.has_deferred_connecting = !socket.blocks;
        socket.state = State::Connecting(Attempt {
            arrives: now + ROUND_TRIP,
            gives_up: now + PATIENCE,
        });
        Ok(())
    }

    /// A peer's attempt arrives at once, so that a test can carry straight on.
    pub(super) fn begin_peer_attempt(&mut self, id: SocketId, target: SocketAddrV4) {
        self[id].remote = Some(target);
        self[id].state = State::Connecting(Attempt {
            arrives: self.now,
            gives_up: self.now + PATIENCE,
        });
    }

    /// The next moment at which time alone changes something.
    pub fn next_change(&self) -> Option<Ticks> {
        let moments = self
            .sockets
            .values()
            .filter_map(|socket| match socket.state {
                State::Connecting(attempt) if attempt.arrives > self.now => Some(attempt.arrives),
                State::Connecting(attempt) => Some(attempt.gives_up),
                _ => None,
            });
        moments.min()
    }

    pub(super) fn advance_connections(&mut self) {
        for id in self.ids_where(|socket| matches!(socket.state, State::Connecting(_))) {
            if let Err(error) = self.advance_attempt(id) {
                self.break_off(id, State::Failed(error));
            }
        }
    }

    fn advance_attempt(&mut self, id: SocketId) -> Result<(), Errno> {
        let (&State::Connecting(attempt), Some(target)) = (&self[id].state, self[id].remote) else {
            return Ok(());
        };
        let is_heard = self.is_up && !self.bridge.is_dialling(id) && !self.is_lost(id, target);
        if is_heard && attempt.arrives <= self.now {
            let listener = self.listener_at(target).ok_or(Errno::CONNECTION_REFUSED)?;
            if self.has_backlog_room(listener) {
                self.enter_backlog(listener, id);
                return Ok(());
            }
        }
        if attempt.gives_up <= self.now {
            return Err(Errno::TIMED_OUT);
        }
        Ok(())
    }

    /// Whether what `sender` sends to `target` vanishes for want of a loopback.
    pub(super) fn is_lost(&self, sender: SocketId, target: SocketAddrV4) -> bool {
        self.switches.is_on(Switch::NoLoopback)
            && self[sender].owner == Owner::Program
            && self.is_console(*target.ip())
    }

    pub(super) fn listener_at(&self, target: SocketAddrV4) -> Option<SocketId> {
        let listens = |socket: &Socket| matches!(socket.state, State::Listening(_));
        let found = self.ids_where(|socket| listens(socket) && self.is_bound_to(socket, target));
        found.first().copied()
    }

    pub(super) fn has_backlog_room(&self, id: SocketId) -> bool {
        let state = &self[id].state;
        matches!(state, State::Listening(listener) if listener.unaccepted.len() < listener.backlog)
    }

    /// Connects `client`, whose two addresses are set, to a new socket that awaits accept.
    pub(super) fn enter_backlog(&mut self, listener: SocketId, client: SocketId) {
        let owner = match self[listener].owner {
            Owner::Program => Owner::Backlog,
            other => other,
        };
        let server = self.connect_new_socket(owner, client);
        self[server].options = self[listener].options.clone();
        self[server].conduct = self[listener].conduct;
        if let State::Listening(listener) = &mut self[listener].state {
            listener.unaccepted.push_back(server);
        }
    }

    /// Makes the other end of a connection for `client`.
    pub(super) fn connect_new_socket(&mut self, owner: Owner, client: SocketId) -> SocketId {
        let server = self.insert(Socket {
            local: self[client].remote,
            remote: self[client].local,
            ..Socket::new(owner, Protocol::Tcp)
        });
        for (end, other) in [(client, server), (server, client)] {
            self[end].state = State::Connected(Stream {
                other: Some(other),
                ..Stream::default()
            });
        }
        server
    }
}
