//! The ways in which a program ends.

use core::future::pending;

use leveret::app::{LifeCycle, State};
use leveret::horizon::{Platform, Resource};
use leveret::input::Input;
use leveret::screen::Screen;
use leveret::test::Action::{Close, Home, OpenLid, Power, Resume, ShutLid, Shutdown};
use leveret::test::{Exit, Model, Switch, with_life_cycle};
use leveret::time::{Duration, Instant, sleep};
use leveret::{Error, ErrorKind, Result, Spawner, task_pool, thread};

use crate::support::plan;
use crate::support::{Counter, Log, STACKS, if_on_model, millis};

static DROPS: Counter = Counter::new();
static STEPS: Log<&str> = Log::new();

async fn save(life: LifeCycle, time: Duration) {
    let _token = DROPS.token();
    let guard = life.delay_exit();
    guard.requested().await;
    STEPS.push("saving");
    sleep(time).await;
    STEPS.push("saved");
}

task_pool!(static SAVE: [save; 2]);

fn start_saver(spawner: Spawner, time: Duration) -> Result<()> {
    let life = LifeCycle::get()?;
    SAVE.spawn(spawner, move || save(life, time))?;
    Ok(())
}

/// Only the ARM model plays Luma3DS.
fn has_launcher() -> bool {
    Platform::current() == Platform::ArmModel
}

