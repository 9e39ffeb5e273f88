//! A stack's record: who has it, where it lies, and how deep it has been.
//!
//! A stack is painted before its thread starts, so the deepest use shows. If it is not guarded, its
//! lowest words are a canary.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use core::{fmt, mem, ptr};

use super::registry::Adopted;
use crate::base::settings::STACK_GAP;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::host_hooks::ContextReservation;
use crate::horizon::seam::{self, USES_GIVEN_STACKS};
use crate::horizon::svc::{self, Waited};
use crate::horizon::{Handle, RawHandle, stack_area};
use crate::{Error, ErrorKind, Result};

/// Whether stacks are allocated above gaps. If not, each lies in its static.
pub(super) const IS_GUARDED: bool = USES_GIVEN_STACKS && STACK_GAP != 0;

const PAINT: u32 = 0x5AC4_5AC4;
const CANARY_WORDS: usize = 8;
/// By this `cargo leveret` finds the records among a program's data.
const MARK: u32 = u32::from_le_bytes(*b"LVst");

/// The latest stack to have got its memory. None ever leaves the list.
static LATEST: AtomicPtr<StackInfo> = AtomicPtr::new(ptr::null_mut());

/// How much of a stack has been used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackUsage {
    /// The most bytes in use at once.
    pub peak: usize,
    /// The size of the stack.
    pub size: usize,
}

/// The part of a [`Stack`](super::Stack) that does not depend on its size.
///
/// `cargo leveret` reads the first five fields. They are zeros unless stacks are guarded, so that a
/// static which holds its memory adds nothing to the file.
#[repr(C)]
pub struct StackInfo {
    mark: u32,
    size: AtomicUsize,
    setting: u32,
    setting_name: *const u8,
    setting_name_bytes: usize,
    earlier: AtomicPtr<StackInfo>,
    taken: AtomicBool,
    /// The handle of a thread that nobody will join. It tells the next claimant when it has ended.
    detached: AtomicU32,
    /// Set by the first of the thread and its handle to be done. The second drops the result.
    pub(super) one_side_done: AtomicBool,
    pub(super) context: ContextReservation,
    bottom: AtomicPtr<u32>,
    name: UnsafeCell<Option<&'static str>>,
    #[cfg(feature = "diagnostics")]
    pub(crate) listing: super::list::Listing,
}

// SAFETY: `name` is written only by a claimant, before its thread starts. `setting_name` is a
// constant's address.
unsafe impl Sync for StackInfo {}
// SAFETY: as above.
unsafe impl Send for StackInfo {}

impl StackInfo {
    pub(super) const fn new(size: usize, setting: u32, setting_name: &'static str) -> Self {
        Self {
            mark: if IS_GUARDED { MARK } else { 0 },
            size: AtomicUsize::new(if IS_GUARDED { size } else { 0 }),
            setting: if IS_GUARDED { setting } else { 0 },
            setting_name: if IS_GUARDED {
                setting_name.as_ptr()
            } else {
                ptr::null()
            },
            setting_name_bytes: if IS_GUARDED { setting_name.len() } else { 0 },
            earlier: AtomicPtr::new(ptr::null_mut()),
            taken: AtomicBool::new(false),
            detached: AtomicU32::new(0),
            one_side_done: AtomicBool::new(false),
            context: ContextReservation::new(),
            bottom: AtomicPtr::new(ptr::null_mut()),
            name: UnsafeCell::new(None),
            #[cfg(feature = "diagnostics")]
            listing: super::list::Listing::new(),
        }
    }

