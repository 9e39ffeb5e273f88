//! What the player has typed.

use core::fmt;
use core::ops::Deref;

/// A text of at most `LIMIT` characters. It dereferences to a `str`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Text<const LIMIT: usize> {
    /// One unit of UTF-16 never takes more than three bytes of UTF-8.
    bytes: [[u8; 3]; LIMIT],
    length: usize,
}

impl<const LIMIT: usize> Text<LIMIT> {
    pub(super) fn from_utf16(units: impl Iterator<Item = u16>) -> Self {
        let mut text = Self::default();
        for decoded in char::decode_utf16(units.take(LIMIT)) {
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            let rest = &mut text.bytes.as_flattened_mut()[text.length..];
            text.length += character.encode_utf8(rest).len();
        }
        text
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes.as_flattened()[..self.length]).unwrap_or_default()
    }
}

/// The empty text.
impl<const LIMIT: usize> Default for Text<LIMIT> {
    fn default() -> Self {
        Self {
            bytes: [[0; 3]; LIMIT],
            length: 0,
        }
    }
}

impl<const LIMIT: usize> Deref for Text<LIMIT> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const LIMIT: usize> AsRef<str> for Text<LIMIT> {
    fn as_ref(&self) -> &str {
        self
    }
}

impl<const LIMIT: usize> fmt::Display for Text<LIMIT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<const LIMIT: usize> fmt::Debug for Text<LIMIT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
