//! The bytes that wait between the stream, rustls and the reader.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

pub(crate) const LONGEST_PLAINTEXT: usize = 16 * 1024;
const HEADER: usize = 5;
/// The longest record of TLS 1.3. Our ciphers make none longer in TLS 1.2.
const LONGEST_RECORD: usize = HEADER + LONGEST_PLAINTEXT + 256;
/// rustls takes handshake messages of up to 64 KiB, which records make longer.
const MOST_INCOMING: usize = 128 * 1024;
/// Where a record starts if its payload is to lie on a word, from which it is copied fastest.
const ALIGNED_START: usize = HEADER.next_multiple_of(4) - HEADER;
const RECORD_TYPES: RangeInclusive<u8> = 20..=23;

/// Bytes that leave in the order in which they came.
#[derive(Default)]
pub(crate) struct Queue {
    bytes: Vec<u8>,
    taken: usize,
}

impl Queue {
    pub(crate) fn waiting(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    pub(crate) fn consume(&mut self, count: usize) {
        self.taken += count;
        if self.taken == self.bytes.len() {
            self.bytes.clear();
            self.taken = 0;
        }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.reserve_exact(bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends what `fill` writes into room for `most` bytes. It gives their count.
    pub(crate) fn push_with<E>(
        &mut self,
        most: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<usize, E>,
    ) -> Result<(), E> {
        let end = self.bytes.len();
        self.bytes.reserve_exact(most);
        self.bytes.resize(end + most, 0);
        let filled = fill(&mut self.bytes[end..]);
        self.bytes.truncate(end + filled.as_ref().unwrap_or(&0));
        filled.map(drop)
    }
}

/// Copies as much as fits, and gives the count.
pub(crate) fn copy_some(from: &[u8], into: &mut [u8]) -> usize {
    let count = from.len().min(into.len());
    into[..count].copy_from_slice(&from[..count]);
    count
}

/// What has been received. rustls is shown one more record at a time, so that the cost of each of
/// its steps is known beforehand.
pub(crate) struct Incoming {
    bytes: Vec<u8>,
    /// rustls is done with what lies before this. It keeps the parts of an unfinished message.
    start: usize,
    /// The end of what rustls has been shown.
    shown: usize,
    /// The end of what has been received.
    end: usize,
}

impl Incoming {
    pub(crate) fn new() -> Self {
        Self {
            bytes: vec![0; ALIGNED_START],
            start: ALIGNED_START,
            shown: ALIGNED_START,
            end: ALIGNED_START,
        }
    }

    /// The length of the next record, once all of it has come.
    pub(crate) fn next_record(&self) -> Option<usize> {
        let unseen = &self.bytes[self.shown..self.end];
        let &[kind, _, _, high, low] = unseen.first_chunk::<HEADER>()?;
        let length = HEADER + usize::from(u16::from_be_bytes([high, low]));
        if !RECORD_TYPES.contains(&kind) {
            // This is not TLS, so the length means nothing. rustls refuses the header.
            return Some(HEADER);
        }
        (length <= unseen.len()).then_some(length)
    }

    pub(crate) fn show_next_record(&mut self) {
        self.shown += self.next_record().unwrap_or(0);
    }

    pub(crate) fn shown(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..self.shown]
    }

    pub(crate) fn discard(&mut self, count: usize) {
        self.start += count;
    }

    /// Where to receive more, unless a message is too long.
    pub(crate) fn room(&mut self) -> Option<&mut [u8]> {
        if let gap @ 1.. = self.start - ALIGNED_START {
            self.bytes.copy_within(self.start..self.end, ALIGNED_START);
            self.start -= gap;
            self.shown -= gap;
            self.end -= gap;
        }
        if self.end == self.bytes.len() {
            if self.end >= MOST_INCOMING {
                return None;
            }
            self.bytes.reserve_exact(LONGEST_RECORD);
            self.bytes.resize(self.end + LONGEST_RECORD, 0);
        }
        Some(&mut self.bytes[self.end..])
    }

    pub(crate) fn received(&mut self, count: usize) {
        self.end += count;
    }
}
