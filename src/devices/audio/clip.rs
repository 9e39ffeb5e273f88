//! A sound that lies whole in memory.

use core::fmt;
use core::time::Duration;

use super::playback::Controls;
use super::{Encoding, Format};
use crate::{Error, ErrorKind, Result};

/// A sound that lies whole in memory, and how it is to be played.
///
/// It only refers to its samples, so it is cheap to copy, and may play many times at once.
#[derive(Clone, Copy)]
#[must_use]
pub struct Clip {
    pub(super) format: Format,
    pub(super) bytes: &'static [u8],
    pub(super) loops: bool,
    pub(super) controls: Controls,
}

impl Clip {
    /// Samples with no header. An incomplete one at the end is left out.
    pub const fn new(format: Format, bytes: &'static [u8]) -> Self {
        let whole = match bytes.len().checked_rem(format.stride()) {
            Some(rest) => bytes.len() - rest,
            None => 0,
        };
        Self {
            format,
            bytes: bytes.split_at(whole).0,
            loops: false,
            controls: Controls::DEFAULT,
        }
    }

    /// 16-bit samples, whatever encoding `format` names.
    pub const fn from_samples(format: Format, samples: &'static [i16]) -> Self {
        let bytes = super::stream::bytes_of(samples);
        Self::new(format.with_encoding(Encoding::I16), bytes)
    }

    /// The samples of a WAV file, as in `Clip::from_wav(include_bytes!("jump.wav"))`.
    ///
    /// # Panics
    ///
    /// Where [`try_from_wav`](Self::try_from_wav) fails. In a `const`, that fails the build.
    #[track_caller]
    pub const fn from_wav(file: &'static [u8]) -> Self {
        match Self::try_from_wav(file) {
            Ok(clip) => clip,
            Err(error) => panic!("{}", error.message()),
        }
    }

    /// The samples of a WAV file that was read while the program runs.
    ///
    /// # Errors
    ///
    /// [`InvalidData`](ErrorKind::InvalidData) if it is damaged, or does not hold 8-bit or 16-bit
    /// PCM, and [`InvalidInput`](ErrorKind::InvalidInput) if the DSP cannot play its [`Format`].
    pub const fn try_from_wav(file: &'static [u8]) -> Result<Self> {
        let [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'A',
            b'V',
            b'E',
            chunks @ ..,
        ] = file
        else {
            return damaged("it is not a WAV file");
        };
        let (Some(header), Some(bytes)) = (chunk(chunks, b"fmt "), chunk(chunks, b"data")) else {
            return damaged("the WAV file is cut short, or lacks its format or its samples");
        };
        let Some(format) = wav_format(header) else {
            return damaged("the WAV file does not hold 8-bit or 16-bit PCM");
        };
        match format.check() {
            Ok(()) => Ok(Self::new(format, bytes)),
            Err(error) => Err(error),
        }
    }

    /// The same, repeated with no gap until its voice is [stopped](super::Voice::stop).
    pub const fn looped(mut self) -> Self {
        self.loops = true;
        self
    }

    /// The same, starting at that [volume](super::Voice::set_volume).
    pub const fn with_volume(mut self, volume: f32) -> Self {
        self.controls.volume = volume;
        self
    }

    /// The same, starting with that [pan](super::Voice::set_pan).
    pub const fn with_pan(mut self, pan: f32) -> Self {
        self.controls.pan = pan;
        self
    }

    /// The same, starting at that [speed](super::Voice::set_speed).
    pub const fn with_speed(mut self, speed: f32) -> Self {
        self.controls.speed = speed;
        self
    }

    /// The layout of its samples.
    pub const fn format(&self) -> Format {
        self.format
    }

    /// How long it plays once, at a speed of 1.
    pub fn duration(&self) -> Duration {
        self.format.duration_of(self.bytes.len() as u64)
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clip")
            .field("format", &self.format)
            .field("bytes", &self.bytes.len())
            .finish_non_exhaustive()
    }
}

const fn damaged(message: &'static str) -> Result<Clip> {
    Err(Error::new(ErrorKind::InvalidData, message))
}

const fn half(bytes: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([bytes[offset], bytes[offset + 1]])
}

const fn word(bytes: &[u8], offset: usize) -> u32 {
    half(bytes, offset) as u32 | (half(bytes, offset + 2) as u32) << 16
}

/// The contents of the first chunk of that name.
const fn chunk<'a>(mut chunks: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    /// What a tool gives as the size when it writes to a pipe.
    const TO_THE_END: u32 = u32::MAX;
    while let Some((header, rest)) = chunks.split_at_checked(8) {
        let size = match word(header, 4) {
            TO_THE_END => rest.len(),
            size => size as usize,
        };
        let Some((contents, rest)) = rest.split_at_checked(size) else {
            break;
        };
        if word(header, 0) == word(name, 0) {
            return Some(contents);
        }
        chunks = match rest {
            [_padding, rest @ ..] if size % 2 == 1 => rest,
            _ => rest,
        };
    }
    None
}

const fn wav_format(header: &[u8]) -> Option<Format> {
    const PCM: u16 = 1;
    const EXTENSIBLE: u16 = 0xFFFE;
    let kind = match header.len() {
        26.. if half(header, 0) == EXTENSIBLE => half(header, 24),
        16.. => half(header, 0),
        _ => return None,
    };
    let format = Format::new(word(header, 4), half(header, 2));
    match (kind, half(header, 14)) {
        (PCM, 8) => Some(format.with_encoding(Encoding::U8)),
        (PCM, 16) => Some(format),
        _ => None,
    }
}
