//! Encoding a message.

use super::message::{Descriptor, Message, NO_REPLY_ID, ReceiveSlots, make_header};
use crate::horizon::seam::address_of;
use crate::horizon::{RawHandle, ResultCode, svc};

/// Nothing is mapped below it.
const LOWEST_ADDRESS: usize = 0x1000;

/// A message being written. Plain and translated words each have a cursor, so a command may list
/// its fields in any order.
pub struct Writer {
    pub(crate) message: Message,
    pub(super) slots: ReceiveSlots,
    is_reply: bool,
    next_plain: usize,
    next_translated: usize,
    /// The bytes of all static buffers, both ways.
    pub(super) static_bytes: usize,
    /// A buffer is longer than its descriptor can say, so the message must not be sent.
    pub(super) is_oversized: bool,
    /// If not, owned handles are copied, and stay their fields' to close.
    pub(super) may_move_handles: bool,
    pub(super) moves_handles: bool,
    /// The handles that it moves have arrived, or been closed.
    pub(super) has_lost_handles: bool,
}

impl Writer {
    #[inline(never)]
    pub(crate) fn new(id: u16, plain: usize) -> Self {
        Self {
            message: Message::with_header(make_header(id, plain, 0)),
            slots: ReceiveSlots::closed(),
            is_reply: false,
            next_plain: 1,
            next_translated: 1 + plain,
            static_bytes: 0,
            is_oversized: false,
            may_move_handles: true,
            moves_handles: false,
            has_lost_handles: false,
        }
    }

    /// A reply that starts with `result`, which `plain` does not count.
    pub(crate) fn reply(id: u16, result: ResultCode, plain: usize) -> Self {
        // Under that number it would never be sent.
        let id = if id == NO_REPLY_ID { 0 } else { id };
        let mut writer = Self::new(id, 1 + plain);
        writer.is_reply = true;
        writer.plain(result.bits());
        writer
    }

    /// Sends the message, which must be in the thread's block, and waits for the reply.
    ///
    /// # Safety
    ///
    /// The memory and handles that it names must allow what it says of them.
    #[inline]
    pub(super) unsafe fn send_request(&mut self, session: RawHandle) -> svc::Result<()> {
        // All are replaced, so that no reply can land in a buffer that other code left there.
        let earlier = ReceiveSlots::from_thread();
        self.slots.store_in_thread();
        // SAFETY: the caller's promise.
        let sent = unsafe { self.send(|| svc::send_sync_request(session)) };
        earlier.store_in_thread();
        sent
    }

    /// Replaces a reply's result. A request has none.
    pub(super) fn result(&mut self, result: ResultCode) {
        if self.is_reply {
            self.message.0[1] = result.bits();
        }
    }

    #[inline(never)]
    pub(crate) fn plain(&mut self, word: u32) {
        self.message.0[self.next_plain] = word;
        self.next_plain += 1;
    }

    #[inline(never)]
    pub(crate) fn translated(&mut self, descriptor: Descriptor, words: &[u32]) {
        let place = &mut self.message.0[self.next_translated..][..1 + words.len()];
        place[0] = descriptor.encode();
        place[1..].copy_from_slice(words);
        self.next_translated += 1 + words.len();
        self.message.0[0] += 1 + words.len() as u32;
    }

    #[inline(never)]
    pub(crate) fn send_static(&mut self, slot: usize, buffer: *const [u8]) {
        let bytes = self.count_static(buffer.len());
        // Rust gives an empty slice an address such as 1, where libctru sends none.
        let address = match buffer.addr() < LOWEST_ADDRESS {
            true => 0,
            false => address_of(buffer.cast::<u8>()),
        };
        self.translated(Descriptor::Static { slot, bytes }, &[address]);
    }

    #[inline(never)]
    pub(super) fn receive_static(&mut self, slot: usize, buffer: &mut [u8]) {
        self.count_static(buffer.len());
        self.slots.open(slot, buffer);
    }

    #[inline(never)]
    pub(super) fn map(&mut self, access: u32, buffer: *const [u8]) {
        let bytes = buffer.len();
        self.is_oversized |= bytes > Descriptor::MOST_MAPPED_BYTES;
        let address = address_of(buffer.cast::<u8>());
        self.translated(Descriptor::Mapped { access, bytes }, &[address]);
    }

    fn count_static(&mut self, bytes: usize) -> usize {
        self.is_oversized |= bytes > Descriptor::MOST_STATIC_BYTES;
        self.static_bytes = self.static_bytes.saturating_add(bytes);
        bytes
    }
}
