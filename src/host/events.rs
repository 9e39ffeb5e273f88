//! Waking tasks from the host's callbacks.

use core::fmt;

use crate::horizon::lock::{Guard, Lock};
use crate::horizon::probes::Wait;
use crate::primitives::const_fn;
use crate::task::wait_list::{Queue, WaitList, Waiter};

/// Something that happens again and again, such as a vertical blank, and that tasks wait for.
///
/// Any thread may raise it, and any number of [`Listener`]s are each told of every time.
///
/// ```
/// use core::ffi::c_void;
/// use leveret::host::EventSource;
///
/// static FRAMES: EventSource = EventSource::new();
///
/// /// For a C library to call, on any of its threads.
/// extern "C" fn on_frame(_: *mut c_void) {
///     FRAMES.raise();
/// }
///
/// # leveret::test::run(async || {
/// let mut frames = FRAMES.listen();
/// # on_frame(core::ptr::null_mut());
/// let passed = frames.wait().await;
/// assert!(passed >= 1);
/// # });
/// ```
pub struct EventSource(Tally);

struct Tally(Lock<State>);

struct State {
    count: u64,
    waiters: WaitList,
}

impl EventSource {
    const_fn! {
        /// One that has not been raised.
        pub const fn new() -> Self {
            Self(Tally(Lock::new(State {
                count: 0,
                waiters: WaitList::new(),
            })))
        }
    }

    /// Counts one event, and wakes all who wait.
    ///
    /// It makes no service call, and needs less than 1 KiB of stack in an optimised build. It
    /// blocks only while another thread updates this source, to which it then lends its priority.
    pub fn raise(&self) {
        let mut state = self.0.enter();
        state.count += 1;
        self.0.release_all(state);
    }

    /// A listener for the events from now on.
    pub fn listen(&self) -> Listener<'_> {
        Listener {
            tally: &self.0,
            seen: self.0.enter().count,
        }
    }
}

/// Remembers how many events of an [`EventSource`] it has been told of.
#[derive(Clone)]
pub struct Listener<'a> {
    tally: &'a Tally,
    seen: u64,
}

impl Listener<'_> {
    /// Waits until there are events that it has not been told of, and gives their number.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub fn wait(&mut self) -> impl Future<Output = u64> {
        Waiter::new(self.tally).until(|state| Some(self.catch_up(state)).filter(|&new| new > 0))
    }

    /// As [`wait`](Self::wait), but gives 0 at once if there are none.
    pub fn take(&mut self) -> u64 {
        self.catch_up(&self.tally.enter())
    }

    fn catch_up(&mut self, state: &State) -> u64 {
        state.count - core::mem::replace(&mut self.seen, state.count)
    }
}

impl Queue for Tally {
    const WAIT: Wait = Wait::HostEvent;
    type Guard<'a> = Guard<'a, State>;

    fn enter(&self) -> Guard<'_, State> {
        self.0.lock()
    }

    fn list<'g>(state: &'g mut Guard<'_, State>) -> &'g mut WaitList {
        &mut state.waiters
    }
}

impl Default for EventSource {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for EventSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventSource").finish_non_exhaustive()
    }
}

impl fmt::Debug for Listener<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").finish_non_exhaustive()
    }
}
