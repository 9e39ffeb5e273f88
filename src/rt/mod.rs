//! What makes a whole program: the entry point and the report of a crash. It wires the rest together.

#[cfg(target_os = "horizon")]
pub(crate) mod crash;
pub(crate) mod entry;
#[cfg(leveret_std)]
pub mod for_std;
#[cfg(target_os = "horizon")]
mod memory_functions;
mod mirror;
pub(crate) mod options;
pub(crate) mod panicking;
pub(crate) mod program;
pub(crate) mod start;
pub(crate) mod std_parker;
mod text_screen;

/// Makes a function the program's `main`.
///
/// ```no_run
/// #![no_std]
/// #![cfg_attr(not(test), no_main)]
///
/// async fn app() {
///     leveret::println!("hello");
/// }
///
/// leveret::main!(app, stack = 64 * 1024);
/// ```
///
/// The function is a `fn()`, an `async fn()` or an `async fn(Spawner)`. It returns `()`, `!`, or a
/// `Result` whose error is `Display`. An `async fn` runs as a task in a pool of its own, so its
/// future is not on the stack. When it ends, the other tasks of its executor are dropped.
///
/// | Option | Default | Meaning |
/// |---|---|---|
/// | `stack` | `32 * 1024` | The bytes of the main thread's stack, in the package's tests too |
/// | `life_cycle` | `true` | Answers [HOME, POWER and the lid](crate::app), prints back to `cargo leveret run --console`, and saves panics on the card. A console needs it; `false` also turns the screens off |
/// | `screens` | `true` | Lights [the screens](crate::screen), and prints on them |
///
/// The macro defines the entry point, the panic handler, C's memory functions such as `memcpy`, and
/// the `critical-section` implementation. Under `cfg(test)` it defines only the last. A program that
/// has `std` calls `leveret_std::main!` in its place.
#[macro_export]
macro_rules! main {
    ($entry:path $(, $option:ident = $value:expr)* $(,)?) => {
        $crate::__refuse_std!();
        $crate::__main!($crate::__start, $entry $(, $option = $value)*);
    };
}

/// `$start` is the macro that defines the entry point.
#[doc(hidden)]
#[macro_export]
macro_rules! __main {
    ($start:path, $entry:path $(, $option:ident = $value:expr)*) => {
        $crate::install_critical_section!();

        #[cfg_attr(test, allow(dead_code))]
        const __LEVERET_OPTIONS: $crate::__private::Options =
            $crate::__private::Options::DEFAULT $(.$option($value))*;

        #[cfg_attr(test, allow(dead_code))]
        fn __leveret_main() -> u8 {
            $crate::task_pool!(static MAIN: [($crate::__private::bytes_for_entry(&$entry)) bytes; 1]);
            $crate::__private::run_main(__LEVERET_OPTIONS, $entry, MAIN)
        }

        #[cfg(not(test))]
        $start!(__leveret_main, __LEVERET_OPTIONS);
        #[cfg(test)]
        $crate::__note_main_stack!(__LEVERET_OPTIONS);
    };
}

#[cfg(leveret_std)]
#[doc(hidden)]
#[macro_export]
macro_rules! __refuse_std {
    () => {
        ::core::compile_error!(
            "this program has `std`, which `leveret::main!` does not start: call \
             `leveret_std::main!` in its place, and leave out `no_main`"
        );
    };
}

#[cfg(not(leveret_std))]
#[doc(hidden)]
#[macro_export]
macro_rules! __refuse_std {
    () => {};
}
