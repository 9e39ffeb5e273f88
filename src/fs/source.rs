//! The worker's side of anything that is open. Every call here blocks.

use core::mem;

use super::card_file::CardFile;
use super::card_folder::CardFolder;
use super::connection::Connection;
use super::operation::{Action, Operation, Progress};
use super::queue::FileId;
use super::report::ENDED_FIRST;
use super::romfs::{RomFile, RomFolder};
use super::staging::StagedFile;
use crate::horizon::services::fs::RECORD_BYTES;
use crate::print::print_error;
use crate::{Error, ErrorKind, Result};

pub(super) const CLOSED: Error = Error::new(
    ErrorKind::Closed,
    "the file was closed by the exit, or by `leveret::shutdown`",
);
/// The outcome of what was ended between two chunks. A dropped future never shows it.
pub(super) const CUT_SHORT: Error = Error::new(
    ErrorKind::Aborted,
    "the request was cut short by the exit, or by `leveret::shutdown`",
);

#[derive(Default)]
pub(super) enum Source {
    #[default]
    Closed,
    CardFile(CardFile),
    Staged(StagedFile),
    CardFolder(CardFolder),
    RomFile(RomFile),
    RomFolder(RomFolder),
}

impl Source {
    pub(super) fn is_open(&self) -> bool {
        !matches!(self, Self::Closed)
    }

    /// Takes `operation` one step further, or cuts it short if it must end and may.
    pub(super) fn step(
        &mut self,
        file: FileId,
        operation: &mut Operation,
        must_end: bool,
        connection: &mut Connection,
    ) -> Progress {
        let has_begun = mem::replace(&mut operation.has_begun, true);
        let progress = match operation.action {
            _ if must_end && has_begun && operation.may_be_cut() => Err(CUT_SHORT),
            Action::Close | Action::Commit => {
                let closed = match (operation.action, mem::take(self)) {
                    (Action::Commit, Self::Staged(staged)) => {
                        staged.commit(connection, &file.path())
                    }
                    (_, source) => source.close(connection),
                };
                closed.map(|()| Progress::Done)
            }
            _ => self.try_step(operation, connection),
        };
        progress.unwrap_or_else(|error| {
            if let Self::CardFile(file) | Self::Staged(StagedFile { file, .. }) = self {
                file.undo_growth();
            }
            operation.outcome = Err(file.explain(operation.action.verb(), error));
            Progress::Done
        })
    }

    fn try_step(
        &mut self,
        operation: &mut Operation,
        connection: &mut Connection,
    ) -> Result<Progress> {
        let count = match self {
            Self::Closed => return Err(CLOSED),
            Self::CardFile(file) | Self::Staged(StagedFile { file, .. }) => {
                return file.step(operation);
            }
            Self::RomFile(file) => return file.step(operation),
            Self::CardFolder(folder) => folder.read(operation.rest().as_chunks_mut().0),
            Self::RomFolder(folder) => folder.read(operation.rest().as_chunks_mut().0),
        };
        if !matches!(count, Ok(1..)) {
            // The listing has ended, and must not keep its folder from being removed.
            // It was only read, so a failure loses nothing.
            let _ = mem::take(self).close(connection);
        }
        operation.advance(count? * RECORD_BYTES);
        Ok(Progress::Done)
    }

    /// Discards a staged file.
    pub(super) fn close(self, connection: &mut Connection) -> Result<()> {
        match self {
            Self::Closed => return Err(CLOSED),
            Self::CardFile(file) => return file.close(),
            Self::CardFolder(folder) => return folder.close(),
            Self::Staged(staged) => staged.discard(connection),
            Self::RomFile(file) => file.close(),
            Self::RomFolder(folder) => folder.close(),
        }
        Ok(())
    }

    /// Closes what nobody is waiting for, and prints what is lost by that.
    pub(super) fn close_unowned(
        self,
        file: FileId,
        is_cut_short: bool,
        connection: &mut Connection,
    ) {
        let has_changes = matches!(&self, Self::CardFile(file) if file.is_unflushed());
        if is_cut_short {
            let verb = match self {
                Self::Staged(_) => "save",
                _ => "finish writing to",
            };
            print_error(&file.explain(verb, ENDED_FIRST));
        }
        if let Err(error) = self.close(connection)
            && has_changes
        {
            print_error(&file.explain("close", error));
        }
    }
}
