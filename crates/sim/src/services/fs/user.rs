//! The commands of `fs:USER` itself: archives, and what is done to a path.

use std::fs;

use super::card::{Kind, Node};
use super::codes::{self, BAD_ARCHIVE, EXISTS, INVALID_PATH, LOCKED, NOT_FOUND, WRONG_KIND};
use super::file::Mode;
use super::folders::bytes_below;
use super::path::{CardPath, RawPath};
use super::{FileSystem, OpenArchive};
use crate::kernel::ipc::message::{Item, Message};
use crate::kernel::ipc::{Rights, SessionId};
use crate::machine::Machine;
use crate::result::{Refusal, ResultCode, stop_run};
use crate::services::clock::START_OF_2000;
use crate::services::faults::Fault;
use crate::services::{Answer, Request, System, unknown_request};
use crate::time::{Ticks, join_words, split_words};

const INITIALIZE: u32 = 0x0801_0002;
const OPEN_FILE: u32 = 0x0802_01C2;
const OPEN_FILE_DIRECTLY: u32 = 0x0803_0204;
const DELETE_FILE: u32 = 0x0804_0142;
const RENAME_FILE: u32 = 0x0805_0244;
const DELETE_DIRECTORY: u32 = 0x0806_0142;
const DELETE_TREE: u32 = 0x0807_0142;
const CREATE_FILE: u32 = 0x0808_0202;
const CREATE_DIRECTORY: u32 = 0x0809_0182;
const RENAME_DIRECTORY: u32 = 0x080A_0244;
const OPEN_DIRECTORY: u32 = 0x080B_0102;
const OPEN_ARCHIVE: u32 = 0x080C_00C2;
const CONTROL_ARCHIVE: u32 = 0x080D_0144;
const CLOSE_ARCHIVE: u32 = 0x080E_0080;
const GET_FREE_BYTES: u32 = 0x0812_0080;

/// The commands that can change what the card holds.
pub(super) const CHANGES: &[u32] = &[
    OPEN_FILE,
    OPEN_FILE_DIRECTLY,
    CREATE_FILE,
    CREATE_DIRECTORY,
    DELETE_FILE,
    DELETE_DIRECTORY,
    DELETE_TREE,
    RENAME_FILE,
    RENAME_DIRECTORY,
];

const GET_TIMESTAMP: u32 = 1;
/// FAT keeps only even seconds.
const TIMESTAMP_STEP_MILLIS: i64 = 2000;

const ROMFS: u32 = 3;
const SD_CARD: u32 = 9;
/// Added to each archive's number, so that a handle needs both of its words.
const ARCHIVE_BASE: u64 = 0x5D_0000_0000;

/// The path whose type and size are at `words[index..]`, and whose bytes are in `slot`.
fn raw_path(message: &Message, index: usize, slot: u32) -> Result<RawPath<'_>, String> {
    let (kind, size) = (message.words[index], message.words[index + 1]);
    RawPath::new(kind, size, message.static_buffer(slot)?)
}

impl<M: Machine> System<M> {
    pub(super) fn serve_file_system(&mut self, request: &Request) -> Result<Answer, String> {
        if request.is_first_on_session != (request.message.header() == INITIALIZE) {
            stop_run!("Initialize must be the first request on a session, and come only once");
        }
        codes::answer(request.message, self.obey_file_system(request))
    }

