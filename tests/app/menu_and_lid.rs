//! HOME, POWER and the lid. The model stops a run whose sequences are not libctru's.

use leveret::app::{LifeCycle, State};
use leveret::screen::Screen;
use leveret::test::Action::{Close, Home, OpenLid, Power, Resume, ShutLid};
use leveret::test::{Exit, Model, Switch, with_life_cycle};
use leveret::time::{Duration, Instant, sleep, timeout};
use leveret::{ErrorKind, Result, println};

use crate::support::plan;
use crate::support::{compute_for, millis, model_if_any};

leveret::tests!(
    fn home_suspends_the_program_until_it_is_resumed() -> Result<()> {
        let model = plan(&[(100, Home), (300, Resume)])?;
        with_life_cycle(async || -> Result<()> {
            let (life, model) = (LifeCycle::get()?, Model::connect()?);
            assert_eq!(life.state(), State::Running);
            assert_eq!(life.suspended().await, State::InMenu);

            // Tasks and their sleeps go on meanwhile.
            sleep(millis(100)).await;
            assert_eq!((life.state(), model.life().is_lit), (State::InMenu, false));

            life.resumed().await;
            assert_eq!((life.state(), model.life().is_lit), (State::Running, true));
            Ok(())
        })?;
        assert_eq!(model.life().menu_visits, 1);
        Ok(())
    }

    fn home_and_the_lid_are_answered_while_the_executor_is_busy() -> Result<()> {
        let model = plan(&[(40, Home), (60, Resume), (80, ShutLid), (100, OpenLid)])?;
        with_life_cycle(async || -> Result<()> {
            let suspended = LifeCycle::get()?.suspended();
            compute_for(millis(110));
            let life = Model::connect()?.life();
            assert_eq!((life.menu_visits, life.sleeps, life.is_lit), (1, 1, true));
            // The task learns of it afterwards.
            assert_eq!(suspended.await, State::Asleep);
            Ok(())
        })?;
        assert!(model.life().exit.is_some());
        Ok(())
    }

    fn the_menu_can_be_visited_again_and_again_while_the_program_draws() -> Result<()> {
        let model = Model::connect()?;
        for round in 0..5 {
            model.act_after(millis(50 + 47 * round), Home);
            model.act_after(millis(70 + 47 * round), Resume);
        }
        with_life_cycle(async || -> Result<()> {
            let (mut top, model) = (Screen::top()?, Model::connect()?);
            while model.life().menu_visits < 5 {
                println!("a frame");
                top.present();
                top.vblank().await;
            }
            Ok(())
        })?;
        assert!(model.life().exit.is_some());
        Ok(())
    }

    fn home_is_declined_while_a_guard_forbids_it() -> Result<()> {
        let model = plan(&[(100, Home), (200, Home), (400, Home), (500, Resume)])?;
        with_life_cycle(async || -> Result<()> {
            let life = LifeCycle::get()?;
            let [first, second] = [life.forbid_home(), life.forbid_home()];
            drop(first);
            assert!(timeout(millis(250), life.suspended()).await.is_err());
            drop(second);
            life.suspended().await;
            Ok(())
        })?;
        let life = model.life();
        assert_eq!((life.homes_declined, life.menu_visits), (2, 1));
        Ok(())
    }

    fn power_closes_the_program_even_if_home_is_forbidden() -> Result<()> {
        let model = plan(&[(100, Power)])?;
        with_life_cycle(async || -> Result<()> {
            let _guard = LifeCycle::get()?.forbid_home();
            core::future::pending().await
        })?;
        let life = model.life();
        assert_eq!((life.menu_visits, life.exit), (1, Some(Exit::Closed)));
        Ok(())
    }

    fn the_screens_are_lit_again_after_sleep() -> Result<()> {
        let model = plan(&[(100, ShutLid), (5000, OpenLid)])?;
        with_life_cycle(async || -> Result<()> {
            let (life, start) = (LifeCycle::get()?, Instant::now());
            assert_eq!(life.suspended().await, State::Asleep);
            life.resumed().await;
            assert!(start.elapsed() > Duration::from_secs(4));
            assert!(Model::connect()?.life().is_lit);
            Ok(())
        })?;
        assert_eq!(model.life().sleeps, 1);
        Ok(())
    }

    fn a_lid_that_opens_at_once_does_no_harm() -> Result<()> {
        let model = Model::connect()?;
        for round in 0..20 {
            let shut = millis(50 + 20 * round);
            model.act_after(shut, ShutLid);
            model.act_after(shut + Duration::from_micros(60 * round), OpenLid);
        }
        with_life_cycle(async || -> Result<()> {
            sleep(millis(500)).await;
            assert_eq!(LifeCycle::get()?.state(), State::Running);
            assert!(Model::connect()?.life().is_lit);
            Ok(())
        })
    }

    fn sleep_waits_until_it_is_no_longer_forbidden() -> Result<()> {
        let model = plan(&[(100, ShutLid), (1000, OpenLid)])?;
        with_life_cycle(async || -> Result<()> {
            let life = LifeCycle::get()?;
            let guard = life.forbid_sleep();
            assert!(timeout(millis(400), life.suspended()).await.is_err());
            let seen = Model::connect()?.life();
            assert_eq!((seen.sleeps, seen.sleeps_refused), (0, 1));
            drop(guard);
            assert_eq!(life.suspended().await, State::Asleep);
            Ok(())
        })?;
        assert_eq!(model.life().sleeps, 1);
        Ok(())
    }

    fn the_console_sleeps_in_the_menu_whatever_the_program_forbids() -> Result<()> {
        let model = plan(&[
            (100, Home),
            (200, ShutLid),
            (300, OpenLid),
            (400, Resume),
            (500, ShutLid),
            (600, OpenLid),
        ])?;
        with_life_cycle(async || -> Result<()> {
            let _guard = LifeCycle::get()?.forbid_sleep();
            sleep(millis(700)).await;
            assert!(Model::connect()?.life().is_lit);
            Ok(())
        })?;
        let life = model.life();
        assert_eq!((life.sleeps, life.sleeps_refused), (1, 1));
        Ok(())
    }

    fn home_and_the_lid_may_come_at_any_moment_of_each_other() -> Result<()> {
        let model = Model::connect()?;
        for round in 0..16 {
            let start = millis(50 + 100 * round);
            model.act_after(start + millis(1), Home);
            model.act_after(start + Duration::from_micros(400 * round), ShutLid);
            model.act_after(start + millis(30), OpenLid);
            model.act_after(start + millis(50), Resume);
        }
        model.act_after(millis(2000), Close);
        with_life_cycle(async || core::future::pending::<()>().await)?;
        assert_eq!(model.life().menu_visits, 17);
        Ok(())
    }

    fn screens_that_nobody_has_used_are_set_up() -> Result<()> {
        Model::connect()?.set(Switch::ScreensAreCold, true);
        with_life_cycle(async || -> Result<()> {
            timeout(millis(20), Screen::top()?.vblank()).await?;
            Ok(())
        })
    }

    fn an_idle_program_wakes_no_thread() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let (model, top) = (Model::connect()?, Screen::top()?);
            let mut input = leveret::input::Input::new()?;
            println!("everything has been used");
            top.vblank().await;
            assert!(timeout(millis(20), input.next()).await.is_err());
            drop(input);
            sleep(millis(40)).await;

            let before = model.wakes();
            sleep(Duration::from_secs(60)).await;
            assert_eq!(model.wakes() - before, 1, "only the sleep itself ends");
            Ok(())
        })
    }

    fn without_the_life_cycle_everything_refuses() -> Result<()> {
        leveret::test::require_own_process()?;
        let model = model_if_any();
        let count_calls = || model.as_ref().map(Model::kernel_calls);
        let calls = count_calls();
        let errors = [
            LifeCycle::get().unwrap_err(),
            Screen::top().unwrap_err(),
            Screen::bottom().unwrap_err(),
            leveret::input::Input::new().unwrap_err(),
        ];
        assert_eq!(
            errors.map(|error| error.kind()),
            [ErrorKind::Unsupported; 4]
        );
        assert_eq!(count_calls(), calls);
        Ok(())
    }
);
