//! Under a host program, each thread has a berth, which holds its C library state and thread-locals.

use core::num::NonZero;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use crate::horizon::hosted::{self, Berth, Hooks};
use crate::{Error, ErrorKind, Result};

const UNATTACHED: Error = Error::new(
    ErrorKind::Unsupported,
    "under libctru, threads need `leveret_ctru::init` first",
);

/// Passes a berth from a stack's claimant to its thread. It holds 0 if there is none.
pub(super) struct Booking(AtomicU8);

impl Booking {
    pub(super) const fn new() -> Self {
        Self(AtomicU8::new(0))
    }

    /// Only for the stack's claimant, before its thread starts.
    #[inline(always)]
    pub(super) fn make(&self) -> Result<()> {
        match hosted::hooks() {
            Some(hooks) => self.0.store((hooks.reserve)()?.0.get(), Relaxed),
            // Safe code on the new thread could reach thread-locals that it does not have. A
            // launcher may leave libctru's mark on the main thread of `main!`, which has a stack.
            None if hosted::is_libctru_thread() && super::current_stack().is_none() => {
                return Err(UNATTACHED);
            }
            None => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn get(&self) -> Option<(&'static Hooks, Berth)> {
        let hooks = hosted::hooks()?;
        Some((hooks, Berth(NonZero::new(self.0.load(Relaxed))?)))
    }

    /// # Safety
    ///
    /// Only for the claimant that made the booking, if its thread did not start.
    #[inline(always)]
    pub(super) unsafe fn cancel(&self) {
        if let Some((hooks, berth)) = self.get() {
            // SAFETY: the caller's promise.
            unsafe { (hooks.release)(berth) };
        }
    }

    /// Runs `life` in the berth. If it unwinds, the berth stays for the report of the panic.
    ///
    /// # Safety
    ///
    /// Only once, for the thread that the booking was made for. `life` must be all that it does.
    #[inline(always)]
    pub(super) unsafe fn occupy(&self, life: impl FnOnce()) {
        let Some((hooks, berth)) = self.get() else {
            return life();
        };
        // SAFETY: the caller's promise.
        unsafe { (hooks.enter)(berth) };
        call_apart(life);
        // SAFETY: the caller's promise.
        unsafe {
            (hooks.leave)(berth);
            (hooks.release)(berth);
        }
    }
}

/// The compiler may read the thread pointer anywhere in a function that uses a thread-local, so
/// that function must not be the one that sets the pointer.
#[inline(never)]
fn call_apart(life: impl FnOnce()) {
    life();
}