    fn obey_file_system(&mut self, request: &Request) -> Result<Message, Refusal> {
        let (message, session) = (request.message, request.session);
        let (header, words) = (message.header(), &message.words[..]);
        let fs = &mut self.world.fs;
        let done = |values: &[u32]| message.reply(ResultCode::SUCCESS, values);
        // An archive handle at `index`, then a path.
        let path_at = |fs: &FileSystem, index: usize, slot| {
            let path = raw_path(message, index + 2, slot)?;
            fs.require_archive(session, words[index], words[index + 1])?;
            path.on_card()
        };
        match (header, words) {
            (INITIALIZE, []) if matches!(message.items[..], [Item::ProcessId]) => {}
            (OPEN_ARCHIVE, &[id, ..]) => {
                raw_path(message, 1, 0)?.require_empty()?;
                return Ok(done(&split_words(fs.open_archive(session, id)?)));
            }
            (CLOSE_ARCHIVE, &[low, high]) => fs.close_archive(session, low, high)?,
            (CONTROL_ARCHIVE, &[low, high, GET_TIMESTAMP, path_size, 8]) => {
                fs.require_archive(session, low, high)?;
                self.give_timestamp(message, path_size)?;
                return Ok(done(&[]).returning_buffers_of(message));
            }
            (GET_FREE_BYTES, &[low, high]) => {
                fs.require_archive(session, low, high)?;
                return Ok(done(&split_words(fs.card.free_bytes)));
            }
            (OPEN_FILE, &[0, _, _, _, _, flags, _]) => {
                let file = fs.open_file(path_at(fs, 1, 0)?, Mode::from_flags(flags)?)?;
                return Ok(done(&[]).with_handle(Some(self.start_file(file)?), true));
            }
            (OPEN_FILE_DIRECTLY, &[0, id, _, _, _, _, flags, _]) => {
                message.require_static_order(&[2, 0])?;
                raw_path(message, 2, 2)?.require_empty()?;
                let (path, mode) = (raw_path(message, 4, 0)?, Mode::from_flags(flags)?);
                let file = match id {
                    SD_CARD => fs.open_file(path.on_card()?, mode)?,
                    ROMFS => fs.open_romfs(path, mode)?,
                    _ => stop_run!("archive {id} is not modelled"),
                };
                return Ok(done(&[]).with_handle(Some(self.start_file(file)?), true));
            }
            (OPEN_DIRECTORY, _) => {
                let directory = fs.open_directory(path_at(fs, 0, 0)?)?;
                return Ok(done(&[]).with_handle(Some(self.start_directory(directory)), true));
            }
            (CREATE_FILE, &[0, .., low, high]) => {
                let path = path_at(fs, 1, 0)?;
                fs.create_file(&path, join_words(low, high), self.switches)?;
            }
            (CREATE_DIRECTORY, [0, ..]) => fs.create_directory(&path_at(fs, 1, 0)?)?,
            (DELETE_FILE, [0, ..]) => fs.delete_file(&path_at(fs, 1, 0)?)?,
            (DELETE_DIRECTORY, [0, ..]) => fs.delete_directory(&path_at(fs, 1, 0)?)?,
            (DELETE_TREE, [0, ..]) => fs.delete_tree(&path_at(fs, 1, 0)?)?,
            (RENAME_FILE | RENAME_DIRECTORY, [0, ..]) => {
                message.require_static_order(&[1, 2])?;
                let kind = match header {
                    RENAME_FILE => Kind::File,
                    _ => Kind::Directory,
                };
                fs.rename(&path_at(fs, 1, 1)?, &path_at(fs, 5, 2)?, kind)?;
            }
            _ => return Err(unknown_request(message).into()),
        }
        Ok(done(&[]))
    }

    fn give_timestamp(&mut self, message: &Message, path_size: u32) -> Result<(), Refusal> {
        let output = message.mapped_buffer(Rights::Write, 8)?;
        let path = match message.items[..] {
            [
                Item::Mapped {
                    rights: Rights::Read,
                    buffer,
                },
                _,
            ] if buffer.size == path_size => self.read_bytes(buffer)?,
            _ => stop_run!("ControlArchive needs its path as a mapped buffer of the size given"),
        };
        let node = self
            .world
            .fs
            .card
            .find(&RawPath::utf_16(&path).on_card()?)?;
        let millis = match node.kind {
            Kind::Missing => return Err(NOT_FOUND.into()),
            Kind::Directory => stop_run!("no source says whether a directory has a timestamp"),
            _ if self.world.faults.has(Fault::FilesHaveNoTimes) => START_OF_2000,
            Kind::Program => self.world.clock.read(Ticks(0)),
            Kind::File => {
                let stamp = fs::metadata(&node.host)?.modified()?;
                self.world.clock.read_file_stamp(stamp)
            }
        };
        let kept = millis - millis.rem_euclid(TIMESTAMP_STEP_MILLIS);
        Ok(self.write_bytes(output.address, &(kept - START_OF_2000).to_le_bytes())?)
    }
}

