//! The usual queue: a lock around some state and one line of waiters.

use core::ops::{Deref, DerefMut};

use super::{Queue, WaitList};
use crate::base::primitives::const_fn;
use crate::horizon::probes::Wait;
use crate::wait::lock::{Guard, Lock};

/// The state that a [`Monitor`] guards.
pub(crate) trait WaitState: Sized {
    /// As [`Queue::WAIT`].
    const WAIT: Wait;

    /// As [`Queue::supply`].
    fn supply(&self) -> usize {
        0
    }

    /// As [`Queue::take_back`].
    fn take_back(_: &Monitor<Self>) {}
}

pub(crate) struct Monitor<S>(Lock<WithWaiters<S>>);

pub(crate) struct WithWaiters<S> {
    pub(crate) state: S,
    pub(crate) waiters: WaitList,
}

pub(crate) type Entered<'a, S> = Guard<'a, WithWaiters<S>>;

impl<S> Monitor<S> {
    const_fn! {
        pub(crate) const fn new(state: S) -> Self {
            let waiters = WaitList::new();
            Self(Lock::new(WithWaiters { state, waiters }))
        }
    }
}

impl<S> Deref for WithWaiters<S> {
    type Target = S;

    #[inline]
    fn deref(&self) -> &S {
        &self.state
    }
}

impl<S> DerefMut for WithWaiters<S> {
    #[inline]
    fn deref_mut(&mut self) -> &mut S {
        &mut self.state
    }
}

impl<S: WaitState> Queue for Monitor<S> {
    const WAIT: Wait = S::WAIT;
    type Guard<'a>
        = Entered<'a, S>
    where
        S: 'a;

    #[inline]
    fn enter(&self) -> Entered<'_, S> {
        self.0.lock()
    }

    #[inline]
    fn list<'g>(entered: &'g mut Entered<'_, S>) -> &'g mut WaitList {
        &mut entered.waiters
    }

    #[inline]
    fn supply(entered: &Entered<'_, S>) -> usize {
        entered.state.supply()
    }

    fn take_back(&self) {
        S::take_back(self);
    }
}
