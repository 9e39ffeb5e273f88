//! The counted ends of a channel, through which each side learns that the other is gone.

use core::fmt;

use super::{Channel, Sending, Vacancy};
use crate::time::Duration;
use crate::{Rejected, Result};

macro_rules! end {
    (
        $(#[$attribute:meta])* $end:ident counted in $count:ident {
            $(fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*
        }
    ) => {
        $(#[$attribute])*
        pub struct $end<'a, T, const N: usize>(&'a Channel<T, N>);

        impl<'a, T, const N: usize> $end<'a, T, N> {
            pub(super) fn new(channel: &'a Channel<T, N>) -> Self {
                let mut books = channel.books();
                books.$count = books.$count.saturating_add(1);
                Self(channel)
            }

            $(
                #[doc = concat!("As [`Channel::", stringify!($method), "`].")]
                #[inline]
                #[track_caller]
                pub fn $method(&self, $($argument: $type),*) -> $output {
                    self.0.$method($($argument),*)
                }
            )*
        }

        impl<T, const N: usize> Clone for $end<'_, T, N> {
            fn clone(&self) -> Self {
                Self::new(self.0)
            }
        }

        impl<T, const N: usize> Drop for $end<'_, T, N> {
            fn drop(&mut self) {
                let mut books = self.0.books();
                books.$count -= 1;
                if books.$count == 0 {
                    self.0.close_with(books);
                }
            }
        }

        impl<T, const N: usize> fmt::Debug for $end<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($end)).field(self.0).finish()
            }
        }
    };
}

end! {
    /// Sends to a [`Channel`], which closes when its last sender is dropped.
    Sender counted in senders {
        fn send(item: T) -> Sending<'_, T, N>;
        fn reserve() -> impl Future<Output = Result<Vacancy<'_, T, N>>>;
        fn blocking_send(item: T) -> Result<(), Rejected<T>>;
        fn blocking_send_timeout(item: T, timeout: Duration) -> Result<(), Rejected<T>>;
        fn try_send(item: T) -> Result<(), Rejected<T>>;
        fn force_send(item: T) -> Result<Option<T>, Rejected<T>>;
        fn is_closed() -> bool;
    }
}

end! {
    /// Receives from a [`Channel`], which closes when its last receiver is dropped.
    Receiver counted in receivers {
        fn recv() -> impl Future<Output = Result<T>>;
        fn blocking_recv() -> Result<T>;
        fn blocking_recv_timeout(timeout: Duration) -> Result<T>;
        fn try_recv() -> Result<T>;
        fn is_closed() -> bool;
    }
}
