//! Clips, and the controls of a voice.

use leveret::audio::{Audio, Clip, Encoding, Format, VOICES};
use leveret::test::{Fault, Model, with_life_cycle};
use leveret::time::{Instant, sleep};
use leveret::{ErrorKind, Result};

use crate::listening::{Heard, MONO, STEREO, assert_heard_counting, count, counting_clip, listen};
use crate::support::millis;

const LEVEL: Clip = Clip::from_samples(MONO, &[1000; 800]);

/// Two 8-bit samples in stereo at 32,728 Hz, after a chunk of odd size.
const WAV: &[u8] = b"RIFF\x34\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\xD8\x7F\0\0\xB0\xFF\0\0\x02\0\
    \x08\0LIST\x03\0\0\0abc\0data\x04\0\0\0\x81\x7F\xFF\x00";

fn with_audio(test: impl AsyncFnOnce(Audio, Model) -> Result<()> + 'static) -> Result<()> {
    let model = Model::connect()?;
    with_life_cycle(async move || test(Audio::open().await?, model).await)
}

leveret::tests!(
    fn a_clip_ends_after_its_length_on_any_dsp() -> Result<()> {
        with_life_cycle(async || -> Result<()> {
            let (audio, clip) = (Audio::open().await?, counting_clip(3273));
            assert_eq!(clip.duration().as_millis(), 100);
            let start = Instant::now();
            audio.play(clip)?.finished().await?;
            assert!(start.elapsed() >= millis(95));
            Ok(())
        })
    }

    fn a_clip_is_played_sample_for_sample_however_late_the_dsp_is() -> Result<()> {
        with_audio(async |audio, model| {
            for (reports_late, starts_late) in [(false, false), (true, false), (false, true)] {
                model.set_fault(Fault::DspReportsLate, reports_late);
                model.set_fault(Fault::DspStartsVoicesLate, starts_late);
                for length in [0, 1, 160, 5001] {
                    audio.play(counting_clip(length))?.finished().await?;
                    assert_heard_counting(length, 0);
                }
            }
            Ok(())
        })
    }

    fn every_encoding_is_played_in_mono_and_stereo() -> Result<()> {
        const FROM_FILE: Clip = Clip::from_wav(WAV);
        with_audio(async |audio, _| {
            let clip =
                |format: Format, encoding, bytes| Clip::new(format.with_encoding(encoding), bytes);
            for (clip, expected) in [
                (FROM_FILE, [[256, -256], [32512, -32768]]),
                (clip(MONO, Encoding::U8, b"\x81\x7E"), [[256; 2], [-512; 2]]),
                (clip(MONO, Encoding::I8, b"\x01\xFE"), [[256; 2], [-512; 2]]),
                (
                    clip(STEREO, Encoding::I8, b"\x01\x02\x03\0\x09"),
                    [[256, 512], [768, 0]],
                ),
                (
                    Clip::from_samples(STEREO, &[1, -2, 3, -4]),
                    [[1, -2], [3, -4]],
                ),
            ] {
                audio.play(clip)?.finished().await?;
                let heard = listen(|index, sample| assert_eq!(sample, expected[index]));
                assert_eq!(heard.samples, 2);
            }
            Ok(())
        })
    }

    fn a_wav_file_that_is_cut_anywhere_or_is_not_pcm_is_refused() {
        for length in 0..WAV.len() {
            let error = Clip::try_from_wav(&WAV[..length]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidData);
        }
        let floats = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x03\0\x01\0\x44\xAC\0\0\0\0\0\0\x04\0\x20\0\
            data\0\0\0\0";
        assert!(Clip::try_from_wav(floats).is_err());
    }

    fn voices_are_mixed_with_their_own_volume_pan_and_rate() -> Result<()> {
        with_audio(async |audio, _| {
            let left = audio.play(LEVEL.looped().with_pan(-1.0).with_volume(0.5))?;
            let right = audio.play(LEVEL.looped().with_pan(0.75))?;
            let assert_level = async |level: [i16; 2]| {
                sleep(millis(25)).await;
                listen(|_, _| {});
                sleep(millis(15)).await;
                assert!(listen(|_, sample| assert_eq!(sample, level)).samples > 0);
            };
            assert_level([750, 1000]).await;
            left.set_volume(f32::NAN);
            right.set_pan(-7.0);
            audio.set_volume(0.5);
            assert_level([500, 0]).await;
            left.stop();
            right.stop();
            sleep(millis(25)).await;
            listen(|_, _| {});

            let slow = Clip::from_samples(Format::mono(8000), &[1000; 800]);
            for (clip, samples) in [(slow, 3273), (slow.with_speed(2.0), 1637)] {
                audio.play(clip)?.finished().await?;
                assert_eq!(listen(|_, _| {}), Heard { samples, gaps: 0 });
            }
            Ok(())
        })
    }

    fn a_loop_has_no_gap_and_a_pause_loses_nothing() -> Result<()> {
        with_audio(async |audio, model| {
            let clip = counting_clip(1001);
            let voice = audio.play(clip.looped())?;
            sleep(millis(150)).await;
            voice.pause();
            sleep(millis(50)).await;
            let (position, frames) = (voice.position().unwrap(), model.sound().frames);
            assert!(voice.is_paused() && position < clip.duration());
            sleep(millis(500)).await;
            assert_eq!(voice.position(), Some(position));
            assert_eq!(model.sound().frames, frames);
            voice.resume();
            sleep(millis(150)).await;
            voice.stop();
            voice.finished().await?;
            assert_eq!(voice.position(), None);
            let heard = listen(|index, [left, _]| assert_eq!(left, count(index % 1001)));
            assert!(heard.samples > 8000 && heard.gaps == 1, "{heard:?}");
            Ok(())
        })
    }

    fn a_voice_too_many_is_refused_and_an_old_handle_leaves_a_new_sound_alone() -> Result<()> {
        with_audio(async |audio, model| {
            let first = audio.play(LEVEL.looped())?;
            for _ in 1..VOICES {
                audio.play(LEVEL.looped())?;
            }
            assert_eq!(audio.play(LEVEL).unwrap_err().kind(), ErrorKind::Full);
            sleep(millis(20)).await;
            assert_eq!(model.sound().voices, 24);
            first.stop();
            sleep(millis(30)).await;
            let second = audio.play(LEVEL)?;
            first.stop();
            assert!(first.is_finished() && !second.is_finished());
            Ok(())
        })
    }

    fn a_format_that_the_dsp_lacks_is_refused() -> Result<()> {
        with_audio(async |audio, _| {
            for (rate, channels) in [(0, 1), (192_001, 2), (8000, 0), (8000, 3)] {
                let format = Format::new(rate, channels);
                let error = audio.play(Clip::new(format, &[0; 12])).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::InvalidInput);
                assert_eq!(audio.stream(format).unwrap_err(), error);
            }
            Ok(())
        })
    }

    fn no_thread_wakes_while_nothing_plays() -> Result<()> {
        with_audio(async |audio, model| {
            let _silent = audio.stream(MONO)?;
            audio.play(LEVEL)?.finished().await?;
            sleep(millis(100)).await;
            let wakes = model.wakes();
            sleep(millis(60_000)).await;
            assert_eq!(model.wakes() - wakes, 1);
            Ok(())
        })
    }

    fn the_frame_counter_wraps_unheard() -> Result<()> {
        with_audio(async |audio, model| {
            sleep(millis(50)).await;
            model.skip_sound_frames(65_510);
            audio.play(counting_clip(6000))?.finished().await?;
            assert_heard_counting(6000, 0);
            Ok(())
        })
    }
);
