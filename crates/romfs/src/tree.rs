//! The files and directories of an image, in the order of their names.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::{Error, MAX_NAME_UNITS};

#[derive(Debug)]
pub enum Contents {
    Memory(Vec<u8>),
    /// Not read yet, so that too large a tree is refused before it fills the memory.
    Host {
        path: PathBuf,
        size: u64,
    },
}

impl Contents {
    pub fn size(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Host { size, .. } => *size,
        }
    }
}

#[derive(Debug, Default)]
pub struct Directory {
    pub directories: BTreeMap<String, Directory>,
    pub files: BTreeMap<String, Contents>,
}

impl Directory {
    pub fn add_directory(&mut self, path: &[&str]) -> Result<&mut Self, Error> {
        path.iter().copied().try_for_each(check_name)?;
        let mut directory = self;
        for (depth, &name) in path.iter().enumerate() {
            if directory.files.contains_key(name) {
                return Err(Error::Duplicate(path[..=depth].join("/")));
            }
            directory = directory.directories.entry(name.to_owned()).or_default();
        }
        Ok(directory)
    }

    pub fn add_file(&mut self, path: &[&str], contents: Contents) -> Result<(), Error> {
        let (&name, above) = path.split_last().unwrap_or((&"", &[]));
        check_name(name)?;
        let parent = self.add_directory(above)?;
        if parent.files.contains_key(name) || parent.directories.contains_key(name) {
            return Err(Error::Duplicate(path.join("/")));
        }
        parent.files.insert(name.to_owned(), contents);
        Ok(())
    }
}

fn check_name(name: &str) -> Result<(), Error> {
    // In a program's paths, `\` separates names and white space at the end is ignored.
    if matches!(name.trim_ascii_end(), "" | "." | "..") || name.contains(['\0', '\\']) {
        return Err(Error::InvalidName(name.to_owned()));
    }
    if name.encode_utf16().count() > MAX_NAME_UNITS {
        return Err(Error::NameTooLong(name.to_owned()));
    }
    Ok(())
}
