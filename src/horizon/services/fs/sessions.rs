//! Open files and directories. Each is a session of its own, and must be closed by `close`:
//! one that is only dropped stays locked.

use super::RECORD_BYTES;
use super::commands::*;
use super::errors::{CARD_FULL, call, is_beyond_end};
use crate::horizon::Handle;
use crate::horizon::ipc::{Client, Mapped, MappedMut};
use crate::{Error, Result};

pub(crate) struct FileSession(Client);

impl FileSession {
    pub(super) fn new(session: Handle) -> Self {
        Self(Client::of_service(session, "fs:USER"))
    }

    /// Gives fewer bytes than were asked for only at the end of the file.
    pub(crate) fn read(&self, offset: u64, into: &mut [u8]) -> Result<usize> {
        let size = into.len() as u32;
        let into = MappedMut(into);
        match call(&self.0, Read { offset, size, into }) {
            Ok(count) => Ok(count.min(size) as usize),
            Err(error) if is_beyond_end(&error) => Ok(0),
            Err(error) => Err(error),
        }
    }

    /// Writes at least one of the bytes, which must not be empty.
    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) -> Result<usize> {
        let size = bytes.len() as u32;
        let request = Write {
            offset,
            size,
            options: 0,
            from: Mapped(bytes),
        };
        match call(&self.0, request)? {
            0 => Err(Error::new(CARD_FULL.0, CARD_FULL.1)),
            count => Ok(count.min(size) as usize),
        }
    }

    pub(crate) fn size(&self) -> Result<u64> {
        call(&self.0, GetSize {})
    }

    /// What the file gains may hold whatever was on the card.
    pub(crate) fn set_size(&self, size: u64) -> Result<()> {
        call(&self.0, SetSize { size })
    }

    pub(crate) fn flush(&self) -> Result<()> {
        call(&self.0, Flush {})
    }

    pub(crate) fn close(self) -> Result<()> {
        call(&self.0, CloseFile {})
    }
}

pub(crate) struct DirectorySession(Client);

impl DirectorySession {
    pub(super) fn new(session: Handle) -> Self {
        Self(Client::of_service(session, "fs:USER"))
    }

    /// Fetches the next entries, and gives their number. It is 0 at the end.
    pub(crate) fn read(&self, records: &mut [[u8; RECORD_BYTES]]) -> Result<usize> {
        let count = records.len() as u32;
        let into = MappedMut(records.as_flattened_mut());
        let fetched = call(&self.0, ReadDirectory { count, into })?;
        Ok(fetched.min(count) as usize)
    }

    pub(crate) fn close(self) -> Result<()> {
        call(&self.0, CloseDirectory {})
    }
}
