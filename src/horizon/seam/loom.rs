//! The seam under loom, where the small kernel of `crates/loom` takes the calls.

use core::ptr::NonNull;
use core::sync::atomic::AtomicI32;

use crate::horizon::seam::ThreadKey;
pub(crate) use crate::kernel::{address_of, pointer_to, thread_block};

/// Issues an SVC with `inputs` in r0 onwards, and returns r0 to r2.
///
/// # Safety
///
/// The inputs must be valid for the call.
pub(crate) unsafe fn call<const NUMBER: u8, const COUNT: usize>(inputs: [u32; COUNT]) -> [u32; 3] {
    // SAFETY: the caller vouches for the inputs.
    unsafe { crate::kernel::call(NUMBER, &inputs) }
}

/// # Safety
///
/// As for [`call`].
pub(crate) unsafe fn call_with_six_outputs<const NUMBER: u8>(_: [u32; 6]) -> [u32; 6] {
    panic!("SVC {NUMBER:#04x} does not exist under loom");
}

pub(crate) fn thread_key() -> ThreadKey {
    ThreadKey(crate::kernel::thread_number())
}

/// Nothing else uses the block's first word here.
pub(super) fn thread_counter() -> NonNull<AtomicI32> {
    NonNull::new(thread_block().cast()).unwrap()
}

/// The host has set its own floating-point mode.
pub(crate) fn reset_floating_point() {}

pub(crate) fn probe(_id: u32, _value: usize) {}

pub(crate) fn pool_opened(_name: &str, _first: usize, _stride: usize, _capacity: usize) {}

pub(crate) fn require_kernel_thread() {}

#[inline(always)]
pub(crate) fn pause_devices() -> impl Sized {}
