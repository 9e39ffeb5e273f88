//! Ports, sessions, and the messages that pass through them.

mod layout;
pub(crate) mod message;
mod port;
pub(crate) mod session;
mod stand_in;

pub(crate) use self::layout::Rights;
pub(crate) use self::stand_in::StandIn;

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use self::port::Port;
use self::session::{Server, Session};
use crate::kernel::SystemServer;
use crate::kernel::objects::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PortId(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SessionId(u64);

/// What the two ends of each port and session share. An entry lasts while either end does.
#[derive(Default)]
pub(crate) struct Connections {
    ports: BTreeMap<PortId, Port>,
    sessions: BTreeMap<SessionId, Session>,
    /// The client ends of the program's own named ports.
    named_ports: BTreeMap<Vec<u8>, ObjectId>,
    ids_given: u64,
}

impl Connections {
    pub fn sessions(&self) -> impl Iterator<Item = (SessionId, &Session)> {
        self.sessions.iter().map(|(id, session)| (*id, session))
    }

    pub fn sessions_to(&self, server: SystemServer) -> impl Iterator<Item = &Session> {
        let sessions = self.sessions.values();
        sessions.filter(move |session| session.server == Server::System(server))
    }

    fn add_session(&mut self, server: Server, port: Option<PortId>) -> SessionId {
        self.ids_given += 1;
        let id = SessionId(self.ids_given);
        self.sessions.insert(id, Session::new(server, port));
        id
    }

    fn add_port(&mut self, port: Port) -> PortId {
        self.ids_given += 1;
        let id = PortId(self.ids_given);
        self.ports.insert(id, port);
        id
    }

    pub fn has_free_session(&self, port: PortId) -> bool {
        let sessions = self.sessions.values();
        let taken = sessions.filter(|session| session.port == Some(port));
        taken.count() < self[port].most_sessions
    }
}

impl Index<PortId> for Connections {
    type Output = Port;

    fn index(&self, id: PortId) -> &Port {
        &self.ports[&id]
    }
}

impl IndexMut<PortId> for Connections {
    fn index_mut(&mut self, id: PortId) -> &mut Port {
        self.ports.get_mut(&id).expect("one end is still open")
    }
}

impl Index<SessionId> for Connections {
    type Output = Session;

    fn index(&self, id: SessionId) -> &Session {
        &self.sessions[&id]
    }
}

impl IndexMut<SessionId> for Connections {
    fn index_mut(&mut self, id: SessionId) -> &mut Session {
        self.sessions.get_mut(&id).expect("one end is still open")
    }
}
