//! The host's file behind an open file of the card. Each change is accounted for on the card.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::card::Card;
use super::codes::{CARD_FULL, FILE_TOO_LARGE, NO_CARD};
use crate::result::{Refusal, ResultCode};
use crate::switches::{Switch, Switches};

pub(super) const LARGEST_FILE: u64 = u32::MAX as u64;
/// Of a gap, only this much is filled, so that a huge one stays cheap for the host.
const MOST_STALE_BYTES: u64 = 1 << 20;
const STALE_BYTE: u8 = 0xE5;

pub(super) struct HostFile {
    file: File,
    /// It stays true, since what is open cannot be renamed.
    path: PathBuf,
}

impl HostFile {
    pub fn create(path: PathBuf, card: &mut Card) -> io::Result<Self> {
        let file = File::create_new(&path)?;
        card.folders.note_change(&path);
        let created = Self { file, path };
        created.stamp(card)?;
        Ok(created)
    }

    fn stamp(&self, card: &Card) -> io::Result<()> {
        card.stamp.map_or(Ok(()), |now| self.file.set_modified(now))
    }

    pub fn open(path: PathBuf, writes: bool) -> io::Result<Self> {
        let file = File::options().read(true).write(writes).open(&path)?;
        Ok(Self { file, path })
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    pub fn read(&mut self, offset: u64, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn is_unflushed(&self, card: &Card) -> bool {
        card.unflushed.contains(&self.path)
    }

    pub fn flush(&self, card: &mut Card) {
        card.unflushed.forget(&self.path);
    }

    pub fn set_size(
        &mut self,
        size: u64,
        card: &mut Card,
        switches: Switches,
    ) -> Result<(), Refusal> {
        if size > LARGEST_FILE {
            return Err(FILE_TOO_LARGE.into());
        }
        let old_size = self.size()?;
        card.resize(old_size, size)?;
        card.unflushed
            .note(&self.path, &mut self.file, size..old_size, size)?;
        self.file.set_len(size)?;
        if size > old_size && switches.is_on(Switch::GapsHoldStaleData) {
            let stale = (size - old_size).min(MOST_STALE_BYTES);
            self.file.seek(SeekFrom::Start(old_size))?;
            self.file.write_all(&vec![STALE_BYTE; stale as usize])?;
        }
        Ok(self.stamp(card)?)
    }

    /// Writes what fits before the card is full or pulled. Gives the result and the count.
    pub fn write(
        &mut self,
        offset: u64,
        bytes: &[u8],
        card: &mut Card,
        switches: Switches,
    ) -> Result<(ResultCode, u32), Refusal> {
        let wanted = bytes.len() as u64;
        if offset.saturating_add(wanted) > LARGEST_FILE {
            return Err(FILE_TOO_LARGE.into());
        }
        let old_size = self.size()?;
        let room = old_size
            .saturating_add(card.free_bytes)
            .saturating_sub(offset);
        let count = wanted
            .min(room)
            .min(card.bytes_until_pulled.unwrap_or(u64::MAX));
        if count > 0 {
            if offset > old_size {
                self.set_size(offset, card, switches)?;
            }
            let (size, end) = (old_size.max(offset), offset + count);
            card.resize(size, size.max(end))?;
            card.unflushed
                .note(&self.path, &mut self.file, offset..end, size.max(end))?;
            self.file.seek(SeekFrom::Start(offset))?;
            self.file.write_all(&bytes[..count as usize])?;
            self.stamp(card)?;
        }
        card.bytes_until_pulled = card.bytes_until_pulled.map(|left| left - count);
        let is_pulled = card.bytes_until_pulled == Some(0);
        if is_pulled {
            card.pull();
        }
        let result = match count {
            _ if count == wanted => ResultCode::SUCCESS,
            _ if is_pulled => NO_CARD,
            _ => CARD_FULL,
        };
        Ok((result, count as u32))
    }
}
