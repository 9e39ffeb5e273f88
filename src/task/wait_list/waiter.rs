//! One place in a queue.

use core::marker::PhantomPinned;
use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use super::links::{Node, Status};
use super::{Queue, WaitList, refresh_waker};
use crate::primitives::Ordering::Acquire;
use crate::primitives::fence;
use crate::task::budget::{self, Place};

/// A place in `Q`, from the first poll that has to wait. Dropping it passes on what it was owed.
///
/// It is pinned while listed. If it is leaked instead of dropped, so is its memory, so the list
/// never dangles.
pub(crate) struct Waiter<'q, Q: Queue> {
    queue: &'q Q,
    node: Node,
    _pinned: PhantomPinned,
}

// SAFETY: the node is guarded by the queue's lock, whichever thread takes it.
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
        if let Status::RELEASING | Status::RELEASED = this.node.status() {
            this.depart(guard);
            return Poll::Ready(None);
        }
        this.take_turn(guard, context.waker()).map(Some)
    }

    #[inline(always)]
    fn take_turn(self: Pin<&Self>, mut guard: Q::Guard<'q>, waker: &Waker) -> Poll<Q::Guard<'q>> {
        match self.node.status() {
            Status::OUT if Q::is_open_to_newcomers(&mut guard) => match budget::try_spend() {
                true => Poll::Ready(guard),
                false => self.take_turn_over_budget(guard, waker),
            },
            Status::OUT => self.line_up(guard, waker),
            Status::CHOSEN if Q::supply(&guard) > 0 => {
                Q::list(&mut guard).promised -= 1;
                self.node.set_status(Status::OUT);
                Poll::Ready(guard)
            }
            _ => self.take_turn_again(guard, waker),
        }
    }

    #[cold]
    fn take_turn_over_budget(
        self: Pin<&Self>,
        guard: Q::Guard<'q>,
        waker: &Waker,
    ) -> Poll<Q::Guard<'q>> {
        drop(guard);
        ready!(budget::poll_overdraw(Place::of(&*self), waker));
        let mut guard = self.queue.enter();
        match Q::is_open_to_newcomers(&mut guard) {
            true => Poll::Ready(guard),
            false => self.line_up(guard, waker),
        }
    }

    #[cold]
    fn take_turn_again(self: Pin<&Self>, guard: Q::Guard<'q>, waker: &Waker) -> Poll<Q::Guard<'q>> {
        if let Status::RELEASING | Status::RELEASED = self.node.status() {
            self.depart(guard);
            return self.take_turn(self.queue.enter(), waker);
        }
        self.keep_waiting(guard, waker)
    }

    /// Whether a unit has been granted, which is then the caller's. It takes no lock.
    #[inline]
    pub(crate) fn accept_grant(self: Pin<&Self>) -> bool {
        let is_granted = self.node.status() == Status::GRANTED;
        if is_granted {
            // Pairs with the grant, which was the queue's last use of the node.
            fence(Acquire);
            self.node.set_status(Status::OUT);
        }
        is_granted
    }

    /// Ready once `take` has taken a unit, a unit has been granted, or all have been released.
    #[inline]
    pub(crate) fn poll_grant(
        self: Pin<&mut Self>,
        waker: &Waker,
        take: impl FnOnce(&mut Q::Guard<'q>) -> bool,
    ) -> Poll<()> {
        let this = self.into_ref();
        if !this.is_new() {
            return match this.accept_grant() {
                true => Poll::Ready(()),
                false => this.poll_grant_again(waker),
            };
        }
        let mut guard = this.queue.enter();
        if take(&mut guard) {
            return Poll::Ready(());
        }
        this.line_up(guard, waker)
    }

    #[cold]
    fn poll_grant_again(self: Pin<&Self>, waker: &Waker) -> Poll<()> {
        let guard = self.queue.enter();
        if self.node.status() == Status::WAITING {
            return self.keep_waiting(guard, waker);
        }
        self.depart(guard);
        Poll::Ready(())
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
        let Some(value) = check(&mut guard) else {
            return this.keep_waiting(guard, context.waker());
        };
        this.depart(guard);
        Poll::Ready(value)
    }

    /// Puts a node that is out at the back of the line, and unlocks.
    #[inline]
    fn line_up<T>(self: Pin<&Self>, mut guard: Q::Guard<'q>, waker: &Waker) -> Poll<T> {
        // A node that is out has no waker, and the compiler cannot know that.
        core::mem::forget(self.node.waker.replace(Some(waker.clone())));
        // SAFETY: the node is pinned and in no list, and `drop` takes it out.
        unsafe { Q::list(&mut guard).waiting.push_back(&self.node) };
        self.node.set_status(Status::WAITING);
        Poll::Pending
    }

    /// Makes sure that the node is waiting, with the latest waker, and unlocks.
    fn keep_waiting<T>(self: Pin<&Self>, mut guard: Q::Guard<'q>, waker: &Waker) -> Poll<T> {
        let replaced = refresh_waker(&self.node.waker, waker);
        let (list, status) = (Q::list(&mut guard), self.node.status());
        if status != Status::WAITING {
            self.unlink(list);
            match status {
                // What it was promised has been taken away, so it is still first in line.
                // SAFETY: the node is pinned and in no list, and `drop` takes it out.
                Status::CHOSEN => unsafe { list.waiting.push_front(&self.node) },
                // SAFETY: as above.
                _ => unsafe { list.waiting.push_back(&self.node) },
            }
            self.node.set_status(Status::WAITING);
        }
        drop(guard);
        drop(replaced);
        Poll::Pending
    }

    /// The caller must then change the status.
    fn unlink(&self, list: &mut WaitList) {
        match self.node.status() {
            // SAFETY: the status says which list of this queue the node is in.
            Status::WAITING => unsafe { list.waiting.remove(&self.node) },
            // SAFETY: as above.
            Status::RELEASING => unsafe { list.releasing.remove(&self.node) },
            Status::CHOSEN => list.promised -= 1,
            _ => {}
        }
    }

    /// Leaves the queue. The caller drops the waker once it has unlocked.
    #[must_use]
    fn leave(&self, guard: &mut Q::Guard<'q>) -> Option<Waker> {
        self.unlink(Q::list(guard));
        self.node.set_status(Status::OUT);
        self.node.waker.take()
    }

    /// Leaves the queue, and unlocks.
    fn depart(&self, mut guard: Q::Guard<'q>) {
        let waker = self.leave(&mut guard);
        drop(guard);
        drop(waker);
    }

    #[cold]
    #[inline(never)]
    fn abandon(&self) {
        let mut guard = self.queue.enter();
        let was_granted = self.node.status() == Status::GRANTED;
        let waker = self.leave(&mut guard);
        Q::choose_next(guard);
        if was_granted {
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
