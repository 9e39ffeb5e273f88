//! What failed, as text, for the latest errors.
//!
//! An [`Error`](super::Error) that held a path would enlarge every result and every future. So the
//! text lies in a static table, and the error holds its number.

use core::fmt::{self, Display, Write};
use core::num::NonZeroU32;

use heapless::{String, Vec};

use crate::config::ERROR_CONTEXTS;
use crate::horizon::lock::Lock;
use crate::primitives::shared_static;

const TEXT_BYTES: usize = 192;
/// A longer text keeps so much of its start, and then its end, where a file's name is.
const HEAD_BYTES: usize = 64;

type Text = String<TEXT_BYTES>;

shared_static! {
    static TABLE: Lock<Table> = Lock::new(Table { entries: Vec::new(), issued: 0 });
}

struct Table {
    /// From the oldest to the latest.
    entries: Vec<(Context, Text), ERROR_CONTEXTS>,
    issued: u32,
}

/// The number of a text in the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Context(NonZeroU32);

impl Context {
    /// A text that is in the table keeps its number, so a loop that fails displaces no other.
    #[inline(never)]
    pub(super) fn record(what_failed: &dyn Display) -> Self {
        let mut shortened = Shortened::default();
        let _ = write!(shortened, "{what_failed}");

        let Table { entries, issued } = &mut *TABLE.lock();
        let known = entries.iter().position(|(_, text)| *text == shortened.text);
        let context = match known {
            Some(index) => entries.remove(index).0,
            None => {
                *issued = issued.wrapping_add(1);
                Self(NonZeroU32::MIN.saturating_add(*issued))
            }
        };
        if entries.is_full() {
            entries.remove(0);
        }
        entries.extend([(context, shortened.text)]);
        context
    }

    /// `None` once later errors have displaced it.
    pub(super) fn text(self) -> Option<Text> {
        let table = TABLE.lock();
        let entry = table.entries.iter().find(|(context, _)| *context == self);
        entry.map(|(_, text)| text.clone())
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
        while self.text.push(character).is_err() {
            let tail = match self.tail {
                Some(tail) => tail,
                None => self.mark_gap(),
            };
            self.text.remove(tail);
        }
    }

    fn mark_gap(&mut self) -> usize {
        const MARK: &str = "...";
        let gap = self.text.floor_char_boundary(HEAD_BYTES);
        while self.text.insert_str(gap, MARK).is_err() {
            self.text.remove(gap);
        }
        *self.tail.insert(gap + MARK.len())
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
