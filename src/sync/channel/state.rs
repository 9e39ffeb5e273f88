//! A channel's state: its items, and two lines, one for items and one for room.

use super::ring::Ring;
use crate::horizon::probes::Wait;
use crate::wait::lock::{Guard, Lock};
use crate::wait::queue::{Queue, WaitList};
use crate::wait::sharing::Sharing;
use crate::{Error, ErrorKind, Rejected, Result};

pub(super) const CLOSED: Error = Error::new(ErrorKind::Closed, "the channel is closed");

/// Set while the channel is closed, so that a send needs one test for that and for room. Both supplies
/// are then endless, so that nobody waits.
const CLOSED_BIT: usize = 1 << (usize::BITS - 1);

pub(super) struct State<T, const N: usize> {
    items: Ring<T, N>,
    /// Room that vacancies hold, and [`CLOSED_BIT`].
    pub(super) reserved: usize,
    pub(super) senders: usize,
    pub(super) receivers: usize,
    for_items: WaitList,
    for_room: WaitList,
}

pub(super) type Locked<'a, T, const N: usize, S> = Guard<'a, State<T, N>, S>;

impl<T, const N: usize> State<T, N> {
    pub(super) const fn new() -> Self {
        const { assert!(N < CLOSED_BIT, "a channel cannot hold so many items") };
        Self {
            items: Ring::new(),
            reserved: 0,
            senders: 0,
            receivers: 0,
            for_items: WaitList::new(),
            for_room: WaitList::new(),
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub(super) fn room(&self) -> usize {
        N - self.len() - (self.reserved & !CLOSED_BIT)
    }

    #[inline]
    pub(super) fn is_open_with_room(&self) -> bool {
        self.len() + self.reserved < N
    }

    #[inline]
    pub(super) fn is_closed(&self) -> bool {
        self.reserved & CLOSED_BIT != 0
    }

    pub(super) fn set_closed(&mut self, is_closed: bool) {
        self.reserved &= !CLOSED_BIT;
        if is_closed {
            self.reserved |= CLOSED_BIT;
        }
    }

    #[inline]
    pub(super) fn take_oldest(&mut self) -> Option<T> {
        self.items.pop()
    }

    #[inline]
    fn supply(&self, units: usize) -> usize {
        if self.is_closed() { usize::MAX } else { units }
    }
}

/// Locks, for a caller that will not wait, and says whether it is the caller's turn.
#[inline(always)]
pub(super) fn try_turn<'a, T, const N: usize, S: Sharing, Q>(
    queue: &'a Q,
) -> (Locked<'a, T, N, S>, bool)
where
    Q: Queue<Guard<'a> = Locked<'a, T, N, S>>,
{
    let mut may_reclaim = true;
    loop {
        let mut state = queue.enter();
        let is_turn = state.is_closed() || Q::is_open_to_newcomers(&mut state);
        if is_turn || !may_reclaim || Q::list(&mut state).offers() == 0 {
            return (state, is_turn);
        }
        drop(state);
        may_reclaim = queue.reclaim();
    }
}

/// Adds an item, for which there must be room, unlocks, and wakes a receiver.
#[inline(always)]
pub(super) fn push<T, const N: usize, S: Sharing>(
    state: Locked<'_, T, N, S>,
    item: T,
) -> Result<(), Rejected<T>> {
    if state.is_closed() {
        core::hint::cold_path();
        return Err(Rejected::new(CLOSED, item));
    }
    push_to_open(state, item);
    Ok(())
}

/// As [`push`], for a channel that is open.
#[inline(always)]
pub(super) fn push_to_open<T, const N: usize, S: Sharing>(mut state: Locked<'_, T, N, S>, item: T) {
    state.items.push(item);
    Items::choose_next(state);
}

/// Takes an item on the caller's turn, unlocks, and wakes a sender.
#[inline(always)]
pub(super) fn pop<T, const N: usize, S: Sharing>(mut state: Locked<'_, T, N, S>) -> Result<T> {
    let Some(item) = state.take_oldest() else {
        core::hint::cold_path();
        return Err(CLOSED);
    };
    Room::choose_next(state);
    Ok(item)
}

/// The channel as receivers see it.
pub(super) struct Items<T, const N: usize, S: Sharing>(pub(super) Lock<State<T, N>, S>);

/// The channel as senders see it.
pub(super) struct Room<T, const N: usize, S: Sharing>(pub(super) Items<T, N, S>);

impl<T, const N: usize, S: Sharing> Queue for Items<T, N, S> {
    const WAIT: Wait = Wait::ChannelItem;
    const IS_LOCAL: bool = S::IS_LOCAL;
    type Guard<'a>
        = Locked<'a, T, N, S>
    where
        T: 'a;

    #[inline]
    fn enter(&self) -> Self::Guard<'_> {
        self.0.lock()
    }

    #[inline]
    fn list<'g>(state: &'g mut Self::Guard<'_>) -> &'g mut WaitList {
        &mut state.for_items
    }

    #[inline]
    fn supply(state: &Self::Guard<'_>) -> usize {
        state.supply(state.len())
    }
}

impl<T, const N: usize, S: Sharing> Queue for Room<T, N, S> {
    const WAIT: Wait = Wait::ChannelRoom;
    const IS_LOCAL: bool = S::IS_LOCAL;
    type Guard<'a>
        = Locked<'a, T, N, S>
    where
        T: 'a;

    #[inline]
    fn enter(&self) -> Self::Guard<'_> {
        self.0.enter()
    }

    #[inline]
    fn list<'g>(state: &'g mut Self::Guard<'_>) -> &'g mut WaitList {
        &mut state.for_room
    }

    #[inline]
    fn supply(state: &Self::Guard<'_>) -> usize {
        state.supply(state.room())
    }
}
