//! One place in a queue.

use core::marker::PhantomPinned;
use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use super::Queue;
use super::list::{Request, Standing};
use super::node::{Node, Status};
use crate::horizon::probes::pending_on;
use crate::wait::budget::{self, Place};

/// A place in `Q`, from the first poll that has to wait. Dropping it passes on what it was owed.
///
/// It is pinned while listed. If it is leaked instead of dropped, so is its memory, so the list
/// never dangles.
pub(crate) struct Waiter<'q, Q: Queue> {
    queue: &'q Q,
    node: Node,
    _pinned: PhantomPinned,
}

// SAFETY: the node is guarded by locks, whichever thread takes them.
unsafe impl<Q: Queue + Sync> Send for Waiter<'_, Q> {}
// SAFETY: a shared reference reaches only the status, which is atomic.
unsafe impl<Q: Queue + Sync> Sync for Waiter<'_, Q> {}

impl<'q, Q: Queue> Waiter<'q, Q> {
    #[inline]
    pub(crate) fn new(queue: &'q Q) -> Self {
        Self {
            queue,
            node: Node::new(),
            _pinned: PhantomPinned,
        }
    }

    #[inline]
    pub(crate) fn queue(&self) -> &'q Q {
        self.queue
    }

    /// Whether it has no place in the queue, and is owed nothing.
    #[inline]
    pub(crate) fn is_new(&self) -> bool {
        self.node.status() == Status::OUT
    }

    /// Gives the lock when the caller may take one unit of the supply. A release only has the
    /// caller line up again.
    #[inline(always)]
    pub(crate) fn poll_turn(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Q::Guard<'q>> {
        let this = self.into_ref();
        this.take_turn(this.queue.enter(), context.waker())
    }

    /// As [`poll_turn`](Self::poll_turn), but gives `None` after a release.
    pub(crate) fn poll_turn_or_release(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Q::Guard<'q>>> {
        let this = self.into_ref();
        let guard = this.queue.enter();
        if this.node.status().is_released() {
            this.depart(guard);
            return Poll::Ready(None);
        }
        this.take_turn(guard, context.waker()).map(Some)
    }

    #[inline(always)]
    fn take_turn(self: Pin<&Self>, mut guard: Q::Guard<'q>, waker: &Waker) -> Poll<Q::Guard<'q>> {
        match self.node.status() {
            Status::OUT if !Q::is_open_to_newcomers(&mut guard) => {
                let can_accept = Q::supply(&guard) > 0;
                self.line_up(guard, waker, can_accept)
            }
            Status::OUT if budget::try_spend() => Poll::Ready(guard),
            Status::OFFERED if Q::supply(&guard) > 0 => {
                Q::list(&mut guard).accept_alone(&self.node);
                Poll::Ready(guard)
            }
            _ => self.take_turn_slowly(guard, waker),
        }
    }

    #[cold]
    fn take_turn_slowly(
        self: Pin<&Self>,
        mut guard: Q::Guard<'q>,
        waker: &Waker,
    ) -> Poll<Q::Guard<'q>> {
        if self.is_new() {
            drop(guard);
            ready!(budget::poll_overdraw(Place::of(&*self), waker));
            guard = self.queue.enter();
        } else if self.node.status().is_released() {
            self.depart(guard);
            guard = self.queue.enter();
        }
        let can_accept = Q::supply(&guard) > 0;
        self.ask(guard, waker, can_accept, Q::is_open_to_newcomers)
    }

    /// Ready once `take` has taken a unit, a unit has been granted, or all have been released.
    #[inline(always)]
    pub(crate) fn poll_grant(
        self: Pin<&mut Self>,
        waker: &Waker,
        take: impl FnOnce(&mut Q::Guard<'q>) -> bool,
    ) -> Poll<()> {
        let this = self.into_ref();
        let mut guard = this.queue.enter();
        let status = this.node.status();
        if status == Status::OUT {
            return match take(&mut guard) {
                true => Poll::Ready(()),
                false => this.line_up(guard, waker, true).map(drop),
            };
        }
        match (status, Q::lists(&mut guard)) {
            (Status::OFFERED, (list, _)) => list.accept_alone(&this.node),
            // SAFETY: the node is in this queue.
            (Status::WATCHED, (list, Some(held))) => unsafe { list.accept(&this.node, held) },
            _ => return this.poll_grant_slowly(guard, waker, take),
        }
        Poll::Ready(())
    }

    #[cold]
    #[inline(never)]
    fn poll_grant_slowly(
        self: Pin<&Self>,
        guard: Q::Guard<'q>,
        waker: &Waker,
        take: impl FnOnce(&mut Q::Guard<'q>) -> bool,
    ) -> Poll<()> {
        if self.node.status().is_released() {
            self.depart(guard);
            return Poll::Ready(());
        }
        self.ask(guard, waker, true, take).map(drop)
    }

    /// Ready once `check` gives a value.
    pub(crate) fn poll_until<T>(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        check: impl FnOnce(&mut Q::Guard<'q>) -> Option<T>,
    ) -> Poll<T> {
        let this = self.into_ref();
        if this.is_new() {
            ready!(budget::poll_spend(Place::of(&*this), context.waker()));
        }
        let mut guard = this.queue.enter();
        if let Some(value) = check(&mut guard) {
            this.depart(guard);
            return Poll::Ready(value);
        }
        let is_released = this.node.status().is_released();
        let stale_waker = is_released.then(|| this.leave(&mut guard));
        drop(this.ask(guard, context.waker(), false, |_| false));
        drop(stale_waker);
        Poll::Pending
    }

    /// Gives the lock if the node can accept an offer, or has none and may `take` a unit. Otherwise
    /// it waits. It must not have been released.
    #[inline]
    fn ask(
        self: Pin<&Self>,
        mut guard: Q::Guard<'q>,
        waker: &Waker,
        can_accept: bool,
        take: impl FnOnce(&mut Q::Guard<'q>) -> bool,
    ) -> Poll<Q::Guard<'q>> {
        if !self.is_new() {
            let (list, held) = Q::lists(&mut guard);
            // SAFETY: the node is pinned and in the line, and `drop` takes it out.
            match unsafe { list.poll_again(&self.node, waker, can_accept, held) } {
                Standing::Served => return Poll::Ready(guard),
                Standing::Waiting(replaced) => {
                    drop(guard);
                    drop(replaced);
                    return self.pending();
                }
                Standing::PassedOver => {}
            }
        }
        if take(&mut guard) {
            // It has neither an offer nor a waker.
            let _ = self.leave(&mut guard);
            return Poll::Ready(guard);
        }
        self.wait(guard, waker, can_accept)
    }

    /// As [`wait`](Self::wait), for a node that is out.
    #[inline(always)]
    fn line_up(
        self: Pin<&Self>,
        mut guard: Q::Guard<'q>,
        waker: &Waker,
        can_accept: bool,
    ) -> Poll<Q::Guard<'q>> {
        let (list, held) = Q::lists(&mut guard);
        // While anybody waits, every offer is watched.
        let is_plain = !list.has_offers() || held.is_some() && list.has_waiters();
        if !is_plain {
            return self.wait(guard, waker, can_accept);
        }
        // SAFETY: the node is pinned and out, and `drop` takes it out again.
        unsafe { list.line_up(&self.node, waker) };
        self.pending()
    }

    /// Has a node that is out or passed over wait, unless it gets an offer that has lapsed.
    #[cold]
    fn wait(
        self: Pin<&Self>,
        mut guard: Q::Guard<'q>,
        waker: &Waker,
        can_accept: bool,
    ) -> Poll<Q::Guard<'q>> {
        let (list, held) = Q::lists(&mut guard);
        // SAFETY: the node is pinned, and `drop` takes it out.
        let request = unsafe { list.wait(&self.node, waker, can_accept, held) };
        let Request::Refused(holder) = request else {
            return Poll::Ready(guard);
        };
        drop(guard);
        if let Some(holder) = holder {
            holder.remind();
        }
        self.pending()
    }

    #[inline(always)]
    fn pending<T>(&self) -> Poll<T> {
        pending_on!(Q::WAIT, self.queue);
        Poll::Pending
    }

    /// Says whether it held an offer. The caller drops the waker once it has unlocked.
    #[must_use]
    fn leave(&self, guard: &mut Q::Guard<'q>) -> (bool, Option<Waker>) {
        let (list, held) = Q::lists(guard);
        // SAFETY: the node is out, or pinned in this queue.
        unsafe { list.leave(&self.node, held) }
    }

    /// Leaves the queue, where it holds no offer, and unlocks.
    fn depart(&self, mut guard: Q::Guard<'q>) {
        let (_, waker) = self.leave(&mut guard);
        drop(guard);
        drop(waker);
    }

    #[cold]
    #[inline(never)]
    fn abandon(&self) {
        let mut guard = self.queue.enter();
        let (held_offer, waker) = self.leave(&mut guard);
        Q::choose_next(guard);
        if held_offer {
            self.queue.take_back();
        }
        drop(waker);
    }
}

impl<Q: Queue> Drop for Waiter<'_, Q> {
    #[inline]
    fn drop(&mut self) {
        if !self.is_new() {
            self.abandon();
        }
    }
}
