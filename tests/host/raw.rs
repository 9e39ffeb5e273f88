//! The kernel as C code uses it, past Leveret.

use core::cell::UnsafeCell;

use leveret::horizon::{Handle, RawHandle};
use leveret::thread::Priority;

pub use self::seam::*;

#[cfg(target_os = "horizon")]
mod seam {
    use core::arch::asm;
    use core::ptr;

    /// # Safety
    ///
    /// The registers must be valid for the call.
    pub unsafe fn svc<const NUMBER: u8>(mut r: [u32; 6]) -> [u32; 6] {
        // SAFETY: the caller's promise.
        unsafe {
            asm!(
                "svc {}", const NUMBER,
                inout("r0") r[0], inout("r1") r[1], inout("r2") r[2],
                inout("r3") r[3], inout("r4") r[4], inout("r5") r[5], out("r12") _,
            );
        }
        r
    }

    pub fn thread_block() -> *mut u32 {
        let block;
        // SAFETY: user mode may read this register.
        unsafe { asm!("mrc p15, 0, {}, c13, c0, 3", out(reg) block) };
        block
    }

    pub fn address_of(pointer: *const u8) -> u32 {
        pointer.expose_provenance() as u32
    }

    pub fn pointer_to(address: u32) -> *mut u8 {
        ptr::with_exposed_provenance_mut(address as usize)
    }
}

#[cfg(not(target_os = "horizon"))]
mod seam {
    use leveret_sim::native;
    pub use leveret_sim::native::{address_of, pointer_to};

    /// # Safety
    ///
    /// The registers must be valid for the call.
    pub unsafe fn svc<const NUMBER: u8>(mut registers: [u32; 6]) -> [u32; 6] {
        // SAFETY: the caller's promise.
        unsafe { native::svc(NUMBER, &mut registers) };
        registers
    }

    pub fn thread_block() -> *mut u32 {
        native::thread_block().cast()
    }
}

pub const CREATE_ARBITER: u8 = 0x21;
pub const ARBITRATE: u8 = 0x22;
pub const CONNECT_TO_PORT: u8 = 0x2D;

/// The word at `offset` in the calling thread's block.
pub fn word(offset: usize) -> u32 {
    assert!(offset < 0x200);
    // SAFETY: it lies in the block.
    unsafe { thread_block().byte_add(offset).read_volatile() }
}

pub fn set_word(offset: usize, value: u32) {
    assert!(offset < 0x200);
    // SAFETY: it lies in the block.
    unsafe { thread_block().byte_add(offset).write_volatile(value) };
}

/// The handle that a call has made.
pub fn created([result, handle, ..]: [u32; 6]) -> Handle {
    assert_eq!(result, 0);
    // SAFETY: the kernel has just given it out.
    unsafe { Handle::from_raw(RawHandle(handle)) }
}

/// Memory that C code would simply declare.
#[repr(C, align(128))]
pub struct Global<T>(UnsafeCell<T>);

// SAFETY: it gives out only raw pointers.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.0.get().cast()
    }
}

/// Runs `body` on a thread that Leveret does not know, and gives the thread's handle.
///
/// # Safety
///
/// No other thread may be on `stack`.
pub unsafe fn start_thread<const BYTES: usize>(
    stack: &'static Global<[u8; BYTES]>,
    priority: Priority,
    body: &'static fn(),
) -> Handle {
    extern "C" fn entry(body: u32) {
        // SAFETY: it is the address of a `&'static fn()`.
        unsafe { pointer_to(body).cast::<fn()>().read()() };
        // SAFETY: this is the thread's last act.
        unsafe { svc::<0x09>([0; _]) };
    }
    let entry = address_of(entry as *const u8);
    let body = address_of(core::ptr::from_ref(body).cast());
    let top = address_of(stack.as_ptr().wrapping_add(BYTES));
    // SAFETY: the caller vouches for the stack.
    created(unsafe { svc::<0x08>([priority.level().into(), entry, body, top, 0, 0]) })
}
