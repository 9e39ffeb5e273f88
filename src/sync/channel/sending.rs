//! The two ways to wait for room: with the item in hand, and before it exists.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::{fmt, mem};

use super::state::{self, Locked, Room};
use super::{CLOSED, Channel};
use crate::wait::queue::{Queue, Waiter};
use crate::wait::sharing::{AnyThread, Sharing};
use crate::{Rejected, Result};

type RoomWaiter<'a, T, const N: usize, S> = Waiter<'a, Room<T, N, S>>;

/// The future of [`Channel::send`].
///
/// # Cancellation
///
/// The item is sent in the poll that finishes the future, and until then lies in the future.
/// Dropping the future therefore drops an item that was not sent. To keep it, pin the future and
/// call [`take_back`](Self::take_back), or use [`Channel::reserve`] instead.
///
/// # Panics
///
/// If it is polled when it no longer has its item.
#[must_use = "nothing is sent unless this is awaited"]
pub struct Sending<'a, T, const N: usize, S: Sharing = AnyThread> {
    waiter: RoomWaiter<'a, T, N, S>,
    item: Option<T>,
}

impl<'a, T, const N: usize, S: Sharing> Sending<'a, T, N, S> {
    #[inline]
    pub(super) fn new(room: &'a Room<T, N, S>, item: T) -> Self {
        Self {
            waiter: Waiter::new(room),
            item: Some(item),
        }
    }

    /// Leaves the line, and returns the item unless it has been sent.
    pub fn take_back(self: Pin<&mut Self>) -> Option<T> {
        let (mut waiter, item) = self.parts();
        waiter.set(Waiter::new(waiter.queue()));
        item.take()
    }

    #[inline]
    fn parts(self: Pin<&mut Self>) -> (Pin<&mut RoomWaiter<'a, T, N, S>>, &mut Option<T>) {
        // `pin_project!` cannot declare a type with a const parameter.
        // SAFETY: the waiter is never moved out, and the item is never treated as pinned.
        unsafe {
            let Self { waiter, item } = self.get_unchecked_mut();
            (Pin::new_unchecked(waiter), item)
        }
    }
}

impl<T, const N: usize, S: Sharing> Future for Sending<'_, T, N, S> {
    type Output = Result<(), Rejected<T>>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let ((mut waiter, item), waker) = (self.parts(), context.waker());
        let turn = waiter
            .as_mut()
            .try_turn(waker, |state| state.is_open_with_room());
        let (state, is_closed) = match turn {
            Some(turn) => (ready!(turn), false),
            None => {
                core::hint::cold_path();
                let state = ready!(waiter.poll_turn(waker));
                let is_closed = state.is_closed();
                (state, is_closed)
            }
        };
        let Some(item) = item.take() else {
            drop(state);
            panic!("a send was polled after its item was sent or taken back");
        };
        if is_closed {
            return Poll::Ready(Err(Rejected::new(CLOSED, item)));
        }
        state::push_to_open(state, item);
        Poll::Ready(Ok(()))
    }
}

impl<T, const N: usize, S: Sharing> fmt::Debug for Sending<'_, T, N, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sending").finish_non_exhaustive()
    }
}

/// Room for one item in a [`Channel`]. Dropping it gives the room back.
#[must_use = "dropping a vacancy gives its room back"]
pub struct Vacancy<'a, T, const N: usize, S: Sharing = AnyThread>(&'a Channel<T, N, S>);

impl<'a, T, const N: usize, S: Sharing> Vacancy<'a, T, N, S> {
    /// Only on the caller's turn.
    pub(super) fn take(
        channel: &'a Channel<T, N, S>,
        state: &mut Locked<'_, T, N, S>,
    ) -> Result<Self> {
        if state.is_closed() {
            return Err(CLOSED);
        }
        state.reserved += 1;
        Ok(Self(channel))
    }

    /// Adds `item` without waiting. It comes back if the channel has closed meanwhile.
    pub fn send(self, item: T) -> Result<(), Rejected<T>> {
        let mut state = self.0.state();
        mem::forget(self);
        state.reserved -= 1;
        state::push(state, item)
    }
}

impl<T, const N: usize, S: Sharing> Drop for Vacancy<'_, T, N, S> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.reserved -= 1;
        Room::choose_next(state);
    }
}

impl<T, const N: usize, S: Sharing> fmt::Debug for Vacancy<'_, T, N, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Vacancy").field(self.0).finish()
    }
}
