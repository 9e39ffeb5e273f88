//! What TCP and UDP sockets share: a place in the table, calls that are retried, and closing.

use core::net::SocketAddrV4;
use core::ops::RangeInclusive;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8};
use core::{fmt, mem};

use super::linger::{self, Linger};
use super::service::{self, Generation, Service};
use super::table::{self, Direction, Slot};
use super::waiting::{self, Closings, Line};
use super::{poller, wake_socket};
use crate::horizon::clock::Instant;
use crate::horizon::services::soc::{Protocol, Session, SocketNumber};
use crate::task::yield_now;
use crate::{Error, ErrorKind, Result};

/// Calls in a row that did not wait, after which a task lets the others run.
const LONGEST_STREAK: u8 = 4;

const AUTOMATIC_PORTS: RangeInclusive<u16> = 49_152..=65_535;
/// More than there can be sockets.
const PORTS_TO_TRY: u64 = 128;

const TABLE_FULL: Error = Error::new(
    ErrorKind::LimitReached,
    "the program has all the sockets that it may: 64, or LEVERET_SOCKETS",
);

pub(super) const NO_CLIENT: Error = Error::new(ErrorKind::WouldBlock, "no client is waiting");

/// A non-blocking socket. It is closed when the last value that shares it is dropped.
pub(super) struct Socket {
    number: SocketNumber,
    generation: Generation,
    slot: Slot,
    streak: AtomicU8,
    /// The latest transfer was a read that took all there was.
    pub(super) is_drained: AtomicBool,
}

impl Socket {
    /// Waits only for sockets that are being closed, whose ports and places it may need.
    pub(super) async fn open(protocol: Protocol) -> Result<Self> {
        let mut may_retry = true;
        loop {
            Closings::wait().await;
            let outcome = Self::open_under(&mut service::lock(), protocol);
            match outcome {
                Err(error) if error.kind() == ErrorKind::LimitReached && may_retry => {
                    may_retry = make_room();
                }
                outcome => return outcome,
            }
        }
    }

    pub(super) fn open_now(protocol: Protocol) -> Result<Self> {
        with_room_now(|| Self::open_under(&mut service::lock(), protocol))
    }

    pub(super) fn open_under(service: &mut Service, protocol: Protocol) -> Result<Self> {
        let (session, generation) = service.start()?;
        let slot = table::lock().free_slot().ok_or(TABLE_FULL)?;
        Self::adopt(session, session.socket(protocol)?, slot, generation)
    }

    /// A client stays in the backlog if there is no room for it.
    pub(super) fn accept_now(&self) -> Result<(Self, SocketAddrV4)> {
        self.call(|session, listener| {
            let free_slot = table::lock().free_slot();
            let Some(slot) = free_slot else {
                let has_client = session.is_readable(listener, 0)?;
                return Err(if has_client { TABLE_FULL } else { NO_CLIENT });
            };
            let (number, peer) = session.accept(listener)?;
            Ok((Self::adopt(session, number, slot, self.generation)?, peer))
        })
    }

    /// The caller holds the service, so `slot` is still free.
    fn adopt(
        session: &Session,
        number: SocketNumber,
        slot: Slot,
        generation: Generation,
    ) -> Result<Self> {
        // Whether an accepted socket inherits the mode is unknown.
        (session.set_nonblocking(number)).inspect_err(|_| _ = session.close(number))?;
        table::lock().fill(slot, number);
        Ok(Self {
            number,
            generation,
            slot,
            streak: AtomicU8::new(0),
            is_drained: AtomicBool::new(false),
        })
    }

    /// Gives a call that begins to connect, and from then on tells how the attempt stands.
    pub(super) fn connecting_to(&self, peer: SocketAddrV4) -> impl FnMut() -> Result<()> {
        let mut has_begun = false;
        move || {
            self.call(|session, socket| match mem::replace(&mut has_begun, true) {
                false => session.connect(socket, peer),
                true => session.finish_connecting(socket, peer),
            })
        }
    }

    /// Marks a connection, which lingers when it is dropped, or at a shutdown.
    pub(super) fn set_lingers(&self, lingers: bool) {
        table::lock().entry(self.slot).is_stream = lingers;
    }

    /// Another owner of the same socket.
    pub(super) fn share(&self) -> Self {
        let mut table = table::lock();
        let entry = table.entry(self.slot);
        // Only leaked owners can add up to this, and then the socket is never closed.
        entry.owners = entry.owners.saturating_add(1);
        Self {
            streak: AtomicU8::new(0),
            is_drained: AtomicBool::new(false),
            ..*self
        }
    }

