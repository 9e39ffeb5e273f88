//! The memory calls that a host program would make for itself.

use core::mem::MaybeUninit;

use leveret::horizon::{Handle, RawHandle};

const HEAP: u32 = 0x0800_0000;
const HEAP_END: u32 = 0x0E00_0000;

/// # Safety
///
/// The inputs must be valid for the call.
#[cfg(target_os = "horizon")]
unsafe fn svc<const NUMBER: u8>(mut r: [u32; 6]) -> [u32; 6] {
    // SAFETY: the kernel destroys only these registers.
    unsafe {
        core::arch::asm!(
            "svc {number}", number = const NUMBER,
            inout("r0") r[0], inout("r1") r[1], inout("r2") r[2],
            inout("r3") r[3], inout("r4") r[4], inout("r5") r[5], out("r12") _,
        );
    }
    r
}

/// # Safety
///
/// The inputs must be valid for the call.
#[cfg(not(target_os = "horizon"))]
unsafe fn svc<const NUMBER: u8>(mut registers: [u32; 6]) -> [u32; 6] {
    // SAFETY: the caller's promise.
    unsafe { leveret_sim::native::svc(NUMBER, &mut registers) };
    registers
}

#[cfg(target_os = "horizon")]
fn pointer_to(address: u32) -> *mut u8 {
    core::ptr::with_exposed_provenance_mut(address as usize)
}
#[cfg(not(target_os = "horizon"))]
use leveret_sim::native::pointer_to;

pub fn first_free_heap_address() -> u32 {
    let mut address = HEAP;
    loop {
        // SAFETY: the query touches no memory.
        let [_, base, size, _, state, _] = unsafe { svc::<0x02>([0, 0, address, 0, 0, 0]) };
        if state == 0 {
            return address;
        }
        address = base + size;
    }
}

fn allocate_at(address: u32, bytes: u32) -> bool {
    // SAFETY: the kernel refuses an address that is in use.
    unsafe { svc::<0x01>([3, address, 0, bytes, 3, 0])[0] == 0 }
}

/// Heap that is never freed.
pub fn allocate(bytes: u32) -> &'static mut [MaybeUninit<u8>] {
    let address = first_free_heap_address();
    assert!(allocate_at(address, bytes));
    // SAFETY: the pages are new.
    unsafe { core::slice::from_raw_parts_mut(pointer_to(address).cast(), bytes as usize) }
}

/// Leaves less heap than the socket service needs, as libctru does, at the cost of a page for
/// each MiB of addresses.
pub fn use_up_the_heap() {
    for address in (first_free_heap_address()..HEAP_END).step_by(0x10_0000) {
        assert!(allocate_at(address, 0x1000));
    }
}

/// A block of new heap, such as `socInit` makes.
pub fn block_for_the_service(bytes: u32) -> Handle {
    let address = first_free_heap_address();
    assert!(allocate_at(address, bytes));
    // SAFETY: the pages are never touched or freed.
    let [result, handle, ..] = unsafe { svc::<0x1E>([3, address, bytes, 0, 0, 0]) };
    assert_eq!(result, 0);
    // SAFETY: the kernel has just made it.
    unsafe { Handle::from_raw(RawHandle(handle)) }
}
