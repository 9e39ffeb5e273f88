//! Every open socket, who waits for it, and what the poll thread knows of that.

use core::iter;
use core::net::SocketAddrV4;
use core::ops::Range;

use heapless::Vec;

use super::closing::Leaving;
use super::linger::Linger;
use super::tcp::Store;
use crate::base::primitives::shared_static;
use crate::base::settings::SOCKETS;
use crate::horizon::services::soc::SocketNumber;
use crate::wait::lock::{Guard, Lock};
use crate::wait::queue::WaitList;

shared_static! {
    static TABLE: Lock<Table> = Lock::new(Table {
        entries: [const { Entry::new() }; _],
        taken: Slots::NONE,
        open: Slots::NONE,
        lingering: Slots::NONE,
        listed: [Slots::NONE; _],
        expected: Slots::NONE,
        has_news: false,
        is_poll_long: false,
        wake_socket: None,
        is_wake_sent: false,
        wake_socket_must_go: false,
        closings: WaitList::new(),
        unread: None,
    });
}

pub(super) fn lock() -> Guard<'static, Table> {
    TABLE.lock()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot(u8);

impl Slot {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..SOCKETS as u8).map(Self)
    }
}

/// A set of slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slots(u64);

impl Slots {
    pub(super) const NONE: Self = Self(0);

    pub(super) fn contains(self, slot: Slot) -> bool {
        self.0 >> slot.0 & 1 != 0
    }

    pub(super) fn insert(&mut self, slot: Slot) {
        self.0 |= 1 << slot.0;
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        self.0 &= !(1 << slot.0);
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(super) fn iter(mut self) -> impl Iterator<Item = Slot> {
        iter::from_fn(move || {
            let slot = (self != Self::NONE).then(|| Slot(self.0.trailing_zeros() as u8))?;
            self.0 &= self.0 - 1;
            Some(slot)
        })
    }
}

/// Accepting counts as reading, and connecting as writing.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    Read = 0,
    Write = 1,
}

impl Direction {
    pub(super) const BOTH: [Self; 2] = [Self::Read, Self::Write];
}

pub(super) struct Entry {
    pub(super) number: SocketNumber,
    /// How many [`Socket`](super::socket::Socket) values share it.
    pub(super) owners: usize,
    /// For each direction.
    pub(super) waiters: [WaitList; 2],
    /// For each direction, whether a transfer has moved only a part of what belongs together.
    pub(super) is_torn: [bool; 2],
    /// Its bytes in the table's store, while it is open.
    pub(super) unread: Range<usize>,
    /// What its failures name. Leveret's own sockets have none.
    pub(super) address: Option<SocketAddrV4>,
    /// Whether it is a connection that is to linger when it is dropped.
    pub(super) is_stream: bool,
    pub(super) linger: Linger,
}

impl Entry {
    const fn new() -> Self {
        Self {
            number: SocketNumber::ZERO,
            owners: 0,
            waiters: [const { WaitList::new() }; _],
            is_torn: [false; _],
            unread: 0..0,
            address: None,
            is_stream: false,
            linger: Linger::UNUSED,
        }
    }
}

/// The socket through which a task cuts a poll short. See [`wake_socket`](super::wake_socket).
///
/// With a `bool` in it, `None` would not be zeros, and the whole table would lie in the file.
#[derive(Clone, Copy)]
pub(super) struct WakeSocketState {
    pub(super) slot: Slot,
    pub(super) address: SocketAddrV4,
}

