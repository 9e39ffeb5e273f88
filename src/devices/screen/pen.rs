//! The colours and lines of text, as ANSI's "select graphic rendition" sets them.
//!
//! The palette is that of libctru's console.

use anstyle_parse::Params;

use super::font::{self, Colours, Glyph, Place};
use crate::print::Tone;

/// The RGB565 colour of each [`Tone`].
const INKS: [u16; 3] = [0xDEFB, 0xFE89, 0xFB6D];
const WHITE: u16 = 7;

/// One character's place on the screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub(super) glyph: Glyph,
    /// The rows that a line runs through, from the bottom.
    lines: u8,
    ink: u16,
    paper: u16,
}

impl Cell {
    pub(super) const BLANK: Self = Self::of(0);

    pub(super) const fn of(glyph: Glyph) -> Self {
        Self {
            glyph,
            lines: 0,
            ink: 0,
            paper: 0,
        }
    }

    /// Draws it into columns of the screen, upwards from the pixel at `bottom`.
    pub(super) fn draw(self, place: &mut Place, bottom: usize) {
        let colours = Colours::new(self.ink, self.paper);
        colours.draw(font::bitmap(self.glyph), self.lines.into(), place, bottom);
    }
}

#[derive(Clone, Copy, Default)]
enum Colour {
    #[default]
    Usual,
    /// One of the eight, whose shade depends on the [`Intensity`].
    Basic(u16),
    Rgb565(u16),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Intensity {
    #[default]
    Normal,
    Bright,
    Faint,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pen {
    ink: Colour,
    paper: Colour,
    intensity: Intensity,
    is_reversed: bool,
    is_underlined: bool,
    is_crossed_out: bool,
}

impl Pen {
    pub(super) fn cell(&self, glyph: Glyph, tone: Tone) -> Cell {
        let mut ink = match self.ink {
            Colour::Usual if tone == Tone::Plain && self.intensity != Intensity::Normal => {
                basic(WHITE, self.intensity)
            }
            Colour::Usual => INKS[tone as usize],
            Colour::Basic(number) => basic(number, self.intensity),
            Colour::Rgb565(colour) => colour,
        };
        let mut paper = match self.paper {
            Colour::Usual => 0,
            Colour::Basic(number) => basic(number, Intensity::Normal),
            Colour::Rgb565(colour) => colour,
        };
        if self.is_reversed {
            (ink, paper) = (paper, ink);
        }
        let lines = u8::from(self.is_underlined) | u8::from(self.is_crossed_out) << 5;
        // Equal to a blank, a space need not be drawn.
        let ink = if glyph == 0 && lines == 0 { 0 } else { ink };
        Cell {
            glyph,
            lines,
            ink,
            paper,
        }
    }

    /// Obeys the parameters of one sequence. Italics, blinking and the like change nothing.
    pub(super) fn select(&mut self, parameters: &Params) {
        let mut parameters = parameters.iter();
        while let Some(&[code, ref parts @ ..]) = parameters.next() {
            match code {
                0 => *self = Self::default(),
                1 => self.intensity = Intensity::Bright,
                2 => self.intensity = Intensity::Faint,
                21 | 22 => self.intensity = Intensity::Normal,
                4 | 24 => self.is_underlined = code == 4 && parts != [0],
                7 | 27 => self.is_reversed = code == 7,
                9 | 29 => self.is_crossed_out = code == 9,
                30..=37 => self.ink = Colour::Basic(code - 30),
                40..=47 => self.paper = Colour::Basic(code - 40),
                90..=97 => self.ink = numbered(code - 90 + 8),
                100..=107 => self.paper = numbered(code - 100 + 8),
                39 => self.ink = Colour::Usual,
                49 => self.paper = Colour::Usual,
                // The last is an underline's colour, whose numbers must not be taken for codes.
                38 | 48 | 58 => match (code, extended(parts, &mut parameters)) {
                    (38, Some(colour)) => self.ink = colour,
                    (48, Some(colour)) => self.paper = colour,
                    _ => {}
                },
                _ => {}
            }
        }
    }
}

/// A colour whose numbers are `parts`, after colons, or else the next parameters.
fn extended<'a>(parts: &[u16], later: &mut impl Iterator<Item = &'a [u16]>) -> Option<Colour> {
    let mut next = || later.next()?.first().copied();
    Some(match *parts {
        [5, number] => numbered(number),
        [2, .., red, green, blue] => Colour::Rgb565(rgb565([red, green, blue])),
        [] => match next()? {
            5 => numbered(next()?),
            2 => Colour::Rgb565(rgb565([next()?, next()?, next()?])),
            _ => return None,
        },
        _ => return None,
    })
}

/// One of xterm's 256: eight basic and eight bright ones, a cube of 6 × 6 × 6, and greys.
fn numbered(number: u16) -> Colour {
    let level = |step: u16| if step == 0 { 0 } else { 55 + 40 * step };
    Colour::Rgb565(match number {
        0..8 => return Colour::Basic(number),
        8..16 => basic(number - 8, Intensity::Bright),
        16..232 => {
            let index = number - 16;
            rgb565([index / 36, index / 6 % 6, index % 6].map(level))
        }
        _ => rgb565([8 + 10 * (number.min(255) - 232); 3]),
    })
}

/// The bits of `number` are red, green and blue.
fn basic(number: u16, intensity: Intensity) -> u16 {
    let level = match (intensity, number) {
        (Intensity::Bright, 0) => return rgb565([128; 3]),
        (Intensity::Bright, _) => 255,
        (Intensity::Normal, WHITE) => 192,
        (Intensity::Normal, _) => 128,
        (Intensity::Faint, WHITE) => 96,
        (Intensity::Faint, _) => 64,
    };
    rgb565([0, 1, 2].map(|bit| level * (number >> bit & 1)))
}

fn rgb565(levels: [u16; 3]) -> u16 {
    let [red, green, blue] = levels.map(|level| level.min(255));
    (red >> 3) << 11 | (green >> 2) << 5 | blue >> 3
}
