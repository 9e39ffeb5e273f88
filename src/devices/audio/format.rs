//! How samples are laid out.

use core::time::Duration;

use crate::{Error, ErrorKind, Result};

pub(super) const LOWEST_RATE: u32 = 1000;
pub(super) const HIGHEST_RATE: u32 = 192_000;

/// The layout of PCM samples. In stereo, left and right take turns, and left is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Samples a second in each channel, from 1,000 to 192,000.
    pub rate: u32,
    /// 1 or 2.
    pub channels: u16,
    /// What one sample is.
    pub encoding: Encoding,
}

/// What one sample is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// 16 bits with a sign, and the low byte first.
    I16,
    /// 8 bits with a sign.
    I8,
    /// 8 bits with silence at 128, as in a WAV file.
    U8,
}

impl Format {
    /// 16-bit samples in that many channels.
    pub const fn new(rate: u32, channels: u16) -> Self {
        Self {
            rate,
            channels,
            encoding: Encoding::I16,
        }
    }

    /// 16-bit samples in one channel.
    pub const fn mono(rate: u32) -> Self {
        Self::new(rate, 1)
    }

    /// 16-bit samples in two channels.
    pub const fn stereo(rate: u32) -> Self {
        Self::new(rate, 2)
    }

    /// The same, with other samples.
    #[must_use]
    pub const fn with_encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// How long `bytes` bytes play. It is zero if the rate or the channels are.
    pub fn duration_of(self, bytes: u64) -> Duration {
        let per_second = u64::from(self.rate) * self.stride() as u64;
        let Some(seconds) = bytes.checked_div(per_second) else {
            return Duration::ZERO;
        };
        let micros = (bytes % per_second).saturating_mul(1_000_000) / per_second;
        Duration::from_secs(seconds) + Duration::from_micros(micros)
    }

    /// The bytes of one sample of every channel.
    pub(super) const fn stride(self) -> usize {
        match self.encoding {
            Encoding::I16 => 2 * self.channels as usize,
            Encoding::I8 | Encoding::U8 => self.channels as usize,
        }
    }

    pub(super) const fn check(self) -> Result<()> {
        let message = match (self.rate, self.channels) {
            (LOWEST_RATE..=HIGHEST_RATE, 1 | 2) => return Ok(()),
            (_, 1 | 2) => "cannot play the sound: its rate must be from 1,000 to 192,000 Hz",
            _ => "cannot play the sound: it must have one channel or two",
        };
        Err(Error::new(ErrorKind::InvalidInput, message))
    }
}
