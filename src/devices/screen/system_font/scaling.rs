//! Scaling a glyph. Each pixel gets the mean of the area that it covers, so thin strokes are kept.

use core::ops::Range;

use super::format::{Picture, TALLEST_CELL};

/// The whole of a pixel, as a weight.
const WHOLE: u32 = 256;

/// Ratios between the font's pixels and the screen's, with 16 bits of fraction.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    to_screen: u32,
    to_font: u32,
}

impl Scale {
    /// Neither height may be 0.
    pub(super) fn new(font_height: u8, screen_height: u8) -> Self {
        let (font, screen) = (u32::from(font_height), u32::from(screen_height));
        Self {
            to_screen: (screen << 16) / font,
            to_font: (font << 16) / screen,
        }
    }

    /// The screen's pixel that is nearest to one of the font's.
    pub(super) fn nearest(self, position: i32) -> i64 {
        (i64::from(position) * i64::from(self.to_screen) + 0x8000) >> 16
    }

    /// The screen's pixels that a length of the font's takes.
    pub(super) fn covering(self, length: u32) -> u32 {
        let pixels = (u64::from(length) * u64::from(self.to_screen) + 0xFFFF) >> 16;
        pixels.try_into().unwrap_or(u32::MAX)
    }

    /// The font's pixels below `limit` that lie under one of the screen's, and the weight of each.
    /// The weights add up to `WHOLE` at most.
    #[inline]
    fn sources(self, pixel: u32, limit: usize) -> impl Iterator<Item = (usize, u32)> {
        let start = pixel * self.to_font;
        let end = start + self.to_font;
        let weight_up_to = move |edge: u32| {
            let part = u64::from(edge.min(end) - start) * u64::from(self.to_screen);
            ((part + (1 << 23)) >> 24) as u32
        };
        let mut given = 0;
        (start >> 16..end.div_ceil(1 << 16).min(limit as u32)).map(move |source| {
            let weight = weight_up_to((source + 1) << 16) - given;
            given += weight;
            (source as usize, weight)
        })
    }

    /// Gives `plot` the x, y and coverage, from 1 to 255, of each inked pixel in those ranges.
    pub(super) fn draw(
        self,
        picture: &Picture<'_>,
        across: Range<u32>,
        down: Range<u32>,
        mut plot: impl FnMut(u32, u32, u8),
    ) {
        let across = across.start..across.end.min(self.covering(picture.width as u32));
        let down = down.start..down.end.min(self.covering(picture.height as u32));
        if across.is_empty() || down.is_empty() {
            return;
        }
        let rows = &mut [0; TALLEST_CELL][..picture.height];
        for (y, row) in rows.iter_mut().enumerate() {
            *row = picture.row_number(y);
        }
        for x in across {
            let sums = &mut [0; TALLEST_CELL][..picture.height];
            for (source, weight) in self.sources(x, picture.width) {
                let column = picture.column_number(source);
                for (sum, row) in sums.iter_mut().zip(&*rows) {
                    *sum += weight * u32::from(picture.alpha(column + row));
                }
            }
            for y in down.clone() {
                let parts = self.sources(y, sums.len());
                let sum: u32 = parts.map(|(source, weight)| weight * sums[source]).sum();
                if let coverage @ 1.. = (sum / (WHOLE * WHOLE)) as u8 {
                    plot(x, y, coverage);
                }
            }
        }
    }
}
