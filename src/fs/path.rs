//! Paths as people type them, and the one form that the card and the RomFS take.

use core::fmt::{self, Write};

use heapless::Vec;

use super::staging::is_reserved;
use crate::horizon::services::fs::LONGEST_PATH;
use crate::{Error, ErrorKind, Result};

const SLASH: u16 = b'/' as u16;
const BYTE_ORDER_MARK: char = '\u{FEFF}';

pub(super) const ROOT: &[u16] = &[SLASH];

const fn invalid(message: &'static str) -> Error {
    Error::new(ErrorKind::InvalidFilename, message)
}

const TOO_LONG: Error = invalid("the path is too long: it may have 255 UTF-16 units");
const ABOVE_ROOT: Error = invalid("the path climbs above the root with `..`");
const UNKNOWN_DEVICE: Error = invalid("the path names a device other than `sdmc:` and `romfs:`");
const FORBIDDEN_LETTER: Error =
    invalid("a name on the SD card cannot hold a control character or any of \" * : < > ? |");
const FORBIDDEN_END: Error = invalid("a name on the SD card cannot end in a dot");
const BLANK_END: Error =
    invalid("a name cannot end in a line break, a tab or a space: trim it if that is not meant");
const STARTS_WITH_MARK: Error =
    invalid("the path starts with a byte order mark, which may or may not be part of the name");
const RESERVED: Error = invalid("Leveret keeps that name for saves that are under way");
const ENDS_IN_DOTS: Error =
    invalid("the path ends in `.` or `..`: give the name of what is to be changed");
const ENDS_IN_SLASH: Error = Error::new(
    ErrorKind::IsADirectory,
    "what ends in a slash is a folder, not a file",
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Volume {
    Card,
    RomFs,
}

/// How a path ended before it was tidied.
#[derive(Clone, Copy)]
enum Ending {
    Name,
    Slash,
    Dots,
}

/// It is filled in place, as each copy would take half a KiB of someone's stack.
pub(super) struct Path {
    pub(super) volume: Volume,
    ending: Ending,
    /// A slash before each name, or a slash alone.
    units: Vec<u16, LONGEST_PATH>,
}

/// Equal for two paths that the card may take for the same, and seldom otherwise.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Fingerprint(u32);

/// A Bloom filter: it holds what was added, and seldom anything else.
#[derive(Clone, Copy, Default)]
pub(super) struct Fingerprints(u64);

impl Fingerprints {
    fn bits_of(name: Fingerprint) -> u64 {
        let spread = name.0.wrapping_mul(0x9E37_79B9);
        1 << (spread >> 26) | 1 << (spread >> 20 & 63) | 1 << (spread >> 14 & 63)
    }

    pub(super) fn may_hold(self, name: Fingerprint) -> bool {
        self.0 & Self::bits_of(name) == Self::bits_of(name)
    }
}

impl Path {
    /// It means nothing until it is set.
    pub(super) const fn new() -> Self {
        Self {
            volume: Volume::Card,
            ending: Ending::Name,
            units: Vec::new(),
        }
    }

    pub(super) fn set(&mut self, text: &str) -> Result<()> {
        // A path that was read from a text file often has one in front.
        let unmarked = text.trim_start_matches(BYTE_ORDER_MARK);
        let (volume, names) = split_device(unmarked)?;
        let starts_with_name = names == unmarked && !names.starts_with(['/', '\\']);
        if starts_with_name && unmarked != text {
            return Err(STARTS_WITH_MARK);
        }
        self.set_on(volume, names)
    }

    /// For `names` that have no device in front.
    pub(super) fn set_on(&mut self, volume: Volume, names: &str) -> Result<()> {
        (self.volume, self.ending) = (volume, Ending::of(names));
        let units = &mut self.units;
        units.clear();
        // It is built from its end, so that a name which `..` takes back never needs room.
        let mut to_skip = 0;
        for name in names.rsplit(['/', '\\']) {
            match name {
                "" | "." => {}
                ".." => to_skip += 1,
                _ if name.trim_ascii_end() != name => return Err(BLANK_END),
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
        if volume == Volume::Card && is_reserved(units[1..].iter().copied()) {
            return Err(RESERVED);
        }
        Ok(())
    }

    /// For the [`units`](Self::units) of a path on the card.
    pub(super) fn set_units(&mut self, units: impl Iterator<Item = u16>) {
        self.units.clear();
        self.units.extend(units);
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        (self.volume, self.ending) = (other.volume, other.ending);
        self.set_units(other.units.iter().copied());
    }

    /// Fails for `a/..` and the like. A name that was added to a folder's path must not make a
    /// change hit that folder, or the one above it.
    pub(super) fn require_own_name(&self) -> Result<()> {
        match self.ending {
            Ending::Name | Ending::Slash => Ok(()),
            Ending::Dots => Err(ENDS_IN_DOTS),
        }
    }

    /// As [`require_own_name`](Self::require_own_name), for a change to a file.
    pub(super) fn require_file_name(&self) -> Result<()> {
        match self.ending {
            Ending::Slash => Err(ENDS_IN_SLASH),
            _ => self.require_own_name(),
        }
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
        self.ancestors().last().unwrap_or(ROOT)
    }

    pub(super) fn fingerprint(&self) -> Fingerprint {
        self.fingerprint_of(&self.units)
    }

    pub(super) fn ancestors_fingerprints(&self) -> Fingerprints {
        let names = self.ancestors().map(|units| self.fingerprint_of(units));
        Fingerprints(names.fold(0, |bits, name| bits | Fingerprints::bits_of(name)))
    }

    fn fingerprint_of(&self, units: &[u16]) -> Fingerprint {
        let fold = |unit| match unit {
            // Kana and kanji have no case. Which other letters the card folds is not known.
            ..0x80 | 0x3000..0xA000 => fold_ascii(unit),
            _ => 0,
        };
        let mix = |hash: u32, &unit| hash.wrapping_mul(65_599).wrapping_add(fold(unit).into());
        Fingerprint(units.iter().fold(self.volume as u32, mix))
    }
}

impl Ending {
    fn of(names: &str) -> Self {
        let trimmed = names.trim_end_matches(['/', '\\']);
        match trimmed.rsplit(['/', '\\']).next() {
            Some("." | "..") => Self::Dots,
            _ if trimmed == names => Self::Name,
            _ => Self::Slash,
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.volume {
            Volume::Card => "sdmc:",
            Volume::RomFs => "romfs:",
        })?;
        char::decode_utf16(self.units.iter().copied())
            .try_for_each(|letter| f.write_char(letter.unwrap_or(char::REPLACEMENT_CHARACTER)))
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
    if name
        .bytes()
        .any(|byte| byte < b' ' || b"\"*:<>?|".contains(&byte))
    {
        Err(FORBIDDEN_LETTER)
    } else if name.ends_with('.') {
        Err(FORBIDDEN_END)
    } else {
        Ok(())
    }
}
