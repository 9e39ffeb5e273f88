//! Transfers with an owned buffer, which the service reads or fills itself.

use core::ops::{Bound, Range, RangeBounds};

use super::{File, Start};
use crate::fs::memory::Memory;
use crate::fs::operation::{Action, Operation};
use crate::{Error, ErrorKind, Result};

impl File {
    /// Fills `part` of `buffer` from the cursor, with no copy, and gives the count and the buffer.
    /// The count is less than was asked for only at the end of the file, and the rest of
    /// `part` may then hold anything.
    ///
    /// The workers go from chunk to chunk by themselves, however busy the executor is.
    ///
    /// ```
    /// use leveret::fs::{self, File};
    /// use static_cell::ConstStaticCell;
    ///
    /// static LEVEL: ConstStaticCell<[u8; 1 << 20]> = ConstStaticCell::new([0; _]);
    ///
    /// # leveret::test::run(async || -> leveret::Result<()> {
    /// # fs::write("level.bin", b"#..#").await?;
    /// let mut file = File::open("level.bin").await?;
    /// let (count, level) = file.read_owned(LEVEL.take(), ..).await;
    /// assert_eq!(&level[..count?], b"#..#");
    /// # Ok(()) });
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if `part` does not lie within the buffer. After
    /// any error the cursor stays.
    ///
    /// # Cancellation
    ///
    /// The read stops after its current chunk, and the cursor stays. The file keeps the buffer
    /// for [`reclaim`](Self::reclaim).
    pub fn read_owned(
        &mut self,
        buffer: &'static mut [u8],
        part: impl RangeBounds<usize>,
    ) -> impl Future<Output = (Result<usize>, &'static mut [u8])> {
        let part = self.accept(buffer, part);
        self.read_accepted(part, Start::Cursor)
    }

    /// As [`read_owned`](Self::read_owned), but at `offset`. The cursor stays.
    ///
    /// # Cancellation
    ///
    /// As for [`read_owned`](Self::read_owned).
    pub fn read_owned_at(
        &mut self,
        buffer: &'static mut [u8],
        part: impl RangeBounds<usize>,
        offset: u64,
    ) -> impl Future<Output = (Result<usize>, &'static mut [u8])> {
        let part = self.accept(buffer, part);
        self.read_accepted(part, Start::Offset(offset))
    }

    /// Writes all of `part` of `buffer` at the cursor, with no copy, and gives the buffer back.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if `part` does not lie within the buffer. After
    /// any error the cursor tells how far it got.
    ///
    /// # Cancellation
    ///
    /// The write stops after its current or first chunk, and the cursor moves past what was
    /// written. The file keeps the buffer for [`reclaim`](Self::reclaim).
    pub fn write_owned(
        &mut self,
        buffer: &'static mut [u8],
        part: impl RangeBounds<usize>,
    ) -> impl Future<Output = (Result<()>, &'static mut [u8])> {
        let part = self.accept(buffer, part);
        self.write_accepted(part, Start::Cursor)
    }

    /// As [`write_owned`](Self::write_owned), but at `offset`. The cursor stays.
    ///
    /// # Cancellation
    ///
    /// As for [`write_owned`](Self::write_owned).
    pub fn write_owned_at(
        &mut self,
        buffer: &'static mut [u8],
        part: impl RangeBounds<usize>,
        offset: u64,
    ) -> impl Future<Output = (Result<()>, &'static mut [u8])> {
        let part = self.accept(buffer, part);
        self.write_accepted(part, Start::Offset(offset))
    }

    /// Waits for the buffer of an owned transfer whose future was dropped or leaked.
    ///
    /// The file keeps one such buffer, until it is dropped or another owned transfer is made.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn reclaim(&mut self) -> Option<&'static mut [u8]> {
        self.settle().await;
        self.owned.take().map(Memory::into_owned)
    }

    /// Takes the buffer at once, so that it outlives even a future that is never polled.
    fn accept(
        &mut self,
        buffer: &'static mut [u8],
        part: impl RangeBounds<usize>,
    ) -> Result<Range<usize>> {
        let bounds = (part.start_bound().cloned(), part.end_bound().cloned());
        let part = within(buffer, bounds);
        self.owned = Some(Memory::owned(buffer));
        let message = "the part to transfer does not lie within the buffer";
        let outside = Error::new(ErrorKind::InvalidInput, message);
        part.ok_or_else(|| self.descriptor.explain("use", outside))
    }

    async fn read_accepted(
        &mut self,
        part: Result<Range<usize>>,
        start: Start,
    ) -> (Result<usize>, &'static mut [u8]) {
        let prepared = self.prepare_to_read().await;
        match prepared.and(part) {
            Ok(part) if !part.is_empty() => self.start_owned(Action::Read, part, start),
            nothing_to_do => return (nothing_to_do.map(|_| 0), unwrap(self.owned.take())),
        }
        let read = self.collect_read().await;
        (read.outcome.map(|()| read.moved), unwrap(read.memory))
    }

    async fn write_accepted(
        &mut self,
        part: Result<Range<usize>>,
        start: Start,
    ) -> (Result<()>, &'static mut [u8]) {
        let prepared = self.prepare_to_write().await;
        match prepared.and(part) {
            Ok(part) if !part.is_empty() => self.start_owned(Action::Write, part, start),
            nothing_to_do => return (nothing_to_do.map(drop), unwrap(self.owned.take())),
        }
        let written = self.collect_write().await;
        (written.outcome, unwrap(written.memory))
    }

    fn start_owned(&mut self, action: Action, part: Range<usize>, start: Start) {
        let memory = Memory::owned(unwrap(self.owned.take()));
        self.start_transfer(Operation::transfer(action, memory, part), start);
    }
}

fn within(buffer: &[u8], bounds: (Bound<usize>, Bound<usize>)) -> Option<Range<usize>> {
    let length = buffer.get(bounds)?.len();
    let start = buffer.len() - buffer.get((bounds.0, Bound::Unbounded))?.len();
    Some(start..start + length)
}

fn unwrap(memory: Option<Memory>) -> &'static mut [u8] {
    let Some(memory) = memory else {
        unreachable!("an owned buffer is with its file or its operation");
    };
    memory.into_owned()
}
