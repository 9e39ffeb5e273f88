//! Open files, each with a session of its own.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use super::FileSystem;
use super::card::{Card, Insertion, Kind};
use super::codes::{self, BEYOND_END, CARD_FULL, FILE_TOO_LARGE, NO_CARD, NOT_ALLOWED};
use super::path::{CardPath, RawPath};
use crate::driver::Machine;
use crate::ipc::message::Message;
use crate::ipc::{Rights, SessionId};
use crate::kernel::Kernel;
use crate::kernel::objects::ObjectId;
use crate::result::{Refusal, ResultCode, stop_run};
use crate::services::{Answer, Request, Service, unknown_request};
use crate::switches::{Switch, Switches};
use crate::time::{join_words, split_words};

pub(super) const READ: u32 = 0x0802_00C2;
pub(super) const WRITE: u32 = 0x0803_0102;
pub(super) const GET_SIZE: u32 = 0x0804_0000;
const SET_SIZE: u32 = 0x0805_0080;
const CLOSE: u32 = 0x0808_0000;
const FLUSH: u32 = 0x0809_0000;
const OPEN_LINK_FILE: u32 = 0x080C_0000;

const FLUSH_OPTION: u32 = 0x1;
const TIME_STAMP_OPTION: u32 = 0x100;
const LARGEST_FILE: u64 = u32::MAX as u64;
/// Of a gap, only this much is filled, so that a huge one stays cheap for the host.
const MOST_STALE_BYTES: u64 = 1 << 20;
const STALE_BYTE: u8 = 0xE5;

#[derive(Clone, Copy)]
pub(super) struct Mode {
    reads: bool,
    pub writes: bool,
    creates: bool,
}

impl Mode {
    pub fn from_flags(flags: u32) -> Result<Self, ResultCode> {
        if ![1, 2, 3, 6, 7].contains(&flags) {
            return Err(NOT_ALLOWED);
        }
        Ok(Self {
            reads: flags & 1 != 0,
            writes: flags & 2 != 0,
            creates: flags & 4 != 0,
        })
    }
}

enum Contents {
    Host(File),
    Memory(Arc<[u8]>),
}

pub(super) struct OpenFile {
    /// Those that have not sent Close.
    sessions: Vec<SessionId>,
    contents: Contents,
    /// Absent for archive 3.
    pub place: Option<(CardPath, Insertion)>,
    pub mode: Mode,
    pub is_unflushed: bool,
}

impl OpenFile {
    fn new(contents: Contents, place: Option<(CardPath, Insertion)>, mode: Mode) -> Self {
        Self {
            sessions: Vec::new(),
            contents,
            place,
            mode,
            is_unflushed: false,
        }
    }

