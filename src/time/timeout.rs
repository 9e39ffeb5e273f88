//! Giving a future a limited time.

use core::pin::Pin;
use core::task::{Context, Poll};
use core::{fmt, mem};

use pin_project_lite::pin_project;

use super::{Duration, Instant, Sleep, sleep_until};
use crate::Error;
use crate::wait::blocking::TIMED_OUT;

/// Waits for `future`, but for no longer than `duration` from this call. See [`Timeout`].
#[inline]
pub fn timeout<F: IntoFuture>(duration: Duration, future: F) -> Timeout<F::IntoFuture> {
    Timeout {
        future: future.into_future(),
        sleep: sleep_until(Instant::now() + duration),
        is_fresh: !duration.is_zero(),
    }
}

/// Waits for `future`, but not beyond `deadline`. See [`Timeout`].
#[inline]
pub fn timeout_at<F: IntoFuture>(deadline: Instant, future: F) -> Timeout<F::IntoFuture> {
    Timeout {
        future: future.into_future(),
        sleep: sleep_until(deadline),
        is_fresh: false,
    }
}

pin_project! {
    /// The future of [`timeout`] and [`timeout_at`].
    ///
    /// The inner future is polled first, so a result that it gives is never lost to the deadline. A
    /// loop of waits that are always ready still times out, since each of Leveret's makes its task yield
    /// now and then.
    ///
    /// Since [`timeout`] reads the clock, its first poll does not. If the time runs out before that
    /// poll, the task is woken at once, and the next poll ends it.
    ///
    /// # Cancellation
    ///
    /// Dropping it drops the inner future, whose own rules then apply. After the time has run out, the
    /// inner future lives until then: awaiting the timeout by value drops it at once.
    #[must_use = "a timeout does nothing unless it is awaited"]
    #[derive(Debug)]
    pub struct Timeout<F> {
        #[pin]
        future: F,
        #[pin]
        sleep: Sleep,
        // Whether the clock was read for it, with time left, and it has not been polled since.
        is_fresh: bool,
    }
}

impl<F: Future> Future for Timeout<F> {
    type Output = Result<F::Output, Elapsed>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        match this.future.poll(context) {
            Poll::Ready(output) => Poll::Ready(Ok(output)),
            Poll::Pending if mem::take(this.is_fresh) => {
                this.sleep.begin(context.waker());
                Poll::Pending
            }
            Poll::Pending => this.sleep.poll(context).map(|()| Err(Elapsed)),
        }
    }
}

/// The time ran out before the future was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elapsed;

impl From<Elapsed> for Error {
    fn from(_: Elapsed) -> Self {
        TIMED_OUT
    }
}

impl fmt::Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(*self).fmt(f)
    }
}

impl core::error::Error for Elapsed {}
