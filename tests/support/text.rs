//! Reading the text console back from the screens.
#![allow(dead_code, reason = "each suite uses its own share")]

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_6X10;
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use leveret::screen::Screen;
use leveret::test::Side::Top;
use leveret::test::{Model, Side};
use leveret::thread;

use crate::support::millis;

pub const GREY: Rgb565 = Rgb565::new(27, 55, 27);

pub fn picture_on(side: Side) -> u32 {
    // A framebuffer that is new to the screen is shown from the next vblank.
    thread::sleep(millis(20));
    Model::connect().unwrap().fingerprint(side)
}

/// The picture that `embedded-graphics` makes of these runs of rows. It takes the screen for that.
pub fn picture_of(side: Side, runs: &[(&str, Rgb565)]) -> u32 {
    let take = [Screen::top, Screen::bottom][side as usize];
    let (mut screen, mut corner) = (take().unwrap(), Point::new(2, 0));
    for &(rows, ink) in runs {
        let style = MonoTextStyle::new(&FONT_6X10, ink);
        let Ok(end) = Text::with_baseline(rows, corner, style, Baseline::Top).draw(&mut screen);
        corner.y = end.y + 10;
    }
    screen.present();
    picture_on(side)
}

#[track_caller]
pub fn assert_top_shows(runs: &[(&str, Rgb565)]) {
    assert_eq!(picture_on(Top), picture_of(Top, runs));
}
