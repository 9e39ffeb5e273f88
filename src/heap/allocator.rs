//! The global allocator.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{self, NonNull};

#[cfg(not(target_os = "horizon"))]
use super::desktop;
use super::regions::{self, Growth};
use super::{arena, tally};
use crate::horizon::memory::PAGE_BYTES;

/// A heap of `SIZE` bytes, or with 0 of the free memory.
pub struct Allocator<const SIZE: usize>;

impl<const SIZE: usize> Allocator<SIZE> {
    /// The size in whole pages.
    pub const BYTES: usize = SIZE.next_multiple_of(PAGE_BYTES);

    const GROWTH: Growth = match SIZE {
        0 => Growth::OnDemand,
        _ => Growth::Once { bytes: Self::BYTES },
    };
}

// SAFETY: talc hands out blocks that fit their layouts, from pages that stay the heap's. On the
// desktop, a block goes back to the allocator whose memory it lies in.
unsafe impl<const SIZE: usize> GlobalAlloc for Allocator<SIZE> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        #[cfg(not(target_os = "horizon"))]
        if !desktop::is_program_running() {
            // SAFETY: the caller's promise.
            return unsafe { std::alloc::System.alloc(layout) };
        }
        // SAFETY: the caller promises a size above 0.
        let block = unsafe { arena::allocate(layout) };
        // SAFETY: as above.
        let block = block.or_else(|| unsafe { grow_or_refuse(layout, Self::GROWTH) });
        block.map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        #[cfg(not(target_os = "horizon"))]
        if !desktop::is_in_heap(block) {
            // SAFETY: the caller's promise.
            return unsafe { std::alloc::System.dealloc(block, layout) };
        }
        // SAFETY: the caller's promise.
        unsafe { arena::free(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        #[cfg(not(target_os = "horizon"))]
        let is_in_heap = desktop::is_in_heap(block);
        #[cfg(target_os = "horizon")]
        let is_in_heap = true;
        // SAFETY: the caller's promise.
        if is_in_heap && unsafe { arena::resize_in_place(block, layout, new_size) } {
            return block;
        }
        // SAFETY: the caller vouches for the block and the new size, and the two blocks are apart.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// # Safety
///
/// The size must be above 0.
#[cold]
#[inline(never)]
unsafe fn grow_or_refuse(layout: Layout, growth: Growth) -> Option<NonNull<u8>> {
    // SAFETY: the caller's promise.
    let block = regions::grow_until(layout, growth, || unsafe { arena::allocate(layout) });
    if block.is_none() {
        tally::note_refusal(layout.size());
    }
    block
}
