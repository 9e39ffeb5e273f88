//! The reactor's thread.

use heapless::Vec;

use super::entry::{Entry, Listing};
use crate::Result;
use crate::base::primitives::shared_static;
use crate::base::settings::{REACTOR_HANDLES, REACTOR_STACK};
use crate::base::shutdown::{Part, Rank, StuckThread};
use crate::horizon::{Event, RawHandle, Reset, ResultCode, svc};
use crate::thread::{Builder, Daemon, Priority, set_stack};
use crate::wait::lock::Lock;
use crate::wait::queue::Queue;

static PART: Part = Part::new(Rank::Wakers, stop);

shared_static! {
    static THREAD: Daemon = Daemon::new();
    /// Has the reactor look at the table again. It exists while the thread runs.
    static WAKE_EVENT: Lock<Option<RawHandle>> = Lock::new(None);
}
set_stack!(static STACK: REACTOR_STACK);

pub(super) fn start() -> Result<()> {
    PART.join();
    let settings = Builder::new()
        .name("leveret reactor")
        .priority(Priority::WAITING);
    THREAD.start_with(settings, &STACK, || {
        let wake_event = Event::new(Reset::OneShot)?;
        Ok(move || run(wake_event))
    })
}

/// A reactor that has no wake event yet is still to look at the table.
pub(super) fn wake() {
    if let Some(wake_event) = *WAKE_EVENT.lock() {
        // It cannot fail: the lock keeps the wake event open.
        let _ = svc::signal_event(wake_event);
    }
}

fn stop() -> Result<(), StuckThread> {
    let outcome = THREAD.stop(wake);
    // Those who still wait start it again when they are polled.
    for entry in Entry::all() {
        entry.release_all(entry.enter());
    }
    outcome
}

fn run(wake_event: Event) {
    *WAKE_EVENT.lock() = Some(wake_event.as_raw());
    let mut first = 0;
    while !THREAD.is_stopping() {
        // The kernel prefers the lowest index, so the list starts after whoever was served last.
        let in_turn = (first..REACTOR_HANDLES).chain(0..first);
        let visit = |index: usize| Some((index, Entry::all()[index].visit(true)?));
        let listed: Vec<_, REACTOR_HANDLES> = in_turn.filter_map(visit).collect();

        match wait_once(&listed, &wake_event) {
            Ok(served) => first = served.map_or(first, |index| index + 1),
            Err(_) => find_bad_handles(&listed, &wake_event),
        }
        STACK.check();
    }
    *WAKE_EVENT.lock() = None;
    for entry in Entry::all() {
        entry.visit(false);
    }
}

/// Waits until one of `listed` is ready, and gives its entry's index. `None` if the wake event was signalled.
fn wait_once(listed: &[(usize, Listing)], wake_event: &Event) -> svc::Result<Option<usize>> {
    let handles = listed.iter().map(|(_, listing)| listing.handle);
    let handles: Vec<_, { REACTOR_HANDLES + 1 }> = handles.chain([wake_event.as_raw()]).collect();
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

/// One bad handle fails a whole wait, so each is tried alone, beside a wake event that has been signalled.
#[cold]
fn find_bad_handles(listed: &[(usize, Listing)], wake_event: &Event) {
    assert!(
        wake_event.signal().is_ok(),
        "the reactor's event was closed by other code"
    );
    for &(index, listing) in listed {
        let outcome = wake_event
            .signal()
            .map(|()| wait_once(&[(index, listing)], wake_event));
        if let Ok(Err(failure)) = outcome {
            Entry::all()[index].report(Err(failure));
        }
    }
}
