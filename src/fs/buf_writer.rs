//! Many small writes in few requests.

use core::{fmt, mem};

use super::config::{WRITE_BUFFER_BYTES, WRITE_BUFFERS};
use super::file::Start;
use super::memory::{Memory, Pool};
use super::operation::{Action, Operation};
use super::{File, SeekFrom};
use crate::Result;
use crate::primitives::shared_static;

shared_static! {
    static BUFFERS: Pool<WRITE_BUFFERS, WRITE_BUFFER_BYTES> = Pool::new();
}

/// Gathers small writes, and sends them to the file 8 KiB at a time.
///
/// Its buffer is one of 4 static ones, which it holds from a write until the next flush. So
/// dropping it loses nothing and never blocks: a worker writes what is left, and closes the file.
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
    file: File,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Empty,
    /// The file has no request meanwhile, so the buffer can be sent at any time.
    Gathering { buffer: Memory, filled: usize },
    /// A worker has the buffer.
    Sending,
}

impl BufWriter {
    /// A writer that starts at the cursor of `file`.
    pub fn new(file: File) -> Self {
        Self {
            file,
            state: State::Empty,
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
        let fits = |filled| bytes.len() <= WRITE_BUFFER_BYTES - filled;
        if !matches!(self.state, State::Gathering { filled, .. } if fits(filled)) {
            self.send().await?;
            self.file.prepare_to_write().await?;
            let is_small = bytes.len() < WRITE_BUFFER_BYTES;
            if let Some(buffer) = is_small.then(|| BUFFERS.try_take()).flatten() {
                self.state = State::Gathering { buffer, filled: 0 };
            }
        }
        let State::Gathering { buffer, filled } = &mut self.state else {
            return self.file.write(bytes).await;
        };
        buffer.bytes[*filled..][..bytes.len()].copy_from_slice(bytes);
        *filled += bytes.len();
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
        let sent = self.send().await;
        // The caller is told that these bytes failed, so they must not be written after all.
        self.state = State::Empty;
        sent.and(self.file.conclude(Action::Close).await)
    }

    /// Leaves it empty, unless it fails.
    async fn send(&mut self) -> Result<()> {
        self.start_sending();
        if !matches!(self.state, State::Sending) {
            return Ok(());
        }
        let sent = self.file.collect_write().await;
        self.state = match (sent.outcome, sent.memory) {
            (Err(_), Some(buffer)) => {
                let filled = sent.left.len();
                buffer.bytes.copy_within(sent.left, 0);
                State::Gathering { buffer, filled }
            }
            _ => State::Empty,
        };
        sent.outcome
    }

    fn start_sending(&mut self) {
        self.state = match mem::take(&mut self.state) {
            State::Empty | State::Gathering { filled: 0, .. } => State::Empty,
            State::Gathering { buffer, filled } => {
                let operation = Operation::transfer(Action::Write, buffer, 0..filled);
                self.file.start_transfer(operation, Start::Cursor);
                State::Sending
            }
            State::Sending => State::Sending,
        };
    }
}

impl Drop for BufWriter {
    fn drop(&mut self) {
        self.start_sending();
    }
}

impl fmt::Debug for BufWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufWriter")
            .field("file", &self.file)
            .finish_non_exhaustive()
    }
}
