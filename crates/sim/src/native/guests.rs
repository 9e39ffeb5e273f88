//! Threads of `std` as threads of the program.
//!
//! `std` must have a host thread that is new to it, so that thread is the *guest* of one of the model's.
//!
//! A guest may compute for ever and never call the kernel, and a console would pre-empt it. So each
//! has a watchdog. Once the guest has held a turn for too long, the watchdog takes its turns and
//! charges them in real time. The guest computes on beside the other threads, until its next call.

use std::sync::Condvar;
use std::time::{Duration, Instant};
use std::{io, thread};

use super::addresses::{address_of, pointer_to};
use super::role::{LOCAL, Role, as_model, role};
use super::turns::{self, Locked, NOT_POISONED, Run};
use crate::machine::ThreadId;
use crate::time::Ticks;

/// A turn is taken away after one or two of these. A run in which that never happens repeats exactly.
const PATIENCE: Duration = Duration::from_millis(50);
/// How often the other threads may then run.
const SLICE: Duration = Duration::from_micros(250);
/// A busy host may oversleep, which must not make the other threads late.
const MOST_CHARGED: Duration = Duration::from_millis(1);

static TURN_RETURNED: Condvar = Condvar::new();

#[derive(Default)]
pub(super) struct Guest {
    state: State,
    /// How many [`KeptTurn`]s it has.
    keeps: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// It has made a call, or got a turn, since the watchdog last looked.
    #[default]
    Active,
    Silent,
    /// The watchdog has its turns.
    Overrunning,
    /// It wants them back.
    Returning,
}

/// One of the model's threads, which a guest can become.
pub struct Identity {
    thread: ThreadId,
    block: u32,
}

impl Identity {
    /// Lends the calling thread's identity. `run_guest` starts the guest, and waits for its end.
    ///
    /// # Errors
    ///
    /// If the host cannot start the watchdog, or `run_guest` fails.
    ///
    /// # Panics
    ///
    /// If the calling thread is not one that the model runs.
    pub fn lend(run_guest: impl FnOnce(Self) -> io::Result<()>) -> io::Result<()> {
        let Role::Running(thread) = role() else {
            panic!("only a thread of the model can have a guest");
        };
        as_model(|| {
            let block = address_of(LOCAL.with(|local| local.block.get()));
            turns::lock().guests.insert(thread, Guest::default());
            let watchdog = thread::Builder::new().spawn(move || watch(thread));
            let outcome = watchdog.and_then(|_| run_guest(Self { thread, block }));
            lock_with_turn(thread).guests.remove(&thread);
            outcome
        })
    }

    /// Makes the calling host thread the guest, for the rest of its life.
    ///
    /// # Safety
    ///
    /// The thread must be new, and `run_guest` must do nothing but wait until it has ended.
    pub unsafe fn assume(self) {
        LOCAL.with(|local| {
            local.block.set(pointer_to(self.block));
            local.role.set(Role::Running(self.thread));
            local.is_guest.set(true);
        });
    }
}

/// While it lasts, the calling thread runs only in its own turns. See [`keep_turn`].
#[must_use]
pub struct KeptTurn(Option<ThreadId>);

/// For a thread that is about to use memory that the model's devices use with no lock.
#[inline]
pub fn keep_turn() -> KeptTurn {
    let (Role::Running(thread), true) = (role(), LOCAL.with(|local| local.is_guest.get())) else {
        return KeptTurn(None);
    };
    // It counts as computation, or a loop that polls such memory would keep its turn for ever.
    super::thread_block();
    as_model(|| guest(&mut lock_with_turn(thread), thread).keeps += 1);
    KeptTurn(Some(thread))
}

impl Drop for KeptTurn {
    #[inline]
    fn drop(&mut self) {
        if let Some(thread) = self.0 {
            as_model(|| guest(&mut turns::lock(), thread).keeps -= 1);
        }
    }
}

fn guest(run: &mut Run, thread: ThreadId) -> &mut Guest {
    let guest = run.guests.get_mut(&thread);
    guest.expect("a guest is listed until it has ended")
}

/// Locks the run for a thread that believes that it has the turn, and waits until it has.
pub(super) fn lock_with_turn(thread: ThreadId) -> Locked {
    let mut run = turns::lock();
    match run.guests.get_mut(&thread).map(|guest| &mut guest.state) {
        Some(state @ State::Overrunning) => *state = State::Returning,
        Some(state) => *state = State::Active,
        None => return run,
    }
    let is_returning = |run: &mut Run| guest(run, thread).state == State::Returning;
    let waited = TURN_RETURNED.wait_while(run, is_returning);
    waited.expect(NOT_POISONED)
}

fn watch(thread: ThreadId) {
    loop {
        thread::sleep(PATIENCE);
        let mut run = turns::lock();
        let has_turn = run.holder == Some(thread);
        let Some(guest) = run.guests.get_mut(&thread) else {
            return;
        };
        match guest.state {
            _ if !has_turn || guest.keeps > 0 => guest.state = State::Active,
            State::Silent => take_turns(run, thread),
            _ => guest.state = State::Silent,
        }
    }
}

fn take_turns(mut run: Locked, thread: ThreadId) {
    guest(&mut run, thread).state = State::Overrunning;
    while guest(&mut run, thread).state == State::Overrunning {
        drop(run);
        let start = Instant::now();
        thread::sleep(SLICE);
        let spent = start.elapsed().min(MOST_CHARGED).as_micros() as u64;
        run = turns::end_turn(turns::lock(), thread, Ticks::from_micros(spent));
    }
    guest(&mut run, thread).state = State::Active;
    TURN_RETURNED.notify_all();
}
