//! The caller's memory, cut into one context for each thread.
//!
//! A thread's context holds the ABI's header, the thread-locals and then newlib's state. The thread pointer
//! is its first byte.

use core::cell::UnsafeCell;
use core::fmt;
use core::mem::MaybeUninit;
use core::num::NonZero;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::thread_block::{self, HEADER_BYTES};
use super::{Libctru, ThreadLocals};
use crate::horizon::host_hooks::ContextId;
use crate::{Error, ErrorKind, Result};

/// The process's 32 threads, less the main one.
const MOST_CONTEXTS: usize = 31;

/// The linker's figure leaves out thread-locals that start as zeros, if there are no others.
const LEAST_ALIGNMENT: usize = 64;

/// A bit for each context, set from `reserve` to `release`.
static TAKEN: AtomicU32 = AtomicU32::new(0);

/// Memory for the newlib state and the thread-locals of Leveret's threads, while they run.
///
/// Declare it as a `static`; it adds nothing to the file. A thread takes about 3.5 KiB, and more
/// if the program has thread-locals of its own.
#[repr(C, align(64))]
pub struct ThreadMemory<const BYTES: usize>(UnsafeCell<MaybeUninit<[u8; BYTES]>>);

const _: () = assert!(align_of::<ThreadMemory<0>>() == LEAST_ALIGNMENT);

// SAFETY: only the one `attach` that succeeds uses it, and gives a context to one thread at a time.
unsafe impl<const BYTES: usize> Sync for ThreadMemory<BYTES> {}

impl<const BYTES: usize> ThreadMemory<BYTES> {
    /// Memory that nothing uses yet.
    pub const fn new() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    pub(super) fn as_ptr(&self) -> *mut [u8] {
        self.0.get().cast::<[u8; BYTES]>()
    }
}

impl<const BYTES: usize> Default for ThreadMemory<BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> fmt::Debug for ThreadMemory<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ThreadMemory").field(&BYTES).finish()
    }
}

/// What a [`ThreadMemory`] has room for in this program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadCapacity {
    /// How many of Leveret's threads can run at once.
    pub threads: usize,
    /// What each takes of the memory.
    pub bytes_each: usize,
}

pub(super) struct Contexts {
    first: *mut u8,
    pub(super) capacity: ThreadCapacity,
    image: *const [u8],
    image_offset: usize,
    state_offset: usize,
}

impl Contexts {
    pub(super) fn new(host: &dyn Libctru, locals: ThreadLocals, memory: *mut [u8]) -> Result<Self> {
        let state = host.state_layout();
        let alignment = locals.alignment.max(state.align()).max(LEAST_ALIGNMENT);
        // The header grows to the thread-locals' true alignment, which is at most this.
        let state_offset = (alignment + locals.main.len()).next_multiple_of(state.align());
        let bytes_each = (state_offset + state.size()).next_multiple_of(alignment);

        let skipped = memory.addr().wrapping_neg() % alignment;
        let threads = (memory.len().saturating_sub(skipped) / bytes_each).min(MOST_CONTEXTS);
        if threads == 0 {
            let message = "cannot attach: the `ThreadMemory` is too small for one thread";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        Ok(Self {
            first: memory.cast::<u8>().wrapping_add(skipped),
            capacity: ThreadCapacity {
                threads,
                bytes_each,
            },
            image: locals.image,
            image_offset: locals.alignment.max(HEADER_BYTES),
            state_offset,
        })
    }

    pub(super) fn reserve(&self) -> Result<ContextId> {
        let take_lowest = |taken: u32| {
            let lowest = taken.trailing_ones();
            (lowest < self.capacity.threads as u32).then(|| taken | 1 << lowest)
        };
        let Ok(before) = TAKEN.fetch_update(Acquire, Relaxed, take_lowest) else {
            let message = "cannot start another thread: the `ThreadMemory` is full";
            return Err(Error::new(ErrorKind::Full, message));
        };
        let index = before.trailing_ones() as u8;
        Ok(ContextId(NonZero::<u8>::MIN.saturating_add(index)))
    }

    /// # Safety
    ///
    /// The calling thread must hold the context, and have no thread-locals yet.
    pub(super) unsafe fn enter(&self, host: &dyn Libctru, context: ContextId) {
        let (start, state) = (self.start_of(context), self.state_of(context));
        // SAFETY: the context is ours, and `new` made room for each of these, aligned.
        unsafe {
            start.write_bytes(0, self.state_offset);
            let locals = start.add(self.image_offset);
            locals.copy_from_nonoverlapping(self.image.cast(), self.image.len());
            host.init_state(state);
            thread_block::fill(state, start);
        }
    }

    /// # Safety
    ///
    /// The calling thread must have entered the context, and must not need it again.
    pub(super) unsafe fn leave(&self, host: &dyn Libctru, context: ContextId) {
        // SAFETY: the caller's promise. The thread is still whole, as `free` needs.
        unsafe { host.reclaim_state(self.state_of(context)) };
        thread_block::clear();
    }

    fn start_of(&self, context: ContextId) -> *mut u8 {
        let offset = index_of(context) * self.capacity.bytes_each;
        self.first.wrapping_add(offset)
    }

    fn state_of(&self, context: ContextId) -> *mut u8 {
        self.start_of(context).wrapping_add(self.state_offset)
    }
}

/// # Safety
///
/// The caller must hold the context, and no thread may be in it.
pub(super) unsafe fn release(context: ContextId) {
    TAKEN.fetch_and(!(1 << index_of(context)), Release);
}

fn index_of(context: ContextId) -> usize {
    usize::from(context.0.get() - 1)
}
