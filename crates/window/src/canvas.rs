//! Drawing text and panels over the screens.

use std::ops::Range;

use leveret_sim::driver::glyph;
use leveret_sim::front_end::{Colour, WIDTH};

pub const LINE_HEIGHT: usize = 13;

/// Both screens, by row from the top left.
pub struct Canvas(pub Vec<Colour>);

impl Canvas {
    pub fn fill(&mut self, columns: Range<usize>, rows: Range<usize>, colour: Colour) {
        let stripe = vec![colour; columns.len()];
        for row in rows {
            self.0[row * WIDTH..][columns.clone()].copy_from_slice(&stripe);
        }
    }

    /// Draws one line from its top left corner, and cuts off what does not fit.
    pub fn write(&mut self, text: &str, [mut left, top]: [usize; 2], colour: Colour) {
        for (width, rows) in text.chars().filter_map(glyph_or_stand_in) {
            if left + width > WIDTH {
                return;
            }
            for (line, bits) in self.0.chunks_mut(WIDTH).skip(top).zip(rows) {
                for column in (0..width).filter(|column| bits << column >> 15 == 1) {
                    line[left + column] = colour;
                }
            }
            left += width;
        }
    }
}

fn glyph_or_stand_in(character: char) -> Option<(usize, impl Iterator<Item = u16>)> {
    glyph(character).or_else(|| glyph(char::REPLACEMENT_CHARACTER))
}

/// Cuts `text` into lines of at most `room` pixels.
pub fn wrap(text: &str, room: usize) -> Vec<&str> {
    let (mut lines, mut start, mut used) = (Vec::new(), 0, 0);
    for (place, character) in text.char_indices() {
        let width = glyph_or_stand_in(character).map_or(0, |(width, _)| width);
        if used + width > room {
            lines.push(&text[start..place]);
            (start, used) = (place, 0);
        }
        used += width;
    }
    lines.push(&text[start..]);
    lines
}
