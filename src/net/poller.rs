//! The one thread that waits for sockets.
//!
//! Each round it lists the sockets that have a waiter, polls them on a session of its own, and
//! wakes the waiters of those that are ready. A waiter that comes during a poll is noticed when
//! that ends, so polls last 1 ms after any activity, and twice as long each time nothing happens.

use core::mem;
use core::time::Duration;

use heapless::Vec;

use super::table::{self, Direction, Slots};
use super::waiting::{Closings, Line};
use super::wake_socket::{self, WakeSocket};
use super::{linger, service};
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicU32, shared_static};
use crate::base::settings::{SOCKET_POLL_STACK, SOCKETS};
use crate::base::shutdown::StuckThread;
use crate::horizon::clock::{Instant, KernelTimeout};
use crate::horizon::services::soc::{Events, PollEntry, Session};
use crate::thread::{self, Builder, Daemon, Priority, set_stack};
use crate::wait::parker::Parker;
use crate::{Error, ErrorKind, Result};

shared_static! {
    static THREAD: Daemon = Daemon::new();
    static PARKER: Parker = Parker::new();
    static LONGEST_MILLIS: AtomicU32 = AtomicU32::new(10);
}
set_stack!(static STACK: SOCKET_POLL_STACK);

const SHORTEST_MILLIS: u32 = 1;
/// A task that was woken usually waits again within this. Polling sooner would leave it out.
const GRACE: KernelTimeout = KernelTimeout::from_duration(Duration::from_micros(500));
/// A socket that has failed may never show in a poll, so this often every waiter tries again.
const SWEEP: Duration = Duration::from_secs(1);

