//! An executor with a thread of its own.

use core::fmt;
use core::future::poll_fn;
use core::task::{Context, Poll, Waker};

use super::scheduler::{Claim, MOST_EXECUTORS};
use super::{Executor, SendSpawner};
use crate::Result;
use crate::base::primitives::{array_of, const_fn, shared_static};
use crate::horizon::probes::{Wait, pending_on};
use crate::thread::{self, Builder, Stack, StackUsage};
use crate::wait::lock::Lock;

shared_static! {
    /// One for each scheduler.
    static STOP_REQUESTS: [StopRequest; MOST_EXECUTORS] = array_of!(StopRequest::new());
}

/// An executor on a thread of its own, with that thread's priority and core.
///
/// Dropping it stops it: its tasks are dropped, its handles closed, and its thread joined. That
/// blocks until a poll that is under way has returned. The stack can then start another.
///
/// ```
/// use leveret::thread::{Builder, Priority, Stack};
/// use leveret::{ExecutorThread, Result, task_pool};
///
/// async fn mix() -> Option<&'static str> {
///     leveret::thread::name()
/// }
///
/// task_pool!(static MIX: [mix; 1]);
/// static STACK: Stack<8192> = Stack::new();
///
/// async fn app() -> Result<()> {
///     let settings = Builder::new().name("audio").priority(Priority::HIGH);
///     let audio = ExecutorThread::start(settings, &STACK)?;
///     assert_eq!(MIX.spawn_on(audio.spawner(), mix)?.await?, Some("audio"));
///     Ok(())
/// }
/// # leveret::test::run(app);
/// ```
#[must_use = "dropping it stops the executor"]
pub struct ExecutorThread {
    spawner: SendSpawner,
    stop: &'static StopRequest,
    /// Taken by `drop`.
    thread: Option<thread::JoinHandle<()>>,
}

impl ExecutorThread {
    /// Starts the thread. Tasks can be spawned at once.
    ///
    /// # Errors
    ///
    /// Those of [`Builder::spawn`], and [`LimitReached`](crate::ErrorKind::LimitReached) if the
    /// process has no semaphore left.
    pub fn start<const BYTES: usize>(
        settings: Builder,
        stack: &'static Stack<BYTES>,
    ) -> Result<Self> {
        let claim = Claim::new()?;
        let spawner = SendSpawner::new(claim.id());
        let stop = &STOP_REQUESTS[claim.id().index()];
        let body = move || Executor::bind(claim).block_on(poll_fn(|context| stop.poll(context)));
        let thread = Some(settings.spawn(stack, body)?);
        Ok(Self {
            spawner,
            stop,
            thread,
        })
    }

    /// Names this executor, to spawn on.
    pub fn spawner(&self) -> SendSpawner {
        self.spawner
    }

    /// How deep the thread's stack has been. `None` on the desktop, which uses the host's stacks.
    pub fn stack_usage(&self) -> Option<StackUsage> {
        self.thread.as_ref()?.stack_usage()
    }
}

impl Drop for ExecutorThread {
    fn drop(&mut self) {
        self.stop.raise();
        // One of its own tasks cannot wait for it. The thread stops when that poll returns.
        if let Some(thread) = self.thread.take().filter(|thread| !thread.is_current()) {
            thread.join();
        }
    }
}

impl fmt::Debug for ExecutorThread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ExecutorThread")
            .field(&self.spawner)
            .finish()
    }
}

/// Raised once for each thread, and taken back by that thread.
struct StopRequest(Lock<(bool, Option<Waker>)>);

impl StopRequest {
    const_fn! {
        const fn new() -> Self {
            Self(Lock::new((false, None)))
        }
    }

    fn raise(&self) {
        let (_, waker) = core::mem::replace(&mut *self.0.lock(), (true, None));
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    fn poll(&self, context: &Context<'_>) -> Poll<()> {
        let waiting = (false, Some(context.waker().clone()));
        let (raised, _) = core::mem::replace(&mut *self.0.lock(), waiting);
        if raised {
            Poll::Ready(())
        } else {
            pending_on!(Wait::ExecutorStop, self);
            Poll::Pending
        }
    }
}
