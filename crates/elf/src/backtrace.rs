//! Reads the backtrace that a program prints, and words it. `docs/reference/cli.md` gives the format.

use std::collections::BTreeMap;
use std::env;

use crate::{Elf, Frame, Origin, Registers};

const MARK: &str = "backtrace#";

/// A backtrace as the program printed it. Addresses in the code count from its start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backtrace {
    /// The [`Elf::build_id`] of the program.
    pub build_id: u32,
    is_panic: bool,
    pc: u32,
    lr: u32,
    /// By their distance from the stack pointer.
    return_addresses: BTreeMap<u32, u32>,
}

/// Picks backtraces out of a program's output.
#[derive(Default)]
pub struct BacktraceReader(Option<Backtrace>);

/// What a line of output was.
#[derive(Debug, PartialEq, Eq)]
pub enum Reading {
    /// No part of a backtrace.
    Text,
    /// Part of one that goes on.
    Part,
    /// The end of this one.
    Whole(Backtrace),
}

fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok()
}

impl BacktraceReader {
    /// Takes the next line, which an emulator's log may have put text in front of.
    pub fn read(&mut self, line: &str) -> Reading {
        self.read_part(line).unwrap_or(Reading::Text)
    }

    fn read_part(&mut self, line: &str) -> Option<Reading> {
        let mut words = line.split_once(MARK)?.1.split_whitespace().peekable();
        let build_id = hexadecimal(words.next()?)?;
        if let Some(cause) = words.next_if(|&word| matches!(word, "panic" | "fault")) {
            self.0 = Some(Backtrace {
                build_id,
                is_panic: cause == "panic",
                ..Backtrace::default()
            });
        }
        let backtrace = self.0.as_mut()?;
        for word in words {
            if word == "end" {
                return self.0.take().map(Reading::Whole);
            }
            let (name, value) = word.split_once('=')?;
            let value = hexadecimal(value)?;
            match name {
                "pc" => backtrace.pc = value,
                "lr" => backtrace.lr = value,
                place => {
                    _ = backtrace
                        .return_addresses
                        .insert(hexadecimal(place)?, value)
                }
            }
        }
        Some(Reading::Part)
    }

    /// A backtrace whose end never came.
    pub fn finish(self) -> Option<Backtrace> {
        self.0
    }
}

impl Backtrace {
    /// One line for each call, under a heading.
    pub fn describe(&self, elf: &Elf) -> String {
        let in_file = |offset: u32| elf.entry().wrapping_add(offset);
        let (pc, lr) = (in_file(self.pc), in_file(self.lr));
        let word_at = |place| self.return_addresses.get(&place).copied().map(in_file);
        let callers = elf.callers(Registers { pc, lr, sp: 0 }, word_at);
        let addresses = [pc].into_iter().chain(callers);
        let mut frames: Vec<Frame> = addresses.flat_map(|at| elf.frames(at)).collect();
        if self.is_panic {
            let is_panicking = |frame: &Frame| frame.function.starts_with("core::panicking::");
            let raised = frames.iter().rposition(is_panicking);
            frames.drain(..raised.map_or(0, |index| index + 1));
        }
        let mut lines = vec!["backtrace:".to_owned()];
        lines.extend(Frame::list(&frames).iter().map(|line| format!("  {line}")));
        lines.join("\n")
    }
}

impl Frame {
    /// One line for each of the frames that matter, of which the innermost comes first.
    ///
    /// Those are the program's own, and the first that is not `core`'s. `RUST_BACKTRACE=full`
    /// keeps all, and so does a stack that has none of the program's.
    pub fn list(frames: &[Self]) -> Vec<String> {
        let is_own = |frame: &Self| frame.origin == Origin::Program;
        let is_full = env::var_os("RUST_BACKTRACE").is_some_and(|value| value == "full");
        let keeps_all = is_full || !frames.iter().any(is_own);
        let first = frames
            .iter()
            .position(|frame| frame.origin != Origin::Language);
        let numbered = frames.iter().enumerate();
        let kept = numbered.filter(|&(at, frame)| keeps_all || is_own(frame) || Some(at) == first);
        let kept: Vec<&Self> = kept.map(|(_, frame)| frame).collect();

        let repeats = kept.chunk_by(|inner, outer| inner == outer);
        let lines = repeats.map(|repeat| match repeat.len() {
            1 => format!("in {}", repeat[0]),
            times => format!("in {} ({times} times)", repeat[0]),
        });
        lines.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backtrace_is_read_across_lines_behind_a_logs_prefixes() {
        let mut reader = BacktraceReader::default();
        let first = "[1.5] Debug: backtrace#1f panic pc=10 lr=fff00000 4=2c\r";
        assert_eq!(reader.read(first), Reading::Part);
        assert_eq!(reader.read("another thread prints"), Reading::Text);
        let expected = Backtrace {
            build_id: 0x1F,
            is_panic: true,
            pc: 0x10,
            lr: 0xFFF0_0000,
            return_addresses: [(4, 0x2C), (0xA0, 0x38)].into(),
        };
        let last = "[1.6] Debug: backtrace#1f a0=38 end";
        assert_eq!(reader.read(last), Reading::Whole(expected));
        assert_eq!(reader.finish(), None);
    }

    #[test]
    fn text_that_only_looks_like_one_stays_text() {
        for line in ["backtrace#", "backtrace#x panic", "backtrace#1 4=8 end"] {
            assert_eq!(BacktraceReader::default().read(line), Reading::Text);
        }
    }
}