impl FileSystem {
    fn open_archive(&mut self, session: SessionId, id: u32) -> Result<u64, Refusal> {
        if id != SD_CARD {
            stop_run!("OpenArchive is modelled only for archive {SD_CARD}, not {id}");
        }
        let insertion = self.card.insertion()?;
        self.archives_opened += 1;
        let handle = ARCHIVE_BASE + self.archives_opened;
        self.archives
            .insert(handle, OpenArchive { session, insertion });
        Ok(handle)
    }

    fn archive(&self, session: SessionId, low: u32, high: u32) -> Result<&OpenArchive, ResultCode> {
        let archive = self.archives.get(&join_words(low, high));
        let own = archive.filter(|archive| archive.session == session);
        own.ok_or(BAD_ARCHIVE)
    }

    fn require_archive(&self, session: SessionId, low: u32, high: u32) -> Result<(), ResultCode> {
        self.card
            .require(self.archive(session, low, high)?.insertion)
    }

    fn close_archive(&mut self, session: SessionId, low: u32, high: u32) -> Result<(), ResultCode> {
        self.archive(session, low, high)?;
        self.archives.remove(&join_words(low, high));
        Ok(())
    }

    /// Something that may be moved or deleted.
    fn find_unused(&mut self, path: &CardPath, kind: Kind) -> Result<Node, Refusal> {
        let node = self.card.find(path)?;
        Err(Refusal::Code(match node.kind {
            Kind::Missing => NOT_FOUND,
            Kind::Program => LOCKED,
            found if found != kind => WRONG_KIND,
            _ if path.is_root() => INVALID_PATH,
            _ if self.is_in_use(path) => LOCKED,
            _ => return Ok(node),
        }))
    }

    /// A place where something new may go.
    pub(super) fn find_vacant(&mut self, path: &CardPath) -> Result<Node, Refusal> {
        let node = self.card.find(path)?;
        if node.kind != Kind::Missing {
            return Err(EXISTS.into());
        }
        self.card.prepare(&node)?;
        Ok(node)
    }

    fn create_directory(&mut self, path: &CardPath) -> Result<(), Refusal> {
        let node = self.find_vacant(path)?;
        if self.card.free_bytes == 0 {
            return Err(codes::CARD_FULL.into());
        }
        fs::create_dir(&node.host)?;
        self.card.folders.note_change(&node.host);
        Ok(())
    }

    pub(super) fn delete_file(&mut self, path: &CardPath) -> Result<(), Refusal> {
        let host = self.find_unused(path, Kind::File)?.host;
        let size = fs::metadata(&host)?.len();
        fs::remove_file(&host)?;
        self.card.note_deletion(&host, size);
        Ok(())
    }

    fn delete_directory(&mut self, path: &CardPath) -> Result<(), Refusal> {
        let host = self.find_unused(path, Kind::Directory)?.host;
        fs::remove_dir(&host)?;
        self.card.note_deletion(&host, 0);
        Ok(())
    }

    fn delete_tree(&mut self, path: &CardPath) -> Result<(), Refusal> {
        let host = self.find_unused(path, Kind::Directory)?.host;
        let size = bytes_below(&host)?;
        fs::remove_dir_all(&host)?;
        self.card.note_deletion(&host, size);
        Ok(())
    }

    pub(super) fn rename(
        &mut self,
        from: &CardPath,
        to: &CardPath,
        kind: Kind,
    ) -> Result<(), Refusal> {
        let source = match self.find_unused(from, kind) {
            Err(Refusal::Code(WRONG_KIND)) => Err(NOT_FOUND.into()),
            found => found,
        }?;
        let target = self.find_vacant(to)?;
        if from.contains(to) {
            return Err(INVALID_PATH.into());
        }
        fs::rename(&source.host, &target.host)?;
        self.card.unflushed.rename(&source.host, &target.host);
        self.card.folders.note_change(&source.host);
        self.card.folders.note_change(&target.host);
        Ok(())
    }
}
