//! The debug output, which goes to stdout and is kept for tests to read.

use std::io::{self, Write};

use super::Kernel;
use super::calls::{CallResult, Outcome};
use crate::driver::{Buffer, Machine};

/// At least this much of the latest output is kept, and at most twice as much.
const KEPT_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Output {
    untaken: String,
}

impl Output {
    fn print(&mut self, line: &[u8]) {
        // The program cannot tell whether anyone listens, so a closed stdout is not its failure.
        let _ = io::stdout().write_all(line);
        self.untaken.push_str(&String::from_utf8_lossy(line));
        if self.untaken.len() > 2 * KEPT_BYTES {
            self.take(self.untaken.len() - KEPT_BYTES);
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

impl<M: Machine> Kernel<M> {
    pub(super) fn output_debug_string(&mut self, text: Buffer) -> CallResult {
        self.note_progress();
        let mut line = self.read_bytes(text)?;
        line.push(b'\n');
        self.output.print(&line);
        Ok(Outcome::success(&[]))
    }
}
