//! Listening to the model's DSP.

use super::Model;
use crate::commands;
use crate::horizon::ipc::MappedMut;
use crate::time::Instant;

commands! {
    struct SoundStatus = 0x0501_0000 {} -> (bool, u32, u32, u32, u32, u64);
    struct TakeSound<'a> = 0x0502_0042 { size: u32, into: MappedMut<'a> } -> u32;
    struct SkipFrames = 0x0503_0040 { frames: u16 };
}

/// What the model's DSP has done so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sound {
    /// Whether it has firmware now.
    pub is_loaded: bool,
    /// How often it has been given firmware.
    pub loads: u32,
    /// The frames of 160 samples that it has mixed.
    pub frames: u32,
    /// The frames that it missed while a voice was sounding, because the program answered late.
    pub stalls: u32,
    /// The voices that are sounding now.
    pub voices: u32,
    /// When a voice last had its first sample mixed.
    pub latest_start: Instant,
}

/// The DSP.
impl Model {
    /// What the DSP has done so far.
    pub fn sound(&self) -> Sound {
        let (is_loaded, loads, frames, stalls, voices, start) = self.call(SoundStatus {});
        Sound {
            is_loaded,
            loads,
            frames,
            stalls,
            voices,
            latest_start: Instant::from_ticks(start),
        }
    }

    /// Takes what the DSP has mixed, oldest first, as left and right at
    /// [`OUTPUT_RATE`](crate::audio::OUTPUT_RATE). What does not fit in `buffer` is left for the
    /// next call.
    ///
    /// The model keeps the latest minute. It has a few silent frames around each sound, and none
    /// for the time in which the DSP stood still.
    pub fn take_sound<'a>(&self, buffer: &'a mut [[i16; 2]]) -> &'a [[i16; 2]] {
        let size = size_of_val(buffer);
        // SAFETY: the bytes are the buffer's, and any bits are valid in both types.
        let bytes = unsafe { core::slice::from_raw_parts_mut(buffer.as_mut_ptr().cast(), size) };
        let count = self.call(TakeSound {
            size: size as u32,
            into: MappedMut(bytes),
        });
        &buffer[..count as usize]
    }

    /// Moves a running DSP's frame counter on by an even number, so that it wraps sooner than
    /// after 320 s. It must stay below 65,535.
    pub fn skip_sound_frames(&self, frames: u16) {
        self.call(SkipFrames { frames });
    }
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
#[path = "strict_dsp.rs"]
mod strict_dsp;
