//! A request on an open file or listing. It goes to a worker, and comes back with its outcome.

use core::ops::Range;

use super::memory::{Memory, Role};
use super::source::CUT_SHORT;
use crate::base::settings::FILE_CHUNK;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Read,
    Write,
    /// Writes at the end, wherever `offset` is.
    Append,
    /// Puts the size in `offset`.
    Measure,
    /// Makes `offset` the size.
    Resize,
    Flush,
    Close,
    /// Closes a staged file, and puts it in the place of its target.
    Commit,
}

impl Action {
    /// What an error says could not be done.
    pub(super) fn verb(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write | Self::Append => "write to",
            Self::Measure => "measure",
            Self::Resize => "resize",
            Self::Flush => "flush",
            Self::Close => "close",
            Self::Commit => "save",
        }
    }
}

/// What a worker says after one step, which is one chunk at most.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    More,
    Done,
}

pub(super) struct Operation {
    pub(super) action: Action,
    pub(super) memory: Option<Memory>,
    /// The part of the memory that is yet to be filled or written.
    pub(super) left: Range<usize>,
    /// The bytes before it that have been.
    pub(super) moved: usize,
    /// Where in the file `left` begins.
    pub(super) offset: u64,
    /// Whether the file's cursor is to follow `offset`.
    pub(super) at_cursor: bool,
    /// Whether the change is incomplete if the file is closed as soon as it may be.
    pub(super) is_mid_write: bool,
    pub(super) has_begun: bool,
    pub(super) outcome: Result<()>,
}

impl Operation {
    pub(super) fn new(action: Action) -> Self {
        Self {
            action,
            memory: None,
            left: 0..0,
            moved: 0,
            offset: 0,
            at_cursor: false,
            is_mid_write: false,
            has_begun: false,
            outcome: Ok(()),
        }
    }

    pub(super) fn transfer(action: Action, memory: Memory, part: Range<usize>) -> Self {
        Self {
            memory: Some(memory),
            left: part,
            ..Self::new(action)
        }
    }

    /// The memory that the next step is to fill or write.
    pub(super) fn chunk(&mut self) -> &mut [u8] {
        let length = self.left.len().min(FILE_CHUNK);
        &mut self.rest()[..length]
    }

    pub(super) fn rest(&mut self) -> &mut [u8] {
        match &mut self.memory {
            Some(memory) => &mut memory.bytes[self.left.clone()],
            None => &mut [],
        }
    }

    /// Adds `bytes` to what is to be written, if they fit.
    pub(super) fn extend(&mut self, bytes: &[u8]) -> bool {
        let memory = self.memory.as_mut();
        let room = memory.and_then(|memory| memory.bytes[self.left.end..].get_mut(..bytes.len()));
        let Some(room) = room else { return false };
        room.copy_from_slice(bytes);
        self.left.end += bytes.len();
        true
    }

    /// Notes that `count` more bytes were moved.
    pub(super) fn advance(&mut self, count: usize) -> Progress {
        self.left.start += count;
        self.moved += count;
        self.offset += count as u64;
        if self.left.is_empty() {
            Progress::Done
        } else {
            Progress::More
        }
    }

    pub(super) fn is_write(&self) -> bool {
        matches!(self.action, Action::Write | Action::Append)
    }

    pub(super) fn is_query(&self) -> bool {
        matches!(self.action, Action::Read | Action::Measure)
    }

    /// Whether it may end early once nobody waits for it.
    pub(super) fn may_be_cut(&self) -> bool {
        self.role() != Some(Role::Kept)
    }

    /// The error of a change that the card did not take. Cutting one short is no failure.
    pub(super) fn failed_change(&self) -> Option<Error> {
        let is_failure = |error: &Error| !self.is_query() && *error != CUT_SHORT;
        self.outcome.err().filter(is_failure)
    }

    /// Frees a buffer that others could use.
    pub(super) fn free_stand_in(&mut self) {
        self.memory.take_if(|memory| memory.role == Role::StandIn);
    }

    pub(super) fn into_owned_memory(self) -> Option<Memory> {
        self.memory.filter(|memory| memory.role == Role::Owned)
    }

    fn role(&self) -> Option<Role> {
        self.memory.as_ref().map(|memory| memory.role)
    }
}
