//! Which of the sessions that the program has opened to its own ports are still to be accepted.
//!
//! A call on such a session keeps a worker for as long as the server has no room for it. The kernel
//! does not say whose session was accepted, so this assumes that they are taken in order.

use heapless::Vec;

use crate::config::REACTOR_HANDLES;
use crate::horizon::ipc::Ticket;
use crate::horizon::lock::Lock;
use crate::horizon::{Handle, RawHandle, svc};
use crate::worker::Turn;

/// Each listener has one of the reactor's handles.
static PORTS: Lock<Vec<Port, REACTOR_HANDLES>> = Lock::new(Vec::new());

/// The tickets from `accepted` up to `issued` are waiting. Both counts wrap.
struct Port {
    listener: RawHandle,
    issued: u32,
    accepted: u32,
}

pub(super) fn open(listener: RawHandle) {
    let port = Port {
        listener,
        issued: 0,
        accepted: 0,
    };
    let _ = PORTS.lock().push(port);
}

pub(super) fn close(listener: RawHandle) {
    PORTS.lock().retain(|port| port.listener != listener);
    Turn::reconsider();
}

/// Opens a session to `client_end`, under the lock so that tickets follow the kernel's order.
pub(super) fn join(listener: RawHandle, client_end: &Handle) -> svc::Result<(Handle, Ticket)> {
    let mut ports = PORTS.lock();
    let session = svc::create_session_to_port(client_end.as_raw())?;
    let Some(port) = ports.iter_mut().find(|port| port.listener == listener) else {
        return Ok((session, Ticket::NONE));
    };
    let number = port.issued;
    port.issued = number.wrapping_add(1);
    Ok((session, Ticket { listener, number }))
}

/// The listener has accepted a session, which may be that of another process.
pub(super) fn advance(listener: RawHandle) {
    for port in PORTS.lock().iter_mut() {
        if port.listener == listener && port.accepted != port.issued {
            port.accepted = port.accepted.wrapping_add(1);
        }
    }
    Turn::reconsider();
}

pub(super) fn holds(ticket: Ticket) -> bool {
    PORTS.lock().iter().any(|port| {
        let place = ticket.number.wrapping_sub(port.accepted);
        port.listener == ticket.listener && place < port.issued.wrapping_sub(port.accepted)
    })
}
