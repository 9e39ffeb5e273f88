//! talc, under a lock.

use core::alloc::Layout;
use core::ops::DerefMut;
use core::ptr::NonNull;

use talc::source::Manual;

use super::tally;

type Talc = talc::base::Talc<Manual, talc::DefaultBinning>;

#[cfg(target_os = "horizon")]
#[inline]
fn lock() -> impl DerefMut<Target = Talc> {
    use crate::wait::lock::Lock;
    static TALC: Lock<Talc> = Lock::new(Talc::new(Manual));
    TALC.lock()
}

/// The host's lock, since a thread that the model does not run may free a block too.
#[cfg(not(target_os = "horizon"))]
fn lock() -> impl DerefMut<Target = Talc> {
    use std::sync::{Mutex, PoisonError};
    static TALC: Mutex<Talc> = Mutex::new(Talc::new(Manual));
    TALC.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
///
/// The size must be above 0.
#[inline(never)]
pub(super) unsafe fn allocate(layout: Layout) -> Option<NonNull<u8>> {
    let mut talc = lock();
    // SAFETY: the caller's promise.
    let block = unsafe { talc.try_allocate(layout) }?;
    tally::note_resize(0, layout.size());
    Some(block)
}

/// # Safety
///
/// `block` must be from [`allocate`], have this layout, and not be used again.
#[inline(never)]
pub(super) unsafe fn free(block: *mut u8, layout: Layout) {
    let mut talc = lock();
    // SAFETY: the caller's promise.
    unsafe { talc.deallocate(block, layout) };
    tally::note_free(layout.size());
}

/// # Safety
///
/// `block` must be from [`allocate`] and have this layout, and `new_size` must be above 0.
pub(super) unsafe fn resize_in_place(block: *mut u8, layout: Layout, new_size: usize) -> bool {
    let mut talc = lock();
    // SAFETY: the caller's promise.
    let is_resized = unsafe { talc.try_realloc_in_place(block, layout, new_size) };
    if is_resized {
        tally::note_resize(layout.size(), new_size);
    }
    is_resized
}

/// Adds a region.
///
/// # Safety
///
/// The memory must be the heap's alone from now on.
pub(super) unsafe fn claim(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    let end = unsafe { lock().claim(start, bytes) };
    debug_assert!(end.is_some(), "a page holds talc's tables");
}

/// Adds `bytes` to the region that ends at `end`.
///
/// # Safety
///
/// As for [`claim`], and a region must end there, on a page boundary.
pub(super) unsafe fn extend(end: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { lock().extend(end, end.as_ptr().wrapping_add(bytes)) };
}