    fn size(&self) -> io::Result<u64> {
        match &self.contents {
            Contents::Host(file) => Ok(file.metadata()?.len()),
            Contents::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    fn read(&mut self, offset: u64, most: u32, switches: Switches) -> Result<Vec<u8>, Refusal> {
        if !self.mode.reads {
            return Err(NOT_ALLOWED.into());
        }
        let count = match self.size()?.checked_sub(offset) {
            Some(left) => left.min(most.into()) as usize,
            None if switches.is_on(Switch::ReadingPastTheEndGivesNothing) => return Ok(Vec::new()),
            None => return Err(BEYOND_END.into()),
        };
        match &mut self.contents {
            Contents::Memory(bytes) => Ok(bytes[offset as usize..][..count].to_vec()),
            Contents::Host(file) => {
                let mut bytes = vec![0; count];
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                Ok(bytes)
            }
        }
    }

    fn for_writing(&mut self) -> Result<&mut File, ResultCode> {
        match &mut self.contents {
            Contents::Host(file) if self.mode.writes => {
                self.is_unflushed = true;
                Ok(file)
            }
            _ => Err(NOT_ALLOWED),
        }
    }
}

fn set_size(
    file: &mut File,
    size: u64,
    card: &mut Card,
    switches: Switches,
) -> Result<(), Refusal> {
    if size > LARGEST_FILE {
        return Err(FILE_TOO_LARGE.into());
    }
    let old_size = file.metadata()?.len();
    card.resize(old_size, size)?;
    file.set_len(size)?;
    if size > old_size && switches.is_on(Switch::GapsHoldStaleData) {
        let stale = (size - old_size).min(MOST_STALE_BYTES);
        file.seek(SeekFrom::Start(old_size))?;
        file.write_all(&vec![STALE_BYTE; stale as usize])?;
    }
    Ok(())
}

/// Writes what fits before the card is full or pulled. Gives the result and the count.
fn write(
    file: &mut File,
    offset: u64,
    bytes: &[u8],
    card: &mut Card,
    switches: Switches,
) -> Result<(ResultCode, u32), Refusal> {
    let wanted = bytes.len() as u64;
    if offset.saturating_add(wanted) > LARGEST_FILE {
        return Err(FILE_TOO_LARGE.into());
    }
    let old_size = file.metadata()?.len();
    let room = old_size
        .saturating_add(card.free_bytes)
        .saturating_sub(offset);
    let count = wanted
        .min(room)
        .min(card.bytes_until_pulled.unwrap_or(u64::MAX));
    if count > 0 {
        if offset > old_size {
            set_size(file, offset, card, switches)?;
        }
        let size = old_size.max(offset);
        card.resize(size, size.max(offset + count))?;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(&bytes[..count as usize])?;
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

impl FileSystem {
    pub(super) fn create_file(
        &mut self,
        path: &CardPath,
        size: u64,
        switches: Switches,
    ) -> Result<(), Refusal> {
        let host = self.find_vacant(path)?.host;
        if size > LARGEST_FILE {
            return Err(FILE_TOO_LARGE.into());
        }
        if size > self.card.free_bytes {
            return Err(CARD_FULL.into());
        }
        set_size(&mut File::create_new(host)?, size, &mut self.card, switches)
    }

    pub(super) fn open_file(&mut self, path: CardPath, mode: Mode) -> Result<OpenFile, Refusal> {
        let insertion = self.card.insertion()?;
        let node = self.card.find(&path)?;
        let clashes = |(open, writes)| path.contains(open) && (writes || mode.writes);
        let is_locked = self.locks().any(clashes);
        let mut options = OpenOptions::new();
        options.read(true).write(mode.writes);
        let contents = match node.kind {
            Kind::Directory => return Err(codes::WRONG_KIND.into()),
            Kind::Missing if !mode.creates => return Err(codes::NOT_FOUND.into()),
            Kind::Missing => {
                self.card.prepare(&node)?;
                Contents::Host(options.create_new(true).open(node.host)?)
            }
            Kind::File if !is_locked => Contents::Host(options.open(node.host)?),
            Kind::Program if !mode.writes => Contents::Memory(self.program.file.clone()),
            Kind::File | Kind::Program => return Err(NOT_ALLOWED.into()),
        };
        Ok(OpenFile::new(contents, Some((path, insertion)), mode))
    }

    pub(super) fn open_romfs(&mut self, path: RawPath, mode: Mode) -> Result<OpenFile, Refusal> {
        path.require_romfs()?;
        if mode.writes {
            return Err(NOT_ALLOWED.into());
        }
        let contents = Contents::Memory(self.program.romfs()?);
        Ok(OpenFile::new(contents, None, mode))
    }

    fn file_index(&self, session: SessionId) -> Option<usize> {
        let mut files = self.files.iter();
        files.position(|file| file.sessions.contains(&session))
    }

    /// 0 if it cannot be told.
    pub(super) fn size_of(&self, session: SessionId) -> u64 {
        let index = self.file_index(session);
        index.map_or(0, |index| self.files[index].size().unwrap_or(0))
    }
}

impl<M: Machine> Kernel<M> {
    /// Gives the client end of the file's first session.
    pub(super) fn start_file(&mut self, mut file: OpenFile) -> ObjectId {
        let (session, client_end) = self.open_session(Service::File);
        file.sessions.push(session);
        self.services.fs.files.push(file);
        client_end
    }

    pub(in crate::services) fn serve_file(&mut self, request: &Request) -> Result<Answer, String> {
        let Some(index) = self.services.fs.file_index(request.session) else {
            stop_run!("a request came after Close");
        };
        codes::answer(request.message, self.obey_file(index, request))
    }

    fn obey_file(&mut self, index: usize, request: &Request) -> Result<Message, Refusal> {
        let message = request.message;
        let done = |values: &[u32]| message.reply(ResultCode::SUCCESS, values);
        let FileSystem { files, card, .. } = &mut self.services.fs;
        let file = &mut files[index];
        if message.header() == CLOSE {
            file.sessions.retain(|&session| session != request.session);
            files.retain(|file| !file.sessions.is_empty());
            return Ok(done(&[]));
        }
        if let Some((_, insertion)) = file.place {
            card.require(insertion)?;
        }
        match (message.header(), &message.words[..]) {
            (READ, &[low, high, size]) => {
                let buffer = message.mapped_buffer(Rights::Write, size)?;
                let bytes = file.read(join_words(low, high), size, self.switches)?;
                self.write_bytes(buffer.address, &bytes)?;
                Ok(done(&[bytes.len() as u32]))
            }
            (WRITE, &[low, high, size, options]) => {
                let bytes = self.read_bytes(message.mapped_buffer(Rights::Read, size)?)?;
                let (result, count) =
                    self.write_file(index, join_words(low, high), &bytes, options)?;
                Ok(message.reply(result, &[count]))
            }
            (GET_SIZE, []) => Ok(done(&split_words(file.size()?))),
            (SET_SIZE, &[low, high]) => {
                set_size(
                    file.for_writing()?,
                    join_words(low, high),
                    card,
                    self.switches,
                )?;
                Ok(done(&[]))
            }
            (FLUSH, []) => {
                file.is_unflushed = false;
                Ok(done(&[]))
            }
            (OPEN_LINK_FILE, []) => {
                let (session, client_end) = self.open_session(Service::File);
                self.services.fs.files[index].sessions.push(session);
                Ok(done(&[]).with_handle(Some(client_end), true))
            }
            _ => Err(unknown_request(message).into()),
        }
    }

    fn write_file(
        &mut self,
        index: usize,
        offset: u64,
        bytes: &[u8],
        options: u32,
    ) -> Result<(ResultCode, u32), Refusal> {
        if options & !(FLUSH_OPTION | TIME_STAMP_OPTION) != 0 {
            stop_run!("the write options {options:#x} have bits of unknown meaning");
        }
        let FileSystem { files, card, .. } = &mut self.services.fs;
        let file = &mut files[index];
        let outcome = write(file.for_writing()?, offset, bytes, card, self.switches)?;
        file.is_unflushed = options & FLUSH_OPTION == 0;
        Ok(outcome)
    }
}
