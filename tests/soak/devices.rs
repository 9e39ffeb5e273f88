//! The screen, the buttons and the sound, used from the main task while the scenes play.

use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use leveret::Result;
use leveret::audio::{Audio, Clip, Format, OUTPUT_RATE};
use leveret::input::{Button, Event, Input};
use leveret::screen::Screen;
use leveret::test::{Action, Side};
use leveret::time::{sleep, timeout};

use crate::chance::Chance;
use crate::faults::ABSENCE;
use crate::stage::Stage;
use crate::support::millis;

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

/// Each sample is heard once, wherever the absences fall. A loop is left playing for the exit.
pub async fn play(Stage { model, .. }: Stage, chance: Chance) -> Result<()> {
    const MONO: Format = Format::mono(OUTPUT_RATE);
    let audio = Audio::open().await?;
    let mut stream = audio.stream(MONO)?;
    for level in 1..=4_i16 {
        chance
            .persist(async || stream.write(&[level; 200]).await)
            .await?;
        chance.pause().await;
    }
    chance.persist(async || stream.drain().await).await?;
    let (mut heard, mut buffer) = (0, [[0; 2]; 160]);
    while let frame @ [_, ..] = model.take_sound(&mut buffer) {
        for &[level, _] in frame.iter().filter(|sample| **sample != [0; 2]) {
            assert_eq!(level, 1 + heard / 200, "sample {heard}");
            heard += 1;
        }
    }
    assert_eq!(heard, 800);
    audio
        .play(Clip::from_samples(MONO, &[1; 512]).looped())
        .map(drop)
}

/// A press that overlaps an absence does not count, and is made again. The events always alternate.
pub async fn press_buttons(Stage { model, .. }: Stage, chance: Chance) {
    let mut input = Input::new().unwrap();
    let mut next_after = async |held: &[Button]| {
        model.act(Action::Hold(held));
        chance.pause().await;
        chance.persist(async || input.next().await).await
    };
    for _ in 0..2 {
        let press = loop {
            if let Ok(event) = timeout(millis(200), next_after(&[Button::A])).await {
                break event;
            }
            assert!(ABSENCE.has_ever_struck(), "a press is lost");
            model.act(Action::Hold(&[]));
            sleep(millis(20)).await;
        };
        assert_eq!(press, Event::Pressed(Button::A));
        assert_eq!(next_after(&[]).await, Event::Released(Button::A));
    }
}
