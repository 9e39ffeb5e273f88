//! The screen and the buttons, used from the main task while the scenes play.

use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use leveret::Result;
use leveret::input::{Button, Event, Input};
use leveret::screen::Screen;
use leveret::test::{Action, Side};

use crate::chance::Chance;
use crate::faults::ABSENCE;
use crate::stage::Stage;

/// Each frame is on the screen at its vblank, unless the program was away.
pub async fn draw(Stage { model, .. }: Stage, chance: Chance) -> Result<()> {
    let mut screen = Screen::bottom()?;
    screen.vblank().await;
    for frame in 0..3 {
        let (point, absence) = (Point::new(frame, 7), ABSENCE.watch());
        Pixel(point, Rgb565::WHITE).draw(&mut screen)?;
        screen.present();
        chance.persist(async || screen.vblank().await).await;
        let is_shown = model.pixel(Side::Bottom, point) == Rgb888::WHITE;
        assert!(is_shown || absence.saw_trouble(), "frame {frame} is lost");
    }
    Ok(())
}

/// The menu releases a held button and presses it again, so the events alternate even then.
pub async fn press_buttons(Stage { model, .. }: Stage, chance: Chance) {
    let mut input = Input::new().unwrap();
    for _ in 0..2 {
        for (held, expected) in [
            (&[Button::A][..], Event::Pressed(Button::A)),
            (&[], Event::Released(Button::A)),
        ] {
            model.act(Action::Hold(held));
            chance.pause().await;
            assert_eq!(chance.persist(async || input.next().await).await, expected);
        }
    }
}
