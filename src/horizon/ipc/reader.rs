//! Decoding a message that has arrived.

use core::cell::Cell;
use core::ops::Range;
use core::{mem, ptr};

use super::message::{Descriptor, Message, RECEIVE_SLOTS};
use crate::horizon::seam::pointer_to;
use crate::horizon::{Handle, RawHandle, ResultCode};

/// A message as the kernel delivered it. The handles that no field takes are closed with it.
pub(crate) struct Received(Message);

impl Received {
    /// # Safety
    ///
    /// The handles in `message` must be the caller's to close.
    pub(crate) unsafe fn new(message: Message) -> Self {
        Self(message)
    }

    pub(crate) fn message(&self) -> &Message {
        &self.0
    }

    /// # Safety
    ///
    /// The request's buffers must be valid, and nobody else's, for as long as `self` is borrowed.
    pub(crate) unsafe fn read_request<'a>(
        &'a mut self,
        scratch: Scratch<'a>,
    ) -> Option<Reader<'a>> {
        let (plain, translated) = self.0.parts()?;
        Some(Reader {
            scratch: Some(scratch),
            ..Reader::new(&mut self.0, plain, translated)
        })
    }
}

impl Drop for Received {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`. A field that took a handle left 0.
        unsafe { close_handles(&self.0) };
    }
}

/// # Safety
///
/// Each handle in `message` must be 0, or the caller's to close.
#[inline(never)]
pub(super) unsafe fn close_handles(message: &Message) {
    for (descriptor, places) in message.descriptors() {
        if let Descriptor::Handles { .. } = descriptor {
            for &word in &message.0[places] {
                // SAFETY: the caller's promise.
                drop(unsafe { own(word) });
            }
        }
    }
}

/// # Safety
///
/// `word` must be 0, or a handle that is the caller's to close.
unsafe fn own(word: u32) -> Option<Handle> {
    // SAFETY: the caller's promise.
    (word != 0).then(|| unsafe { Handle::from_raw(RawHandle(word)) })
}

/// A server's memory for the static buffers of its reply.
pub(crate) struct Scratch<'a> {
    pub(crate) free: &'a mut [u8],
    /// What was lent to the handler, for each of the client's slots.
    pub(crate) lent: &'a [Cell<Option<*const [u8]>>; RECEIVE_SLOTS],
}

/// A message being read. Each method gives `None` if the next words are not what it asks for.
pub struct Reader<'a> {
    words: &'a [Cell<u32>],
    plain: Range<usize>,
    translated: Range<usize>,
    /// What is left of a descriptor with several handles.
    handles: Range<usize>,
    pub(super) result: ResultCode,
    /// Only a request has this, and only a request's buffers can be read.
    scratch: Option<Scratch<'a>>,
}

impl<'a> Reader<'a> {
    fn new(message: &'a mut Message, plain: Range<usize>, translated: Range<usize>) -> Self {
        Self {
            words: Cell::from_mut(&mut message.0[..]).as_slice_of_cells(),
            plain,
            translated,
            handles: 0..0,
            result: ResultCode::SUCCESS,
            scratch: None,
        }
    }

    /// Reads what follows a reply's result. Words may be left over, since services differ between
    /// system versions.
    ///
    /// # Safety
    ///
    /// The handles in `reply` must be the caller's to close.
    #[inline(never)]
    pub(super) unsafe fn of_reply(reply: &'a mut Message) -> Self {
        let (plain, translated) = reply.parts().unwrap_or_default();
        Self {
            result: ResultCode::from_bits(reply.0[1]),
            ..Self::new(reply, plain.start + 1..plain.end, translated)
        }
    }

    #[inline(never)]
    pub(super) fn plain(&mut self) -> Option<u32> {
        Some(self.words[self.plain.next()?].get())
    }

    /// Whether the fields took every word.
    pub(crate) fn is_finished(&self) -> bool {
        self.plain.is_empty() && self.translated.is_empty() && self.handles.is_empty()
    }

    fn descriptor(&mut self) -> Option<(Descriptor, Range<usize>)> {
        let descriptor = Descriptor::decode(self.words[self.translated.next()?].get())?;
        let places = self.translated.start..self.translated.start + descriptor.words();
        self.translated.start = places.end;
        (places.end <= self.translated.end).then_some((descriptor, places))
    }

    pub(super) fn process_id(&mut self) -> Option<u32> {
        let (descriptor, places) = self.descriptor()?;
        (descriptor == Descriptor::ProcessId).then(|| self.words[places.start].get())
    }

    /// Copied and moved handles look alike to the receiver, however they are grouped.
    #[inline(never)]
    fn handle_word(&mut self) -> Option<&'a Cell<u32>> {
        if self.handles.is_empty() {
            let (Descriptor::Handles { .. }, places) = self.descriptor()? else {
                return None;
            };
            self.handles = places;
        }
        Some(&self.words[self.handles.next()?])
    }

    pub(super) fn take_handle(&mut self) -> Option<Option<Handle>> {
        // SAFETY: the message owned it, and is left with 0.
        Some(unsafe { own(self.handle_word()?.take()) })
    }

    pub(super) fn borrow_handle(&mut self) -> Option<Option<&'a Handle>> {
        let word = self.handle_word()?;
        // SAFETY: a `Handle` is its number, and the reader never comes back to this word.
        Some((word.get() != 0).then(|| unsafe { &*word.as_ptr().cast() }))
    }

    /// A buffer of the request, if `expected` makes its descriptor from its length.
    pub(super) fn buffer(
        &mut self,
        expected: impl FnOnce(usize) -> Descriptor,
    ) -> Option<*mut [u8]> {
        self.scratch.as_ref()?;
        let (descriptor, places) = self.descriptor()?;
        let (Descriptor::Static { bytes, .. } | Descriptor::Mapped { bytes, .. }) = descriptor
        else {
            return None;
        };
        // The address of an empty buffer may be anything.
        let start = match bytes {
            0 => ptr::dangling_mut(),
            _ => pointer_to(self.words[places.start].get()),
        };
        (descriptor == expected(bytes)).then(|| ptr::slice_from_raw_parts_mut(start, bytes))
    }

    /// Zeroed memory that the reply will copy into the client's `slot`.
    pub(super) fn lend(&mut self, slot: usize, bytes: usize) -> Option<&'a mut [u8]> {
        let scratch = self.scratch.as_mut()?;
        if scratch.lent[slot].get().is_some() {
            return None;
        }
        let (buffer, rest) = mem::take(&mut scratch.free).split_at_mut_checked(bytes)?;
        scratch.free = rest;
        buffer.fill(0);
        let buffer = ptr::from_mut(buffer);
        scratch.lent[slot].set(Some(buffer));
        // SAFETY: it was just a reference. The pointer is read once this borrow has ended.
        Some(unsafe { &mut *buffer })
    }
}