    pub(super) fn number(&self) -> SocketNumber {
        self.number
    }

    pub(super) fn slot(&self) -> Slot {
        self.slot
    }

    /// Makes calls that do not block.
    pub(super) fn call<T>(
        &self,
        call: impl FnOnce(&Session, SocketNumber) -> Result<T>,
    ) -> Result<T> {
        call(service::lock().session(self.generation)?, self.number)
    }

    /// Repeats `attempt` until it no longer would block. Nothing is awaited after one that
    /// succeeds, so dropping the future loses nothing.
    pub(super) async fn when_ready<T>(
        &self,
        direction: Direction,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let mut streak = self.streak.load(Relaxed);
        if streak >= LONGEST_STREAK {
            streak = 0;
            self.streak.store(streak, Relaxed);
            yield_now().await;
        }
        loop {
            match attempt() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => {
                    self.streak.store(streak + 1, Relaxed);
                    return outcome;
                }
            }
            streak = 0;
            Line(self.slot, direction).wait().await?;
        }
    }

    /// Whether somebody has found it not ready, and the poll thread has yet to say otherwise.
    pub(super) fn is_awaited(&self, direction: Direction) -> bool {
        table::lock().entry(self.slot).waiters[direction as usize].has_waiters()
    }

    /// Gives the address with its port. The service refuses port 0, so a free one is sought here.
    pub(super) fn bind(&self, mut address: SocketAddrV4) -> Result<SocketAddrV4> {
        let bind = |address| self.call(|session, socket| session.bind(socket, address));
        if address.port() != 0 {
            return bind(address).map(|()| address);
        }
        let start = Instant::now().ticks();
        for step in start..start + PORTS_TO_TRY {
            let offset = step % AUTOMATIC_PORTS.len() as u64;
            address.set_port(AUTOMATIC_PORTS.start() + offset as u16);
            match bind(address) {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                outcome => return outcome.map(|()| address),
            }
        }
        Err(Error::new(ErrorKind::AddrInUse, "no free port was found"))
    }

    /// Closes a socket that has one owner and is in no poll.
    pub(super) fn close_under(self, service: &Service) {
        service.close(self.slot);
        mem::forget(self);
    }
}

/// Gives up one of Leveret's own sockets, for [`Closings`] to wait for. Says whether there was one.
/// The wake socket goes first, since only speed depends on it.
pub(super) fn make_room() -> bool {
    let is_closing = table::lock().is_closing();
    is_closing || wake_socket::dismiss() || linger::give_way()
}

/// Repeats `take` while the wake socket and those that linger give way to it.
pub(super) fn with_room_now<T>(take: impl Fn() -> Result<T>) -> Result<T> {
    loop {
        match take() {
            Err(error) if error.kind() == ErrorKind::LimitReached => {
                if !wake_socket::dismiss_now() && !linger::give_way() {
                    return Err(error);
                }
            }
            outcome => return outcome,
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let service = service::lock();
        let mut table = table::lock();
        let entry = table.entry(self.slot);
        entry.owners -= usize::from(entry.owners != usize::MAX);
        if entry.owners > 0 {
            return;
        }
        let is_stream = entry.is_stream;
        let session = service.session(self.generation).ok();
        if let Some(session) = session.filter(|_| is_stream) {
            // At once, or the poll thread would take it for one to close.
            table.lingering.insert(self.slot);
            drop(table);
            let lingers = linger::begin(session, self.number);
            table = table::lock();
            let entry = table.entry(self.slot);
            (entry.linger, entry.unread) = (Linger::from_now(), 0..0);
            if !lingers {
                table.lingering.remove(self.slot);
            }
        }
        let lingers = table.lingering.contains(self.slot);
        // What the service does if a socket is closed under a poll is unknown.
        let is_listed = table.open.contains(self.slot) && table.all_listed().contains(self.slot);
        let is_left = lingers || is_listed;
        table.expected.remove(self.slot);
        // Vacated at once, before the poll thread can list it.
        let leaving = if is_left {
            None
        } else {
            table.vacate(self.slot)
        };
        let concerns_poller =
            is_listed || lingers && table.is_poll_long || table.has_only_wake_socket();
        drop(table);
        let failure = leaving.and_then(|socket| socket.close(session?));
        drop(service);
        if concerns_poller {
            waiting::wake_poller(table::lock());
        } else if lingers {
            poller::unpark();
        }
        if let Some(failure) = failure {
            failure.report();
        }
    }
}

impl fmt::Debug for Socket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(f)
    }
}
