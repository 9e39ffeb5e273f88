//! One clip or stream, from its samples to the DSP's voice.

use super::format::{HIGHEST_RATE, LOWEST_RATE};
use super::queue::Queue;
use super::ring::{ALIGNMENT, Ring};
use super::{Clip, Encoding, Format, OUTPUT_RATE};
use crate::Result;
use crate::horizon::services::dsp::{FRAME_SAMPLES, Tuning, VoiceSettings};

/// Each buffer costs a flush of the cache and a wake of the writer, so they are not small.
const BUFFER_BYTES: usize = 8192;
/// While the DSP has less than this, it gets whatever there is.
const SAFE_FRAMES: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Controls {
    pub(super) volume: f32,
    pub(super) pan: f32,
    pub(super) speed: f32,
    pub(super) is_paused: bool,
}

impl Controls {
    pub(super) const DEFAULT: Self = Self {
        volume: 1.0,
        pan: 0.0,
        speed: 1.0,
        is_paused: false,
    };

    fn tuning(self, rate: u32) -> Tuning {
        const EXACT_OUTPUT_RATE: f32 = 32_728.498;
        let (volume, pan) = (limited(self.volume, 0.0, 4.0), limited(self.pan, -1.0, 1.0));
        let rate = rate as f32 * self.speed;
        let rate = limited(rate, LOWEST_RATE as f32, HIGHEST_RATE as f32);
        Tuning {
            gains: [1.0 - pan, 1.0 + pan].map(|side| volume * side.min(1.0)),
            ratio: match rate == OUTPUT_RATE as f32 {
                true => 1.0,
                false => rate / EXACT_OUTPUT_RATE,
            },
            is_playing: !self.is_paused,
        }
    }
}

/// What is not a number counts as zero.
pub(super) fn limited(value: f32, least: f32, most: f32) -> f32 {
    let value = if value.is_nan() { 0.0 } else { value };
    value.max(least).min(most)
}

enum Source {
    Stream,
    /// `next` is the first of its bytes that the ring lacks.
    Clip {
        bytes: &'static [u8],
        next: usize,
        loops: bool,
    },
}

pub(super) struct Written {
    pub(super) bytes: usize,
    pub(super) underruns: u32,
}

pub(super) struct Playback {
    pub(super) format: Format,
    pub(super) controls: Controls,
    source: Source,
    pub(super) queue: Queue,
    /// The place in the ring up to which it holds samples.
    written: u64,
    /// The silence that was added to reach the DSP's alignment.
    padding: u64,
    /// No more samples are expected.
    is_ending: bool,
    /// The DSP has had samples, and more are to follow them with no gap.
    is_under_way: bool,
    /// There will be a gap before the next buffer.
    is_starved: bool,
    pub(super) underruns: u32,
    /// A start with few samples has been put off by a frame, in case more follow.
    has_waited: bool,
    /// What the DSP has been told, unless it has forgotten.
    pub(super) told: Option<Tuning>,
}

impl Playback {
    pub(super) fn of_stream(format: Format) -> Result<Self> {
        format.check()?;
        Ok(Self {
            format,
            controls: Controls::DEFAULT,
            source: Source::Stream,
            queue: Queue::EMPTY,
            written: 0,
            padding: 0,
            is_ending: false,
            is_under_way: false,
            is_starved: false,
            underruns: 0,
            has_waited: false,
            told: None,
        })
    }

    pub(super) fn of_clip(clip: Clip) -> Result<Self> {
        Ok(Self {
            controls: clip.controls,
            source: Source::Clip {
                bytes: clip.bytes,
                next: 0,
                loops: clip.loops && !clip.bytes.is_empty(),
            },
            ..Self::of_stream(clip.format)?
        })
    }

    /// In bytes of the source.
    pub(super) fn position(&self) -> u64 {
        let played = self.queue.played.saturating_sub(self.padding);
        match self.source {
            Source::Clip {
                bytes, loops: true, ..
            } => played % bytes.len() as u64,
            _ => played,
        }
    }

    pub(super) fn unplayed(&self) -> u64 {
        self.written - self.queue.played
    }

    pub(super) fn is_drained(&self) -> bool {
        self.is_ending && self.queue.done == self.written
    }

    pub(super) fn is_finished_clip(&self) -> bool {
        self.is_drained() && matches!(self.source, Source::Clip { .. })
    }

    fn room(&self) -> usize {
        Ring::BYTES - (self.written - self.queue.done) as usize
    }

    fn unsent(&self) -> usize {
        (self.written - self.queue.sent) as usize / ALIGNMENT * ALIGNMENT
    }

