//! Letting other tasks run.

use core::future::poll_fn;
use core::task::Poll;

use super::header::TaskRef;

/// Lets every other ready task run once.
///
/// # Cancellation
///
/// Dropping it loses nothing.
#[inline]
pub fn yield_now() -> impl Future<Output = ()> {
    let mut has_yielded = false;
    poll_fn(move |context| {
        if has_yielded {
            return Poll::Ready(());
        }
        has_yielded = true;
        // The usual case then needs no call through the waker.
        match TaskRef::on_first_executor(context.waker()) {
            Some(task) => task.wake(),
            None => context.waker().wake_by_ref(),
        }
        Poll::Pending
    })
}
