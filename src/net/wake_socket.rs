//! Cutting a poll short, where the console allows it.
//!
//! No command interrupts a poll. But a datagram that a socket sends to itself ends a poll that
//! lists that socket, if the system has a loopback. That is unconfirmed, so the poll thread probes
//! for it, and makes its polls long only once it has seen a datagram end one early.
//!
//! The wake socket is made before the first poll. It is closed when the program has dropped all of
//! its own sockets, or needs its place.

use core::net::{Ipv4Addr, SocketAddrV4};
use core::time::Duration;

use super::socket::Socket;
use super::table::{self, Slots, WakeSocketState};
use super::{service, waiting};
use crate::horizon::clock::Instant;
use crate::horizon::services::soc::{Protocol, Receive, Session};
use crate::{ErrorKind, Result, thread};

/// How long the first datagram may take to come back.
const PROBE_MILLIS: u32 = 1;
/// The rest after a wake socket has failed or given way.
const PAUSE: Duration = Duration::from_secs(10);
/// How long a call that cannot await gives the poll thread to close it.
const DISMISSAL_MILLIS: u32 = 50;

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
        // The poll thread notices a lost datagram when its poll runs out.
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

/// As [`dismiss`], and blocks until it is closed. Says whether that has freed a place.
pub(super) fn dismiss_now() -> bool {
    let is_gone_after_a_pause = |_| {
        thread::sleep(Duration::from_millis(1));
        !table::lock().wake_socket_must_go
    };
    dismiss() && (0..DISMISSAL_MILLIS).any(is_gone_after_a_pause)
}

/// The poll thread's hold on the wake socket.
pub(super) struct WakeSocket {
    socket: Option<Socket>,
    /// This socket has been seen to end a poll before its time.
    ends_polls: bool,
    rests_until: Instant,
}

impl WakeSocket {
    pub(super) const fn new() -> Self {
        Self {
            socket: None,
            ends_polls: false,
            rests_until: Instant::from_ticks(0),
        }
    }

    pub(super) fn ends_polls(&self) -> bool {
        self.ends_polls
    }

    pub(super) fn note_ended_poll(&mut self) {
        self.ends_polls = true;
    }

    /// Makes or closes the socket, as the table asks. Only between polls.
    pub(super) fn tend(&mut self, session: &Session) {
        let mut table = table::lock();
        let must_go = table.wake_socket_must_go;
        // A shutdown that this thread outlasted has closed and forgotten it.
        let is_needless =
            table.has_only_wake_socket() || table.wake_socket.is_none() && self.socket.is_some();
        let is_wanted = self.socket.is_none() && table.awaited() != [Slots::NONE; 2];
        drop(table);
        if must_go {
            self.give_up();
        } else if is_needless {
            self.close();
        } else if is_wanted && Instant::now() >= self.rests_until {
            let outcome = self.open(session);
            if outcome != Ok(true) {
                self.give_up();
            }
        }
    }

    /// Finds out whether it has failed without a poll showing that. If it has yet to end a poll,
    /// it gets another chance, since the first poll may have been too short to tell.
    pub(super) fn check(&mut self, session: &Session) {
        self.silence(session);
        if !self.ends_polls {
            send_wake();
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

    /// Gives whether a datagram arrives. It is left there, to show whether it ends the next poll.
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
        session.is_readable(socket.number(), PROBE_MILLIS)
    }

    fn give_up(&mut self) {
        self.rests_until = Instant::now() + PAUSE;
        self.close();
    }

    pub(super) fn close(&mut self) {
        self.ends_polls = false;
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
