//! What was done to files since their last flush, and what a power cut leaves of it.
//!
//! Changes go straight to the host's files. What they replace is kept here, to be put back.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::folders::take_below;

const SECTOR: u64 = 512;
/// Of what a file has gained, only this much is damaged, so that a huge gap stays cheap.
const MOST_DAMAGED_GROWTH: u64 = 16 << 20;

/// By the file's path on the host.
#[derive(Default)]
pub(super) struct Unflushed(BTreeMap<PathBuf, Changes>);

struct Changes {
    flushed_size: u64,
    /// The flushed bytes of each sector that was overwritten or cut off.
    flushed_sectors: BTreeMap<u64, Vec<u8>>,
    smallest_size: u64,
    largest_size: u64,
}

/// What became of the changes to a sector.
#[derive(Clone, Copy)]
enum Fate {
    Lost,
    Arrived,
    Garbled,
}

impl Unflushed {
    pub fn contains(&self, host: &Path) -> bool {
        self.0.contains_key(host)
    }

    /// Call it before the bytes in `range` are written or cut off, leaving `new_size`.
    pub fn note(
        &mut self,
        host: &Path,
        file: &mut File,
        range: Range<u64>,
        new_size: u64,
    ) -> io::Result<()> {
        let size = file.metadata()?.len();
        let changes = self.0.entry(host.to_owned()).or_insert(Changes {
            flushed_size: size,
            flushed_sectors: BTreeMap::new(),
            smallest_size: size,
            largest_size: size,
        });
        changes.smallest_size = changes.smallest_size.min(new_size);
        changes.largest_size = changes.largest_size.max(new_size);
        for sector in sectors(range.start..range.end.min(changes.flushed_size)) {
            if !changes.flushed_sectors.contains_key(&sector) {
                let bytes = read_sector(file, sector, changes.flushed_size)?;
                changes.flushed_sectors.insert(sector, bytes);
            }
        }
        Ok(())
    }

    /// For a file that was flushed, or a file or a folder that was deleted.
    pub fn forget(&mut self, host: &Path) {
        take_below(&mut self.0, host);
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        for (path, changes) in take_below(&mut self.0, from) {
            let below = path.components().skip(from.components().count());
            self.0
                .insert(to.components().chain(below).collect(), changes);
        }
    }

    /// Undoes all changes, or by `chance` any part of them. Gives the files' bytes before and after.
    pub fn lose(self, mut chance: Option<&mut Rng>) -> io::Result<(u64, u64)> {
        let (mut before, mut after) = (0, 0);
        for (host, changes) in self.0 {
            let mut file = OpenOptions::new().read(true).write(true).open(host)?;
            before += file.metadata()?.len();
            match chance.as_deref_mut() {
                Some(rng) => changes.lose_at_random(&mut file, rng)?,
                None => changes.undo(&mut file)?,
            }
            after += file.metadata()?.len();
        }
        Ok((before, after))
    }
}

impl Changes {
    fn undo(&self, file: &mut File) -> io::Result<()> {
        file.set_len(self.flushed_size)?;
        let mut sectors = self.flushed_sectors.iter();
        sectors.try_for_each(|(&sector, bytes)| write_sector(file, sector, bytes))
    }

    fn lose_at_random(&self, file: &mut File, rng: &mut Rng) -> io::Result<()> {
        // All and nothing would hardly ever come about sector by sector.
        match rng.u8(..6) {
            0 => return self.undo(file),
            1 => return Ok(()),
            _ => {}
        }
        let latest_size = file.metadata()?.len();
        let size = match rng.u8(..5) {
            0 => self.flushed_size,
            1 => self.smallest_size,
            2 => rng.u64(self.smallest_size..=self.largest_size),
            _ => latest_size,
        };
        let growth = self.flushed_size..size.min(self.flushed_size + MOST_DAMAGED_GROWTH);
        let replaced = self.flushed_sectors.keys().copied();
        let gained = sectors(growth).filter(|sector| !self.flushed_sectors.contains_key(sector));
        for sector in replaced.chain(gained) {
            let latest = read_sector(file, sector, latest_size)?;
            let flushed = match self.flushed_sectors.get(&sector) {
                Some(bytes) => bytes.clone(),
                None => read_sector(file, sector, self.flushed_size)?,
            };
            let length = size.saturating_sub(sector * SECTOR).min(SECTOR) as usize;
            write_sector(file, sector, &mix(&flushed, &latest, length, rng))?;
        }
        file.set_len(size)
    }
}

/// A byte that was flushed and has not changed is safe, even beside ones that are not.
fn mix(flushed: &[u8], latest: &[u8], length: usize, rng: &mut Rng) -> Vec<u8> {
    let fate = [Fate::Lost, Fate::Arrived, Fate::Garbled][rng.usize(..3)];
    let bytes = (0..length).map(|index| {
        let (old, new) = (flushed.get(index), latest.get(index));
        let kept = match fate {
            Fate::Lost => old,
            Fate::Arrived => new,
            Fate::Garbled => old.filter(|_| old == new),
        };
        kept.copied().unwrap_or_else(|| rng.u8(..))
    });
    bytes.collect()
}

fn sectors(bytes: Range<u64>) -> Range<u64> {
    if bytes.is_empty() {
        return 0..0;
    }
    bytes.start / SECTOR..bytes.end.div_ceil(SECTOR)
}

/// As much of the sector as lies before `end`.
fn read_sector(file: &mut File, sector: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; end.saturating_sub(sector * SECTOR).min(SECTOR) as usize];
    file.seek(SeekFrom::Start(sector * SECTOR))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn write_sector(file: &mut File, sector: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(sector * SECTOR))?;
    file.write_all(bytes)
}
