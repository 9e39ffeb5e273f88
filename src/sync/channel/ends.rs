//! The ends of a channel: plain ones, and counted ones that close it when the last is dropped.

use core::fmt;

use super::{Channel, Sending, Vacancy};
use crate::time::Duration;
use crate::{Rejected, Result};

macro_rules! ends {
    (
        $(#[$plain_doc:meta])* $plain:ident,
        $(#[$counted_doc:meta])* $counted:ident counted in $count:ident $methods:tt
    ) => {
        ends!($(#[$plain_doc])* $plain $methods);
        ends!($(#[$counted_doc])* $counted $methods);

        impl<'a, T, const N: usize> $plain<'a, T, N> {
            pub(super) const fn new(channel: &'a Channel<T, N>) -> Self {
                Self(channel)
            }
        }

        impl<T, const N: usize> Clone for $plain<'_, T, N> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, const N: usize> Copy for $plain<'_, T, N> {}

        impl<'a, T, const N: usize> $counted<'a, T, N> {
            pub(super) fn new(channel: &'a Channel<T, N>) -> Self {
                let mut state = channel.state();
                state.$count = state.$count.saturating_add(1);
                Self(channel)
            }
        }

        impl<T, const N: usize> Clone for $counted<'_, T, N> {
            fn clone(&self) -> Self {
                Self::new(self.0)
            }
        }

        impl<T, const N: usize> Drop for $counted<'_, T, N> {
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
            $(fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*
        }
    ) => {
        $(#[$doc])*
        pub struct $end<'a, T, const N: usize>(&'a Channel<T, N>);

        impl<'a, T, const N: usize> $end<'a, T, N> {
            $(
                #[doc = concat!("As [`Channel::", stringify!($method), "`].")]
                #[inline]
                #[track_caller]
                pub fn $method(&self, $($argument: $type),*) -> $output {
                    self.0.$method($($argument),*)
                }
            )*
        }

        impl<T, const N: usize> fmt::Debug for $end<'_, T, N> {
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
        fn send(item: T) -> Sending<'a, T, N>;
        fn reserve() -> impl Future<Output = Result<Vacancy<'a, T, N>>> + use<'a, T, N>;
        fn blocking_send(item: T) -> Result<(), Rejected<T>>;
        fn blocking_send_timeout(item: T, timeout: Duration) -> Result<(), Rejected<T>>;
        fn try_send(item: T) -> Result<(), Rejected<T>>;
        fn force_send(item: T) -> Result<Option<T>, Rejected<T>>;
        fn is_closed() -> bool;
    }
}

ends! {
    /// Receives from a [`Channel`]. Dropping it leaves the channel open. See
    /// [`Channel::receiver`].
    RecvOnly,
    /// Receives from a [`Channel`], which closes when the last of these is dropped. See
    /// [`Channel::closing_receiver`].
    Receiver counted in receivers {
        fn recv() -> impl Future<Output = Result<T>> + use<'a, T, N>;
        fn blocking_recv() -> Result<T>;
        fn blocking_recv_timeout(timeout: Duration) -> Result<T>;
        fn try_recv() -> Result<T>;
        fn is_closed() -> bool;
    }
}
