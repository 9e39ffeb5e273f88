//! Awaiting a thread.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::{Signal, Watcher};
use crate::thread::JoinHandle;
use crate::{Rejected, Result};

impl<T> JoinHandle<T> {
    /// Waits until [`join`](Self::join) would return at once.
    ///
    /// # Errors
    ///
    /// Those of [`Watcher::new`].
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn finished(&self) -> Result<()> {
        Watcher::new(self.handle())?.wait().await
    }
}

impl<T> IntoFuture for JoinHandle<T> {
    type Output = Result<T, Rejected<Self>>;
    type IntoFuture = Joining<T>;

    fn into_future(self) -> Joining<T> {
        Joining {
            wait: Watcher::new(self.handle()).map(|watcher| (Signal::of(&watcher), watcher)),
            thread: Some(self),
        }
    }
}

/// Waits for a thread's result: the future of `handle.await`. The handle comes back with any
/// error of [`Watcher::new`].
///
/// # Cancellation
///
/// Dropping it lets the thread run on, and discards its result, after printing an `Err`. To wait
/// without giving the thread up, use [`JoinHandle::finished`].
///
/// # Panics
///
/// If it is polled again after it gave its result.
#[must_use = "dropping it lets the thread run on"]
pub struct Joining<T> {
    /// The wait comes first, so that it is dropped before its watcher.
    wait: Result<(Signal, Watcher)>,
    thread: Option<JoinHandle<T>>,
}

impl<T> Future for Joining<T> {
    type Output = Result<T, Rejected<JoinHandle<T>>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // SAFETY: the wait is never moved out, and the handle is never treated as pinned.
        let Self { wait, thread } = unsafe { self.get_unchecked_mut() };
        let outcome = match wait {
            // SAFETY: as above.
            Ok((signal, _)) => ready!(unsafe { Pin::new_unchecked(signal) }.poll(context)),
            Err(error) => Err(*error),
        };
        let Some(thread) = thread.take() else {
            panic!("a thread was awaited again after it gave its result");
        };
        Poll::Ready(match outcome {
            Ok(()) => Ok(thread.join()),
            Err(error) => Err(Rejected::new(error, thread)),
        })
    }
}

impl<T> fmt::Debug for Joining<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Joining").field(&self.thread).finish()
    }
}
