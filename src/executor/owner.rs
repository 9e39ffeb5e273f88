//! The value that owns an executor, on that executor's thread.

use core::fmt;
use core::future::poll_fn;
use core::pin::pin;

use super::scheduler::{Claim, MOST_EXECUTORS};
use super::{Local, Scheduler, Spawner};
use crate::horizon::clock::Instant;
use crate::task::{JoinHandle, Reservation};
use crate::thread::{self, Adopted};
use crate::{Error, ErrorKind, Result, task_pool};

// An executor has one root task at a time, which is at most two pointers into its thread's stack.
task_pool!(static BLOCK_ON: [(2 * size_of::<usize>()) bytes; MOST_EXECUTORS]);

fn reserve_root() -> Reservation<BLOCK_ON> {
    let Ok(slot) = BLOCK_ON.try_reserve() else {
        unreachable!("each executor has a root slot");
    };
    slot
}

/// Runs tasks on the thread that made it, whenever that thread calls one of its methods.
///
/// Dropping it stops it: its tasks are dropped and its handles closed. The thread can then make
/// another. Do not leak one: a later thread that is given this thread's block would inherit it.
///
/// ```
/// use leveret::time::{Duration, Instant, sleep};
/// use leveret::{Executor, task_pool};
///
/// async fn load() -> u32 {
///     sleep(Duration::from_millis(40)).await;
///     7
/// }
///
/// task_pool!(static LOAD: [load; 1]);
///
/// # leveret::test::run(|| -> leveret::Result<()> {
/// let mut executor = Executor::new()?;
/// let loading = LOAD.spawn(executor.spawner(), load)?;
/// let mut frame_ends = Instant::now();
/// while !loading.is_finished() {
///     // Draw the frame here, then give the rest of it to the tasks.
///     frame_ends += Duration::from_micros(16_713);
///     executor.run_until(frame_ends);
/// }
/// assert_eq!(executor.block_on(loading)?, 7);
/// # Ok(()) });
/// ```
pub struct Executor {
    local: Local,
    _adopted: Option<Adopted>,
}

impl Executor {
    /// Makes an executor for the calling thread.
    ///
    /// # Errors
    ///
    /// [`InUse`](ErrorKind::InUse) if the thread has one already, and
    /// [`LimitReached`](ErrorKind::LimitReached) if the process has no semaphore left.
    pub fn new() -> Result<Self> {
        if Scheduler::current().is_some() {
            let message = "this thread has an executor already: in a task use `.await`, \
                           and between frames `Executor::block_on`";
            return Err(Error::new(ErrorKind::InUse, message));
        }
        Claim::new().map(Self::bind)
    }

    pub(super) fn bind(claim: Claim) -> Self {
        Self {
            // Without an entry the thread loses only its loans of priority.
            _adopted: thread::adopt().ok(),
            local: claim.bind(),
        }
    }

    /// Names this executor, to spawn on.
    pub fn spawner(&self) -> Spawner {
        Spawner::new(self.local)
    }

    /// Runs `future`, and the executor's tasks beside it, until `future` is done.
    ///
    /// The future lies on the caller's stack, and may borrow from it.
    #[inline]
    pub fn block_on<F: IntoFuture>(&mut self, future: F) -> F::Output {
        self.block_on_as::<F, F>(future)
    }

    /// Diagnostics list the task under the name of the type `Name`.
    #[inline]
    pub(crate) fn block_on_as<Name, F: IntoFuture>(&mut self, future: F) -> F::Output {
        let mut future = pin!(future.into_future());
        let mut output = None;
        let place = &mut output;
        let root = poll_fn(move |context| {
            let poll = future.as_mut().poll(context);
            poll.map(|value| *place = Some(value))
        });
        // SAFETY: `finish` returns only once the task has finished, and does not unwind.
        let root = unsafe { reserve_root().spawn_borrowing(self.spawner(), || root) };
        root.task().record.spawned::<Name>();
        self.finish(root);
        let Some(output) = output else {
            unreachable!("nothing can abort the root task");
        };
        output
    }

    /// Runs until the task of `handle`, which must be on this executor, has finished.
    pub(crate) fn finish<T>(&mut self, handle: JoinHandle<T>) -> Option<T> {
        // SAFETY: `&mut self` shows that no step is under way.
        unsafe { self.local.run_to_end_of(handle.task()) };
        handle.try_join().ok()?.ok()
    }

    /// Runs tasks until `deadline`, and sleeps while none is ready.
    ///
    /// It reads the clock before each poll, so it overshoots by one poll at most. If the
    /// deadline has passed it polls nothing: a loop that may overrun its frames should call
    /// [`run_ready`](Self::run_ready) too.
    pub fn run_until(&mut self, deadline: Instant) {
        // SAFETY: `&mut self` shows that no step is under way.
        unsafe { self.local.run_until(deadline) };
    }

    /// Polls each task that is ready now once, never sleeps, and returns the number of polls.
    ///
    /// Sleeps that are due count as ready. A task woken meanwhile waits for the next call.
    #[inline]
    pub fn run_ready(&mut self) -> usize {
        // SAFETY: `&mut self` shows that no step is under way.
        unsafe { self.local.run_ready() }
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        // SAFETY: `&mut self` shows that no step is under way.
        unsafe { self.local.stop() };
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = self.local.id().index();
        f.debug_tuple("Executor").field(&index).finish()
    }
}

/// Runs `future` on an executor that is made for this call, and stopped at its end.
///
/// # Errors
///
/// As for [`Executor::new`]. The future is then dropped unpolled.
pub fn block_on<F: IntoFuture>(future: F) -> Result<F::Output> {
    Ok(Executor::new()?.block_on(future))
}
