//! The worker's side of anything that is open. Every call here blocks.

use core::mem;

use super::card_file::CardFile;
use super::operation::{Action, Operation, Progress};
use super::romfs::{RomFile, RomFolder};
use crate::horizon::services::fs::{DirectorySession, RECORD_BYTES};
use crate::{Error, ErrorKind, Result};

pub(super) const CLOSED: Error = Error::new(
    ErrorKind::Closed,
    "the file was closed by `leveret::shutdown`",
);
/// The outcome of what was ended between two chunks. A dropped future never shows it.
pub(super) const CUT_SHORT: Error = Error::new(
    ErrorKind::Aborted,
    "the request was cut short by `leveret::shutdown`",
);

#[derive(Default)]
pub(super) enum Source {
    #[default]
    Closed,
    CardFile(CardFile),
    CardFolder(DirectorySession),
    RomFile(RomFile),
    RomFolder(RomFolder),
}

impl Source {
    pub(super) fn is_open(&self) -> bool {
        !matches!(self, Self::Closed)
    }

    /// Takes `operation` one step further, or cuts it short if it must end and may.
    pub(super) fn step(&mut self, operation: &mut Operation, must_end: bool) -> Progress {
        let has_begun = mem::replace(&mut operation.has_begun, true);
        let progress = if must_end && has_begun && operation.may_be_cut() {
            Err(CUT_SHORT)
        } else {
            self.try_step(operation)
        };
        progress.unwrap_or_else(|error| {
            if let Self::CardFile(file) = self {
                file.undo_growth();
            }
            operation.outcome = Err(error);
            Progress::Done
        })
    }

    fn try_step(&mut self, operation: &mut Operation) -> Result<Progress> {
        if operation.action == Action::Close {
            return mem::take(self).close().map(|()| Progress::Done);
        }
        match self {
            Self::Closed => Err(CLOSED),
            Self::CardFile(file) => file.step(operation),
            Self::RomFile(file) => file.step(operation),
            Self::CardFolder(folder) => list(operation, |records| folder.read(records)),
            Self::RomFolder(folder) => list(operation, |records| folder.read(records)),
        }
    }

    pub(super) fn close(self) -> Result<()> {
        match self {
            Self::Closed => return Err(CLOSED),
            Self::CardFile(file) => return file.close(),
            Self::CardFolder(folder) => return folder.close(),
            Self::RomFile(file) => file.close(),
            Self::RomFolder(folder) => folder.close(),
        }
        Ok(())
    }
}

fn list(
    operation: &mut Operation,
    read: impl FnOnce(&mut [[u8; RECORD_BYTES]]) -> Result<usize>,
) -> Result<Progress> {
    let count = read(operation.rest().as_chunks_mut().0)?;
    operation.advance(count * RECORD_BYTES);
    Ok(Progress::Done)
}
