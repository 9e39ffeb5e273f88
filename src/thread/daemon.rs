//! One of Leveret's own threads, which starts on first use and can be stopped.

use super::{Builder, JoinHandle, Stack};
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::lock::Lock;
use crate::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::primitives::{AtomicBool, const_fn};
use crate::{Error, ErrorKind, Result, StuckThread};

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

    /// Makes sure that the thread runs. If it has to start, `prepare` makes its body.
    pub(crate) fn start_with<F: FnOnce() + Send + 'static, const BYTES: usize>(
        &self,
        settings: Builder,
        stack: &'static Stack<BYTES>,
        prepare: impl FnOnce() -> Result<F>,
    ) -> Result<()> {
        // The thread itself may get here through a waker, while `stop` holds the lock to join it.
        if self.running.load(Acquire) || stack.is_current() {
            return Ok(());
        }
        let mut thread = self.thread.lock();
        if self.running.load(Relaxed) {
            return Ok(());
        }
        if thread.as_ref().is_some_and(|stuck| !stuck.is_finished()) {
            let message = "one of Leveret's threads is still busy since the last shutdown";
            return Err(Error::new(ErrorKind::InUse, message));
        }
        *thread = None;
        self.stopping.store(false, Relaxed);
        *thread = Some(settings.spawn(stack, prepare()?)?);
        self.running.store(true, Release);
        Ok(())
    }

    /// Whether the body should return.
    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Acquire)
    }

    /// Ends the thread, if it runs. `rouse` must make it look at `is_stopping`.
    pub(crate) fn stop(&self, rouse: impl FnOnce()) -> Result<(), StuckThread> {
        let mut thread = self.thread.lock();
        let Some(running) = &*thread else {
            return Ok(());
        };
        self.running.store(false, Relaxed);
        self.stopping.store(true, Release);
        rouse();
        running.wait_within(&mut ExitLimit::for_shutdown())?;
        thread.take().map(JoinHandle::join);
        Ok(())
    }
}
