//! A save leaves the old contents or the new. `power_cuts` has the rest.

use core::pin::pin;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use leveret::ErrorKind::*;
use leveret::app::{ExitGuard, LifeCycle};
use leveret::fs::{self, AtomicFile, File, SeekFrom};
use leveret::future::{join, join3};
use leveret::test::{Action, CardDelays, Model, Service, Switch, with_life_cycle};
use leveret::time::{Duration, Instant, sleep, timeout};
use leveret::{Result, Spawner, block_on, task_pool};

use crate::fixtures::*;
use crate::support::*;

const SAVE: &str = at!("save");
const OLD: &[u8] = &[b'o'; 1000];
const NEW: &[u8] = &[b'n'; 1200];
const CUT: &str = "the program, or the task's executor, ended first";

task_pool!(static TASKS: [2048 bytes; 2]);

async fn start_with_save() -> Result<Model> {
    let model = Model::connect()?;
    write_old_save().await?;
    Ok(model)
}

async fn write_old_save() -> Result<()> {
    start_afresh().await?;
    fs::write(SAVE, OLD).await
}

/// Whether the save has the new contents. It must have those or the old.
async fn is_new() -> Result<bool> {
    let mut buffer = [0; NEW.len()];
    let contents = &*fs::read(SAVE, &mut buffer).await?;
    assert!(contents == OLD || contents == NEW, "{}", contents.len());
    Ok(contents == NEW)
}

/// Writes 1 MiB once the exit has begun.
async fn save_at_exit(guard: ExitGuard) -> Result<()> {
    guard.requested().await;
    let mut file = AtomicFile::create(SAVE).await?;
    for _ in 0..8 {
        file.write_all(&PATTERN[..128 * KIB]).await?;
    }
    file.commit().await
}

fn quit_with_guarded_save(model: &Model) -> Result<()> {
    with_life_cycle(async |spawner: Spawner| -> Result<()> {
        let guard = LifeCycle::get()?.delay_exit();
        TASKS.spawn(spawner, || save_at_exit(guard))?;
        Ok(())
    })?;
    assert_eq!(block_on(fs::metadata(SAVE))??.len(), 1 << 20);
    assert_eq!(model.times_printed("error"), 0);
    Ok(())
}

