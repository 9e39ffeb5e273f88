//! Which of the sessions that the program has opened to its own ports are still to be accepted.
//!
//! A call on such a session keeps a worker for as long as the server has no room for it. The kernel
//! does not say whose session was accepted, so this goes by their order.

use heapless::Vec;

use crate::horizon::ipc::Ticket;
use crate::horizon::{Handle, Platform, RawHandle, svc};
use crate::wait::lock::Lock;
use crate::worker::Turn;

/// Each client has a handle.
const MOST_HANDLES: usize = 512;

static BACKLOG: Lock<Backlog> = Lock::new(Backlog {
    waiting: Vec::new(),
    issued: 0,
});

struct Backlog {
    /// Of all ports, the oldest first.
    waiting: Vec<Ticket, MOST_HANDLES>,
    issued: u32,
}

pub(super) fn close(listener: RawHandle) {
    let is_another = |ticket: &Ticket| ticket.listener != listener;
    BACKLOG.lock().waiting.retain(is_another);
    Turn::reconsider();
}

/// Opens a session to `client_end`, under the lock so that tickets follow the kernel's order.
pub(super) fn join(listener: RawHandle, client_end: &Handle) -> svc::Result<(Handle, Ticket)> {
    let mut backlog = BACKLOG.lock();
    let session = svc::create_session_to_port(client_end.as_raw())?;
    backlog.issued = backlog.issued.wrapping_add(1);
    let number = backlog.issued;
    let ticket = Ticket { listener, number };
    // One that finds no room counts as accepted, which costs at most a worker.
    let _ = backlog.waiting.push(ticket);
    Ok((session, ticket))
}

/// Accepts a session, which may be that of another process.
pub(super) fn accept(listener: RawHandle) -> svc::Result<Handle> {
    let takes_newest = Platform::is_like_citra();
    let mut backlog = BACKLOG.lock();
    let session = svc::accept_session(listener)?;
    let is_own = |ticket: &Ticket| ticket.listener == listener;
    let place = match takes_newest {
        true => backlog.waiting.iter().rposition(is_own),
        false => backlog.waiting.iter().position(is_own),
    };
    if let Some(place) = place {
        backlog.waiting.remove(place);
    }
    drop(backlog);
    Turn::reconsider();
    Ok(session)
}

pub(super) fn holds(ticket: Ticket) -> bool {
    BACKLOG.lock().waiting.contains(&ticket)
}
