//! The life of a request to a service: it arrives, takes time, may wait, and is answered.

use std::collections::BTreeMap;

use super::{Service, System};
use crate::kernel::ipc::SessionId;
use crate::kernel::ipc::message::Message;
use crate::kernel::ipc::session::{Progress, Server};
use crate::machine::{Machine, ThreadId};
use crate::stop::Stop;
use crate::time::Ticks;

/// A request, as a service sees it.
pub(super) struct Request<'a> {
    pub client: ThreadId,
    pub session: SessionId,
    pub is_first_on_session: bool,
    pub first_offered: Ticks,
    pub message: &'a Message,
}

pub(super) enum Answer {
    Reply {
        message: Message,
        /// `None` is that of a request that needs no real work.
        delay: Option<Ticks>,
    },
    /// Ask again after anything changes, and at `until`. The reason goes into a deadlock report.
    NotYet {
        reason: String,
        until: Option<Ticks>,
    },
}

impl Answer {
    pub fn not_yet(reason: String) -> Self {
        let until = None;
        Self::NotYet { reason, until }
    }

    /// For a request whose time was charged before it was served.
    pub fn at_once(message: Message) -> Self {
        let delay = Some(Ticks(0));
        Self::Reply { message, delay }
    }
}

impl From<Message> for Answer {
    fn from(message: Message) -> Self {
        let delay = None;
        Self::Reply { message, delay }
    }
}

/// The reason to stop at a request that a service does not recognise.
pub(super) fn unknown_request(request: &Message) -> String {
    let header = request.header();
    format!("the request with header {header:#010x} is malformed or not modelled")
}

/// What tests count and slow down, by service and command id.
#[derive(Default)]
pub(super) struct RequestLog {
    counts: BTreeMap<(Service, u16), u32>,
    pub extra_delays: BTreeMap<(Service, u16), Ticks>,
}

impl RequestLog {
    /// `None` matches every command.
    pub fn count(&self, service: Service, command: Option<u16>) -> u32 {
        let (first, last) = command.map_or((0, u16::MAX), |command| (command, command));
        let counts = self.counts.range((service, first)..=(service, last));
        counts.map(|(_, count)| count).sum()
    }
}

impl<M: Machine> System<M> {
    /// Offers each service the requests that it has not answered, the best client's first.
    pub(super) fn run_services(&mut self) -> Result<(), Stop> {
        let unanswered = self.connections.sessions().filter_map(|(id, session)| {
            let Server::System(server) = session.server else {
                return None;
            };
            let client = *session.clients.front()?;
            let is_due = match session.progress {
                Some(Progress::Answered(_)) => false,
                Some(Progress::Working { until, .. }) => until <= self.now,
                _ => true,
            };
            is_due.then_some((client, id, server))
        });
        let mut unanswered: Vec<_> = unanswered.collect();
        unanswered.sort_by_key(|&(client, ..)| self.threads[client].rank());

        for (client, session, server) in unanswered {
            let service =
                Service::from_id(server.id).expect("only the services have system sessions");
            let progress = self
                .advance_request(client, session, service)
                .map_err(|reason| self.fault(client, &format!("{}: {reason}", server.name)))?;
            self.connections[session].progress = Some(progress);
        }
        Ok(())
    }

    fn advance_request(
        &mut self,
        client: ThreadId,
        session: SessionId,
        service: Service,
    ) -> Result<Progress, String> {
        let (request, first_offered) = match self.connections[session].progress.take() {
            Some(Progress::Postponed {
                request,
                first_offered,
                ..
            }) => (request, first_offered),
            Some(Progress::Working { request, .. }) => (request, self.now),
            _ => {
                let request = self.take_message(client)?;
                let work = self.admit_request(service, session, &request);
                if work > Ticks(0) {
                    let until = self.now + work + self.noise.jitter();
                    self.threads[client].deadline = Some(until);
                    return Ok(Progress::Working { request, until });
                }
                (request, self.now)
            }
        };
        self.offer_request(client, session, service, request, first_offered)
    }

    /// Gives the time that passes before the request has any effect or its buffers are touched.
    fn admit_request(&mut self, service: Service, session: SessionId, request: &Message) -> Ticks {
        let log = &mut self.world.log;
        let key = (service, request.command);
        *log.counts.entry(key).or_default() += 1;
        let extra = log.extra_delays.get(&key).copied().unwrap_or_default();
        match service {
            Service::FileSystem | Service::File | Service::Directory => {
                self.card_time(service, session, request, extra)
            }
            Service::Sockets => {
                let delay = self.costs.socket_delay(request.command);
                delay + self.world.soc.lookup_time(request) + extra
            }
            _ => extra,
        }
    }

    fn offer_request(
        &mut self,
        client: ThreadId,
        session: SessionId,
        service: Service,
        message: Message,
        first_offered: Ticks,
    ) -> Result<Progress, String> {
        let request = Request {
            client,
            session,
            is_first_on_session: self.connections[session].requests_answered == 0,
            first_offered,
            message: &message,
        };
        let (deadline, progress) = match self.serve(service, &request)? {
            Answer::Reply {
                message: reply,
                delay,
            } => {
                let mut delay = delay.unwrap_or(self.costs.service_delay());
                self.discard_message(message);
                if delay > Ticks(0) {
                    delay += self.noise.jitter();
                }
                (Some(self.now + delay), Progress::Answered(reply))
            }
            Answer::NotYet { reason, until } => {
                let request = message;
                (
                    until,
                    Progress::Postponed {
                        request,
                        first_offered,
                        reason,
                    },
                )
            }
        };
        self.threads[client].deadline = deadline;
        Ok(progress)
    }

    /// Whether a request to `service` waits for something to happen.
    pub(super) fn is_waiting_in(&self, service: Service) -> bool {
        let mut sessions = self.connections.sessions_to(service.server());
        sessions.any(|session| matches!(session.progress, Some(Progress::Postponed { .. })))
    }
}
