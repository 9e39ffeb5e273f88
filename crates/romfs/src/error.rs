//! Why an image cannot be built.

use std::io;
use std::path::PathBuf;

use crate::{MAX_IMAGE_SIZE, MAX_PATH_UNITS};

/// Why an image cannot be built. A `PathBuf` is a path on the host, a `String` one in the image.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, a folder or the target of a link cannot be read.
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    /// The output failed.
    #[error(transparent)]
    Write(io::Error),
    /// A `Cargo.toml` names no usable folder, for the reason given.
    #[error("cannot find the RomFS folder of {0}: {1}")]
    Manifest(PathBuf, String),
    /// The path to pack is not a folder.
    #[error("{0} is not a folder")]
    NotAFolder(PathBuf),
    /// A pipe, socket or device.
    #[error("{0} is neither a file nor a folder")]
    SpecialFile(PathBuf),
    /// A symbolic link leads to a folder that holds it.
    #[error("the link {0} makes a loop: it leads to a folder that holds it")]
    LinkLoop(PathBuf),
    /// A file's size changed between listing and reading.
    #[error("{0} changed while it was being packed")]
    Changed(PathBuf),
    /// A name cannot be written as UTF-16.
    #[error("the name of {0:?} is not valid Unicode; rename it")]
    NotUnicode(PathBuf),
    /// A path is longer than [`MAX_PATH_UNITS`].
    #[error(
        "no program could open `/{0}`: it is longer than {MAX_PATH_UNITS} UTF-16 units; shorten it"
    )]
    PathTooLong(String),
    /// A path holds a name that a program cannot ask for, for the reason given.
    #[error("no program could open {0:?}: {1}; rename it")]
    CannotBeOpened(String, &'static str),
    /// Two files, or a file and a directory, have one path.
    #[error("two entries have the path `{0}`, perhaps with their accents saved in two ways")]
    Duplicate(String),
    /// The image would have this many bytes, which is more than [`MAX_IMAGE_SIZE`].
    #[error("the image would be {0} bytes, but an SD card's largest file is {MAX_IMAGE_SIZE}")]
    TooLarge(u64),
}
