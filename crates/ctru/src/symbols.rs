//! The libctru and newlib that the program is linked with.

use core::alloc::Layout;
use core::ffi::c_int;
use core::ptr;

use leveret::horizon::RawHandle;
use leveret::host::{Arbitration, Libctru, ThreadLocals};

unsafe extern "C" {
    // From devkitARM's `3dsx.ld`.
    safe static __tdata_align: usize;
    static __tdata_lma: u8;
    static __tdata_lma_end: u8;
    static __tls_start: u8;
    static __tls_end: u8;

    // From newlib.
    static _impure_ptr: *const u8;
    safe fn atexit(handler: extern "C" fn()) -> c_int;

    // From `newlib.c`.
    safe static leveret_state_size: usize;
    safe static leveret_state_alignment: usize;
    fn leveret_init_state(state: *mut u8);
    fn leveret_reclaim_state(state: *mut u8);
}

/// What lies between two of the linker's symbols, which is more than either is declared to be.
fn between(start: *const u8, end: *const u8) -> *const [u8] {
    let bytes = end.addr() - start.addr();
    let start = ptr::with_exposed_provenance(start.expose_provenance());
    ptr::slice_from_raw_parts(start, bytes)
}

pub(crate) struct Linked;

// SAFETY: each method forwards to the symbol that its description names.
unsafe impl Libctru for Linked {
    fn thread_locals(&self) -> ThreadLocals {
        ThreadLocals {
            image: between(&raw const __tdata_lma, &raw const __tdata_lma_end),
            main: between(&raw const __tls_start, &raw const __tls_end),
            alignment: __tdata_align,
        }
    }

    fn main_state(&self) -> *const u8 {
        // SAFETY: newlib never changes it.
        unsafe { _impure_ptr }
    }

    fn state_layout(&self) -> Layout {
        // SAFETY: they are the size and alignment of a C type.
        unsafe { Layout::from_size_align_unchecked(leveret_state_size, leveret_state_alignment) }
    }

    unsafe fn init_state(&self, state: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { leveret_init_state(state) };
    }

    unsafe fn reclaim_state(&self, state: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { leveret_reclaim_state(state) };
    }

    unsafe fn arbitrate(&self, request: Arbitration) {
        // SAFETY: the caller's promise. The result does not tell a wake from a timeout.
        let _ = unsafe {
            ctru_sys::syncArbitrateAddressWithTimeout(
                request.address,
                request.kind,
                request.value,
                request.timeout,
            )
        };
    }

    fn service_manager(&self) -> Option<RawHandle> {
        // SAFETY: it points to a static, which changes only before `main` and after `exit`.
        let session = unsafe { *ctru_sys::srvGetSessionHandle() };
        (session != 0).then_some(RawHandle(session))
    }

    fn arguments(&self) -> *const u32 {
        // SAFETY: it only reads what the launcher wrote.
        unsafe { ctru_sys::envGetSystemArgList() }.cast()
    }

    fn at_exit(&self, handler: extern "C" fn()) -> bool {
        atexit(handler) == 0
    }
}
