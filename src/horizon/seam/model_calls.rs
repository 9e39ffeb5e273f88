//! Marks the time that a thread spends in the model, whose allocations are not the program's.
//!
//! Each function takes the place of its namesake in `native.rs`.

use core::cell::Cell;
use core::ptr::NonNull;
use core::sync::atomic::AtomicI32;

use super::{ThreadKey, platform};

std::thread_local!(static IS_IN_MODEL: Cell<bool> = const { Cell::new(false) });

/// Whether the calling thread is one of the program's, and in the program's code.
pub(crate) fn is_in_program() -> bool {
    leveret_sim::native::is_model_thread() && !IS_IN_MODEL.get()
}

pub(crate) fn as_model<T>(work: impl FnOnce() -> T) -> T {
    let was_in_model = IS_IN_MODEL.replace(true);
    let result = work();
    IS_IN_MODEL.set(was_in_model);
    result
}

pub(crate) unsafe fn call<const NUMBER: u8, const COUNT: usize>(inputs: [u32; COUNT]) -> [u32; 3] {
    // SAFETY: the caller vouches for the inputs.
    as_model(|| unsafe { platform::call::<NUMBER, COUNT>(inputs) })
}

pub(crate) unsafe fn call_with_six_outputs<const NUMBER: u8>(registers: [u32; 6]) -> [u32; 6] {
    // SAFETY: the caller vouches for the inputs.
    as_model(|| unsafe { platform::call_with_six_outputs::<NUMBER>(registers) })
}

pub(crate) fn thread_block() -> *mut u32 {
    as_model(platform::thread_block)
}

pub(crate) fn thread_key() -> ThreadKey {
    as_model(platform::thread_key)
}

pub(super) fn thread_counter() -> NonNull<AtomicI32> {
    as_model(platform::thread_counter)
}

pub(crate) fn address_of<T>(pointer: *const T) -> u32 {
    as_model(|| platform::address_of(pointer))
}

pub(crate) fn pointer_to<T>(address: u32) -> *mut T {
    as_model(|| platform::pointer_to(address))
}

pub(crate) fn probe(id: u32, value: usize) {
    as_model(|| platform::probe(id, value));
}

pub(crate) fn pool_opened(name: &str, first: usize, stride: usize, capacity: usize) {
    as_model(|| platform::pool_opened(name, first, stride, capacity));
}
