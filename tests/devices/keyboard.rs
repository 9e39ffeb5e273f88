//! The system's keyboard.

use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use leveret::app::{LifeCycle, State};
use leveret::audio::Audio;
use leveret::future::join;
use leveret::keyboard::Keyboard;
use leveret::screen::Screen;
use leveret::test::Action::{self, Cancel, Confirm, Home, OpenLid, Resume, ShutLid, Type};
use leveret::test::{Exit, Fault, Model, Side, with_life_cycle};
use leveret::thread::{self, Stack};
use leveret::time::{Instant, sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::listening::{assert_heard_counting, counting_clip};
use crate::support::{millis, plan};

async fn assert_reads(keyboard: Keyboard<'_>, expected: Option<&str>) {
    assert_eq!(keyboard.read::<4>().await.unwrap().as_deref(), expected);
}

/// The player types "ok" in the end.
fn reads_through(actions: &[(u64, Action<'_>)]) -> Result<Model> {
    let model = plan(actions)?;
    with_life_cycle(async || -> Result<()> {
        assert_reads(Keyboard::new(), Some("ok")).await;
        assert_eq!(LifeCycle::get()?.state(), State::Running);
        assert!(Model::connect()?.life().is_lit);
        Ok(())
    })?;
    Ok(model)
}

leveret::tests!(
    fn one_await_gives_the_text_or_a_cancellation() -> Result<()> {
        let model = Model::connect()?;
        let handles = model.open_handles();
        with_life_cycle(async move || {
            let (full, digits) = (Keyboard::new(), Keyboard::new().number_pad());
            assert_reads_after(&model, Type("うさぎや"), full, Some("うさぎや")).await;
            assert_reads_after(&model, Type("🐇é!?"), full, Some("🐇é!")).await;
            assert_reads_after(&model, Type(""), full.initial_text("abcd"), Some("")).await;
            assert_reads_after(&model, Confirm, full.initial_text("ab"), Some("ab")).await;
            assert_reads_after(&model, Cancel, full.initial_text("ab"), None).await;
            assert_reads_after(&model, Type("a1b2"), digits, Some("12")).await;
        })?;
        assert_eq!(Model::connect()?.open_handles(), handles);
        Ok(())
    }

    fn it_shows_its_settings_over_the_screens_while_tasks_and_sound_run_on() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(async move || -> Result<()> {
            let (mut screen, dot) = (Screen::bottom()?, Point::new(317, 21));
            Pixel(dot, Rgb565::RED).draw(&mut screen)?;
            screen.present();
            leveret::println!("behind the keyboard");
            let voice = Audio::open().await?.play(counting_clip(10_000))?;
            screen.vblank().await;
            let pictures = || [Side::Top, Side::Bottom].map(|side| model.fingerprint(side));
            let before = pictures();

            let keyboard = Keyboard::new().hint("PIN…").initial_text("12");
            let beside = async {
                voice.finished().await.unwrap();
                assert_eq!(LifeCycle::get().unwrap().state(), State::InKeyboard);
                let mut buffer = [0; 16];
                let prompt = model.keyboard(&mut buffer).unwrap();
                assert_eq!((prompt.hint, prompt.text, prompt.limit), ("PIN…", "12", 4));
                assert!(prompt.is_number_pad && prompt.is_password);
                assert_eq!(model.pixel(Side::Bottom, dot), Rgb888::RED);
                assert_eq!(pictures(), before);
                let second = Keyboard::new().read::<1>().await;
                assert_eq!(second.unwrap_err().kind(), ErrorKind::InUse);
                model.act(Confirm);
            };
            let read = assert_reads(keyboard.number_pad().password(), Some("12"));
            join(read, beside).await;

            screen.vblank().await;
            assert_eq!((pictures(), model.keyboard(&mut [])), (before, None));
            assert_heard_counting(10_000, 0);
            Ok(())
        })
    }

    fn it_comes_back_after_home() -> Result<()> {
        let model = reads_through(&[(200, Home), (300, Type("ok")), (400, Resume)])?;
        assert_eq!(model.life().menu_visits, 1);
        Ok(())
    }

    fn it_stays_through_a_sleep_and_so_does_the_sound() -> Result<()> {
        let model = plan(&[(200, ShutLid), (900, OpenLid), (1500, Type("ok"))])?;
        with_life_cycle(async || -> Result<()> {
            Audio::open().await?.play(counting_clip(10_000))?;
            assert_reads(Keyboard::new(), Some("ok")).await;
            Ok(())
        })?;
        assert_eq!(model.life().sleeps, 1);
        assert_heard_counting(10_000, 1);
        Ok(())
    }

    fn home_or_the_lid_may_cross_its_start() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(async move || {
            for (leave, come_back) in [(Home, Resume), (ShutLid, OpenLid)] {
                for micros in [0, 300, 900, 10_000] {
                    model.act_after(crate::support::micros(micros), leave);
                    model.act_after(millis(200), come_back);
                    model.act_after(millis(400), Type("ok"));
                    assert_reads(Keyboard::new(), Some("ok")).await;
                    assert!(model.life().is_lit);
                }
            }
            assert_eq!((model.life().menu_visits, model.life().sleeps), (4, 4));
        })
    }

    fn a_guard_keeps_home_from_closing_it() -> Result<()> {
        let model = plan(&[(200, Home), (300, Type("ok"))])?;
        with_life_cycle(async || -> Result<()> {
            let _guard = LifeCycle::get()?.forbid_home();
            assert_reads(Keyboard::new(), Some("ok")).await;
            Ok(())
        })?;
        assert_eq!(
            (model.life().homes_declined, model.life().menu_visits),
            (1, 0)
        );
        Ok(())
    }

    fn a_program_that_insists_on_a_text_can_be_closed() -> Result<()> {
        for action in [Action::Power, Action::Close, Action::Shutdown] {
            let (model, start) = (plan(&[(200, action)])?, Instant::now());
            with_life_cycle(async || -> Result<()> {
                while Keyboard::new().read::<4>().await?.is_none() {}
                panic!("nothing was typed");
            })?;
            assert!(start.elapsed() < millis(400));
            assert_eq!(model.life().exit, Some(Exit::Closed));
            model.relaunch();
        }
        Ok(())
    }

    fn the_text_of_a_dropped_read_goes_to_nobody_and_the_exit_waits_for_it() -> Result<()> {
        let model = plan(&[(300, Type("old")), (500, Type("new")), (2000, Cancel)])?;
        let start = Instant::now();
        with_life_cycle(async || {
            let abandon = || timeout(millis(100), Keyboard::new().read::<4>());
            assert!(abandon().await.is_err());
            assert_reads(Keyboard::new(), Some("new")).await;
            assert!(abandon().await.is_err());
        })?;
        assert!(start.elapsed() > millis(1990) && model.life().exit.is_some());
        Ok(())
    }

    fn a_read_that_is_dropped_in_the_menu_shows_nothing() -> Result<()> {
        let model = plan(&[(100, Home), (400, Resume)])?;
        with_life_cycle(async move || {
            sleep(millis(200)).await;
            let read = timeout(millis(50), Keyboard::new().read::<4>());
            assert!(read.await.is_err());
            sleep(millis(400)).await;
            assert_eq!(model.keyboard(&mut []), None);
        })
    }

    fn a_thread_can_read_it() -> Result<()> {
        static STACK: Stack<16384> = Stack::new();
        plan(&[(0, Type("ok"))])?;
        with_life_cycle(|| -> Result<()> {
            let reader = thread::spawn(&STACK, || Keyboard::new().blocking_read::<4>())?;
            assert_eq!(reader.join()?.as_deref(), Some("ok"));
            Ok(())
        })
    }

    fn bad_settings_and_a_bad_applet_are_errors_that_leave_things_in_order() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(async move || {
            let kind =
                async |keyboard: Keyboard<'_>| keyboard.read::<4>().await.unwrap_err().kind();
            let (keyboard, long) = (Keyboard::new(), str::from_utf8(&[b'a'; 65]).unwrap());
            for bad in [
                keyboard.hint(long),
                keyboard.initial_text("abc🐇"),
                keyboard.initial_text("a\0"),
            ] {
                assert_eq!(kind(bad).await, ErrorKind::InvalidInput);
            }
            model.set_fault(Fault::KeyboardIsMissing, true);
            assert_eq!(kind(keyboard).await, ErrorKind::NotFound);
            model.set_fault(Fault::KeyboardIsMissing, false);
            model.set_fault(Fault::KeyboardOverruns, true);
            model.act(Confirm);
            assert_eq!(kind(keyboard).await, ErrorKind::InvalidData);
            model.set_fault(Fault::KeyboardOverruns, false);
            assert_reads_after(&model, Type("ok"), keyboard.hint(&long[1..]), Some("ok")).await;
        })
    }
);

async fn assert_reads_after(
    model: &Model,
    action: Action<'_>,
    keyboard: Keyboard<'_>,
    expected: Option<&str>,
) {
    model.act(action);
    assert_reads(keyboard, expected).await;
}
