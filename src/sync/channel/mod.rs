//! A bounded queue from many senders to many receivers.

mod ends;
mod receiving;
mod ring;
mod sending;
mod state;

use core::fmt;

use receiving::Receiving;
use state::{CLOSED, Items, Locked, Room, State};

use crate::base::primitives::const_fn;
use crate::time::Duration;
use crate::wait::blocking::{block, block_for};
use crate::wait::lock::Lock;
use crate::wait::queue::{Queue, Waiter};
use crate::wait::sharing::{AnyThread, Sharing};
use crate::{Error, ErrorKind, Rejected, Result};

pub use ends::{Receiver, RecvOnly, SendOnly, Sender};
pub use sending::{Sending, Vacancy};

/// A queue of up to `N` items, from any tasks and threads to any others. Each item is received
/// once, in order.
///
/// ```
/// use leveret::future::join;
/// use leveret::sync::Channel;
///
/// static KEYS: Channel<char, 2> = Channel::new();
///
/// # leveret::test::run(async || {
/// let typist = KEYS.closing_sender();
/// let typing = async move {
///     for key in "hare".chars() {
///         typist.send(key).await.unwrap();
///     }
/// };
/// let counting = async {
///     let mut keys = 0;
///     while KEYS.recv().await.is_ok() {
///         keys += 1;
///     }
///     keys
/// };
/// assert_eq!(join(typing, counting).await.1, 4);
/// # });
/// ```
///
/// A channel is open until it is [closed](Self::close), or its last
/// [closing sender](Self::closing_sender) or [closing receiver](Self::closing_receiver) is dropped.
/// Sending then fails with [`Closed`](ErrorKind::Closed) and hands the item back; receiving fails
/// once the items that are left have been taken. See the [module](crate::sync) for the forms of waiting.
pub struct Channel<T, const N: usize, S: Sharing>(Room<T, N, S>);

impl<T, const N: usize, S: Sharing> Channel<T, N, S> {
    const_fn! {
        /// An open channel with no items. `N` must not be 0.
        pub const fn new() -> Self {
            Self(Room(Items(Lock::new(State::new()))))
        }
    }

    #[inline]
    fn state(&self) -> Locked<'_, T, N, S> {
        self.0.enter()
    }

    /// Waits for room, then adds `item`. See [`Sending`] for what dropping the future does.
    #[inline]
    pub fn send(&self, item: T) -> Sending<'_, T, N, S> {
        Sending::new(&self.0, item)
    }

    /// Waits for room, and keeps it for an item that is yet to be made.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. Room already granted goes to the next.
    pub fn reserve(&self) -> impl Future<Output = Result<Vacancy<'_, T, N, S>>> {
        Waiter::new(&self.0).turn(|state| Vacancy::take(self, state))
    }

    /// Adds `item`, or hands it back with [`Full`](ErrorKind::Full).
    #[inline]
    pub fn try_send(&self, item: T) -> Result<(), Rejected<T>> {
        let (state, has_room) = state::try_turn(&self.0);
        if !has_room {
            let full = Error::new(ErrorKind::Full, "the channel is full");
            return Err(Rejected::new(full, item));
        }
        state::push(state, item)
    }

    /// Adds `item` without waiting. If the channel is full, the oldest item makes way, and is
    /// returned. If [`Vacancy`]s hold all the room, the oldest is `item` itself.
    pub fn force_send(&self, item: T) -> Result<Option<T>, Rejected<T>> {
        let (mut state, has_room) = state::try_turn(&self.0);
        let mut oldest = None;
        if !has_room {
            oldest = state.take_oldest();
            if state.room() == 0 {
                return Ok(Some(item));
            }
        }
        state::push(state, item).map(|()| oldest)
    }

    /// Waits for an item.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses its place in line. An item already granted goes to the next.
    #[inline]
    pub fn recv(&self) -> impl Future<Output = Result<T>> {
        Receiving {
            waiter: Waiter::new(&self.0.0),
        }
    }

    /// Takes an item, or fails with [`Empty`](ErrorKind::Empty).
    #[inline]
    pub fn try_recv(&self) -> Result<T> {
        let (state, has_item) = state::try_turn(&self.0.0);
        if !has_item {
            return Err(Error::new(ErrorKind::Empty, "the channel is empty"));
        }
        state::pop(state)
    }

    /// An end that only sends, and can be copied and dropped freely, as Embassy's can.
    pub const fn sender(&self) -> SendOnly<'_, T, N, S> {
        SendOnly::new(self)
    }

    /// An end that only receives, and can be copied and dropped freely, as Embassy's can.
    pub const fn receiver(&self) -> RecvOnly<'_, T, N, S> {
        RecvOnly::new(self)
    }

    /// An end that only sends. The channel closes when the last is dropped, as Tokio's does.
    pub fn closing_sender(&self) -> Sender<'_, T, N, S> {
        Sender::new(self)
    }

    /// An end that only receives. The channel closes when the last is dropped, as Tokio's does.
    pub fn closing_receiver(&self) -> Receiver<'_, T, N, S> {
        Receiver::new(self)
    }

    /// Closes the channel, and wakes all who wait.
    pub fn close(&self) {
        self.close_with(self.state());
    }

    fn close_with<'a>(&'a self, mut state: Locked<'a, T, N, S>) {
        state.set_closed(true);
        self.0.0.choose_many(state);
        self.0.choose_many(self.state());
    }

    /// Opens a closed channel again, with the items that are left in it.
    pub fn reopen(&self) {
        self.state().set_closed(false);
    }

    /// Whether it is closed.
    pub fn is_closed(&self) -> bool {
        self.state().is_closed()
    }

    /// How many items it holds.
    pub fn len(&self) -> usize {
        self.state().len()
    }

    /// Whether it holds no item.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T, const N: usize> Channel<T, N, AnyThread> {
    /// Blocks the thread until `item` is sent. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_send(&self, item: T) -> Result<(), Rejected<T>> {
        block("Channel::blocking_send", self.send(item))
    }

    /// Blocks the thread until `item` is sent, or hands it back with
    /// [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_send_timeout(&self, item: T, timeout: Duration) -> Result<(), Rejected<T>> {
        match block_for(timeout, self.reserve()).flatten() {
            Ok(vacancy) => vacancy.send(item),
            Err(error) => Err(Rejected::new(error, item)),
        }
    }

    /// Blocks the thread until it has an item. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_recv(&self) -> Result<T> {
        block("Channel::blocking_recv", self.recv())
    }

    /// Blocks the thread until it has an item, or fails with [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_recv_timeout(&self, timeout: Duration) -> Result<T> {
        block_for(timeout, self.recv())?
    }
}

impl<T, const N: usize, S: Sharing> Default for Channel<T, N, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize, S: Sharing> fmt::Debug for Channel<T, N, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channel")
            .field("len", &self.len())
            .field("closed", &self.is_closed())
            .finish()
    }
}
