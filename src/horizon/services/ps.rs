//! `ps:ps`, which reaches the security processor's generator of random bytes.

use super::srv::{IfFull, Manager};
use crate::horizon::ipc::MappedMut;
use crate::{Result, commands};

commands! {
    struct GenerateRandomBytes<'a> = 0x000D_0042, "cannot get random bytes" {
        size: u32,
        into: MappedMut<'a>,
    };
}

/// So that one request does not keep the service from others for long.
const MOST_AT_ONCE: usize = 4096;

pub(crate) fn fill_random(bytes: &mut [u8]) -> Result<()> {
    let session = Manager::connect()?.open("ps:ps", IfFull::Wait)?;
    bytes.chunks_mut(MOST_AT_ONCE).try_for_each(|part| {
        session.blocking_call(GenerateRandomBytes {
            size: part.len() as u32,
            into: MappedMut(part),
        })
    })
}
