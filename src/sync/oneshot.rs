//! One value, from one sender to one receiver.
//!
//! ```
//! use leveret::sync::oneshot::Oneshot;
//! use leveret::thread::{self, Stack};
//!
//! static ANSWER: Oneshot<u32> = Oneshot::new();
//! static STACK: Stack<8192> = Stack::new();
//!
//! # leveret::test::run(async || -> leveret::Result<()> {
//! let (sender, mut receiver) = ANSWER.split()?;
//! thread::spawn(&STACK, || sender.send(42))?;
//! assert_eq!(receiver.recv().await?, 42);
//! # Ok(()) });
//! ```

use core::{fmt, mem};

use crate::base::primitives::const_fn;
use crate::horizon::probes::Wait;
use crate::time::Duration;
use crate::wait::blocking::{block, block_for};
use crate::wait::queue::{Monitor, Queue, WaitState, Waiter};
use crate::{Error, ErrorKind, Rejected, Result};

/// The place of the value. It can be used again once both its ends are gone.
pub struct Oneshot<T>(Monitor<State<T>>);

struct State<T> {
    /// Not an `Option`, whose `None` need not be zeros: a static should add nothing to the file.
    value: heapless::Vec<T, 1>,
    has_sender: bool,
    has_receiver: bool,
}

impl<T> State<T> {
    /// `None` while the value may still come.
    fn receive(&mut self) -> Option<Result<T>> {
        let gone = Error::new(ErrorKind::Closed, "the sender is gone, and left no value");
        (!self.has_sender).then(|| self.value.pop().ok_or(gone))
    }
}

impl<T> Oneshot<T> {
    const_fn! {
        /// One that has no ends yet.
        pub const fn new() -> Self {
            Self(Monitor::new(State {
                value: heapless::Vec::new(),
                has_sender: false,
                has_receiver: false,
            }))
        }
    }

    /// Gives both ends, or fails with [`InUse`](ErrorKind::InUse) while an earlier one lives.
    pub fn split(&self) -> Result<(Sender<'_, T>, Receiver<'_, T>)> {
        let mut state = self.0.enter();
        if state.has_sender || state.has_receiver {
            let message = "the oneshot still has a sender or a receiver";
            return Err(Error::new(ErrorKind::InUse, message));
        }
        (state.has_sender, state.has_receiver) = (true, true);
        Ok((Sender(&self.0), Receiver(&self.0)))
    }
}

/// Sends the value. If it is dropped instead, the receiver learns of that.
pub struct Sender<'a, T>(&'a Monitor<State<T>>);

impl<T> Sender<'_, T> {
    /// Sends `value` without waiting.
    ///
    /// # Errors
    ///
    /// `value` comes back, with [`Closed`](ErrorKind::Closed), if the receiver is gone.
    pub fn send(self, value: T) -> Result<(), Rejected<T>> {
        let gone = Error::new(ErrorKind::Closed, "the receiver is gone");
        let place = self.0;
        mem::forget(self);
        let mut state = place.enter();
        let sent = if state.has_receiver {
            state.value.push(value)
        } else {
            Err(value)
        };
        state.has_sender = false;
        place.release_all(state);
        sent.map_err(|value| Rejected::new(gone, value))
    }

    /// Whether the receiver is gone.
    pub fn is_closed(&self) -> bool {
        !self.0.enter().has_receiver
    }
}

impl<T> Drop for Sender<'_, T> {
    fn drop(&mut self) {
        let mut state = self.0.enter();
        state.has_sender = false;
        self.0.release_all(state);
    }
}

/// Receives the value. Each method fails with [`Closed`](ErrorKind::Closed) if the sender was
/// dropped, or the value has been taken. See [`sync`](super) for the forms of waiting.
pub struct Receiver<'a, T>(&'a Monitor<State<T>>);

impl<T> Receiver<'_, T> {
    /// Waits for the value.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing. Dropping the receiver drops the value.
    pub fn recv(&mut self) -> impl Future<Output = Result<T>> {
        Waiter::new(self.0).until(|state| state.receive())
    }

    /// Blocks the thread until the value comes. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_recv(&mut self) -> Result<T> {
        block("Receiver::blocking_recv", self.recv())
    }

    /// Blocks the thread until the value comes, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_recv_timeout(&mut self, timeout: Duration) -> Result<T> {
        block_for(timeout, self.recv())?
    }

    /// Takes the value, or fails with [`Empty`](ErrorKind::Empty) if it may still come.
    pub fn try_recv(&mut self) -> Result<T> {
        let not_yet = Error::new(ErrorKind::Empty, "the value has not been sent yet");
        self.0.enter().receive().unwrap_or(Err(not_yet))
    }
}

impl<T> Drop for Receiver<'_, T> {
    fn drop(&mut self) {
        let mut state = self.0.enter();
        state.has_receiver = false;
        let unread = state.value.pop();
        drop(state);
        drop(unread);
    }
}

impl<T> WaitState for State<T> {
    const WAIT: Wait = Wait::Oneshot;
}

impl<T> Default for Oneshot<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Oneshot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Oneshot").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Sender<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Receiver<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").finish_non_exhaustive()
    }
}
