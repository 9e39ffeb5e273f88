//! What is done to a path on the card. Every call here blocks.
//!
//! The service has no way to ask what a path is, and its results for the wrong kind of thing are
//! vague, and differ between the console and Azahar. So a failure is explained by a closer look.

use super::Metadata;
use super::path::{Path, is_same};
use crate::horizon::services::fs::{Access, Card, DirectorySession, RECORD_BYTES, Record};
use crate::{Error, ErrorKind, Result};

pub(super) const IS_A_FILE: Error =
    Error::new(ErrorKind::NotADirectory, "that is a file, not a folder");
pub(super) const EXISTS: Error = Error::new(
    ErrorKind::AlreadyExists,
    "a file or folder of that name exists",
);
const NOT_EMPTY: Error = Error::new(ErrorKind::DirectoryNotEmpty, "the folder is not empty");
const IS_THE_ROOT: Error = Error::new(
    ErrorKind::InvalidInput,
    "the root of the SD card cannot be removed or renamed",
);

enum Found {
    /// With its size, or why that cannot be had.
    File(Result<u64>),
    Folder,
}

/// Whether the error may only mean that the path is another kind of thing.
fn may_be_other_kind(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory)
}

fn look_at(card: Card<'_>, path: &[u16]) -> Result<Found> {
    match card.open_file(path, Access::READ) {
        Ok(file) => {
            let size = file.size();
            file.close().map(|()| Found::File(size))
        }
        Err(error) if error.kind() == ErrorKind::InUse => Ok(Found::File(Err(error))),
        Err(error) if may_be_other_kind(&error) => match card.open_directory(path) {
            Ok(folder) => folder.close().map(|()| Found::Folder),
            Err(second) if may_be_other_kind(&second) => Err(error),
            Err(second) => Err(second),
        },
        Err(error) => Err(error),
    }
}

/// Fails unless there is something at `path`.
pub(super) fn require(card: Card<'_>, path: &Path) -> Result<()> {
    if path.is_root() {
        return require_folder(card, path.units());
    }
    look_at(card, path.units()).map(drop)
}

pub(super) fn metadata(card: Card<'_>, path: &Path) -> Result<Metadata> {
    if path.is_root() {
        return require(card, path).map(|()| Metadata::FOLDER);
    }
    match look_at(card, path.units())? {
        Found::Folder => Ok(Metadata::FOLDER),
        Found::File(Ok(size)) => Ok(Metadata::file(size)),
        // A file that is being written cannot be opened, but its folder lists it.
        Found::File(Err(error)) => {
            let parent = card.open_directory(path.parent())?;
            let listed = find_entry(&parent, path.names().last().unwrap_or_default());
            parent.close()?;
            listed?.ok_or(error)
        }
    }
}

#[inline(never)]
fn find_entry(folder: &DirectorySession, name: &[u16]) -> Result<Option<Metadata>> {
    let mut records = [[0; RECORD_BYTES]; 4];
    loop {
        let count = folder.read(&mut records)?;
        let mut batch = records[..count].iter().map(Record);
        let found = batch.find(|record| is_same(record.name(), name));
        if found.is_some() || count == 0 {
            return Ok(found.map(Metadata::of));
        }
    }
}

pub(super) fn open_folder(card: Card<'_>, path: &Path) -> Result<DirectorySession> {
    match card.open_directory(path.units()) {
        Err(error) if may_be_other_kind(&error) => match look_at(card, path.units())? {
            Found::File(_) => Err(IS_A_FILE),
            Found::Folder => Err(error),
        },
        outcome => outcome,
    }
}

pub(super) fn create_folder(card: Card<'_>, path: &Path) -> Result<()> {
    if path.is_root() {
        return Err(EXISTS);
    }
    card.create_directory(path.units())
}

/// Makes sure that `folder` exists. `ancestors` are the folders above it, from the top down.
pub(super) fn create_folders<'a>(
    card: Card<'_>,
    ancestors: impl Iterator<Item = &'a [u16]>,
    folder: &'a [u16],
) -> Result<()> {
    // Looking is much faster than making, even making what exists.
    match require_folder(card, folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        outcome => return outcome,
    }
    for folder in ancestors.chain([folder]) {
        match card.create_directory(folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => require_folder(card, folder)?,
            outcome => outcome?,
        }
    }
    Ok(())
}

fn require_folder(card: Card<'_>, path: &[u16]) -> Result<()> {
    match card.open_directory(path) {
        Ok(folder) => folder.close(),
        Err(error) if may_be_other_kind(&error) => match look_at(card, path)? {
            Found::File(_) => Err(IS_A_FILE),
            Found::Folder => Ok(()),
        },
        Err(error) => Err(error),
    }
}

/// Removes a folder with `delete`, which is one of the card's two ways.
pub(super) fn remove_folder<'a>(
    card: Card<'a>,
    path: &Path,
    delete: fn(Card<'a>, &[u16]) -> Result<()>,
) -> Result<()> {
    if path.is_root() {
        return Err(IS_THE_ROOT);
    }
    match delete(card, path.units()) {
        Err(error) if may_be_other_kind(&error) => {
            require_folder(card, path.units()).and(Err(NOT_EMPTY))
        }
        outcome => outcome,
    }
}

pub(super) fn rename(card: Card<'_>, from: &Path, to: &Path) -> Result<()> {
    if from.is_root() {
        return Err(IS_THE_ROOT);
    }
    if from == to {
        return require(card, from);
    }
    let is_source = |folder: &[u16]| is_same(folder.iter().copied(), from.units());
    if to.ancestors().any(is_source) {
        let message = "a file or folder cannot be moved into itself";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    // The console would refuse, but Azahar would replace it.
    match require(card, to) {
        Ok(()) => return require(card, from).and(Err(EXISTS)),
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    let Err(error) = card.rename_file(from.units(), to.units()) else {
        return Ok(());
    };
    let source = look_at(card, from.units())?;
    require_folder(card, to.parent())?;
    match source {
        Found::Folder => card.rename_directory(from.units(), to.units()),
        Found::File(_) => Err(error),
    }
}
