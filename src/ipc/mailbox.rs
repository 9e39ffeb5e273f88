//! Where the reactor leaves a session's request for its server.
//!
//! Mailboxes are static, since the reactor may write to one just as its connection is dropped.

use core::cell::UnsafeCell;
use core::mem;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use crate::base::settings::{IPC_SESSIONS, IPC_STATIC_BYTES};
use crate::horizon::ipc::{Descriptor, Message, RECEIVE_SLOTS, ReceiveSlots, Received};
use crate::horizon::seam::address_of;
use crate::horizon::{RawHandle, ResultCode, svc};
use crate::reactor::Recipient;
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

/// In word 0, it tells the kernel that there is no reply to send.
const NO_REPLY: u32 = 0xFFFF_0000;

static MAILBOXES: [Mailbox; IPC_SESSIONS] = [const { Mailbox::new() }; _];
/// The reactor's receive slots, which all sessions share.
static LANDING: [Buffer; RECEIVE_SLOTS] = [const { Buffer::new() }; _];

struct Buffer(UnsafeCell<[u8; IPC_STATIC_BYTES]>);

// SAFETY: only the reactor's thread uses the landing, and `is_busy` passes a mailbox's buffers on.
unsafe impl Sync for Buffer {}

impl Buffer {
    const fn new() -> Self {
        Self(UnsafeCell::new([0; _]))
    }
}

pub(super) struct Mailbox {
    is_claimed: AtomicBool,
    /// The buffers are the server's. Set by the reactor, and cleared after the reply.
    is_busy: AtomicBool,
    letter: Lock<heapless::Vec<Letter, 1>>,
    /// The static buffers of the request, and of the reply.
    incoming: Buffer,
    outgoing: Buffer,
}

pub(super) struct Letter {
    pub(super) request: Received,
    /// Whether all its static buffers were kept. If not, its descriptors must not be followed.
    pub(super) is_whole: bool,
}

impl Mailbox {
    const fn new() -> Self {
        Self {
            is_claimed: AtomicBool::new(false),
            is_busy: AtomicBool::new(false),
            letter: Lock::new(heapless::Vec::new()),
            incoming: Buffer::new(),
            outgoing: Buffer::new(),
        }
    }

    /// It is free again after [`release`](Recipient::release).
    pub(super) fn claim() -> Result<&'static Self> {
        let message = "cannot serve more sessions than LEVERET_IPC_SESSIONS allows";
        let take = |mailbox: &&Self| !mailbox.is_claimed.swap(true, Acquire);
        MAILBOXES
            .iter()
            .find(take)
            .ok_or(Error::new(ErrorKind::Full, message))
    }

    /// Whoever gets a letter has the buffers until [`finish`](Self::finish).
    pub(super) fn take(&self) -> Option<Letter> {
        self.letter.lock().pop()
    }

    pub(super) fn outgoing(&self) -> *mut [u8] {
        self.outgoing.0.get()
    }

    /// # Safety
    ///
    /// Nothing may refer to the buffers any more.
    pub(super) unsafe fn finish(&self) {
        self.is_busy.store(false, Release);
    }

    /// Moves the static buffers of `message` out of the landing, and says whether all are whole.
    ///
    /// # Safety
    ///
    /// Only for the reactor, while the buffers are its own.
    unsafe fn rescue_static_buffers(&self, message: &mut Message) -> Option<()> {
        // SAFETY: the caller's promise.
        let mut room: &mut [u8] = unsafe { &mut *self.incoming.0.get() };
        let mut is_used = [false; RECEIVE_SLOTS];
        for (descriptor, words) in message.clone().descriptors() {
            if let Descriptor::Static { slot, bytes } = descriptor {
                if mem::replace(&mut is_used[slot], true) {
                    // The second has overwritten the first.
                    return None;
                }
                // SAFETY: the caller's promise.
                let landed = unsafe { &*LANDING[slot].0.get() }.get(..bytes)?;
                let place = room.split_off_mut(..bytes)?;
                place.copy_from_slice(landed);
                message.0[words.start] = address_of(place.as_ptr());
            }
        }
        Some(())
    }
}

impl Recipient for Mailbox {
    fn wait_or_receive(&self, handles: &[RawHandle]) -> (svc::Result<()>, usize) {
        let mut slots = ReceiveSlots::closed();
        for (slot, buffer) in LANDING.iter().enumerate() {
            slots.open(slot, buffer.0.get());
        }
        slots.store_in_thread();
        Message::with_header(NO_REPLY).store_in_thread();
        // SAFETY: there is no reply, and the slots name memory that only this thread uses.
        unsafe { svc::reply_and_receive(handles, RawHandle::NONE) }
    }

    unsafe fn keep_request(&self) -> svc::Result<()> {
        let mut message = Message::from_thread();
        // The handle is not a session's, or the last request was leaked and never answered.
        if message.0[0] == NO_REPLY || self.is_busy.swap(true, Acquire) {
            return Err(ResultCode::MALFORMED_REQUEST);
        }
        // SAFETY: this is the reactor, and the mailbox was not busy.
        let is_whole = unsafe { self.rescue_static_buffers(&mut message) }.is_some();
        // SAFETY: the kernel has just made the handles, and they are kept once.
        let request = unsafe { Received::new(message) };
        // A mailbox that was not busy holds no letter.
        let _ = self.letter.lock().push(Letter { request, is_whole });
        Ok(())
    }

    fn release(&self) {
        drop(self.take());
        // SAFETY: a request borrows its connection, which is gone.
        unsafe { self.finish() };
        self.is_claimed.store(false, Release);
    }
}
