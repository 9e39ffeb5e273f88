//! Writing a file that takes the place of the old one whole, or not at all.

use core::fmt;

use super::connection::Connection;
use super::descriptor::Descriptor;
use super::operation::Action;
use super::path::{Path, Volume};
use super::path_request::{Effect, Plan, Reach, Task};
use super::romfs::READ_ONLY;
use super::source::Source;
use super::staging::StagedFile;
use super::{BufWriter, File, OpenOptions, SeekFrom};
use crate::horizon::services::fs::Access;
use crate::{Error, ErrorKind, Result};

const INCOMPLETE: Error = Error::new(
    ErrorKind::Aborted,
    "an earlier write failed or was dropped, so the file stays as it was",
);

/// New contents for a file, which replace the old ones at [`commit`](Self::commit).
///
/// Whatever happens, be it a full card, an exit or a power cut, the file has either all of its old
/// contents or all of the new. The card needs room for both meanwhile, and the old ones can still
/// be read. Small writes are gathered, as by a [`BufWriter`].
///
/// Dropping it discards what was written, and never blocks. If an exit drops it, an error is printed.
///
/// ```
/// use leveret::fs::AtomicFile;
///
/// # leveret::test::run(async || -> leveret::Result<()> {
/// let mut save = AtomicFile::create("world.bin").await?;
/// for tile in 0..1000_u16 {
///     save.write_all(&tile.to_le_bytes()).await?;
/// }
/// save.commit().await?;
/// # Ok(()) });
/// ```
#[must_use = "nothing is saved until `commit`"]
pub struct AtomicFile {
    writer: BufWriter,
    /// Cleared for the time of each write, so that one which fails or is dropped leaves it so.
    is_complete: bool,
}

impl AtomicFile {
    /// Begins new contents for the file at `path`, which need not exist. Its folder must.
    ///
    /// # Cancellation
    ///
    /// The file stays as it was.
    pub async fn create(path: &str) -> Result<Self> {
        let descriptor = Descriptor::open(&SAVE, path).await?;
        Ok(Self {
            writer: BufWriter::new(File::new(descriptor, Access::WRITE, false)),
            is_complete: true,
        })
    }

    /// Takes some of the bytes, and gives the count.
    ///
    /// # Cancellation
    ///
    /// After a write that was dropped or has failed, [`commit`](Self::commit) fails.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        let was_complete = core::mem::take(&mut self.is_complete);
        let count = self.writer.write(bytes).await?;
        self.is_complete = was_complete;
        Ok(count)
    }

    /// Takes all of the bytes.
    ///
    /// # Cancellation
    ///
    /// As for [`write`](Self::write).
    pub async fn write_all(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.write(bytes).await?..];
        }
        Ok(())
    }

    /// Moves the cursor within the new contents, as [`File::seek`] does.
    ///
    /// # Cancellation
    ///
    /// The cursor stays.
    pub async fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        self.writer.seek(to).await
    }

    /// Hands what it has gathered to the card. The file still has its old contents.
    ///
    /// # Cancellation
    ///
    /// Nothing is lost.
    pub async fn flush(&mut self) -> Result<()> {
        let flushed = self.writer.flush().await;
        flushed.inspect_err(|_| self.is_complete = false)
    }

    /// Makes what was written the contents of the file, and tells whether they are on the card.
    ///
    /// # Errors
    ///
    /// [`InUse`](ErrorKind::InUse) if the file is open, and [`Aborted`](ErrorKind::Aborted) after
    /// a write that failed or was dropped. The file then has its old contents. It may have the new
    /// ones if the card failed in the last moment.
    ///
    /// # Cancellation
    ///
    /// The file gets its new contents, before any later request on its path, or keeps its old ones.
    pub async fn commit(mut self) -> Result<()> {
        if !self.is_complete {
            return Err(self.writer.file.descriptor.explain("save", INCOMPLETE));
        }
        self.writer.send().await?;
        self.writer.file.prepare_to_write().await?;
        self.writer.file.conclude(Action::Commit).await
    }
}

static SAVE: Plan = Plan {
    effect: Effect::Stages,
    ..Plan::new("save", Task::Open(stage, OpenOptions::new()), Reach::Name)
};

fn stage(connection: &mut Connection, path: &Path, _: &OpenOptions) -> Result<Source> {
    if path.volume == Volume::RomFs {
        return Err(READ_ONLY);
    }
    path.require_file_name()?;
    let staged = connection.with_card(|card| StagedFile::create(card, path));
    staged.map(Source::Staged)
}

impl fmt::Debug for AtomicFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AtomicFile").finish_non_exhaustive()
    }
}
