//! Sounds in which every sample can be told from its neighbours, and what the model made of them.

use leveret::audio::{Clip, Format, OUTPUT_RATE};
use leveret::test::Model;

/// The DSP plays it sample for sample.
pub const MONO: Format = Format::mono(OUTPUT_RATE);
pub const STEREO: Format = Format::stereo(OUTPUT_RATE);

/// Counts from 1 to 30,000, again and again, and so is never silent.
pub const fn count(index: usize) -> i16 {
    (index % 30_000) as i16 + 1
}

static COUNTING: [i16; 10_001] = {
    let (mut samples, mut index) = ([0; _], 0);
    while index < samples.len() {
        samples[index] = count(index);
        index += 1;
    }
    samples
};

pub fn counted(samples: usize) -> &'static [i16] {
    &COUNTING[..samples]
}

pub fn counting_clip(samples: usize) -> Clip {
    Clip::from_samples(MONO, counted(samples))
}

/// What has been mixed since the last call, less the silence.
#[derive(Debug, PartialEq, Eq)]
pub struct Heard {
    pub samples: usize,
    /// The silences between two of them.
    pub gaps: u32,
}

/// Has `check` look at each sample that is not silent, with its number.
#[track_caller]
pub fn listen(mut check: impl FnMut(usize, [i16; 2])) -> Heard {
    let model = Model::connect().unwrap();
    let (mut samples, mut gaps, mut was_silent) = (0, 0, false);
    let mut buffer = [[0; 2]; 512];
    while let piece @ [_, ..] = model.take_sound(&mut buffer) {
        for &sample in piece {
            let is_silent = sample == [0; 2];
            if !is_silent {
                check(samples, sample);
                gaps += u32::from(was_silent && samples > 0);
                samples += 1;
            }
            was_silent = is_silent;
        }
    }
    Heard { samples, gaps }
}

#[track_caller]
pub fn assert_heard_counting(samples: usize, gaps: u32) {
    let heard = listen(|index, sample| assert_eq!(sample, [count(index); 2]));
    assert_eq!(heard, Heard { samples, gaps });
}
