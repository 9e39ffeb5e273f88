//! The two ways to wait for room: with the item in hand, and before it exists.

use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::{fmt, mem};

use super::state::{self, Locked, Room};
use super::{CLOSED, Channel};
use crate::wait::queue::{Queue, Waiter};
use crate::{Rejected, Result};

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
pub struct Sending<'a, T, const N: usize> {
    waiter: Waiter<'a, Room<T, N>>,
    item: Option<T>,
}

impl<'a, T, const N: usize> Sending<'a, T, N> {
    #[inline]
    pub(super) fn new(room: &'a Room<T, N>, item: T) -> Self {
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
    fn parts(self: Pin<&mut Self>) -> (Pin<&mut Waiter<'a, Room<T, N>>>, &mut Option<T>) {
        // `pin_project!` cannot declare a type with a const parameter.
        // SAFETY: the waiter is never moved out, and the item is never treated as pinned.
        unsafe {
            let Self { waiter, item } = self.get_unchecked_mut();
            (Pin::new_unchecked(waiter), item)
        }
    }
}

impl<T, const N: usize> Future for Sending<'_, T, N> {
    type Output = Result<(), Rejected<T>>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let (waiter, item) = self.parts();
        let state = ready!(waiter.poll_turn(context));
        let Some(item) = item.take() else {
            panic!("a send was polled after its item was sent or taken back");
        };
        Poll::Ready(state::push(state, item))
    }
}

impl<T, const N: usize> fmt::Debug for Sending<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sending").finish_non_exhaustive()
    }
}

/// Room for one item in a [`Channel`]. Dropping it gives the room back.
#[must_use = "dropping a vacancy gives its room back"]
pub struct Vacancy<'a, T, const N: usize>(&'a Channel<T, N>);

impl<'a, T, const N: usize> Vacancy<'a, T, N> {
    /// Only on the caller's turn.
    pub(super) fn take(channel: &'a Channel<T, N>, state: &mut Locked<'_, T, N>) -> Result<Self> {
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

impl<T, const N: usize> Drop for Vacancy<'_, T, N> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.reserved -= 1;
        Room::choose_next(state);
    }
}

impl<T, const N: usize> fmt::Debug for Vacancy<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Vacancy").field(self.0).finish()
    }
}
