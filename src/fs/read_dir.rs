//! Listing a folder.

use core::fmt;
use core::ops::Range;

use super::card_folder::CardFolder;
use super::connection::Connection;
use super::descriptor::Descriptor;
use super::memory::{Memory, Pool};
use super::operation::{Action, Operation};
use super::path::{Path, Volume};
use super::path_request::{Plan, Reach, Task};
use super::romfs::RomFolder;
use super::source::Source;
use super::{Metadata, OpenOptions, report};
use crate::base::primitives::shared_static;
use crate::base::settings::{DIR_BATCH, OPEN_DIRS};
use crate::horizon::services::fs::{RECORD_BYTES, Record};
use crate::{Error, ErrorKind, Result};

const RECORDS_BYTES: usize = DIR_BATCH * RECORD_BYTES;
/// After the records lies the current name, as UTF-8.
const BATCH_BYTES: usize = RECORDS_BYTES + 3 * Record::NAME_UNITS;

const TOO_MANY_OPEN: Error = Error::new(
    ErrorKind::Full,
    "too many listings are open: drop one, or raise LEVERET_OPEN_DIRS",
);

shared_static! {
    static BATCHES: Pool<OPEN_DIRS, BATCH_BYTES> = Pool::new();
}

/// Opens a folder for listing.
///
/// ```
/// # leveret::test::run(async || -> leveret::Result<()> {
/// let mut listing = leveret::fs::read_dir("sdmc:/").await?;
/// while let Some(entry) = listing.next_entry().await? {
///     leveret::println!("{} has {} bytes", entry.file_name(), entry.metadata().len());
/// }
/// # Ok(()) });
/// ```
///
/// # Errors
///
/// Besides those of [the module](super#errors), [`Full`](ErrorKind::Full) if 8 listings are open.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn read_dir(path: &str) -> Result<ReadDir> {
    // It waits for all that was dropped before, whose batches are then free.
    let plan = const {
        &Plan::new(
            "list",
            Task::Open(open_source, OpenOptions::new()),
            Reach::Contents,
        )
    };
    let too_many = || report::on_path(TOO_MANY_OPEN, "list", &path, None);
    Ok(ReadDir {
        descriptor: Descriptor::open(plan, path).await?,
        batch: Some(BATCHES.take().ok_or_else(too_many)?),
        unread: 0..0,
        has_ended: false,
    })
}

fn open_source(connection: &mut Connection, path: &Path, _: &OpenOptions) -> Result<Source> {
    match path.volume {
        Volume::RomFs => RomFolder::open(connection, path).map(Source::RomFolder),
        Volume::Card => connection
            .with_card(|card| CardFolder::open(card, path))
            .map(Source::CardFolder),
    }
}

/// The entries of a folder, in no set order and without `.` and `..`. They are fetched 8 at a time.
///
/// The folder is closed when the listing ends or is dropped. Dropping it never blocks.
pub struct ReadDir {
    descriptor: Descriptor,
    /// `None` while a worker has it.
    batch: Option<Memory>,
    unread: Range<usize>,
    has_ended: bool,
}

/// A file or folder in a listing.
#[derive(Clone, Copy, Debug)]
pub struct DirEntry<'a> {
    name: &'a str,
    metadata: Metadata,
}

impl ReadDir {
    /// The next entry. It is `None` at the end, and after an error.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses no entry.
    pub async fn next_entry(&mut self) -> Result<Option<DirEntry<'_>>> {
        if self.unread.is_empty() && !self.has_ended {
            self.fetch().await?;
        }
        let (Some(index), Some(batch)) = (self.unread.next(), &mut self.batch) else {
            return Ok(None);
        };
        let (records, name) = batch.bytes.split_at_mut(RECORDS_BYTES);
        let record = Record(&records.as_chunks().0[index]);
        Ok(Some(DirEntry {
            name: decode(record.name(), name),
            metadata: Metadata::of(record),
        }))
    }

    async fn fetch(&mut self) -> Result<()> {
        if let Some(batch) = self.batch.take() {
            let operation = Operation::transfer(Action::Read, batch, 0..RECORDS_BYTES);
            self.descriptor.start(operation);
        }
        let fetched = self.descriptor.collect().await;
        self.batch = fetched.memory;
        self.unread = 0..fetched.moved / RECORD_BYTES;
        self.has_ended = self.unread.is_empty();
        fetched.outcome
    }
}

fn decode(name: impl Iterator<Item = u16>, into: &mut [u8]) -> &str {
    let mut length = 0;
    for letter in char::decode_utf16(name) {
        let letter = letter.unwrap_or(char::REPLACEMENT_CHARACTER);
        length += letter.encode_utf8(&mut into[length..]).len();
    }
    str::from_utf8(&into[..length]).unwrap_or_default()
}

impl<'a> DirEntry<'a> {
    /// The name, without its folder. Half of a surrogate pair becomes U+FFFD.
    pub fn file_name(&self) -> &'a str {
        self.name
    }

    /// Whether it is a file or a folder, and its size. This takes no request.
    pub fn metadata(&self) -> Metadata {
        self.metadata
    }
}

impl fmt::Debug for ReadDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadDir").finish_non_exhaustive()
    }
}
