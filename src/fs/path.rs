//! Paths as people type them, and the one form that the card and the RomFS take.

use heapless::Vec;

use crate::horizon::services::fs::LONGEST_PATH;
use crate::{Error, ErrorKind, Result};

const SLASH: u16 = b'/' as u16;

const fn invalid(message: &'static str) -> Error {
    Error::new(ErrorKind::InvalidFilename, message)
}

const TOO_LONG: Error = invalid("the path is too long: it may have 255 UTF-16 units");
const ABOVE_ROOT: Error = invalid("the path climbs above the root with `..`");
const UNKNOWN_DEVICE: Error = invalid("the path names a device other than `sdmc:` and `romfs:`");
const FORBIDDEN_LETTER: Error =
    invalid("a name on the SD card cannot hold a control character or any of \" * : < > ? |");
const FORBIDDEN_END: Error = invalid("a name on the SD card cannot end in a dot or a space");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Volume {
    Card,
    RomFs,
}

/// It is filled in place, as each copy would take half a KiB of someone's stack.
#[derive(PartialEq, Eq)]
pub(super) struct Path {
    pub(super) volume: Volume,
    /// A slash before each name, or a slash alone.
    units: Vec<u16, LONGEST_PATH>,
}

/// Equal for two paths that the card may take for the same, and seldom otherwise.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Fingerprint(u32);

impl Path {
    /// It means nothing until it is set.
    pub(super) const fn new() -> Self {
        Self {
            volume: Volume::Card,
            units: Vec::new(),
        }
    }

    pub(super) fn set(&mut self, text: &str) -> Result<()> {
        // A path that was read from a text file often has these around it.
        let text = text.trim_start_matches('\u{FEFF}').trim_ascii_end();
        let (volume, names) = split_device(text)?;
        self.set_on(volume, names)
    }

    /// For `names` that have no device in front.
    pub(super) fn set_on(&mut self, volume: Volume, names: &str) -> Result<()> {
        self.volume = volume;
        let units = &mut self.units;
        units.clear();
        // It is built from its end, so that a name which `..` takes back never needs room.
        let mut to_skip = 0;
        for name in names.rsplit(['/', '\\']) {
            match name {
                "" | "." => {}
                ".." => to_skip += 1,
                _ if to_skip > 0 => to_skip -= 1,
                _ => {
                    if volume == Volume::Card {
                        check_card_name(name)?;
                    }
                    let start = units.len();
                    for unit in [SLASH].into_iter().chain(name.encode_utf16()) {
                        units.push(unit).map_err(|_| TOO_LONG)?;
                    }
                    units[start..].reverse();
                }
            }
        }
        if to_skip > 0 {
            return Err(ABOVE_ROOT);
        }
        if units.is_empty() {
            units.extend([SLASH]);
        }
        units.reverse();
        Ok(())
    }

    /// Puts `folder` in front.
    pub(super) fn move_below(&mut self, folder: &str) -> Result<()> {
        let own_length = self.units.len();
        for unit in folder.encode_utf16() {
            self.units.push(unit).map_err(|_| TOO_LONG)?;
        }
        self.units.rotate_left(own_length);
        Ok(())
    }

    pub(super) fn units(&self) -> &[u16] {
        &self.units
    }

    pub(super) fn is_root(&self) -> bool {
        self.units.len() == 1
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &[u16]> {
        let names = self.units.split(|&unit| unit == SLASH);
        names.filter(|name| !name.is_empty())
    }

    /// The folders that lead to it, from the top down and without the root.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = &[u16]> {
        let ends = (1..self.units.len()).filter(|&end| self.units[end] == SLASH);
        ends.map(|end| &self.units[..end])
    }

    pub(super) fn parent(&self) -> &[u16] {
        self.ancestors().last().unwrap_or(&[SLASH])
    }

    pub(super) fn fingerprint(&self) -> Fingerprint {
        let fold = |unit| match unit {
            // Kana and kanji have no case. Which other letters the card folds is not known.
            ..0x80 | 0x3000..0xA000 => fold_ascii(unit),
            _ => 0,
        };
        let mix = |hash: u32, &unit| hash.wrapping_mul(65_599).wrapping_add(fold(unit).into());
        Fingerprint(self.units.iter().fold(self.volume as u32, mix))
    }
}

/// Whether two names or paths are the same but for the case of ASCII letters.
pub(super) fn is_same(one: impl Iterator<Item = u16>, other: &[u16]) -> bool {
    let other = other.iter().copied();
    one.map(fold_ascii).eq(other.map(fold_ascii))
}

fn fold_ascii(unit: u16) -> u16 {
    u8::try_from(unit).map_or(unit, |byte| byte.to_ascii_lowercase().into())
}

fn split_device(text: &str) -> Result<(Volume, &str)> {
    let prefix = text.split_once(':');
    let Some((device, names)) = prefix.filter(|(device, _)| !device.contains(['/', '\\'])) else {
        return Ok((Volume::Card, text));
    };
    let is = |name| device.trim_ascii().eq_ignore_ascii_case(name);
    if is("sdmc") {
        Ok((Volume::Card, names))
    } else if is("romfs") {
        Ok((Volume::RomFs, names))
    } else if names.starts_with(['/', '\\']) && !device.contains('"') {
        Err(UNKNOWN_DEVICE)
    } else {
        Err(FORBIDDEN_LETTER)
    }
}

fn check_card_name(name: &str) -> Result<()> {
    if name.contains(|letter| letter < ' ' || "\"*:<>?|".contains(letter)) {
        Err(FORBIDDEN_LETTER)
    } else if name.ends_with(['.', ' ']) {
        Err(FORBIDDEN_END)
    } else {
        Ok(())
    }
}
