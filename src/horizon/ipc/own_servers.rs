//! Calls that the program's own servers may answer.
//!
//! A static buffer that is longer than its receiver's slot stops the kernel, and a server cannot
//! learn the length of a client's slots. So such a call opens every slot as wide as any reply of
//! those servers can be, and copies what arrives.

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use super::{ReceiveSlots, Writer};
use crate::base::settings::IPC_STATIC_BYTES;
use crate::horizon::{RawHandle, svc};

type Send = unsafe fn(&mut Writer, RawHandle) -> svc::Result<()>;

/// Set by the first server, so that only a program with one pays for the buffer on its stacks.
static SEND: AtomicPtr<Send> = AtomicPtr::new(ptr::null_mut());

/// Before the program serves anything.
pub(crate) fn prepare() {
    static WITH_WIDE_SLOTS: Send = send_with_wide_slots;
    SEND.store(ptr::from_ref(&WITH_WIDE_SLOTS).cast_mut(), Relaxed);
}

pub(super) fn exist() -> bool {
    !SEND.load(Relaxed).is_null()
}

/// # Safety
///
/// As for [`Writer::send_request`], and only if such servers [`exist`].
pub(super) unsafe fn send(request: &mut Writer, session: RawHandle) -> svc::Result<()> {
    // SAFETY: the caller's promise, by which it came from a `&'static Send`.
    unsafe { (*SEND.load(Relaxed))(request, session) }
}

/// The slots overlap, each starting where the one before ends by the client's declaration. So a
/// reply that keeps to that arrives whole, and no other leaves the landing.
unsafe fn send_with_wide_slots(request: &mut Writer, session: RawHandle) -> svc::Result<()> {
    let mut landing = [0_u8; 2 * IPC_STATIC_BYTES];
    let declared = mem::replace(&mut request.slots, ReceiveSlots::closed());
    let places = || {
        declared.buffers().scan(0, |next, buffer| {
            let start = (*next).min(IPC_STATIC_BYTES);
            *next = start + buffer.len().min(IPC_STATIC_BYTES);
            Some((buffer.cast::<u8>(), start, *next - start))
        })
    };
    let base = landing.as_mut_ptr();
    for (slot, (buffer, start, bytes)) in places().enumerate() {
        let place = base.wrapping_add(start);
        request
            .slots
            .open(slot, ptr::slice_from_raw_parts_mut(place, IPC_STATIC_BYTES));
        if bytes > 0 {
            // SAFETY: the caller vouches for the buffer, and the place lies in the landing.
            unsafe { place.copy_from_nonoverlapping(buffer, bytes) };
        }
    }
    // SAFETY: the caller's promise. The landing outlives the call.
    let sent = unsafe { request.send_request(session) };
    for (buffer, start, bytes) in places().filter(|&(_, _, bytes)| bytes > 0) {
        // SAFETY: as for the copy above.
        unsafe { buffer.copy_from_nonoverlapping(base.add(start), bytes) };
    }
    request.slots = declared;
    sent
}
