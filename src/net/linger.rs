//! Keeping a dropped connection open until its peer has everything.
//!
//! No source says that a socket still sends once it is closed, and ftpd lost the ends of transfers
//! that way. So the stream is ended first, and whatever still arrives is thrown away, since closing
//! with unread bytes resets the peer. No event marks the last acknowledgement, so the poll thread
//! looks, less often as time goes by.

use core::time::Duration;

use heapless::Vec;

use super::closing::Leaving;
use super::table::{self, Slot, Slots, Table};
use super::{Shutdown, service, waiting};
use crate::base::settings::{LINGER_MILLIS, SOCKETS};
use crate::horizon::Platform;
use crate::horizon::clock::Instant;
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::services::soc::{Receive, Session, SocketNumber};
use crate::{ErrorKind, thread};

const SOONEST: Duration = Duration::from_millis(2);
const LATEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_millis(LINGER_MILLIS as u64);
/// Of 1 KiB each, in one look.
const MOST_RECEIVES: usize = 32;

/// The times of a socket that lingers.
#[derive(Clone, Copy)]
pub(super) struct Linger {
    since: Instant,
    next_look: Instant,
}

impl Linger {
    pub(super) const UNUSED: Self = Self {
        since: Instant::from_ticks(0),
        next_look: Instant::from_ticks(0),
    };

    pub(super) fn from_now() -> Self {
        let since = Instant::now();
        let next_look = since + SOONEST;
        Self { since, next_look }
    }
}

#[derive(PartialEq, Eq)]
enum Progress {
    Receiving,
    Waiting,
    /// The peer has everything, or the connection has broken.
    Done,
}

/// Ends the stream for the peer. Says whether the socket has to stay open for that.
pub(super) fn begin(session: &Session, socket: SocketNumber) -> bool {
    // It may fail only because the program has done so already.
    session.shutdown(socket, Shutdown::Write).is_ok() || look(session, socket) != Progress::Done
}

#[inline(never)]
fn look(session: &Session, socket: SocketNumber) -> Progress {
    let mut progress = Progress::Waiting;
    for _ in 0..MOST_RECEIVES {
        match session.receive(socket, &mut [0; 1024], Receive::Take) {
            // The peer may have ended its own stream before it has read ours.
            Ok(0) if is_still_sending(session, socket) => break,
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Ok(0) | Err(_) => return Progress::Done,
            Ok(_) => progress = Progress::Receiving,
        }
    }
    progress
}

/// Azahar crashes on this question once the answer is no. Its host sends the rest by itself.
fn is_still_sending(session: &Session, socket: SocketNumber) -> bool {
    !Platform::is_like_citra() && session.peer_address(socket).is_ok()
}

/// Looks at the sockets that are due, and leaves those that are done for the poll thread to close.
pub(super) fn tend(lingering: Slots) {
    lingering.iter().for_each(tend_one);
}

fn tend_one(slot: Slot) {
    // While it is held, no task takes the socket's place.
    let (service, now) = (service::lock(), Instant::now());
    let mut table = table::lock();
    let entry = table.entry(slot);
    let (socket, Linger { since, next_look }) = (entry.number, entry.linger);
    let is_due = table.lingering.contains(slot) && now >= next_look;
    drop(table);
    let Some(session) = service.any_session().filter(|_| is_due) else {
        return;
    };
    let (progress, age) = (look(session, socket), now - since);
    let mut table = table::lock();
    let pause = match progress {
        Progress::Receiving if age < LONGEST => SOONEST,
        Progress::Waiting if age < LONGEST => (age / 4).clamp(SOONEST, LATEST),
        _ => return table.lingering.remove(slot),
    };
    table.entry(slot).linger.next_look = now + pause;
}

/// When the next socket is due.
pub(super) fn next_look(table: &mut Table) -> Option<Instant> {
    let lingering = table.lingering.iter();
    (lingering.map(|slot| table.entry(slot).linger.next_look)).min()
}

/// Closes the socket that has lingered longest, and says whether there was one. If a poll still
/// lists it, [`Closings`](waiting::Closings) tells when it is gone.
pub(super) fn give_way() -> bool {
    let service = service::lock();
    let mut table = table::lock();
    let Some(slot) = oldest(&mut table) else {
        return false;
    };
    table.lingering.remove(slot);
    if table.all_listed().contains(slot) {
        drop(service);
        waiting::wake_poller(table);
        return true;
    }
    drop(table);
    let failure = service.close(slot);
    drop(service);
    if let Some(failure) = failure {
        failure.report();
    }
    true
}

fn oldest(table: &mut Table) -> Option<Slot> {
    let lingering = table.lingering.iter();
    lingering.min_by_key(|&slot| table.entry(slot).linger.since)
}

/// Lingers on all connections at once, for as long as a shutdown may take.
pub(super) fn before_shutdown(session: &Session, sockets: &[Leaving]) {
    let streams = sockets.iter().filter(|socket| socket.is_stream);
    let mut left: Vec<SocketNumber, SOCKETS> = streams.map(|socket| socket.number).collect();
    left.retain(|&socket| begin(session, socket));
    let mut limit = ExitLimit::for_shutdown();
    while !left.is_empty() && limit.next_wait().is_some() {
        thread::sleep(SOONEST);
        left.retain(|&socket| look(session, socket) != Progress::Done);
    }
}
