//! `errno`, and the texts of its values.

use std::ffi::{c_char, c_int};

use super::keys::ThreadState;

/// Both have the kind `Unsupported`. There are two, so that each can point to its replacement.
pub(super) const NO_FILES: c_int = libc::ENOSYS;
pub(super) const NO_NETWORK: c_int = libc::EOPNOTSUPP;

/// Sets `errno`, and gives what a failed call returns.
pub(super) fn fail(code: c_int) -> c_int {
    ThreadState::with(|state| state.errno.set(code));
    -1
}

#[unsafe(no_mangle)]
extern "C" fn __errno() -> *mut c_int {
    ThreadState::with(|state| state.errno.as_ptr())
}

#[unsafe(export_name = "__xpg_strerror_r")]
unsafe extern "C" fn strerror_r(code: c_int, buffer: *mut c_char, room: usize) -> c_int {
    let text = match code {
        NO_FILES => {
            "`std` has no files, input or processes on the 3DS: use `leveret::fs` and `leveret::input`"
        }
        NO_NETWORK => "`std::net` is not provided on the 3DS: use `leveret::net`",
        libc::EAGAIN => "the program has too many threads, or no room for another stack",
        libc::ENOMEM => "there is not enough memory",
        libc::EINVAL => "an argument is not valid",
        libc::EIO => "a system service failed",
        _ => "unknown error",
    };
    let Some(room) = room.checked_sub(1) else {
        return libc::ERANGE;
    };
    let length = text.len().min(room);
    // SAFETY: the caller's buffer has room for these bytes and one more.
    unsafe {
        buffer.copy_from_nonoverlapping(text.as_ptr().cast(), length);
        buffer.add(length).write(0);
    }
    0
}
