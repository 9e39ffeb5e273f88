//! What the scenes pass around: values whose drops are counted, and bytes that can be checked.

use crate::support::{Counter, Token};

static MADE: Counter = Counter::new();
static DROPPED: Counter = Counter::new();

/// A number that must be dropped exactly once.
pub struct Parcel {
    pub number: usize,
    _token: Token,
}

impl Parcel {
    pub fn new(number: usize) -> Self {
        MADE.add();
        let _token = DROPPED.token();
        Self { number, _token }
    }

    /// Made less dropped.
    pub fn alive() -> i64 {
        i64::from(MADE.get()) - i64::from(DROPPED.get())
    }
}

/// What a [`Source`](leveret::test::Behaviour::Source) sends. It is longer than a file's chunk.
pub static PATTERN: [u8; 66 * 1024] = {
    let (mut bytes, mut index) = ([0; _], 0);
    while index < bytes.len() {
        bytes[index] = (index % 251) as u8;
        index += 1;
    }
    bytes
};

/// Compares both ends in full, and samples between them, since instructions are what a run costs.
#[track_caller]
pub fn assert_same(found: &[u8], expected: &[u8]) {
    assert_eq!(found.len(), expected.len(), "the length is wrong");
    let end = found.len();
    let edges = (0..end.min(32)).chain(end.saturating_sub(32)..end);
    for index in edges.chain((0..end).step_by(1 + end / 64)) {
        assert!(found[index] == expected[index], "byte {index} is wrong");
    }
}
