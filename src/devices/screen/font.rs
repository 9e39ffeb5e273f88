//! The text console's font: Latin-1, in cells of 6 × 10 pixels.
//!
//! It is X11's "misc-fixed" 6x10, which is in the public domain, as the `embedded-graphics` crate
//! stores it: 16 glyphs to a row, one bit to a pixel.

pub(super) const WIDTH: usize = 6;
pub(super) const HEIGHT: usize = 10;

/// The characters from 0x20 to 0x7F, then those from 0xA0 to 0xFF.
const COUNT: usize = 192;

/// A place in the font. That of a space is 0.
pub(super) type Glyph = u8;

/// Each glyph's columns, with the bottom pixel in bit 0, which is the framebuffer's order.
static COLUMNS: [[u16; WIDTH]; COUNT] = {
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

pub(super) fn columns(glyph: Glyph) -> &'static [u16; WIDTH] {
    &COLUMNS[usize::from(glyph)]
}
