//! `cfg:u`, which holds the system's settings.

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::{Client, MappedMut};
use crate::{Result, commands};

commands! {
    struct GetConfigInfoBlk2<'a> = 0x0001_0082, "cannot read a setting of the system" {
        size: u32,
        block: u32,
        into: MappedMut<'a>,
    };
    struct SecureInfoGetRegion = 0x0002_0000, "cannot read the console's region" {} -> u8;
    struct GetSystemModel = 0x0005_0000, "cannot read the console's model" {} -> u8;
}

/// One byte: 0 for mono, 1 for stereo and 2 for surround.
pub(crate) const SOUND_OUTPUT: u32 = 0x7_0001;
/// One byte.
pub(crate) const LANGUAGE: u32 = 0xA_0002;

fn connect() -> Result<Client> {
    Manager::connect()?.open("cfg:u", IfFull::Fail)
}

pub(crate) fn region() -> Result<u8> {
    connect()?.blocking_call(SecureInfoGetRegion {})
}

pub(crate) fn model() -> Result<u8> {
    connect()?.blocking_call(GetSystemModel {})
}

pub(crate) fn read<const BYTES: usize>(block: u32) -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    connect()?.blocking_call(GetConfigInfoBlk2 {
        size: BYTES as u32,
        block,
        into: MappedMut(&mut bytes),
    })?;
    Ok(bytes)
}
