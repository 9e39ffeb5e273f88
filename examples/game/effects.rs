//! The sounds, which are computed while the program is built.

use leveret::audio::{Audio, Clip, Format};
use leveret::println;

const RATE: u32 = 16_000;

pub const JUMP: Clip = Clip::from_samples(Format::mono(RATE), &sweep::<1600>(250, 600));
pub const CARROT: Clip = Clip::from_samples(Format::mono(RATE), &sweep::<1000>(1000, 1800));
pub const RECORD: Clip = Clip::from_samples(Format::mono(RATE), &sweep::<6000>(400, 1200));

/// A square wave that rises from one frequency to another, and fades.
const fn sweep<const LENGTH: usize>(from: u32, to: u32) -> [i16; LENGTH] {
    let (mut samples, mut index, mut phase) = ([0; LENGTH], 0, 0);
    while index < LENGTH {
        phase = (phase + from + (to - from) * index as u32 / LENGTH as u32) % RATE;
        let volume = (5000 * (LENGTH - index) / LENGTH) as i16;
        samples[index] = if phase < RATE / 2 { volume } else { -volume };
        index += 1;
    }
    samples
}

pub struct Effects(Option<Audio>);

impl Effects {
    /// Without the DSP's firmware, the game goes on in silence.
    pub async fn open() -> Self {
        let audio = Audio::open().await;
        Self(
            audio
                .inspect_err(|error| println!("no sound: {error}"))
                .ok(),
        )
    }

    pub fn play(&self, clip: Clip) {
        if let Some(audio) = self.0 {
            // The game can do without a sound for which no voice is free.
            let _ = audio.play(clip);
        }
    }
}
