//! Drawing, presenting and the vblank.

use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use leveret::app::LifeCycle;
use leveret::future::join;
use leveret::screen::{FRAME, Screen};
use leveret::test::Action::{Home, Resume};
use leveret::test::Side::{Bottom, Top};
use leveret::test::{Model, with_life_cycle};
use leveret::time::{Duration, Instant, sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::support::plan;
use crate::support::{STACKS, millis, on_other_core};

fn is_about(frames: u32, time: Duration) -> bool {
    time.abs_diff(frames * FRAME) < millis(1)
}

leveret::tests!(
    fn each_corner_of_each_screen_is_where_it_is_drawn() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let model = Model::connect()?;
            let colours = [Rgb565::RED, Rgb565::GREEN, Rgb565::BLUE, Rgb565::WHITE];
            for (side, mut screen, width) in
                [(Top, Screen::top()?, 400), (Bottom, Screen::bottom()?, 320)]
            {
                assert_eq!(screen.size(), Size::new(width as u32, 240));
                let corners = [(0, 0), (width - 1, 0), (0, 239), (width - 1, 239)];
                let pixels = corners.map(Point::from).into_iter().zip(colours);
                screen.draw_iter(pixels.clone().map(|(at, colour)| Pixel(at, colour)))?;
                screen.present();
                screen.vblank().await;
                for (at, colour) in pixels {
                    assert_eq!(model.pixel(side, at), colour.into());
                }
                assert_eq!(
                    model.count_pixels(side, Rgb888::BLACK),
                    240 * width as u32 - 4
                );
            }
            Ok(())
        })
    }

    fn what_lies_outside_the_screen_is_cut_off() -> Result<()> {
        with_life_cycle(|| -> Result<()> {
            let mut bottom = Screen::bottom()?;
            let outside = [(-1, 0), (0, -1), (320, 0), (0, 240), (i32::MIN, i32::MAX)];
            bottom.draw_iter(outside.map(|at| Pixel(at.into(), Rgb565::WHITE)))?;
            for (corner, size, visible) in [
                ((5, 5), (0, 9), 0),
                ((i32::MAX, i32::MAX), (u32::MAX, u32::MAX), 0),
                ((-10, -10), (13, 15), 3 * 5),
                ((317, 231), (u32::MAX, 50), 3 * 9),
                ((7, 3), (11, 101), 11 * 101),
                ((i32::MIN, i32::MIN), (u32::MAX, u32::MAX), 320 * 240),
            ] {
                let area = Rectangle::new(corner.into(), size.into());
                bottom.fill_solid(&area, Rgb565::WHITE)?;
                let white = bottom
                    .framebuffer()
                    .iter()
                    .filter(|&&pixel| pixel == 0xFFFF);
                assert_eq!(white.count(), visible, "{area:?}");
                bottom.clear(Rgb565::BLACK)?;
            }
            Ok(())
        })
    }

    fn a_drawing_is_shown_only_from_the_vblank_after_it_is_presented() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let (model, mut top) = (Model::connect()?, Screen::top()?);
            let mut shown = Rgb565::BLACK;
            top.vblank().await;
            for colour in [Rgb565::RED, Rgb565::GREEN, Rgb565::BLUE] {
                top.clear(colour)?;
                top.vblank().await;
                top.present();
                assert_eq!(model.count_pixels(Top, shown.into()), 400 * 240);
                top.vblank().await;
                assert_eq!(model.count_pixels(Top, colour.into()), 400 * 240);
                shown = colour;
            }
            Ok(())
        })
    }

    fn tasks_and_threads_get_every_vblank() -> Result<()> {
        with_life_cycle(async || -> Result<()> {
            let (top, bottom) = (Screen::top()?, Screen::bottom()?);
            let thread = on_other_core(&STACKS[0], move || {
                let start = bottom.blocking_vblank();
                (0..20).fold(start, |_, _| bottom.blocking_vblank()) - start
            });
            let count = async || {
                let start = top.vblank().await;
                for frame in 1..=20 {
                    assert!(is_about(frame, top.vblank().await - start));
                }
            };
            join(count(), count()).await;
            assert!(is_about(20, thread.await?));
            Ok(())
        })
    }

    fn a_wait_after_a_long_pause_ends_at_a_new_vblank() -> Result<()> {
        with_life_cycle(async || -> Result<()> {
            let top = Screen::top()?;
            let first = top.vblank().await;
            // Long enough for the service to give up queueing them.
            leveret::time::sleep_until(first + 40 * FRAME + FRAME / 2).await;
            assert!(is_about(41, top.vblank().await - first));
            Ok(())
        })
    }

    fn a_vblank_counts_from_the_call_and_not_from_the_first_poll() -> Result<()> {
        with_life_cycle(async || -> Result<()> {
            let top = Screen::top()?;
            let first = top.vblank().await;
            let next = top.vblank();
            sleep(FRAME + FRAME / 2).await;
            assert!(is_about(1, next.await - first));
            Ok(())
        })
    }

    fn a_screen_has_one_owner_and_comes_back_black() -> Result<()> {
        with_life_cycle(|| -> Result<()> {
            let mut top = Screen::top()?;
            assert_eq!(Screen::top().unwrap_err().kind(), ErrorKind::InUse);
            for _ in 0..2 {
                top.clear(Rgb565::RED)?;
                top.present();
            }
            drop(top);
            let mut top = Screen::top()?;
            assert!(top.framebuffer().iter().all(|&pixel| pixel == 0));
            let error = top.blocking_vblank_timeout(Duration::ZERO).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::TimedOut);
            Ok(())
        })
    }

    fn a_screen_that_outlives_the_program_is_still_safe_to_draw_on() -> Result<()> {
        let mut kept = None;
        with_life_cycle(|| Screen::top().map(|top| kept = Some(top)))?;
        let mut top = kept.unwrap();
        top.clear(Rgb565::WHITE)?;
        assert!(top.framebuffer().iter().all(|&pixel| pixel == 0xFFFF));
        top.present();
        Ok(())
    }

    fn in_the_menu_there_is_no_vblank_and_the_last_picture_waits() -> Result<()> {
        plan(&[(100, Home), (400, Resume)])?;
        with_life_cycle(async || -> Result<()> {
            let (life, mut top) = (LifeCycle::get()?, Screen::top()?);
            life.suspended().await;
            let start = Instant::now();
            top.clear(Rgb565::RED)?;
            top.present();
            for _ in 0..5 {
                assert!(timeout(millis(40), top.vblank()).await.is_err());
            }
            life.resumed().await;
            assert!(top.vblank().await - start > millis(280));
            assert_eq!(Model::connect()?.count_pixels(Top, Rgb888::RED), 400 * 240);
            Ok(())
        })
    }
);