/// A slot that is taken and open has owners, lingers, or is left for the poll thread to close. One that is
/// taken and not open was closed by a shutdown, and is kept until its owners are dropped.
pub(super) struct Table {
    entries: [Entry; SOCKETS],
    /// Slots are taken and freed only under the service's lock too.
    taken: Slots,
    pub(super) open: Slots,
    /// Open, with no owner, and [not to be closed yet](super::linger).
    pub(super) lingering: Slots,
    /// What the running poll asks, for each direction. These sockets must not be closed.
    pub(super) listed: [Slots; 2],
    /// Sockets whose waiters were just woken, and will probably wait again at once.
    pub(super) expected: Slots,
    /// A waiter has come that the running poll does not know. Cleared when the next one begins.
    pub(super) has_news: bool,
    /// The latest poll counts on the wake socket, and so does not end soon by itself.
    pub(super) is_poll_long: bool,
    pub(super) wake_socket: Option<WakeSocketState>,
    /// Set by whoever sends to it; cleared when the next poll begins.
    pub(super) is_wake_sent: bool,
    /// Set by a task that found no socket to spare; cleared with the wake socket.
    pub(super) wake_socket_must_go: bool,
    /// Those who wait until the poll thread has closed what it has been left.
    pub(super) closings: WaitList,
    /// What cancelled reads have given back, once one has.
    pub(super) unread: Option<&'static Store>,
}

impl Table {
    pub(super) fn entry(&mut self, slot: Slot) -> &mut Entry {
        &mut self.entries[usize::from(slot.0)]
    }

    pub(super) fn free_slot(&self) -> Option<Slot> {
        let first = self.taken.0.trailing_ones() as u8;
        (usize::from(first) < SOCKETS).then_some(Slot(first))
    }

    pub(super) fn fill(&mut self, slot: Slot, number: SocketNumber) {
        self.taken.insert(slot);
        self.open.insert(slot);
        let entry = self.entry(slot);
        (entry.number, entry.owners, entry.address) = (number, 1, None);
        (entry.is_torn, entry.unread, entry.is_stream) = ([false; _], 0..0, false);
    }

    /// Frees a slot, and gives the socket that the caller must close.
    pub(super) fn vacate(&mut self, slot: Slot) -> Option<Leaving> {
        let socket = self.open.contains(slot).then(|| self.leaving(slot));
        self.taken.remove(slot);
        self.open.remove(slot);
        socket
    }

    fn leaving(&self, slot: Slot) -> Leaving {
        let Entry {
            number,
            address,
            is_stream,
            ..
        } = self.entries[usize::from(slot.0)];
        Leaving {
            number,
            address,
            is_stream,
        }
    }

    /// The open sockets that have a waiter, for each direction.
    pub(super) fn awaited(&mut self) -> [Slots; 2] {
        let mut awaited = [Slots::NONE; 2];
        for slot in self.open.iter() {
            for (awaited, waiters) in awaited.iter_mut().zip(&self.entry(slot).waiters) {
                if waiters.has_waiters() {
                    awaited.insert(slot);
                }
            }
        }
        awaited
    }

    /// A connection that is being made counts too, and is listed for writing.
    pub(super) fn lists_a_connection(&mut self) -> bool {
        let [reading, writing] = self.listed;
        writing != Slots::NONE || reading.iter().any(|slot| self.entry(slot).is_stream)
    }

    pub(super) fn all_listed(&self) -> Slots {
        self.listed[0].union(self.listed[1])
    }

    /// A socket that was dropped while a poll listed it, or has lingered enough.
    pub(super) fn orphan(&self) -> Option<Slot> {
        let is_orphan = |slot: &Slot| self.entries[usize::from(slot.0)].owners == 0;
        Slots(self.open.0 & !self.lingering.0)
            .iter()
            .find(is_orphan)
    }

    /// Whether the poll thread is about to close a socket.
    pub(super) fn is_closing(&self) -> bool {
        self.wake_socket_must_go || self.orphan().is_some()
    }

    pub(super) fn forget_wake_socket(&mut self) {
        (self.wake_socket, self.wake_socket_must_go) = (None, false);
    }

    /// Sockets that linger do not count, since nobody waits for them.
    pub(super) fn has_only_wake_socket(&self) -> bool {
        self.wake_socket.is_some() && (self.open.0 & !self.lingering.0).is_power_of_two()
    }

    /// Gives every open socket, for the caller to close.
    pub(super) fn end_all(&mut self) -> Vec<Leaving, SOCKETS> {
        let sockets = self.open.iter().map(|slot| self.leaving(slot)).collect();
        self.lingering = Slots::NONE;
        while let Some(orphan) = self.orphan() {
            self.vacate(orphan);
        }
        self.open = Slots::NONE;
        self.forget_wake_socket();
        sockets
    }
}
