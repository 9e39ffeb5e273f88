//! Sound: clips and streams, mixed by the console's sound processor, the DSP.
//!
//! ```
//! use leveret::Result;
//! use leveret::audio::{Audio, Clip, Format};
//!
//! const CLICK: Clip = Clip::from_samples(Format::mono(8000), &[9000, -9000, 4000, -4000]);
//!
//! async fn app() -> Result<()> {
//!     let audio = Audio::open().await?;
//!     audio.play(CLICK)?.finished().await?;
//!
//!     let mut stream = audio.stream(Format::stereo(44_100))?;
//!     stream.write_all(&[0_i16; 4410]).await?;
//!     stream.drain().await
//! }
//! # leveret::test::run(|| leveret::test::with_life_cycle(app));
//! ```
//!
//! Each clip or stream that plays has one of the DSP's 24 [voices](Voice). Its samples are copied
//! through a buffer that Leveret keeps for that voice, so the DSP reads no memory of the program's.
//! A thread of the highest priority feeds the DSP, and sleeps while nothing plays.
//!
//! Sound pauses in the HOME Menu and while the console sleeps, and carries on by itself.

mod clip;
mod firmware;
mod format;
mod mixer;
mod playback;
mod queue;
mod ring;
mod stream;
mod thread;
mod voice;

pub use clip::Clip;
pub use format::{Encoding, Format};
use playback::Playback;
pub use stream::{Sample, Stream};
pub use voice::Voice;

use crate::Result;
use crate::app::LifeCycle;
use crate::horizon::services::dsp;
use crate::wait::blocking::block;

/// How many clips and streams can play at once.
pub const VOICES: usize = dsp::VOICES;

/// The DSP's own rate, in samples a second. Sound at this rate is not resampled.
pub const OUTPUT_RATE: u32 = 32_728;

/// Proof that the DSP has been started. Any task or thread may use a copy.
#[derive(Clone, Copy, Debug)]
pub struct Audio(());

impl Audio {
    /// Starts the DSP, unless it runs already. In the HOME Menu, it waits for the return.
    ///
    /// A console needs the DSP's firmware in `sdmc:/3ds/dspfirm.cdc`. The model and Azahar do not.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if that file is missing, and
    /// [`InvalidData`](crate::ErrorKind::InvalidData) if it is damaged. Both messages say how to get
    /// it. [`Unsupported`](crate::ErrorKind::Unsupported) where [`LifeCycle::get`] fails.
    ///
    /// # Cancellation
    ///
    /// The DSP starts all the same.
    pub async fn open() -> Result<Self> {
        LifeCycle::get()?;
        thread::start()?;
        mixer::started().await.map(Self)
    }

    /// Blocks the thread over an [`open`](Self::open). Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_open() -> Result<Self> {
        block("Audio::blocking_open", Self::open())
    }

    /// Starts `clip` on a voice of its own. It plays on whether or not the [`Voice`] is kept.
    ///
    /// # Errors
    ///
    /// [`Full`](crate::ErrorKind::Full) if all the voices are busy, and
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the DSP cannot play the clip's
    /// [`Format`]. If the DSP has failed, its error is given until the next [`open`](Self::open).
    pub fn play(self, clip: Clip) -> Result<Voice> {
        mixer::add(Playback::of_clip(clip)?).map(Voice)
    }

    /// Takes a voice that plays what is written to it.
    ///
    /// # Errors
    ///
    /// As for [`play`](Self::play).
    pub fn stream(self, format: Format) -> Result<Stream> {
        let ticket = mixer::add(Playback::of_stream(format)?)?;
        Ok(Stream::new(ticket, format))
    }

    /// Scales all of the program's sound, from 0 for silence to 1, which is the default.
    pub fn set_volume(self, volume: f32) {
        mixer::change(|mixer| mixer.volume = Some(playback::limited(volume, 0.0, 1.0)));
    }

    /// The [underruns](Stream::underruns) of all the streams so far.
    pub fn underruns(self) -> u32 {
        mixer::inspect(|mixer| mixer.underruns)
    }
}
