//! Making and closing connections.

use std::collections::VecDeque;

use super::session::Server;
use super::{PortId, SessionId};
use crate::kernel::calls::{CallResult, Outcome};
use crate::kernel::objects::{Handle, Object, ObjectId};
use crate::kernel::{Kernel, SystemServer, World};
use crate::machine::{Address, Buffer, CallRegisters, Machine};
use crate::result::{Refusal, ResultCode, stop_run};
use crate::svc::Svc;

/// For tests to inspect and steer the model. No console has it.
const CONTROL_PORT: &[u8] = b"leveret:sim";
const LONGEST_PORT_NAME: u32 = 11;

pub(crate) struct Port {
    pub(super) most_sessions: usize,
    /// Server ends that wait for AcceptSession. The port holds their references.
    unaccepted: VecDeque<ObjectId>,
    server_open: bool,
    client_open: bool,
}

impl Port {
    pub fn has_session_to_accept(&self) -> bool {
        !self.unaccepted.is_empty()
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// Such calls take no time and are not counted, so that measuring changes nothing.
    pub(crate) fn is_control_call(&self, svc: Svc, [r0, r1, ..]: CallRegisters) -> bool {
        match svc {
            Svc::ConnectToPort => self
                .read_port_name(Address(r1))
                .is_ok_and(|name| name == CONTROL_PORT),
            Svc::SendSyncRequest | Svc::CloseHandle => {
                let object = self.objects.named_by(Handle(r0));
                object.is_ok_and(|object| matches!(self.objects.get(object), Object::Control))
            }
            _ => false,
        }
    }

    fn read_port_name(&self, address: Address) -> Result<Vec<u8>, Refusal> {
        // Ever longer prefixes, since a driver translates a buffer by its start, and what follows
        // the NUL may be unreadable.
        for size in 1..=LONGEST_PORT_NAME + 1 {
            let mut name = self.read_bytes(Buffer { address, size })?;
            if name.pop() == Some(0) {
                return Ok(name);
            }
        }
        Err(ResultCode::PORT_NAME_TOO_LONG.into())
    }

    pub(crate) fn connect_to_port(&mut self, name: Address) -> CallResult {
        let name = self.read_port_name(name)?;
        let client_end = if name == CONTROL_PORT {
            self.objects.insert(Object::Control, None)
        } else if let Some(server) = W::server_at_port(&name) {
            self.connect_to_system(server)?
        } else {
            let port = self.connections.named_ports.get(&name);
            self.connect(*port.ok_or(ResultCode::NO_SUCH_PORT)?)?
        };
        self.return_handle(client_end)
    }

    pub(crate) fn create_port(&mut self, name: Address, most_sessions: i32) -> CallResult {
        let Ok(most_sessions @ 1..) = usize::try_from(most_sessions) else {
            stop_run!("a port must admit at least one session, not {most_sessions}");
        };
        let name = match name {
            Address::NULL => None,
            _ => Some(self.read_unused_port_name(name)?),
        };
        self.objects.require_free_handles(2)?;
        let port = self.connections.add_port(Port {
            most_sessions,
            unaccepted: VecDeque::new(),
            server_open: true,
            client_open: true,
        });
        let server_end = self.objects.insert(Object::ServerPort(port), None);
        let client_end = self.objects.insert(Object::ClientPort(port), None);
        if let Some(name) = name {
            let held = self.objects.retain(client_end);
            self.connections.named_ports.insert(name, held);
        }
        self.return_both_ends(server_end, client_end)
    }

    fn read_unused_port_name(&self, address: Address) -> Result<Vec<u8>, Refusal> {
        let name = self.read_port_name(address)?;
        let is_built_in = name == CONTROL_PORT || W::server_at_port(&name).is_some();
        if is_built_in || self.connections.named_ports.contains_key(&name) {
            stop_run!("a port named '{}' already exists", name.escape_ascii());
        }
        Ok(name)
    }

    pub(crate) fn create_session(&mut self) -> CallResult {
        self.objects.require_free_handles(2)?;
        let (server_end, client_end) = self.insert_session(None);
        self.return_both_ends(server_end, client_end)
    }

    pub(crate) fn create_session_to_port(&mut self, handle: Handle) -> CallResult {
        let client_end = self.connect(self.objects.named_by(handle)?)?;
        self.return_handle(client_end)
    }

    pub(crate) fn accept_session(&mut self, handle: Handle) -> CallResult {
        let Object::ServerPort(port) = *self.objects.behind(handle)? else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        let server_end = self.connections[port].unaccepted.pop_front();
        self.return_handle(server_end.ok_or(ResultCode::NOTHING_TO_ACCEPT)?)
    }

    /// Whether `object` is the client end of a port whose server end is open.
    pub(crate) fn is_served_port(&self, object: ObjectId) -> bool {
        match *self.objects.get(object) {
            Object::ClientPort(port) => self.connections[port].server_open,
            _ => false,
        }
    }

    /// Gives the client end of a new session.
    pub(super) fn connect(&mut self, client_port: ObjectId) -> Result<ObjectId, ResultCode> {
        let Object::ClientPort(port) = *self.objects.get(client_port) else {
            return Err(ResultCode::INVALID_HANDLE);
        };
        if !self.connections[port].server_open {
            return Err(ResultCode::SESSION_CLOSED);
        }
        if !self.connections.has_free_session(port) {
            return Err(ResultCode::PORT_FULL);
        }
        self.objects.require_free_handles(1)?;
        let (server_end, client_end) = self.insert_session(Some(port));
        self.connections[port].unaccepted.push_back(server_end);
        Ok(client_end)
    }

    /// Gives the client end of a new session.
    pub(crate) fn connect_to_system(
        &mut self,
        server: SystemServer,
    ) -> Result<ObjectId, ResultCode> {
        if self.connections.sessions_to(server).count() >= server.most_sessions {
            return Err(ResultCode::PORT_FULL);
        }
        Ok(self.open_system_session(server).1)
    }

    /// Gives the session and its client end.
    pub(crate) fn open_system_session(&mut self, server: SystemServer) -> (SessionId, ObjectId) {
        let session = self.connections.add_session(Server::System(server), None);
        let client_end = self.objects.insert(Object::ClientSession(session), None);
        (session, client_end)
    }

    fn insert_session(&mut self, port: Option<PortId>) -> (ObjectId, ObjectId) {
        let session = self.connections.add_session(Server::Program, port);
        let server_end = self.objects.insert(Object::ServerSession(session), None);
        let client_end = self.objects.insert(Object::ClientSession(session), None);
        (server_end, client_end)
    }

    fn return_both_ends(&mut self, server_end: ObjectId, client_end: ObjectId) -> CallResult {
        let server = self.objects.open(server_end)?;
        let client = self.objects.open(client_end)?;
        Ok(Outcome::success(&[server.0, client.0]))
    }

    /// Tells the other end, if `object` was one end of something, that it is gone.
    pub(crate) fn close_connection_end(&mut self, object: &Object) {
        match *object {
            Object::ServerPort(port) => {
                self.connections[port].server_open = false;
                for server_end in std::mem::take(&mut self.connections[port].unaccepted) {
                    self.objects.release(server_end);
                }
                self.forget_port_if_closed(port);
            }
            Object::ClientPort(port) => {
                self.connections[port].client_open = false;
                self.forget_port_if_closed(port);
            }
            Object::ServerSession(session) => {
                self.abandon_clients(session);
                self.forget_session_if_closed(session);
            }
            Object::ClientSession(session) => {
                self.connections[session].client_open = false;
                let server = self.connections[session].server;
                self.forget_session_if_closed(session);
                if let Server::System(server) = server {
                    W::session_closed(self, server, session);
                }
            }
            _ => {}
        }
    }

    fn forget_port_if_closed(&mut self, id: PortId) {
        let port = &self.connections[id];
        if !port.server_open && !port.client_open {
            self.connections.ports.remove(&id);
        }
    }

    fn forget_session_if_closed(&mut self, id: SessionId) {
        let session = &self.connections[id];
        if !session.client_open && session.server != Server::Program {
            self.connections.sessions.remove(&id);
        }
    }
}
