//! A sound that is written while it plays.

use core::time::Duration;

use super::mixer::{self, Ticket};
use super::{Encoding, Format, Voice};
use crate::wait::blocking::block;
use crate::{Error, ErrorKind, Result};

/// The most that is copied under the mixer's lock at once.
const PIECE_BYTES: usize = 8192;

/// What a [`Stream`] takes: `i16` or `i8` for that [`Encoding`], and `u8` for the bytes of any.
pub trait Sample: sealed::Sealed {}

mod sealed {
    use super::Encoding;

    /// Only for integers, which have no padding.
    pub trait Sealed: Copy {
        const ENCODING: Option<Encoding>;
    }
}

macro_rules! samples {
    ($($type:ty: $encoding:expr),*) => {$(
        impl Sample for $type {}

        impl sealed::Sealed for $type {
            const ENCODING: Option<Encoding> = $encoding;
        }
    )*};
}
samples!(i16: Some(Encoding::I16), i8: Some(Encoding::I8), u8: None);

pub(super) const fn bytes_of<S: Sample>(samples: &[S]) -> &[u8] {
    // SAFETY: every `Sample` is an integer, all of whose bytes are initialised.
    unsafe { core::slice::from_raw_parts(samples.as_ptr().cast(), size_of_val(samples)) }
}

/// A voice that plays what is written to it. A writer that is ahead has to wait for room.
///
/// Its buffer holds 64 KiB (`LEVERET_AUDIO_BUFFER_BYTES`), which is 0.37 s of 44.1 kHz stereo.
/// Dropping the stream ends the sound at once, so [`drain`](Self::drain) it to hear the rest.
#[derive(Debug)]
pub struct Stream {
    ticket: Ticket,
    format: Format,
    /// As of the latest write, for when the sound has ended.
    underruns: u32,
}

impl Stream {
    pub(super) fn new(ticket: Ticket, format: Format) -> Self {
        Self {
            ticket,
            format,
            underruns: 0,
        }
    }

    /// Its controls, such as the volume and the pause, and its position.
    pub fn voice(&self) -> Voice {
        Voice(self.ticket)
    }

    /// The layout of its samples.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How often the sound has had a gap, because samples came too late. A silence after
    /// [`drain`](Self::drain) does not count, nor does a pause.
    pub fn underruns(&self) -> u32 {
        let count = mixer::inspect(|mixer| Some(mixer.playback(self.ticket)?.underruns));
        count.unwrap_or(self.underruns)
    }

    /// How long what has been written and not yet played lasts, at a speed of 1.
    pub fn buffered(&self) -> Duration {
        let bytes = mixer::inspect(|mixer| Some(mixer.playback(self.ticket)?.unplayed()));
        self.format.duration_of(bytes.unwrap_or(0))
    }

    /// Takes as many of `samples` as there is room for, and says how many.
    ///
    /// # Errors
    ///
    /// [`Full`](ErrorKind::Full) if there is room for none. Otherwise as for [`write`](Self::write).
    pub fn try_write<S: Sample>(&mut self, samples: &[S]) -> Result<usize> {
        if S::ENCODING.is_some_and(|encoding| encoding != self.format.encoding) {
            let message = "cannot write the samples: the stream has another encoding";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        Ok(self.take(bytes_of(samples), size_of::<S>())? / size_of::<S>())
    }

    /// Takes a multiple of `unit` bytes.
    fn take(&mut self, bytes: &[u8], unit: usize) -> Result<usize> {
        let mut taken = 0;
        for piece in bytes.chunks(PIECE_BYTES) {
            let written = mixer::change(|mixer| mixer.write(self.ticket, piece, unit))?;
            self.underruns = written.underruns;
            taken += written.bytes;
            if written.bytes < piece.len() {
                break;
            }
        }
        if taken == 0 && !bytes.is_empty() {
            return Err(Error::new(ErrorKind::Full, "the stream's buffer is full"));
        }
        Ok(taken)
    }

    /// Waits for room, takes as many of `samples` as fit, and says how many.
    ///
    /// # Errors
    ///
    /// [`Closed`](ErrorKind::Closed) after [`Voice::stop`], and
    /// [`InvalidInput`](ErrorKind::InvalidInput) if the stream has another encoding. Otherwise as
    /// for [`Voice::finished`].
    ///
    /// # Cancellation
    ///
    /// If the future is dropped, it has taken nothing.
    pub async fn write<S: Sample>(&mut self, samples: &[S]) -> Result<usize> {
        let ticket = self.ticket;
        let attempt = || match self.try_write(samples) {
            Err(error) if error.kind() == ErrorKind::Full => None,
            outcome => Some(outcome),
        };
        mixer::until(ticket, attempt).await
    }

    /// [Writes](Self::write) all of `samples`.
    ///
    /// # Cancellation
    ///
    /// If the future is dropped, it may have taken the first of them, and those are played.
    pub async fn write_all<S: Sample>(&mut self, mut samples: &[S]) -> Result<()> {
        while !samples.is_empty() {
            samples = &samples[self.write(samples).await?..];
        }
        Ok(())
    }

    /// Blocks the thread over a [`write_all`](Self::write_all). Panics on a thread that has an
    /// executor.
    #[track_caller]
    pub fn blocking_write_all<S: Sample>(&mut self, samples: &[S]) -> Result<()> {
        block("Stream::blocking_write_all", self.write_all(samples))
    }

    /// Waits until all that was written has been played. The stream can be written again after it.
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write).
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing. Up to three samples of silence may have been added.
    pub async fn drain(&mut self) -> Result<()> {
        let ticket = self.ticket;
        mixer::change(|mixer| mixer.end_samples(ticket));
        let outcome = || {
            mixer::inspect(|mixer| match mixer.playback(ticket) {
                Some(playback) => playback.is_drained().then_some(Ok(())),
                None => Some(Err(mixer.end_of_stream(ticket))),
            })
        };
        mixer::until(ticket, outcome).await
    }

    /// Blocks the thread over a [`drain`](Self::drain). Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_drain(&mut self) -> Result<()> {
        block("Stream::blocking_drain", self.drain())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.voice().stop();
    }
}
