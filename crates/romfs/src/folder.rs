//! Lists a folder of the host.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::Error;
use crate::tree::{Contents, Directory};

/// What file managers and archivers leave in folders, in lower case.
const SYSTEM_NAMES: [&str; 8] = [
    "$recycle.bin",
    "__macosx",
    "desktop.ini",
    "ehthumbs.db",
    "ehthumbs_vista.db",
    // A folder's own picture, on macOS.
    "icon\r",
    "system volume information",
    "thumbs.db",
];
/// Notes that Windows attaches to a file. They become files of their own when copied into WSL.
const STREAM_ENDINGS: [&str; 2] = [":encryptable", ":zone.identifier"];

pub fn scan(folder: &Path) -> Result<Directory, Error> {
    let metadata = fs::metadata(folder).map_err(|cause| Error::Read(folder.into(), cause))?;
    if !metadata.is_dir() {
        return Err(Error::NotAFolder(folder.into()));
    }

    let mut root = Directory::default();
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
    let walk = walk.sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !is_left_out(entry.file_name())) {
        let entry = match entry {
            Ok(entry) => entry,
            // Editors lock a file with a hidden link that leads nowhere.
            Err(error) if concerns_entry_left_out(&error) => continue,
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

fn is_left_out(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    name.starts_with('.')
        || SYSTEM_NAMES.contains(&name.as_str())
        || STREAM_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn concerns_entry_left_out(error: &walkdir::Error) -> bool {
    let name = error.path().and_then(Path::file_name);
    error.depth() > 0 && name.is_some_and(is_left_out)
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
