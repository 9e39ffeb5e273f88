//! The block of memory in which the system shares its font.

use core::sync::atomic::Ordering::{Acquire, Relaxed};
use core::sync::atomic::{AtomicU32, fence};

use super::memory::{Access, Region};
use super::seam::{call, pointer_to};
use super::services::apt::{Apt, GetSharedFont};
use super::{ResultCode, svc};
use crate::{Error, ErrorKind, Result};

const BLOCK_BYTES: u32 = 0x33_2000;
/// The block's own header, whose first word says how far the system is with the font.
const HEADER_BYTES: u32 = 0x80;
const LOADED: u32 = 2;

const MAPPED_ALREADY: ResultCode = ResultCode::from_bits(0xE0A0_1BF5);

/// Gives the font's file and its address. It stays mapped, as libctru may be using it too.
pub(crate) fn map() -> Result<(&'static [u8], u32)> {
    const FAILURE: &str = "cannot map the system's font";
    let (address, block) = Apt::connect()?.call(GetSharedFont {})?;
    let inputs = [
        block.as_raw().0,
        0,
        Access::Read as u32,
        Access::DontCare as u32,
    ];
    // SAFETY: asked for address 0, the kernel puts the block at its own, unless that is in use.
    match svc::status(unsafe { call::<0x1F, _>(inputs) }) {
        Ok(()) | Err(MAPPED_ALREADY) => {}
        Err(code) => return Err(Error::from_code(code, FAILURE)),
    }
    let region = Region::around(address)?;
    let bytes = region.end.saturating_sub(address).min(BLOCK_BYTES);
    if region.is_free || bytes <= HEADER_BYTES || !address.is_multiple_of(4) {
        return Err(Error::new(ErrorKind::InvalidData, FAILURE));
    }
    // SAFETY: the word is mapped and aligned, and a relaxed load is allowed on read-only memory.
    if unsafe { AtomicU32::from_ptr(pointer_to(address)) }.load(Relaxed) != LOADED {
        let message = "the system has not loaded its font yet";
        return Err(Error::new(ErrorKind::WouldBlock, message));
    }
    fence(Acquire);
    let (start, length) = (address + HEADER_BYTES, (bytes - HEADER_BYTES) as usize);
    // SAFETY: the bytes are never unmapped, and nothing writes to a font once it is loaded.
    let file = unsafe { core::slice::from_raw_parts(pointer_to(start), length) };
    Ok((file, start))
}
