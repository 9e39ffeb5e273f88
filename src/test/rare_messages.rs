//! The life cycle's answers to messages of APT that no [`Action`] sends.

use super::*;
use crate::app::{LifeCycle, State};
use crate::audio::{Audio, Clip, Format, OUTPUT_RATE};
use crate::test::{Service, run};
use crate::time::{Instant, sleep};

commands! {
    struct SendRareSignal = 0x030F_0080 { delay: u32, signal: u32 };
    struct SendStrayParameter = 0x0310_0080 { delay: u32, command: u32 };
}

/// Idles for a second, and must then be in front.
async fn idle() -> Result<()> {
    sleep(Duration::from_secs(1)).await;
    assert_eq!(LifeCycle::get()?.state(), State::Running);
    assert!(Model::connect()?.life().is_lit);
    Ok(())
}

#[test]
fn home_pressed_twice_and_a_menu_that_sends_the_program_back_to_it() {
    run(|| -> Result<()> {
        let model = Model::connect()?;
        model.call(SendRareSignal {
            delay: 100_000,
            signal: 2,
        });
        model.call(LeaveMenu {
            delay: 200_000,
            command: 15,
        });
        model.act_after(Duration::from_millis(300), Action::Resume);
        with_life_cycle(idle)?;
        assert_eq!(model.life().menu_visits, 2);
        Ok(())
    });
}

#[test]
fn a_request_to_try_sleeping_is_answered() {
    run(|| -> Result<()> {
        const SLEEP_SYSTEM: u16 = 0x42;
        let model = Model::connect()?;
        model.call(SendRareSignal {
            delay: 100_000,
            signal: 10,
        });
        with_life_cycle(idle)?;
        assert_eq!(model.requests_of(Service::Applets, SLEEP_SYSTEM), 1);
        Ok(())
    });
}

#[test]
fn parameters_for_the_sound_processor_do_not_hold_home_up() {
    run(|| -> Result<()> {
        let model = Model::connect()?;
        for (delay, command) in [(100_000, 8), (150_000, 9)] {
            model.call(SendStrayParameter { delay, command });
        }
        model.act_after(Duration::from_millis(200), Action::Home);
        model.act_after(Duration::from_millis(300), Action::Resume);
        with_life_cycle(idle)?;
        assert_eq!(model.life().menu_visits, 1);
        Ok(())
    });
}

#[test]
fn the_sound_is_given_up_between_parameters_8_and_9_even_if_it_is_opened_between_them() {
    const CLIP: Clip = Clip::from_samples(Format::mono(OUTPUT_RATE), &[77; 9000]);
    run(|| -> Result<()> {
        let model = Model::connect()?;
        for (millis, command) in [(100, 8), (300, 9), (400, 8), (2000, 9)] {
            let delay = millis * 1000;
            model.call(SendStrayParameter { delay, command });
        }
        with_life_cycle(async || -> Result<()> {
            let start = Instant::now();
            sleep(Duration::from_millis(150)).await;
            let voice = Audio::open().await?.play(CLIP)?;
            assert!(start.elapsed().as_millis() > 250);
            sleep(Duration::from_secs(1)).await;
            assert!(!Model::connect()?.sound().is_loaded);
            voice.finished().await
        })?;
        let mut heard = std::vec![[0; 2]; 20_000];
        let heard = model.take_sound(&mut heard).iter();
        assert_eq!(heard.filter(|sample| **sample == [77; 2]).count(), 9000);
        Ok(())
    });
}

#[test]
fn an_order_to_close_ends_the_program_in_front_or_in_the_menu() {
    run(|| -> Result<()> {
        let model = Model::connect()?;
        for is_in_menu in [false, true] {
            if is_in_menu {
                model.act_after(Duration::from_millis(50), Action::Home);
            }
            model.call(OrderToClose {
                delay: 100_000,
                signal: 11,
            });
            with_life_cycle(async || core::future::pending::<()>().await)?;
            assert_eq!(model.life().exit, Some(Exit::Closed));
            model.relaunch();
        }
        Ok(())
    });
}
