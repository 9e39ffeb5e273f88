//! A channel's state: its items, and two lines, one for items and one for room.

use heapless::Deque;

use crate::horizon::probes::Wait;
use crate::wait::lock::{Guard, Lock};
use crate::wait::queue::{Queue, WaitList};
use crate::{Error, ErrorKind, Rejected, Result};

pub(super) const CLOSED: Error = Error::new(ErrorKind::Closed, "the channel is closed");

pub(super) struct State<T, const N: usize> {
    items: Deque<T, N>,
    /// The deque's length, which it would have to work out each time.
    len: usize,
    /// Room that vacancies hold.
    pub(super) reserved: usize,
    /// Added to both supplies: 0, or plenty once the channel is closed, so that nobody waits.
    surplus: usize,
    pub(super) senders: usize,
    pub(super) receivers: usize,
    for_items: WaitList,
    for_room: WaitList,
}

pub(super) type Locked<'a, T, const N: usize> = Guard<'a, State<T, N>>;

impl<T, const N: usize> State<T, N> {
    pub(super) const fn new() -> Self {
        Self {
            items: Deque::new(),
            len: 0,
            reserved: 0,
            surplus: 0,
            senders: 0,
            receivers: 0,
            for_items: WaitList::new(),
            for_room: WaitList::new(),
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn room(&self) -> usize {
        N - self.len - self.reserved
    }

    #[inline]
    pub(super) fn is_closed(&self) -> bool {
        self.surplus != 0
    }

    pub(super) fn set_closed(&mut self, is_closed: bool) {
        self.surplus = if is_closed { usize::MAX - N } else { 0 };
    }

    #[inline]
    pub(super) fn take_oldest(&mut self) -> Option<T> {
        let item = self.items.pop_front()?;
        self.len -= 1;
        Some(item)
    }
}

/// Locks, for a caller that will not wait, and says whether it is the caller's turn.
#[inline(always)]
pub(super) fn try_turn<'a, T, const N: usize, Q>(queue: &'a Q) -> (Locked<'a, T, N>, bool)
where
    Q: Queue<Guard<'a> = Locked<'a, T, N>>,
{
    let mut may_reclaim = true;
    loop {
        let mut state = queue.enter();
        let is_turn = state.is_closed() || Q::is_open_to_newcomers(&mut state);
        if is_turn || !may_reclaim || !Q::list(&mut state).has_offers() {
            return (state, is_turn);
        }
        drop(state);
        may_reclaim = queue.reclaim();
    }
}

/// Adds an item, for which there must be room, unlocks, and wakes a receiver.
#[inline(always)]
pub(super) fn push<T, const N: usize>(
    mut state: Locked<'_, T, N>,
    item: T,
) -> Result<(), Rejected<T>> {
    if state.is_closed() {
        core::hint::cold_path();
        return Err(Rejected::new(CLOSED, item));
    }
    let Ok(()) = state.items.push_back(item) else {
        unreachable!()
    };
    state.len += 1;
    Items::choose_next(state);
    Ok(())
}

/// Takes an item on the caller's turn, unlocks, and wakes a sender.
#[inline(always)]
pub(super) fn pop<T, const N: usize>(mut state: Locked<'_, T, N>) -> Result<T> {
    let Some(item) = state.take_oldest() else {
        core::hint::cold_path();
        return Err(CLOSED);
    };
    Room::choose_next(state);
    Ok(item)
}

/// The channel as receivers see it.
pub(super) struct Items<T, const N: usize>(pub(super) Lock<State<T, N>>);

/// The channel as senders see it.
pub(super) struct Room<T, const N: usize>(pub(super) Items<T, N>);

impl<T, const N: usize> Queue for Items<T, N> {
    const WAIT: Wait = Wait::ChannelItem;
    type Guard<'a>
        = Locked<'a, T, N>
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
        state.len + state.surplus
    }
}

impl<T, const N: usize> Queue for Room<T, N> {
    const WAIT: Wait = Wait::ChannelRoom;
    type Guard<'a>
        = Locked<'a, T, N>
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
        state.room() + state.surplus
    }
}
