//! An open file: its cursor, its size, and what a dropped future leaves behind.

mod borrowed;
mod owned;

use core::fmt;

use super::descriptor::Descriptor;
use super::memory::Memory;
use super::operation::{Action, Operation};
use super::{Metadata, OpenOptions};
use crate::horizon::services::fs::Access;
use crate::wait::budget;
use crate::worker::Urgency;
use crate::{Error, ErrorKind, Result};

pub(super) use borrowed::ENDED_EARLY;

const NOT_FOR_READING: Error = Error::new(
    ErrorKind::PermissionDenied,
    "the file was not opened for reading",
);
const NOT_FOR_WRITING: Error = Error::new(
    ErrorKind::PermissionDenied,
    "the file was not opened for writing",
);

const NO_SUCH_PLACE: Error = Error::new(
    ErrorKind::InvalidInput,
    "the place is before the start of the file, or beyond 64 bits",
);

/// A place in a file, for [`File::seek`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeekFrom {
    /// So many bytes from the start.
    Start(u64),
    /// So many bytes after the end, or before it if negative.
    End(i64),
    /// So many bytes after the cursor, or before it if negative.
    Current(i64),
}

/// An open file on the SD card or in the RomFS.
///
/// Its requests happen in the order in which they were made, also those whose futures were
/// dropped or leaked. If a dropped write or flush fails, the next write, [`flush`](Self::flush)
/// or [`close`](Self::close) gives its error.
///
/// Dropping a file never blocks. A worker flushes and closes it, before any later request on its
/// path, and prints an error if that fails. To handle the error yourself, call
/// [`close`](Self::close).
pub struct File {
    pub(super) descriptor: Descriptor,
    cursor: u64,
    access: Access,
    appends: bool,
    /// The caller's buffer, before and after a worker has it.
    owned: Option<Memory>,
}

/// Where a transfer starts.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Cursor,
    Offset(u64),
}

impl File {
    pub(super) fn new(descriptor: Descriptor, access: Access, appends: bool) -> Self {
        Self {
            descriptor,
            cursor: 0,
            access,
            appends,
            owned: None,
        }
    }

    /// Opens a file for reading.
    ///
    /// # Cancellation
    ///
    /// A file that was opened is closed again.
    pub async fn open(path: &str) -> Result<Self> {
        OpenOptions::new().read(true).open(path).await
    }

    /// Opens a file for writing. It is made if it is missing, and emptied if it is not.
    ///
    /// To keep the old contents until the new ones are whole, use [`AtomicFile`](super::AtomicFile).
    ///
    /// # Cancellation
    ///
    /// As for [`OpenOptions::open`].
    pub async fn create(path: &str) -> Result<Self> {
        let options = OpenOptions::new().write(true).create(true).truncate(true);
        options.open(path).await
    }

    /// Makes a file and opens it for reading and writing, unless the name is taken.
    ///
    /// # Cancellation
    ///
    /// As for [`OpenOptions::open`].
    pub async fn create_new(path: &str) -> Result<Self> {
        let options = OpenOptions::new().read(true).write(true).create_new(true);
        options.open(path).await
    }

    /// The same as [`OpenOptions::new`].
    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    /// Sets how soon workers take this file's requests, from the next one on.
    pub fn set_urgency(&mut self, urgency: Urgency) {
        self.descriptor.urgency = urgency;
    }

