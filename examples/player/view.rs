//! The two screens: the track, the clock and the battery above, and the list below.

use core::fmt::{self, Write};
use core::mem::take;

use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use heapless::String;
use leveret::screen::{Screen, SystemFont};
use leveret::system::{self, Battery};
use leveret::time::Duration;
use leveret::{Error, Result};

use super::deck::{Deck, State};
use super::playlist::Playlist;

const PAPER: Rgb565 = Rgb565::new(3, 8, 6);
const PANEL: Rgb565 = Rgb565::new(7, 16, 11);
const INK: Rgb565 = Rgb565::WHITE;
const FAINT: Rgb565 = Rgb565::new(20, 42, 23);
const ACCENT: Rgb565 = Rgb565::new(31, 46, 7);
const ALARM: Rgb565 = Rgb565::new(31, 27, 13);

const MARGIN: i32 = 12;
const ROWS: usize = 12;
const ROW_HEIGHT: i32 = 18;

pub struct View {
    top: Screen,
    bottom: Screen,
    font: SystemFont,
    playlist: &'static Playlist,
    selected: usize,
    is_list_stale: bool,
    /// The last track that was skipped, and why.
    problem: Option<(usize, Error)>,
}

impl View {
    pub fn new(playlist: &'static Playlist) -> Result<Self> {
        Ok(Self {
            font: SystemFont::get()?,
            top: Screen::top()?,
            bottom: Screen::bottom()?,
            playlist,
            selected: 0,
            is_list_stale: true,
            problem: None,
        })
    }

    pub fn select(&mut self, index: usize) {
        (self.selected, self.is_list_stale) = (index, true);
    }

    pub fn report(&mut self, error: Error) {
        self.problem = Some((self.selected, error));
    }

    pub async fn show_playing(&mut self, deck: &Deck) {
        // Until then, the framebuffers that are drawn to may still be shown.
        self.top.vblank().await;
        if take(&mut self.is_list_stale) {
            self.draw_list();
            self.bottom.present();
        }
        let Ok(()) = self.top.clear(PAPER);
        self.draw_status();
        self.draw_track(deck);
        self.draw_problem();
        self.top.present();
    }

    fn draw_status(&mut self) {
        let (top, font) = (&mut self.top, &self.font);
        fill(top, [0, 0, 400, 21], PANEL);
        let now = system::now();
        let time = format_args!("{:02}:{:02}", now.hour(), now.minute());
        write_line(top, font, time, 3, INK);

        let battery = system::battery();
        let colour = match battery.level {
            _ if battery.is_charging => Rgb565::GREEN,
            ..=2 => ALARM,
            _ => INK,
        };
        fill(top, [354, 4, 33, 13], FAINT);
        fill(top, [387, 8, 2, 5], FAINT);
        fill(top, [355, 5, 31, 11], PAPER);
        fill(
            top,
            [
                357,
                7,
                27 * i32::from(battery.level) / i32::from(Battery::FULL),
                7,
            ],
            colour,
        );
    }

    fn draw_track(&mut self, deck: &Deck) {
        const BAR_WIDTH: i32 = 400 - 2 * MARGIN;
        let (top, font) = (&mut self.top, &self.font);
        let state = match deck.state.get() {
            State::Playing => "Playing",
            State::Paused => "Paused",
            State::Finished => "Finished",
        };
        let (number, count) = (self.selected + 1, self.playlist.len());
        write_line(
            top,
            font,
            format_args!("{state}  {number}/{count}"),
            52,
            FAINT,
        );
        let (name, large) = (self.playlist.name(self.selected), font.with_height(30));
        let fits = large.measure(name).width <= BAR_WIDTH as u32;
        write_line(top, if fits { &large } else { font }, name, 76, INK);

        let position = deck.position();
        let length = deck.length.get().max(position);
        let done = position.as_millis() * BAR_WIDTH as u128 / length.as_millis().max(1);
        fill(top, [MARGIN, 124, BAR_WIDTH, 8], PANEL);
        fill(top, [MARGIN, 124, done as i32, 8], ACCENT);
        let times = format_args!("{} / {}", Minutes(position), Minutes(length));
        write_line(top, font, times, 138, FAINT);
    }

    fn draw_problem(&mut self) {
        let (top, font) = (&mut self.top, &self.font);
        if let Some((index, error)) = self.problem {
            let name = self.playlist.name(index);
            write_line(top, font, format_args!("Skipped {name}:"), 196, ALARM);
            write_line(top, font, error, 214, ALARM);
        } else if let count @ 1.. = self.playlist.left_out {
            let text = format_args!("The list has no room for {count} more files");
            write_line(top, font, text, 214, ALARM);
        }
    }

    fn draw_list(&mut self) {
        let (bottom, font) = (&mut self.bottom, &self.font);
        let Ok(()) = bottom.clear(PAPER);
        let first = self.selected / ROWS * ROWS;
        let tops = (2..).step_by(ROW_HEIGHT as usize);
        for (index, y) in (first..self.playlist.len()).take(ROWS).zip(tops) {
            let ink = if index == self.selected { ACCENT } else { INK };
            write_line(bottom, font, self.playlist.name(index), y, ink);
        }
        fill(bottom, [0, 220, 320, 20], PANEL);
        write_line(bottom, font, "A pause   ← → track   START end", 222, FAINT);
    }
}

/// Left, top, width and height.
fn fill(screen: &mut Screen, [x, y, width, height]: [i32; 4], colour: Rgb565) {
    let area = Rectangle::new(Point::new(x, y), Size::new(width as u32, height as u32));
    let Ok(()) = screen.fill_solid(&area, colour);
}

/// What is too wide ends in an ellipsis.
fn write_line(
    screen: &mut Screen,
    font: &SystemFont,
    text: impl fmt::Display,
    y: i32,
    ink: Rgb565,
) {
    // It holds the longest name that a file can have.
    let mut line = String::<1024>::new();
    let _ = write!(line, "{text}");
    let room = screen.size().width - 2 * MARGIN as u32;
    if font.measure(&line).width > room {
        line.truncate(font.fit(&line, room - font.measure("…").width).len());
        let _ = line.push('…');
    }
    screen.draw_system_text(font, &line, Point::new(MARGIN, y), ink);
}

struct Minutes(Duration);

impl fmt::Display for Minutes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs();
        write!(f, "{}:{:02}", seconds / 60, seconds % 60)
    }
}
