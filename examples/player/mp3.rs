//! MP3 files, which `nanomp3` decodes a frame at a time.

use core::ops::Range;

use leveret::Result;
use leveret::audio::Format;
use leveret::fs::File;
use leveret::time::Duration;
use nanomp3::{DecodeError, Decoder, Frame, FrameInfo, VbrTag};

use super::deck::Speaker;
use super::track::{Buffers, damaged, read_up_to, unsupported};

/// The samples by which any decoder's output lags.
const DECODER_DELAY: u64 = 529;

/// The part of the file that is in memory.
struct Window<'a> {
    file: &'a mut File,
    buffer: &'a mut [u8],
    unread: Range<usize>,
    has_the_end: bool,
}

impl Window<'_> {
    /// The decoder trusts a frame only once it sees several more, so half a buffer is kept ahead.
    async fn bytes(&mut self) -> Result<&[u8]> {
        let kept = self.unread.len();
        if kept < self.buffer.len() / 2 && !self.has_the_end {
            self.buffer.copy_within(self.unread.clone(), 0);
            let mut filled = kept + read_up_to(self.file, &mut self.buffer[kept..]).await?;
            if filled < self.buffer.len() {
                self.has_the_end = true;
                filled = nanomp3::strip_trailing_tags(&self.buffer[..filled]).len();
            }
            self.unread = 0..filled;
        }
        Ok(&self.buffer[self.unread.clone()])
    }
}

/// What the first frame says of the whole file.
struct Outline {
    /// The bytes before the first frame that has sound.
    start: usize,
    /// The samples that are music, and not the encoder's padding.
    music: Range<u64>,
    /// How many samples all the frames hold, if the encoder has noted that.
    total: Option<u64>,
    length: Duration,
}

impl Outline {
    fn of(first: &Frame<'_>, size: u64) -> Self {
        let tag = VbrTag::parse(first.data);
        let frames = tag.and_then(|tag| tag.frames);
        let total = frames.map(|frames| u64::from(frames) * first.samples as u64);
        let music = match (total, tag.and_then(|tag| tag.encoder_delay_padding)) {
            (Some(total), Some((delay, padding))) => {
                u64::from(delay) + DECODER_DELAY
                    ..(total + DECODER_DELAY).saturating_sub(padding.into())
            }
            _ => 0..u64::MAX,
        };
        let samples = total.unwrap_or(size / first.data.len() as u64 * first.samples as u64);
        Self {
            start: first.offset + tag.map_or(0, |_| first.data.len()),
            music,
            total,
            length: Duration::from_millis(samples * 1000 / u64::from(first.sample_rate)),
        }
    }

    /// The part to play of `count` samples that follow `decoded` others.
    fn wanted(&self, decoded: u64, count: usize) -> Range<usize> {
        let within = |at: u64| at.saturating_sub(decoded).min(count as u64) as usize;
        match self.total {
            // Another file was joined on.
            Some(total) if decoded >= total => 0..count,
            _ => within(self.music.start)..within(self.music.end.max(self.music.start)),
        }
    }
}

/// Whether the decoder took more bytes than the frame has. A free-format frame names no size.
fn skipped_bytes(frame: &FrameInfo, consumed: usize) -> bool {
    let bytes = frame.samples_produced as u32 * frame.bitrate * 125 / frame.sample_rate;
    frame.bitrate > 0 && consumed > bytes as usize + 1
}

/// `file` is past its tags, and has `size` bytes left.
pub async fn play(
    file: &mut File,
    size: u64,
    speaker: &mut Speaker<'_>,
    buffers: &mut Buffers,
) -> Result<()> {
    let Buffers {
        input,
        samples,
        decoder,
    } = buffers;
    let mut window = Window {
        file,
        buffer: input,
        unread: 0..0,
        has_the_end: false,
    };
    let first = nanomp3::frames(window.bytes().await?).next();
    let first = first.ok_or(damaged("the file is damaged, or is neither MP3 nor WAV"))?;
    let outline = Outline::of(&first, size);
    window.unread.start += outline.start;
    speaker.deck.length.set(outline.length);

    reset(decoder);
    let (mut decoded, mut has_gaps, mut is_adrift) = (0, false, false);
    while let bytes @ [_, ..] = window.bytes().await? {
        let (consumed, outcome) = decoder.decode(bytes, samples);
        // A frame that the file ends in the middle of is not consumed.
        window.unread.start += if consumed == 0 { bytes.len() } else { consumed };
        match outcome {
            Ok(frame) => {
                has_gaps |= is_adrift || skipped_bytes(&frame, consumed);
                let wanted = outline.wanted(decoded, frame.samples_produced);
                decoded += frame.samples_produced as u64;
                let channels = usize::from(frame.channels.num());
                let music = &samples[channels * wanted.start..channels * wanted.end];
                speaker
                    .write(Format::new(frame.sample_rate, channels as u16), music)
                    .await?;
            }
            Err(DecodeError::UnsupportedLayer(_)) if decoded == 0 => {
                return Err(unsupported("the file is MP1 or MP2, and not MP3"));
            }
            Err(DecodeError::Corrupt(_)) => has_gaps = true,
            // That is usual at either end, and damage if a frame follows.
            Err(_) => is_adrift = decoded > 0,
        }
    }
    if has_gaps {
        return Err(damaged("parts of the MP3 file are damaged"));
    }
    match decoded < outline.total.unwrap_or(1) {
        true => Err(damaged("the MP3 file is cut short")),
        false => Ok(()),
    }
}

/// A decoder is large, so it is made in a frame that does not last.
#[inline(never)]
fn reset(decoder: &mut Decoder) {
    *decoder = Decoder::new();
}
