//! Testing your own tasks, on a model of Horizon and on virtual time.
//!
//! ```
//! use leveret::time::{Duration, Instant, sleep};
//!
//! leveret::tests! {
//!     async fn an_hour_passes_at_once() {
//!         let start = Instant::now();
//!         sleep(Duration::from_secs(3600)).await;
//!         assert!(start.elapsed() >= Duration::from_secs(3600));
//!     }
//! }
//! ```
//!
//! `cargo test` runs such tests as desktop code, and `cargo leveret test` as a `.3dsx`. Each run
//! is a process of its own, so statics start afresh. `LEVERET_SEEDS=100` repeats each test under
//! 100 schedules, and a failure names the seed that repeats it.

mod card;
#[cfg_attr(target_os = "horizon", path = "harness/arm.rs")]
#[cfg_attr(not(target_os = "horizon"), path = "harness/native.rs")]
pub(crate) mod harness;
mod keyboard;
mod model;
mod network;
mod outcome;
mod peer;
mod program;
mod service;
mod sound;
mod system;

pub use card::{CardDelays, CardUse};
pub use keyboard::Prompt;
pub use model::{Counters, Fault, Model, Service, Switch};
pub use network::{Network, NetworkStatus};
pub use outcome::{require_own_process, skip};
pub use peer::{Behaviour, Peer, PeerState, PeerStatus};
pub use program::{Action, Exit, Life, Side, with_life_cycle};
pub use sound::Sound;

#[cfg(not(target_os = "horizon"))]
use crate::rt::entry::Entry;

/// Runs `entry` on the model, from a plain `#[test]`. It has any shape that
/// [`main!`](crate::main) takes.
///
/// The test binary is started again for each seed, so what the test does before this call is
/// repeated there. In a doctest, `entry` runs in the same process and ends it.
///
/// # Panics
///
/// If `entry` panics, returns an error or deadlocks. The message holds its output.
#[cfg(not(target_os = "horizon"))]
#[track_caller]
pub fn run<Shape>(entry: impl Entry<Shape> + Send + 'static) {
    harness::run_test(None, entry);
}

/// Declares tests that run both as desktop code and as a `.3dsx`. See the [`test`](mod@crate::test)
/// module.
///
/// Each has any shape that [`main!`](crate::main) takes, and may be marked `#[ignore]`,
/// `#[should_panic]` or `#[should_panic(expected = "text")]`. A deadlock counts as a panic.
/// rustfmt formats the tests if the macro is called with parentheses.
#[macro_export]
macro_rules! tests {
    ($(
        $(#[$($attribute:tt)*])*
        $($word:ident)+ ($($parameters:tt)*) $(-> $output:ty)? $body:block
    )*) => {$(
        $crate::__test_attributes! {
            [$([$($attribute)*])*] [] [::core::option::Option::None] [false]
            [$($word)+] { $($word)+ ($($parameters)*) $(-> $output)? $body }
        }
    )*};
}

/// Sorts a test's attributes into: those to keep, the failure to expect, and whether to ignore it.
#[doc(hidden)]
#[macro_export]
macro_rules! __test_attributes {
    ([[should_panic] $($left:tt)*] $($rest:tt)*) => {
        $crate::__test_attributes!([[should_panic(expected = "")] $($left)*] $($rest)*);
    };
    ([[should_panic(expected = $text:expr)] $($left:tt)*] $kept:tt $failure:tt $($rest:tt)*) => {
        $crate::__test_attributes!([$($left)*] $kept [::core::option::Option::Some($text)] $($rest)*);
    };
    ([[ignore $(= $why:expr)?] $($left:tt)*] $kept:tt $failure:tt $ignored:tt $($rest:tt)*) => {
        $crate::__test_attributes!([$($left)*] $kept $failure [true] $($rest)*);
    };
    ([[$($other:tt)*] $($left:tt)*] [$($kept:tt)*] $($rest:tt)*) => {
        $crate::__test_attributes!([$($left)*] [$($kept)* #[$($other)*]] $($rest)*);
    };
    ([] $kept:tt $failure:tt $ignored:tt [$(async)? fn $name:ident] $function:tt) => {
        $crate::__test!($kept $failure $ignored $name $function);
    };
}
