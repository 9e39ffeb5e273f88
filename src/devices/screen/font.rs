//! The text console's font: Latin-1, in cells of 6 × 10 pixels.
//!
//! It is X11's "misc-fixed" 6x10, which is in the public domain, as the `embedded-graphics` crate
//! stores it: 16 glyphs to a row, one bit to a pixel.

use crate::horizon::services::gsp;

pub(super) const WIDTH: usize = 6;
pub(super) const HEIGHT: usize = 10;

/// The characters from 0x20 to 0x7F, then those from 0xA0 to 0xFF.
const COUNT: usize = 192;

/// A place in the font. That of a space is 0.
pub(super) type Glyph = u8;

/// A glyph's columns, with the bottom pixel in bit 0, which is the framebuffer's order.
pub(super) type Bitmap = [u16; WIDTH];

/// The columns of the screen that one glyph covers.
pub(super) type Place = [[u16; gsp::HEIGHT]; WIDTH];

static BITMAPS: [Bitmap; COUNT] = {
    const SHEET: &[u8; COUNT * WIDTH * HEIGHT / 8] = include_bytes!("font_6x10.raw");
    let mut glyphs = [[0; WIDTH]; COUNT];
    let mut bit = 0;
    while bit < 8 * SHEET.len() {
        let (x, y) = (bit % (16 * WIDTH), bit / (16 * WIDTH));
        let is_set = (SHEET[bit / 8] >> (7 - bit % 8) & 1) as u16;
        glyphs[y / HEIGHT * 16 + x / WIDTH][x % WIDTH] |= is_set << (HEIGHT - 1 - y % HEIGHT);
        bit += 1;
    }
    glyphs
};

/// A character that the font lacks becomes a question mark.
pub(super) fn glyph(character: char) -> Glyph {
    match character {
        ' '..='~' => character as u8 - 0x20,
        '\u{A0}'..='\u{FF}' => character as u8 - 0x40,
        _ => b'?' - 0x20,
    }
}

pub(super) fn bitmap(glyph: Glyph) -> &'static Bitmap {
    &BITMAPS[usize::from(glyph)]
}

/// Ink and paper, as the two pixels that each pair of bits stands for.
pub(super) struct Colours([[u16; 2]; 4]);

impl Colours {
    #[inline]
    pub(super) fn new(ink: u16, paper: u16) -> Self {
        Self([[paper, paper], [ink, paper], [paper, ink], [ink, ink]])
    }

    /// Draws a whole cell, upwards from the pixel at `bottom`. `lines` are inked in every column.
    #[inline(always)]
    pub(super) fn draw(&self, bitmap: &Bitmap, lines: u16, place: &mut Place, bottom: usize) {
        for (column, bits) in place.iter_mut().zip(bitmap) {
            let bits = usize::from(bits | lines);
            let (pairs, _) = column[bottom..bottom + HEIGHT].as_chunks_mut();
            for (index, pair) in pairs.iter_mut().enumerate() {
                *pair = self.0[bits >> (2 * index) & 3];
            }
        }
    }
}

/// Draws only the inked pixels, upwards from the one at `bottom`.
#[inline]
pub(super) fn draw_ink(bitmap: &Bitmap, ink: u16, place: &mut Place, bottom: usize) {
    for (column, bits) in place.iter_mut().zip(bitmap) {
        for (height, pixel) in column[bottom..bottom + HEIGHT].iter_mut().enumerate() {
            if bits >> height & 1 != 0 {
                *pixel = ink;
            }
        }
    }
}
