//! Builds a RomFS: the read-only files that travel inside a `.3dsx`.
//!
//! The result is the bare "level 3" image, with no hash tree. It depends only on the names and
//! contents of the files, and not on their order or time stamps.
//!
//! ```
//! let mut romfs = leveret_romfs::RomFs::new();
//! romfs.add_file("levels/1.txt", "#..#")?;
//! let image = romfs.to_bytes()?;
//! assert!(image.ends_with(b"#..#"));
//! # Ok::<(), leveret_romfs::Error>(())
//! ```

mod encode;
mod error;
mod folder;
mod package;
mod tree;

use std::path::Path;

pub use crate::encode::Image;
pub use crate::error::Error;
pub use crate::package::folder_of_package;
use crate::tree::{Contents, Directory};

/// The longest path that a program can open, in UTF-16 units, with a slash before each name.
pub const MAX_PATH_UNITS: usize = 255;
/// The largest image, in bytes: the largest file that a FAT32 card holds.
pub const MAX_IMAGE_SIZE: u64 = u32::MAX as u64;

/// A tree of files, to be written as an image.
#[derive(Debug, Default)]
pub struct RomFs {
    root: Directory,
}

impl RomFs {
    /// A tree with nothing but its root.
    pub fn new() -> Self {
        Self::default()
    }

    /// The tree under `folder`. The files are read later, when the image is written.
    ///
    /// Symbolic links are followed. Names that start with a dot are left out, and so is what file
    /// managers leave in folders, such as `Thumbs.db`. Names are composed (NFC): macOS saves `é` as
    /// two characters, while people type it as one.
    pub fn from_folder(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let root = folder::scan(folder.as_ref())?;
        Ok(Self { root })
    }

    /// Adds a file and any directories above it. `/` separates the names in `path`.
    pub fn add_file(&mut self, path: &str, contents: impl Into<Vec<u8>>) -> Result<(), Error> {
        let contents = Contents::Memory(contents.into());
        self.root.add_file(&names_in(path), contents)
    }

    /// Adds a directory and any above it, unless they are there.
    pub fn add_directory(&mut self, path: &str) -> Result<(), Error> {
        self.root.add_directory(&names_in(path)).map(drop)
    }

    /// Lays out the image, without reading any file.
    pub fn image(&self) -> Result<Image<'_>, Error> {
        Image::of(&self.root)
    }

    /// The whole image, in memory.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let image = self.image()?;
        let mut bytes = Vec::with_capacity(image.size() as usize);
        image.write_to(&mut bytes)?;
        Ok(bytes)
    }
}

fn names_in(path: &str) -> Vec<&str> {
    let names = path.split('/');
    names.filter(|name| !matches!(*name, "" | ".")).collect()
}
