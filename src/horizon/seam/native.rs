//! The seam on the desktop, where the model of Horizon is the kernel.

use core::ptr::NonNull;
use core::sync::atomic::AtomicI32;

use leveret_sim::native;

use crate::horizon::seam::ThreadKey;
pub(crate) use leveret_sim::native::{as_model, is_in_program, pool_opened, probe};

/// Issues an SVC with `inputs` in r0 onwards, and returns r0 to r2.
///
/// # Safety
///
/// The inputs must be valid for the call.
pub(crate) unsafe fn call<const NUMBER: u8, const COUNT: usize>(inputs: [u32; COUNT]) -> [u32; 3] {
    let mut registers = [0; 6];
    registers[..COUNT].copy_from_slice(&inputs);
    // SAFETY: the caller vouches for the inputs.
    let [r0, r1, r2, ..] = unsafe { call_with_six_outputs::<NUMBER>(registers) };
    [r0, r1, r2]
}

/// As [`call`], for a call with outputs in r4 and r5.
///
/// # Safety
///
/// The inputs must be valid for the call.
pub(crate) unsafe fn call_with_six_outputs<const NUMBER: u8>(mut registers: [u32; 6]) -> [u32; 6] {
    // SAFETY: the caller vouches for the inputs.
    unsafe { native::svc(NUMBER, &mut registers) };
    registers
}

/// The calling thread's block of 0x200 bytes.
pub(crate) fn thread_block() -> *mut u32 {
    native::thread_block().cast()
}

pub(crate) fn thread_key() -> ThreadKey {
    // The block is aligned, so the shift loses nothing and clears the top two bits.
    ThreadKey(address_of(thread_block()) >> 2)
}

pub(super) fn thread_counter() -> NonNull<AtomicI32> {
    std::thread_local!(static COUNTER: AtomicI32 = const { AtomicI32::new(0) });
    // As on the console. The model's clock counts these reads, so a loop that never waits takes time.
    thread_block();
    COUNTER.with(NonNull::from_ref)
}

pub(crate) fn address_of<T>(pointer: *const T) -> u32 {
    native::address_of(pointer.cast())
}

pub(crate) fn pointer_to<T>(address: u32) -> *mut T {
    native::pointer_to(address).cast()
}

/// The host has set its own floating-point mode.
pub(crate) fn reset_floating_point() {}

/// The model's devices use their memory with no lock, so they rest until the result is dropped.
#[track_caller]
pub(crate) fn pause_devices() -> native::KeptTurn {
    require_kernel_thread();
    native::keep_turn()
}

#[track_caller]
pub(crate) fn require_kernel_thread() {
    assert!(
        native::is_model_thread(),
        "the screens, the buttons and shared memory cannot be used from a `std::thread`: start the thread with \
         `leveret::thread`"
    );
}
