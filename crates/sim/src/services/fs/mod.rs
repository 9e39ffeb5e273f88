//! `fs:USER`: the SD card, which is a folder of the host, and the program's RomFS.

mod card;
mod codes;
mod control;
mod directory;
mod file;
mod folders;
mod host_file;
mod path;
mod power;
mod program;
#[cfg(test)]
mod tests;
mod timing;
mod unflushed;
mod user;

use std::collections::BTreeMap;

use fastrand::Rng;

use self::card::Card;
use self::directory::OpenDirectory;
use self::file::OpenFile;
use self::path::CardPath;
use self::program::Program;
use self::timing::Timing;
use crate::config::Config;
use crate::kernel::ipc::SessionId;

/// What is open stays so until it is sent Close, even if its session is gone.
pub(super) struct FileSystem {
    card: Card,
    program: Program,
    timing: Timing,
    archives: BTreeMap<u64, OpenArchive>,
    archives_opened: u64,
    files: Vec<OpenFile>,
    directories: BTreeMap<SessionId, OpenDirectory>,
}

struct OpenArchive {
    session: SessionId,
    insertion: card::Insertion,
}

impl FileSystem {
    pub fn new(config: Config, rng: Rng) -> Self {
        let program = Program::new(config.launch);
        // Of its own, so that a power cut does not change the delays.
        let chance = (config.seed != 0).then(|| rng.clone().fork());
        Self {
            card: Card::new(config.card, program.path(), chance),
            program,
            timing: Timing::new(rng),
            archives: BTreeMap::new(),
            archives_opened: 0,
            files: Vec::new(),
            directories: BTreeMap::new(),
        }
    }

    pub fn shut_down(&mut self) {
        // Some hosts refuse to delete what is open.
        self.files.clear();
        self.card.discard_if_temporary();
    }

    pub fn move_card(&mut self, is_out: bool) {
        match is_out {
            true => self.card.pull(),
            false => self.card.insert(),
        }
    }

    /// The files that are open on the card as it is inserted now, and whether for writing.
    fn locks(&self) -> impl Iterator<Item = (&CardPath, bool)> {
        let places = self.files.iter().filter_map(|file| {
            let (path, insertion) = file.place.as_ref()?;
            Some((path, *insertion, file.mode.writes))
        });
        places
            .filter(|(_, insertion, _)| self.card.require(*insertion).is_ok())
            .map(|(path, _, writes)| (path, writes))
    }

    /// Whether `path`, or anything below it, is open or is the program.
    fn is_in_use(&self, path: &CardPath) -> bool {
        let directories = self.directories.values();
        let listed = directories.filter(|open| self.card.require(open.insertion).is_ok());
        let mut open = self.locks().map(|(file, _)| file);
        open.any(|file| path.contains(file))
            || listed.into_iter().any(|open| path.contains(&open.path))
            || self.card.holds_program(path)
    }
}
