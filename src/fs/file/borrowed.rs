//! Transfers with a borrowed buffer. A buffer of the runtime stands in for it, at one copy.

use core::mem;

use super::{File, Start};
use crate::base::settings::FILE_BUFFER_BYTES;
use crate::fs::memory::Memory;
use crate::fs::operation::{Action, Operation};
use crate::{Error, ErrorKind, Result};

pub(in crate::fs) const ENDED_EARLY: Error = Error::new(
    ErrorKind::UnexpectedEof,
    "the file ended before the buffer was full",
);

impl File {
    /// Reads up to 32 KiB at the cursor, and gives the count. That is 0 at the end of the file.
    ///
    /// # Cancellation
    ///
    /// The cursor stays, so nothing is lost. A part of `buffer` may have been filled, but nothing
    /// is written to it afterwards, even if the future is leaked.
    pub async fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.read_from(Start::Cursor, buffer).await
    }

    /// As [`read`](Self::read), but at `offset`. The cursor stays.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        self.read_from(Start::Offset(offset), buffer).await
    }

    /// Fills all of `buffer` from the cursor.
    ///
    /// # Errors
    ///
    /// [`UnexpectedEof`](ErrorKind::UnexpectedEof) if the file ends first. The cursor then stays,
    /// as it does after any error.
    ///
    /// # Cancellation
    ///
    /// The cursor stays, so nothing is lost. A part of `buffer` may have been filled.
    pub async fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()> {
        let start = self.stream_position().await?;
        self.read_exact_at(buffer, start).await?;
        self.cursor = start + buffer.len() as u64;
        Ok(())
    }

    /// As [`read_exact`](Self::read_exact), but at `offset`. The cursor stays.
    ///
    /// # Cancellation
    ///
    /// A part of `buffer` may have been filled.
    pub async fn read_exact_at(&mut self, mut buffer: &mut [u8], mut offset: u64) -> Result<()> {
        while !buffer.is_empty() {
            let count = self.read_from(Start::Offset(offset), buffer).await?;
            if count == 0 {
                return Err(self.descriptor.explain("read", ENDED_EARLY));
            }
            buffer = &mut mem::take(&mut buffer)[count..];
            offset += count as u64;
        }
        Ok(())
    }

    /// Writes up to 32 KiB at the cursor, and gives the count. A gap after the old end of the
    /// file is filled with zeros.
    ///
    /// # Cancellation
    ///
    /// A first part of the bytes may still be written, before any later request on this
    /// file. The cursor moves past those that were.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.write_from(Start::Cursor, bytes).await
    }

    /// As [`write`](Self::write), but at `offset`, even in a file that appends. The cursor stays.
    ///
    /// # Cancellation
    ///
    /// A first part of the bytes may still be written, before any later request on this file.
    pub async fn write_at(&mut self, bytes: &[u8], offset: u64) -> Result<usize> {
        self.write_from(Start::Offset(offset), bytes).await
    }

    /// Writes all of `bytes` at the cursor. After an error, the cursor tells how far it got.
    ///
    /// # Cancellation
    ///
    /// A first part of the bytes may be written. The cursor moves past it.
    pub async fn write_all(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.write_from(Start::Cursor, bytes).await?..];
        }
        Ok(())
    }

    /// As [`write_all`](Self::write_all), but at `offset`. The cursor stays.
    ///
    /// # Cancellation
    ///
    /// A first part of the bytes may be written.
    pub async fn write_all_at(&mut self, mut bytes: &[u8], mut offset: u64) -> Result<()> {
        while !bytes.is_empty() {
            let count = self.write_from(Start::Offset(offset), bytes).await?;
            bytes = &bytes[count..];
            offset += count as u64;
        }
        Ok(())
    }

    /// With a small buffer it takes several requests, so that the count is the same.
    async fn read_from(&mut self, start: Start, buffer: &mut [u8]) -> Result<usize> {
        self.prepare_to_read().await?;
        let offset = match start {
            Start::Cursor => self.cursor,
            Start::Offset(offset) => offset,
        };
        let (wanted, mut filled) = (buffer.len().min(FILE_BUFFER_BYTES), 0);
        while filled < wanted {
            let place = Start::Offset(offset + filled as u64);
            self.start_transfer(self.stand_in(Action::Read, wanted - filled), place);
            let read = self.descriptor.collect().await;
            read.outcome?;
            let Some(memory) = &read.memory else {
                unreachable!("a read that is waited for keeps its memory");
            };
            buffer[filled..][..read.moved].copy_from_slice(&memory.bytes[..read.moved]);
            filled += read.moved;
            if !read.left.is_empty() {
                break;
            }
        }
        if let Start::Cursor = start {
            self.cursor += filled as u64;
        }
        Ok(filled)
    }

    async fn write_from(&mut self, mut start: Start, bytes: &[u8]) -> Result<usize> {
        self.prepare_to_write().await?;
        let (wanted, mut count) = (bytes.len().min(FILE_BUFFER_BYTES), 0);
        while count < wanted {
            self.start_write(&bytes[count..], wanted - count, start);
            let written = self.collect_write().await;
            count += written.moved;
            match written.outcome {
                Err(error) if count == 0 => return Err(error),
                // The next write will meet the same failure.
                Err(_) => break,
                Ok(()) => {}
            }
            if let Start::Offset(offset) = &mut start {
                *offset = written.offset;
            }
        }
        Ok(count)
    }

    /// Starts to write the first `most` of the bytes, or fewer.
    fn start_write(&mut self, bytes: &[u8], most: usize, start: Start) {
        let mut write = self.stand_in(Action::Write, most);
        let length = write.left.len();
        write.rest().copy_from_slice(&bytes[..length]);
        write.is_mid_write = length < bytes.len();
        self.start_transfer(write, start);
    }

    fn stand_in(&self, action: Action, most: usize) -> Operation {
        let memory = Memory::stand_in(most, self.descriptor.urgency);
        let length = most.min(memory.bytes.len());
        Operation::transfer(action, memory, 0..length)
    }
}
