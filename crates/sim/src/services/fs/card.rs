//! The card: a host folder that no path leads out of, its free space, and whether it is in.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::codes::{CARD_FULL, DENIED, INVALIDATED, NO_CARD, PARENT_NOT_FOUND};
use super::path::{CardPath, is_same_name, is_valid_name};
use crate::result::{Refusal, ResultCode};
use crate::stop::warn;

const USUAL_FREE_BYTES: u64 = 16 << 30;

/// Counts the times that the card was put in. What was opened before the latest is dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Insertion(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Missing,
    File,
    Directory,
    /// The running `.3dsx`, which the host folder does not hold.
    Program,
}

/// What a path leads to, and where that is or would be on the host.
pub(super) struct Node {
    pub kind: Kind,
    pub host: PathBuf,
}

pub(super) struct Entry {
    pub name: String,
    pub kind: Kind,
    pub size: u64,
}

pub(super) struct Card {
    folder: Option<PathBuf>,
    temporary: Option<TempDir>,
    owes_warning: bool,
    program: Option<CardPath>,
    pub free_bytes: u64,
    pub bytes_until_pulled: Option<u64>,
    latest_insertion: Insertion,
    is_in: bool,
}

impl Card {
    pub fn new(folder: Option<PathBuf>, program: Option<CardPath>, is_test: bool) -> Self {
        Self {
            owes_warning: folder.is_none() && !is_test,
            folder,
            temporary: None,
            program,
            free_bytes: USUAL_FREE_BYTES,
            bytes_until_pulled: None,
            latest_insertion: Insertion(0),
            is_in: true,
        }
    }

    pub fn discard_if_temporary(&mut self) {
        self.temporary = None;
    }

    pub fn pull(&mut self) {
        self.is_in = false;
        self.bytes_until_pulled = None;
        self.latest_insertion.0 += 1;
    }

    pub fn insert(&mut self) {
        self.is_in = true;
        self.bytes_until_pulled = None;
    }

    pub fn insertion(&self) -> Result<Insertion, ResultCode> {
        self.is_in.then_some(self.latest_insertion).ok_or(NO_CARD)
    }

    pub fn require(&self, insertion: Insertion) -> Result<(), ResultCode> {
        (self.insertion()? == insertion)
            .then_some(())
            .ok_or(INVALIDATED)
    }

    /// Accounts for a file that is about to change its size.
    pub fn resize(&mut self, from: u64, to: u64) -> Result<(), ResultCode> {
        let left = self.free_bytes.saturating_add(from).checked_sub(to);
        self.free_bytes = left.ok_or(CARD_FULL)?;
        Ok(())
    }

    pub fn holds_program(&self, path: &CardPath) -> bool {
        self.program.iter().any(|program| path.contains(program))
    }

    /// Makes ready for something to be put at `node`, which is missing.
    pub fn prepare(&mut self, node: &Node) -> io::Result<()> {
        if std::mem::take(&mut self.owes_warning) {
            warn("the SD card is temporary: set LEVERET_SDMC to a folder to keep what is written");
        }
        // The program's directory may so far exist only in the model.
        node.host.parent().map_or(Ok(()), fs::create_dir_all)
    }

    fn root(&mut self) -> io::Result<PathBuf> {
        if let Some(folder) = &self.folder {
            return Ok(folder.clone());
        }
        let temporary = self
            .temporary
            .insert(TempDir::with_prefix("leveret-sdmc-")?);
        Ok(self.folder.insert(temporary.path().to_owned()).clone())
    }

    pub fn find(&mut self, path: &CardPath) -> Result<Node, Refusal> {
        let mut node = Node {
            kind: Kind::Directory,
            host: self.root()?,
        };
        for (index, name) in path.names().iter().enumerate() {
            if node.kind != Kind::Directory {
                return Err(PARENT_NOT_FOUND.into());
            }
            node = find_in(&node.host, name)?;
            match self.program_kind_at(&path.names()[..=index]) {
                Some(Kind::Directory) | None if node.kind != Kind::Missing => {}
                kind => node.kind = kind.unwrap_or(Kind::Missing),
            }
        }
        Ok(node)
    }

    /// What the program's own path needs at `names`.
    fn program_kind_at(&self, names: &[String]) -> Option<Kind> {
        let program = self.program.as_ref()?;
        let kind = if program.names().len() == names.len() {
            Kind::Program
        } else {
            Kind::Directory
        };
        program.starts_with(names).then_some(kind)
    }

    /// In an order that repeats but is not sorted, since FAT's is not.
    pub fn list(&self, path: &CardPath, node: &Node) -> io::Result<Vec<Entry>> {
        let mut entries = list_host(&node.host)?;
        let program = self.program.iter().find(|program| path.contains(program));
        if let Some(names) = program.and_then(|program| program.names().get(..=path.names().len()))
        {
            let name = names[path.names().len()].clone();
            let kind = self.program_kind_at(names).unwrap_or(Kind::Directory);
            entries.retain(|entry| !is_same_name(&entry.name, &name));
            let size = 0;
            entries.push(Entry { name, kind, size });
        }
        entries.sort_by_cached_key(|entry| {
            let mut hasher = DefaultHasher::new();
            entry.name.hash(&mut hasher);
            hasher.finish()
        });
        Ok(entries)
    }
}

/// Follows no link, so a walk from the root stays below it.
fn find_in(directory: &Path, name: &str) -> Result<Node, Refusal> {
    let mut host = directory.join(name);
    if fs::symlink_metadata(&host).is_err() {
        let is_it = |other: &Path| {
            let other = other.file_name().and_then(|other| other.to_str());
            other.is_some_and(|other| is_same_name(name, other))
        };
        let spellings = children(directory)?.into_iter().map(|child| child.path());
        host = spellings.filter(|other| is_it(other)).min().unwrap_or(host);
    }
    let kind = match fs::symlink_metadata(&host) {
        Ok(metadata) => kind_of(&metadata).ok_or(DENIED)?,
        Err(error) if error.kind() == ErrorKind::NotFound => Kind::Missing,
        Err(error) => return Err(error.into()),
    };
    Ok(Node { kind, host })
}

/// FAT has nothing like links, devices and pipes.
fn kind_of(metadata: &fs::Metadata) -> Option<Kind> {
    if metadata.is_dir() {
        return Some(Kind::Directory);
    }
    metadata.is_file().then_some(Kind::File)
}

fn children(directory: &Path) -> io::Result<Vec<fs::DirEntry>> {
    match fs::read_dir(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing?.collect(),
    }
}

/// Leaves out whatever a card could not hold.
fn list_host(directory: &Path) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for child in children(directory)? {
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

/// The sizes of all the files below a host directory.
pub(super) fn bytes_below(directory: &Path) -> io::Result<u64> {
    let sizes = list_host(directory)?
        .into_iter()
        .map(|entry| match entry.kind {
            Kind::Directory => bytes_below(&directory.join(entry.name)),
            _ => Ok(entry.size),
        });
    sizes.sum()
}
