//! Finding the program's RomFS, and reading its tables through a small cache. Every call blocks.

use super::format::{Damaged, Layout, Storage};
use crate::fs::connection::Connection;
use crate::fs::path::{Path, Volume};
use crate::horizon::services::fs::{Access, FileSession};
use crate::{Error, ErrorKind, Result, env};

const NO_ROMFS: Error = Error::new(
    ErrorKind::NotFound,
    "the program has no RomFS: it is packed from the `romfs` folder beside Cargo.toml",
);
const NO_PROGRAM: Error = Error::new(
    ErrorKind::NotFound,
    "cannot reach the RomFS: the program's own file is not where the launcher said",
);
const NOT_A_PROGRAM: Damaged = Damaged("cannot reach the RomFS: the program's file is not a .3dsx");
const CUT_OFF: Damaged = Damaged("the RomFS is damaged: it ends too soon");

impl From<Damaged> for Error {
    fn from(Damaged(message): Damaged) -> Self {
        Self::new(ErrorKind::InvalidData, message)
    }
}

/// An open file that holds the image.
pub(super) struct Image {
    session: FileSession,
    start: u64,
    size: u64,
    pub(super) layout: Layout,
}

impl Image {
    pub(super) fn open(connection: &mut Connection) -> Result<Self> {
        let program = env::args().next().and_then(Program::named_by);
        let (session, start) = match program {
            Some(program) => {
                let session = program.open(connection).map_err(if_missing(NO_PROGRAM))?;
                let start = start_in_program(&session);
                (session, start)
            }
            None => {
                let session = connection.service()?.open_own_romfs();
                (session.map_err(if_missing(NO_ROMFS))?, Ok(0))
            }
        };
        match start.and_then(|start| read_layout(&session, start)) {
            Ok((start, size, layout)) => Ok(Self {
                session,
                start,
                size,
                layout,
            }),
            Err(error) => {
                let _ = session.close();
                Err(error)
            }
        }
    }

    pub(super) fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        read_exact(&self.session, self.start + offset, into)
    }

    pub(super) fn tables(&self) -> Tables<'_> {
        Tables::new(&self.session, self.start, self.size)
    }

    pub(super) fn close(self) {
        // It was only read, so nothing can be lost.
        let _ = self.session.close();
    }
}

fn if_missing(missing: Error) -> impl Fn(Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::NotFound => missing,
        _ => error,
    }
}

/// The program's own file, which a launcher names. Without one, the system knows the image.
struct Program<'a> {
    folder: &'static str,
    names: &'a str,
}

impl<'a> Program<'a> {
    fn named_by(first_argument: &'a str) -> Option<Self> {
        let (device, names) = first_argument.split_once(':')?;
        let folder = match device {
            "sdmc" => "",
            "3dslink" => "/3ds",
            _ => return None,
        };
        Some(Self { folder, names })
    }

    fn locate(&self, path: &mut Path) -> Result<()> {
        path.set_on(Volume::Card, self.names)?;
        path.move_below(self.folder)
    }

    #[inline(never)]
    fn open(&self, connection: &mut Connection) -> Result<FileSession> {
        let mut path = Path::new();
        self.locate(&mut path)?;
        connection.with_card(|card| card.open_file(path.units(), Access::READ))
    }
}

#[inline(never)]
fn start_in_program(program: &FileSession) -> Result<u64> {
    const EXTENDED_HEADER: usize = 44;
    let mut header = [0; EXTENDED_HEADER];
    let count = program.read(0, &mut header)?;
    let [b'3', b'D', b'S', b'X', size_low, size_high, .., a, b, c, d] = header else {
        return Err(NOT_A_PROGRAM.into());
    };
    let header_size = usize::from(u16::from_le_bytes([size_low, size_high]));
    match u32::from_le_bytes([a, b, c, d]) {
        start @ 1.. if header_size.min(count) >= EXTENDED_HEADER => Ok(start.into()),
        _ => Err(NO_ROMFS),
    }
}

#[inline(never)]
fn read_layout(session: &FileSession, start: u64) -> Result<(u64, u64, Layout)> {
    let size = session.size()?.saturating_sub(start);
    let layout = Layout::read(&mut Tables::new(session, start, size), size)?;
    Ok((start, size, layout))
}

fn read_exact(session: &FileSession, offset: u64, into: &mut [u8]) -> Result<()> {
    if session.read(offset, into)? < into.len() {
        return Err(CUT_OFF.into());
    }
    Ok(())
}

/// A request costs about as much as 3 KiB, and neighbours in a folder lie side by side.
const CACHE_BYTES: usize = 1024;

pub(super) struct Tables<'a> {
    session: &'a FileSession,
    start: u64,
    size: u64,
    cache: [u8; CACHE_BYTES],
    cached_at: u64,
    cached: usize,
}

impl<'a> Tables<'a> {
    fn new(session: &'a FileSession, start: u64, size: u64) -> Self {
        Self {
            session,
            start,
            size,
            cache: [0; _],
            cached_at: 0,
            cached: 0,
        }
    }

    fn cached(&self, offset: u64, length: usize) -> Option<&[u8]> {
        let skip = usize::try_from(offset.checked_sub(self.cached_at)?).ok()?;
        self.cache[..self.cached].get(skip..)?.get(..length)
    }
}

impl Storage for Tables<'_> {
    type Error = Error;

    fn read(&mut self, offset: u64, into: &mut [u8]) -> Result<()> {
        if self.cached(offset, into.len()).is_none() {
            let length = self.size.saturating_sub(offset).min(CACHE_BYTES as u64) as usize;
            self.cached = 0;
            read_exact(self.session, self.start + offset, &mut self.cache[..length])?;
            (self.cached_at, self.cached) = (offset, length);
        }
        into.copy_from_slice(self.cached(offset, into.len()).ok_or(CUT_OFF)?);
        Ok(())
    }
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
mod tests {
    use std::string::String;

    use super::*;

    fn file_named_by(first_argument: &str) -> Option<String> {
        let mut path = Path::new();
        Program::named_by(first_argument)?
            .locate(&mut path)
            .unwrap();
        String::from_utf16(path.units()).ok()
    }

    #[test]
    fn each_launcher_names_the_program_in_its_own_way() {
        for (first_argument, file) in [
            ("sdmc:/3ds/my game/é.3dsx", Some("/3ds/my game/é.3dsx")),
            ("3dslink:/game.3dsx", Some("/3ds/game.3dsx")),
            ("target/debug/game", None),
            (r"C:\game\game.exe", None),
        ] {
            assert_eq!(file_named_by(first_argument).as_deref(), file);
        }
    }
}
