//! The host's folders as FAT would show them: without regard to case, and without links.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::card::{Entry, Kind, Node};
use super::codes::DENIED;
use super::path::{folded, is_valid_name};
use crate::result::Refusal;

/// Remembers the names in each folder, so that a look-up does not read them all.
#[derive(Default)]
pub(super) struct Folders(BTreeMap<PathBuf, Index>);

struct Index {
    /// Shows when another program of the host has changed the folder.
    modified: Option<SystemTime>,
    /// Each name in folded case, and as it is spelled.
    names: BTreeSet<(String, String)>,
}

impl Folders {
    /// Follows no link, so a walk from the root stays below it.
    pub fn find_in(&mut self, folder: &Path, name: &str) -> Result<Node, Refusal> {
        let host = folder.join(self.index(folder)?.spelling(name));
        let kind = match fs::symlink_metadata(&host) {
            Ok(metadata) => kind_of(&metadata).ok_or(DENIED)?,
            Err(error) if error.kind() == ErrorKind::NotFound => Kind::Missing,
            Err(error) => return Err(error.into()),
        };
        Ok(Node { kind, host })
    }

    /// Call it when something has appeared at `host`, or has gone from there.
    pub fn note_change(&mut self, host: &Path) {
        take_below(&mut self.0, host);
        let name = host.file_name().and_then(|name| name.to_str());
        if let (Some(folder), Some(name)) = (host.parent(), name)
            && let Some(index) = self.0.get_mut(folder)
        {
            let name = (folded(name), name.to_owned());
            if host.exists() {
                index.names.insert(name);
            } else {
                index.names.remove(&name);
            }
            index.modified = modified(folder);
        }
    }

    fn index(&mut self, folder: &Path) -> io::Result<&Index> {
        let modified = modified(folder);
        let is_current = |index: &Index| index.modified == modified;
        if !self.0.get(folder).is_some_and(is_current) {
            let children = children(folder)?.into_iter();
            let names = children.filter_map(|child| child.file_name().into_string().ok());
            let names = names.map(|name| (folded(&name), name)).collect();
            self.0.insert(folder.to_owned(), Index { modified, names });
        }
        Ok(&self.0[folder])
    }
}

impl Index {
    /// A host may hold several spellings of one name. The exact one goes first.
    fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        let key = folded(name);
        if self.names.contains(&(key.clone(), name.to_owned())) {
            return name;
        }
        let first = self.names.range((key.clone(), String::new())..).next();
        let same = first.filter(|(other, _)| *other == key);
        same.map_or(name, |(_, spelling)| spelling)
    }
}

fn modified(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder).ok()?.modified().ok()
}

/// Removes what `map` has for `top` and for the paths below it, which sort right after it.
pub(super) fn take_below<T>(map: &mut BTreeMap<PathBuf, T>, top: &Path) -> Vec<(PathBuf, T)> {
    let later = map.range(top.to_owned()..).map(|(path, _)| path);
    let below = later.take_while(|path| path.starts_with(top));
    let below: Vec<_> = below.cloned().collect();
    let taken = below.iter().filter_map(|path| map.remove_entry(path));
    taken.collect()
}

/// FAT has nothing like links, devices and pipes.
fn kind_of(metadata: &fs::Metadata) -> Option<Kind> {
    if metadata.is_dir() {
        return Some(Kind::Directory);
    }
    metadata.is_file().then_some(Kind::File)
}

fn children(folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
    let children: Vec<_> = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listing => listing?.collect::<io::Result<_>>()?,
    };
    #[cfg(test)]
    super::tests::ENTRIES_READ.with(|count| count.set(count.get() + children.len()));
    Ok(children)
}

/// Leaves out whatever a card could not hold.
pub(super) fn list(folder: &Path) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for child in children(folder)? {
        let metadata = child.metadata()?;
        let name = child.file_name().into_string().ok();
        let name = name.filter(|name| is_valid_name(name));
        if let (Some(name), Some(kind)) = (name, kind_of(&metadata)) {
            let size = if metadata.is_file() {
                metadata.len()
            } else {
                0
            };
            entries.push(Entry { name, kind, size });
        }
    }
    Ok(entries)
}

/// The sizes of all the files below a folder.
pub(super) fn bytes_below(folder: &Path) -> io::Result<u64> {
    let sizes = list(folder)?.into_iter().map(|entry| match entry.kind {
        Kind::Directory => bytes_below(&folder.join(entry.name)),
        _ => Ok(entry.size),
    });
    sizes.sum()
}
