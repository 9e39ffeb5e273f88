//! The commands of `fs:USER`, of an open file, and of an open directory.

use crate::commands;
use crate::horizon::ipc::{Mapped, MappedMut, ProcessId, Static};
use crate::horizon::{Handle, ResultCode};

/// A path's type, and its size in bytes with the terminator.
pub(super) type PathHeader = [u32; 2];

/// A reply with its result, for [`call`](super::errors::call) to look at.
pub(super) type Reply<T = ()> = (ResultCode, T);

commands! {
    pub(super) struct Initialize = 0x0801_0002, "cannot start a session with the file service" {
        client: ProcessId,
    };
    pub(super) struct OpenFile<'a> = 0x0802_01C2, "cannot open the file" {
        transaction: u32,
        archive: u64,
        path: PathHeader,
        flags: u32,
        attributes: u32,
        text: Static<'a, 0>,
    } -> Reply<Handle>;
    pub(super) struct OpenFileDirectly<'a> = 0x0803_0204, "cannot open the RomFS" {
        transaction: u32,
        archive_id: u32,
        archive_path: PathHeader,
        path: PathHeader,
        flags: u32,
        attributes: u32,
        archive_text: Static<'a, 2>,
        text: Static<'a, 0>,
    } -> Reply<Handle>;
    pub(super) struct DeleteFile<'a> = 0x0804_0142, "cannot remove the file" {
        transaction: u32,
        archive: u64,
        path: PathHeader,
        text: Static<'a, 0>,
    } -> Reply;
    pub(super) struct RenameFile<'a> = 0x0805_0244, "cannot rename the file" {
        transaction: u32,
        from_archive: u64,
        from: PathHeader,
        to_archive: u64,
        to: PathHeader,
        from_text: Static<'a, 1>,
        to_text: Static<'a, 2>,
    } -> Reply;
    pub(super) struct DeleteDirectory<'a> = 0x0806_0142, "cannot remove the folder" {
        transaction: u32,
        archive: u64,
        path: PathHeader,
        text: Static<'a, 0>,
    } -> Reply;
    pub(super) struct DeleteDirectoryRecursively<'a> = 0x0807_0142, "cannot remove the folder" {
        transaction: u32,
        archive: u64,
        path: PathHeader,
        text: Static<'a, 0>,
    } -> Reply;
    pub(super) struct CreateFile<'a> = 0x0808_0202, "cannot create the file" {
        transaction: u32,
        archive: u64,
        path: PathHeader,
        attributes: u32,
        size: u64,
        text: Static<'a, 0>,
    } -> Reply;
    pub(super) struct CreateDirectory<'a> = 0x0809_0182, "cannot create the folder" {
        transaction: u32,
        archive: u64,
        path: PathHeader,
        attributes: u32,
        text: Static<'a, 0>,
    } -> Reply;
    pub(super) struct RenameDirectory<'a> = 0x080A_0244, "cannot rename the folder" {
        transaction: u32,
        from_archive: u64,
        from: PathHeader,
        to_archive: u64,
        to: PathHeader,
        from_text: Static<'a, 1>,
        to_text: Static<'a, 2>,
    } -> Reply;
    pub(super) struct OpenDirectory<'a> = 0x080B_0102, "cannot open the folder" {
        archive: u64,
        path: PathHeader,
        text: Static<'a, 0>,
    } -> Reply<Handle>;
    pub(super) struct OpenArchive<'a> = 0x080C_00C2, "cannot open the SD card" {
        id: u32,
        path: PathHeader,
        text: Static<'a, 0>,
    } -> Reply<u64>;
    pub(super) struct ControlArchive<'a> = 0x080D_0144, "cannot read the file's time" {
        archive: u64,
        action: u32,
        input_size: u32,
        output_size: u32,
        input: Mapped<'a>,
        output: MappedMut<'a>,
    } -> Reply;
    pub(super) struct CloseArchive = 0x080E_0080, "cannot close the SD card" { archive: u64 };
    pub(super) struct GetFreeBytes = 0x0812_0080, "cannot get the SD card's free space" {
        archive: u64,
    } -> Reply<u64>;

    pub(super) struct Read<'a> = 0x0802_00C2, "cannot read the file" {
        offset: u64,
        size: u32,
        into: MappedMut<'a>,
    } -> Reply<u32>;
    pub(super) struct Write<'a> = 0x0803_0102, "cannot write the file" {
        offset: u64,
        size: u32,
        options: u32,
        from: Mapped<'a>,
    } -> Reply<u32>;
    pub(super) struct GetSize = 0x0804_0000, "cannot get the file's size" {} -> Reply<u64>;
    pub(super) struct SetSize = 0x0805_0080, "cannot set the file's size" { size: u64 } -> Reply;
    pub(super) struct CloseFile = 0x0808_0000, "cannot close the file" {} -> Reply;
    pub(super) struct Flush = 0x0809_0000, "cannot flush the file" {} -> Reply;

    pub(super) struct ReadDirectory<'a> = 0x0801_0042, "cannot list the folder" {
        count: u32,
        into: MappedMut<'a>,
    } -> Reply<u32>;
    pub(super) struct CloseDirectory = 0x0802_0000, "cannot close the folder" {} -> Reply;
}