    /// Moves the cursor, and gives its distance from the start. It may go beyond the end.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) for a place before the start.
    ///
    /// # Cancellation
    ///
    /// The cursor stays.
    pub async fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        self.settle().await;
        self.cursor = self.locate(to, self.cursor).await?;
        Ok(self.cursor)
    }

    /// The offset that `place` means, for a reader who is at `here`.
    pub(super) async fn locate(&mut self, place: SeekFrom, here: u64) -> Result<u64> {
        let (base, distance) = match place {
            SeekFrom::Start(offset) => (offset, 0),
            SeekFrom::Current(distance) => (here, distance),
            SeekFrom::End(distance) => (self.metadata().await?.len(), distance),
        };
        let offset = base.checked_add_signed(distance);
        offset.ok_or_else(|| self.descriptor.explain("seek in", NO_SUCH_PLACE))
    }

    /// Moves the cursor back over `count` bytes that have just been read.
    pub(super) fn unread(&mut self, count: usize) {
        self.cursor -= count as u64;
    }

    /// Where the cursor is. After a dropped write, it tells how much was written.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn stream_position(&mut self) -> Result<u64> {
        self.settle().await;
        Ok(self.cursor)
    }

    /// The file's size.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn metadata(&mut self) -> Result<Metadata> {
        self.settle().await;
        self.descriptor.start(Operation::new(Action::Measure));
        let measured = self.descriptor.collect().await;
        measured.outcome.map(|()| Metadata::file(measured.offset))
    }

    /// Cuts the file off, or makes it longer with zeros. The cursor stays.
    ///
    /// The zeros have to be written, so growing takes as long as writing does.
    ///
    /// # Cancellation
    ///
    /// The file ends up with either its old size or the new one.
    pub async fn set_len(&mut self, size: u64) -> Result<()> {
        self.prepare_to_write().await?;
        self.descriptor.start(Operation {
            offset: size,
            is_mid_write: true,
            ..Operation::new(Action::Resize)
        });
        self.descriptor.collect().await.outcome
    }

    /// Has the system put all that was written on the card.
    ///
    /// # Cancellation
    ///
    /// The flush may still happen.
    pub async fn flush(&mut self) -> Result<()> {
        self.conclude(Action::Flush).await
    }

    /// Flushes and closes the file, and tells whether all that was written is on the card.
    ///
    /// # Cancellation
    ///
    /// It is closed all the same, as if it had been dropped.
    pub async fn close(mut self) -> Result<()> {
        self.conclude(Action::Close).await
    }

    pub(super) async fn conclude(&mut self, action: Action) -> Result<()> {
        self.settle().await;
        self.descriptor.start(Operation::new(action));
        let outcome = self.descriptor.collect().await.outcome;
        self.descriptor.take_failure().and(outcome)
    }

    /// Waits for what a dropped or leaked future has left with the workers.
    async fn settle(&mut self) {
        // A call that needs no worker, or is refused, is always ready.
        budget::spend().await;
        if !self.descriptor.is_busy() {
            return;
        }
        self.descriptor.abandon();
        let operation = self.collect_write().await;
        if let Some(error) = operation.failed_change() {
            self.descriptor.keep_failure(error);
        }
        if self.owned.is_none() {
            self.owned = operation.into_owned_memory();
        }
    }

    async fn prepare_to_read(&mut self) -> Result<()> {
        self.settle().await;
        match self.access.reads {
            true => Ok(()),
            false => Err(self.descriptor.explain("read", NOT_FOR_READING)),
        }
    }

    pub(super) async fn prepare_to_write(&mut self) -> Result<()> {
        self.settle().await;
        match self.access.writes {
            true => self.descriptor.take_failure(),
            false => Err(self.descriptor.explain("write to", NOT_FOR_WRITING)),
        }
    }

    /// Only once the file is prepared for it.
    fn start_transfer(&mut self, operation: Operation, start: Start) {
        let operation = self.place(operation, start);
        self.descriptor.start(operation);
    }

    pub(super) fn place(&self, mut operation: Operation, start: Start) -> Operation {
        match start {
            Start::Offset(offset) => operation.offset = offset,
            Start::Cursor => {
                (operation.offset, operation.at_cursor) = (self.cursor, true);
                if self.appends && operation.is_write() {
                    operation.action = Action::Append;
                }
            }
        }
        operation
    }

    /// What was written moves the cursor, whether or not anybody hears of it.
    pub(super) async fn collect_write(&mut self) -> Operation {
        let operation = self.descriptor.collect().await;
        if operation.is_write() && operation.at_cursor && operation.moved > 0 {
            self.cursor = operation.offset;
        }
        operation
    }

    /// What was read moves the cursor only when the caller gets it.
    async fn collect_read(&mut self) -> Operation {
        let operation = self.descriptor.collect().await;
        if operation.at_cursor && operation.outcome.is_ok() {
            self.cursor = operation.offset;
        }
        operation
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File")
            .field("read", &self.access.reads)
            .field("write", &self.access.writes)
            .finish_non_exhaustive()
    }
}
