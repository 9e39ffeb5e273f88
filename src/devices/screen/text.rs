//! Drawing text in the console's font.

use embedded_graphics_core::pixelcolor::Rgb565;
use embedded_graphics_core::prelude::*;

use super::Screen;
use super::drawing::set_pixel;
use super::font::{self, Bitmap, Colours};
use crate::horizon::services::gsp::HEIGHT;

impl Screen {
    /// Draws `text` in `ink`, from its top left `corner`, on `paper` or else over what is there.
    ///
    /// The font is that of the text console, with 6 × 10 pixels for each character. It has Latin-1,
    /// and shows `?` for anything else. A line ends at `\n` or `\r\n`. What lies outside the screen
    /// is cut off.
    pub fn draw_text(&mut self, text: &str, corner: Point, ink: Rgb565, paper: Option<Rgb565>) {
        let (ink, paper) = (ink.into_storage(), paper.map(IntoStorage::into_storage));
        let (columns, mut corner) = (self.columns(), corner);
        for line in text.lines() {
            draw_line(columns, line, corner, ink, paper);
            corner.y = corner.y.saturating_add(font::HEIGHT as i32);
        }
    }
}

fn draw_line(
    columns: &mut [[u16; HEIGHT]],
    line: &str,
    corner: Point,
    ink: u16,
    paper: Option<u16>,
) {
    let colours = paper.map(|paper| Colours::new(ink, paper));
    // A negative coordinate becomes one that is far too large.
    let bottom = (HEIGHT - font::HEIGHT).checked_sub(corner.y as usize);
    for (x, character) in (corner.x..columns.len() as i32)
        .step_by(font::WIDTH)
        .zip(line.chars())
    {
        let bitmap = font::bitmap(font::glyph(character));
        let place = columns
            .get_mut(x as usize..)
            .and_then(<[_]>::first_chunk_mut);
        match (place.zip(bottom), &colours) {
            (Some((place, bottom)), Some(colours)) => colours.draw(bitmap, 0, place, bottom),
            (Some((place, bottom)), None) => font::draw_ink(bitmap, ink, place, bottom),
            (None, _) => draw_clipped(columns, bitmap, Point::new(x, corner.y), ink, paper),
        }
    }
}

/// For a character that is not wholly on the screen.
#[cold]
fn draw_clipped(
    columns: &mut [[u16; HEIGHT]],
    bitmap: &Bitmap,
    corner: Point,
    ink: u16,
    paper: Option<u16>,
) {
    let is_near = corner.x > -(font::WIDTH as i32)
        && (-(font::HEIGHT as i32)..HEIGHT as i32).contains(&corner.y);
    if !is_near {
        return;
    }
    for (x, bits) in (0..).zip(bitmap) {
        for (y, bit) in (0..).zip((0..font::HEIGHT).rev()) {
            let is_inked = bits >> bit & 1 != 0;
            if let Some(colour) = is_inked.then_some(ink).or(paper) {
                set_pixel(columns, corner + Point::new(x, y), colour);
            }
        }
    }
}
