//! What a host thread is to the model, and whose code it is in.

use std::cell::{Cell, UnsafeCell};
use std::ptr;

use crate::machine::{THREAD_BLOCK_SIZE, ThreadId};

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// Not a thread of the model.
    Outsider,
    Running(ThreadId),
    /// Has called ExitThread, and must now return from its entry function.
    Exiting(ThreadId),
}

pub(super) struct Local {
    pub role: Cell<Role>,
    /// Null for an outsider.
    pub block: Cell<*mut u8>,
    pub lookups: Cell<u32>,
    /// Whether it runs in the place of another host thread. See [`super::Identity`].
    pub is_guest: Cell<bool>,
    is_in_model: Cell<bool>,
    pub outsider_block: UnsafeCell<[u64; THREAD_BLOCK_SIZE as usize / 8]>,
}

thread_local! {
    // Constant and without a destructor, so it is cheap to reach and lasts as long as the thread.
    pub(super) static LOCAL: Local = const {
        Local {
            role: Cell::new(Role::Outsider),
            block: Cell::new(ptr::null_mut()),
            lookups: Cell::new(0),
            is_guest: Cell::new(false),
            is_in_model: Cell::new(false),
            outsider_block: UnsafeCell::new([0; _]),
        }
    };
}

pub(super) fn role() -> Role {
    LOCAL.with(|local| local.role.get())
}

pub(super) fn set_role(role: Role) {
    LOCAL.with(|local| local.role.set(role));
}

/// Whether the model runs the calling thread.
pub fn is_model_thread() -> bool {
    !matches!(role(), Role::Outsider)
}

/// Whether the calling thread is one of the program's, and in the program's own code.
///
/// The two share a process. So the program's allocator, and whatever replaces a function of the C
/// library, must leave the model's calls to the host.
pub fn is_in_program() -> bool {
    is_model_thread() && !is_in_model()
}

pub(super) fn is_in_model() -> bool {
    LOCAL.with(|local| local.is_in_model.get())
}

/// Runs `work` as the model's code: see [`is_in_program`].
pub fn as_model<T>(work: impl FnOnce() -> T) -> T {
    let was_in_model = LOCAL.with(|local| local.is_in_model.replace(true));
    let result = work();
    LOCAL.with(|local| local.is_in_model.set(was_in_model));
    result
}
