//! Sound that is written while it plays.

use core::mem;
use core::pin::pin;

use leveret::audio::{Audio, Encoding, Format, Stream};
use leveret::future::join;
use leveret::test::{Fault, Model, with_life_cycle};
use leveret::thread::{Builder, Priority, Stack};
use leveret::time::{Instant, sleep};
use leveret::{ErrorKind, Result};

use crate::listening::{Heard, MONO, STEREO, assert_heard_counting, count, counted, listen};
use crate::support::{millis, poll_once};

fn with_stream(
    format: Format,
    test: impl AsyncFnOnce(Stream, Audio, Model) -> Result<()> + 'static,
) -> Result<()> {
    let model = Model::connect()?;
    with_life_cycle(async move || {
        let audio = Audio::open().await?;
        test(audio.stream(format)?, audio, model).await
    })
}

leveret::tests!(
    fn a_writer_is_held_back_and_every_sample_is_played_once() -> Result<()> {
        with_stream(STEREO, async |mut stream, _, model| {
            model.set_fault(Fault::DspReportsLate, model.seed() % 2 == 1);
            let start = Instant::now();
            // The pieces end in the middle of a pair, and the ring's end in the middle of a piece.
            for first in (0..50_000).step_by(125) {
                let piece: [i16; 125] = core::array::from_fn(|at| count((first + at) / 2));
                stream.write_all(&piece).await?;
                assert!(stream.buffered() <= millis(501));
            }
            assert!(start.elapsed() > millis(250));
            stream.drain().await?;
            assert_eq!(stream.voice().position().unwrap().as_millis(), 763);
            assert_eq!((stream.underruns(), stream.buffered()), (0, millis(0)));
            assert_heard_counting(25_000, 0);
            Ok(())
        })
    }

    fn late_samples_count_as_an_underrun_and_those_after_a_drain_do_not() -> Result<()> {
        with_stream(MONO, async |mut stream, audio, model| {
            for is_late in [false, true] {
                model.set_fault(Fault::DspReportsLate, is_late);
                stream.write_all(counted(1001)).await?;
                sleep(millis(100)).await;
                stream.write_all(&counted(2001)[1001..]).await?;
                stream.drain().await?;
                sleep(millis(100)).await;
                assert_heard_counting(2001, 1);
            }
            assert_eq!((stream.underruns(), audio.underruns()), (2, 2));
            Ok(())
        })
    }

    fn a_writer_that_barely_keeps_up_loses_nothing_and_has_each_gap_counted() -> Result<()> {
        with_stream(MONO, async |mut stream, _, _| {
            for (index, piece) in counted(4000).chunks(200).enumerate() {
                stream.write_all(piece).await?;
                sleep(millis(3 + index as u64 % 12)).await;
            }
            stream.drain().await?;
            let heard = listen(|index, sample| assert_eq!(sample, [count(index); 2]));
            assert_eq!(heard.samples, 4000);
            assert!((1..=stream.underruns()).contains(&heard.gaps), "{heard:?}");
            Ok(())
        })
    }

    fn samples_that_reach_a_voice_which_has_just_stopped_are_sent_again() -> Result<()> {
        with_stream(MONO, async |mut stream, _, model| {
            model.set_fault(Fault::DspReportsLate, true);
            for pause in (20..40).step_by(3) {
                stream.write_all(counted(700)).await?;
                sleep(millis(pause)).await;
                stream.write_all(&counted(1400)[700..]).await?;
                stream.drain().await?;
                let heard = listen(|index, sample| assert_eq!(sample, [count(index); 2]));
                assert_eq!(heard.samples, 1400);
            }
            Ok(())
        })
    }

    fn the_ids_of_the_buffers_start_again_with_no_gap() -> Result<()> {
        with_stream(Format::stereo(96_000), async |mut stream, _, _| {
            // 270 buffers of 8 KiB.
            for _ in 0..270 {
                stream.write_all(&[5_i16; 4096]).await?;
            }
            stream.drain().await?;
            let (samples, gaps) = (188_517, 0);
            assert_eq!(listen(|_, _| {}), Heard { samples, gaps });
            Ok(())
        })
    }

    fn a_thread_streams_beside_a_main_task_that_never_yields() -> Result<()> {
        static STACK: Stack<16384> = Stack::new();
        with_stream(MONO, async |mut stream, _, model| {
            let write = move || {
                stream.blocking_write_all(counted(1500))?;
                stream.blocking_drain()
            };
            let writer = Builder::new().priority(Priority::HIGH);
            let writer = writer.spawn(&STACK, write)?;
            let start = Instant::now();
            model.compute(millis(200));
            assert!(writer.is_finished() && start.elapsed() > millis(200));
            writer.join()?;
            assert_heard_counting(1500, 0);
            Ok(())
        })
    }

    fn a_full_stream_takes_nothing_from_a_dropped_write_and_a_stop_ends_a_waiting_one() -> Result<()>
    {
        with_stream(MONO, async |mut stream, _, _| {
            let voice = stream.voice();
            voice.pause();
            let mut taken = 0;
            while let Ok(count) = stream.try_write(counted(10_000)) {
                taken += count;
            }
            assert_eq!(taken, 32_768);
            assert_eq!(
                stream.try_write(&[0_u8]).unwrap_err().kind(),
                ErrorKind::Full
            );
            let full = stream.buffered();
            assert!(poll_once(pin!(stream.write(counted(2)))).is_pending());
            assert_eq!(stream.buffered(), full);

            let (written, ()) = join(stream.write(counted(2)), async { voice.stop() }).await;
            assert_eq!(written.unwrap_err().kind(), ErrorKind::Closed);
            assert_eq!(listen(|_, _| {}).samples, 0);
            Ok(())
        })
    }

    fn a_dropped_stream_falls_silent_and_the_next_may_have_another_format() -> Result<()> {
        with_stream(MONO, async |mut stream, audio, _| {
            stream.write_all(counted(10_000)).await?;
            sleep(millis(30)).await;
            drop(stream);
            let mut next = audio.stream(STEREO.with_encoding(Encoding::U8))?;
            let wrong = next.write(counted(2)).await.unwrap_err();
            assert_eq!(wrong.kind(), ErrorKind::InvalidInput);
            sleep(millis(30)).await;
            assert!(listen(|_, _| {}).samples < 2000);

            next.write_all(&[0x81_u8, 0x82]).await?;
            next.drain().await?;
            let heard = listen(|_, sample| assert_eq!(sample, [256, 512]));
            assert_eq!(heard.samples, 1);
            Ok(())
        })
    }

    fn a_leaked_stream_plays_on_and_lets_the_program_exit() -> Result<()> {
        with_stream(MONO, async |mut stream, _, model| {
            stream.write_all(counted(10_000)).await?;
            mem::forget(stream);
            sleep(millis(30)).await;
            assert_eq!(model.sound().voices, 1);
            Ok(())
        })?;
        assert!(!Model::connect()?.sound().is_loaded);
        Ok(())
    }
);
