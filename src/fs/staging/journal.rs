//! The file that says where a staged file belongs.
//!
//! It holds the 32-bit FNV-1a hash of the rest, and then the target's path as UTF-16, both
//! little-endian. A later release must still read it, since it may be all that leads to a save.

use heapless::Vec;

use super::number::Number;
use crate::Result;
use crate::fs::card::{self, unless_missing};
use crate::fs::path::Path;
use crate::horizon::services::fs::{Access, Card, LONGEST_PATH};

const HASH_BYTES: usize = 4;
const MOST_BYTES: usize = HASH_BYTES + 2 * LONGEST_PATH;

fn hash(bytes: &[u8]) -> [u8; HASH_BYTES] {
    let mix = |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    bytes.iter().fold(0x811C_9DC5, mix).to_le_bytes()
}

#[inline(never)]
pub(super) fn write(card: Card<'_>, number: Number, target: &Path) -> Result<()> {
    let mut bytes = Vec::<u8, MOST_BYTES>::from([0; HASH_BYTES]);
    bytes.extend(target.units().iter().flat_map(|unit| unit.to_le_bytes()));
    let (head, path) = bytes.split_at_mut(HASH_BYTES);
    head.copy_from_slice(&hash(path));
    card::overwrite(card, &number.journal(), &bytes)
}

/// Sets `target`, and says whether the journal is there and whole. One that is not was never
/// acted on.
#[inline(never)]
pub(super) fn read(card: Card<'_>, number: Number, target: &mut Path) -> Result<bool> {
    let Some(file) = unless_missing(card.open_file(&number.journal(), Access::READ))? else {
        return Ok(false);
    };
    let mut bytes = [0; MOST_BYTES];
    let count = file.read(0, &mut bytes);
    file.close()?;
    let Some((head, path)) = bytes[..count?].split_first_chunk() else {
        return Ok(false);
    };
    target.set_units(path.as_chunks().0.iter().copied().map(u16::from_le_bytes));
    Ok(*head == hash(path))
}

pub(super) fn remove(card: Card<'_>, number: Number) -> Result<()> {
    unless_missing(card.delete_file(&number.journal())).map(drop)
}
