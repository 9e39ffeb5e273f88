//! The text console behind `println!`.
//!
//! It keeps the last lines, and lays them out afresh for the screen that it is on. Only the cells
//! that differ are drawn, straight into the one framebuffer that is shown. So a line is visible
//! as soon as it is printed, even if the program then hangs.

use super::history::History;
use super::pen::Cell;
use super::pixels::Pixels;
use super::{display, font};
use crate::Result;
use crate::base::primitives::shared_static;
use crate::horizon::services::gsp::{Framebuffer, HEIGHT, Side};
use crate::print::Tone;
use crate::wait::lock::Lock;

const MARGIN: usize = 2;
const ROWS: usize = HEIGHT / font::HEIGHT;
const MOST_COLUMNS: usize = columns(Side::Top);

shared_static! {
    /// Taken before the display's lock.
    static CONSOLE: Lock<Console> = Lock::new(Console {
        pixels: None,
        side: Side::Top,
        history: History::EMPTY,
        drawn: [[Cell::BLANK; _]; _],
    });
}

struct Console {
    /// Large enough for either screen.
    pixels: Option<Pixels>,
    side: Side,
    history: History,
    drawn: [[Cell; MOST_COLUMNS]; ROWS],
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
    console.history.reset();
    console.drawn.as_flattened_mut().fill(Cell::BLANK);
    Ok(Framebuffer::of(console.pixels.insert(pixels).as_mut()))
}

pub(super) fn close() {
    CONSOLE.lock().pixels = None;
}

pub(crate) fn print(piece: &str, tone: Tone) {
    let mut console = CONSOLE.lock();
    console.history.add(piece, tone);
    if piece.ends_with('\n') {
        console.refresh();
    }
}

/// Shows the console from now on, and makes sure that what comes next is legible.
pub(crate) fn seize() {
    display::with(|display| display.seize());
    CONSOLE.lock().history.start_afresh();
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
    fn refresh(&mut self) {
        let find_side = |display: &mut display::Display, last| display.side_for_text(last);
        let Some(Some(side)) = display::with(|display| find_side(display, self.side)) else {
            return;
        };
        let Some(pixels) = self.pixels.as_mut().map(Pixels::as_mut) else {
            return;
        };
        self.side = side;
        let rows = || self.history.rows(columns(side));
        let mut visible = rows().skip(rows().count().saturating_sub(ROWS));
        for (number, drawn) in self.drawn.iter_mut().enumerate() {
            draw_row(pixels, number, drawn, visible.next().unwrap_or_default());
        }
        display::with(|display| {
            // If the screen has been taken meanwhile, its taker is about to move the console.
            if find_side(display, side) == Some(side) {
                display.show(side, Framebuffer::of(pixels));
            }
        });
    }
}

fn draw_row(pixels: &mut [u16], number: usize, drawn: &mut [Cell], cells: &[Cell]) {
    let (columns, _) = pixels.as_chunks_mut::<HEIGHT>();
    let (places, _) = columns[MARGIN..].as_chunks_mut::<{ font::WIDTH }>();
    let wanted = cells.iter().chain(core::iter::repeat(&Cell::BLANK));
    let bottom = HEIGHT - (number + 1) * font::HEIGHT;
    for ((place, old), new) in places.iter_mut().zip(drawn).zip(wanted) {
        if old != new {
            *old = *new;
            new.draw(place, bottom);
        }
    }
}
