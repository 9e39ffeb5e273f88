//! One of the DSP's voices: its settings, its queue of buffers, and its part of the mix.

use std::collections::VecDeque;

use super::layout::Fields;
use crate::machine::{Address, Buffer};
use crate::result::stop_run;
use crate::sound::FRAME_SAMPLES;

const MOST_BUFFERS: usize = 5;
const PHYSICAL_MEMORY: std::ops::Range<u32> = 0x2000_0000..0x2800_0000;
const PHYSICAL_TO_LINEAR: u32 = 0x1000_0000;

const QUEUE_MASK: usize = 0x4A;
const QUEUE: usize = 0x4C;
const QUEUE_ENTRY_BYTES: usize = 20;

/// The program's linear memory.
pub(super) trait Memory {
    /// As the program sees it, or `None` if it is not linear memory.
    fn as_written(&self, buffer: Buffer) -> Option<Vec<u8>>;
    /// As the DSP sees it.
    fn as_flushed(&self, buffer: Buffer) -> Vec<u8>;
}

#[derive(Clone, Copy)]
struct Format {
    channels: usize,
    value_bytes: usize,
}

impl Format {
    fn decode(bits: u16) -> Result<Self, String> {
        let (channels @ (1 | 2), encoding @ (0 | 1)) = (usize::from(bits & 3), bits >> 2) else {
            stop_run!("the format {bits:#x} is not PCM in mono or stereo, which alone is modelled");
        };
        let value_bytes = usize::from(encoding) + 1;
        Ok(Self {
            channels,
            value_bytes,
        })
    }

    fn sample_bytes(self) -> usize {
        self.channels * self.value_bytes
    }

    fn sample(self, bytes: &[u8]) -> [f32; 2] {
        [0, self.channels - 1].map(|channel| match bytes[channel * self.value_bytes..] {
            [low, high, ..] if self.value_bytes == 2 => i16::from_le_bytes([low, high]).into(),
            ref value => f32::from(value[0].cast_signed()) * 256.0,
        })
    }
}

struct Queued {
    id: u16,
    place: Buffer,
    loops: bool,
    /// What the program had written there when it queued the buffer.
    written: Vec<u8>,
    samples: Vec<[f32; 2]>,
}

impl Queued {
    fn require_unchanged(&self, memory: &impl Memory) -> Result<(), String> {
        let Self { id, place, .. } = self;
        match memory.as_written(*place) {
            Some(bytes) if bytes == self.written => Ok(()),
            Some(_) => stop_run!("buffer {id} at {} was changed in play", place.address),
            None => stop_run!("buffer {id} at {} was freed in play", place.address),
        }
    }
}

#[derive(Default)]
pub(super) struct Voice {
    /// Front left and right.
    gains: [f32; 2],
    rate: Option<f64>,
    interpolates: bool,
    is_playing: bool,
    generation: u16,
    format: Option<Format>,
    /// The first is the current one, once the voice has begun.
    queue: VecDeque<Queued>,
    has_begun: bool,
    has_sounded: bool,
    /// In the current buffer.
    position: f64,
    has_changed_buffer: bool,
    last_id: u16,
}

impl Voice {
    pub fn suspended(self) -> Self {
        Self {
            gains: [0.0; 2],
            rate: None,
            is_playing: false,
            ..self
        }
    }

    pub fn is_sounding(&self) -> bool {
        self.is_playing && !self.queue.is_empty()
    }

    /// Takes the changes that `bytes` announce, and clears their flags.
    pub fn obey(&mut self, bytes: &mut [u8], memory: &impl Memory) -> Result<(), String> {
        let settings = Fields(bytes);
        if settings.announces(29) || settings.announces(4) {
            self.require_unchanged(memory)?;
            self.queue.clear();
        }
        if settings.announces(29) {
            *self = Self::default();
        }
        if settings.announces(25) {
            self.gains = [0x04, 0x08].map(|offset| settings.float(offset));
        }
        if settings.announces(18) {
            self.rate = Some(settings.float(0x34).into());
        }
        if settings.announces(17) {
            self.interpolates = settings.0[0x38] != 2;
        }
        if settings.announces(16) {
            self.is_playing = settings.0[0xA0] != 0;
        }
        if settings.announces(28) {
            self.generation = settings.half(0xA2);
        }
        if settings.announces(30) {
            self.take_first_buffer(settings, memory)?;
        }
        if settings.announces(19) {
            self.take_queue_entries(settings, memory)?;
            bytes[QUEUE_MASK..][..2].fill(0);
        }
        bytes[..4].fill(0);
        Ok(())
    }

    fn take_first_buffer(
        &mut self,
        settings: Fields<'_>,
        memory: &impl Memory,
    ) -> Result<(), String> {
        if !(settings.announces(4) && settings.announces(21)) {
            stop_run!("a first buffer must come with bits 4 and 21");
        }
        self.format = Some(Format::decode(settings.half(0xB4))?);
        self.position = settings.swapped(0xA4).into();
        (self.has_begun, self.has_sounded, self.last_id) = (false, false, 0);
        let loops = settings.half(0xBC) & 2 != 0;
        self.add(
            Fields(&settings.0[0xAC..]),
            settings.half(0xBE),
            loops,
            memory,
        )
    }

