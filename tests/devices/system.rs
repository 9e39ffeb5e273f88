//! The clock, random bytes, the battery, the settings and the processor's speed.

use leveret::app::LifeCycle;
use leveret::keyboard::Keyboard;
use leveret::system::{self, ConsoleModel, DateTime, Language, Region, Weekday};
use leveret::test::{Action, Fault, Model, Service, Switch, with_life_cycle};
use leveret::time::{Duration, sleep};
use leveret::{ErrorKind, Result};

use crate::support::{STACKS, millis, on_other_core, plan};

/// 2024-02-29 23:59:58.
const LEAP_DAY: DateTime = DateTime::from_timestamp_millis(1_709_251_198_000);

fn millis_since(earlier: DateTime) -> u128 {
    system::now()
        .checked_duration_since(earlier)
        .unwrap()
        .as_millis()
}

#[cfg(not(target_os = "horizon"))]
leveret::getrandom_backend!();

leveret::tests!(
    fn the_calendar_has_its_leap_years_and_its_ends() {
        for (millis, text, weekday) in [
            (i64::MIN, "1970-01-01 00:00:00.000", Weekday::Thursday),
            (951_868_799_999, "2000-02-29 23:59:59.999", Weekday::Tuesday),
            (
                1_735_689_599_001,
                "2024-12-31 23:59:59.001",
                Weekday::Tuesday,
            ),
            (
                4_107_542_400_000,
                "2100-03-01 00:00:00.000",
                Weekday::Monday,
            ),
            (i64::MAX, "9999-12-31 23:59:59.999", Weekday::Friday),
        ] {
            let time = DateTime::from_timestamp_millis(millis);
            assert_eq!(heapless::format!(32; "{time:?}").unwrap(), text);
            assert_eq!(time.weekday(), weekday);
        }
    }

    #[cfg(feature = "chrono")]
    fn the_calendar_agrees_with_chrono() {
        use chrono::{Datelike, NaiveDateTime, Timelike};
        let step = if cfg!(target_os = "horizon") { 97 } else { 1 };
        for day in (0..50_000).step_by(step) {
            let time = DateTime::from_timestamp_millis(day * 86_400_000 + day * 1700);
            let theirs = NaiveDateTime::from(time);
            let ours = [
                time.month(),
                time.day(),
                time.weekday() as u8,
                time.hour(),
                time.minute(),
            ];
            let weekday = theirs.weekday().num_days_from_monday();
            let expected = [
                theirs.month(),
                theirs.day(),
                weekday,
                theirs.hour(),
                theirs.minute(),
            ];
            assert_eq!(
                (time.year().into(), ours.map(u32::from)),
                (theirs.year(), expected)
            );
            assert_eq!(DateTime::from(theirs), time);
        }
    }

    async fn the_clock_runs_on_through_the_systems_hourly_records() -> Result<()> {
        let model = Model::connect()?;
        model.set_noise(false);
        model.set_date_time(LEAP_DAY);
        for half_hours in 1..6 {
            sleep(Duration::from_secs(1800)).await;
            assert!(millis_since(LEAP_DAY).abs_diff(half_hours * 1_800_000) <= 2);
        }
        let now = system::now();
        assert_eq!(
            (now.year(), now.month(), now.day(), now.hour()),
            (2024, 3, 1, 2)
        );
        assert_eq!(LEAP_DAY.checked_duration_since(now), None);
        Ok(())
    }

    async fn a_drift_fades_over_an_hour() -> Result<()> {
        let model = Model::connect()?;
        model.set_noise(false);
        model.set_date_time(LEAP_DAY);
        model.set_fault(Fault::ClockDrifts, true);
        assert!(millis_since(LEAP_DAY).abs_diff(500) <= 2);
        sleep(Duration::from_secs(1800)).await;
        assert!(millis_since(LEAP_DAY).abs_diff(1_800_250) <= 2);
        Ok(())
    }

    fn the_clock_counts_a_sleep_in_which_the_tick_stops() -> Result<()> {
        let model = plan(&[(100, Action::ShutLid), (60_000, Action::OpenLid)])?;
        model.set(Switch::TickStopsInSleep, true);
        model.set_date_time(LEAP_DAY);
        with_life_cycle(async || sleep(millis(300)).await)?;
        assert!((60_000..61_000).contains(&millis_since(LEAP_DAY)));
        Ok(())
    }

    fn in_a_test_the_seed_decides_the_clock_and_the_random_bytes() -> Result<()> {
        let is_seed_0 = Model::connect()?.seed() == 0;
        assert_eq!(system::now().timestamp() == 1_735_732_800, is_seed_0);
        let bytes = u64::from_le_bytes(system::random()?);
        assert_eq!(bytes == 0xC2CC_A5E0_BFBA_9636, is_seed_0, "{bytes:#X}");
        Ok(())
    }

    fn any_thread_gets_fresh_random_bytes_of_any_length() -> Result<()> {
        system::fill_random(&mut [])?;
        let mut bytes = [0; 4096 + 17];
        system::fill_random(&mut bytes)?;
        assert!(bytes.rchunks_exact(16).all(|part| part != [0; 16]));
        let others = on_other_core(&STACKS[0], system::random::<16>).join()?;
        assert_ne!(others, bytes[..16]);
        Ok(())
    }

    fn a_failure_gives_an_error_and_no_weaker_bytes() -> Result<()> {
        let model = Model::connect()?;
        model.set_fault(Fault::RandomFails, true);
        assert!(system::random::<4>().unwrap_err().code().is_some());
        assert_eq!(model.sessions(Service::Random), 0);
        Ok(())
    }

    #[cfg(feature = "rand_core")]
    fn rand_core_draws_on_the_system() -> Result<()> {
        use rand_core::TryRng;
        let (model, mut rng) = (Model::connect()?, system::SystemRng);
        assert_ne!(rng.try_next_u64()?, rng.try_next_u64()?);
        model.set_fault(Fault::RandomFails, true);
        assert!(rng.try_next_u32().is_err() && rng.try_fill_bytes(&mut [0]).is_err());
        Ok(())
    }

    #[cfg(not(target_os = "horizon"))]
    fn the_back_end_has_the_symbol_that_getrandom_calls() -> Result<()> {
        unsafe extern "Rust" {
            fn __getrandom_v03_custom(
                start: *mut u8,
                length: usize,
            ) -> Result<(), getrandom::Error>;
        }
        // SAFETY: the pointer and the length are a slice's.
        let fill =
            |bytes: &mut [u8]| unsafe { __getrandom_v03_custom(bytes.as_mut_ptr(), bytes.len()) };
        let (model, mut bytes) = (Model::connect()?, [0; 16]);
        assert!(fill(&mut bytes).is_ok() && bytes != [0; 16]);
        model.set_fault(Fault::RandomFails, true);
        assert!(fill(&mut bytes).is_err());
        Ok(())
    }

    fn the_battery_has_a_level_and_a_percentage() -> Result<()> {
        let model = Model::connect()?;
        for (percent, level) in [(0, 0), (5, 1), (10, 2), (30, 3), (60, 4), (61, 5)] {
            model.act(Action::Battery(percent));
            assert_eq!(
                (system::battery_percent()?, system::battery().level),
                (percent, level)
            );
        }
        for (action, expected) in [
            (Action::Charger(true), (true, true)),
            (Action::Battery(100), (true, false)),
            (Action::Charger(false), (false, false)),
        ] {
            model.act(action);
            let battery = system::battery();
            assert_eq!((battery.is_plugged_in, battery.is_charging), expected);
        }
        assert_eq!(model.sessions(Service::BatteryGauge), 0);
        model.set_fault(Fault::BatteryGaugeIsBusy, true);
        assert_eq!(
            system::battery_percent().unwrap_err().kind(),
            ErrorKind::InUse
        );
        model.set(Switch::PosesAsCitra, true);
        assert_eq!(
            system::battery_percent().unwrap_err().kind(),
            ErrorKind::Unsupported
        );
        Ok(())
    }

    async fn wifi_the_slider_and_the_headphones_are_read_with_no_call() -> Result<()> {
        let read = || {
            (
                system::wifi_strength(),
                system::slider_3d(),
                system::has_headphones(),
            )
        };
        let model = plan(&[
            (5, Action::WifiStrength(0)),
            (5, Action::Slider(25)),
            (5, Action::Headphones(true)),
        ])?;
        let calls = model.kernel_calls();
        assert_eq!(read(), (Some(3), 0.0, false));
        assert_eq!(model.kernel_calls(), calls);
        sleep(millis(10)).await;
        assert_eq!(read(), (Some(0), 0.25, true));
        model.network().set_wifi(false);
        assert_eq!(system::wifi_strength(), None);
        Ok(())
    }

    fn the_settings_are_read_or_give_an_error() -> Result<()> {
        let model = Model::connect()?;
        assert_eq!(
            (system::language()?.tag(), system::region()?),
            ("en", Region::Europe)
        );
        model.set_locale(Language::TraditionalChinese, Region::Taiwan);
        assert_eq!(
            (system::language()?.tag(), system::region()?),
            ("zh-Hant", Region::Taiwan)
        );
        for (is_old, expected) in [(true, ConsoleModel::Old3ds), (false, ConsoleModel::New3ds)] {
            model.set(Switch::Old3ds, is_old);
            assert_eq!((system::model()?, expected.is_new()), (expected, !is_old));
        }
        let errors = || {
            [
                system::language().err(),
                system::region().err(),
                system::model().err(),
            ]
        };
        model.set_fault(Fault::SettingsAreUnknown, true);
        assert!(
            errors()
                .iter()
                .all(|error| error.unwrap().kind() == ErrorKind::InvalidData)
        );
        model.set_fault(Fault::SettingsFail, true);
        assert!(errors().iter().all(|error| error.unwrap().code().is_some()));
        Ok(())
    }

    fn the_higher_speed_outlasts_the_menu_sleep_and_the_keyboard_but_not_the_exit() -> Result<()> {
        let steps = [
            (100, Action::Home),
            (200, Action::Resume),
            (300, Action::ShutLid),
            (400, Action::OpenLid),
        ];
        let model = plan(&steps)?;
        model.set(Switch::Old3ds, false);
        with_life_cycle(async || -> Result<()> {
            let (model, life) = (Model::connect()?, LifeCycle::get()?);
            assert!(system::set_fast_cpu(true)?);
            for _ in 0..2 {
                life.suspended().await;
                life.resumed().await;
                assert!(model.life().is_cpu_fast);
            }
            model.act(Action::Cancel);
            Keyboard::new().read::<4>().await?;
            assert!(model.life().is_cpu_fast);

            assert!(!system::set_fast_cpu(false)?);
            model.act(Action::Cancel);
            Keyboard::new().read::<4>().await?;
            assert!(!model.life().is_cpu_fast);
            system::set_fast_cpu(true).map(drop)
        })?;
        assert!(!model.life().is_cpu_fast);
        Ok(())
    }

    fn the_higher_speed_needs_the_life_cycle_a_new_3ds_and_the_systems_consent() -> Result<()> {
        Model::connect()?;
        assert_eq!(
            system::set_fast_cpu(true).unwrap_err().kind(),
            ErrorKind::Unsupported
        );
        with_life_cycle(|| -> Result<()> {
            let model = Model::connect()?;
            model.set_fault(Fault::SpeedIsRefused, true);
            model.set(Switch::Old3ds, true);
            assert!(!system::set_fast_cpu(true)?);
            model.set(Switch::Old3ds, false);
            assert!(system::set_fast_cpu(true).is_err());
            Ok(())
        })
    }
);
