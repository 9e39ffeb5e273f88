//! Rust's standard library for a Leveret program, with no C and no devkitPro.
//!
//! Depend on this crate, and write `use leveret_std as _;` in the program's root file.
//! `cargo leveret` then builds `std`, and this crate defines the C functions that it calls.
//! Leveret's `docs/guide/std.md` says what works.
//!
//! The contract of each `extern "C"` function is that of its namesake in POSIX.
//!
//! On the desktop the crate is empty, and `std` is the computer's own.

#![cfg(target_os = "horizon")]

#[cfg(not(leveret_std))]
compile_error!(
    "build this with a `cargo leveret` of the same version; under libctru, leave `leveret-std` out"
);

mod clock;
mod condvar;
mod errno;
mod heap;
mod keys;
mod lock;
mod maths;
mod mutex;
mod output;
mod process;
mod threads;
mod unsupported;

use leveret::__private::for_std as runtime;
