//! `cfg:u`, which holds the system's settings.

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::MappedMut;
use crate::{Result, commands};

commands! {
    struct GetConfigInfoBlk2<'a> = 0x0001_0082, "cannot read a setting of the system" {
        size: u32,
        block: u32,
        into: MappedMut<'a>,
    };
}

/// One byte: 0 for mono, 1 for stereo and 2 for surround.
pub(crate) const SOUND_OUTPUT: u32 = 0x7_0001;

pub(crate) fn read<const BYTES: usize>(block: u32) -> Result<[u8; BYTES]> {
    let session = Manager::connect()?.open("cfg:u", IfFull::Fail)?;
    let mut bytes = [0; BYTES];
    session.blocking_call(GetConfigInfoBlk2 {
        size: BYTES as u32,
        block,
        into: MappedMut(&mut bytes),
    })?;
    Ok(bytes)
}
