//! One place in a queue.

use core::marker::PhantomPinned;
use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use super::Queue;
use super::list::Standing;
use super::node::{Node, Status, Wakeup};
use crate::horizon::probes::pending_on;
use crate::wait::budget::{self, Place};
use crate::wait::tasks::{Task, TaskId};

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

/// Why a wait is over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    /// It has accepted an offer.
    Served,
    /// It may take a unit, as a newcomer.
    Open,
}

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
    #[inline(never)]
    pub(crate) fn poll_turn(self: Pin<&mut Self>, waker: &Waker) -> Poll<Q::Guard<'q>> {
        let this = self.into_ref();
        this.leave_if_released();
        let turn = this.ask(waker, Q::has_supply, Q::is_open_to_newcomers);
        turn.map(|(guard, _)| guard)
    }

    /// The usual cases of [`poll_turn`](Self::poll_turn), in few instructions, and `None` for the rest.
    ///
    /// It gives the lock only if the queue `is_stocked`. The queue must never release its waiters.
    #[inline(always)]
    pub(crate) fn try_turn(
        self: Pin<&mut Self>,
        waker: &Waker,
        is_stocked: impl FnOnce(&Q::Guard<'q>) -> bool,
    ) -> Option<Poll<Q::Guard<'q>>> {
        let (this, queue) = (self.as_ref(), self.queue);
        let mut guard = queue.enter();
        if !is_stocked(&guard) {
            let may_wait = !Q::has_supply(&guard) && this.is_new();
            return (may_wait && this.line_up(&mut guard, waker)).then(|| pending(queue));
        }
        let is_turn = match Q::list(&mut guard).is_empty() {
            true => budget::try_spend(),
            false => this.accept(&mut guard, this.node.status()),
        };
        is_turn.then_some(Poll::Ready(guard))
    }

    /// As [`poll_turn`](Self::poll_turn), but gives `None` after a release.
    pub(crate) fn poll_turn_or_release(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Q::Guard<'q>>> {
        let this = self.into_ref();
        if this.leave_if_released() {
            return Poll::Ready(None);
        }
        let turn = this.ask(context.waker(), Q::has_supply, Q::is_open_to_newcomers);
        turn.map(|(guard, _)| Some(guard))
    }

    /// Ready once a unit has been granted, or all have been released. A newcomer that finds the queue
    /// `is_open` calls `take` instead, under the same lock.
    #[inline(always)]
    pub(crate) fn poll_grant(
        self: Pin<&mut Self>,
        waker: &Waker,
        is_open: impl Fn(&mut Q::Guard<'q>) -> bool,
        take: impl FnOnce(&mut Q::Guard<'q>),
    ) -> Poll<()> {
        let (this, queue) = (self.as_ref(), self.queue);
        let mut guard = queue.enter();
        let status = this.node.status();
        if status != Status::OUT {
            if this.accept(&mut guard, status) {
                return Poll::Ready(());
            }
        } else if !is_open(&mut guard) {
            if this.line_up(&mut guard, waker) {
                return pending(queue);
            }
        } else if budget::try_spend() {
            take(&mut guard);
            return Poll::Ready(());
        }
        drop(guard);
        this.poll_grant_slowly(waker, is_open, take)
    }

    #[cold]
    #[inline(never)]
    fn poll_grant_slowly(
        self: Pin<&Self>,
        waker: &Waker,
        is_open: impl Fn(&mut Q::Guard<'q>) -> bool,
        take: impl FnOnce(&mut Q::Guard<'q>),
    ) -> Poll<()> {
        if !self.leave_if_released()
            && let (mut guard, Turn::Open) = ready!(self.ask(waker, |_| true, is_open))
        {
            take(&mut guard);
        }
        Poll::Ready(())
    }

    /// Ready once `check` gives a value. The queue must make no offers.
    pub(crate) fn poll_until<T>(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        check: impl FnOnce(&mut Q::Guard<'q>) -> Option<T>,
    ) -> Poll<T> {
        let this = self.into_ref();
        if this.is_new() {
            ready!(budget::poll_spend(Place::of(&*this), context.waker()));
        }
        let wakeup = Wakeup::of(context.waker());
        let mut guard = this.queue.enter();
        if let Some(value) = check(&mut guard) {
            this.depart(guard);
            return Poll::Ready(value);
        }
        let is_released = this.node.status().is_released();
        let _stale_wakeup = is_released.then(|| this.leave(&mut guard));
        this.wait(guard, wakeup)
    }

    /// Leaves with the unit on offer, if a [shortcut](super::list) applies. Says whether it did.
    #[inline(always)]
    fn accept(&self, guard: &mut Q::Guard<'q>, status: Status) -> bool {
        if status == Status::SOLE_OFFERED {
            Q::list(guard).accept_alone(&self.node);
        } else if Q::NOTES_OFFERS && status.is_noted() {
            // SAFETY: the node is in this queue.
            unsafe { Q::list(guard).accept_noted(&self.node) };
        } else {
            return false;
        }
        true
    }

    /// Has a node that is out wait, if a shortcut applies. Says whether it did.
    #[inline(always)]
    fn line_up(self: Pin<&Self>, guard: &mut Q::Guard<'q>, waker: &Waker) -> bool {
        let (Some(task), list) = (TaskId::polled_with(waker), Q::list(guard)) else {
            return false;
        };
        // SAFETY: the node is pinned and out, and `drop` takes it out again.
        unsafe {
            if list.is_empty() {
                list.line_up_alone(&self.node, task);
                return true;
            }
            Q::NOTES_OFFERS && list.line_up_behind(&self.node, task)
        }
    }

    /// Gives the lock if the node can accept an offer, or has none and finds the queue open.
    /// Otherwise it waits.
    #[inline]
    fn ask(
        self: Pin<&Self>,
        waker: &Waker,
        can_accept: impl Fn(&Q::Guard<'q>) -> bool,
        is_open: impl Fn(&mut Q::Guard<'q>) -> bool,
    ) -> Poll<(Q::Guard<'q>, Turn)> {
        let mut guard = self.queue.enter();
        // One that has to wait anyway must get its place in line, whatever its budget.
        if self.is_new() && is_open(&mut guard) && !budget::try_spend() {
            drop(guard);
            ready!(budget::poll_overdraw(Place::of(&*self), waker));
            guard = self.queue.enter();
        }
        let can_accept = can_accept(&guard);
        let (list, held) = Q::lists(&mut guard);
        // SAFETY: the node is pinned, and `drop` takes it out.
        match unsafe { list.poll(&self.node, waker, can_accept, held) } {
            Standing::Served => return Poll::Ready((guard, Turn::Served)),
            Standing::Waiting => return pending(self.queue),
            Standing::Stale => {}
            Standing::Newcomer => {
                let is_open = is_open(&mut guard);
                let (list, held) = Q::lists(&mut guard);
                if is_open || list.take_lapsed(can_accept, held) {
                    // It has neither an offer nor a wakeup.
                    let _ = self.leave(&mut guard);
                    return Poll::Ready((guard, if is_open { Turn::Open } else { Turn::Served }));
                }
            }
        }
        let wakeup = match TaskId::polled_with(waker) {
            Some(task) => Wakeup::Task(task),
            None => {
                drop(guard);
                let wakeup = Wakeup::Other(waker.clone());
                guard = self.queue.enter();
                if is_open(&mut guard) {
                    drop(guard);
                    wakeup.wake();
                    return Poll::Pending;
                }
                wakeup
            }
        };
        self.wait(guard, wakeup)
    }

    /// Has the node wait, and unlocks.
    #[inline]
    fn wait<T>(self: Pin<&Self>, mut guard: Q::Guard<'q>, wakeup: Wakeup) -> Poll<T> {
        let (list, held) = Q::lists(&mut guard);
        // SAFETY: the node is pinned, and `drop` takes it out.
        let waited = unsafe { list.wait(&self.node, wakeup, held) };
        drop(guard);
        waited.conclude();
        pending(self.queue)
    }

    /// Says whether it held an offer. The caller drops the wakeup once it has unlocked.
    #[must_use]
    fn leave(&self, guard: &mut Q::Guard<'q>) -> (bool, Option<Wakeup>) {
        let (list, held) = Q::lists(guard);
        // SAFETY: the node is out, or pinned in this queue.
        unsafe { list.leave(&self.node, held) }
    }

    /// Leaves the queue, where it holds no offer, and unlocks.
    fn depart(&self, mut guard: Q::Guard<'q>) {
        let (_, wakeup) = self.leave(&mut guard);
        drop(guard);
        drop(wakeup);
    }

    /// Only the waiter ends a release, so it can look without the lock.
    fn leave_if_released(&self) -> bool {
        let is_released = self.node.status().is_released();
        if is_released {
            self.depart(self.queue.enter());
        }
        is_released
    }

    #[cold]
    #[inline(never)]
    fn abandon(&self) {
        let mut guard = self.queue.enter();
        let (held_offer, wakeup) = self.leave(&mut guard);
        Q::choose_among_several(guard);
        if held_offer {
            self.queue.take_back();
        }
        drop(wakeup);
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

#[inline(always)]
fn pending<Q: Queue, T>(queue: &Q) -> Poll<T> {
    pending_on!(Q::WAIT, queue);
    Poll::Pending
}