leveret::tests!(
    fn a_program_that_ends_goes_back_to_where_it_came_from() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(|| ())?;
        let route = match has_launcher() {
            true => Exit::Restarted,
            false => Exit::Closed,
        };
        assert_eq!(model.life().exit, Some(route));
        Ok(())
    }

    fn without_a_home_menu_luma_is_asked_for_the_restart() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::NoHomeMenu, true);
        let start = Instant::now();
        with_life_cycle(|| ())?;
        let route = match has_launcher() {
            true => Exit::Unregistered,
            false => Exit::Closed,
        };
        assert_eq!(model.life().exit, Some(route));
        assert!(start.elapsed() < millis(500), "its answer was not seen");
        Ok(())
    }

    fn without_a_home_menu_home_is_declined_and_power_ends_the_program() -> Result<()> {
        let model = plan(&[(100, Home), (300, Power)])?;
        model.set(Switch::NoHomeMenu, true);
        with_life_cycle(async || -> Result<()> {
            sleep(millis(200)).await;
            assert_eq!(LifeCycle::get()?.state(), State::Running);
            STEPS.push("went on");
            pending().await
        })?;
        assert_eq!(STEPS.take(), ["went on"]);
        let life = model.life();
        assert_eq!((life.homes_declined, life.menu_visits), (1, 0));
        assert!(life.exit.is_some());
        Ok(())
    }

    fn the_exit_gives_everything_back_and_the_program_can_run_again() -> Result<()> {
        let model = Model::connect()?;
        let resources = [Resource::Threads, Resource::Events, Resource::Semaphores];
        let count = || (model.open_handles(), resources.map(Resource::usage));
        let before = count();
        for _ in 0..2 {
            with_life_cycle(async || -> Result<()> {
                let (_input, top) = (Input::new()?, Screen::top()?);
                top.vblank().await;
                Ok(())
            })?;
            assert_eq!(count(), before);
            model.relaunch();
        }
        Ok(())
    }

    fn an_error_from_main_fails_the_program_which_still_leaves_in_order() -> Result<()> {
        leveret::test::require_own_process()?;
        let failure = || Err::<(), _>(Error::new(ErrorKind::Other, "no carrots"));
        assert!(with_life_cycle(failure).is_err());
        if_on_model(|model| assert!(model.life().exit.is_some()));
        Ok(())
    }

    fn a_shutdown_drops_main_where_it_waits() -> Result<()> {
        let model = plan(&[(100, Shutdown)])?;
        with_life_cycle(async || {
            let _token = DROPS.token();
            pending::<()>().await;
        })?;
        let life = model.life();
        assert_eq!((DROPS.take(), life.menu_visits), (1, 0));
        assert_eq!(life.exit, Some(Exit::Closed));
        Ok(())
    }

    fn any_thread_can_begin_the_exit() -> Result<()> {
        with_life_cycle(async || -> Result<()> {
            let (_token, life) = (DROPS.token(), LifeCycle::get()?);
            let guard = life.delay_exit();
            assert!(!life.is_exiting());
            thread::spawn(&STACKS[0], move || life.exit())?.await?;
            assert!(life.is_exiting());
            drop(guard);
            pending().await
        })?;
        assert_eq!(DROPS.take(), 1);
        Ok(())
    }

    fn guards_let_tasks_finish_after_the_program_is_closed() -> Result<()> {
        plan(&[(100, Close)])?;
        let start = Instant::now();
        with_life_cycle(async |spawner| -> Result<()> {
            start_saver(spawner, millis(200))?;
            start_saver(spawner, millis(500))?;
            pending().await
        })?;
        assert_eq!(STEPS.take(), ["saving", "saving", "saved", "saved"]);
        assert_eq!(DROPS.take(), 2);
        assert!(start.elapsed() < millis(800));
        Ok(())
    }

    fn guards_let_tasks_finish_after_main_has_returned() -> Result<()> {
        with_life_cycle(async |spawner| {
            start_saver(spawner, millis(50))?;
            sleep(millis(1)).await;
            Ok::<_, Error>(())
        })?;
        assert_eq!(STEPS.take(), ["saving", "saved"]);
        assert_eq!(DROPS.take(), 1);
        Ok(())
    }

    fn a_guard_lets_a_thread_finish_after_a_blocking_main_has_returned() -> Result<()> {
        let mut saver = None;
        with_life_cycle(|| -> Result<()> {
            let guard = LifeCycle::get()?.delay_exit();
            saver = Some(thread::spawn(&STACKS[0], move || {
                guard.blocking_requested();
                thread::sleep(millis(200));
                STEPS.push("saved");
            })?);
            Ok(())
        })?;
        assert_eq!(STEPS.take(), ["saved"]);
        saver.unwrap().join();
        Ok(())
    }

    fn a_guard_delays_the_exit_for_three_seconds_at_most() -> Result<()> {
        let model = plan(&[(100, Close)])?;
        let start = Instant::now();
        with_life_cycle(async |spawner| -> Result<()> {
            start_saver(spawner, Duration::MAX)?;
            pending().await
        })?;
        assert!((millis(3100)..millis(3300)).contains(&start.elapsed()));
        assert_eq!((&STEPS.take()[..], DROPS.take()), (&["saving"][..], 1));
        assert_eq!(
            model.times_printed("error: the exit waited 3000 ms for a guard"),
            1
        );
        assert_eq!(model.life().exit, Some(Exit::Closed));
        Ok(())
    }

    fn the_guards_limit_stands_still_while_the_console_sleeps() -> Result<()> {
        let model = plan(&[(100, ShutLid), (60_000, OpenLid)])?;
        model.set(Switch::TickStopsInSleep, false);
        with_life_cycle(async || -> Result<()> {
            let life = LifeCycle::get()?;
            let _guard = life.delay_exit();
            life.exit();
            for _ in 0..200 {
                sleep(millis(10)).await;
            }
            STEPS.push("saved");
            Ok(())
        })?;
        assert_eq!(STEPS.take(), ["saved"]);
        assert_eq!(model.life().sleeps, 1);
        Ok(())
    }

    fn a_blocking_frame_loop_ends_when_closed_from_the_menu() -> Result<()> {
        let model = plan(&[(100, Close)])?;
        with_life_cycle(|| -> Result<()> {
            let (life, mut top) = (LifeCycle::get()?, Screen::top()?);
            while !life.is_exiting() {
                top.present();
                top.blocking_vblank();
            }
            // The screens are gone, and a last few frames still keep their pace.
            let start = top.blocking_vblank();
            top.present();
            let took = top.blocking_vblank() - start;
            assert!((millis(16)..millis(18)).contains(&took), "{took:?}");
            Ok(())
        })?;
        assert_eq!(model.life().exit, Some(Exit::Closed));
        Ok(())
    }

    fn threads_that_block_on_the_buttons_or_the_exit_are_released() -> Result<()> {
        plan(&[(100, Close)])?;
        with_life_cycle(|| -> Result<()> {
            let guard = LifeCycle::get()?.delay_exit();
            let waiter = thread::spawn(&STACKS[0], move || guard.blocking_requested())?;
            let error = Input::new()?.blocking_next().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Closed);
            waiter.join();
            Ok(())
        })
    }

    fn a_program_that_ends_in_the_menu_leaves_once_it_is_resumed() -> Result<()> {
        let model = plan(&[(100, Home), (8000, Resume)])?;
        let start = Instant::now();
        with_life_cycle(async || -> Result<()> {
            assert_eq!(LifeCycle::get()?.suspended().await, State::InMenu);
            Ok(())
        })?;
        assert!(start.elapsed() > millis(7990));
        assert!(model.life().exit.is_some());
        Ok(())
    }

    fn a_program_that_ends_as_the_console_falls_asleep_leaves_on_waking() -> Result<()> {
        let model = plan(&[(100, ShutLid), (1000, OpenLid)])?;
        with_life_cycle(async || -> Result<()> {
            assert_eq!(LifeCycle::get()?.suspended().await, State::Asleep);
            Ok(())
        })?;
        assert!(model.life().exit.is_some());
        Ok(())
    }

    #[should_panic(expected = "thread 'main' is still busy")]
    fn a_main_that_ignores_the_close_is_named_and_left_behind() -> Result<()> {
        plan(&[(100, Close)])?;
        with_life_cycle(|| thread::sleep(Duration::from_secs(3600)))
    }
);
