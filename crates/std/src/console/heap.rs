//! `malloc` and its kin, on Leveret's heap.
//!
//! They are the allocator of a program that declares none. `std` also uses them for its own records
//! of threads, so they must not go through the program's allocator.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::ptr;

/// Grows into the free memory, unless `heap!` has stated a size.
static HEAP: leveret::heap::Allocator<0> = leveret::heap::Allocator;

// Tells the tool so.
std::arch::global_asm!(
    ".pushsection .leveret.notes, \"\", %progbits",
    ".word 7, 0, 0, 0",
    ".popsection",
);

/// A block starts with padding as long as its alignment, which ends in the block's `Layout`.
const LEAST_ALIGNMENT: usize = size_of::<Layout>();

fn layout_for(size: usize, alignment: usize) -> Option<Layout> {
    let alignment = alignment.max(LEAST_ALIGNMENT);
    Layout::from_size_align(size.checked_add(alignment)?, alignment).ok()
}

/// # Safety
///
/// `block` must be null, or have that layout.
unsafe fn hand_out(block: *mut u8, layout: Layout) -> *mut c_void {
    if block.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: the padding lies in the block, and holds a `Layout`.
    unsafe {
        let contents = block.add(layout.align());
        contents.cast::<Layout>().sub(1).write(layout);
        contents.cast()
    }
}

/// # Safety
///
/// `contents` must be from `hand_out`, and not null.
unsafe fn block_of(contents: *mut c_void) -> (*mut u8, Layout) {
    // SAFETY: the caller's promise.
    unsafe {
        let layout = contents.cast::<Layout>().sub(1).read();
        (contents.cast::<u8>().sub(layout.align()), layout)
    }
}

/// Out of line, as are the others: LLVM takes a pointer from a function of this name for the start
/// of an object, which the padding would lie outside of.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn memalign(alignment: usize, size: usize) -> *mut c_void {
    allocate(size, alignment)
}

fn allocate(size: usize, alignment: usize) -> *mut c_void {
    // SAFETY: the size is above 0, and the block has that layout.
    let allocate = |layout| unsafe { hand_out(HEAP.alloc(layout), layout) };
    layout_for(size, alignment).map_or(ptr::null_mut(), allocate)
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn malloc(size: usize) -> *mut c_void {
    allocate(size, 1)
}

#[unsafe(no_mangle)]
#[inline(never)]
pub(super) extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    let size = count.saturating_mul(size);
    let contents = allocate(size, 1);
    if !contents.is_null() {
        // SAFETY: it has that size.
        unsafe { contents.cast::<u8>().write_bytes(0, size) };
    }
    contents
}

#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn realloc(contents: *mut c_void, size: usize) -> *mut c_void {
    if contents.is_null() {
        return allocate(size, 1);
    }
    // SAFETY: the caller gives a live allocation.
    let (block, old) = unsafe { block_of(contents) };
    // SAFETY: the block has the old layout, and the new one has the same alignment.
    let resize = |new: Layout| unsafe { hand_out(HEAP.realloc(block, old, new.size()), new) };
    layout_for(size, old.align()).map_or(ptr::null_mut(), resize)
}

#[unsafe(no_mangle)]
#[inline(never)]
pub(super) unsafe extern "C" fn free(contents: *mut c_void) {
    if !contents.is_null() {
        // SAFETY: the caller gives a live allocation.
        unsafe {
            let (block, layout) = block_of(contents);
            HEAP.dealloc(block, layout);
        }
    }
}
