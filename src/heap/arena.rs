//! talc, under a lock.

use core::alloc::Layout;
use core::ops::DerefMut;
use core::ptr::NonNull;

use talc::{ErrOnOom, Span};

use super::tally;

type Talc = talc::Talc<ErrOnOom>;

#[cfg(target_os = "horizon")]
#[inline]
fn lock() -> impl DerefMut<Target = Talc> {
    use crate::wait::lock::Lock;
    static TALC: Lock<Talc> = Lock::new(Talc::new(ErrOnOom));
    TALC.lock()
}

/// The host's lock, since a thread that the model does not run may free a block too.
#[cfg(not(target_os = "horizon"))]
fn lock() -> impl DerefMut<Target = Talc> {
    use std::sync::{Mutex, PoisonError};
    static TALC: Mutex<Talc> = Mutex::new(Talc::new(ErrOnOom));
    // On macOS the first lock allocates, which must not come back here.
    crate::horizon::seam::as_model(|| TALC.lock()).unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
///
/// The size must be above 0.
#[inline(never)]
pub(super) unsafe fn allocate(layout: Layout) -> Option<NonNull<u8>> {
    let mut talc = lock();
    // SAFETY: the caller's promise.
    let block = unsafe { talc.malloc(layout) }.ok()?;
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
    unsafe { talc.free(NonNull::new_unchecked(block), layout) };
    tally::note_free(layout.size());
}

/// # Safety
///
/// `block` must be from [`allocate`] and have this layout, and `new_size` must be above 0.
pub(super) unsafe fn resize_in_place(block: *mut u8, layout: Layout, new_size: usize) -> bool {
    let mut talc = lock();
    // SAFETY: the caller's promise.
    let is_resized = unsafe {
        let block = NonNull::new_unchecked(block);
        if new_size <= layout.size() {
            talc.shrink(block, layout, new_size);
            true
        } else {
            talc.grow_in_place(block, layout, new_size).is_ok()
        }
    };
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
    let claimed = unsafe { lock().claim(Span::from_base_size(start, bytes)) };
    debug_assert!(claimed.is_ok(), "a page holds talc's tables");
}

/// Makes the region at `start`, which has `bytes`, longer by `more`.
///
/// # Safety
///
/// As for [`claim`], and it must be such a region, aligned to words.
pub(super) unsafe fn extend(start: *mut u8, bytes: usize, more: usize) {
    let region = Span::from_base_size(start, bytes);
    // SAFETY: the caller's promise.
    unsafe { lock().extend(region, region.extend(0, more)) };
}
