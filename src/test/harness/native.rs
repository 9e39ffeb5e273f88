//! Tests as desktop code: each is a `#[test]` that runs itself again on the model.

use leveret_sim::testing::{self, Expect};

use super::outcome;
use crate::rt::entry::{Entry, OnStack};
use crate::rt::start::run_as_main_thread;

#[doc(hidden)]
#[macro_export]
macro_rules! __test {
    ([$($attribute:tt)*] [$failure:expr] [$ignored:tt] $name:ident { $($function:tt)* }) => {
        #[test]
        #[cfg_attr($ignored, ignore)]
        $($attribute)*
        fn $name() {
            $($function)*
            $crate::__private::run_test($failure, $name);
        }
    };
}

/// Runs a test. With a `failure`, it must fail and print that text.
#[track_caller]
pub fn run_test<Shape>(failure: Option<&'static str>, entry: impl Entry<Shape> + Send + 'static) {
    let expect = failure.map_or(Expect::Success, |containing| Expect::Failure { containing });
    testing::run(expect, || {
        run_as_main_thread(|| outcome::run(entry, OnStack))
    });
}
