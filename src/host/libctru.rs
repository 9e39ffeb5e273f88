//! What Leveret needs of libctru and newlib.

use core::alloc::Layout;

use crate::horizon::RawHandle;

/// The symbols of libctru and newlib that Leveret uses. Each method only forwards to one.
///
/// # Safety
///
/// Each method must do what its description says, on any thread, and must not call Leveret.
pub unsafe trait Libctru: Sync {
    /// What the linker made of the program's thread-local variables.
    fn thread_locals(&self) -> ThreadLocals;

    /// `_impure_ptr`, the main thread's newlib state.
    fn main_state(&self) -> *const u8;

    /// The size and alignment of a newlib state, `struct _reent`.
    fn state_layout(&self) -> Layout;

    /// Makes a fresh newlib state that has the main thread's standard streams.
    ///
    /// # Safety
    ///
    /// `state` must be writable, with the layout of [`state_layout`](Self::state_layout).
    unsafe fn init_state(&self, state: *mut u8);

    /// Frees what a newlib state has allocated, and leaves the standard streams open.
    ///
    /// # Safety
    ///
    /// `state` must be the calling thread's, from [`init_state`](Self::init_state), and is not
    /// used afterwards.
    unsafe fn reclaim_state(&self, state: *mut u8);

    /// `syncArbitrateAddressWithTimeout`.
    ///
    /// # Safety
    ///
    /// `request` must be one that Leveret made for this call.
    unsafe fn arbitrate(&self, request: Arbitration);

    /// `srvGetSessionHandle`, unless that session is closed.
    fn service_manager(&self) -> Option<RawHandle>;

    /// `envGetSystemArgList`: null, or the launcher's block, which lasts and never changes.
    fn arguments(&self) -> *const u32;

    /// `atexit`. Says whether there was room.
    fn at_exit(&self, handler: extern "C" fn()) -> bool;
}

/// The linker's symbols for thread-local variables.
#[derive(Clone, Copy, Debug)]
pub struct ThreadLocals {
    /// From `__tdata_lma` to `__tdata_lma_end`: the initial values. The rest starts as zeros.
    pub image: *const [u8],
    /// From `__tls_start` to `__tls_end`: the main thread's copy.
    pub main: *const [u8],
    /// `__tdata_align`.
    pub alignment: usize,
}

/// The arguments of `syncArbitrateAddressWithTimeout`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Arbitration {
    /// The word to sleep on, or whose sleeper to wake.
    pub address: *mut i32,
    /// An `ArbitrationType`.
    pub kind: u8,
    /// What the word is compared with, or how many to wake.
    pub value: i32,
    /// In nanoseconds.
    pub timeout: i64,
}
