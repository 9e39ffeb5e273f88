//! What the lower layers ask of a host program, once [`host::attach`](crate::host::attach) has run.
//!
//! In any other program nothing sets the hooks, so the optimiser drops each use of them.

use core::num::NonZero;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use super::RawHandle;
use super::clock::KernelTimeout;
use super::seam::thread_block;
use crate::Result;
use crate::primitives::AtomicI32;

static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(ptr::null_mut());

/// The first word of the block of each thread that libctru knows.
pub(crate) const LIBCTRU_MARK: u32 = 0x2154_5624;

/// One thread's part of the memory that the host gave.
#[derive(Clone, Copy)]
pub(crate) struct Berth(pub(crate) NonZero<u8>);

pub(crate) struct Hooks {
    /// Sleeps on the host's arbiter if the word is negative.
    pub(crate) sleep_if_negative: fn(&AtomicI32, KernelTimeout),
    pub(crate) wake_sleeper: fn(&AtomicI32),
    /// The host's session to `srv:`.
    pub(crate) service_manager: fn() -> Option<RawHandle>,
    pub(crate) reserve: fn() -> Result<Berth>,
    /// Makes the calling thread one of the host's. It must be new, and hold the berth.
    pub(crate) enter: unsafe fn(Berth),
    /// Undoes `enter`. The thread must run none of the host's or the user's code afterwards.
    pub(crate) leave: unsafe fn(Berth),
    /// Frees a berth that the caller holds, and that no thread is in.
    pub(crate) release: unsafe fn(Berth),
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
