//! One of Leveret's own threads, which starts on first use and can be stopped.

use super::{Builder, JoinHandle, Stack};
use crate::Result;
use crate::horizon::lock::Lock;
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicBool, const_fn};

pub(crate) struct Daemon {
    /// Both flags are written under the lock.
    running: AtomicBool,
    stopping: AtomicBool,
    /// Held while the thread is started or joined, so that its stack is never claimed twice.
    thread: Lock<Option<JoinHandle<()>>>,
}

impl Daemon {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self {
                running: AtomicBool::new(false),
                stopping: AtomicBool::new(false),
                thread: Lock::new(None),
            }
        }
    }

    /// Makes sure that the thread runs `body`.
    pub(crate) fn start<const BYTES: usize>(
        &self,
        settings: Builder,
        stack: &'static Stack<BYTES>,
        body: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        // The thread itself may get here through a waker, while `stop` holds the lock to join it.
        if self.running.load(Acquire) || stack.is_current() {
            return Ok(());
        }
        let mut thread = self.thread.lock();
        if thread.is_none() {
            self.stopping.store(false, Relaxed);
            *thread = Some(settings.spawn(stack, body)?);
            self.running.store(true, Release);
        }
        Ok(())
    }

    /// Whether `body` should return.
    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Acquire)
    }

    /// Ends the thread, if it runs. `rouse` must make it look at `is_stopping`.
    pub(crate) fn stop(&self, rouse: impl FnOnce()) {
        let mut thread = self.thread.lock();
        if let Some(running) = thread.take() {
            self.running.store(false, Relaxed);
            self.stopping.store(true, Release);
            rouse();
            running.join();
        }
    }
}
