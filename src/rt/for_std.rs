//! What the crate `leveret-std` builds on. The tool sets `cfg(leveret_std)` in programs that have it.

use crate::horizon::seam;
use crate::print::{Tone, print_in};
use crate::wait;

pub use super::crash::report_from_std;
pub use crate::thread::for_std::SizedStack;

// SAFETY: `leveret-std` defines them so.
unsafe extern "Rust" {
    #[link_name = "__leveret_std_before_main"]
    pub(super) safe fn before_main();
    #[link_name = "__leveret_std_after_main"]
    pub(super) safe fn after_main();
}

/// Words of the calling thread's block that only libctru would use.
#[inline]
pub fn spare_thread_words() -> *mut [usize; 4] {
    seam::thread_block().cast()
}

/// Prints a line in the colour of a warning.
pub fn print_warning(line: core::fmt::Arguments<'_>) {
    print_in(Tone::Warning, line);
}

/// The runtime's sleeping lock, whose waiters lend their priority. All zeros are an open one.
pub struct RawLock(wait::lock::RawLock);

impl RawLock {
    /// An open lock.
    #[expect(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(wait::lock::RawLock::new())
    }

    /// Sleeps until the calling thread has it.
    #[inline]
    pub fn acquire(&self) {
        self.0.acquire();
    }

    /// Takes it if it is open.
    #[inline]
    pub fn try_acquire(&self) -> bool {
        self.0.try_acquire()
    }

    /// Whether the calling thread has it.
    #[inline]
    pub fn is_held_by_this_thread(&self) -> bool {
        self.0.is_held_by_this_thread()
    }

    /// # Safety
    ///
    /// The calling thread must hold the lock.
    #[inline]
    pub unsafe fn release(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.0.release() }
    }
}
