//! Waiting for an item.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::state::{self, Items};
use crate::Result;
use crate::wait::queue::{Queue, Waiter};
use crate::wait::sharing::Sharing;

pin_project! {
    pub(super) struct Receiving<'a, Q: Queue> {
        #[pin]
        pub(super) waiter: Waiter<'a, Q>,
    }
}

impl<T, const N: usize, S: Sharing> Future for Receiving<'_, Items<T, N, S>> {
    type Output = Result<T>;

    // Out of line, the result would go through memory, with room for an error.
    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let (mut waiter, waker) = (self.project().waiter, context.waker());
        let turn = waiter.as_mut().try_turn(waker, |state| state.len() > 0);
        let state = ready!(turn.unwrap_or_else(|| {
            core::hint::cold_path();
            waiter.poll_turn(waker)
        }));
        Poll::Ready(state::pop(state))
    }
}
