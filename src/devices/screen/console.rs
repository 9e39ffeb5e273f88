//! The text console behind `println!`.
//!
//! It keeps the last lines, and lays them out afresh for the screen that it is on. They are drawn
//! straight into the one framebuffer that is shown. So a line is visible as soon as it is printed,
//! even if the program then hangs.

use super::display;
use super::grid::{self, Grid};
use super::history::History;
use super::pixels::Pixels;
use crate::Result;
use crate::base::primitives::shared_static;
use crate::horizon::services::gsp::{Framebuffer, Side};
use crate::print::Tone;
use crate::wait::lock::Lock;

shared_static! {
    /// Taken before the display's lock.
    static CONSOLE: Lock<Console> = Lock::new(Console {
        pixels: None,
        side: Side::Top,
        history: History::EMPTY,
        drawn: Grid::BLANK,
    });
}

struct Console {
    /// Large enough for either screen.
    pixels: Option<Pixels>,
    side: Side,
    history: History,
    drawn: Grid,
}

/// Gives the framebuffer of an empty console.
pub(super) fn open() -> Result<Framebuffer> {
    let mut pixels = Pixels::new(Side::Top.pixels())?;
    pixels.clear();
    let mut console = CONSOLE.lock();
    console.side = Side::Top;
    console.history.reset();
    console.drawn.forget();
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

/// Nothing is drawn to the console's framebuffer during `action`.
pub(super) fn hold_still<T>(action: impl FnOnce() -> T) -> T {
    let _console = CONSOLE.lock();
    action()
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
    // Its callers are optimised for size, and the drawing must not be.
    #[inline(never)]
    fn refresh(&mut self) {
        let find_side = |display: &mut display::Display, last| display.side_for_text(last);
        let Some(Some(side)) = display::with(|display| find_side(display, self.side)) else {
            return;
        };
        let Some(pixels) = self.pixels.as_mut().map(Pixels::as_mut) else {
            return;
        };
        self.side = side;
        let rows = self.history.last_rows(grid::columns(side));
        self.drawn.update(pixels, &rows);
        display::with(|display| {
            // If the screen has been taken meanwhile, its taker is about to move the console.
            if find_side(display, side) == Some(side) {
                display.show(side, Framebuffer::of(pixels));
            }
        });
    }
}
