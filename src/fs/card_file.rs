//! The worker's side of a file on the card. Every call here blocks.

use super::operation::{Action, Operation, Progress};
use crate::base::settings::FILE_CHUNK;
use crate::horizon::services::fs::{Access, FileSession};
use crate::{Error, ErrorKind, Result};

/// FAT32's limit.
const LARGEST_FILE: u64 = u32::MAX as u64;

const TOO_LARGE: Error = Error::new(
    ErrorKind::FileTooLarge,
    "a file on the SD card must be smaller than 4 GiB",
);

/// In BSS, so that it adds nothing to the file.
#[cfg_attr(target_os = "horizon", unsafe(link_section = ".bss.leveret.zeros"))]
static ZEROS: [u8; 16 * 1024] = [0; _];

pub(super) struct CardFile {
    session: FileSession,
    /// Kept for writing alone, which nobody else can do meanwhile.
    known_size: Option<u64>,
    growth: Option<Growth>,
    is_unflushed: bool,
}

/// The file is being made longer. If that fails or is cut short, it goes back to `from`.
#[derive(Clone, Copy)]
struct Growth {
    from: u64,
    /// Beyond this lies whatever the card held, which must never be read.
    filled_to: u64,
}

impl CardFile {
    pub(super) fn new(session: FileSession, access: Access) -> Self {
        Self {
            session,
            known_size: None,
            growth: None,
            // Opening may have made or emptied it.
            is_unflushed: access.writes,
        }
    }

    pub(super) fn is_unflushed(&self) -> bool {
        self.is_unflushed
    }

    pub(super) fn step(&mut self, operation: &mut Operation) -> Result<Progress> {
        match operation.action {
            Action::Read => return self.read(operation),
            Action::Write | Action::Append => return self.write(operation),
            Action::Resize => return self.resize(operation.offset),
            Action::Measure => operation.offset = self.session.size()?,
            Action::Flush | Action::Close | Action::Commit => self.flush()?,
        }
        Ok(Progress::Done)
    }

    fn read(&self, operation: &mut Operation) -> Result<Progress> {
        let offset = operation.offset;
        if offset >= LARGEST_FILE {
            return Ok(Progress::Done);
        }
        let chunk = operation.chunk();
        let (wanted, count) = (chunk.len(), self.session.read(offset, chunk)?);
        let progress = operation.advance(count);
        Ok(if count < wanted {
            Progress::Done
        } else {
            progress
        })
    }

    fn write(&mut self, operation: &mut Operation) -> Result<Progress> {
        let size = self.size()?;
        if operation.action == Action::Append {
            operation.offset = size;
        }
        let offset = operation.offset;
        if offset.saturating_add(operation.left.len() as u64) > LARGEST_FILE {
            return Err(TOO_LARGE);
        }
        self.is_unflushed = true;
        if self.grow_to(offset)? == Progress::More {
            return Ok(Progress::More);
        }
        let chunk = operation.chunk();
        let end = offset + chunk.len() as u64;
        if end > size {
            // A write that fails does not say how far it got.
            self.growth.get_or_insert(Growth::at(size));
        }
        let takes_room_first = offset < size && size < end;
        if takes_room_first {
            // A full card then refuses before any old byte is overwritten.
            self.set_size(end)?;
        }
        let count = self.session.write(offset, chunk)?;
        let new_size = size.max(offset + count as u64);
        if takes_room_first && new_size < end {
            self.set_size(new_size)?;
        }
        self.growth = None;
        self.known_size = Some(new_size);
        Ok(operation.advance(count))
    }

    fn resize(&mut self, size: u64) -> Result<Progress> {
        if size > LARGEST_FILE {
            return Err(TOO_LARGE);
        }
        self.is_unflushed = true;
        if size < self.size()? {
            self.set_size(size)?;
        }
        let progress = self.grow_to(size)?;
        if progress == Progress::Done {
            self.growth = None;
        }
        Ok(progress)
    }

    /// One step of making the file at least `size` long, with zeros.
    fn grow_to(&mut self, size: u64) -> Result<Progress> {
        let old_size = self.size()?;
        if old_size < size {
            self.growth = Some(Growth::at(old_size));
            // First, so that a card without the room refuses at once.
            self.set_size(size)?;
        }
        let Some(Growth { filled_to, .. }) = &mut self.growth else {
            return Ok(Progress::Done);
        };
        let length = (size - *filled_to).min(ZEROS.len().min(FILE_CHUNK) as u64);
        *filled_to += self.session.write(*filled_to, &ZEROS[..length as usize])? as u64;
        Ok(if *filled_to < size {
            Progress::More
        } else {
            Progress::Done
        })
    }

    /// Takes back what a step that failed, or was not taken, has left at the end of the file.
    pub(super) fn undo_growth(&mut self) {
        if let Some(growth) = self.growth.take() {
            // The failure that led here is the one to report.
            let _ = self.set_size(growth.from);
        }
    }

    fn size(&mut self) -> Result<u64> {
        match self.known_size {
            Some(size) => Ok(size),
            None => Ok(*self.known_size.insert(self.session.size()?)),
        }
    }

    pub(super) fn set_size(&mut self, size: u64) -> Result<()> {
        let outcome = self.session.set_size(size);
        self.known_size = outcome.is_ok().then_some(size);
        outcome
    }

    fn flush(&mut self) -> Result<()> {
        if self.is_unflushed {
            self.session.flush()?;
            self.is_unflushed = false;
        }
        Ok(())
    }

    pub(super) fn close(mut self) -> Result<()> {
        self.flush().and(self.session.close())
    }
}

impl Growth {
    fn at(size: u64) -> Self {
        Self {
            from: size,
            filled_to: size,
        }
    }
}
