//! `fs:USER`, which serves the SD card. Every call here blocks.
//!
//! A path is UTF-16 with no terminator, starts with `/`, and has at most [`LONGEST_PATH`] units.

mod commands;
mod errors;
mod record;
mod sessions;

use commands::*;
use errors::call;

use super::srv::{IfFull, Manager};
use crate::horizon::date_time::DateTime;
use crate::horizon::ipc::{Client, Mapped, MappedMut, ProcessId, Static};
use crate::{ErrorKind, Result};

pub(crate) use record::{RECORD_BYTES, Record};
pub(crate) use sessions::{DirectorySession, FileSession};

/// The console's own limit is unknown. This one is FAT's for a single name.
pub(crate) const LONGEST_PATH: usize = 255;

const OWN_ROMFS: u32 = 3;
const SD_CARD: u32 = 9;

const EMPTY_PATH: PathHeader = [1, 1];
const BINARY_PATH: u32 = 2;
const UTF_16_PATH: u32 = 4;

/// What a file is opened for.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) reads: bool,
    pub(crate) writes: bool,
    pub(crate) creates: bool,
}

impl Access {
    pub(crate) const READ: Self = Self {
        reads: true,
        writes: false,
        creates: false,
    };

    pub(crate) const WRITE: Self = Self {
        reads: false,
        writes: true,
        creates: false,
    };

    fn flags(self) -> u32 {
        u32::from(self.reads) | u32::from(self.writes) << 1 | u32::from(self.creates) << 2
    }
}

/// A path as it travels.
struct WirePath {
    units: [[u8; 2]; LONGEST_PATH + 1],
    /// With the terminator.
    length: usize,
}

impl WirePath {
    fn new(path: &[u16]) -> Self {
        let mut units = [[0; 2]; _];
        for (place, unit) in units[..path.len()].iter_mut().zip(path) {
            *place = unit.to_le_bytes();
        }
        let length = path.len() + 1;
        Self { units, length }
    }

    fn header(&self) -> PathHeader {
        [UTF_16_PATH, 2 * self.length as u32]
    }

    fn text<const SLOT: usize>(&self) -> Static<'_, SLOT> {
        Static(self.units[..self.length].as_flattened())
    }
}

/// A session to the service.
pub(crate) struct FileService(Client);

impl FileService {
    pub(crate) fn connect() -> Result<Self> {
        let session = Manager::connect()?.open("fs:USER", IfFull::Fail)?;
        let client = ProcessId::default();
        session.blocking_call(Initialize { client })?;
        Ok(Self(session))
    }

    /// Opens the card. The handle works on this session alone, and until the card is pulled.
    pub(crate) fn open_card(&self) -> Result<ArchiveHandle> {
        let request = OpenArchive {
            id: SD_CARD,
            path: EMPTY_PATH,
            text: Static(&[0]),
        };
        match call(&self.0, request) {
            Ok(handle) => Ok(ArchiveHandle(handle)),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(errors::no_card(error)),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn card(&self, handle: &ArchiveHandle) -> Card<'_> {
        Card {
            session: &self.0,
            archive: handle.0,
        }
    }

    pub(crate) fn close_card(&self, handle: ArchiveHandle) {
        // Nothing is lost if it fails, and nothing could be done.
        let _ = self.0.blocking_call(CloseArchive { archive: handle.0 });
    }

    /// The RomFS of an installed title, or of a program that an emulator loaded.
    pub(crate) fn open_own_romfs(&self) -> Result<FileSession> {
        const WHOLE_IMAGE: [u8; 12] = [0; 12];
        let request = OpenFileDirectly {
            transaction: 0,
            archive_id: OWN_ROMFS,
            archive_path: EMPTY_PATH,
            path: [BINARY_PATH, WHOLE_IMAGE.len() as u32],
            flags: Access::READ.flags(),
            attributes: 0,
            archive_text: Static(&[0]),
            text: Static(&WHOLE_IMAGE),
        };
        call(&self.0, request).map(FileSession::new)
    }
}

/// The open card. It must be given to [`FileService::close_card`].
pub(crate) struct ArchiveHandle(u64);

/// What can be done to a path on the card.
#[derive(Clone, Copy)]
pub(crate) struct Card<'a> {
    session: &'a Client,
    archive: u64,
}

