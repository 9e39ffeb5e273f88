//! What failed, as text, for the latest errors.
//!
//! An [`Error`](super::Error) that held a path would enlarge every result and every future. So the
//! text lies in a static table, and the error holds its number. The table takes no lock, since locks
//! can fail with an error themselves: a reader copies a text, then checks that its number is the same.

use core::fmt::{self, Display, Write};
use core::num::NonZeroU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicU32, fence};

use heapless::Vec;

use crate::base::settings::ERROR_CONTEXTS;

const TEXT_BYTES: usize = 192;
/// A longer text keeps so much of its start, and then its end, where a file's name is.
const HEAD_BYTES: usize = 64;
/// In place of a number, while a thread replaces the text.
const BEING_WRITTEN: u32 = u32::MAX;

/// UTF-8. Editing it as a `String` would link the messages, and Unicode tables, of slicing a `str`.
type Text = Vec<u8, TEXT_BYTES>;

static TABLE: [Entry; ERROR_CONTEXTS] = [const { Entry::unused() }; _];
/// Counts the errors that were given a context.
static CLOCK: AtomicU32 = AtomicU32::new(0);

struct Entry {
    number: AtomicU32,
    /// The [`CLOCK`] when an error last had this text.
    last_use: AtomicU32,
    /// Padded with zeros, which a text never holds.
    bytes: [AtomicU8; TEXT_BYTES],
}

impl Entry {
    const fn unused() -> Self {
        Self {
            number: AtomicU32::new(0),
            last_use: AtomicU32::new(0),
            bytes: [const { AtomicU8::new(0) }; _],
        }
    }

    #[inline(never)]
    fn read(&self) -> Option<(Context, Text)> {
        let number = self.number.load(Acquire);
        let bytes = self.bytes.iter().map(|byte| byte.load(Relaxed));
        let text: Text = bytes.take_while(|&byte| byte != 0).collect();
        // Pairs with the fence in `try_write`.
        fence(Acquire);
        if number == BEING_WRITTEN || self.number.load(Relaxed) != number {
            return None;
        }
        Some((Context(NonZeroU32::new(number)?), text))
    }

    /// Fails if another thread has taken this entry since it had the number `seen`.
    fn try_write(&self, seen: u32, context: Context, text: &[u8]) -> bool {
        if (self
            .number
            .compare_exchange(seen, BEING_WRITTEN, Acquire, Relaxed))
        .is_err()
        {
            return false;
        }
        fence(Release);
        let padded = text.iter().copied().chain(core::iter::repeat(0));
        for (place, byte) in self.bytes.iter().zip(padded) {
            place.store(byte, Relaxed);
        }
        self.last_use.store(context.0.get(), Relaxed);
        self.number.store(context.0.get(), Release);
        true
    }
}

/// The number of a text in the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Context(NonZeroU32);

impl Context {
    /// Every number fits in so many.
    pub(super) const BITS: u32 = 30;
    const HIGHEST: u32 = (1 << Self::BITS) - 1;

    pub(super) fn bits(self) -> u32 {
        self.0.get()
    }

    pub(super) fn from_low_bits(word: u32) -> Option<Self> {
        NonZeroU32::new(word & Self::HIGHEST).map(Self)
    }

    /// A text that is in the table keeps its number, so a loop that fails displaces no other.
    #[inline(never)]
    pub(super) fn record(what_failed: &dyn Display) -> Self {
        let mut shortened = Shortened::default();
        let _ = write!(shortened, "{what_failed}");

        let now = NonZeroU32::MIN.saturating_add(CLOCK.fetch_add(1, Relaxed) % Self::HIGHEST);
        for entry in &TABLE {
            if let Some((known, _)) = entry.read().filter(|(_, text)| *text == shortened.text) {
                entry.last_use.store(now.get(), Relaxed);
                return known;
            }
        }
        // Each failure means that another thread has taken that entry.
        for _ in &TABLE {
            let numbered = TABLE
                .iter()
                .map(|entry| (entry, entry.number.load(Acquire)));
            let free = numbered.filter(|&(_, number)| number != BEING_WRITTEN);
            let oldest = free.min_by_key(|(entry, _)| entry.last_use.load(Relaxed));
            if oldest.is_some_and(|(it, seen)| it.try_write(seen, Self(now), &shortened.text)) {
                break;
            }
        }
        Self(now)
    }

    /// `None` once later errors have displaced it.
    pub(super) fn text(self) -> Option<Text> {
        let is_ours = |entry: &&Entry| entry.number.load(Relaxed) == self.0.get();
        let (context, text) = TABLE.iter().find(is_ours)?.read()?;
        (context == self).then_some(text)
    }
}

/// Leaves out the middle of what does not fit.
#[derive(Default)]
struct Shortened {
    text: Text,
    /// Where the text goes on after the `...`, once there is one.
    tail: Option<usize>,
}

impl Shortened {
    fn push(&mut self, character: char) {
        let mut buffer = [0; 4];
        let bytes = character.encode_utf8(&mut buffer).as_bytes();
        while self.text.extend_from_slice(bytes).is_err() {
            let tail = match self.tail {
                Some(tail) => tail,
                None => self.mark_gap(),
            };
            self.remove_character(tail);
        }
    }

    fn mark_gap(&mut self) -> usize {
        const MARK_BYTES: usize = "...".len();
        let mut gap = HEAD_BYTES;
        while self.is_inside_character(gap) {
            gap -= 1;
        }
        while self.text.len() + MARK_BYTES > TEXT_BYTES {
            self.remove_character(gap);
        }
        for _ in 0..MARK_BYTES {
            let _ = self.text.insert(gap, b'.');
        }
        *self.tail.insert(gap + MARK_BYTES)
    }

    fn remove_character(&mut self, start: usize) {
        self.text.remove(start);
        while self.is_inside_character(start) {
            self.text.remove(start);
        }
    }

    fn is_inside_character(&self, index: usize) -> bool {
        self.text.get(index).is_some_and(|byte| byte & 0xC0 == 0x80)
    }
}

impl Write for Shortened {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            // A name may come from the network, and must not steer the console or forge a line.
            if character.is_control() {
                character.escape_default().for_each(|part| self.push(part));
            } else {
                self.push(character);
            }
        }
        Ok(())
    }
}
