//! Where the mixed sound goes: to a test, and to a WAV file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use hound::{SampleFormat, WavSpec, WavWriter};

use crate::time::Ticks;

/// Left and right.
pub type Sample = [i16; 2];

pub(crate) const FRAME_SAMPLES: usize = 160;
pub(crate) const FRAME_TIME: Ticks = Ticks(1_310_720);

/// What the DSP mixes at once.
pub(crate) type Frame = [Sample; FRAME_SAMPLES];

/// In samples a second. The true rate is half a hertz more.
pub const RATE: u32 = 32_728;
const MOST_KEPT: usize = 60 * RATE as usize;
/// Virtual time jumps, so a silence could otherwise fill the disk in a moment.
const LONGEST_SILENCE: u64 = 10 * RATE as u64;
/// A WAV file ends at 4 GiB.
const MOST_RECORDED: u32 = (1 << 30) - 2 * LONGEST_SILENCE as u32;

/// Everything that hears the DSP.
#[derive(Default)]
pub(crate) struct Output {
    /// What no test has taken yet.
    kept: VecDeque<Sample>,
    recording: Option<Recording>,
}

impl Output {
    pub fn new(wav: Option<&Path>) -> Result<Self, String> {
        Ok(Self {
            kept: VecDeque::new(),
            recording: wav.map(Recording::create).transpose()?,
        })
    }

    /// `frame` sounds from the moment `at`. Until the next one there is silence.
    pub fn play(&mut self, at: Ticks, frame: &Frame) -> Result<(), String> {
        self.kept.extend(frame);
        self.kept.drain(..self.kept.len().saturating_sub(MOST_KEPT));
        match &mut self.recording {
            Some(recording) => recording.add(at, frame),
            None => Ok(()),
        }
    }

    /// Takes the oldest samples.
    pub fn take(&mut self, most: usize) -> Vec<Sample> {
        self.kept.drain(..most.min(self.kept.len())).collect()
    }

    pub fn finish(&mut self) -> Result<(), String> {
        let Some(Recording { writer, file, .. }) = self.recording.take() else {
            return Ok(());
        };
        writer.finalize().map_err(|error| failure(&file, error))
    }
}

struct Recording {
    writer: WavWriter<BufWriter<File>>,
    file: PathBuf,
    /// When the latest frame ended.
    end: Ticks,
}

impl Recording {
    fn create(file: &Path) -> Result<Self, String> {
        let format = WavSpec {
            channels: 2,
            sample_rate: RATE,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        Ok(Self {
            writer: WavWriter::create(file, format).map_err(|error| failure(file, error))?,
            file: file.to_owned(),
            end: Ticks(0),
        })
    }

    fn add(&mut self, at: Ticks, frame: &Frame) -> Result<(), String> {
        if self.writer.duration() > MOST_RECORDED {
            return Err(failure(&self.file, "a WAV file holds only 9 hours"));
        }
        let missed_frames = (at - self.end).0 / FRAME_TIME.0;
        let silence = (missed_frames * FRAME_SAMPLES as u64).min(LONGEST_SILENCE);
        self.end = at + FRAME_TIME;
        let samples = std::iter::repeat_n(&[0; 2], silence as usize).chain(frame);
        for &value in samples.flatten() {
            let written = self.writer.write_sample(value);
            written.map_err(|error| failure(&self.file, error))?;
        }
        Ok(())
    }
}

fn failure(file: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot record the sound in {}: {cause}", file.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recording_has_each_frame_at_its_time_and_shortens_a_long_silence() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("run.wav");
        let mut output = Output::new(Some(&file)).unwrap();
        for beat in [2, 3, 1_000_000] {
            let at = Ticks(beat * FRAME_TIME.0);
            output.play(at, &[[1, -2]; _]).unwrap();
        }
        output.finish().unwrap();

        let reader = hound::WavReader::open(&file).unwrap();
        assert_eq!(reader.spec().sample_rate, 32_728);
        let values: Vec<i16> = reader.into_samples().map(Result::unwrap).collect();
        let runs = values.as_chunks::<2>().0.chunk_by(|a, b| a == b);
        let runs: Vec<_> = runs.map(|run| (run[0], run.len())).collect();
        let (silence, sound) = ([0, 0], [1, -2]);
        let expected = [
            (silence, 320),
            (sound, 320),
            (silence, 327_280),
            (sound, 160),
        ];
        assert_eq!(runs, expected);
    }
}