    fn take_queue_entries(
        &mut self,
        settings: Fields<'_>,
        memory: &impl Memory,
    ) -> Result<(), String> {
        let filled = (0..4).filter(|slot| settings.half(QUEUE_MASK) >> slot & 1 != 0);
        let entry = |slot| Fields(&settings.0[QUEUE + QUEUE_ENTRY_BYTES * slot..]);
        let mut entries: Vec<_> = filled.map(entry).collect();
        entries.sort_by_key(|entry| entry.half(16));
        for entry in entries {
            self.add(entry, entry.half(16), entry.0[15] != 0, memory)?;
        }
        Ok(())
    }

    /// `extent` starts with the address and the number of samples.
    fn add(
        &mut self,
        extent: Fields<'_>,
        id: u16,
        loops: bool,
        memory: &impl Memory,
    ) -> Result<(), String> {
        let (physical, count) = (extent.swapped(0), extent.swapped(4));
        let Some(format) = self.format else {
            stop_run!("buffer {id} was queued before any first buffer");
        };
        if id == 0 || count == 0 || self.queue.len() == MOST_BUFFERS {
            stop_run!("buffer {id} has the id 0 or no samples, or the voice holds five already");
        }
        let mut waiting = self.queue.iter().skip(self.has_begun.into());
        if let Some(ahead) = waiting.find(|other| other.id >= id) {
            let ahead = ahead.id;
            stop_run!(
                "buffer {id} was queued behind {ahead}, and Azahar plays the lowest id first"
            );
        }
        let place = Buffer {
            address: Address(physical.wrapping_add(PHYSICAL_TO_LINEAR)),
            size: count.saturating_mul(format.sample_bytes() as u32),
        };
        let is_usable = PHYSICAL_MEMORY.contains(&physical) && physical.is_multiple_of(4);
        let Some(written) = is_usable.then(|| memory.as_written(place)).flatten() else {
            stop_run!("buffer {id} at {physical:#x} must be in linear memory, and aligned to 4");
        };
        let flushed = memory.as_flushed(place);
        let samples = flushed.chunks(format.sample_bytes());
        self.queue.push_back(Queued {
            id,
            place,
            loops,
            written,
            samples: samples.map(|bytes| format.sample(bytes)).collect(),
        });
        Ok(())
    }

    fn require_unchanged(&self, memory: &impl Memory) -> Result<(), String> {
        let mut buffers = self.queue.iter();
        buffers.try_for_each(|buffer| buffer.require_unchanged(memory))
    }

    /// Adds a frame to `sums`, and says whether it is the first since a first buffer.
    pub fn mix(
        &mut self,
        sums: &mut [[f32; 2]; FRAME_SAMPLES],
        starts_late: bool,
        memory: &impl Memory,
    ) -> Result<bool, String> {
        self.require_unchanged(memory)?;
        if !self.is_playing {
            return Ok(false);
        }
        let Some(rate) = self.rate.filter(|rate| *rate > 0.0 && rate.is_finite()) else {
            stop_run!("it plays without a rate above 0, which must be sent again after a resume");
        };
        if !std::mem::replace(&mut self.has_begun, true) && starts_late {
            return Ok(false);
        }
        for sum in sums {
            let Some(sample) = self.sample() else { break };
            for side in 0..2 {
                sum[side] += self.gains[side] * sample[side];
            }
            self.position += rate;
        }
        self.pass_finished_buffers();
        Ok(!std::mem::replace(&mut self.has_sounded, true))
    }

    fn sample(&mut self) -> Option<[f32; 2]> {
        self.pass_finished_buffers();
        let (current, index) = (self.queue.front()?, self.position as usize);
        let here = current.samples[index];
        let next_buffer = self.queue.get(usize::from(!current.loops));
        let next = (current.samples.get(index + 1)).or(next_buffer.map(|it| &it.samples[0]));
        let next = next.filter(|_| self.interpolates).unwrap_or(&here);
        let part = self.position.fract() as f32;
        Some([0, 1].map(|side| here[side] + (next[side] - here[side]) * part))
    }

    fn pass_finished_buffers(&mut self) {
        while let Some(current) = self.queue.front() {
            let length = current.samples.len() as f64;
            if self.position < length {
                return;
            }
            self.position -= length;
            if !current.loops {
                (self.last_id, self.has_changed_buffer) = (current.id, true);
                self.queue.pop_front();
            }
        }
        (self.is_playing, self.position) = (false, 0.0);
    }

    pub fn take_status(&mut self) -> Vec<u8> {
        let current = self.queue.front().filter(|_| self.has_begun);
        let has_changed = std::mem::take(&mut self.has_changed_buffer);
        let position = self.position as u32;
        let halves = [
            u16::from_le_bytes([self.is_playing.into(), has_changed.into()]),
            self.generation,
            (position >> 16) as u16,
            position as u16,
            current.map_or(0, |buffer| buffer.id),
            if current.is_some() { 0 } else { self.last_id },
        ];
        halves.into_iter().flat_map(u16::to_le_bytes).collect()
    }
}
