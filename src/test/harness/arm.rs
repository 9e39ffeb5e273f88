//! Tests as a `.3dsx`: the linker gathers them, and under `cfg(leveret_test)` this crate supplies
//! the program that runs them. `docs/reference/cli.md` gives its arguments and output.

use super::outcome;
use crate::rt::entry::{Entry, Storage};

#[doc(hidden)]
#[macro_export]
macro_rules! __test {
    ([$($attribute:tt)*] [$failure:expr] [$ignored:tt] $name:ident { $($function:tt)* }) => {
        #[cfg(test)]
        $($attribute)*
        const _: () = {
            $($function)*
            $crate::task_pool!(static TEST: [($crate::__private::bytes_for_entry(&$name)) bytes; 1]);

            #[used]
            #[unsafe(link_section = ".leveret.tests")]
            static CASE: $crate::__private::Case = $crate::__private::Case {
                path: ::core::concat!(::core::module_path!(), "::", ::core::stringify!($name)),
                failure: $failure,
                is_ignored: $ignored,
                run: || $crate::__private::run_test($name, TEST),
            };
        };
    };
}

/// One test.
pub struct Case {
    /// Its name, after its crate's and modules'.
    pub path: &'static str,
    /// If it must fail, what it must print.
    pub failure: Option<&'static str>,
    /// Whether it is marked `#[ignore]`.
    pub is_ignored: bool,
    /// Runs it, and gives its exit status.
    pub run: fn() -> u8,
}

/// Runs a test, and gives its exit status.
pub fn run_test<Shape>(entry: impl Entry<Shape>, storage: impl Storage) -> u8 {
    outcome::run(entry, storage)
}

#[cfg(leveret_test)]
#[path = "runner.rs"]
mod runner;
