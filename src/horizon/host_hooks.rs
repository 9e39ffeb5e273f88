//! What the lower layers ask of a host program, once [`host::attach`](crate::host::attach) has run.
//!
//! In any other program nothing sets the hooks, so the optimiser drops each use of them.

use core::num::NonZero;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU8};

use super::RawHandle;
use super::clock::KernelTimeout;
use super::seam::thread_block;
use crate::base::primitives::AtomicI32;
use crate::{Error, ErrorKind, Result};

static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(ptr::null_mut());

/// The first word of the block of each thread that libctru knows.
pub(crate) const LIBCTRU_MARK: u32 = 0x2154_5624;

/// One thread's part of the memory that the host gave.
#[derive(Clone, Copy)]
pub(crate) struct ContextId(pub(crate) NonZero<u8>);

pub(crate) struct Hooks {
    /// Sleeps on the host's arbiter if the word is negative.
    pub(crate) sleep_if_negative: fn(&AtomicI32, KernelTimeout),
    pub(crate) wake_sleeper: fn(&AtomicI32),
    /// The host's session to `srv:`.
    pub(crate) service_manager: fn() -> Option<RawHandle>,
    pub(crate) reserve: fn() -> Result<ContextId>,
    /// Makes the calling thread one of the host's. It must be new, and hold the context.
    pub(crate) enter: unsafe fn(ContextId),
    /// Undoes `enter`. The thread must run none of the host's or the user's code afterwards.
    pub(crate) leave: unsafe fn(ContextId),
    /// Frees a context that the caller holds, and that no thread is in.
    pub(crate) release: unsafe fn(ContextId),
}

pub(crate) fn install(hooks: &'static Hooks) {
    HOOKS.store(ptr::from_ref(hooks).cast_mut(), Release);
}

#[inline(always)]
pub(crate) fn hooks() -> Option<&'static Hooks> {
    // SAFETY: it is null or came from a `&'static Hooks`.
    unsafe { HOOKS.load(Acquire).as_ref() }
}

pub(crate) fn is_libctru_thread() -> bool {
    // SAFETY: the word lies in this thread's own block.
    unsafe { thread_block().read_volatile() == LIBCTRU_MARK }
}

const UNATTACHED: Error = Error::new(
    ErrorKind::Unsupported,
    "under libctru, threads need `leveret_ctru::init` first",
);

/// Passes a context from a stack's claimant to its thread. It holds 0 if there is none.
pub(crate) struct ContextReservation(AtomicU8);

impl ContextReservation {
    pub(crate) const fn new() -> Self {
        Self(AtomicU8::new(0))
    }

    /// Only for the stack's claimant, before its thread starts.
    #[inline(always)]
    pub(crate) fn make(&self, is_leverets_thread: impl FnOnce() -> bool) -> Result<()> {
        match hooks() {
            Some(hooks) => self.0.store((hooks.reserve)()?.0.get(), Relaxed),
            // Safe code on the new thread could reach thread-locals that it does not have. A
            // launcher may leave libctru's mark on the main thread of `main!`, which has a stack.
            None if is_libctru_thread() && !is_leverets_thread() => {
                return Err(UNATTACHED);
            }
            None => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn get(&self) -> Option<(&'static Hooks, ContextId)> {
        let hooks = hooks()?;
        Some((hooks, ContextId(NonZero::new(self.0.load(Relaxed))?)))
    }

    /// # Safety
    ///
    /// Only for the claimant that made the reservation, if its thread did not start.
    #[inline(always)]
    pub(crate) unsafe fn cancel(&self) {
        if let Some((hooks, context)) = self.get() {
            // SAFETY: the caller's promise.
            unsafe { (hooks.release)(context) };
        }
    }

    /// Runs `life` in the context. If it unwinds, the context stays for the report of the panic.
    ///
    /// # Safety
    ///
    /// Only once, for the thread that the reservation was made for. `life` must be all that it does.
    #[inline(always)]
    pub(crate) unsafe fn occupy(&self, life: impl FnOnce()) {
        let Some((hooks, context)) = self.get() else {
            return life();
        };
        // SAFETY: the caller's promise.
        unsafe { (hooks.enter)(context) };
        call_apart(life);
        // SAFETY: the caller's promise.
        unsafe {
            (hooks.leave)(context);
            (hooks.release)(context);
        }
    }
}

/// The compiler may read the thread pointer anywhere in a function that uses a thread-local, so
/// that function must not be the one that sets the pointer.
#[inline(never)]
fn call_apart(life: impl FnOnce()) {
    life();
}
