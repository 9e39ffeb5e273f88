//! Paths on the card, and FAT's rules for them.

use super::codes::{INVALID_PATH, PATH_TOO_LONG};
use crate::result::{Refusal, stop_run};

const EMPTY: u32 = 1;
const BINARY: u32 = 2;
const ASCII: u32 = 3;
const UTF_16: u32 = 4;

/// In UTF-16 units, without the terminator. The console's limit is unknown.
const LONGEST_PATH: usize = 255;
const FORBIDDEN: &str = "\"*/:<>?\\|";

/// A path as a request gives it.
#[derive(Clone, Copy)]
pub(super) struct RawPath<'a> {
    kind: u32,
    bytes: &'a [u8],
}

impl<'a> RawPath<'a> {
    pub fn new(kind: u32, size: u32, bytes: &'a [u8]) -> Result<Self, String> {
        if size as usize != bytes.len() {
            let sent = bytes.len();
            stop_run!("a path's size is given as {size}, and its buffer holds {sent} bytes");
        }
        Ok(Self { kind, bytes })
    }

    /// For a request that has no word for the type.
    pub fn utf_16(bytes: &'a [u8]) -> Self {
        Self {
            kind: UTF_16,
            bytes,
        }
    }

    pub fn require_empty(self) -> Result<(), String> {
        if self.kind != EMPTY || self.bytes != [0] {
            stop_run!("the archive's path must be of type 1 and hold one zero byte");
        }
        Ok(())
    }

    pub fn require_romfs(self) -> Result<(), String> {
        if self.kind != BINARY || self.bytes != [0; 12] {
            stop_run!("in archive 3, only the binary path of 12 zero bytes is modelled");
        }
        Ok(())
    }

    pub fn on_card(self) -> Result<CardPath, Refusal> {
        let mut units: Vec<u16> = match (self.kind, self.bytes.as_chunks()) {
            (ASCII, _) if self.bytes.is_ascii() => self.bytes.iter().map(|&b| b.into()).collect(),
            (UTF_16, (pairs, [])) => pairs.iter().copied().map(u16::from_le_bytes).collect(),
            (UTF_16, _) => stop_run!("a UTF-16 path has an odd size"),
            _ => return Err(INVALID_PATH.into()),
        };
        if units.pop() != Some(0) {
            stop_run!("a path's size must include its terminator");
        }
        if units.len() > LONGEST_PATH {
            return Err(PATH_TOO_LONG.into());
        }
        let text = String::from_utf16(&units).ok();
        let path = text.as_deref().and_then(CardPath::parse);
        Ok(path.ok_or(INVALID_PATH)?)
    }
}

/// Names from the root down. None of them can lead out of a host folder.
#[derive(Clone, Debug)]
pub(super) struct CardPath(Vec<String>);

impl CardPath {
    pub fn parse(text: &str) -> Option<Self> {
        let below_root = text.strip_prefix('/')?;
        if below_root.is_empty() {
            return Some(Self(Vec::new()));
        }
        let names: Vec<String> = below_root.split('/').map(str::to_owned).collect();
        let is_valid = names.iter().all(|name| is_valid_name(name));
        is_valid.then_some(Self(names))
    }

    pub fn names(&self) -> &[String] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, names: &[String]) -> bool {
        let mut pairs = self.0.iter().zip(names);
        names.len() <= self.0.len() && pairs.all(|(own, other)| is_same_name(own, other))
    }

    /// Whether `other` is this path or lies below it.
    pub fn contains(&self, other: &Self) -> bool {
        other.starts_with(&self.0)
    }
}

/// The rule about a final dot also keeps out `.` and `..`.
pub(super) fn is_valid_name(name: &str) -> bool {
    let is_forbidden = |letter: char| letter < ' ' || FORBIDDEN.contains(letter);
    !name.is_empty() && !name.ends_with(['.', ' ']) && !name.contains(is_forbidden)
}

pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    one.chars().map(fold_case).eq(other.chars().map(fold_case))
}

/// The same for all spellings of a name.
pub(super) fn folded(name: &str) -> String {
    name.chars().map(fold_case).collect()
}

/// FAT maps one letter to one, so `ß` stays as it is.
fn fold_case(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    match (upper.next(), upper.next()) {
        (Some(single), None) => single,
        _ => letter,
    }
}