leveret::tests!(
    async fn the_old_contents_can_be_read_until_the_commit() -> Result<()> {
        start_afresh().await?;
        fs::write(SAVE, OLD).await?;
        let mut file = AtomicFile::create(SAVE).await?;
        file.write_all(b"????").await?;
        file.write_all(&PATTERN[4..]).await?;
        file.seek(SeekFrom::Start(0)).await?;
        file.write_all(&PATTERN[..4]).await?;
        assert!(!is_new().await?);
        file.commit().await?;
        assert_holds(SAVE, &PATTERN).await
    }

    async fn a_save_under_way_shows_in_no_listing_and_a_dropped_one_leaves_nothing() -> Result<()> {
        write_old_save().await?;
        let free_bytes = fs::free_space().await?;
        let mut file = AtomicFile::create(SAVE).await?;
        file.write_all(&PATTERN).await?;
        assert!(!names_in("/").await?.contains(".leveret"));
        assert_eq!(names_in(at!("")).await?, "save ");
        // Azahar always gives the same free space.
        let meanwhile = fs::free_space().await?;
        if_on_model(|_| assert!(meanwhile < free_bytes));
        drop(file);
        assert_eq!(fs::free_space().await?, free_bytes);
        assert!(!is_new().await?);
        Ok(())
    }

    async fn a_card_that_fills_up_at_any_byte_keeps_the_old_contents() -> Result<()> {
        let model = start_with_save().await?;
        // The last two have room for the contents, but not for the journal.
        for free_bytes in [0, 600, 1199, 1200, 1210] {
            model.set_card_space(free_bytes);
            assert_fails(
                fs::write(SAVE, NEW).await,
                StorageFull,
                "save\": the SD card is full",
            );
            assert!(!is_new().await?);
            assert_eq!(fs::free_space().await?, free_bytes);
        }
        Ok(())
    }

    async fn a_card_that_is_pulled_at_any_byte_keeps_the_old_contents() -> Result<()> {
        let model = start_with_save().await?;
        let free_bytes = fs::free_space().await?;
        for bytes in [0, 600, 1200, 1210] {
            model.pull_card_after(bytes);
            assert_fails(fs::write(SAVE, NEW).await, NoCard, "was pulled");
            model.insert_card();
            assert!(!is_new().await?);
            assert_eq!(fs::free_space().await?, free_bytes);
        }
        Ok(())
    }

    async fn a_save_that_is_dropped_at_any_moment_leaves_the_old_or_the_new() -> Result<()> {
        write_old_save().await?;
        let mut outcomes = [0; 2];
        for limit in (0..).map(|step| micros(300 * step)) {
            let saved = timeout(limit, fs::write(SAVE, NEW)).await;
            outcomes[usize::from(is_new().await?)] += 1;
            if saved.is_ok() {
                break;
            }
            fs::write(SAVE, OLD).await?;
        }
        assert!(outcomes[0] > 1 && outcomes[1] > 1, "{outcomes:?}");
        if_on_model(|model| assert_eq!(model.times_printed("error"), 0));
        Ok(())
    }

    async fn a_commit_after_a_write_that_failed_or_was_dropped_is_refused() -> Result<()> {
        let model = start_with_save().await?;
        let mut file = AtomicFile::create(SAVE).await?;
        assert!(poll_once(pin!(file.write_all(&PATTERN))).is_pending());
        file.write_all(b"more").await?;
        assert_fails(file.commit().await, Aborted, "an earlier write");

        let mut file = AtomicFile::create(SAVE).await?;
        model.set_card_space(40_000);
        assert_fails(file.write_all(&PATTERN).await, StorageFull, "full");
        assert_fails(file.commit().await, Aborted, "an earlier write");
        assert!(!is_new().await?);
        Ok(())
    }

    async fn a_place_that_cannot_take_a_file_is_refused_at_once() -> Result<()> {
        start_afresh().await?;
        fs::write(SAVE, OLD).await?;
        for (path, kind, words) in [
            (at!("missing/a"), NotFound, "a folder on the path"),
            (at!("save/a"), NotFound, "a folder on the path"),
            ("/leveret-tests", IsADirectory, "that is a folder"),
            ("/", IsADirectory, "is a folder"),
            ("romfs:/a", ReadOnlyFilesystem, "RomFS"),
        ] {
            assert_fails(AtomicFile::create(path).await, kind, words);
        }
        Ok(())
    }

    async fn a_file_that_is_open_is_not_replaced_but_one_that_was_dropped_is() -> Result<()> {
        let model = start_with_save().await?;
        let reader = File::open(SAVE).await?;
        assert_fails(fs::write(SAVE, NEW).await, InUse, "open elsewhere");
        assert!(!is_new().await?);

        let mut file = AtomicFile::create(SAVE).await?;
        file.write_all(NEW).await?;
        model.slow_requests(Service::Files, command::CLOSE, millis(20));
        drop(reader);
        file.commit().await?;
        assert!(is_new().await?);
        Ok(())
    }

    async fn nobody_finds_the_file_missing_during_the_swap() -> Result<()> {
        write_old_save().await?;
        if_on_model(|model| model.set_card_delays(CardDelays::Random));
        let save = async |bytes| {
            for _ in 0..10 {
                fs::write(SAVE, bytes).await.unwrap();
            }
        };
        let look = async {
            for _ in 0..60 {
                assert_eq!(fs::exists(SAVE).await, Ok(true));
                // It is in use while a worker looks at the file.
                let refusal = fs::remove_dir(at!("")).await.unwrap_err();
                assert!(matches!(refusal.kind(), DirectoryNotEmpty | InUse));
            }
        };
        join3(save(OLD), save(NEW), look).await;
        is_new().await.map(drop)
    }

    async fn a_folder_that_is_moved_during_a_save_takes_the_old_or_the_new_along() -> Result<()> {
        write_old_save().await?;
        for delay in (0..40).map(|step| micros(250 * step)) {
            let move_folder = async {
                sleep(delay).await;
                fs::rename(at!(""), "/moved").await
            };
            let (saved, moved) = join(fs::write(SAVE, NEW), move_folder).await;
            if moved.is_ok() {
                fs::rename("/moved", at!("")).await?;
            }
            assert_eq!(is_new().await?, saved.is_ok());
            fs::write(SAVE, OLD).await?;
        }
        Ok(())
    }

    fn an_exit_at_any_moment_leaves_the_new_contents_or_says_that_it_left_the_old() -> Result<()> {
        let model = block_on(start_with_save())??;
        let mut outcomes = [0; 2];
        for delay in (1..30).map(|step| micros(500 * step)) {
            with_life_cycle(async move |spawner: Spawner| -> Result<()> {
                TASKS.spawn(spawner, || fs::write(SAVE, NEW))?;
                sleep(delay).await;
                Ok(())
            })?;
            let is_new = block_on(is_new())??;
            assert_eq!(model.times_printed(CUT), u32::from(!is_new), "{delay:?}");
            assert_eq!(model.times_printed("cannot save"), u32::from(!is_new));
            outcomes[usize::from(is_new)] += 1;
            block_on(fs::write(SAVE, OLD))??;
            model.take_printed(&mut [0; 512]);
            model.relaunch();
        }
        assert!(outcomes[0] > 1 && outcomes[1] > 1, "{outcomes:?}");
        Ok(())
    }

    fn an_exit_in_the_middle_of_a_plain_write_says_so() -> Result<()> {
        let model = block_on(start_on_model())??;
        with_life_cycle(async |spawner: Spawner| -> Result<()> {
            let mut long = File::create(at!("long")).await?;
            let mut short = File::create(at!("short")).await?;
            TASKS.spawn(spawner, async move || long.write_all(&PATTERN).await)?;
            TASKS.spawn(spawner, async move || short.write_all(NEW).await)?;
            leveret::task::yield_now().await;
            Ok(())
        })?;
        let report = r#"cannot finish writing to "sdmc:/leveret-tests/long""#;
        assert_eq!(
            (model.times_printed(report), model.times_printed(CUT)),
            (1, 1)
        );
        block_on(assert_holds(at!("short"), NEW))?
    }

    fn a_guarded_save_outlasts_a_shut_lid() -> Result<()> {
        let model = block_on(start_with_save())??;
        model.set(Switch::TickStopsInSleep, false);
        model.act_after(millis(100), Action::ShutLid);
        model.act_after(Duration::from_secs(3600), Action::OpenLid);
        quit_with_guarded_save(&model)?;
        assert_eq!(model.life().sleeps, 1);
        Ok(())
    }

    fn a_guarded_save_on_a_slow_card_is_not_cut_while_it_makes_progress() -> Result<()> {
        let model = block_on(start_with_save())??;
        model.slow_requests(Service::Files, command::WRITE, millis(1000));
        let start = Instant::now();
        quit_with_guarded_save(&model)?;
        assert!(start.elapsed() > millis(32_000));
        Ok(())
    }

    fn a_task_that_saves_now_and_then_does_not_keep_a_stuck_guard_alive() -> Result<()> {
        leveret::test::require_own_process()?;
        block_on(write_old_save())??;
        static PAUSES: AtomicU32 = AtomicU32::new(0);
        let start = Instant::now();
        with_life_cycle(async || -> Result<()> {
            let life = LifeCycle::get()?;
            let _guard = life.delay_exit();
            life.exit();
            loop {
                fs::write(SAVE, NEW).await?;
                sleep(millis(100)).await;
                PAUSES.fetch_add(1, Relaxed);
            }
        })?;
        // Only the pauses count towards the 3 s, so the whole time depends on the card.
        let pauses = PAUSES.load(Relaxed);
        assert!((25..35).contains(&pauses), "{pauses}");
        if_on_model(|model| {
            assert!(start.elapsed() < millis(5000));
            assert_eq!(model.times_printed("the exit waited"), 1);
        });
        Ok(())
    }
);