/// Sends a command that starts with a transaction, the archive and a path.
macro_rules! call_on_path {
    ($card:ident, $path:ident, $command:ident { $($fields:tt)* }) => {{
        let path = WirePath::new($path);
        let request = $command {
            transaction: 0,
            archive: $card.archive,
            path: path.header(),
            text: path.text(),
            $($fields)*
        };
        call($card.session, request)
    }};
}

macro_rules! call_on_two_paths {
    ($card:ident, $from:ident, $to:ident, $command:ident) => {{
        let (from, to) = (WirePath::new($from), WirePath::new($to));
        let request = $command {
            transaction: 0,
            from_archive: $card.archive,
            from: from.header(),
            to_archive: $card.archive,
            to: to.header(),
            from_text: from.text(),
            to_text: to.text(),
        };
        call($card.session, request)
    }};
}

// Each has a frame of its own, so that a caller of several does not hold all their paths.
impl Card<'_> {
    #[inline(never)]
    pub(crate) fn open_file(self, path: &[u16], access: Access) -> Result<FileSession> {
        let (flags, attributes) = (access.flags(), 0);
        call_on_path!(self, path, OpenFile { flags, attributes }).map(FileSession::new)
    }

    /// Makes an empty file, unless the name is taken.
    #[inline(never)]
    pub(crate) fn create_file(self, path: &[u16]) -> Result<()> {
        let (attributes, size) = (0, 0);
        call_on_path!(self, path, CreateFile { attributes, size })
    }

    #[inline(never)]
    pub(crate) fn delete_file(self, path: &[u16]) -> Result<()> {
        call_on_path!(self, path, DeleteFile {})
    }

    #[inline(never)]
    pub(crate) fn rename_file(self, from: &[u16], to: &[u16]) -> Result<()> {
        call_on_two_paths!(self, from, to, RenameFile)
    }

    #[inline(never)]
    pub(crate) fn open_directory(self, path: &[u16]) -> Result<DirectorySession> {
        let path = WirePath::new(path);
        let request = OpenDirectory {
            archive: self.archive,
            path: path.header(),
            text: path.text(),
        };
        call(self.session, request).map(DirectorySession::new)
    }

    #[inline(never)]
    pub(crate) fn create_directory(self, path: &[u16]) -> Result<()> {
        call_on_path!(self, path, CreateDirectory { attributes: 0 })
    }

    #[inline(never)]
    pub(crate) fn delete_directory(self, path: &[u16]) -> Result<()> {
        call_on_path!(self, path, DeleteDirectory {})
    }

    #[inline(never)]
    pub(crate) fn delete_tree(self, path: &[u16]) -> Result<()> {
        call_on_path!(self, path, DeleteDirectoryRecursively {})
    }

    #[inline(never)]
    pub(crate) fn rename_directory(self, from: &[u16], to: &[u16]) -> Result<()> {
        call_on_two_paths!(self, from, to, RenameDirectory)
    }

    /// `None` if the system keeps no times, as Azahar does not.
    #[inline(never)]
    pub(crate) fn modified(self, path: &[u16]) -> Result<Option<DateTime>> {
        const GET_TIMESTAMP: u32 = 1;
        const MILLIS_FROM_1970_TO_2000: i64 = 946_684_800_000;
        let (path, mut answer) = (WirePath::new(path), [0; 8]);
        let Static::<0>(text) = path.text();
        let request = ControlArchive {
            archive: self.archive,
            action: GET_TIMESTAMP,
            input_size: text.len() as u32,
            output_size: answer.len() as u32,
            input: Mapped(text),
            output: MappedMut(&mut answer),
        };
        call(self.session, request)?;
        let since_2000 = i64::from_le_bytes(answer);
        let millis = since_2000.saturating_add(MILLIS_FROM_1970_TO_2000);
        Ok((since_2000 != 0).then(|| DateTime::from_timestamp_millis(millis)))
    }

    pub(crate) fn free_bytes(self) -> Result<u64> {
        let archive = self.archive;
        call(self.session, GetFreeBytes { archive })
    }
}
