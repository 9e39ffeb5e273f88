//! Waiting for an item.

use core::pin::Pin;
use core::task::{Context, Poll};

use super::state::{self, Items};
use crate::Result;
use crate::task::wait_list::Waiter;

pub(super) struct Receiving<'a, T, const N: usize>(pub(super) Waiter<'a, Items<T, N>>);

impl<T, const N: usize> Future for Receiving<'_, T, N> {
    type Output = Result<T>;

    // Out of line, the result would go through memory, with room for an error.
    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        // SAFETY: the waiter is pinned with the whole, and nothing moves it out.
        let waiter = unsafe { self.map_unchecked_mut(|this| &mut this.0) };
        match waiter.poll_turn(context) {
            Poll::Ready(books) => Poll::Ready(state::pop(books)),
            Poll::Pending => Poll::Pending,
        }
    }
}
