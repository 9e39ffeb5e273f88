//! Open directories, each with a session of its own.

use std::vec;

use super::FileSystem;
use super::card::{Entry, Insertion, Kind};
use super::codes::{self, NOT_FOUND, WRONG_KIND};
use super::path::CardPath;
use crate::driver::Machine;
use crate::ipc::Rights;
use crate::ipc::message::Message;
use crate::kernel::Kernel;
use crate::kernel::objects::ObjectId;
use crate::result::{Refusal, ResultCode, stop_run};
use crate::services::{Answer, Request, Service, unknown_request};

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
    /// As they were when it was opened.
    unread: vec::IntoIter<Entry>,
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

impl FileSystem {
    pub(super) fn open_directory(&mut self, path: CardPath) -> Result<OpenDirectory, Refusal> {
        let node = self.card.find(&path)?;
        let mut entries = match node.kind {
            Kind::Directory => self.card.list(&path, &node)?,
            Kind::Missing => return Err(NOT_FOUND.into()),
            Kind::File | Kind::Program => return Err(WRONG_KIND.into()),
        };
        if let Some(program) = entries.iter_mut().find(|entry| entry.kind == Kind::Program) {
            program.size = self.program.file.len() as u64;
        }
        Ok(OpenDirectory {
            path,
            insertion: self.card.insertion()?,
            unread: entries.into_iter(),
        })
    }
}

impl<M: Machine> Kernel<M> {
    /// Gives the client end of the directory's session.
    pub(super) fn start_directory(&mut self, directory: OpenDirectory) -> ObjectId {
        let (session, client_end) = self.open_session(Service::Directory);
        self.services.fs.directories.insert(session, directory);
        client_end
    }

    pub(super) fn serve_directory(&mut self, request: &Request) -> Result<Answer, String> {
        codes::answer(request.message, self.obey_directory(request))
    }

    fn obey_directory(&mut self, request: &Request) -> Result<Message, Refusal> {
        let (message, fs) = (request.message, &mut self.services.fs);
        let Some(directory) = fs.directories.get_mut(&request.session) else {
            stop_run!("a request came after Close");
        };
        match (message.header(), &message.words[..]) {
            (READ, &[most]) => {
                let size = most.saturating_mul(ENTRY_SIZE as u32);
                let buffer = message.mapped_buffer(Rights::Write, size)?;
                fs.card.require(directory.insertion)?;
                let batch = directory.unread.by_ref().take(most as usize);
                let records: Vec<_> = batch.map(encode).collect();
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
