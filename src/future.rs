//! Waiting for several futures at once, with `embassy-futures`.
//!
//! `select` drops the futures that lose, so their rules of cancellation apply. The functions take
//! whatever can be awaited, such as the handle of a thread.

pub use embassy_futures::join::*;
pub use embassy_futures::select::*;
use embassy_futures::{join as joins, select as selects};

macro_rules! taking_into_future {
    ($what:literal, $module:ident: $($name:ident -> $output:ident($($argument:ident: $type:ident),+);)*) => {$(
        #[doc = $what]
        ///
        /// # Cancellation
        ///
        /// Dropping the future drops all of them.
        #[inline]
        pub fn $name<$($type: IntoFuture),+>($($argument: $type),+) -> $output<$($type::IntoFuture),+> {
            $module::$name($($argument.into_future()),+)
        }
    )*};
}

taking_into_future! {
    "Waits for all of them, and gives their results.", joins:
    join -> Join(a: A, b: B);
    join3 -> Join3(a: A, b: B, c: C);
    join4 -> Join4(a: A, b: B, c: C, d: D);
    join5 -> Join5(a: A, b: B, c: C, d: D, e: E);
}

taking_into_future! {
    "Waits for one of them. If several are ready, the first argument among those wins.", selects:
    select -> Select(a: A, b: B);
    select3 -> Select3(a: A, b: B, c: C);
    select4 -> Select4(a: A, b: B, c: C, d: D);
    select5 -> Select5(a: A, b: B, c: C, d: D, e: E);
    select6 -> Select6(a: A, b: B, c: C, d: D, e: E, f: F);
}

/// Waits for all of them, and gives their results.
///
/// # Cancellation
///
/// Dropping the future drops all of them.
#[inline]
pub fn join_array<F: IntoFuture, const N: usize>(futures: [F; N]) -> JoinArray<F::IntoFuture, N> {
    joins::join_array(futures.map(F::into_future))
}

/// Waits for one of them, and gives its result and its index.
///
/// # Cancellation
///
/// Dropping the future drops all of them.
#[inline]
pub fn select_array<F: IntoFuture, const N: usize>(
    futures: [F; N],
) -> SelectArray<F::IntoFuture, N> {
    selects::select_array(futures.map(F::into_future))
}
