//! A program for the Nintendo 3DS.
#![no_std]
#![cfg_attr(not(test), no_main)]

use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, PrimitiveStyle};
use leveret::input::{Button, Event, Input};
use leveret::screen::Screen;
use leveret::{Result, println};

const PLACES: i32 = 8;

fn draw(screen: &mut Screen, hops: i32) {
    let Ok(()) = screen.clear(Rgb565::CSS_DARK_GREEN);
    let Ok(()) = Circle::new(Point::new(5 + 50 * (hops % PLACES), 100), 40)
        .into_styled(PrimitiveStyle::with_fill(Rgb565::CSS_ORANGE))
        .draw(screen);
    screen.present();
}

async fn app() -> Result<()> {
    let mut top = Screen::top()?;
    let mut input = Input::new()?;
    // This goes to the bottom screen too.
    println!("Press A to hop, and START to exit.");

    let mut hops = 0;
    loop {
        draw(&mut top, hops);
        top.vblank().await;
        loop {
            match input.next().await {
                Event::Pressed(Button::A) => break,
                Event::Pressed(Button::Start) => return Ok(()),
                _ => {}
            }
        }
        hops += 1;
        println!("hop {hops}");
    }
}

leveret::main!(app);

#[cfg(test)]
mod tests {
    use leveret::test::{Action, Model, with_life_cycle};
    use leveret::time::Duration;

    use super::*;

    leveret::tests!(
        fn a_press_of_a_makes_one_hop() -> Result<()> {
            let model = Model::connect()?;
            model.act_after(Duration::from_secs(1), Action::Hold(&[Button::A]));
            model.act_after(Duration::from_secs(2), Action::Hold(&[Button::Start]));

            with_life_cycle(app)?;
            assert_eq!(model.times_printed("hop 1"), 1);
            assert_eq!(model.times_printed("hop 2"), 0);
            Ok(())
        }
    );
}
