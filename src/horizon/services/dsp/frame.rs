//! What the DSP reports of one frame, and is told for the next.

use super::memory::{Fields, Region, Structures, VOICE_SETTINGS_BYTES, VOICE_STATUS_BYTES};

pub(super) const FIRST_COUNT: u16 = 4;

/// The region that is the program's, between two frames.
pub(crate) struct Frame<'a> {
    region: &'a Region,
    count: u16,
}

/// The settings of the whole mix.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Master {
    pub(crate) volume: f32,
    /// As the system's settings have it.
    pub(crate) output_mode: u8,
    pub(crate) has_headphones: bool,
}

pub(crate) struct VoiceStatus {
    /// That of the settings which the rest of this follows.
    pub(crate) generation: u16,
    /// The id of the buffer in play, or 0.
    pub(crate) current: u16,
    /// In samples from the start of that buffer.
    pub(crate) position: u32,
    /// If the voice has run out of buffers and stopped, the id of its last one, or 0.
    pub(crate) ran_dry_after: Option<u16>,
}

/// The settings of a voice that can change while it plays.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Tuning {
    /// Left and right.
    pub(crate) gains: [f32; 2],
    /// The voice's samples for each sample of the output.
    pub(crate) ratio: f32,
    pub(crate) is_playing: bool,
}

pub(crate) struct Buffer {
    /// A multiple of 4.
    pub(crate) physical_address: u32,
    pub(crate) samples: u32,
    pub(crate) id: u16,
}

impl<'a> Frame<'a> {
    pub(super) fn after(written: u16, structures: &'a Structures) -> Self {
        let count = match structures.region(written).counter.half(0) {
            0 => written,
            count => count,
        };
        let count = count.checked_add(1).unwrap_or(2);
        let region = structures.region(count);
        Self { region, count }
    }

    pub(super) fn count(&self) -> u16 {
        self.count
    }

    pub(crate) fn status(&self, voice: usize) -> VoiceStatus {
        let fields = self.region.voice_status.element(voice, VOICE_STATUS_BYTES);
        let [is_playing, has_changed_buffer] = fields.half(0).to_le_bytes().map(|flag| flag != 0);
        let current = fields.half(8);
        let is_dry = current == 0 && (has_changed_buffer || !is_playing);
        VoiceStatus {
            generation: fields.half(2),
            current,
            position: fields.word(4).rotate_left(16),
            ran_dry_after: is_dry.then(|| fields.half(10)),
        }
    }

    pub(crate) fn settings(&self, voice: usize) -> VoiceSettings {
        VoiceSettings((self.region.voice_settings).element(voice, VOICE_SETTINGS_BYTES))
    }

    pub(crate) fn set_master(&self, master: Master) {
        const OUTPUT_BUFFERS: u16 = 2;
        const SOFT_CLIPPING: u16 = 1;
        const SURROUND_DEPTH: u16 = 0x7FFF;
        const SURROUND_REAR_RATIO: u16 = 0x8000;
        /// Also those of the auxiliary buses, which are zero and so off.
        const ALL_SETTINGS: u32 = 0xFF01_83C0;
        const SYNC_MODE: u32 = 1 << 16;
        let fields = self.region.master;
        for offset in [0x08, 0x0C, 0x1C, 0x24, 0x28, 0xBC] {
            fields.set_word(offset, 0);
        }
        fields.set_word(0xC0, fields.word(0xC0) | SYNC_MODE);
        fields.set_word(0x04, master.volume.to_bits());
        fields.set_half(0x10, OUTPUT_BUFFERS);
        fields.set_half(0x16, master.output_mode.into());
        fields.set_half(0x18, SOFT_CLIPPING);
        fields.set_half(0x1A, master.has_headphones.into());
        fields.set_half(0x1C, SURROUND_DEPTH);
        fields.set_half(0x22, SURROUND_REAR_RATIO);
        fields.announce(ALL_SETTINGS);
    }
}

/// The flags that announce a voice's settings.
mod flag {
    pub(super) const EMPTY_QUEUE: u32 = 1 << 4;
    pub(super) const PLAYING: u32 = 1 << 16;
    pub(super) const INTERPOLATION: u32 = 1 << 17;
    pub(super) const RATE: u32 = 1 << 18;
    pub(super) const QUEUE: u32 = 1 << 19;
    pub(super) const POSITION: u32 = 1 << 21;
    pub(super) const FILTERS: u32 = 1 << 22;
    pub(super) const GAINS: u32 = 7 << 25;
    pub(super) const GENERATION: u32 = 1 << 28;
    pub(super) const RESET: u32 = 1 << 29;
    pub(super) const FIRST_BUFFER: u32 = 1 << 30;
}

pub(crate) struct VoiceSettings(Fields);

impl VoiceSettings {
    /// The entries of the ring that follows the first buffer.
    pub(crate) const QUEUE_LENGTH: usize = 4;

    /// Stops the voice and takes its buffers away. It has, once its status shows `generation`.
    pub(crate) fn reset(&self, generation: u16) {
        self.0.set_half(0x3A, 0);
        self.0.set_half(0xA0, 0);
        self.0.set_half(0xA2, generation);
        (self.0).announce(flag::RESET | flag::FILTERS | flag::PLAYING | flag::GENERATION);
    }

    pub(crate) fn tune(&self, tuning: Tuning) {
        const POLYPHASE: u8 = 0;
        const GAINS: usize = 12;
        for index in 0..GAINS {
            let gain = tuning.gains.get(index).copied().unwrap_or(0.0);
            self.0.set_word(0x04 + 4 * index, gain.to_bits());
        }
        let filter = u8::from(tuning.ratio <= 1.0) + u8::from(tuning.ratio <= 4.0 / 3.0);
        self.0.set_word(0x34, tuning.ratio.to_bits());
        (self.0).set_half(0x38, u16::from_le_bytes([POLYPHASE, filter]));
        self.0.set_half(0xA0, tuning.is_playing.into());
        (self.0).announce(flag::GAINS | flag::RATE | flag::INTERPOLATION | flag::PLAYING);
    }

    /// The DSP reads `buffer` until it reports it done, has been reset, or is unloaded.
    pub(crate) fn begin_with(&self, buffer: Buffer, channels: u8, is_16_bit: bool) {
        self.0.set_word(0xA4, 0);
        self.set_extent(0xAC, &buffer);
        (self.0).set_half(0xB4, u16::from(channels) | u16::from(is_16_bit) << 2);
        self.0.set_half(0xBC, 0);
        self.0.set_half(0xBE, buffer.id);
        (self.0).announce(flag::FIRST_BUFFER | flag::EMPTY_QUEUE | flag::POSITION);
    }

    /// As [`begin_with`](Self::begin_with), for a later buffer.
    pub(crate) fn enqueue(&self, buffer: Buffer, entry: usize) {
        let offset = 0x4C + 20 * entry;
        self.set_extent(offset, &buffer);
        self.0.set_half(offset + 14, 0);
        self.0.set_half(offset + 16, buffer.id);
        self.0.set_half(0x4A, self.0.half(0x4A) | 1 << entry);
        self.0.announce(flag::QUEUE);
    }

    fn set_extent(&self, offset: usize, buffer: &Buffer) {
        // The DSP has the high half of a number first.
        (self.0).set_word(offset, buffer.physical_address.rotate_left(16));
        self.0.set_word(offset + 4, buffer.samples.rotate_left(16));
    }
}
