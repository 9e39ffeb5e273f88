//! The C functions that `std` calls on the console. Each has the contract of its namesake in POSIX.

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
pub(crate) mod process;
mod threads;
mod unsupported;

use leveret::__private::for_std as runtime;
