//! WAV files. Their samples need no decoding, only narrowing to 16 bits.

use core::ops::Range;

use leveret::audio::Format;
use leveret::fs::{File, SeekFrom};
use leveret::{Error, Result};

use super::deck::Speaker;
use super::track::{Buffers, damaged, read_up_to, unsupported};

const INCOMPLETE: Error = damaged("the WAV file lacks its format or its samples");

#[derive(Clone, Copy)]
struct Layout {
    format: Format,
    sample_bytes: usize,
    narrow: fn(&[u8]) -> i16,
}

impl Layout {
    fn parse(chunk: &[u8]) -> Result<Self> {
        const INTEGERS: u16 = 1;
        const FLOATS: u16 = 3;
        const EXTENSIBLE: u16 = 0xFFFE;
        let half = |at: usize| {
            let bytes = chunk.get(at..).and_then(<[u8]>::first_chunk);
            bytes.copied().map(u16::from_le_bytes).ok_or(INCOMPLETE)
        };
        let kind = match half(0)? {
            EXTENSIBLE => half(24)?,
            kind => kind,
        };
        let sample_bytes = usize::from(half(14)?).div_ceil(8);
        let narrow: fn(&[u8]) -> i16 = match (kind, sample_bytes) {
            (INTEGERS, 1) => |bytes| (i16::from(bytes[0]) - 128) << 8,
            (INTEGERS, 2..=4) => |bytes| i16::from_le_bytes(last(bytes)),
            (FLOATS, 4) => |bytes| (f32::from_le_bytes(last(bytes)) * 32768.0) as i16,
            (FLOATS, 8) => |bytes| (f64::from_le_bytes(last(bytes)) * 32768.0) as i16,
            _ => return Err(unsupported("the WAV file is compressed: save it as PCM")),
        };
        let (rate, channels) = (u32::from(half(6)?) << 16 | u32::from(half(4)?), half(2)?);
        if !matches!(channels, 1 | 2) {
            return Err(unsupported("the WAV file is neither mono nor stereo"));
        }
        if usize::from(half(12)?) != sample_bytes * usize::from(channels) {
            return Err(damaged("the WAV file's format contradicts itself"));
        }
        let format = Format::new(rate, channels);
        Ok(Self {
            format,
            sample_bytes,
            narrow,
        })
    }
}

fn last<const BYTES: usize>(sample: &[u8]) -> [u8; BYTES] {
    *sample.last_chunk().expect("the layout has this width")
}

/// Walks the chunks, past any tags, and gives the layout and the place of the samples.
async fn find_samples(file: &mut File, size: u64) -> Result<(Layout, Range<u64>)> {
    /// What a tool leaves as the length when it writes to a pipe, or is cut off.
    const UNKNOWN_LENGTHS: [u32; 4] = [0, 0x7FFF_F000, 0x7FFF_FFFF, u32::MAX];
    let (mut layout, mut samples) = (None, None);
    let mut next = file.stream_position().await?;
    loop {
        if let Some(found) = layout.zip(samples.clone()) {
            return Ok(found);
        }
        let mut buffer = [0; 8 + 26];
        file.seek(SeekFrom::Start(next)).await?;
        let count = read_up_to(file, &mut buffer).await?;
        let (name, rest) = buffer[..count].split_first_chunk().ok_or(INCOMPLETE)?;
        let (length, body) = rest.split_first_chunk().ok_or(INCOMPLETE)?;
        let (start, length) = (next + 8, u32::from_le_bytes(*length));
        let end = start + u64::from(length);
        match name {
            b"fmt " => layout = Some(Layout::parse(&body[..body.len().min(length as usize)])?),
            b"data" if UNKNOWN_LENGTHS.contains(&length) => samples = Some(start..size),
            b"data" => samples = Some(start..end),
            // Zeros would be walked 8 bytes at a time.
            _ if !name.iter().all(|byte| matches!(byte, b' '..=b'~')) => return Err(INCOMPLETE),
            _ => {}
        }
        next = end + u64::from(length % 2);
    }
}

/// `file` is at its first chunk.
pub async fn play(
    file: &mut File,
    size: u64,
    speaker: &mut Speaker<'_>,
    buffers: &mut Buffers,
) -> Result<()> {
    let (layout, place) = find_samples(file, size).await?;
    let Layout {
        format,
        sample_bytes,
        narrow,
    } = layout;
    let mut left = place.end.min(size) - place.start;
    let length = format.duration_of(2 * left / sample_bytes as u64);
    speaker.deck.length.set(length);

    file.seek(SeekFrom::Start(place.start)).await?;
    let piece_bytes = sample_bytes * buffers.samples.len();
    let most = buffers.input.len() / piece_bytes * piece_bytes;
    while left > 0 {
        let input = &mut buffers.input[..left.min(most as u64) as usize];
        file.read_exact(input).await?;
        left -= input.len() as u64;
        for piece in input.chunks(piece_bytes) {
            let samples = &mut buffers.samples[..piece.len() / sample_bytes];
            for (sample, bytes) in samples.iter_mut().zip(piece.chunks_exact(sample_bytes)) {
                *sample = narrow(bytes);
            }
            speaker.write(format, samples).await?;
        }
    }
    match place.end > size {
        true => Err(damaged("the WAV file is cut short")),
        false => Ok(()),
    }
}
