//! The task's side of waiting: lining up for a socket, and telling the poll thread.

use core::future::poll_fn;
use core::pin::pin;
use core::task::Poll;

use super::table::{self, Direction, Slot, Table};
use super::{poller, wake_socket};
use crate::Result;
use crate::horizon::probes::Wait;
use crate::wait::lock::Guard;
use crate::wait::queue::{Queue, WaitList, Waiter};

/// Those who wait for one socket, in one direction.
#[derive(Clone, Copy)]
pub(super) struct Line(pub(super) Slot, pub(super) Direction);

impl Queue for Line {
    const WAIT: Wait = Wait::Socket;
    type Guard<'a> = (Guard<'static, Table>, Self);

    fn enter(&self) -> Self::Guard<'_> {
        (table::lock(), *self)
    }

    fn list<'g>((table, Self(slot, direction)): &'g mut Self::Guard<'_>) -> &'g mut WaitList {
        &mut table.entry(*slot).waiters[*direction as usize]
    }
}

impl Line {
    /// Waits until the socket may be ready. A poll for any other reason costs no call.
    pub(super) async fn wait(self) -> Result<()> {
        let mut waiter = pin!(Waiter::new(&self));
        poll_fn(|context| {
            let is_new = waiter.is_new();
            if waiter.as_mut().poll_turn_or_release(context).is_ready() {
                return Poll::Ready(Ok(()));
            }
            if !is_new {
                return Poll::Pending;
            }
            self.announce()
        })
        .await
    }

    /// Makes sure that the poll thread will ask about this line.
    fn announce(self) -> Poll<Result<()>> {
        let Self(slot, direction) = self;
        let mut table = table::lock();
        if !table.open.contains(slot) {
            // A shutdown came between the attempt and the wait. The next attempt says so.
            return Poll::Ready(Ok(()));
        }
        if !table.listed[direction as usize].contains(slot) {
            table.has_news = true;
            table.expected.remove(slot);
            wake_poller(table);
            poller::start()?;
        }
        Poll::Pending
    }

    /// Wakes them all, to try again.
    pub(super) fn release(self) {
        self.release_all(self.enter());
    }
}

/// Unlocks, and has the poll thread look at the table soon. The caller must not hold the service.
pub(super) fn wake_poller(mut table: Guard<'_, Table>) {
    let is_polling = table.all_listed() != table::Slots::NONE;
    if !is_polling {
        drop(table);
        return poller::unpark();
    }
    if table.wake_socket.is_some() && !table.is_wake_sent {
        table.is_wake_sent = true;
        drop(table);
        wake_socket::send_wake();
    }
}

/// Those who need a port or a socket that the poll thread is about to free.
pub(super) struct Closings;

impl Queue for Closings {
    const WAIT: Wait = Wait::Socket;
    type Guard<'a> = Guard<'static, Table>;

    fn enter(&self) -> Self::Guard<'_> {
        table::lock()
    }

    fn list<'g>(table: &'g mut Self::Guard<'_>) -> &'g mut WaitList {
        &mut table.closings
    }
}

impl Closings {
    /// Waits until every socket that has been dropped is closed.
    pub(super) fn wait() -> impl Future<Output = ()> {
        Waiter::new(&Self).until(|table| (!table.is_closing()).then_some(()))
    }

    pub(super) fn release() {
        Self.release_all(Self.enter());
    }
}

pub(super) fn release_everyone() {
    for slot in Slot::all() {
        for direction in Direction::BOTH {
            Line(slot, direction).release();
        }
    }
    Closings::release();
}
