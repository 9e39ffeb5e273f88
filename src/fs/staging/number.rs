//! The names of staged files and their journals, and which of them this program is using.

use heapless::{String, Vec, format};

use crate::base::primitives::shared_static;
use crate::base::settings::OPEN_FILES;
use crate::wait::lock::Lock;
use crate::worker::MOST_WORKERS;

const PREFIX: &str = ".leveret-";
const DIGITS: usize = 8;
const STAGED: &str = ".new";
const JOURNAL: &str = ".journal";
const LONGEST: usize = 1 + PREFIX.len() + DIGITS + JOURNAL.len();

shared_static! {
    static CLAIMS: Lock<Claims> = Lock::new(Claims { taken: Vec::new(), next: 0 });
}

struct Claims {
    /// Each belongs to an open file, or to a worker that is renaming.
    taken: Vec<Number, { OPEN_FILES + MOST_WORKERS }>,
    next: u32,
}

/// What ties a staged file to its journal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number(u32);

impl Number {
    /// That of a staged file or a journal, from its name in the root.
    pub(super) fn in_name(name: impl Iterator<Item = u16>) -> Option<Self> {
        let mut text = String::<LONGEST>::new();
        for letter in char::decode_utf16(name) {
            text.push(letter.ok()?.to_ascii_lowercase()).ok()?;
        }
        let (digits, ending) = text.strip_prefix(PREFIX)?.split_at_checked(DIGITS)?;
        let is_ours = [STAGED, JOURNAL].contains(&ending) && !digits.starts_with('+');
        let number = u32::from_str_radix(digits, 16).ok();
        number.filter(|_| is_ours).map(Self)
    }

    pub(super) fn staged(self) -> Vec<u16, LONGEST> {
        self.path(STAGED)
    }

    pub(super) fn journal(self) -> Vec<u16, LONGEST> {
        self.path(JOURNAL)
    }

    fn path(self, ending: &str) -> Vec<u16, LONGEST> {
        let path: String<LONGEST> = format!("/{PREFIX}{:08x}{ending}", self.0).unwrap_or_default();
        path.bytes().map(u16::from).collect()
    }

    /// Whether nobody is using it. Nobody will claim it afterwards.
    pub(super) fn retire(self) -> bool {
        let mut claims = CLAIMS.lock();
        claims.next = claims.next.max(self.0.wrapping_add(1));
        !claims.taken.contains(&self)
    }
}

/// Whether this name in the root is that of a staged file or a journal.
pub(in crate::fs) fn is_reserved(name: impl Iterator<Item = u16>) -> bool {
    Number::in_name(name).is_some()
}

/// Keeps recovery away from a number.
pub(super) struct Claim(Number);

impl Claim {
    pub(super) fn new() -> Self {
        let mut claims = CLAIMS.lock();
        let number = Number(claims.next);
        claims.next = claims.next.wrapping_add(1);
        claims.taken.extend([number]);
        Self(number)
    }

    pub(super) fn number(&self) -> Number {
        self.0
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMS.lock().taken.retain(|&number| number != self.0);
    }
}
