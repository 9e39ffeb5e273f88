//! One place in a queue.

use core::marker::PhantomPinned;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::links::{Node, Status};
use super::{Queue, WaitList, refresh_waker};
use crate::primitives::Cell;

/// A place in `Q`, from the first poll that has to wait. Dropping it passes on what it was owed.
///
/// It is pinned while listed. If it is leaked instead of dropped, so is its memory, so the list
/// never dangles.
pub(crate) struct Waiter<'q, Q: Queue> {
    queue: &'q Q,
    node: Node,
    /// Whether the queue may know the node. If not, dropping needs no lock.
    known: Cell<bool>,
    _pinned: PhantomPinned,
}

// SAFETY: the node is guarded by the queue's lock, whichever thread takes it.
unsafe impl<Q: Queue + Sync> Send for Waiter<'_, Q> {}
// SAFETY: a shared reference allows nothing.
unsafe impl<Q: Queue + Sync> Sync for Waiter<'_, Q> {}

impl<'q, Q: Queue> Waiter<'q, Q> {
    #[inline]
    pub(crate) fn new(queue: &'q Q) -> Self {
        Self {
            queue,
            node: Node::new(),
            known: Cell::new(false),
            _pinned: PhantomPinned,
        }
    }

    /// Waits for a unit of the supply, which `take` takes.
    #[inline]
    pub(crate) fn turn<T>(
        self,
        mut take: impl FnMut(&mut Q::Guard<'q>) -> T,
    ) -> impl Future<Output = T> {
        self.drive(move |waiter, context| {
            let mut guard = ready!(waiter.poll_turn(context));
            Poll::Ready(take(&mut guard))
        })
    }

    /// Waits until `check` gives a value. It is asked again at each poll and each release.
    pub(crate) fn until<T>(
        self,
        mut check: impl FnMut(&mut Q::Guard<'q>) -> Option<T>,
    ) -> impl Future<Output = T> {
        self.drive(move |waiter, context| waiter.poll_until(context, &mut check))
    }

    /// The future whose polls are calls of `poll`.
    #[inline]
    pub(crate) fn drive<T>(
        self,
        poll: impl FnMut(Pin<&mut Self>, &mut Context<'_>) -> Poll<T>,
    ) -> impl Future<Output = T> {
        Driven { waiter: self, poll }
    }

    #[inline]
    pub(crate) fn queue(&self) -> &'q Q {
        self.queue
    }

    /// Whether it has no place in the queue, and is owed nothing.
    #[inline]
    pub(crate) fn is_new(&self) -> bool {
        !self.known.get()
    }

    /// Gives the lock when the caller may take one unit of the supply. A release only has the
    /// caller line up again.
    #[inline]
    pub(crate) fn poll_turn(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Q::Guard<'q>> {
        let this = self.into_ref();
        this.take_turn(this.queue.enter(), context)
    }

    /// As [`poll_turn`](Self::poll_turn), but gives `None` after a release.
    #[inline]
    pub(crate) fn poll_turn_or_release(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Q::Guard<'q>>> {
        let this = self.into_ref();
        let mut guard = this.queue.enter();
        if let Status::Releasing | Status::Released = this.node.status.get() {
            this.leave(Q::list(&mut guard));
            return Poll::Ready(None);
        }
        this.take_turn(guard, context).map(Some)
    }

    #[inline]
    fn take_turn(
        self: Pin<&Self>,
        mut guard: Q::Guard<'q>,
        context: &Context<'_>,
    ) -> Poll<Q::Guard<'q>> {
        let is_served = match self.node.status.get() {
            Status::Waiting => false,
            Status::Chosen => Q::supply(&guard) > 0,
            _ => Q::is_open_to_newcomers(&mut guard),
        };
        if !is_served {
            self.wait(guard, context);
            return Poll::Pending;
        }
        self.leave(Q::list(&mut guard));
        Poll::Ready(guard)
    }

    pub(crate) fn poll_until<T>(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        check: impl FnOnce(&mut Q::Guard<'q>) -> Option<T>,
    ) -> Poll<T> {
        let this = self.into_ref();
        let mut guard = this.queue.enter();
        match check(&mut guard) {
            Some(value) => {
                this.leave(Q::list(&mut guard));
                Poll::Ready(value)
            }
            None => {
                this.wait(guard, context);
                Poll::Pending
            }
        }
    }

    /// Makes sure that the node is waiting, with the latest waker, and unlocks.
    fn wait(self: Pin<&Self>, mut guard: Q::Guard<'q>, context: &Context<'_>) {
        let replaced = refresh_waker(&self.node.waker, context.waker());
        let (list, status) = (Q::list(&mut guard), self.node.status.get());
        if status != Status::Waiting {
            self.leave(list);
            match status {
                // What it was promised has been taken away, so it is still first in line.
                // SAFETY: the node is pinned and in no list, and `drop` takes it out.
                Status::Chosen => unsafe { list.waiting.push_front(&self.node) },
                // SAFETY: as above.
                _ => unsafe { list.waiting.push_back(&self.node) },
            }
            self.node.status.set(Status::Waiting);
            self.known.set(true);
        }
        drop(guard);
        drop(replaced);
    }

    #[inline]
    fn leave(&self, list: &mut WaitList) {
        match self.node.status.replace(Status::Out) {
            // SAFETY: the status says which list of this queue the node is in.
            Status::Waiting => unsafe { list.waiting.remove(&self.node) },
            // SAFETY: as above.
            Status::Releasing => unsafe { list.releasing.remove(&self.node) },
            Status::Chosen => list.promised -= 1,
            Status::Out | Status::Released => {}
        }
        self.known.set(false);
    }

    #[inline(never)]
    fn abandon(&self) {
        let mut guard = self.queue.enter();
        self.leave(Q::list(&mut guard));
        Q::choose_next(guard);
    }
}

impl<Q: Queue> Drop for Waiter<'_, Q> {
    #[inline]
    fn drop(&mut self) {
        if self.known.get() {
            self.abandon();
        }
    }
}

struct Driven<'q, Q: Queue, P> {
    waiter: Waiter<'q, Q>,
    poll: P,
}

impl<'q, Q: Queue, P, T> Future for Driven<'q, Q, P>
where
    P: FnMut(Pin<&mut Waiter<'q, Q>>, &mut Context<'_>) -> Poll<T>,
{
    type Output = T;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // SAFETY: the waiter is never moved out, and the closure is never treated as pinned.
        let Self { waiter, poll } = unsafe { self.get_unchecked_mut() };
        // SAFETY: as above.
        poll(unsafe { Pin::new_unchecked(waiter) }, context)
    }
}
