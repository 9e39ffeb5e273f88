//! Requests and replies. A session serves one request at a time, and the rest queue in order.

use std::collections::VecDeque;

use super::layout::Rights;
use super::message::{Item, Message};
use super::{PortId, SessionId, StandIn};
use crate::kernel::calls::{CallResult, Outcome, Outputs};
use crate::kernel::objects::{Handle, Object};
use crate::kernel::wait::{NO_INDEX, Wait, WaitMode};
use crate::kernel::{Kernel, SystemServer, World};
use crate::machine::{Access, Address, Buffer, Machine, ThreadId};
use crate::result::{Refusal, ResultCode, stop_run};
use crate::stop::Stop;
use crate::time::{Ticks, Timeout};

/// In word 0, tells ReplyAndReceive that there is nothing to answer.
const NO_REPLY: u32 = 0xFFFF_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Server {
    Program,
    System(SystemServer),
    /// The program has closed the server end.
    Gone,
}

/// A client's buffer, while the program's own server can see it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mapping {
    rights: Rights,
    client_side: Buffer,
    server_side: Buffer,
}

/// How far the request at the head of a session has come.
#[derive(Debug)]
pub(crate) enum Progress {
    /// The program's own server has it.
    Received(Vec<Mapping>),
    /// A plain wait on the server end took it, so that nobody can receive it.
    TakenUnread,
    /// A service is busy with it, and nothing that happens meanwhile makes a difference.
    Working { request: Message, until: Ticks },
    /// A service cannot answer yet, for the reason given.
    Postponed {
        request: Message,
        first_offered: Ticks,
        reason: String,
    },
    /// A service has answered, and the reply arrives at the client's deadline.
    Answered(Message),
}

pub(crate) struct Session {
    pub server: Server,
    pub(super) client_open: bool,
    pub(super) port: Option<PortId>,
    pub(super) stand_in: Option<StandIn>,
    /// The threads that wait for a reply. The first is the one being served.
    pub clients: VecDeque<ThreadId>,
    pub progress: Option<Progress>,
    /// How many requests a service has answered on this session.
    pub requests_answered: u64,
}

impl Session {
    pub(super) fn new(server: Server, port: Option<PortId>) -> Self {
        Self {
            server,
            client_open: true,
            port,
            stand_in: None,
            clients: VecDeque::new(),
            progress: None,
            requests_answered: 0,
        }
    }

    fn has_new_request(&self) -> bool {
        self.progress.is_none() && !self.clients.is_empty()
    }

    pub fn needs_server(&self) -> bool {
        self.has_new_request() || !self.client_open
    }

    pub fn has_lost_server(&self) -> bool {
        self.server == Server::Gone
    }

    pub fn take_request_unread(&mut self) {
        if self.has_new_request() {
            self.progress = Some(Progress::TakenUnread);
        }
    }

