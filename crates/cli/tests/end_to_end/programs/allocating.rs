#![no_std]
#![no_main]

extern crate alloc;

use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;

struct Exhausted;

unsafe impl GlobalAlloc for Exhausted {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        malloc(black_box(layout.size()))
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static HEAP: Exhausted = Exhausted;

#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut u8 {
    black_box(size);
    black_box(core::ptr::null_mut())
}

fn app() {
    black_box(alloc::boxed::Box::new(1));
    black_box(unsafe { HEAP.alloc(Layout::new::<u32>()) });
}

leveret::main!(app);
