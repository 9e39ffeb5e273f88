//! Cutting a poll short, where the console allows it.
//!
//! No command interrupts a poll. But a datagram that a socket sends to itself ends a poll that
//! lists that socket, if the system has a loopback. That is unconfirmed, so the poll thread probes
//! for it, and nothing but speed depends on it.
//!
//! The wake socket is made once a waiter or a close has had to sit out a poll. It is closed when it is the last
//! socket, or when the program needs its place.

use core::net::{Ipv4Addr, SocketAddrV4};
use core::time::Duration;

use super::socket::Socket;
use super::table::{self, Slots, WakeSocketState};
use super::{service, waiting};
use crate::horizon::clock::Instant;
use crate::horizon::services::soc::{Protocol, Receive, Session};
use crate::{ErrorKind, Result};

/// How long the first datagram may take to come back.
const PROBE_MILLIS: u32 = 1;
/// The rest after a wake socket has failed or given way.
const PAUSE: Duration = Duration::from_secs(10);

pub(super) fn send_wake() {
    // The lock keeps the socket open.
    let service = service::lock();
    let mut table = table::lock();
    let Some(WakeSocketState { slot, address }) = table.wake_socket else {
        return;
    };
    let number = table.entry(slot).number;
    drop(table);
    if let Some(session) = service.any_session() {
        // A lost datagram costs only time.
        let _ = session.send(number, &[0], Some(address));
    }
}

/// Has the poll thread close it. [`Closings`](waiting::Closings) tells when it has.
/// Says whether it has one.
pub(super) fn dismiss() -> bool {
    let mut table = table::lock();
    let has_socket = table.wake_socket.is_some();
    if has_socket {
        table.wake_socket_must_go = true;
        waiting::wake_poller(table);
    }
    has_socket
}

/// The poll thread's hold on the wake socket.
pub(super) struct WakeSocket {
    socket: Option<Socket>,
    rests_until: Instant,
}

impl WakeSocket {
    pub(super) const fn new() -> Self {
        Self {
            socket: None,
            rests_until: Instant::from_ticks(0),
        }
    }

    /// Makes or closes the socket, as the table asks. Only between polls.
    pub(super) fn tend(&mut self, session: &Session) {
        let mut table = table::lock();
        let must_go = table.wake_socket_must_go;
        // A shutdown that this thread outlasted has closed and forgotten it.
        let is_needless =
            table.has_only_wake_socket() || table.wake_socket.is_none() && self.socket.is_some();
        let is_wanted = core::mem::take(&mut table.was_missed) && table.open != Slots::NONE;
        drop(table);
        if must_go {
            self.give_up();
        } else if is_needless {
            self.close();
        } else if is_wanted && self.socket.is_none() && Instant::now() >= self.rests_until {
            let outcome = self.open(session);
            if outcome != Ok(true) {
                self.give_up();
            }
        }
    }

    /// Takes the datagram that a poll has found.
    pub(super) fn silence(&mut self, session: &Session) {
        let Some(socket) = &self.socket else { return };
        let outcome = session.receive(socket.number(), &mut [0], Receive::Take);
        if outcome.is_err_and(|error| error.kind() != ErrorKind::WouldBlock) {
            // Wi-Fi was lost, say. It would now end every poll at once.
            self.give_up();
        }
    }

    /// Gives whether a datagram arrives.
    fn open(&mut self, session: &Session) -> Result<bool> {
        // Published with the service held, so a task that finds no socket to spare sees this one.
        let mut service = service::lock();
        let socket = Socket::open_under(&mut service, Protocol::Udp)?;
        let anywhere = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0);
        let mut table = table::lock();
        table.wake_socket = Some(WakeSocketState {
            slot: socket.slot(),
            address: anywhere,
        });
        table.is_wake_sent = true;
        drop(table);
        drop(service);

        let socket = self.socket.insert(socket);
        let address = socket.bind(anywhere)?;
        if let Some(wake_socket) = &mut table::lock().wake_socket {
            wake_socket.address = address;
        }
        session.send(socket.number(), &[0], Some(address))?;
        Ok(session.is_readable(socket.number(), PROBE_MILLIS)?
            && session.receive(socket.number(), &mut [0], Receive::Take)? == 1)
    }

    fn give_up(&mut self) {
        self.rests_until = Instant::now() + PAUSE;
        self.close();
    }

    fn close(&mut self) {
        let Some(socket) = self.socket.take() else {
            return;
        };
        // Under one hold of the service, so that no task sees a socket in use and no wake socket.
        let service = service::lock();
        table::lock().forget_wake_socket();
        socket.close_under(&service);
        drop(service);
        waiting::Closings::release();
    }
}

impl Drop for WakeSocket {
    fn drop(&mut self) {
        self.close();
    }
}
