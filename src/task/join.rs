//! The handle to a spawned task.

use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::header::{Outcome, TaskRef};
use super::life;
use super::slots::Slots;
use crate::horizon::probes::{Wait, pending_on};
use crate::wait::budget::{self, Place};
use crate::wait::queue::refresh_waker;
use crate::{Error, ErrorKind};

/// A spawned task. Await it for the task's result, or [`abort`](Self::abort) the task.
///
/// A finished task keeps its slot until its handle has been awaited or dropped, so a handle can
/// never reach the slot's next task.
///
/// # Cancellation
///
/// Dropping the handle lets the task run on, and discards its result. An `Err` is
/// [printed](crate::task_pool) first. To wait without giving the task up, as in a `select` or a
/// timeout, await `&mut handle`; dropping that loses nothing.
///
/// # Panics
///
/// If it is polled again after it gave its result.
pub struct JoinHandle<T> {
    /// `None` once the result has been taken.
    task: Option<TaskRef>,
    pool: &'static Slots,
    /// Makes the handle `Send` only if the result is.
    output: PhantomData<T>,
}

// The result lies in the slot, not in the handle.
impl<T> Unpin for JoinHandle<T> {}

/// A task was aborted, or its executor stopped, before it finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Aborted;

impl<T> JoinHandle<T> {
    /// # Safety
    ///
    /// This must be the one handle to a task of `pool` whose result is a `T`.
    pub(super) unsafe fn new(task: TaskRef, pool: &'static Slots) -> Self {
        Self {
            task: Some(task),
            pool,
            output: PhantomData,
        }
    }

    /// Has the task's future dropped, on its own thread, instead of polled again.
    ///
    /// This returns at once: await the handle to know that it is done. A task that finishes
    /// first keeps its result.
    pub fn abort(&self) {
        if let Some(task) = self.task {
            task.abort();
        }
    }

    /// Whether awaiting the handle would not have to wait.
    pub fn is_finished(&self) -> bool {
        self.task.is_none_or(|task| task.state.is_finished())
    }

    /// The result, if the task has finished and it has not been taken yet. A frame loop can keep the
    /// handle, and call this once a frame.
    pub fn take_result(&mut self) -> Option<Result<T, Aborted>> {
        let task = self.task?;
        let outcome = task.state.finished()?;
        // SAFETY: the task has finished.
        Some(unsafe { self.take(task, outcome) })
    }

    /// The result, if the task has finished; otherwise the handle.
    pub fn try_join(mut self) -> Result<Result<T, Aborted>, Self> {
        self.take_result().ok_or(self)
    }

    pub(crate) fn task(&self) -> TaskRef {
        let Some(task) = self.task else {
            panic!("a `JoinHandle` was polled after it gave its result");
        };
        task
    }

    /// # Safety
    ///
    /// `task` must be this handle's, and have finished with `outcome`.
    unsafe fn take(&mut self, task: TaskRef, outcome: Outcome) -> Result<T, Aborted> {
        self.task = None;
        let result = match outcome {
            // SAFETY: the slot holds the result, and is the handle's.
            Outcome::Output => Ok(unsafe { task.place_of::<T>().read() }),
            Outcome::Nothing => Err(Aborted),
        };
        // SAFETY: the slot is empty now, and the executor is done with it.
        unsafe { self.pool.release(task) };
        result
    }
}

/// What the task left, or `None` after arranging for `context` to be woken when it finishes.
fn await_finish(task: TaskRef, pool: &Slots, context: &Context<'_>) -> Option<Outcome> {
    task.state.finished().or_else(|| {
        let state = pool.lock();
        let outcome = task.state.await_finish();
        if outcome.is_none() {
            let replaced = refresh_waker(&task.joiner, context.waker());
            drop(state);
            drop(replaced);
        }
        outcome
    })
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, Aborted>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let task = self.task();
        if task.state.is_finished() {
            ready!(budget::poll_spend(Place::of(&*self), context.waker()));
        }
        match await_finish(task, self.pool, context) {
            // SAFETY: the task has finished.
            Some(outcome) => Poll::Ready(unsafe { self.take(task, outcome) }),
            None => {
                pending_on!(Wait::Task, task.as_ptr());
                Poll::Pending
            }
        }
    }
}

impl<T> Drop for JoinHandle<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(task) = self.task
            && let Some(outcome) = task.state.drop_handle()
        {
            // SAFETY: the task has finished, and this was its handle.
            unsafe { life::give_up(task, self.pool, outcome) };
        }
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle")
            .field("finished", &self.is_finished())
            .finish()
    }
}

impl From<Aborted> for Error {
    fn from(_: Aborted) -> Self {
        Self::new(ErrorKind::Aborted, "the task was aborted")
    }
}

impl fmt::Display for Aborted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(*self).fmt(f)
    }
}

impl core::error::Error for Aborted {}
