//! libctru's words at the start of each thread's block. Their layout is private to libctru.

use super::ThreadLocals;
use crate::horizon::host_hooks::LIBCTRU_MARK;
use crate::horizon::seam::{address_of, thread_block};
use crate::{Error, ErrorKind, Result};

/// The ARM ABI puts the thread pointer at least this far below the thread-locals.
pub(super) const HEADER_BYTES: usize = 8;

/// All that comes before the kernel's words at 0x40.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct ThreadVars {
    mark: u32,
    /// libctru's record of a thread that it made. The main thread has none, nor have Leveret's.
    record: u32,
    state: u32,
    thread_pointer: u32,
    /// Settings for `fs:USER` and `srv:`, for which 0 is the default, and room for more.
    rest: [u32; 12],
}

const _: () = assert!(size_of::<ThreadVars>() == 0x40);

/// Checks that the calling thread is the main one, and has its words where they are expected.
pub(super) fn check_main(state: *const u8, locals: &ThreadLocals) -> Result<()> {
    // SAFETY: the words lie in this thread's own block.
    let found = unsafe { thread_block().cast::<ThreadVars>().read_volatile() };
    let thread_pointer = locals.main.cast::<u8>().wrapping_sub(HEADER_BYTES);
    let has_main_state = found.state == address_of(state);
    let message = if found.mark != LIBCTRU_MARK {
        "cannot attach: libctru did not start this thread, or marks its threads in a way that \
         Leveret does not know"
    } else if found.record != 0 && !has_main_state {
        "cannot attach: this is not the main thread, or this libctru lays out its threads in a \
         way that Leveret does not know"
    } else if found.record != 0 || !has_main_state {
        "cannot attach: this libctru keeps newlib's state where Leveret does not expect it"
    } else if found.thread_pointer != address_of(thread_pointer)
        || locals.image.len() > locals.main.len()
        || !locals.alignment.is_power_of_two()
    {
        "cannot attach: this libctru lays out thread-locals in a way that Leveret does not know"
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Makes the calling thread one that libctru knows.
///
/// # Safety
///
/// Both must be set up, and be this thread's alone until it calls [`clear`].
pub(super) unsafe fn fill(state: *mut u8, thread_pointer: *mut u8) {
    write(ThreadVars {
        mark: LIBCTRU_MARK,
        state: address_of(state),
        thread_pointer: address_of(thread_pointer),
        ..ThreadVars::default()
    });
}

/// The kernel may give the block to a later thread as it is.
pub(super) fn clear() {
    write(ThreadVars::default());
}

/// Volatile, since the compiler cannot tell that thread-locals are reached through these words.
fn write(words: ThreadVars) {
    // SAFETY: the words lie in this thread's own block.
    unsafe { thread_block().cast::<ThreadVars>().write_volatile(words) };
}
