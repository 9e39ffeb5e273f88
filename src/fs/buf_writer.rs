//! Many small writes in few requests.

use core::{fmt, mem};

use super::file::Start;
use super::memory::Pool;
use super::operation::{Action, Operation};
use super::{File, SeekFrom};
use crate::Result;
use crate::base::primitives::shared_static;
use crate::base::settings::{WRITE_BUFFER_BYTES, WRITE_BUFFERS};

shared_static! {
    static BUFFERS: Pool<WRITE_BUFFERS, WRITE_BUFFER_BYTES> = Pool::new();
}

/// Gathers small writes, and sends them to the file 8 KiB at a time.
///
/// Its buffer is one of 4 static ones, which it holds from a write until the next flush. A worker
/// writes what is left, and closes the file, when the writer is dropped, at exit and after a panic.
/// While all 4 are taken, it passes each write on as it comes.
///
/// ```
/// use leveret::fs::{BufWriter, File};
///
/// # leveret::test::run(async || -> leveret::Result<()> {
/// let mut replay = BufWriter::new(File::create("replay.bin").await?);
/// for buttons in 0..1000_u16 {
///     replay.write_all(&buttons.to_le_bytes()).await?;
/// }
/// replay.close().await?;
/// # Ok(()) });
/// ```
pub struct BufWriter {
    pub(super) file: File,
    /// The file's operation is the write of the buffer, which is being gathered or sent.
    has_buffer: bool,
}

impl BufWriter {
    /// A writer that starts at the cursor of `file`.
    pub fn new(file: File) -> Self {
        Self {
            file,
            has_buffer: false,
        }
    }

    /// Takes some of the bytes, and gives the count.
    ///
    /// # Errors
    ///
    /// They may be those of earlier bytes, which then stay in the buffer for another try.
    ///
    /// # Cancellation
    ///
    /// Earlier bytes are never lost. These may still be written, as by [`File::write`].
    pub async fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        if self.has_buffer && self.file.descriptor.gather(bytes) {
            return Ok(bytes.len());
        }
        self.send().await?;
        self.file.prepare_to_write().await?;
        if !self.begin_gathering(bytes) {
            return self.file.write(bytes).await;
        }
        Ok(bytes.len())
    }

    /// Takes all of the bytes.
    ///
    /// # Cancellation
    ///
    /// Earlier bytes are never lost. A first part of these may be written.
    pub async fn write_all(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.write(bytes).await?..];
        }
        Ok(())
    }

    /// Writes what it has gathered, and then moves the cursor as [`File::seek`] does.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        self.send().await?;
        self.file.seek(to).await
    }

    /// Writes what it has gathered, and flushes the file.
    ///
    /// # Cancellation
    ///
    /// Nothing is lost, and the flush may still happen.
    pub async fn flush(&mut self) -> Result<()> {
        self.send().await?;
        self.file.flush().await
    }

    /// Writes what it has gathered, closes the file, and tells whether all is on the card.
    ///
    /// # Cancellation
    ///
    /// The same happens, as if it had been dropped.
    pub async fn close(mut self) -> Result<()> {
        // The caller is told of bytes that failed, so they are not kept for another try.
        let sent = self.try_send().await.map_or(Ok(()), |write| write.outcome);
        sent.and(self.file.conclude(Action::Close).await)
    }

    /// Says whether the bytes are in a buffer that is going to be written.
    fn begin_gathering(&mut self, bytes: &[u8]) -> bool {
        let is_small = (1..WRITE_BUFFER_BYTES).contains(&bytes.len());
        let Some(buffer) = is_small.then(|| BUFFERS.take()).flatten() else {
            return false;
        };
        let mut write = Operation::transfer(Action::Write, buffer, 0..0);
        write.extend(bytes);
        let write = self.file.place(write, Start::Cursor);
        self.has_buffer = self.file.descriptor.hold(write);
        self.has_buffer
    }

    /// Writes what it has gathered. What the card refuses stays for another try.
    pub(super) async fn send(&mut self) -> Result<()> {
        let Some(mut write) = self.try_send().await else {
            return Ok(());
        };
        let outcome = mem::replace(&mut write.outcome, Ok(()));
        if outcome.is_err() {
            self.has_buffer = self.file.descriptor.hold(write);
        }
        outcome
    }

    async fn try_send(&mut self) -> Option<Operation> {
        if !self.has_buffer {
            return None;
        }
        self.file.descriptor.release();
        let write = self.file.collect_write().await;
        self.has_buffer = false;
        Some(write)
    }
}

impl fmt::Debug for BufWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufWriter")
            .field("file", &self.file)
            .finish_non_exhaustive()
    }
}
