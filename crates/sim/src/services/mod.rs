//! The system's services, one to a file.
//!
//! A new one needs a variant of [`Service`] with its names, its session limit and its `serve`
//! function, and a field of [`Services`] if it has state. Queueing, translation and delays are
//! handled here.

mod apt;
mod control;
mod manager;

pub(crate) use self::control::CONTROL_PORT;

use self::apt::Apt;
use self::manager::Manager;
use crate::driver::{Machine, Stop, ThreadId, Ticks};
use crate::ipc::SessionId;
use crate::ipc::message::Message;
use crate::ipc::session::{Progress, Server};
use crate::kernel::Kernel;
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::result::ResultCode;

/// What Azahar charges for a request to a service that does no real work.
const SERVICE_DELAY: Ticks = Ticks::from_micros(39);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    Manager,
    Apt,
}

impl Service {
    /// The service that ConnectToPort reaches by this name.
    pub fn at_port(name: &[u8]) -> Option<Self> {
        (name == b"srv:").then_some(Self::Manager)
    }

    /// The service that the manager hands out by this name.
    fn registered_as(name: &[u8]) -> Option<Self> {
        match name {
            b"APT:U" | b"APT:S" | b"APT:A" => Some(Self::Apt),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Manager => "srv:",
            Self::Apt => "APT",
        }
    }

    fn most_sessions(self) -> usize {
        match self {
            Self::Manager => 64,
            Self::Apt => 1,
        }
    }
}

pub(crate) struct Services {
    manager: Manager,
    apt: Apt,
}

impl Services {
    pub fn new(objects: &mut Objects) -> Self {
        Self {
            manager: Manager::new(objects),
            apt: Apt::new(objects),
        }
    }
}

/// A request, as a service sees it.
struct Request<'a> {
    client: ThreadId,
    is_first_on_session: bool,
    message: &'a Message,
}

enum Answer {
    Reply {
        message: Message,
        delay: Ticks,
    },
    /// Ask again after anything changes. The reason goes into a deadlock report.
    NotYet(String),
}

impl From<Message> for Answer {
    fn from(message: Message) -> Self {
        Self::Reply {
            message,
            delay: SERVICE_DELAY,
        }
    }
}

/// The reason to stop at a request that a service does not recognise.
fn unknown_request(request: &Message) -> String {
    let header = request.header();
    format!("the request with header {header:#010x} is malformed or not modelled")
}

impl<M: Machine> Kernel<M> {
    /// Gives the client end of a new session.
    pub(crate) fn connect_to_service(&mut self, service: Service) -> Result<ObjectId, ResultCode> {
        if self.sessions_to(service) >= service.most_sessions() {
            return Err(ResultCode::PORT_FULL);
        }
        let session = self.connections.add_session(Server::Service(service), None);
        Ok(self.objects.insert(Object::ClientSession(session), None))
    }

    fn sessions_to(&self, service: Service) -> usize {
        let sessions = self.connections.sessions();
        sessions
            .filter(|(_, session)| session.server == Server::Service(service))
            .count()
    }

    /// Offers each service the requests that it has not answered, the best client's first.
    pub(crate) fn run_services(&mut self) -> Result<(), Stop> {
        let unanswered = self.connections.sessions().filter_map(|(id, session)| {
            let Server::Service(service) = session.server else {
                return None;
            };
            let client = *session.clients.front()?;
            let is_answered = matches!(session.progress, Some(Progress::Answered(_)));
            (!is_answered).then_some((client, id, service))
        });
        let mut unanswered: Vec<_> = unanswered.collect();
        unanswered.sort_by_key(|&(client, ..)| self.threads[client].rank());

        for (client, session, service) in unanswered {
            self.offer_request(client, session, service)
                .map_err(|reason| self.fault(client, &format!("{}: {reason}", service.name())))?;
        }
        Ok(())
    }

    fn offer_request(
        &mut self,
        client: ThreadId,
        session: SessionId,
        service: Service,
    ) -> Result<(), String> {
        let message = match self.connections[session].progress.take() {
            Some(Progress::Postponed { request, .. }) => request,
            _ => self.take_message(client)?,
        };
        let request = Request {
            client,
            is_first_on_session: self.connections[session].requests_answered == 0,
            message: &message,
        };
        let answer = match service {
            Service::Manager => self.serve_manager(&request)?,
            Service::Apt => self.serve_apt(&request)?,
        };
        let progress = match answer {
            Answer::Reply {
                message: reply,
                delay,
            } => {
                self.discard_message(message);
                self.threads[client].deadline = Some(self.now + delay + self.noise.jitter());
                Progress::Answered(reply)
            }
            Answer::NotYet(reason) => Progress::Postponed {
                request: message,
                reason,
            },
        };
        self.connections[session].progress = Some(progress);
        Ok(())
    }

    pub(crate) fn deliver_service_reply(
        &mut self,
        client: ThreadId,
        session: SessionId,
    ) -> Result<(), Stop> {
        let session = &mut self.connections[session];
        let Some(Progress::Answered(reply)) = session.progress.take() else {
            unreachable!("only an answer gives a client a deadline");
        };
        session.clients.pop_front();
        session.requests_answered += 1;
        self.give_message(client, reply)
            .map_err(|reason| self.fault(client, &format!("SendSyncRequest: {reason}")))
    }
}
