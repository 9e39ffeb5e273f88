//! The cells that the text console has drawn, so that it draws only what changes.

use heapless::{Deque, Vec};

use super::font;
use super::history::END;
use super::pen::Cell;
use crate::horizon::services::gsp::{HEIGHT, Side};

/// The pixels to the left of the text.
const MARGIN: usize = 2;
const ROWS: usize = HEIGHT / font::HEIGHT;
const MOST_COLUMNS: usize = columns(Side::Top);

/// Stands for pixels that are left over, and equals no cell that is to be shown.
const STALE: Cell = Cell::of(END);

pub(super) const fn columns(side: Side) -> usize {
    (side.width() - MARGIN) / font::WIDTH
}

/// Each row is blank beyond its last cell.
pub(super) struct Grid([Vec<Cell, MOST_COLUMNS>; ROWS]);

impl Grid {
    pub(super) const BLANK: Self = Self([const { Vec::new() }; _]);

    /// For a framebuffer that has been cleared.
    pub(super) fn forget(&mut self) {
        self.0.iter_mut().for_each(|row| row.clear());
    }

    /// Makes `pixels` show `rows`.
    pub(super) fn update(&mut self, pixels: &mut [u16], rows: &Deque<&[Cell], ROWS>) {
        let (columns, _) = pixels.as_chunks_mut::<HEIGHT>();
        let (places, _) = columns[MARGIN..].as_chunks_mut::<{ font::WIDTH }>();
        // A wrong guess costs only time, since every cell is compared afterwards.
        let is_first = |drawn: &Vec<_, _>| rows.front() == Some(&drawn.as_slice());
        if let Some(distance @ 1..) = self.0.iter().position(is_first) {
            self.scroll(places, distance);
        }
        let mut rows = rows.iter().copied();
        for (number, drawn) in self.0.iter_mut().enumerate() {
            draw_row(places, number, drawn, rows.next().unwrap_or_default());
        }
    }

    /// Moves the picture up by `distance` rows, in one copy. The top of each column of pixels
    /// becomes the bottom of the next, so the last rows are left stale.
    fn scroll(&mut self, places: &mut [font::Place], distance: usize) {
        let width = self.0.iter().map(|row| row.len()).max().unwrap_or(0);
        let pixels = places[..width].as_flattened_mut().as_flattened_mut();
        let shift = distance * font::HEIGHT;
        if let Some(kept) = pixels.len().checked_sub(shift) {
            pixels.copy_within(..kept, shift);
        }
        for number in 0..ROWS {
            let (above, below) = self.0.split_at_mut(number + 1);
            let row = &mut above[number];
            row.clear();
            let _ = match below.get(distance - 1) {
                Some(source) => row.extend_from_slice(source),
                None => row.resize(width, STALE),
            };
        }
    }
}

fn draw_row(
    places: &mut [font::Place],
    number: usize,
    drawn: &mut Vec<Cell, MOST_COLUMNS>,
    wanted: &[Cell],
) {
    let bottom = HEIGHT - (number + 1) * font::HEIGHT;
    let _ = drawn.resize(drawn.len().max(wanted.len()), Cell::BLANK);
    let cells = wanted.iter().chain(core::iter::repeat(&Cell::BLANK));
    for ((place, old), new) in places.iter_mut().zip(drawn.iter_mut()).zip(cells) {
        if old != new {
            *old = *new;
            new.draw(place, bottom);
        }
    }
    drawn.truncate(wanted.len());
}
