//! The worker's side of a listing on the card. Every call here blocks.

use super::card;
use super::path::Path;
use super::staging::is_reserved;
use crate::Result;
use crate::horizon::services::fs::{Card, DirectorySession, RECORD_BYTES, Record};

pub(super) struct CardFolder {
    session: DirectorySession,
    is_root: bool,
}

impl CardFolder {
    pub(super) fn open(card: Card<'_>, path: &Path) -> Result<Self> {
        Ok(Self {
            session: card::open_folder(card, path.units())?,
            is_root: path.is_root(),
        })
    }

    /// Fetches the next entries, without staged files and journals. Their number is 0 at the end.
    pub(super) fn read(&self, records: &mut [[u8; RECORD_BYTES]]) -> Result<usize> {
        loop {
            let (count, mut kept) = (self.session.read(records)?, 0);
            for index in 0..count {
                if !(self.is_root && is_reserved(Record(&records[index]).name())) {
                    records.copy_within(index..=index, kept);
                    kept += 1;
                }
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }

    pub(super) fn close(self) -> Result<()> {
        self.session.close()
    }
}
