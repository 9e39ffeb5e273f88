//! One of Leveret's own threads, which starts on first use and can be stopped.

use super::{Builder, JoinHandle, SetStack};
use crate::base::primitives::Ordering::{Acquire, Relaxed, Release};
use crate::base::primitives::{AtomicBool, AtomicU32, const_fn};
use crate::base::shutdown::StuckThread;
use crate::horizon::exit_limit::ExitLimit;
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

const SERVING: u32 = 0;
/// Set by `stop`. The thread turns it into `LEAVING`, unless `stop` has given up first.
const ASKED_TO_STOP: u32 = 1;
const LEAVING: u32 = 2;
/// The thread outlasted `stop`, so it stays in service. It turns this into `SERVING`.
const OVERDUE: u32 = 3;

pub(crate) struct Daemon {
    /// Written under the lock.
    running: AtomicBool,
    phase: AtomicU32,
    /// Held while the thread is started or joined, so that its stack is never claimed twice.
    thread: Lock<Option<JoinHandle<()>>>,
}

impl Daemon {
    const_fn! {
        pub(crate) const fn new() -> Self {
            Self {
                running: AtomicBool::new(false),
                phase: AtomicU32::new(SERVING),
                thread: Lock::new(None),
            }
        }
    }

    /// Makes sure that the thread runs. If it has to start, `prepare` makes its body.
    pub(crate) fn start_with<
        F: FnOnce() + Send + 'static,
        const SETTING: u32,
        const BYTES: usize,
    >(
        &self,
        settings: Builder,
        stack: &'static SetStack<SETTING, BYTES>,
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
        self.phase.store(SERVING, Relaxed);
        *thread = Some(settings.spawn_on(stack, prepare()?)?);
        self.running.store(true, Release);
        Ok(())
    }

    /// Whether the body must return. Only for the thread itself.
    pub(crate) fn is_stopping(&self) -> bool {
        let answer = |phase| match phase {
            ASKED_TO_STOP => Some(LEAVING),
            OVERDUE => Some(SERVING),
            _ => None,
        };
        let before = self.phase.fetch_update(Acquire, Acquire, answer);
        matches!(before, Ok(ASKED_TO_STOP) | Err(LEAVING))
    }

    /// Whether the thread outlasted a `stop`, and has not been heard of since.
    pub(crate) fn is_overdue(&self) -> bool {
        self.phase.load(Relaxed) == OVERDUE
    }

    /// Ends the thread, if it runs. `wake` must make it look at `is_stopping`.
    ///
    /// A thread that does not look in time stays in service, so nobody waits for it in vain.
    pub(crate) fn stop(&self, wake: impl FnOnce()) -> Result<(), StuckThread> {
        let mut thread = self.thread.lock();
        let Some(running) = &*thread else {
            return Ok(());
        };
        self.running.store(false, Relaxed);
        let ask = |phase| (phase != LEAVING).then_some(ASKED_TO_STOP);
        let _ = self.phase.fetch_update(Release, Relaxed, ask);
        wake();
        if let Err(stuck) = running.wait_within(&mut ExitLimit::for_shutdown()) {
            let kept = (self.phase).compare_exchange(ASKED_TO_STOP, OVERDUE, Relaxed, Relaxed);
            self.running.store(kept.is_ok(), Release);
            return Err(stuck);
        }
        thread.take().map(JoinHandle::join);
        Ok(())
    }
}
