//! The one thread that waits for sockets.
//!
//! Each round it lists the sockets that have a waiter, polls them on a session of its own, and
//! wakes the waiters of those that are ready. Where the [wake socket](super::wake_socket) is known
//! to end a poll, polls are *long*. Elsewhere a waiter that comes during a poll is noticed when
//! that ends, so polls last 1 ms after any activity, and twice as long each time nothing happens.

use core::mem;
use core::time::Duration;

use heapless::Vec;

use super::table::{self, Direction, Slots, Table};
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
/// It is also the longest delay if the wake socket fails and the poll does not show that.
const LONG_POLL: Duration = Duration::from_secs(1);

/// A task that was woken usually waits again within these steps. Polling sooner would leave it out.
const GRACE_STEPS: u32 = 5;
const GRACE_STEP: Duration = Duration::from_micros(100);

/// A socket that has failed may never show in a poll, so this often every waiter tries again.
const SWEEP: Duration = Duration::from_secs(1);
/// The same during long polls that list no connection, so that no peer can be the cause.
const IDLE_SWEEP: Duration = Duration::from_secs(4);

/// Sets the longest that the poll thread waits in a call that it cannot cut short, from 1 ms to
/// 1 s. The default is 10 ms.
///
/// That is the worst delay before it notices a task that begins to wait for a socket while it is
/// already waiting for others. After any traffic the delay is 1 ms, and it grows no faster than
/// the quiet lasts. While tasks wait and nothing happens, the thread makes one call per interval.
///
/// If the console can end a call by sending to itself, there is no such delay, and the thread
/// makes one call a second whatever the interval is.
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
    /// The length of the next poll, unless that is long.
    millis: u32,
    last_sweep: Instant,
    next_sweep: Instant,
    /// Lines that the last sweep woke. They stay listed for a round, to be waited for again.
    swept: [Slots; 2],
}

/// What the thread does next.
enum Step {
    Poll { millis: u32 },
    Park(KernelTimeout),
}

impl Poller {
    fn new(session: Session) -> Self {
        let now = Instant::now();
        Self {
            session,
            wake_socket: WakeSocket::new(),
            millis: SHORTEST_MILLIS,
            last_sweep: now,
            next_sweep: now + SWEEP,
            swept: [Slots::NONE; _],
        }
    }

    fn run(mut self) {
        while !THREAD.is_stopping() {
            tend_lingering();
            self.wake_socket.tend(&self.session);
            let now = Instant::now();
            let mut questions = Vec::new();
            if now >= self.next_sweep {
                // Then it looks again for a stop, whose datagram the sweep may have taken.
                self.sweep(now);
                continue;
            }
            match self.list(&mut questions, now) {
                Step::Poll { millis } => self.poll(&questions, millis, now),
                Step::Park(timeout) => {
                    PARKER.park(timeout);
                    self.count_sweep_from(Instant::now());
                }
            }
            STACK.check();
        }
    }

    fn count_sweep_from(&mut self, now: Instant) {
        (self.last_sweep, self.next_sweep) = (now, now + SWEEP);
    }

    /// Has every waiter try again.
    fn sweep(&mut self, now: Instant) {
        self.count_sweep_from(now);
        self.swept = table::lock().awaited();
        if self.swept != [Slots::NONE; 2] {
            self.wake_socket.check(&self.session);
            release(self.swept);
        }
    }

    /// Publishes what the next poll asks, in the order of the slots.
    fn list(&mut self, questions: &mut Vec<PollEntry, SOCKETS>, now: Instant) -> Step {
        let swept = mem::replace(&mut self.swept, [Slots::NONE; _]);
        let mut table = table::lock();
        if mem::take(&mut table.has_news) {
            self.millis = SHORTEST_MILLIS;
        }
        let next_look = linger::next_look(&mut table);
        let mut listed = table.awaited();
        for (listed, swept) in listed.iter_mut().zip(swept) {
            *listed = listed.union(swept.intersection(table.open));
        }
        if listed == [Slots::NONE; 2] {
            let until = |moment| KernelTimeout::between(now, moment);
            return Step::Park(next_look.map_or(KernelTimeout::FOREVER, until));
        }
        if let Some(wake_socket) = table.wake_socket {
            table.is_wake_sent = false;
            listed[Direction::Read as usize].insert(wake_socket.slot);
        }
        table.listed = listed;
        table.is_poll_long = table.wake_socket.is_some() && self.wake_socket.ends_polls();
        questions.extend(table.all_listed().iter().map(|slot| {
            let [read, write] = listed.map(|slots| slots.contains(slot));
            PollEntry::new(table.entry(slot).number, Events { read, write })
        }));
        let millis = self.plan_poll(&mut table, now, next_look);
        Step::Poll { millis }
    }

