//! Lists a folder of the host.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::Error;
use crate::tree::{Contents, Directory};

pub fn scan(folder: &Path) -> Result<Directory, Error> {
    let metadata = fs::metadata(folder).map_err(|cause| Error::Read(folder.into(), cause))?;
    if !metadata.is_dir() {
        return Err(Error::NotAFolder(folder.into()));
    }

    let mut root = Directory::default();
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
    let walk = walk.sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !is_hidden(entry.file_name())) {
        let entry = match entry {
            Ok(entry) => entry,
            // Editors lock a file with a hidden link that leads nowhere.
            Err(error) if concerns_hidden_entry(&error) => continue,
            Err(error) => return Err(explain(error, folder)),
        };
        let names = names_below(folder, entry.path())?;
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let metadata = entry.metadata().map_err(|error| explain(error, folder))?;
        if metadata.is_dir() {
            root.add_directory(&names)?;
        } else if metadata.is_file() {
            let (path, size) = (entry.into_path(), metadata.len());
            root.add_file(&names, Contents::Host { path, size })?;
        } else {
            return Err(Error::SpecialFile(entry.into_path()));
        }
    }
    Ok(root)
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn concerns_hidden_entry(error: &walkdir::Error) -> bool {
    let name = error.path().and_then(Path::file_name);
    error.depth() > 0 && name.is_some_and(is_hidden)
}

fn names_below(folder: &Path, path: &Path) -> Result<Vec<String>, Error> {
    let compose = |name: &OsStr| match name.to_str() {
        Some(name) => Ok(name.nfc().collect()),
        None => Err(Error::NotUnicode(path.into())),
    };
    let relative = path.strip_prefix(folder).expect("the walk began there");
    relative.iter().map(compose).collect()
}

fn explain(error: walkdir::Error, folder: &Path) -> Error {
    let path = error.path().unwrap_or(folder).to_owned();
    match error.into_io_error() {
        Some(cause) => Error::Read(path, cause),
        None => Error::LinkLoop(path),
    }
}
