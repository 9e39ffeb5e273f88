//! A value whose changes many can wait for.

use core::{fmt, mem};

use crate::base::primitives::const_fn;
use crate::horizon::probes::Wait;
use crate::time::Duration;
use crate::wait::blocking::{block, block_for};
use crate::wait::queue::{Monitor, Queue, WaitState, Waiter};
use crate::{Error, ErrorKind, Result};

/// The latest value of something, such as a setting. Any number of [`Subscriber`]s can wait for
/// it to change. One that is slow sees only the latest value.
///
/// The value is cloned under an internal lock, so its `clone` must be quick and leave the watch
/// alone.
pub struct Watch<T>(Monitor<State<T>>);

struct State<T> {
    value: T,
    version: u64,
}

impl<T> Watch<T> {
    const_fn! {
        /// A watch that holds `value`.
        pub const fn new(value: T) -> Self {
            Self(Monitor::new(State {
                value,
                version: 0,
            }))
        }
    }

    /// Replaces the value, wakes all who wait, and returns the old value.
    pub fn send(&self, value: T) -> T {
        let mut state = self.0.enter();
        let old = mem::replace(&mut state.value, value);
        state.version += 1;
        self.0.release_all(state);
        old
    }

    /// A subscriber that has seen the present value.
    pub fn subscribe(&self) -> Subscriber<'_, T> {
        Subscriber {
            monitor: &self.0,
            seen: self.0.enter().version,
        }
    }
}

impl<T: Clone> Watch<T> {
    /// The present value.
    pub fn get(&self) -> T {
        self.0.enter().value.clone()
    }
}

/// Remembers which value of a [`Watch`] it saw last. See [`sync`](super) for the forms of waiting.
pub struct Subscriber<'a, T> {
    monitor: &'a Monitor<State<T>>,
    seen: u64,
}

impl<T: Clone> Subscriber<'_, T> {
    /// The present value, which then counts as seen.
    pub fn latest(&mut self) -> T {
        let state = self.monitor.enter();
        self.seen = state.version;
        state.value.clone()
    }

    /// Waits until there is a value that it has not seen, and returns it.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub fn changed(&mut self) -> impl Future<Output = T> {
        Waiter::new(self.monitor).until(|state| self.take_change(state))
    }

    /// Blocks the thread until the value changes. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_changed(&mut self) -> T {
        block("Subscriber::blocking_changed", self.changed())
    }

    /// Blocks the thread until the value changes, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_changed_timeout(&mut self, timeout: Duration) -> Result<T> {
        block_for(timeout, self.changed())
    }

    /// The value if it has not been seen; otherwise fails with [`Empty`](ErrorKind::Empty).
    pub fn try_changed(&mut self) -> Result<T> {
        let unchanged = Error::new(ErrorKind::Empty, "the value has not changed");
        self.take_change(&self.monitor.enter()).ok_or(unchanged)
    }

    pub(crate) fn changes_seen(&self) -> u64 {
        self.seen
    }

    fn take_change(&mut self, state: &State<T>) -> Option<T> {
        let seen = mem::replace(&mut self.seen, state.version);
        (seen != state.version).then(|| state.value.clone())
    }
}

impl<T> WaitState for State<T> {
    const WAIT: Wait = Wait::Watch;
}

impl<T> Clone for Subscriber<'_, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T: Default> Default for Watch<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Clone + fmt::Debug> fmt::Debug for Watch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Watch").field(&self.get()).finish()
    }
}

impl<T> fmt::Debug for Subscriber<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscriber").finish_non_exhaustive()
    }
}
