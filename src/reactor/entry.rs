//! The table of watched handles, which the reactor and the watchers share.

use core::mem;

use crate::base::primitives::{array_of, shared_static};
use crate::base::settings::REACTOR_HANDLES;
use crate::horizon::probes::Wait;
use crate::horizon::{Handle, RawHandle, ResultCode, svc};
use crate::wait::queue::{Entered, Monitor, Queue, WaitList, WaitState};
use crate::{Error, ErrorKind, Result};

shared_static! {
    static ENTRIES: [Entry; REACTOR_HANDLES] = array_of!(Monitor::new(State::FREE));
}

/// Takes the requests of a server's session. Only the reactor's thread may receive with it.
///
/// On Azahar an ordinary wait swallows a request, so waits that include a session must receive.
pub(crate) trait Recipient: Sync {
    /// Waits for any of `handles`, and gives the index too if a session was closed.
    fn wait_or_receive(&self, handles: &[RawHandle]) -> (svc::Result<()>, usize);

    /// Keeps the request that the last wait left in this thread's buffer.
    ///
    /// # Safety
    ///
    /// Once only, after a `wait_or_receive` that succeeded for this recipient's session.
    unsafe fn keep_request(&self) -> svc::Result<()>;

    /// The session has been closed.
    fn release(&self);
}

pub(super) type Entry = Monitor<State>;

pub(super) struct State {
    is_taken: bool,
    /// The watcher is gone, and the reactor is to free the entry once it has left the kernel.
    is_retired: bool,
    /// The reactor is waiting for the handle, or will look at the entry again before it waits.
    is_listed: bool,
    handle: Option<Handle>,
    recipient: Option<&'static dyn Recipient>,
    /// Those that the reactor has taken from the kernel, and no waiter from here.
    signals: usize,
    failure: Option<ResultCode>,
}

impl State {
    const FREE: Self = Self {
        is_taken: false,
        is_retired: false,
        is_listed: false,
        handle: None,
        recipient: None,
        signals: 0,
        failure: None,
    };

    /// Only on the caller's turn.
    pub(super) fn take_signal(&mut self) -> svc::Result<()> {
        match (self.signals, self.failure) {
            (0, Some(failure)) => return Err(failure),
            _ => self.signals -= 1,
        }
        Ok(())
    }
}

/// A handle that the reactor is to wait for. It stays open until the entry is next visited.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    pub(super) handle: RawHandle,
    pub(super) recipient: Option<&'static dyn Recipient>,
}

pub(super) struct Retirement {
    pub(super) needs_reactor: bool,
}

impl Entry {
    pub(super) fn all() -> &'static [Self; REACTOR_HANDLES] {
        &ENTRIES
    }

    pub(super) fn claim() -> Result<&'static Self> {
        let message = "cannot watch more handles than LEVERET_REACTOR_HANDLES allows";
        let take = |entry: &&Self| !mem::replace(&mut entry.enter().is_taken, true);
        ENTRIES
            .iter()
            .find(take)
            .ok_or(Error::new(ErrorKind::Full, message))
    }

    pub(super) fn fill(&self, handle: Handle) {
        self.enter().handle = Some(handle);
    }

    /// Apart from `fill`, whose callers would otherwise link the mailboxes: the optimiser puts the
    /// only vtable that it sees into a `None` too.
    pub(super) fn fill_with_session(&self, handle: Handle, recipient: &'static dyn Recipient) {
        let mut state = self.enter();
        (state.handle, state.recipient) = (Some(handle), Some(recipient));
    }

    pub(super) fn handle(&self) -> RawHandle {
        self.enter()
            .handle
            .as_ref()
            .map_or(RawHandle::NONE, Handle::as_raw)
    }

    /// Whether somebody waits, and the reactor does not know.
    pub(super) fn is_overlooked(&self) -> bool {
        let state = self.enter();
        is_wanted(&state) && !state.is_listed
    }

    pub(super) fn retire(&self) -> Retirement {
        let mut state = self.enter();
        let needs_reactor = state.is_listed;
        state.is_retired = true;
        if !needs_reactor {
            free(state);
        }
        Retirement { needs_reactor }
    }

    /// Lists the handle if somebody waits for it and the reactor is to go on. Only for the reactor.
    pub(super) fn visit(&self, goes_on: bool) -> Option<Listing> {
        let mut state = self.enter();
        if state.is_retired {
            free(state);
            return None;
        }
        state.is_listed = goes_on && is_wanted(&state);
        let handle = state.handle.as_ref().filter(|_| state.is_listed)?.as_raw();
        Some(Listing {
            handle,
            recipient: state.recipient,
        })
    }

    /// Records how a wait for the handle ended, and wakes whom that concerns.
    pub(super) fn report(&self, outcome: svc::Result<()>) {
        let mut state = self.enter();
        match outcome {
            Ok(()) => state.signals += 1,
            Err(failure) => state.failure = Some(failure),
        }
        self.choose_many(state);
    }
}

fn is_wanted(state: &Entered<'_, State>) -> bool {
    state.waiters.has_waiters() && state.failure.is_none()
}

/// Waiters that are left in the list were leaked, so nothing will look for them there.
fn free(mut state: Entered<'_, State>) {
    let old = mem::replace(&mut state.state, State::FREE);
    state.waiters = WaitList::new();
    drop(state);
    drop(old.handle);
    if let Some(recipient) = old.recipient {
        recipient.release();
    }
}

impl WaitState for State {
    const WAIT: Wait = Wait::KernelHandle;

    fn supply(&self) -> usize {
        self.failure.map_or(self.signals, |_| usize::MAX)
    }
}
