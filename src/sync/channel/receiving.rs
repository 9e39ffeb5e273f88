//! Waiting for an item.

use core::pin::Pin;
use core::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::state::{self, Items};
use crate::Result;
use crate::wait::queue::{Queue, Waiter};

pin_project! {
    pub(super) struct Receiving<'a, Q: Queue> {
        #[pin]
        pub(super) waiter: Waiter<'a, Q>,
    }
}

impl<T, const N: usize> Future for Receiving<'_, Items<T, N>> {
    type Output = Result<T>;

    // Out of line, the result would go through memory, with room for an error.
    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let waiter = self.project().waiter;
        match waiter.poll_turn(context) {
            Poll::Ready(state) => Poll::Ready(state::pop(state)),
            Poll::Pending => Poll::Pending,
        }
    }
}
