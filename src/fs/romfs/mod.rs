//! The worker's side of the read-only files inside the program. Every call here blocks.
//!
//! Each open file or listing has the image open for itself, so none waits on another's session.

mod format;
mod image;

use core::mem;
use core::ops::Range;

use format::{Listing, Name, Node};
use image::Image;

use super::Metadata;
use super::card::{IS_A_FILE, IS_A_FOLDER};
use super::connection::Connection;
use super::operation::{Action, Operation, Progress};
use super::path::Path;
use crate::base::primitives::shared_static;
use crate::horizon::services::fs::{RECORD_BYTES, Record};
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

pub(super) const READ_ONLY: Error =
    Error::new(ErrorKind::ReadOnlyFilesystem, "the RomFS cannot be changed");
const NOT_FOUND: Error = Error::new(
    ErrorKind::NotFound,
    "there is no such file or folder in the RomFS, where case matters",
);

shared_static! {
    /// The image that was last in use stays open, for the next file.
    static SPARE: Lock<Option<Image>> = Lock::new(None);
}

fn keep_as_spare(image: Image) {
    replace_spare(Some(image));
}

pub(super) fn close_spare() {
    replace_spare(None);
}

fn replace_spare(image: Option<Image>) {
    let replaced = mem::replace(&mut *SPARE.lock(), image);
    if let Some(replaced) = replaced {
        replaced.close();
    }
}

/// Finds `path`, and gives what `accept` makes of it, with an image to read it from.
fn find<T>(
    connection: &mut Connection,
    path: &Path,
    accept: fn(&Image, Node) -> Result<T>,
) -> Result<(Image, T)> {
    let mut spare = SPARE.lock().take();
    loop {
        let may_be_stale = spare.is_some();
        let image = spare.take().map_or_else(|| Image::open(connection), Ok)?;
        match look_up(&image, path).and_then(|node| accept(&image, node)) {
            Ok(value) => return Ok((image, value)),
            Err(error) if error.code().is_none() => {
                keep_as_spare(image);
                return Err(error);
            }
            // The card may have been pulled, and put back.
            Err(error) => {
                image.close();
                if !may_be_stale {
                    return Err(error);
                }
            }
        }
    }
}

#[inline(never)]
fn look_up(image: &Image, path: &Path) -> Result<Node> {
    let found = image.layout.find(&mut image.tables(), path.names())?;
    found.ok_or(NOT_FOUND)
}

fn size_of(node: &Node) -> Option<u64> {
    match node {
        Node::File(extent) => Some(extent.end - extent.start),
        Node::Directory(_) => None,
    }
}

pub(super) fn metadata(connection: &mut Connection, path: &Path) -> Result<Metadata> {
    let (image, size) = find(connection, path, |_, node| Ok(size_of(&node)))?;
    keep_as_spare(image);
    Ok(size.map_or(Metadata::FOLDER, Metadata::file))
}

pub(super) struct RomFile {
    image: Image,
    extent: Range<u64>,
}

impl RomFile {
    pub(super) fn open(connection: &mut Connection, path: &Path) -> Result<Self> {
        let (image, extent) = find(connection, path, |_, node| match node {
            Node::File(extent) => Ok(extent),
            Node::Directory(_) => Err(IS_A_FOLDER),
        })?;
        Ok(Self { image, extent })
    }

    pub(super) fn step(&self, operation: &mut Operation) -> Result<Progress> {
        let size = self.extent.end - self.extent.start;
        match operation.action {
            Action::Read if operation.offset < size => {
                let (offset, chunk) = (operation.offset, operation.chunk());
                let count = (size - offset).min(chunk.len() as u64) as usize;
                self.image
                    .read(self.extent.start + offset, &mut chunk[..count])?;
                let progress = operation.advance(count);
                if operation.offset < size {
                    return Ok(progress);
                }
            }
            Action::Measure => operation.offset = size,
            Action::Read | Action::Flush | Action::Close => {}
            Action::Write | Action::Append | Action::Resize | Action::Commit => {
                return Err(READ_ONLY);
            }
        }
        Ok(Progress::Done)
    }

    pub(super) fn close(self) {
        keep_as_spare(self.image);
    }
}

pub(super) struct RomFolder {
    image: Image,
    listing: Listing,
}

impl RomFolder {
    pub(super) fn open(connection: &mut Connection, path: &Path) -> Result<Self> {
        let (image, listing) = find(connection, path, |image, node| match node {
            Node::Directory(directory) => image.layout.list(&mut image.tables(), directory),
            Node::File(_) => Err(IS_A_FILE),
        })?;
        Ok(Self { image, listing })
    }

    /// Gives the next entries as the card's service would.
    #[inline(never)]
    pub(super) fn read(&mut self, records: &mut [[u8; RECORD_BYTES]]) -> Result<usize> {
        let Self { image, listing } = self;
        let (mut tables, mut name) = (image.tables(), Name::new());
        for (count, record) in records.iter_mut().enumerate() {
            match image.layout.next_entry(&mut tables, listing, &mut name)? {
                Some((name, node)) => Record::write(record, name, size_of(&node)),
                None => return Ok(count),
            }
        }
        Ok(records.len())
    }

    pub(super) fn close(self) {
        keep_as_spare(self.image);
    }
}