    /// Takes a multiple of `unit` bytes.
    pub(super) fn write(&mut self, ring: &mut Ring, bytes: &[u8], unit: usize) -> Written {
        let count = bytes.len().min(self.room() / unit * unit);
        ring.write(self.written, &bytes[..count], self.format.encoding);
        self.written += count as u64;
        self.is_ending = false;
        Written {
            bytes: count,
            underruns: self.underruns,
        }
    }

    /// Fills the last samples up, so that they can be sent.
    pub(super) fn end_samples(&mut self, ring: &mut Ring) {
        self.is_ending = true;
        self.note_end();
        let padding = self.written.next_multiple_of(ALIGNMENT as u64) - self.written;
        let silence = &[0; ALIGNMENT][..padding as usize];
        ring.write(self.written, silence, Encoding::I8);
        self.written += padding;
        self.padding += padding;
    }

    /// Silence after the last samples is no underrun.
    fn note_end(&mut self) {
        if self.is_ending && self.unsent() == 0 {
            (self.is_under_way, self.is_starved) = (false, false);
        }
    }

    /// Copies a buffer's worth of a clip.
    fn refill(&mut self, ring: &mut Ring) {
        while let Source::Clip { bytes, next, loops } = self.source
            && !self.is_ending
            && self.unsent() < BUFFER_BYTES
            && self.room() > 0
        {
            let wanted = (bytes.len() - next).min(BUFFER_BYTES - self.unsent());
            let mut next = next + self.write(ring, &bytes[next..][..wanted], 1).bytes;
            match (next == bytes.len(), loops) {
                (true, true) => next = 0,
                (true, false) => self.end_samples(ring),
                (false, _) => {}
            }
            self.source = Source::Clip { bytes, next, loops };
        }
    }

    /// Tells the voice what it needs for the next frame, and says whether more frames must follow.
    ///
    /// `restart` is called before a first buffer. `is_held` pauses the voice.
    pub(super) fn feed(
        &mut self,
        ring: &mut Ring,
        settings: &VoiceSettings,
        is_held: bool,
        restart: impl FnOnce(),
    ) -> bool {
        let mut tuning = self.controls.tuning(self.format.rate);
        tuning.is_playing &= !is_held;
        if tuning.is_playing {
            let frame_bytes = (tuning.ratio * FRAME_SAMPLES as f32) as usize * self.format.stride();
            self.refill(ring);
            self.is_starved |= self.is_under_way && self.queue.is_empty();
            if self.queue.is_empty() && self.is_ready_to_start(frame_bytes) {
                restart();
                self.told = None;
                self.send_buffers(ring, settings, frame_bytes);
            } else if !self.queue.is_empty() {
                self.send_buffers(ring, settings, frame_bytes);
            }
            self.is_starved |= self.is_under_way && self.queue.lead() < frame_bytes;
            self.note_end();
        }
        let must_tell = !self.queue.is_empty() && self.told != Some(tuning);
        if must_tell {
            settings.tune(tuning);
            self.told = Some(tuning);
        }
        must_tell || tuning.is_playing && (!self.queue.is_empty() || self.unsent() > 0)
    }

    fn is_ready_to_start(&mut self, frame_bytes: usize) -> bool {
        let is_enough = self.unsent() >= BUFFER_BYTES.min(SAFE_FRAMES * frame_bytes);
        let is_ready = self.unsent() > 0 && (is_enough || self.is_ending || self.has_waited);
        self.has_waited = self.unsent() > 0 && !is_ready;
        is_ready
    }

    /// Sends one whole buffer at most, unless the DSP is about to run out.
    fn send_buffers(&mut self, ring: &mut Ring, settings: &VoiceSettings, frame_bytes: usize) {
        let is_low = |queue: &Queue| queue.lead() < SAFE_FRAMES * frame_bytes;
        while let Some(id) = self.queue.next_id(frame_bytes) {
            let whole = BUFFER_BYTES.min(Ring::run_from(self.queue.sent));
            let bytes = self.unsent().min(whole);
            if bytes == 0 || !(bytes == whole || self.is_ending || is_low(&self.queue)) {
                return;
            }
            self.queue.send(id, bytes, self.format, ring, settings);
            self.is_under_way = true;
            let ends_a_gap = core::mem::take(&mut self.is_starved);
            self.underruns = self.underruns.saturating_add(ends_a_gap.into());
            if !is_low(&self.queue) {
                return;
            }
            self.refill(ring);
        }
    }

    /// For a DSP that is unloaded for good: ends a clip, and empties a stream.
    pub(super) fn discard(&mut self) {
        self.written = self.written.next_multiple_of(ALIGNMENT as u64);
        self.queue.skip_to(self.written);
        self.is_ending |= matches!(self.source, Source::Clip { .. });
    }
}
