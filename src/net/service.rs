//! Starting and stopping the socket service, and the session that all transfers use.
//!
//! The lock is held during each call on that session. The session would serialise the calls
//! anyway, and so no socket is closed, and its number reused, under a call.

use core::time::Duration;

use super::closing::Unclosed;
use super::memory::{GivenMemory, Loan};
use super::table::{self, Slot};
use super::{linger, poller, waiting, wifi};
use crate::base::primitives::shared_static;
use crate::base::shutdown::{Part, Rank, StuckThread};
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::services::soc::Session;
use crate::wait::lock::{Guard, Lock};
use crate::{Error, ErrorKind, Result, thread};

pub(crate) static PART: Part = Part::new(Rank::Connections, stop);

shared_static! {
    /// It is taken before the table.
    static SERVICE: Lock<Service> = Lock::new(Service {
        running: None,
        generation: Generation(0),
        is_hosts: false,
        given: None,
        caller: None,
    });
}

const STOPPED: Error = Error::new(
    ErrorKind::Closed,
    "the socket was closed by `leveret::shutdown`",
);

/// Counts shutdowns, to tell which sockets they have closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Generation(u32);

pub(crate) struct Service {
    running: Option<Running>,
    generation: Generation,
    /// The host program initialises and finalises the service.
    pub(crate) is_hosts: bool,
    pub(crate) given: Option<GivenMemory>,
    /// The name of the thread that is in a call on a session of its own.
    caller: Option<&'static str>,
}

struct Running {
    session: Session,
    /// `None` if other code has initialised the service.
    loan: Option<Loan>,
}

pub(crate) fn lock() -> Guard<'static, Service> {
    SERVICE.lock()
}

pub(super) fn register_stop() {
    PART.join();
}

impl Service {
    pub(crate) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Starts the service, unless it runs.
    pub(super) fn start(&mut self) -> Result<(&Session, Generation)> {
        let running = match &mut self.running {
            Some(running) => running,
            stopped => {
                register_stop();
                let session = Session::open()?;
                let loan = match self.is_hosts {
                    true => None,
                    false => Loan::begin(&session, &mut self.given)?,
                };
                stopped.insert(Running { session, loan })
            }
        };
        Ok((&running.session, self.generation))
    }

    pub(super) fn any_session(&self) -> Option<&Session> {
        self.running.as_ref().map(|running| &running.session)
    }

    /// The session, unless the service has been stopped since `generation`.
    pub(super) fn session(&self, generation: Generation) -> Result<&Session> {
        let session = self.any_session().filter(|_| generation == self.generation);
        session.ok_or(STOPPED)
    }

    /// Frees a slot that no poll lists, and closes its socket.
    pub(super) fn close(&self, slot: Slot) -> Option<Unclosed> {
        let socket = table::lock().vacate(slot)?;
        socket.close(self.any_session()?)
    }
}

/// Makes a call that may block, on a session that is opened for it. Only one at a time.
pub(super) fn visit<T>(
    generation: Generation,
    call: impl FnOnce(&Session) -> Result<T>,
) -> Result<T> {
    let mut service = lock();
    service.session(generation)?;
    service.caller = Some(thread::name().unwrap_or("unnamed"));
    drop(service);
    let outcome = Session::open().and_then(|session| call(&session));
    lock().caller = None;
    outcome
}

fn stop() -> Result<(), StuckThread> {
    wifi::let_go();
    let poller = poller::stop();
    let mut service = lock_without_caller();
    let caller = service.caller.map(|name| StuckThread { name });
    let outcome = poller.and(caller.map_or(Ok(()), Err));

    service.generation.0 = service.generation.0.wrapping_add(1);
    let mut first_failure = None;
    if let Some(running) = &service.running {
        let sockets = table::lock().end_all();
        linger::before_shutdown(&running.session, &sockets);
        for socket in sockets {
            first_failure = first_failure.or(socket.close(&running.session));
        }
    }
    // The service's memory must stay while a thread is in a call.
    if outcome.is_ok()
        && let Some(Running { session, loan }) = service.running.take()
        && let Some(loan) = loan
    {
        service.given = loan.end(&session);
    }
    drop(service);
    waiting::release_everyone();
    if let Some(failure) = first_failure {
        failure.report();
    }
    outcome
}

/// There is still one only if it is stuck.
fn lock_without_caller() -> Guard<'static, Service> {
    let mut limit = ExitLimit::for_shutdown();
    loop {
        let service = lock();
        if service.caller.is_none() || limit.next_wait().is_none() {
            return service;
        }
        drop(service);
        thread::sleep(Duration::from_millis(1));
    }
}
