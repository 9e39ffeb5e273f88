//! What is done to a path on the card. Every call here blocks.
//!
//! The service has no way to ask what a path is, and its results for the wrong kind of thing are
//! vague, and differ between the console and Azahar. So a failure is explained by a closer look.

use super::path::{Path, ROOT, is_same};
use super::{Metadata, staging};
use crate::horizon::date_time::DateTime;
use crate::horizon::services::fs::{Access, Card, DirectorySession, RECORD_BYTES, Record};
use crate::{Error, ErrorKind, Result};

pub(super) const IS_A_FILE: Error =
    Error::new(ErrorKind::NotADirectory, "that is a file, not a folder");
pub(super) const IS_A_FOLDER: Error =
    Error::new(ErrorKind::IsADirectory, "that is a folder, not a file");
const NO_PARENT: Error = Error::new(ErrorKind::NotFound, "a folder on the path does not exist");
pub(super) const EXISTS: Error = Error::new(
    ErrorKind::AlreadyExists,
    "a file or folder of that name exists",
);
const NOT_EMPTY: Error = Error::new(ErrorKind::DirectoryNotEmpty, "the folder is not empty");
const IS_THE_ROOT: Error = Error::new(
    ErrorKind::InvalidInput,
    "the root of the SD card cannot be removed or renamed",
);

pub(super) enum Found {
    /// With its size, or why that cannot be had.
    File(Result<u64>),
    Folder,
}

impl Found {
    pub(super) fn rename(&self, card: Card<'_>, from: &[u16], to: &[u16]) -> Result<()> {
        match self {
            Self::File(_) => card.rename_file(from, to),
            Self::Folder => card.rename_directory(from, to),
        }
    }
}

pub(super) fn unless_missing<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Whether the error may only mean that the path is another kind of thing.
fn may_be_other_kind(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory)
}

/// What is at `path`, if anything.
pub(super) fn find(card: Card<'_>, path: &[u16]) -> Result<Option<Found>> {
    unless_missing(look_at(card, path))
}

pub(super) fn look_at(card: Card<'_>, path: &[u16]) -> Result<Found> {
    if path == ROOT {
        return card.open_directory(path)?.close().map(|()| Found::Folder);
    }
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

pub(super) fn metadata(card: Card<'_>, path: &Path) -> Result<Metadata> {
    match look_at(card, path.units())? {
        Found::Folder => Ok(Metadata::FOLDER),
        Found::File(Ok(size)) => Ok(Metadata::file(size)),
        // A file that is being written cannot be opened, but its folder lists it.
        Found::File(Err(error)) => {
            let (name, mut listed) = (path.names().last().unwrap_or_default(), Err(error));
            for_each_entry(card, path.parent(), &mut |record| {
                if is_same(record.name(), name) {
                    listed = Ok(Metadata::of(record));
                }
            })?;
            listed
        }
    }
}

pub(super) fn modified(card: Card<'_>, path: &Path) -> Result<DateTime> {
    const NO_TIME: Error = Error::new(
        ErrorKind::Unsupported,
        "the system has no time for the file",
    );
    match look_at(card, path.units())? {
        Found::Folder => Err(IS_A_FOLDER),
        Found::File(_) => card.modified(path.units())?.ok_or(NO_TIME),
    }
}

#[inline(never)]
pub(super) fn for_each_entry(
    card: Card<'_>,
    folder: &[u16],
    visit: &mut dyn FnMut(Record<'_>),
) -> Result<()> {
    let folder = card.open_directory(folder)?;
    let mut records = [[0; RECORD_BYTES]; 4];
    loop {
        match folder.read(&mut records) {
            Ok(count @ 1..) => records[..count].iter().map(Record).for_each(&mut *visit),
            end => return end.and(folder.close()),
        }
    }
}

pub(super) fn open_folder(card: Card<'_>, path: &[u16]) -> Result<DirectorySession> {
    match card.open_directory(path) {
        Err(error) if may_be_other_kind(&error) => match look_at(card, path)? {
            Found::File(_) => Err(IS_A_FILE),
            Found::Folder => Err(error),
        },
        outcome => outcome,
    }
}

/// Makes `bytes` the contents of a file, in place, and flushes it.
pub(super) fn overwrite(card: Card<'_>, path: &[u16], bytes: &[u8]) -> Result<()> {
    let access = Access {
        creates: true,
        ..Access::WRITE
    };
    let file = card.open_file(path, access)?;
    let fill = || {
        file.set_size(0)?;
        let mut written = 0;
        while written < bytes.len() {
            written += file.write(written as u64, &bytes[written..])?;
        }
        file.flush()
    };
    fill().and(file.close())
}

pub(super) fn create_folder(card: Card<'_>, path: &Path) -> Result<()> {
    if path.is_root() {
        return Err(EXISTS);
    }
    card.create_directory(path.units())
}

/// Makes sure that the folder `path` exists, and so all above it.
pub(super) fn create_folders(card: Card<'_>, path: &Path) -> Result<()> {
    create_down_to(card, path, path.units())
}

pub(super) fn create_parents(card: Card<'_>, path: &Path) -> Result<()> {
    create_down_to(card, path, path.parent())
}

/// `folder` is `path`, or one of its ancestors.
fn create_down_to(card: Card<'_>, path: &Path, folder: &[u16]) -> Result<()> {
    // Looking is much faster than making, even making what exists.
    match require_folder(card, folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        outcome => return outcome,
    }
    let ancestors = path.ancestors().filter(|above| above.len() < folder.len());
    for folder in ancestors.chain([folder]) {
        match card.create_directory(folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => require_folder(card, folder)?,
            outcome => outcome?,
        }
    }
    Ok(())
}

fn require_folder(card: Card<'_>, path: &[u16]) -> Result<()> {
    open_folder(card, path)?.close()
}

pub(super) fn require_parent(card: Card<'_>, path: &Path) -> Result<()> {
    require_folder(card, path.parent()).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => NO_PARENT,
        _ => error,
    })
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
    path.require_own_name()?;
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
    from.require_own_name()?;
    let source = look_at(card, from.units())?;
    if from.units() == to.units() {
        return Ok(());
    }
    let is_source = |folder: &[u16]| is_same(folder.iter().copied(), from.units());
    if to.ancestors().any(is_source) {
        let message = "a file or folder cannot be moved into itself";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    if let Found::File(_) = source {
        to.require_file_name()?;
    }
    match find(card, to.units())? {
        // It may be `from` itself, in another case.
        Some(_) if from.fingerprint() == to.fingerprint() => staging::respell(card, from, to),
        // The console would refuse, but Azahar would replace it.
        Some(_) => Err(EXISTS),
        None => {
            let renamed = source.rename(card, from.units(), to.units());
            renamed.or_else(|error| require_folder(card, to.parent()).and(Err(error)))
        }
    }
}
