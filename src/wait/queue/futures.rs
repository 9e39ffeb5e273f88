//! Waiters as futures.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::{Queue, Waiter};

impl<'q, Q: Queue> Waiter<'q, Q> {
    /// Waits for a unit of the supply, which `take` takes.
    #[inline]
    pub(crate) fn turn<T>(
        self,
        mut take: impl FnMut(&mut Q::Guard<'q>) -> T,
    ) -> impl Future<Output = T> {
        self.drive(move |waiter, context| {
            let mut guard = ready!(waiter.poll_turn(context.waker()));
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
}

pin_project! {
    struct Driven<'q, Q: Queue, P> {
        #[pin]
        waiter: Waiter<'q, Q>,
        poll: P,
    }
}

impl<'q, Q: Queue, P, T> Future for Driven<'q, Q, P>
where
    P: FnMut(Pin<&mut Waiter<'q, Q>>, &mut Context<'_>) -> Poll<T>,
{
    type Output = T;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let this = self.project();
        (this.poll)(this.waiter, context)
    }
}