    /// Takes the stack for a thread called `name`, unless another still has it.
    ///
    /// # Safety
    ///
    /// Unless stacks are guarded, `memory` must be `bytes` that belong to this record.
    pub(super) unsafe fn claim(
        &'static self,
        name: &'static str,
        memory: *mut u32,
        bytes: usize,
    ) -> Result<&'static Self> {
        if self.taken.swap(true, Acquire) && !self.reclaim() {
            let message = "cannot start the thread: another one still has its stack";
            return Err(Error::new(ErrorKind::InUse, message));
        }
        // SAFETY: the claim is ours, and only the thread that is yet to start reads the name.
        unsafe { self.name.get().write(Some(name)) };
        if self.bottom().is_null()
            && let Err(error) = self.place(memory, bytes)
        {
            // SAFETY: the claim is ours, and no thread has started.
            unsafe { self.give_up() };
            return Err(error);
        }
        Ok(self)
    }

    fn place(&'static self, memory: *mut u32, bytes: usize) -> Result<()> {
        if IS_GUARDED {
            // Not `bytes`: the tool gives the main stack of tests the size of the program's.
            let pages = stack_area::allocate(self.size.load(Relaxed))?;
            self.bottom.store(pages.as_ptr().cast(), Relaxed);
            mem::forget(pages);
        } else {
            self.bottom.store(memory, Relaxed);
            self.size.store(bytes, Relaxed);
        }
        let enlist = |earlier| {
            self.earlier.store(earlier, Relaxed);
            Some(ptr::from_ref(self).cast_mut())
        };
        let _ = LATEST.fetch_update(Release, Relaxed, enlist);
        Ok(())
    }

    /// Those that have memory. It takes no lock, so the report of a crash can use it.
    #[cfg(target_os = "horizon")]
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        // SAFETY: each link is null or came from a `&'static StackInfo`.
        let follow = |link: &AtomicPtr<Self>| unsafe { link.load(Acquire).as_ref() };
        core::iter::successors(follow(&LATEST), move |stack| follow(&stack.earlier))
    }

    /// Whether `address` lies in the stack, or in the gap below it.
    #[cfg(target_os = "horizon")]
    pub(crate) fn spans(&self, address: usize) -> bool {
        (self.bottom().addr() - STACK_GAP..=self.top().addr()).contains(&address)
    }

    /// # Safety
    ///
    /// No thread may use the stack ever again.
    #[cfg(target_os = "horizon")]
    pub(crate) unsafe fn free(&self) {
        if IS_GUARDED {
            let size = self.size.load(Relaxed);
            // SAFETY: `place` forgot these pages, and the caller vouches for the rest.
            drop(unsafe { crate::horizon::memory::Pages::from_raw(self.bottom(), size) });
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
    pub(crate) fn is_current(&self) -> bool {
        super::current_stack().is_some_and(|current| ptr::eq(current, self))
    }

    pub(crate) fn bottom(&self) -> *mut u8 {
        self.bottom.load(Relaxed).cast()
    }

    /// One past the highest byte, aligned to 8.
    pub(crate) fn top(&self) -> *mut u8 {
        self.bottom().wrapping_add(self.size.load(Relaxed))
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

    /// Panics if the stack has a canary, and that is dead. Only for the stack's own thread.
    #[inline]
    pub(crate) fn check(&self) {
        if USES_GIVEN_STACKS && !IS_GUARDED && self.untouched_words(CANARY_WORDS) < CANARY_WORDS {
            let overflow = fmt::from_fn(|f| self.describe_overflow(f));
            panic!("thread '{}' {overflow}", self.name());
        }
    }

    pub(crate) fn describe_overflow(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = ptr::slice_from_raw_parts(self.setting_name, self.setting_name_bytes);
        let setting = match IS_GUARDED {
            // SAFETY: `new` took the two from a `&'static str`.
            true => unsafe { str::from_utf8_unchecked(&*name) },
            false => "the size of its `Stack`, or its LEVERET_*_STACK",
        };
        let size = self.size.load(Relaxed);
        write!(f, "overflowed its stack of {size} bytes: raise {setting}")
    }

    /// Only for the stack's own thread, or whoever holds its handle.
    pub(crate) fn name(&self) -> &'static str {
        // SAFETY: nobody can claim the stack meanwhile.
        unsafe { *self.name.get() }.unwrap_or_default()
    }

    /// Runs `body` as the whole life of the thread that is on this stack.
    pub(crate) fn run_thread<T>(&'static self, body: impl FnOnce() -> T) -> T {
        seam::reset_floating_point();
        label_thread(self.name());
        #[cfg(feature = "diagnostics")]
        super::list::list_thread(self, self.name());
        // Without an entry the thread loses only its loans of priority and its name.
        let _adopted = Adopted::new(Some(self));
        #[cfg(leveret_std)]
        super::for_std::begin_thread();
        let result = body();
        #[cfg(leveret_std)]
        super::for_std::end_thread();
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
