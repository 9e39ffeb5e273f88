//! The ends of a channel: plain ones, and counted ones that close it when the last is dropped.

use core::fmt;

use super::{Channel, Sending, Vacancy};
use crate::time::Duration;
use crate::wait::sharing::{AnyThread, Sharing};
use crate::{Rejected, Result};

macro_rules! forward {
    ({$(fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*}) => {$(
        #[doc = concat!("As [`Channel::", stringify!($method), "`].")]
        #[inline]
        #[track_caller]
        pub fn $method(&self, $($argument: $type),*) -> $output {
            self.0.$method($($argument),*)
        }
    )*};
}

macro_rules! ends {
    (
        $(#[$plain_doc:meta])* $plain:ident,
        $(#[$counted_doc:meta])* $counted:ident counted in $count:ident $methods:tt
    ) => {
        ends!($(#[$plain_doc])* $plain $methods);
        ends!($(#[$counted_doc])* $counted $methods);

        impl<'a, T, const N: usize, S: Sharing> $plain<'a, T, N, S> {
            pub(super) const fn new(channel: &'a Channel<T, N, S>) -> Self {
                Self(channel)
            }
        }

        impl<T, const N: usize, S: Sharing> Clone for $plain<'_, T, N, S> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, const N: usize, S: Sharing> Copy for $plain<'_, T, N, S> {}

        impl<'a, T, const N: usize, S: Sharing> $counted<'a, T, N, S> {
            pub(super) fn new(channel: &'a Channel<T, N, S>) -> Self {
                let mut state = channel.state();
                state.$count = state.$count.saturating_add(1);
                Self(channel)
            }
        }

        impl<T, const N: usize, S: Sharing> Clone for $counted<'_, T, N, S> {
            fn clone(&self) -> Self {
                Self::new(self.0)
            }
        }

        impl<T, const N: usize, S: Sharing> Drop for $counted<'_, T, N, S> {
            fn drop(&mut self) {
                let mut state = self.0.state();
                state.$count -= 1;
                if state.$count == 0 {
                    self.0.close_with(state);
                }
            }
        }
    };
    (
        $(#[$doc:meta])* $end:ident {
            on any: $methods:tt
            on threads: $blocking:tt
        }
    ) => {
        $(#[$doc])*
        pub struct $end<'a, T, const N: usize, S: Sharing = AnyThread>(&'a Channel<T, N, S>);

        impl<'a, T, const N: usize, S: Sharing> $end<'a, T, N, S> {
            forward!($methods);
        }

        impl<T, const N: usize> $end<'_, T, N> {
            forward!($blocking);
        }

        impl<T, const N: usize, S: Sharing> fmt::Debug for $end<'_, T, N, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($end)).field(self.0).finish()
            }
        }
    };
}

ends! {
    /// Sends to a [`Channel`]. Dropping it leaves the channel open. See [`Channel::sender`].
    SendOnly,
    /// Sends to a [`Channel`], which closes when the last of these is dropped. See
    /// [`Channel::closing_sender`].
    Sender counted in senders {
        on any: {
            fn send(item: T) -> Sending<'a, T, N, S>;
            fn reserve() -> impl Future<Output = Result<Vacancy<'a, T, N, S>>> + use<'a, T, N, S>;
            fn try_send(item: T) -> Result<(), Rejected<T>>;
            fn force_send(item: T) -> Result<Option<T>, Rejected<T>>;
            fn is_closed() -> bool;
        }
        on threads: {
            fn blocking_send(item: T) -> Result<(), Rejected<T>>;
            fn blocking_send_timeout(item: T, timeout: Duration) -> Result<(), Rejected<T>>;
        }
    }
}

ends! {
    /// Receives from a [`Channel`]. Dropping it leaves the channel open. See
    /// [`Channel::receiver`].
    RecvOnly,
    /// Receives from a [`Channel`], which closes when the last of these is dropped. See
    /// [`Channel::closing_receiver`].
    Receiver counted in receivers {
        on any: {
            fn recv() -> impl Future<Output = Result<T>> + use<'a, T, N, S>;
            fn try_recv() -> Result<T>;
            fn is_closed() -> bool;
        }
        on threads: {
            fn blocking_recv() -> Result<T>;
            fn blocking_recv_timeout(timeout: Duration) -> Result<T>;
        }
    }
}
