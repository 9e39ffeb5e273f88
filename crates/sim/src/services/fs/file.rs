//! Open files, each with a session of its own.

use std::io;
use std::sync::Arc;

use super::FileSystem;
use super::card::{Card, Insertion, Kind};
use super::codes::{self, BEYOND_END, CARD_FULL, FILE_TOO_LARGE, NO_CARD, NOT_ALLOWED};
use super::host_file::{HostFile, LARGEST_FILE};
use super::path::{CardPath, RawPath};
use super::power::Power;
use crate::kernel::ipc::message::Message;
use crate::kernel::ipc::{Rights, SessionId};
use crate::kernel::objects::ObjectId;
use crate::machine::Machine;
use crate::result::{Refusal, ResultCode, stop_run};
use crate::services::{Answer, Request, Service, System, unknown_request};
use crate::switches::{Switch, Switches};
use crate::time::{join_words, split_words};

pub(super) const READ: u32 = 0x0802_00C2;
pub(super) const WRITE: u32 = 0x0803_0102;
pub(super) const GET_SIZE: u32 = 0x0804_0000;
const SET_SIZE: u32 = 0x0805_0080;
pub(super) const CLOSE: u32 = 0x0808_0000;
const FLUSH: u32 = 0x0809_0000;
const OPEN_LINK_FILE: u32 = 0x080C_0000;

/// The commands that can change what the card holds.
pub(super) const CHANGES: &[u32] = &[WRITE, SET_SIZE, FLUSH];

const FLUSH_OPTION: u32 = 0x1;
const TIME_STAMP_OPTION: u32 = 0x100;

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
    Host(HostFile),
    Memory(Arc<[u8]>),
}

pub(super) struct OpenFile {
    /// Those that have not sent Close.
    sessions: Vec<SessionId>,
    contents: Contents,
    /// Absent for archive 3.
    pub place: Option<(CardPath, Insertion)>,
    pub mode: Mode,
}

impl OpenFile {
    fn new(contents: Contents, place: Option<(CardPath, Insertion)>, mode: Mode) -> Self {
        Self {
            sessions: Vec::new(),
            contents,
            place,
            mode,
        }
    }

    fn size(&self) -> io::Result<u64> {
        match &self.contents {
            Contents::Host(file) => file.size(),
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
            Contents::Host(file) => Ok(file.read(offset, count)?),
        }
    }

    fn for_writing(&mut self) -> Result<&mut HostFile, ResultCode> {
        match &mut self.contents {
            Contents::Host(file) if self.mode.writes => Ok(file),
            _ => Err(NOT_ALLOWED),
        }
    }

    pub fn is_unflushed(&self, card: &Card) -> bool {
        self.mode.writes
            && matches!(&self.contents, Contents::Host(file) if file.is_unflushed(card))
    }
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
        let mut file = HostFile::create(host, &mut self.card)?;
        file.set_size(size, &mut self.card, switches)?;
        file.flush(&mut self.card);
        Ok(())
    }

    pub(super) fn open_file(&mut self, path: CardPath, mode: Mode) -> Result<OpenFile, Refusal> {
        let insertion = self.card.insertion()?;
        let node = self.card.find(&path)?;
        let clashes = |(open, writes)| path.contains(open) && (writes || mode.writes);
        let is_locked = self.locks().any(clashes);
        let contents = match node.kind {
            Kind::Directory => return Err(codes::WRONG_KIND.into()),
            Kind::Missing if !mode.creates => return Err(codes::NOT_FOUND.into()),
            Kind::Missing => {
                self.card.prepare(&node)?;
                Contents::Host(HostFile::create(node.host, &mut self.card)?)
            }
            Kind::File if !is_locked => Contents::Host(HostFile::open(node.host, mode.writes)?),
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

impl<M: Machine> System<M> {
    /// Gives the client end of the file's first session.
    pub(super) fn start_file(&mut self, mut file: OpenFile) -> Result<ObjectId, ResultCode> {
        // The program would never learn of it, and so never close it.
        if self.world.fs.card.power == Power::Failing {
            return Err(NO_CARD);
        }
        let (session, client_end) = self.open_system_session(Service::File.server());
        file.sessions.push(session);
        self.world.fs.files.push(file);
        Ok(client_end)
    }

    pub(super) fn serve_file(&mut self, request: &Request) -> Result<Answer, String> {
        let Some(index) = self.world.fs.file_index(request.session) else {
            stop_run!("a request came after Close");
        };
        codes::answer(request.message, self.obey_file(index, request))
    }

    fn obey_file(&mut self, index: usize, request: &Request) -> Result<Message, Refusal> {
        let message = request.message;
        let done = |values: &[u32]| message.reply(ResultCode::SUCCESS, values);
        let FileSystem { files, card, .. } = &mut self.world.fs;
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
                let size = join_words(low, high);
                file.for_writing()?.set_size(size, card, self.switches)?;
                Ok(done(&[]))
            }
            (FLUSH, []) => {
                if let Ok(file) = file.for_writing() {
                    file.flush(card);
                }
                Ok(done(&[]))
            }
            (OPEN_LINK_FILE, []) => {
                let (session, client_end) = self.open_system_session(Service::File.server());
                self.world.fs.files[index].sessions.push(session);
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
        let FileSystem { files, card, .. } = &mut self.world.fs;
        let file = files[index].for_writing()?;
        let bytes = match (card.power, &mut card.chance) {
            (Power::Failing, Some(rng)) => &bytes[..rng.usize(..=bytes.len())],
            _ => bytes,
        };
        let outcome = file.write(offset, bytes, card, self.switches)?;
        if options & FLUSH_OPTION != 0 && card.power != Power::Failing {
            file.flush(card);
        }
        Ok(outcome)
    }
}
