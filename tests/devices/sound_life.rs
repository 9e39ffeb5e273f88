//! Sound through the life cycle, and with a firmware or a DSP that is bad.

use core::future::pending;

use leveret::app::{ExitGuard, LifeCycle};
use leveret::audio::Audio;
use leveret::test::Action::{self, Close, Home, OpenLid, Power, Resume, ShutLid};
use leveret::test::{Exit, Fault, Model, Service, with_life_cycle};
use leveret::time::{Instant, sleep, timeout};
use leveret::{Error, ErrorKind, Result, Spawner, fs, task_pool};

use crate::listening::{MONO, assert_heard_counting, counted, counting_clip};
use crate::support::{millis, plan};

fn carries_on_after(actions: &[(u64, Action<'_>)], gaps: u32) -> Result<()> {
    let model = plan(actions)?;
    model.set_fault(Fault::DspReportsLate, model.seed() % 2 == 1);
    with_life_cycle(async || -> Result<()> {
        let mut stream = Audio::open().await?.stream(MONO)?;
        stream.write_all(counted(10_000)).await?;
        stream.drain().await?;
        assert_eq!(stream.underruns(), 0);
        Ok(())
    })?;
    assert_heard_counting(10_000, gaps);
    assert_eq!(model.sound().loads, 1 + gaps);
    Ok(())
}

#[track_caller]
fn assert_advises_a_dump(error: Error, kind: ErrorKind) {
    let text = heapless::format!(256; "{error}").unwrap();
    assert!(text.contains("sdmc:/3ds/dspfirm.cdc") && text.contains("Dump DSP firmware"));
    assert_eq!(error.kind(), kind);
}

async fn play_a_farewell(guard: ExitGuard, audio: Audio) {
    guard.requested().await;
    let mut stream = audio.stream(MONO).unwrap();
    for _ in 0..10 {
        stream.write_all(counted(10_000)).await.unwrap();
    }
    stream.drain().await.unwrap();
    let voice = audio.play(counting_clip(10_000)).unwrap();
    voice.finished().await.unwrap();
    leveret::println!("farewell");
}

task_pool!(static FAREWELL: [play_a_farewell; 1]);

leveret::tests!(
    fn sound_carries_on_from_the_same_sample_after_home() -> Result<()> {
        carries_on_after(
            &[(200, Home), (900, Resume), (1000, Home), (1500, Resume)],
            2,
        )
    }

    fn sound_carries_on_from_the_same_sample_after_sleep() -> Result<()> {
        carries_on_after(&[(200, ShutLid), (5000, OpenLid)], 1)
    }

    fn a_sleep_in_the_menu_does_not_bring_the_sound_back() -> Result<()> {
        carries_on_after(
            &[(200, Home), (400, ShutLid), (600, OpenLid), (900, Resume)],
            1,
        )
    }

    fn sound_that_is_opened_in_the_menu_waits_for_the_return() -> Result<()> {
        let model = plan(&[(100, Home), (900, Resume)])?;
        with_life_cycle(async || -> Result<()> {
            sleep(millis(300)).await;
            let audio = Audio::open().await?;
            assert_eq!(LifeCycle::get()?.state(), leveret::app::State::Running);
            audio.play(counting_clip(100))?.finished().await
        })?;
        assert_eq!(model.sound().loads, 1);
        assert_heard_counting(100, 0);
        Ok(())
    }

    fn a_program_that_plays_for_ever_is_closed_at_once_and_leaves_nothing_open() -> Result<()> {
        for action in [Close, Power, Action::Shutdown] {
            let model = plan(&[(200, action)])?;
            let (start, handles) = (Instant::now(), model.open_handles());
            with_life_cycle(async || -> Result<()> {
                let mut stream = Audio::open().await?.stream(MONO)?;
                loop {
                    stream.write_all(counted(10_000)).await?;
                }
            })?;
            assert!(start.elapsed() < millis(350));
            assert_eq!(model.life().exit, Some(Exit::Closed));
            assert_eq!(model.sessions(Service::Dsp), 0);
            assert_eq!(model.open_handles(), handles);
            model.relaunch();
        }
        Ok(())
    }

    fn waits_for_sound_end_once_the_program_is_closed_from_the_menu() -> Result<()> {
        let (model, start) = (plan(&[(200, Close)])?, Instant::now());
        with_life_cycle(async |spawner: Spawner| -> Result<()> {
            let (guard, audio) = (LifeCycle::get()?.delay_exit(), Audio::open().await?);
            FAREWELL.spawn(spawner, move || play_a_farewell(guard, audio))?;
            pending().await
        })?;
        assert_eq!(model.times_printed("farewell"), 1);
        assert!(start.elapsed() < millis(500));
        Ok(())
    }

    fn a_loop_over_a_sound_that_has_ended_still_times_out() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let voice = Audio::open().await?.play(counting_clip(100))?;
            let looping = async { while voice.finished().await.is_ok() {} };
            assert!(timeout(millis(30), looping).await.is_err());
            Ok(())
        })
    }

    fn a_missing_or_damaged_firmware_is_an_error_that_says_how_to_dump_it() -> Result<()> {
        const PATH: &str = "sdmc:/3ds/dspfirm.cdc";
        let model = Model::connect()?;
        model.set_fault(Fault::DspNeedsFirmware, true);
        with_life_cycle(async move || -> Result<()> {
            assert_advises_a_dump(Audio::open().await.unwrap_err(), ErrorKind::NotFound);

            let mut image = [0; 0x400];
            image[0x100..0x108].copy_from_slice(b"DSP1\0\x04\0\0");
            fs::create_dir_all("sdmc:/3ds").await?;
            for damaged in [&[][..], &image[1..], &image[..0x3FF]] {
                fs::write(PATH, damaged).await?;
                assert_advises_a_dump(Audio::open().await.unwrap_err(), ErrorKind::InvalidData);
            }
            fs::write(PATH, &image).await?;
            model.set_fault(Fault::DspRefusesFirmware, true);
            assert_advises_a_dump(Audio::open().await.unwrap_err(), ErrorKind::InvalidData);

            model.set_fault(Fault::DspRefusesFirmware, false);
            let voice = Audio::open().await?.play(counting_clip(100))?;
            voice.finished().await?;
            assert_heard_counting(100, 0);
            Ok(())
        })
    }

    fn a_dsp_that_hangs_fails_its_sounds_and_holds_up_neither_home_nor_the_exit() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let model = Model::connect()?;
            let audio = Audio::open().await?;
            let voice = audio.play(counting_clip(100).looped())?;
            model.set_fault(Fault::DspHangs, true);
            model.act(Home);
            model.act(Resume);
            let error = voice.finished().await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::TimedOut);
            assert_eq!(audio.play(counting_clip(1)), Err(error));
            assert_eq!(Audio::open().await.unwrap_err(), error);

            model.set_fault(Fault::DspHangs, false);
            Audio::open().await?;
            audio.play(counting_clip(100))?.finished().await?;
            model.set_fault(Fault::DspHangs, true);
            Ok(())
        })?;
        assert_eq!(model.life().menu_visits, 1);
        assert_eq!(model.times_printed("still busy"), 0);
        Ok(())
    }
);
