//! The debug output, which goes to stdout and is kept for tests to read.

use std::collections::BTreeMap;
use std::{io, mem};

use super::calls::{CallResult, Outcome};
use super::{Kernel, World};
use crate::machine::{Buffer, Machine, ThreadId};
use crate::stop::write_to;

/// At least this much of the latest output is kept, and at most twice as much.
const KEPT_BYTES: usize = 4 << 20;
/// In r2, it says that the line goes on in a later call with the same r3. Horizon ignores both.
const GOES_ON_TAG: u32 = 0x4C56_474F;

#[derive(Default)]
pub(crate) struct Output {
    untaken: String,
    /// The lines that go on, by their thread and r3.
    unfinished: BTreeMap<(ThreadId, u32), Vec<u8>>,
}

impl Output {
    fn print(&mut self, mut line: Vec<u8>) {
        line.push(b'\n');
        write_to(io::stdout(), &line);
        self.untaken.push_str(&String::from_utf8_lossy(&line));
        if self.untaken.len() > 2 * KEPT_BYTES {
            self.take(self.untaken.len() - KEPT_BYTES);
        }
    }

    pub fn print_unfinished(&mut self) {
        for line in mem::take(&mut self.unfinished).into_values() {
            self.print(line);
        }
    }

    /// Removes the oldest characters, as many as fit in `most` bytes.
    pub fn take(&mut self, most: usize) -> String {
        let end = self.untaken.floor_char_boundary(most);
        self.untaken.drain(..end).collect()
    }

    pub fn count(&self, text: &str) -> usize {
        self.untaken.matches(text).count()
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn output_debug_string(
        &mut self,
        caller: ThreadId,
        text: Buffer,
        tag: u32,
        id: u32,
    ) -> CallResult {
        self.note_progress();
        let piece = self.read_bytes(text)?;
        let unfinished = &mut self.output.unfinished;
        let mut line = unfinished.remove(&(caller, id)).unwrap_or_default();
        line.extend(piece);
        if tag == GOES_ON_TAG {
            unfinished.insert((caller, id), line);
        } else if let Some(line) = self.machine.decode_line(line) {
            self.output.print(line);
        }
        Ok(Outcome::success(&[]))
    }
}
