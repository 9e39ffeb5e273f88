//! Static stacks: who has one, and how deep it has been.
//!
//! Horizon has no guard pages. A stack is painted before its thread starts, so the deepest use
//! shows, and its lowest words are a canary.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use core::{fmt, ptr};

use super::berth::Booking;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::roster::Adopted;
use crate::horizon::seam::{self, USES_GIVEN_STACKS};
use crate::horizon::svc::{self, Waited};
use crate::horizon::{Handle, RawHandle};

const PAINT: u32 = 0x5AC4_5AC4;
const CANARY_WORDS: usize = 8;

/// Memory for one thread at a time. Declare it as a `static`; it adds nothing to the file.
///
/// An overflow is detected, not prevented: the thread panics when it ends, or when its executor
/// next goes idle, and by then it has overwritten what lies below the stack.
#[repr(C, align(8))]
pub struct Stack<const BYTES: usize> {
    memory: UnsafeCell<MaybeUninit<[u8; BYTES]>>,
    /// Above the memory, where this stack's own overflow cannot reach it.
    info: StackInfo,
}

// SAFETY: `StackInfo::claim` gives the memory to one thread at a time.
unsafe impl<const BYTES: usize> Sync for Stack<BYTES> {}

/// How much of a stack has been used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackUsage {
    /// The most bytes in use at once.
    pub peak: usize,
    /// The size of the stack.
    pub size: usize,
}

impl<const BYTES: usize> Stack<BYTES> {
    /// A stack that no thread uses yet.
    pub const fn new() -> Self {
        Self {
            memory: UnsafeCell::new(MaybeUninit::uninit()),
            info: StackInfo::new(),
        }
    }

    /// Takes the stack for a thread called `name`, unless another still has it.
    pub(crate) fn claim(&'static self, name: &'static str) -> Option<&'static StackInfo> {
        Self::note_size();
        let info = &self.info;
        if info.taken.swap(true, Acquire) && !info.reclaim() {
            return None;
        }
        info.bottom.store(self.memory.get().cast(), Relaxed);
        info.size.store(BYTES & !7, Relaxed);
        // SAFETY: the claim is ours, and only the thread that is yet to start reads the name.
        unsafe { info.name.get().write(Some(name)) };
        Some(info)
    }

    /// Leaves the size in the ELF, by which `cargo leveret build` tells stacks from other statics.
    #[inline(always)]
    fn note_size() {
        #[cfg(target_os = "horizon")]
        // SAFETY: it emits no instruction, and the section is not loaded.
        unsafe {
            core::arch::asm!(
                ".pushsection .leveret.stack_sizes, \"\", %progbits",
                ".word {size}",
                ".popsection",
                size = const size_of::<Self>(),
                options(nomem, nostack, preserves_flags),
            );
        }
    }

    /// Panics if the canary is dead. Only for the stack's own thread.
    pub(crate) fn check(&self) {
        self.info.check();
    }

    pub(crate) fn is_current(&self) -> bool {
        self.info.is_current()
    }
}

impl<const BYTES: usize> Default for Stack<BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> fmt::Debug for Stack<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stack").field("size", &BYTES).finish()
    }
}

/// The part of a [`Stack`] that does not depend on its size.
pub(crate) struct StackInfo {
    taken: AtomicBool,
    /// The handle of a thread that nobody will join. It tells the next claimant when it has ended.
    detached: AtomicU32,
    /// Set by the first of the thread and its handle to be done. The second drops the result.
    pub(super) one_side_done: AtomicBool,
    pub(super) berth: Booking,
    bottom: AtomicPtr<u32>,
    size: AtomicUsize,
    name: UnsafeCell<Option<&'static str>>,
    #[cfg(feature = "diagnostics")]
    pub(crate) listing: crate::diagnostics::Listing,
}

// SAFETY: `name` is written only by a claimant, before its thread starts.
unsafe impl Sync for StackInfo {}

impl StackInfo {
    const fn new() -> Self {
        Self {
            taken: AtomicBool::new(false),
            detached: AtomicU32::new(0),
            one_side_done: AtomicBool::new(false),
            berth: Booking::new(),
            bottom: AtomicPtr::new(ptr::null_mut()),
            size: AtomicUsize::new(0),
            name: UnsafeCell::new(None),
            #[cfg(feature = "diagnostics")]
            listing: crate::diagnostics::Listing::new(),
        }
    }

