//! Awaiting a thread.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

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
        let watcher = Watcher::new(self.handle());
        Joining {
            signal: watcher.as_ref().ok().map(Signal::of),
            watcher,
            thread: Some(self),
        }
    }
}

pin_project! {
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
        // It comes first, so that it is dropped before its watcher.
        #[pin]
        signal: Option<Signal>,
        watcher: Result<Watcher>,
        thread: Option<JoinHandle<T>>,
    }
}

impl<T> Future for Joining<T> {
    type Output = Result<T, Rejected<JoinHandle<T>>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let outcome = match this.signal.as_pin_mut() {
            Some(signal) => ready!(signal.poll(context)),
            None => this.watcher.as_ref().map(drop).map_err(|error| *error),
        };
        let Some(thread) = this.thread.take() else {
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
