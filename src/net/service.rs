//! Starting and stopping the socket service, and the session that all transfers use.
//!
//! The lock is held during each call on that session. The session would serialise the calls
//! anyway, and so no socket is closed, and its number reused, under a call.

use core::time::Duration;

use super::closing::Unclosed;
use super::memory::{Gift, Loan};
use super::table::Slot;
use super::{linger, poller, table, waiting, wifi};
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::lock::{Guard, Lock};
use crate::horizon::services::soc::Session;
use crate::horizon::teardown::{self, Stage, Stop};
use crate::primitives::shared_static;
use crate::{Error, ErrorKind, Result, StuckThread, thread};

shared_static! {
    /// It is taken before the table.
    static SERVICE: Lock<Service> = Lock::new(Service {
        running: None,
        era: Era(0),
        is_hosts: false,
        gift: None,
        visitor: None,
    });
}

const STOPPED: Error = Error::new(
    ErrorKind::Closed,
    "the socket was closed by `leveret::shutdown`",
);

/// Counts shutdowns, to tell which sockets they have closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Era(u32);

pub(super) struct Service {
    running: Option<Running>,
    era: Era,
    /// The host program initialises and finalises the service.
    pub(super) is_hosts: bool,
    pub(super) gift: Option<Gift>,
    /// The name of the thread that is in a call on a session of its own.
    visitor: Option<&'static str>,
}

struct Running {
    session: Session,
    /// `None` if other code has initialised the service.
    loan: Option<Loan>,
}

pub(super) fn lock() -> Guard<'static, Service> {
    SERVICE.lock()
}

pub(super) fn register_stop() {
    teardown::register(Stage::Network, &(stop as Stop));
}

impl Service {
    pub(super) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Starts the service, unless it runs.
    pub(super) fn start(&mut self) -> Result<(&Session, Era)> {
        let running = match &mut self.running {
            Some(running) => running,
            stopped => {
                register_stop();
                let session = Session::open()?;
                let loan = match self.is_hosts {
                    true => None,
                    false => Loan::begin(&session, &mut self.gift)?,
                };
                stopped.insert(Running { session, loan })
            }
        };
        Ok((&running.session, self.era))
    }

    pub(super) fn any_session(&self) -> Option<&Session> {
        self.running.as_ref().map(|running| &running.session)
    }

    /// The session, unless the service has been stopped since `era`.
    pub(super) fn session(&self, era: Era) -> Result<&Session> {
        let session = self.any_session().filter(|_| era == self.era);
        session.ok_or(STOPPED)
    }

    /// Frees a slot that no poll lists, and closes its socket.
    pub(super) fn close(&self, slot: Slot) -> Option<Unclosed> {
        let socket = table::lock().vacate(slot)?;
        socket.close(self.any_session()?)
    }
}

/// Makes a call that may block, on a session that is opened for it. Only one at a time.
pub(super) fn visit<T>(era: Era, call: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
    let mut service = lock();
    service.session(era)?;
    service.visitor = Some(thread::name().unwrap_or("unnamed"));
    drop(service);
    let outcome = Session::open().and_then(|session| call(&session));
    lock().visitor = None;
    outcome
}

fn stop() -> Result<(), StuckThread> {
    wifi::let_go();
    let poller = poller::stop();
    let mut service = lock_without_visitor();
    let visitor = service.visitor.map(|name| StuckThread { name });
    let outcome = poller.and(visitor.map_or(Ok(()), Err));

    service.era.0 = service.era.0.wrapping_add(1);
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
        service.gift = loan.end(&session);
    }
    drop(service);
    waiting::release_everyone();
    if let Some(failure) = first_failure {
        failure.report();
    }
    outcome
}

/// There is still one only if it is stuck.
fn lock_without_visitor() -> Guard<'static, Service> {
    let mut limit = ExitLimit::for_shutdown();
    loop {
        let service = lock();
        if service.visitor.is_none() || limit.next_wait().is_none() {
            return service;
        }
        drop(service);
        thread::sleep(Duration::from_millis(1));
    }
}