    /// Sets the time of the next sweep, and gives how long the listed poll may last.
    fn plan_poll(&mut self, table: &mut Table, now: Instant, next_look: Option<Instant>) -> u32 {
        let is_idle = table.is_poll_long && !table.lists_a_connection();
        self.next_sweep = self.last_sweep + if is_idle { IDLE_SWEEP } else { SWEEP };
        if table.wake_socket_must_go {
            // It was asked to go since it was tended, and nobody will send to it.
            return 0;
        }
        if !table.is_poll_long {
            return self.millis.min(LONGEST_MILLIS.load(Relaxed));
        }
        let due = next_look.map_or(self.next_sweep, |look| look.min(self.next_sweep));
        let length = (due.max(now) - now).min(LONG_POLL);
        (length.as_micros() as u32).div_ceil(1000)
    }

    fn poll(&mut self, questions: &[PollEntry], millis: u32, start: Instant) {
        let answers = &mut [PollEntry::UNUSED; SOCKETS][..questions.len()];
        let outcome = self.session.poll(questions, answers, millis);
        let ended = end_poll(if outcome.is_ok() { answers } else { &[] });
        if ended.has_orphans {
            close_orphans();
        }
        release(ended.woken);

        // Only when it matters, since reading the clock would hold up the tasks.
        let has_run_out = || start.elapsed() >= Duration::from_millis(millis.into());
        if ended.was_due_to_end && has_run_out() {
            // The datagram did not end the poll. The next round probes a new socket.
            self.wake_socket.close();
        } else if ended.has_datagram {
            if !self.wake_socket.ends_polls() && !has_run_out() {
                self.wake_socket.note_ended_poll();
            }
            self.wake_socket.silence(&self.session);
        }

        if ended.woken != [Slots::NONE; 2] {
            self.millis = SHORTEST_MILLIS;
            return wait_for_the_expected();
        }
        let longest = LONGEST_MILLIS.load(Relaxed);
        self.millis = (self.millis * 2).min(longest);
        if outcome.is_err() {
            // Each waiter's own call finds out whether its socket is the cause.
            self.sweep(Instant::now());
            thread::sleep(Duration::from_millis(longest.into()));
        }
    }
}

struct Ended {
    /// For each direction.
    woken: [Slots; 2],
    /// It was long, and a task has sent to the wake socket so that the table is listed again.
    was_due_to_end: bool,
    /// The wake socket is ready.
    has_datagram: bool,
    has_orphans: bool,
}

/// Unlists every socket, and decides whom to wake.
fn end_poll(answers: &[PollEntry]) -> Ended {
    let mut table = table::lock();
    let all = table.all_listed();
    let listed = mem::replace(&mut table.listed, [Slots::NONE; _]);
    let wake_socket = table.wake_socket.map(|wake_socket| wake_socket.slot);
    let (mut woken, mut has_datagram) = ([Slots::NONE; 2], false);
    for (slot, answer) in all.iter().zip(answers) {
        let Events { read, write } = answer.found();
        if !read && !write {
            continue;
        }
        if Some(slot) == wake_socket {
            has_datagram = true;
            continue;
        }
        let found = [read, write];
        for side in 0..2 {
            // A bit that was not asked for may be an error, and would end every poll at once.
            let is_ready = found[side] || !listed[1 - side].contains(slot);
            if is_ready
                && listed[side].contains(slot)
                && table.entry(slot).waiters[side].has_waiters()
            {
                woken[side].insert(slot);
            }
        }
    }
    table.expected = woken[0].union(woken[1]);
    Ended {
        woken,
        was_due_to_end: table.is_poll_long && table.is_wake_sent && !table.wake_socket_must_go,
        has_datagram,
        has_orphans: table.orphan().is_some(),
    }
}

fn release(lines: [Slots; 2]) {
    for (direction, slots) in Direction::BOTH.into_iter().zip(lines) {
        (slots.iter()).for_each(|slot| Line(slot, direction).release());
    }
}

/// It sleeps in steps rather than parks. The woken tasks run only once this thread is asleep, and
/// parking takes the kernel six times as long, and as long again to undo.
fn wait_for_the_expected() {
    let mut table = table::lock();
    // A waiter that came during the poll has been kept waiting long enough.
    let steps = if table.has_news { 0 } else { GRACE_STEPS };
    for _ in 0..steps {
        if table.expected == Slots::NONE {
            break;
        }
        drop(table);
        thread::sleep(GRACE_STEP);
        table = table::lock();
    }
    table.expected = Slots::NONE;
}

fn tend_lingering() {
    let lingering = table::lock().lingering;
    if lingering != Slots::NONE {
        linger::tend(lingering);
        close_orphans();
    }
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
