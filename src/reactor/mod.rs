//! Awaiting kernel handles: events, timers, semaphores and threads.
//!
//! ```
//! use leveret::horizon::{Reset, Timer};
//! use leveret::reactor::Watcher;
//! use leveret::time::Duration;
//!
//! # leveret::test::run(async || -> leveret::Result<()> {
//! let timer = Timer::new(Reset::OneShot)?;
//! let watcher = Watcher::new(&timer)?;
//! timer.start(Duration::from_millis(5))?;
//! watcher.wait().await?;
//! # Ok(()) });
//! ```
//!
//! One thread, the reactor, waits for all handles that have a waiter, and takes them in turn when
//! several are ready. It starts on first use, and takes one kernel event. Wakers run on it.

mod entry;
mod joining;
mod thread;

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll};

use entry::Entry;
use pin_project_lite::pin_project;

use crate::Result;
use crate::horizon::{Describe, Handle, RawHandle};
use crate::wait::queue::Waiter;

pub(crate) use entry::Recipient;
pub use joining::Joining;

/// A kernel object that tasks can await. There can be 16 at once.
///
/// It has a handle of its own to the object. For one that libctru or other code holds, see
/// [`Handle::duplicate_raw`].
pub struct Watcher(&'static Entry);

impl Watcher {
    /// Watches the object of `handle`.
    ///
    /// # Errors
    ///
    /// [`Full`](crate::ErrorKind::Full) if there are too many watchers. Others if the handle is
    /// invalid, or the reactor cannot start.
    pub fn new(handle: &Handle) -> Result<Self> {
        let watcher = Self::vacant()?;
        watcher.fill(handle.try_clone()?);
        Ok(watcher)
    }

    /// One that has no handle yet.
    pub(crate) fn vacant() -> Result<Self> {
        thread::start()?;
        Entry::claim().map(Self)
    }

    /// Gives a vacant watcher its handle.
    pub(crate) fn fill(&self, handle: Handle) {
        self.0.fill(handle);
    }

    /// Gives a vacant watcher the server's end of a session.
    pub(crate) fn fill_with_session(&self, session: Handle, recipient: &'static dyn Recipient) {
        self.0.fill_with_session(session, recipient);
    }

    /// It stays open for as long as the watcher lives.
    pub(crate) fn handle(&self) -> RawHandle {
        self.0.handle()
    }

    /// Waits until the object is signalled, and takes the signal.
    ///
    /// Several may wait at once. Each takes one signal, in order, as a waiting thread would: a
    /// sticky event releases them all, one after another, unless it is cleared meanwhile.
    ///
    /// # Errors
    ///
    /// If the object is of a kind that cannot be waited for. Other watchers are not affected.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. The reactor may still take one signal for it,
    /// which the watcher keeps for its next wait, even if the object is cleared. Dropping the
    /// watcher loses such a signal.
    pub fn wait(&self) -> impl Future<Output = Result<()>> {
        Signal::of(self)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if self.0.retire().needs_reactor {
            thread::wake();
        }
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Watcher").field(&self.handle()).finish()
    }
}

pin_project! {
    /// One wait. It must be dropped or leaked before its watcher is.
    struct Signal {
        #[pin]
        waiter: Waiter<'static, Entry>,
    }
}

impl Signal {
    fn of(watcher: &Watcher) -> Self {
        Self {
            waiter: Waiter::new(watcher.0),
        }
    }
}

impl Future for Signal {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let waiter = self.project().waiter;
        let entry = waiter.queue();
        if let Poll::Ready(mut state) = waiter.poll_turn(context.waker()) {
            return Poll::Ready(state.take_signal().or_fail("cannot wait for the handle"));
        }
        if entry.is_overlooked() {
            // It may have been stopped since the watcher was made.
            thread::start()?;
            thread::wake();
        }
        Poll::Pending
    }
}
