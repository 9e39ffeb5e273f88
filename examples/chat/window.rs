//! The thread that draws the board. It has no executor, and simply blocks.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::{FONT_6X10, FONT_7X13, FONT_7X13_BOLD};
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Baseline, Text};
use heapless::{Vec, format};
use leveret::screen::Screen;
use leveret::thread::{Builder, Core, JoinHandle, Priority, Stack};
use leveret::{Result, println};

use super::board::{BOARD, Board, CHANGED};

const PAPER: Rgb565 = Rgb565::new(2, 5, 4);
const CARD: Rgb565 = Rgb565::new(4, 11, 8);
const DIM: Rgb565 = Rgb565::new(16, 36, 21);
const INK: Rgb565 = Rgb565::new(28, 58, 30);
const ACCENT: Rgb565 = Rgb565::new(31, 46, 7);

const COLUMNS: usize = 53;
const HEADING: i32 = 21;

static STACK: Stack<16384> = Stack::new();
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Dropping it ends the thread, so that also happens when the program is closed from the menu.
pub struct Window(Option<JoinHandle<()>>);

impl Window {
    pub fn open() -> Result<Self> {
        let screen = Screen::top()?;
        let settings = Builder::new().name("window").priority(Priority::LOW);
        let thread = match settings.core(Core::Extra).spawn(&STACK, || run(screen)) {
            Ok(thread) => thread,
            // An Old 3DS has no core 2, and not every launcher gives the right to it.
            Err(refused) => {
                println!("{}, so core 0 draws", refused.error());
                settings.spawn(&STACK, refused.into_inner())?
            }
        };
        Ok(Self(Some(thread)))
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        IS_CLOSED.store(true, Relaxed);
        CHANGED.notify_one();
        self.0.take().map(JoinHandle::join);
    }
}

fn run(mut screen: Screen) {
    while !IS_CLOSED.load(Relaxed) {
        // A copy, so that no task waits for the drawing.
        let board = BOARD.blocking_lock().clone();
        draw(&mut screen, &board);
        screen.present();
        screen.blocking_vblank();
        CHANGED.blocking_notified();
    }
}

fn fill(screen: &mut Screen, corner: (i32, i32), size: (u32, u32), colour: Rgb565) {
    let Ok(()) = screen.fill_solid(&Rectangle::new(corner.into(), size.into()), colour);
}

fn write(screen: &mut Screen, corner: (i32, i32), style: MonoTextStyle<'_, Rgb565>, text: &str) {
    let Ok(_) = Text::with_baseline(text, corner.into(), style, Baseline::Top).draw(screen);
}

fn draw(screen: &mut Screen, board: &Board) {
    let small = MonoTextStyle::new(&FONT_6X10, DIM);
    let Ok(()) = screen.clear(PAPER);
    let mut bottom = 236;
    for message in board.messages.iter().rev() {
        let rows: Vec<&str, 8> = wrap(&message.text).take(8).collect();
        let height = 17 + 13 * rows.len() as i32;
        let top = bottom - height;
        fill(screen, (6, top), (388, height as u32), CARD);
        fill(screen, (6, top), (2, height as u32), ACCENT);
        let sender = format!(40; "{}", message.sender).unwrap_or_default();
        write(screen, (15, top + 3), small, &sender);
        for (y, row) in (top + 14..).step_by(13).zip(rows) {
            write(screen, (15, y), MonoTextStyle::new(&FONT_7X13, INK), row);
        }
        bottom = top - 4;
    }

    fill(screen, (0, 0), (400, HEADING as u32), Rgb565::BLACK);
    write(
        screen,
        (6, 4),
        MonoTextStyle::new(&FONT_7X13_BOLD, ACCENT),
        "Leveret chat",
    );
    let status = match board.address {
        Some(address) => format!(48; "{address}, messages: {}", board.count),
        None => format!(48; "waiting for Wi-Fi"),
    };
    let status = status.unwrap_or_default();
    write(screen, (394 - 6 * status.len() as i32, 6), small, &status);
}

/// Breaks at spaces where it can.
fn wrap(mut text: &str) -> impl Iterator<Item = &str> {
    core::iter::from_fn(move || {
        let end = match text.char_indices().nth(COLUMNS) {
            Some((limit, _)) => text[..limit].rfind(' ').map_or(limit, |space| space + 1),
            None => text.len(),
        };
        let row;
        (row, text) = text.split_at(end);
        Some(row).filter(|row| !row.is_empty())
    })
}
