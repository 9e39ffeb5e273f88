//! Open directories, each with a session of its own.

use std::vec;

use super::FileSystem;
use super::card::{Card, Entry, Insertion, Kind};
use super::codes::{self, NOT_FOUND, WRONG_KIND};
use super::path::CardPath;
use super::program::Program;
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::kernel::objects::ObjectId;
use crate::machine::Machine;
use crate::result::{Refusal, ResultCode, stop_run};
use crate::services::{Answer, Request, Service, System, unknown_request};

const READ: u32 = 0x0801_0042;
const CLOSE: u32 = 0x0802_0000;

const ENTRY_SIZE: usize = 0x228;
const ALWAYS_ONE_AT: usize = 0x21A;
const ATTRIBUTES_AT: usize = 0x21C;
const SIZE_AT: usize = 0x220;
const IS_DIRECTORY: u32 = 0x1;
const IS_ARCHIVED: u32 = 0x1_0000;
/// Fills the name after its terminator, and the short name.
const FILLER: u8 = b'?';

pub(super) struct OpenDirectory {
    pub path: CardPath,
    pub insertion: Insertion,
    /// As they were at the first Read, so that opening a large directory costs nothing.
    unread: Option<vec::IntoIter<Entry>>,
}

fn encode(entry: Entry) -> [u8; ENTRY_SIZE] {
    let mut record = [FILLER; ENTRY_SIZE];
    let units = entry.name.encode_utf16().chain([0]);
    for (target, byte) in record.iter_mut().zip(units.flat_map(u16::to_le_bytes)) {
        *target = byte;
    }
    let attributes = match entry.kind {
        Kind::Directory => IS_DIRECTORY,
        _ => IS_ARCHIVED,
    };
    record[ALWAYS_ONE_AT] = 1;
    record[ATTRIBUTES_AT..SIZE_AT].copy_from_slice(&attributes.to_le_bytes());
    record[SIZE_AT..].copy_from_slice(&entry.size.to_le_bytes());
    record
}

impl OpenDirectory {
    pub fn read(
        &mut self,
        most: usize,
        card: &mut Card,
        program: &Program,
    ) -> Result<Vec<Entry>, Refusal> {
        card.require(self.insertion)?;
        if self.unread.is_none() {
            let node = card.find(&self.path)?;
            let mut entries = card.list(&self.path, &node)?;
            if let Some(entry) = entries.iter_mut().find(|entry| entry.kind == Kind::Program) {
                entry.size = program.file.len() as u64;
            }
            self.unread = Some(entries.into_iter());
        }
        Ok(self.unread.iter_mut().flatten().take(most).collect())
    }
}

impl FileSystem {
    pub(super) fn open_directory(&mut self, path: CardPath) -> Result<OpenDirectory, Refusal> {
        match self.card.find(&path)?.kind {
            Kind::Directory => {}
            Kind::Missing => return Err(NOT_FOUND.into()),
            Kind::File | Kind::Program => return Err(WRONG_KIND.into()),
        }
        Ok(OpenDirectory {
            path,
            insertion: self.card.insertion()?,
            unread: None,
        })
    }
}

impl<M: Machine> System<M> {
    /// Gives the client end of the directory's session.
    pub(super) fn start_directory(&mut self, directory: OpenDirectory) -> ObjectId {
        let (session, client_end) = self.open_system_session(Service::Directory.server());
        self.world.fs.directories.insert(session, directory);
        client_end
    }

    pub(super) fn serve_directory(&mut self, request: &Request) -> Result<Answer, String> {
        codes::answer(request.message, self.obey_directory(request))
    }

    fn obey_directory(&mut self, request: &Request) -> Result<Message, Refusal> {
        let (message, fs) = (request.message, &mut self.world.fs);
        let Some(directory) = fs.directories.get_mut(&request.session) else {
            stop_run!("a request came after Close");
        };
        match (message.header(), &message.words[..]) {
            (READ, &[most]) => {
                let size = most.saturating_mul(ENTRY_SIZE as u32);
                let buffer = message.mapped_buffer(Rights::Write, size)?;
                let batch = directory.read(most as usize, &mut fs.card, &fs.program)?;
                let records: Vec<_> = batch.into_iter().map(encode).collect();
                self.write_bytes(buffer.address, records.as_flattened())?;
                Ok(message.reply(ResultCode::SUCCESS, &[records.len() as u32]))
            }
            (CLOSE, []) => {
                fs.directories.remove(&request.session);
                Ok(message.reply(ResultCode::SUCCESS, &[]))
            }
            _ => Err(unknown_request(message).into()),
        }
    }
}
