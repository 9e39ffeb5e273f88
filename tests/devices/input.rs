//! The buttons, the circle pad and the touch screen.

use heapless::Vec;
use leveret::app::LifeCycle;
use leveret::future::join;
use leveret::input::Button::{A, B, Down, L, Left, R, Right, Select, Start, Up, X, Y};
use leveret::input::Event::{CirclePad, Dragged, Lifted, Missed, Pressed, Released, Touched};
use leveret::input::{Event, Input, State};
use leveret::test::Action::{self, Hold, Home, Lift, OpenLid, Resume, ShutLid, Touch};
use leveret::test::{Model, with_life_cycle};
use leveret::time::{sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::support::plan;
use crate::support::{compute_for, millis};

fn pending_events(input: &mut Input) -> Vec<Event, 300> {
    core::iter::from_fn(|| input.try_next()).collect()
}

/// B is held from before the absence, and A and the stylus from within it.
fn held_through(leave: Action<'_>, come_back: Action<'_>) -> Result<()> {
    plan(&[
        (100, Hold(&[B])),
        (150, leave),
        (200, Hold(&[A, B])),
        (200, Touch(3, 4)),
        (300, come_back),
        (400, Hold(&[A, B, X])),
        (600, Hold(&[X])),
        (600, Lift),
        (650, Hold(&[A, X])),
    ])?;
    with_life_cycle(async || -> Result<()> {
        let mut input = Input::new()?;
        for event in [Pressed(B), Released(B), Pressed(X)] {
            assert_eq!(input.next().await, event);
        }
        let state = input.state();
        assert_eq!(
            [A, B, X].map(|any| state.is_held(any)),
            [false, false, true]
        );
        assert_eq!(state.touch(), None);
        assert_eq!(input.next().await, Pressed(A));
        Ok(())
    })
}

leveret::tests!(
    fn each_button_reads_as_itself() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let (model, mut input) = (Model::connect()?, Input::new()?);
            // In the order of the service's bits.
            let all = [A, B, Select, Start, Right, Left, Up, Down, R, L, X, Y];
            for (bit, button) in all.into_iter().enumerate() {
                assert_eq!(button as usize, bit);
                model.act(Hold(&[button]));
                assert_eq!(input.next().await, Pressed(button));
                let state = input.state();
                assert_eq!(
                    all.map(|any| state.is_held(any)),
                    all.map(|any| any == button)
                );
                model.act(Hold(&[]));
                assert_eq!(input.next().await, Released(button));
            }
            Ok(())
        })
    }

    fn the_stylus_and_the_circle_pad_give_events_and_state() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let (model, mut input) = (Model::connect()?, Input::new()?);
            for (action, event, touch, circle) in [
                (
                    Touch(319, 7),
                    Touched { x: 319, y: 7 },
                    Some((319, 7)),
                    (0, 0),
                ),
                (
                    Touch(0, 239),
                    Dragged { x: 0, y: 239 },
                    Some((0, 239)),
                    (0, 0),
                ),
                (Lift, Lifted, None, (0, 0)),
                (
                    Action::CirclePad(-156, 90),
                    CirclePad { x: -156, y: 90 },
                    None,
                    (-156, 90),
                ),
            ] {
                model.act(action);
                assert_eq!(input.next().await, event);
                let state = input.state();
                assert_eq!((state.touch(), state.circle_pad()), (touch, circle));
                assert_eq!(input.try_next(), None);
            }
            Ok(())
        })
    }

    fn every_reader_gets_every_event_but_none_from_before_it() -> Result<()> {
        plan(&[(0, Hold(&[X])), (100, Hold(&[X, A, B]))])?;
        with_life_cycle(async || -> Result<()> {
            Input::new()?;
            sleep(millis(20)).await;
            let read = async |mut input: Input| [input.next().await, input.next().await];
            let (first, second) = join(read(Input::new()?), read(Input::new()?)).await;
            assert_eq!([first, second], [[Pressed(A), Pressed(B)]; 2]);
            Ok(())
        })
    }

    fn a_tap_is_kept_while_the_executor_is_busy() -> Result<()> {
        plan(&[
            (60, Hold(&[A])),
            (70, Hold(&[])),
            (80, Touch(3, 4)),
            (90, Lift),
        ])?;
        with_life_cycle(async || -> Result<()> {
            let mut input = Input::new()?;
            let (first, ()) = join(input.next(), async { compute_for(millis(85)) }).await;
            assert_eq!(first, Pressed(A));
            let rest = [Released(A), Touched { x: 3, y: 4 }, Lifted];
            assert_eq!(pending_events(&mut input), rest);
            Ok(())
        })
    }

    fn taps_and_strokes_are_kept_while_the_reader_awaits_something_else() -> Result<()> {
        plan(&[
            (100, Hold(&[A])),
            (200, Hold(&[])),
            (300, Touch(3, 4)),
            (320, Touch(50, 4)),
            (340, Lift),
        ])?;
        with_life_cycle(async || -> Result<()> {
            let first = Input::new()?;
            let mut input = first.clone();
            drop(first);
            sleep(millis(500)).await;
            let stroke = [Touched { x: 3, y: 4 }, Dragged { x: 50, y: 4 }, Lifted];
            let events = pending_events(&mut input);
            assert_eq!(events[..2], [Pressed(A), Released(A)]);
            assert_eq!(events[2..], stroke);
            Ok(())
        })
    }

    fn a_reader_that_falls_far_behind_is_told_and_gets_the_last_changes() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let (model, mut slow, mut quick) = (Model::connect()?, Input::new()?, Input::new()?);
            let (mut wants_b, mut wants_x) = (slow.clone(), slow.clone());
            for button in [B].into_iter().chain([A; 130]) {
                for held in [&[button][..], &[]] {
                    model.act(Hold(held));
                    quick.next().await;
                }
            }
            let events = pending_events(&mut slow);
            assert_eq!(events[0], Missed(6));
            assert_eq!(events[1..].as_chunks().0, [[Pressed(A), Released(A)]; 128]);
            timeout(millis(10), wants_b.pressed(B)).await?;
            assert!(timeout(millis(10), wants_x.pressed(X)).await.is_err());
            Ok(())
        })
    }

    fn what_is_still_held_after_the_menu_is_no_press() -> Result<()> {
        held_through(Home, Resume)
    }

    fn what_is_still_held_after_a_sleep_is_no_press() -> Result<()> {
        held_through(ShutLid, OpenLid)
    }

    fn what_is_held_at_the_start_shows_in_the_state_and_is_no_press() -> Result<()> {
        plan(&[(0, Hold(&[A]))])?;
        with_life_cycle(async || -> Result<()> {
            let mut input = Input::new()?;
            assert!(input.state().is_held(A));
            assert!(timeout(millis(50), input.next()).await.is_err());
            Ok(())
        })
    }

    fn a_wait_that_is_dropped_again_and_again_loses_no_press() -> Result<()> {
        plan(&[(100, Hold(&[B])), (110, Hold(&[Start])), (120, Hold(&[]))])?;
        with_life_cycle(async || -> Result<()> {
            let mut input = Input::new()?;
            let mut drops = 0;
            while timeout(millis(1), input.pressed(Start)).await.is_err() {
                drops += 1;
                assert!(drops < 200);
            }
            assert!(drops > 20);
            assert_eq!(input.next().await, Released(Start));
            Ok(())
        })
    }

    fn a_thread_can_block_for_an_event() -> Result<()> {
        plan(&[(100, Hold(&[Y]))])?;
        with_life_cycle(|| -> Result<()> {
            let mut input = Input::new()?;
            let error = input.blocking_next_timeout(millis(5)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::TimedOut);
            assert_eq!(input.blocking_next()?, Pressed(Y));
            Ok(())
        })
    }

    fn what_is_pressed_in_the_menu_is_not_the_programs() -> Result<()> {
        plan(&[
            (100, Home),
            (150, Hold(&[A])),
            (250, Hold(&[])),
            (300, Resume),
        ])?;
        with_life_cycle(async || -> Result<()> {
            let (life, mut input) = (LifeCycle::get()?, Input::new()?);
            life.suspended().await;
            sleep(millis(100)).await;
            assert_eq!(input.state(), State::default());
            assert!(timeout(millis(300), input.next()).await.is_err());
            Ok(())
        })
    }

    fn the_event_of_each_sample_is_cleared() -> Result<()> {
        const CLEAR_EVENT: u8 = 0x19;
        let model = Model::connect()?;
        with_life_cycle(async move || -> Result<()> {
            let (mut input, before) = (Input::new()?, model.kernel_calls_of(CLEAR_EVENT));
            assert!(timeout(millis(100), input.next()).await.is_err());
            let cleared = model.kernel_calls_of(CLEAR_EVENT) - before;
            assert!((22..=25).contains(&cleared), "{cleared}");
            Ok(())
        })
    }
);
