//! The reactor's thread.

use heapless::Vec;

use super::entry::{Entry, Listing};
use crate::config::{REACTOR_HANDLES, REACTOR_STACK};
use crate::horizon::lock::Lock;
use crate::horizon::teardown::{self, Stage, Stop};
use crate::horizon::{Event, RawHandle, Reset, ResultCode, svc};
use crate::primitives::shared_static;
use crate::task::wait_list::Queue;
use crate::thread::{Builder, Daemon, Priority, set_stack};
use crate::{Result, StuckThread};

shared_static! {
    static THREAD: Daemon = Daemon::new();
    /// Has the reactor look at the table again. It exists while the thread runs.
    static BELL: Lock<Option<RawHandle>> = Lock::new(None);
}
set_stack!(static STACK: REACTOR_STACK);

pub(super) fn start() -> Result<()> {
    teardown::register(Stage::Reactor, &(stop as Stop));
    let settings = Builder::new()
        .name("leveret reactor")
        .priority(Priority::WAITING);
    THREAD.start_with(settings, &STACK, || {
        let bell = Event::new(Reset::OneShot)?;
        Ok(move || run(bell))
    })
}

/// A reactor that has no bell yet is still to look at the table.
pub(super) fn ring() {
    if let Some(bell) = *BELL.lock() {
        // It cannot fail: the lock keeps the bell open.
        let _ = svc::signal_event(bell);
    }
}

fn stop() -> Result<(), StuckThread> {
    let outcome = THREAD.stop(ring);
    // Those who still wait start it again when they are polled.
    for entry in Entry::all() {
        entry.release_all(entry.enter());
    }
    outcome
}

fn run(bell: Event) {
    *BELL.lock() = Some(bell.as_raw());
    let mut first = 0;
    while !THREAD.is_stopping() {
        // The kernel prefers the lowest index, so the list starts after whoever was served last.
        let in_turn = (first..REACTOR_HANDLES).chain(0..first);
        let visit = |index: usize| Some((index, Entry::all()[index].visit(true)?));
        let listed: Vec<_, REACTOR_HANDLES> = in_turn.filter_map(visit).collect();

        match wait_once(&listed, &bell) {
            Ok(served) => first = served.map_or(first, |index| index + 1),
            Err(_) => find_bad_handles(&listed, &bell),
        }
        STACK.check();
    }
    *BELL.lock() = None;
    for entry in Entry::all() {
        entry.visit(false);
    }
}

/// Waits until one of `listed` is ready, and gives its entry's index. `None` if the bell rang.
fn wait_once(listed: &[(usize, Listing)], bell: &Event) -> svc::Result<Option<usize>> {
    let handles = listed.iter().map(|(_, listing)| listing.handle);
    let handles: Vec<_, { REACTOR_HANDLES + 1 }> = handles.chain([bell.as_raw()]).collect();
    let (outcome, position) = match listed.iter().find_map(|(_, listing)| listing.recipient) {
        Some(recipient) => recipient.wait_or_receive(&handles),
        None => (Ok(()), svc::wait_any(&handles)?),
    };
    let Some(&(index, listing)) = listed.get(position) else {
        return outcome.map(|()| None);
    };
    let outcome = match (outcome, listing.recipient) {
        // SAFETY: the wait has just succeeded for its session.
        (Ok(()), Some(recipient)) => unsafe { recipient.keep_request() },
        (Ok(()) | Err(ResultCode::SESSION_CLOSED), _) => outcome,
        (Err(failure), _) => return Err(failure),
    };
    Entry::all()[index].report(outcome);
    Ok(Some(index))
}

/// One bad handle fails a whole wait, so each is tried alone, beside a bell that has been rung.
#[cold]
fn find_bad_handles(listed: &[(usize, Listing)], bell: &Event) {
    assert!(
        bell.signal().is_ok(),
        "the reactor's event was closed by other code"
    );
    for &(index, listing) in listed {
        let outcome = bell.signal().map(|()| wait_once(&[(index, listing)], bell));
        if let Ok(Err(failure)) = outcome {
            Entry::all()[index].report(Err(failure));
        }
    }
}
