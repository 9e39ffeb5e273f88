//! All that differs between the console and the desktop: how an SVC is issued, where the
//! thread's own block lies, and how a Horizon address becomes a pointer.

#[cfg_attr(target_os = "horizon", path = "arm.rs")]
#[cfg_attr(all(not(target_os = "horizon"), not(leveret_loom)), path = "native.rs")]
#[cfg_attr(leveret_loom, path = "loom.rs")]
mod platform;

use core::ptr::NonNull;
use core::sync::atomic::AtomicI32;
use core::sync::atomic::Ordering::Relaxed;

pub(crate) use platform::*;

/// Whether threads run on the stacks that they are given. The desktop uses the host's.
pub(crate) const USES_GIVEN_STACKS: bool = cfg!(target_os = "horizon");

/// Tells live threads apart without a kernel call. Never 0, and bits 30 and 31 are clear.
///
/// A thread that has ended may pass its key on to a later one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ThreadKey(pub(crate) u32);

/// A number that each thread has to itself. It starts with whatever an earlier thread left.
#[derive(Clone, Copy)]
pub(crate) struct ThreadCounter(NonNull<AtomicI32>);

impl ThreadCounter {
    #[inline(always)]
    pub(crate) fn own() -> Self {
        Self(thread_counter())
    }

    #[inline(always)]
    pub(crate) fn get(self) -> i32 {
        // SAFETY: it lasts as long as this thread, which the pointer cannot leave.
        unsafe { self.0.as_ref() }.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn set(self, count: i32) {
        // SAFETY: as above.
        unsafe { self.0.as_ref() }.store(count, Relaxed);
    }
}
