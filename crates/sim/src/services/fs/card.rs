//! The card: a host folder that no path leads out of, its free space, and whether it is in.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io, mem};

use fastrand::Rng;
use tempfile::TempDir;

use super::codes::{CARD_FULL, INVALIDATED, NO_CARD, PARENT_NOT_FOUND};
use super::folders::{self, Folders};
use super::path::{CardPath, is_same_name};
use super::power::Power;
use super::unflushed::Unflushed;
use crate::card_folder::CardFolder;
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
    folder: CardFolder,
    temporary: Option<TempDir>,
    program: Option<CardPath>,
    pub free_bytes: u64,
    pub bytes_until_pulled: Option<u64>,
    latest_insertion: Insertion,
    is_in: bool,
    pub power: Power,
    /// So many more requests are served before one fails.
    pub requests_until_failure: Option<u32>,
    pub folders: Folders,
    pub unflushed: Unflushed,
    /// Decides what a power cut leaves. Seed 0 leaves nothing to chance.
    pub chance: Option<Rng>,
    /// The time that a file gets if it is changed now, in place of the host's.
    pub stamp: Option<SystemTime>,
}

impl Card {
    pub fn new(folder: CardFolder, program: Option<CardPath>, chance: Option<Rng>) -> Self {
        Self {
            folder,
            temporary: None,
            program,
            free_bytes: USUAL_FREE_BYTES,
            bytes_until_pulled: None,
            latest_insertion: Insertion(0),
            is_in: true,
            power: Power::On,
            requests_until_failure: None,
            folders: Folders::default(),
            unflushed: Unflushed::default(),
            chance,
            stamp: None,
        }
    }

    pub fn discard_if_temporary(&mut self) {
        self.temporary = None;
    }

    pub fn pull(&mut self) {
        self.is_in = false;
        self.bytes_until_pulled = None;
        self.latest_insertion.0 += 1;
        self.unflushed = Unflushed::default();
    }

    pub fn cut_power(&mut self) -> Result<(), String> {
        self.power = Power::Cut;
        self.latest_insertion.0 += 1;
        let (before, after) = mem::take(&mut self.unflushed)
            .lose(self.chance.as_mut())
            .map_err(|error| format!("the host folder that is the card: {error}"))?;
        self.free_bytes = self.free_bytes.saturating_add(before).saturating_sub(after);
        Ok(())
    }

    pub fn tosses_heads(&mut self) -> bool {
        self.chance.as_mut().is_some_and(Rng::bool)
    }

    pub fn insert(&mut self) {
        self.is_in = true;
        self.bytes_until_pulled = None;
    }

    pub fn insertion(&self) -> Result<Insertion, ResultCode> {
        let answers = self.is_in && self.power != Power::Cut;
        answers.then_some(self.latest_insertion).ok_or(NO_CARD)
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
        // The root and the program's directory may so far exist only in the model.
        if let Some(parent) = node.host.parent().filter(|parent| !parent.exists()) {
            fs::create_dir_all(parent)?;
            self.folders = Folders::default();
        }
        Ok(())
    }

    /// Accounts for a file or a folder that has been deleted, with so many bytes in it.
    pub fn note_deletion(&mut self, host: &Path, bytes: u64) {
        self.folders.note_change(host);
        self.unflushed.forget(host);
        self.free_bytes = self.free_bytes.saturating_add(bytes);
    }

    fn root(&mut self) -> io::Result<PathBuf> {
        let root = match &self.folder {
            CardFolder::Chosen(folder) => return Ok(folder.clone()),
            CardFolder::Usual(folder) => {
                warn(&format!("the SD card is the folder {}", folder.display()));
                folder.clone()
            }
            CardFolder::Temporary | CardFolder::Recorded(_) => {
                let temporary = TempDir::with_prefix("leveret-sdmc-")?;
                for entry in self.folder.contents()? {
                    entry.create_in(temporary.path())?;
                }
                self.temporary.insert(temporary).path().to_owned()
            }
        };
        self.folder = CardFolder::Chosen(root.clone());
        Ok(root)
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
            node = self.folders.find_in(&node.host, name)?;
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
        let mut entries = folders::list(&node.host)?;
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