    /// Why `client` has no reply yet.
    pub fn describe_delay(&self, client: ThreadId) -> String {
        if let Some(first) = self.clients.front().filter(|&&first| first != client) {
            return format!("its request queues behind that of thread {}", first.0);
        }
        let reason = match &self.progress {
            None => "no server has received the request",
            Some(Progress::Received(_) | Progress::Working { .. } | Progress::Answered(_)) => {
                "the server has not replied"
            }
            Some(Progress::TakenUnread) => {
                "WaitSynchronization on the server end took the request unread, as it does in \
                 Azahar (switch 9); a server must wait with ReplyAndReceive"
            }
            Some(Progress::Postponed { reason, .. }) => reason,
        };
        reason.to_owned()
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(crate) fn send_request(&mut self, caller: ThreadId, handle: Handle) -> CallResult {
        let session = match *self.objects.behind(handle)? {
            Object::ClientSession(session) => session,
            Object::Control => return W::serve_control(self, caller),
            _ => return Err(ResultCode::INVALID_HANDLE.into()),
        };
        let request = self.inspect_message(caller)?;
        if self.connections[session].has_lost_server() {
            return Err(ResultCode::SESSION_CLOSED.into());
        }
        if let Some(stand_in) = self.connections[session].stand_in {
            stand_in.admit(caller, &request)?;
        }
        self.connections[session].clients.push_back(caller);
        let wait = Wait::Reply {
            client_end: self.objects.named_by(handle)?,
            session,
        };
        Ok(self.block(caller, wait, Timeout::Never))
    }

    pub(crate) fn reply_and_receive(
        &mut self,
        caller: ThreadId,
        list: Address,
        count: i32,
        reply_to: Handle,
    ) -> CallResult {
        let objects = self.read_handle_list(caller, list, count)?;
        let has_reply = self.read_word(self.command_buffer(caller))? & NO_REPLY != NO_REPLY;
        if has_reply {
            if reply_to == Handle::NONE {
                stop_run!("with no session to answer, word 0 must be {NO_REPLY:#x}");
            }
            let Object::ServerSession(session) = *self.objects.behind(reply_to)? else {
                return Err(ResultCode::INVALID_HANDLE.into());
            };
            if !self.connections[session].client_open {
                let outputs = Outputs::new(ResultCode::SESSION_CLOSED, &[NO_INDEX]);
                return Ok(Outcome::Returns(outputs));
            }
            self.reply(caller, session)?;
        }
        if objects.iter().any(|&object| !self.objects.exists(object)) {
            stop_run!("the reply moved a handle that the same call waits on");
        }
        match (objects.is_empty(), has_reply) {
            (true, true) => Ok(Outcome::success(&[])),
            (true, false) => Err(ResultCode::NOTHING_TO_REPLY_OR_RECEIVE.into()),
            (false, _) => self.wait_for(caller, objects, WaitMode::Receive, Timeout::Never),
        }
    }

    /// Gives `server` the request of a session that [`Session::needs_server`].
    pub(crate) fn receive_request(
        &mut self,
        server: ThreadId,
        session: SessionId,
    ) -> Result<ResultCode, Stop> {
        let Some(&client) = self.connections[session].clients.front() else {
            return Ok(ResultCode::SESSION_CLOSED);
        };
        let blame_client = |kernel: &Self, reason: String| {
            kernel.fault(client, &format!("SendSyncRequest: {reason}"))
        };
        let mut request = self
            .take_message(client)
            .map_err(|why| blame_client(self, why))?;
        let mappings = self
            .map_buffers(&mut request)
            .map_err(|why| blame_client(self, why))?;
        self.connections[session].progress = Some(Progress::Received(mappings));
        self.give_message(server, request)
            .map_err(|reason| self.fault(server, &format!("ReplyAndReceive: {reason}")))?;
        Ok(ResultCode::SUCCESS)
    }

    /// Maps a request's buffers for the server, and puts their new addresses in it.
    fn map_buffers(&mut self, request: &mut Message) -> Result<Vec<Mapping>, String> {
        let mut mappings = Vec::new();
        for item in &mut request.items {
            let Item::Mapped { rights, buffer } = item else {
                continue;
            };
            if buffer.size == 0 {
                buffer.address = Address::NULL;
                continue;
            }
            let client_side = *buffer;
            buffer.address = self.machine.map(client_side, rights.access())?;
            mappings.push(Mapping {
                rights: *rights,
                client_side,
                server_side: *buffer,
            });
        }
        Ok(mappings)
    }

    fn reply(&mut self, server: ThreadId, session: SessionId) -> Result<(), Refusal> {
        let state = &mut self.connections[session];
        let (Some(Progress::Received(mappings)), Some(client)) =
            (state.progress.take(), state.clients.pop_front())
        else {
            stop_run!("the session has no request that was received and awaits a reply");
        };
        let mut reply = self.take_message(server)?;
        self.return_buffers(&mut reply, mappings)?;
        if self.connections[session].stand_in.is_some() {
            reply = self.fit_reply(client, reply)?;
        }
        self.give_message(client, reply)
            .map_err(|reason| self.fault(client, &format!("SendSyncRequest: {reason}")))?;
        self.wake(client, Outputs::new(ResultCode::SUCCESS, &[]));
        Ok(())
    }

    /// Undoes [`Self::map_buffers`], and puts the client's addresses in the reply.
    fn return_buffers(
        &mut self,
        reply: &mut Message,
        mut mappings: Vec<Mapping>,
    ) -> Result<(), String> {
        for item in &mut reply.items {
            let Item::Mapped { rights, buffer } = item else {
                continue;
            };
            if buffer.size == 0 {
                buffer.address = Address::NULL;
                continue;
            }
            let is_it = |known: &Mapping| (known.rights, known.server_side) == (*rights, *buffer);
            let Some(index) = mappings.iter().position(is_it) else {
                stop_run!("the reply holds a mapped buffer that the request did not");
            };
            let mapping = mappings.remove(index);
            *buffer = mapping.client_side;
            let write_back = (rights.access() == Access::Write).then_some(buffer.address);
            self.machine.unmap(mapping.server_side, write_back);
        }

        let result = reply.words.first().copied().map(ResultCode);
        if !mappings.is_empty() && !result.is_some_and(ResultCode::is_failure) {
            stop_run!(
                "a successful reply must repeat each mapped buffer of its request, \
                 or the buffer stays mapped and the client does not get what was written"
            );
        }
        self.drop_mappings(mappings);
        Ok(())
    }

    fn drop_mappings(&mut self, mappings: Vec<Mapping>) {
        for mapping in mappings {
            self.machine.unmap(mapping.server_side, None);
        }
    }

    /// Acts on a client's deadline, and tells whether that gave it its reply.
    pub(crate) fn deliver_system_reply(
        &mut self,
        client: ThreadId,
        session: SessionId,
    ) -> Result<bool, Stop> {
        let session = &mut self.connections[session];
        let is_answered = |progress: &mut Progress| matches!(progress, Progress::Answered(_));
        let Some(Progress::Answered(reply)) = session.progress.take_if(is_answered) else {
            // The service looks at the request again when the kernel settles.
            self.threads[client].deadline = None;
            return Ok(false);
        };
        session.clients.pop_front();
        session.requests_answered += 1;
        self.give_message(client, reply)
            .map_err(|reason| self.fault(client, &format!("SendSyncRequest: {reason}")))?;
        Ok(true)
    }

    /// Fails every request on a session whose server end has closed.
    pub(super) fn abandon_clients(&mut self, session: SessionId) {
        let state = &mut self.connections[session];
        state.server = Server::Gone;
        let clients = std::mem::take(&mut state.clients);
        if let Some(Progress::Received(mappings)) = state.progress.take() {
            self.drop_mappings(mappings);
        }
        for client in clients {
            self.wake(client, Outputs::new(ResultCode::SESSION_CLOSED, &[]));
        }
    }
}
