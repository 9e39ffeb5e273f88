//! The files and directories of an image, in the order of their names.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::{Error, MAX_PATH_UNITS};

#[derive(Debug)]
pub enum Contents {
    Memory(Vec<u8>),
    /// Not read yet, so that a tree of any size takes little memory.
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
        check(path)?;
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
        let Some((&name, above)) = path.split_last() else {
            return Err(Error::CannotBeOpened(String::new(), "a file needs a name"));
        };
        check(path)?;
        let parent = self.add_directory(above)?;
        if parent.files.contains_key(name) || parent.directories.contains_key(name) {
            return Err(Error::Duplicate(path.join("/")));
        }
        parent.files.insert(name.to_owned(), contents);
        Ok(())
    }
}

/// Refuses a path that no text in a program could name.
fn check(path: &[&str]) -> Result<(), Error> {
    let refuse = |reason| Err(Error::CannotBeOpened(path.join("/"), reason));
    for name in path {
        if *name == ".." {
            return refuse("a name cannot be `..`");
        } else if name.ends_with(char::is_whitespace) {
            return refuse("a name cannot end in white space");
        } else if name.contains('\\') {
            return refuse("a name cannot hold a backslash, which separates names");
        } else if name.contains('\0') {
            return refuse("a name cannot hold a NUL");
        }
    }
    let units = path.iter().map(|name| 1 + name.encode_utf16().count());
    if units.sum::<usize>() > MAX_PATH_UNITS {
        return Err(Error::PathTooLong(path.join("/")));
    }
    Ok(())
}