/// Sets the longest that the poll thread waits in one call, from 1 ms to 1 s. The default is 10 ms.
///
/// That is the worst delay before it notices a task that begins to wait for a socket while it is
/// already waiting for others. After any traffic the delay is 1 ms, and it grows no faster than
/// the quiet lasts. While tasks wait and nothing happens, the thread makes one call per interval.
///
/// # Errors
///
/// [`InvalidInput`](ErrorKind::InvalidInput) outside that range.
pub fn set_poll_interval(interval: Duration) -> Result<()> {
    if !(Duration::from_millis(1)..=Duration::from_secs(1)).contains(&interval) {
        let message = "the poll interval must be from 1 ms to 1 s";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    LONGEST_MILLIS.store(interval.as_millis() as u32, Relaxed);
    Ok(())
}

pub(super) fn start() -> Result<()> {
    let settings = Builder::new()
        .name("leveret sockets")
        .priority(Priority::WAITING);
    THREAD.start_with(settings, &STACK, || {
        let session = Session::open()?;
        Ok(move || Poller::new(session).run())
    })
}

/// Has it look at the table, if it is not polling.
pub(super) fn unpark() {
    PARKER.unpark();
}

pub(super) fn stop() -> Result<(), StuckThread> {
    THREAD.stop(|| {
        unpark();
        wake_socket::send_wake();
    })
}

struct Poller {
    session: Session,
    wake_socket: WakeSocket,
    millis: u32,
    next_sweep: Instant,
    /// Lines that the last sweep woke. They stay listed for a round, to be waited for again.
    swept: [Slots; 2],
}

impl Poller {
    fn new(session: Session) -> Self {
        Self {
            session,
            wake_socket: WakeSocket::new(),
            millis: SHORTEST_MILLIS,
            next_sweep: Instant::now() + SWEEP,
            swept: [Slots::NONE; _],
        }
    }

    fn run(mut self) {
        while !THREAD.is_stopping() {
            let next_look = tend_lingering();
            self.wake_socket.tend(&self.session);
            let mut questions = Vec::new();
            if self.list(&mut questions) {
                self.poll(&questions);
            } else {
                let until = |moment| KernelTimeout::between(Instant::now(), moment);
                PARKER.park(next_look.map_or(KernelTimeout::FOREVER, until));
                self.next_sweep = Instant::now() + SWEEP;
            }
            STACK.check();
        }
    }

    /// Publishes what the next poll asks, in the order of the slots. False if nobody waits.
    fn list(&mut self, questions: &mut Vec<PollEntry, SOCKETS>) -> bool {
        let swept = mem::replace(&mut self.swept, [Slots::NONE; _]);
        let mut table = table::lock();
        if mem::take(&mut table.has_news) {
            self.millis = SHORTEST_MILLIS;
        }
        let mut listed = [Slots::NONE; 2];
        for slot in table.open.iter() {
            let waiters = &table.entry(slot).waiters;
            for ((listed, waiters), swept) in listed.iter_mut().zip(waiters).zip(swept) {
                if waiters.has_waiters() || swept.contains(slot) {
                    listed.insert(slot);
                }
            }
        }
        if listed == [Slots::NONE; 2] {
            return false;
        }
        if let Some(wake_socket) = table.wake_socket {
            // It may have been asked to go since it was tended, and then nobody will send to it.
            self.millis = if table.wake_socket_must_go {
                0
            } else {
                self.millis
            };
            table.is_wake_sent = false;
            listed[Direction::Read as usize].insert(wake_socket.slot);
        }
        table.listed = listed;
        questions.extend(table.all_listed().iter().map(|slot| {
            let [read, write] = listed.map(|slots| slots.contains(slot));
            PollEntry::new(table.entry(slot).number, Events { read, write })
        }));
        true
    }

    fn poll(&mut self, questions: &[PollEntry]) {
        let longest = LONGEST_MILLIS.load(Relaxed);
        let answers = &mut [PollEntry::UNUSED; SOCKETS][..questions.len()];
        let outcome = (self.session).poll(questions, answers, self.millis.min(longest));
        self.millis = (self.millis * 2).clamp(SHORTEST_MILLIS, longest);
        let now = Instant::now();
        // After a failure, each waiter's own call finds out whether its socket is the cause.
        let sweeps = outcome.is_err() || now >= self.next_sweep;
        if sweeps {
            self.next_sweep = now + SWEEP;
        }

        let ended = self.end_poll(if outcome.is_ok() { answers } else { &[] }, sweeps);
        if ended.has_orphans {
            close_orphans();
        }
        for (direction, slots) in Direction::BOTH.into_iter().zip(ended.woken) {
            (slots.iter()).for_each(|slot| Line(slot, direction).release());
        }
        if ended.has_sent {
            self.wake_socket.silence(&self.session);
        }
        if outcome.is_err() {
            thread::sleep(Duration::from_millis(longest.into()));
        } else if ended.expects_waiters {
            self.millis = SHORTEST_MILLIS;
            self.wait_for_the_expected();
        }
        if ended.expects_waiters {
            table::lock().expected = Slots::NONE;
        }
    }

    /// Unlists every socket, and decides whom to wake.
    fn end_poll(&mut self, answers: &[PollEntry], sweeps: bool) -> Ended {
        let mut table = table::lock();
        let all = table.all_listed();
        let listed = mem::replace(&mut table.listed, [Slots::NONE; _]);
        let wake_socket = table.wake_socket.map(|wake_socket| wake_socket.slot);
        let (mut woken, mut has_sent) = ([Slots::NONE; 2], false);
        for (index, slot) in all.iter().enumerate() {
            let found = answers.get(index).map(PollEntry::found);
            let found = found.map_or([false; 2], |found| [found.read, found.write]);
            if Some(slot) == wake_socket {
                has_sent = found.contains(&true) || sweeps;
                continue;
            }
            for side in 0..2 {
                if !listed[side].contains(slot) || !table.entry(slot).waiters[side].has_waiters() {
                    continue;
                }
                // A bit that was not asked for may be an error, and would end every poll at once.
                let other = 1 - side;
                if found[side] || found[other] && !listed[other].contains(slot) {
                    table.expected.insert(slot);
                } else if sweeps {
                    self.swept[side].insert(slot);
                } else {
                    continue;
                }
                woken[side].insert(slot);
            }
        }
        Ended {
            woken,
            has_sent,
            has_orphans: table.orphan().is_some(),
            expects_waiters: table.expected != Slots::NONE,
        }
    }

    fn wait_for_the_expected(&self) {
        // A wake that is left over from earlier would end the wait at once.
        PARKER.forget_wake();
        let table = table::lock();
        // A waiter that came during the poll has been kept waiting long enough.
        let waits = table.expected != Slots::NONE && !table.has_news;
        drop(table);
        if waits && !THREAD.is_stopping() {
            PARKER.park(GRACE);
        }
    }
}

struct Ended {
    /// For each direction.
    woken: [Slots; 2],
    has_sent: bool,
    has_orphans: bool,
    expects_waiters: bool,
}

/// Gives the time at which to do so again.
fn tend_lingering() -> Option<Instant> {
    let lingering = table::lock().lingering;
    if lingering == Slots::NONE {
        return None;
    }
    let next_look = linger::tend();
    close_orphans();
    next_look
}

/// Closes the sockets that were dropped during the poll, or have lingered enough.
fn close_orphans() {
    loop {
        let service = service::lock();
        let Some(slot) = table::lock().orphan() else {
            break;
        };
        let failure = service.close(slot);
        drop(service);
        if let Some(failure) = failure {
            failure.report();
        }
    }
    Closings::release();
}
