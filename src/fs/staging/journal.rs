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

fn encode(target: &Path) -> Vec<u8, MOST_BYTES> {
    let mut bytes = Vec::from([0; HASH_BYTES]);
    bytes.extend(target.units().iter().flat_map(|unit| unit.to_le_bytes()));
    let (head, path) = bytes.split_at_mut(HASH_BYTES);
    head.copy_from_slice(&hash(path));
    bytes
}

/// Sets `target`, and says whether the bytes are whole.
fn decode(bytes: &[u8], target: &mut Path) -> bool {
    let Some((head, path)) = bytes.split_first_chunk() else {
        return false;
    };
    target.set_units(path.as_chunks().0.iter().copied().map(u16::from_le_bytes));
    *head == hash(path)
}

#[inline(never)]
pub(super) fn write(card: Card<'_>, number: Number, target: &Path) -> Result<()> {
    card::overwrite(card, &number.journal(), &encode(target))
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
    Ok(decode(&bytes[..count?], target))
}

pub(super) fn remove(card: Card<'_>, number: Number) -> Result<()> {
    unless_missing(card.delete_file(&number.journal())).map(drop)
}

#[cfg(all(test, not(target_os = "horizon")))]
mod tests {
    use std::string::ToString;

    use super::*;

    const STORED: &[u8] = b"\x7D\x08\x3D\x86/\0a\0/\0\xE9\0";

    #[test]
    fn a_stored_journal_is_read_and_written_alike() {
        let mut target = Path::new();
        assert!(decode(STORED, &mut target));
        assert_eq!(target.to_string(), "sdmc:/a/é");
        assert_eq!(encode(&target), STORED);
    }

    #[test]
    fn a_journal_that_was_cut_off_names_no_file() {
        for length in 0..STORED.len() {
            assert!(!decode(&STORED[..length], &mut Path::new()), "{length}");
        }
    }
}
