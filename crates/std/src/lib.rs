//! Rust's standard library for a Leveret program, with no C and no devkitPro.
//!
//! Depend on this crate, and end the program with [`main!`]. `cargo leveret` then builds `std`, and
//! this crate defines the C functions that it calls. Leveret's `docs/guide/std.md` says what works.
//!
//! On the desktop `std` is the computer's own. On Linux, this crate moves its threads, locks and
//! clocks onto the model.

#[cfg(target_os = "horizon")]
mod console;
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
#[cfg(not(target_feature = "crt-static"))]
mod linux;
#[cfg(any(
    target_os = "horizon",
    all(
        target_os = "linux",
        target_env = "gnu",
        target_pointer_width = "64",
        not(target_feature = "crt-static")
    )
))]
mod scheduling;

/// What the macros expand to. It is not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use leveret;

    #[cfg(target_os = "horizon")]
    pub use crate::console::process::start_std;
}

/// Makes a function the `main` of a program that has `std`. It takes what [`leveret::main!`] takes.
///
/// It defines `fn main`, so the program must not have the attribute `no_main`.
///
/// ```
/// async fn app() {
///     println!("hello from {:?}", std::env::args().next());
/// }
///
/// leveret_std::main!(app);
/// ```
#[macro_export]
macro_rules! main {
    ($entry:path $(, $option:ident = $value:expr)* $(,)?) => {
        $crate::__private::leveret::__main!($crate::__start, $entry $(, $option = $value)*);
    };
}

#[cfg(target_os = "horizon")]
#[doc(hidden)]
#[macro_export]
macro_rules! __start {
    ($main:path, $options:expr) => {
        // For `start_std`.
        fn main() {}

        fn __leveret_main_with_std() -> u8 {
            $crate::__private::start_std();
            $main()
        }

        $crate::__private::leveret::__start!(__leveret_main_with_std, $options);
    };
}

#[cfg(not(target_os = "horizon"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __start {
    ($main:path, $options:expr) => {
        fn main() {
            const _: usize = $options.stack_bytes();
            let arguments = ::std::env::args_os().map(::std::ffi::OsString::into_encoded_bytes);
            $crate::__private::leveret::__private::start(arguments, $main)
        }
    };
}
