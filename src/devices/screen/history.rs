//! The last lines that were printed, with their escape sequences obeyed or left out.

use anstyle_parse::{Params, Parser, Perform};
use heapless::{Deque, Vec};

use super::font::{self, Glyph};
use super::pen::{Cell, Pen};
use crate::print::Tone;

/// More than a screen shows, even after `FORGOTTEN_AT_ONCE` have gone.
const CELLS: usize = 2048;
const FORGOTTEN_AT_ONCE: usize = 256;
const TAB: usize = 4;

/// Ends a line. No glyph is as large.
pub(super) const END: Glyph = Glyph::MAX;
/// The control character that breaks off an escape sequence.
const CANCEL: u8 = 0x18;

pub(super) struct History {
    cells: Vec<Cell, CELLS>,
    /// Made by `reset`, since it has no constant. A `None` would not be zero bits, and so would
    /// put the whole console into the program's file.
    reader: Vec<Reader, 1>,
}

#[derive(Default)]
struct Reader {
    parser: Parser,
    /// That of plain text lasts from line to line.
    plain_pen: Pen,
    /// That of warnings and errors does not, so that they are always legible.
    report_pen: Pen,
    column: usize,
}

/// Takes what the parser finds in one piece of text.
struct Writer<'a> {
    cells: &'a mut Vec<Cell, CELLS>,
    pen: &'a mut Pen,
    column: &'a mut usize,
    tone: Tone,
}

impl History {
    pub(super) const EMPTY: Self = Self {
        cells: Vec::new(),
        reader: Vec::new(),
    };

    /// Forgets all, and must come before `add`. It needs more stack than a print may take.
    #[inline(never)]
    pub(super) fn reset(&mut self) {
        self.cells.clear();
        self.reader.clear();
        self.reader.extend([Reader::default()]);
    }

    /// `piece` is a line or a part of one.
    pub(super) fn add(&mut self, piece: &str, tone: Tone) {
        let Some(reader) = self.reader.first_mut() else {
            return;
        };
        let mut writer = Writer {
            cells: &mut self.cells,
            pen: match tone {
                Tone::Plain | Tone::OffScreen => &mut reader.plain_pen,
                Tone::Warning | Tone::Error => &mut reader.report_pen,
            },
            column: &mut reader.column,
            tone,
        };
        for byte in piece.bytes() {
            // A sequence that is never finished must not swallow later lines.
            let byte = if byte == b'\n' { CANCEL } else { byte };
            reader.parser.advance(&mut writer, byte);
        }
        if piece.ends_with('\n') {
            writer.push(Cell::of(END));
            (reader.column, reader.report_pen) = (0, Pen::default());
        }
    }

    /// Ends a line that was left open, and has plain text look as it did at first.
    pub(super) fn start_afresh(&mut self) {
        if self.cells.last().is_some_and(|cell| cell.glyph != END) {
            self.add("\n", Tone::Plain);
        }
        self.add("\x1B[m", Tone::Plain);
    }

    /// The last `ROWS` rows of a screen that is so wide, or all if there are fewer.
    pub(super) fn last_rows<const ROWS: usize>(&self, columns: usize) -> Deque<&[Cell], ROWS> {
        let mut last = Deque::new();
        let lines = self.cells.split_inclusive(|cell| cell.glyph == END);
        for line in lines.rev() {
            let mut rows = Deque::<_, ROWS>::new();
            for row in wrap(line, columns) {
                if rows.is_full() {
                    rows.pop_front();
                }
                let _ = rows.push_back(row);
            }
            while let Some(row) = rows.pop_back() {
                if last.push_front(row).is_err() {
                    return last;
                }
            }
        }
        last
    }
}

/// Breaks a line into rows, at a space where it can.
fn wrap(line: &[Cell], columns: usize) -> impl Iterator<Item = &[Cell]> {
    let mut left = Some(line.strip_suffix(&[Cell::of(END)]).unwrap_or(line));
    core::iter::from_fn(move || {
        let line = left.take()?;
        let Some(window) = line.get(..=columns) else {
            return Some(line);
        };
        let space = window.iter().rposition(|cell| cell.glyph == 0);
        let (end, next) = match space.filter(|&at| at >= columns / 2) {
            Some(at) => (at, at + 1),
            None => (columns, columns),
        };
        left = Some(&line[next..]).filter(|rest| !rest.is_empty());
        Some(&line[..end])
    })
}

impl Writer<'_> {
    fn push(&mut self, cell: Cell) {
        while self.cells.push(cell).is_err() {
            let oldest = &self.cells[..FORGOTTEN_AT_ONCE];
            let end = oldest.iter().rposition(|cell| cell.glyph == END);
            self.cells.drain(..=end.unwrap_or(FORGOTTEN_AT_ONCE - 1));
        }
    }
}

impl Perform for Writer<'_> {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.push(self.pen.cell(font::glyph(character), self.tone));
            *self.column = self.column.wrapping_add(1);
        }
    }

    fn execute(&mut self, control: u8) {
        if control == b'\t' {
            (*self.column % TAB..TAB).for_each(|_| self.print(' '));
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, marks: &[u8], is_cut: bool, action: u8) {
        match (action, marks, is_cut) {
            (b'm', [], false) => self.pen.select(parameters),
            (b'J', [], false) if parameters.iter().next() == Some(&[2]) => {
                self.cells.clear();
                *self.column = 0;
            }
            _ => {}
        }
    }
}
