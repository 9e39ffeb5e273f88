//! A channel's books: its items, and two lines, one for items and one for room.

use heapless::Deque;

use crate::horizon::lock::{Guard, Lock};
use crate::task::wait_list::{Queue, WaitList};
use crate::{Error, ErrorKind, Rejected, Result};

pub(super) const CLOSED: Error = Error::new(ErrorKind::Closed, "the channel is closed");

pub(super) struct State<T, const N: usize> {
    pub(super) items: Deque<T, N>,
    /// Room that vacancies hold.
    pub(super) reserved: usize,
    pub(super) is_closed: bool,
    pub(super) senders: usize,
    pub(super) receivers: usize,
    for_items: WaitList,
    for_room: WaitList,
}

pub(super) type Books<'a, T, const N: usize> = Guard<'a, State<T, N>>;

impl<T, const N: usize> State<T, N> {
    pub(super) const fn new() -> Self {
        Self {
            items: Deque::new(),
            reserved: 0,
            is_closed: false,
            senders: 0,
            receivers: 0,
            for_items: WaitList::new(),
            for_room: WaitList::new(),
        }
    }

    #[inline]
    pub(super) fn room(&self) -> usize {
        N - self.items.len() - self.reserved
    }

    /// A closed channel keeps nobody waiting.
    #[inline]
    fn endless_if_closed(&self, supply: usize) -> usize {
        if self.is_closed { usize::MAX } else { supply }
    }
}

/// Adds an item, for which there must be room, unlocks, and wakes a receiver.
#[inline]
pub(super) fn push<T, const N: usize>(
    mut books: Books<'_, T, N>,
    item: T,
) -> Result<(), Rejected<T>> {
    if books.is_closed {
        return Err(Rejected::new(CLOSED, item));
    }
    let Ok(()) = books.items.push_back(item) else {
        unreachable!()
    };
    Items::choose_next(books);
    Ok(())
}

/// Takes an item on the caller's turn, unlocks, and wakes a sender.
#[inline]
pub(super) fn pop<T, const N: usize>(mut books: Books<'_, T, N>) -> Result<T> {
    let item = books.items.pop_front().ok_or(CLOSED)?;
    Room::choose_next(books);
    Ok(item)
}

/// The channel as receivers see it.
pub(super) struct Items<T, const N: usize>(pub(super) Lock<State<T, N>>);

/// The channel as senders see it.
pub(super) struct Room<T, const N: usize>(pub(super) Items<T, N>);

impl<T, const N: usize> Queue for Items<T, N> {
    type Guard<'a>
        = Books<'a, T, N>
    where
        T: 'a;

    #[inline]
    fn enter(&self) -> Self::Guard<'_> {
        self.0.lock()
    }

    #[inline]
    fn list<'g>(books: &'g mut Self::Guard<'_>) -> &'g mut WaitList {
        &mut books.for_items
    }

    #[inline]
    fn supply(books: &Self::Guard<'_>) -> usize {
        books.endless_if_closed(books.items.len())
    }
}

impl<T, const N: usize> Queue for Room<T, N> {
    type Guard<'a>
        = Books<'a, T, N>
    where
        T: 'a;

    #[inline]
    fn enter(&self) -> Self::Guard<'_> {
        self.0.enter()
    }

    #[inline]
    fn list<'g>(books: &'g mut Self::Guard<'_>) -> &'g mut WaitList {
        &mut books.for_room
    }

    #[inline]
    fn supply(books: &Self::Guard<'_>) -> usize {
        books.endless_if_closed(books.room())
    }
}
