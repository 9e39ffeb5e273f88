//! The words of a message, and their place in the thread's block.
//!
//! Word 0 is the header. Plain words follow, then descriptors, which the kernel translates.

use core::ops::Range;
use core::ptr;

use crate::horizon::ResultCode;
use crate::horizon::seam::{address_of, pointer_to, thread_block};

pub(super) const WORDS: usize = 64;
pub(crate) const RECEIVE_SLOTS: usize = 16;
/// In a server's header, it tells the kernel that there is no reply to send.
pub(super) const NO_REPLY_ID: u16 = 0xFFFF;

const MESSAGE_OFFSET: usize = 0x80;
const SLOTS_OFFSET: usize = 0x180;

#[derive(Clone, Debug)]
pub(crate) struct Message(pub(crate) [u32; WORDS]);

pub(super) const fn make_header(id: u16, plain: usize, translated: usize) -> u32 {
    (id as u32) << 16 | (plain as u32) << 6 | translated as u32
}

impl Message {
    pub(crate) const EMPTY: Self = Self([0; WORDS]);

    pub(crate) const fn with_header(header: u32) -> Self {
        let mut message = Self::EMPTY;
        message.0[0] = header;
        message
    }

    pub(crate) fn id(&self) -> u16 {
        (self.0[0] >> 16) as u16
    }

    /// The result that a reply starts with. `None` if it is too malformed to have one.
    pub(super) fn result(&self) -> Option<ResultCode> {
        let (plain, _) = self.parts()?;
        (!plain.is_empty()).then(|| ResultCode::from_bits(self.0[1]))
    }

    /// Where the plain and the translated words lie, unless the header claims too many.
    pub(super) fn parts(&self) -> Option<(Range<usize>, Range<usize>)> {
        let (plain, translated) = (
            (self.0[0] >> 6 & 0x3F) as usize,
            (self.0[0] & 0x3F) as usize,
        );
        let (split, end) = (1 + plain, 1 + plain + translated);
        (end <= WORDS).then_some((1..split, split..end))
    }

    /// Each descriptor, with the places of the words that belong to it, up to a malformed one.
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = (Descriptor, Range<usize>)> {
        let mut left = self.parts().map_or(0..0, |(_, translated)| translated);
        core::iter::from_fn(move || {
            let descriptor = Descriptor::decode(self.0[left.next()?])?;
            let words = left.start..left.start + descriptor.words();
            left.start = words.end;
            (words.end <= left.end).then_some((descriptor, words))
        })
    }

    /// A copy of the calling thread's command buffer.
    pub(crate) fn from_thread() -> Self {
        // SAFETY: the buffer lies in this thread's own block.
        Self(unsafe { in_block::<[u32; WORDS]>(MESSAGE_OFFSET).read() })
    }

    /// Copies only the words that the header counts.
    pub(super) fn load_from_thread(&mut self) {
        // SAFETY: the buffer lies in this thread's own block, and no kernel call is made meanwhile.
        let buffer = unsafe { &*in_block::<[u32; WORDS]>(MESSAGE_OFFSET) };
        self.0[0] = buffer[0];
        let used = self.used_words();
        self.0[..used].copy_from_slice(&buffer[..used]);
    }

    /// Copies only the words that the header counts.
    pub(crate) fn store_in_thread(&self) {
        // SAFETY: the buffer lies in this thread's own block, and no kernel call is made meanwhile.
        let buffer = unsafe { &mut *in_block::<[u32; WORDS]>(MESSAGE_OFFSET) };
        let used = self.used_words();
        buffer[..used].copy_from_slice(&self.0[..used]);
    }

    fn used_words(&self) -> usize {
        self.parts().map_or(WORDS, |(_, translated)| translated.end)
    }
}

fn in_block<T>(offset: usize) -> *mut T {
    thread_block().wrapping_byte_add(offset).cast()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Descriptor {
    Handles { count: usize, moved: bool },
    ProcessId,
    Static { slot: usize, bytes: usize },
    Mapped { access: u32, bytes: usize },
}

impl Descriptor {
    pub(super) const MOST_STATIC_BYTES: usize = (1 << 18) - 1;
    pub(super) const MOST_MAPPED_BYTES: usize = (1 << 28) - 1;
    pub(super) const SERVER_READS: u32 = 2;
    pub(super) const SERVER_WRITES: u32 = 4;

    pub(super) fn decode(word: u32) -> Option<Self> {
        let field = |shift: u32| (word >> shift) as usize;
        Some(match word & 0xE {
            0 if word == Self::ProcessId.encode() => Self::ProcessId,
            0 if word & 0x20 == 0 => Self::Handles {
                count: field(26) + 1,
                moved: word & 0x10 != 0,
            },
            2 => Self::Static {
                slot: field(10) % RECEIVE_SLOTS,
                bytes: field(14),
            },
            0xA | 0xC | 0xE => Self::Mapped {
                access: word & 6,
                bytes: field(4),
            },
            _ => return None,
        })
    }

    pub(crate) fn encode(self) -> u32 {
        match self {
            Self::Handles { count, moved } => (count as u32 - 1) << 26 | u32::from(moved) << 4,
            Self::ProcessId => 0x20,
            Self::Static { slot, bytes } => (bytes as u32) << 14 | (slot as u32) << 10 | 2,
            Self::Mapped { access, bytes } => (bytes as u32) << 4 | 8 | access,
        }
    }

    /// How many words follow it.
    pub(super) fn words(self) -> usize {
        match self {
            Self::Handles { count, .. } => count,
            _ => 1,
        }
    }
}

/// Where the kernel puts the static buffers that a thread receives.
pub(crate) struct ReceiveSlots([[u32; 2]; RECEIVE_SLOTS]);

impl ReceiveSlots {
    /// Slots that take no bytes.
    pub(crate) fn closed() -> Self {
        Self([[Descriptor::Static { slot: 0, bytes: 0 }.encode(), 0]; _])
    }

    pub(crate) fn open(&mut self, slot: usize, buffer: *mut [u8]) {
        let bytes = buffer.len();
        let descriptor = Descriptor::Static { slot: 0, bytes };
        self.0[slot] = [descriptor.encode(), address_of(buffer.cast::<u8>())];
    }

    fn bytes_in(&self, slot: usize) -> usize {
        match Descriptor::decode(self.0[slot][0]) {
            Some(Descriptor::Static { bytes, .. }) => bytes,
            _ => 0,
        }
    }

    /// The buffer of each slot, which is empty if that is closed.
    pub(super) fn buffers(&self) -> impl Iterator<Item = *mut [u8]> {
        (0..RECEIVE_SLOTS).map(|slot| {
            ptr::slice_from_raw_parts_mut(pointer_to(self.0[slot][1]), self.bytes_in(slot))
        })
    }

    #[inline(never)]
    pub(super) fn have_room_for(&self, reply: &Message) -> bool {
        reply.descriptors().all(|(descriptor, _)| match descriptor {
            Descriptor::Static { slot, bytes } => bytes <= self.bytes_in(slot),
            _ => true,
        })
    }

    /// A copy of the calling thread's.
    pub(super) fn from_thread() -> Self {
        // SAFETY: the slots lie in this thread's own block.
        Self(unsafe { in_block::<[[u32; 2]; RECEIVE_SLOTS]>(SLOTS_OFFSET).read() })
    }

    pub(crate) fn store_in_thread(&self) {
        // SAFETY: the slots lie in this thread's own block.
        unsafe { in_block::<[[u32; 2]; RECEIVE_SLOTS]>(SLOTS_OFFSET).write(self.0) };
    }
}
