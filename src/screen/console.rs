//! The text console behind `println!`.
//!
//! It keeps the last lines, and lays them out afresh for the screen that it is on. Only the cells
//! that differ are drawn, straight into the one framebuffer that is shown. So a line is visible
//! as soon as it is printed, even if the program then hangs.

use heapless::Vec;

use super::display;
use super::font::{self, Glyph};
use super::pixels::Pixels;
use crate::Result;
use crate::horizon::lock::Lock;
use crate::horizon::services::gsp::{Framebuffer, HEIGHT, Side};
use crate::primitives::shared_static;
use crate::rt::print::Tone;

const MARGIN: usize = 2;
const ROWS: usize = HEIGHT / font::HEIGHT;
const MOST_COLUMNS: usize = columns(Side::Top);
const TAB: usize = 4;

/// Ends a line in the history. The line's [`Tone`] is added to it. No glyph is as large.
const END: u8 = 0xF0;
/// The RGB565 colour of each [`Tone`].
const INKS: [u16; 3] = [0xDEFB, 0xFE89, 0xFB6D];

shared_static! {
    /// Taken before the display's lock.
    static CONSOLE: Lock<Console> = Lock::new(Console {
        pixels: None,
        side: Side::Top,
        history: Vec::new(),
        drawn: [Row::BLANK; _],
    });
}

struct Console {
    /// Large enough for either screen.
    pixels: Option<Pixels>,
    side: Side,
    /// The glyphs of whole lines, each with its [`END`].
    history: Vec<u8, 2048>,
    drawn: [Row; ROWS],
}

#[derive(Clone, Copy)]
struct Row {
    glyphs: [Glyph; MOST_COLUMNS],
    ink: u16,
}

impl Row {
    const BLANK: Self = Self {
        glyphs: [0; _],
        ink: 0,
    };
}

const fn columns(side: Side) -> usize {
    (side.width() - MARGIN) / font::WIDTH
}

/// Gives the framebuffer of an empty console.
pub(super) fn open() -> Result<Framebuffer> {
    let mut pixels = Pixels::new(Side::Top.pixels())?;
    pixels.clear();
    let mut console = CONSOLE.lock();
    console.side = Side::Top;
    console.history.clear();
    console.drawn.fill(Row::BLANK);
    Ok(Framebuffer::of(console.pixels.insert(pixels).as_mut()))
}

pub(super) fn close() {
    CONSOLE.lock().pixels = None;
}

pub(super) fn print(line: &str, tone: Tone) {
    let mut console = CONSOLE.lock();
    console.remember(line, tone);
    console.refresh();
}

/// A screen was taken. If the console was there, it moves.
pub(super) fn make_way() {
    let mut console = CONSOLE.lock();
    let last = console.side;
    if display::with(|display| display.side_for_text(last)) != Some(Some(last)) {
        console.refresh();
    }
}

impl Console {
    fn remember(&mut self, line: &str, tone: Tone) {
        let mut length = 0;
        for character in line.chars() {
            let (glyph, count) = match character {
                '\t' => (0, TAB - length % TAB),
                '\r' => continue,
                _ => (font::glyph(character), 1),
            };
            (0..count).for_each(|_| self.push(glyph));
            length += count;
        }
        self.push(END + tone as u8);
    }

    fn push(&mut self, byte: u8) {
        while self.history.push(byte).is_err() {
            let oldest = self.history.iter().position(|&byte| byte >= END);
            self.history.drain(..=oldest.unwrap_or(0));
        }
    }

    fn refresh(&mut self) {
        let find_side = |display: &mut display::Display, last| display.side_for_text(last);
        let Some(Some(side)) = display::with(|display| find_side(display, self.side)) else {
            return;
        };
        let Some(pixels) = self.pixels.as_mut().map(Pixels::as_mut) else {
            return;
        };
        self.side = side;
        let rows = || lay_out(&self.history, columns(side));
        let mut visible = rows().skip(rows().count().saturating_sub(ROWS));
        for (number, drawn) in self.drawn.iter_mut().enumerate() {
            let (glyphs, ink) = visible.next().unwrap_or_default();
            draw_row(pixels, number, drawn, glyphs, ink);
        }
        display::with(|display| {
            // If the screen has been taken meanwhile, its taker is about to move the console.
            if find_side(display, side) == Some(side) {
                display.show(side, Framebuffer::of(pixels));
            }
        });
    }
}

/// Each row's glyphs and ink. Lines break at a space where they can.
fn lay_out(history: &[u8], columns: usize) -> impl Iterator<Item = (&[Glyph], u16)> {
    let lines = history.split_inclusive(|&byte| byte >= END);
    lines
        .filter_map(<[u8]>::split_last)
        .flat_map(move |(&end, line)| {
            let ink = INKS[usize::from(end - END)];
            let mut left = Some(line);
            core::iter::from_fn(move || {
                let line = left.take()?;
                let Some(window) = line.get(..=columns) else {
                    return Some((line, ink));
                };
                let space = window.iter().rposition(|&glyph| glyph == 0);
                let (end, next) = match space.filter(|&at| at >= columns / 2) {
                    Some(at) => (at, at + 1),
                    None => (columns, columns),
                };
                left = Some(&line[next..]).filter(|rest| !rest.is_empty());
                Some((&line[..end], ink))
            })
        })
}

fn draw_row(pixels: &mut [u16], number: usize, drawn: &mut Row, glyphs: &[Glyph], ink: u16) {
    let (columns, _) = pixels.as_chunks_mut::<HEIGHT>();
    let (cells, _) = columns[MARGIN..].as_chunks_mut::<{ font::WIDTH }>();
    let wanted = glyphs.iter().copied().chain(core::iter::repeat(0));
    let bottom = HEIGHT - (number + 1) * font::HEIGHT;
    for ((cell, old), new) in cells.iter_mut().zip(&mut drawn.glyphs).zip(wanted) {
        if *old == new && (new == 0 || drawn.ink == ink) {
            continue;
        }
        *old = new;
        for (column, bits) in cell.iter_mut().zip(font::columns(new)) {
            for (height, pixel) in column[bottom..][..font::HEIGHT].iter_mut().enumerate() {
                *pixel = if bits >> height & 1 == 0 { 0 } else { ink };
            }
        }
    }
    drawn.ink = ink;
}