    /// Takes over from a detached thread, if it has ended.
    #[inline(never)]
    fn reclaim(&self) -> bool {
        let thread = RawHandle(self.detached.swap(0, Acquire));
        if thread == RawHandle::NONE {
            return false;
        }
        let ended = svc::wait(thread, KernelTimeout::ZERO) == Ok(Waited::Signalled);
        if ended {
            // SAFETY: `detach` left the handle to whoever swapped it out.
            unsafe { svc::close_handle(thread) };
        } else {
            self.detached.store(thread.0, Release);
        }
        ended
    }

    /// # Safety
    ///
    /// The caller must hold the claim, and no thread may be on the stack.
    pub(super) unsafe fn give_up(&self) {
        self.taken.store(false, Release);
    }

    /// # Safety
    ///
    /// The caller must hold the claim, and `thread` must be the one that was started on the stack.
    pub(super) unsafe fn detach(&self, thread: Handle) {
        self.detached.store(thread.into_raw().0, Release);
    }

    /// Whether the calling thread is the one on this stack.
    pub(super) fn is_current(&self) -> bool {
        super::current_stack().is_some_and(|current| ptr::eq(current, self))
    }

    /// One past the highest byte, aligned to 8.
    pub(crate) fn top(&self) -> *mut u8 {
        let bottom = self.bottom.load(Relaxed).cast::<u8>();
        bottom.wrapping_add(self.size.load(Relaxed))
    }

    /// # Safety
    ///
    /// The caller must hold the claim, and nothing below `limit` may be in use.
    pub(crate) unsafe fn paint_below(&self, limit: *mut u8) {
        if USES_GIVEN_STACKS {
            let bottom = self.bottom.load(Relaxed);
            for index in 0..limit.addr().saturating_sub(bottom.addr()) / 4 {
                // SAFETY: the word is in the stack, and unused.
                unsafe { bottom.add(index).write_volatile(PAINT) };
            }
        }
    }

    /// How many of the lowest `most` words still bear the paint.
    fn untouched_words(&self, most: usize) -> usize {
        let bottom = self.bottom.load(Relaxed);
        // SAFETY: the stack is static, was painted, and holds `most` words. Its thread's frames
        // change under us, as a device's memory would, hence the volatile read.
        let is_painted = |&index: &usize| unsafe { bottom.add(index).read_volatile() } == PAINT;
        (0..most).take_while(is_painted).count()
    }

    pub(crate) fn usage(&self) -> Option<StackUsage> {
        let size = self.size.load(Relaxed);
        USES_GIVEN_STACKS.then(|| StackUsage {
            peak: size - 4 * self.untouched_words(size / 4),
            size,
        })
    }

    /// Whether `bytes` are left below the caller's frame. Only for the stack's own thread.
    pub(crate) fn has_room_for(&self, bytes: usize) -> bool {
        let frame = (&raw const bytes).addr();
        !USES_GIVEN_STACKS || frame >= self.bottom.load(Relaxed).addr() + bytes
    }

    /// Panics if the canary is dead. Only for the stack's own thread.
    #[inline(never)]
    pub(crate) fn check(&self) {
        if USES_GIVEN_STACKS && self.untouched_words(CANARY_WORDS) < CANARY_WORDS {
            let size = self.size.load(Relaxed);
            panic!(
                "thread '{}' overflowed its stack of {size} bytes: enlarge its `Stack`, \
                 `stack` in `main!`, or its LEVERET_*_STACK",
                self.name()
            );
        }
    }

    /// Only for the stack's own thread, or whoever holds its handle.
    pub(super) fn name(&self) -> &'static str {
        // SAFETY: nobody can claim the stack meanwhile.
        unsafe { *self.name.get() }.unwrap_or_default()
    }

    /// Runs `body` as the whole life of the thread that is on this stack.
    pub(crate) fn run_thread<T>(&'static self, body: impl FnOnce() -> T) -> T {
        seam::reset_floating_point();
        label_thread(self.name());
        #[cfg(feature = "diagnostics")]
        crate::diagnostics::list_thread(self, self.name());
        // Without an entry the thread loses only its loans of priority and its name.
        let _adopted = Adopted::new(Some(self));
        let result = body();
        self.check();
        result
    }
}

/// Leaves the name where the model and debuggers look, in words that libctru and the kernel leave.
fn label_thread(name: &'static str) {
    const OFFSET: usize = 0x70;
    const MARK: u32 = 0x4C56_4E4D;
    let label = [MARK, seam::address_of(name.as_ptr()), name.len() as u32];
    // SAFETY: the three words lie in this thread's own block.
    unsafe {
        seam::thread_block()
            .byte_add(OFFSET)
            .cast::<[u32; 3]>()
            .write(label)
    };
}
