//! The memory from which the DSP reads one voice's samples.
//!
//! A place in it counts the bytes since the start of the sound.

use super::Encoding;
use crate::Result;
use crate::base::settings::AUDIO_BUFFER_BYTES;
use crate::horizon::LinearBuffer;

/// The DSP's buffers start at multiples of this. Every format's stride divides it.
pub(super) const ALIGNMENT: usize = 4;

pub(super) struct Ring(LinearBuffer);

impl Ring {
    pub(super) const BYTES: usize = AUDIO_BUFFER_BYTES / ALIGNMENT * ALIGNMENT;

    pub(super) fn new() -> Result<Self> {
        LinearBuffer::with_any_contents(Self::BYTES).map(Self)
    }

    fn offset(place: u64) -> usize {
        (place % Self::BYTES as u64) as usize
    }

    /// How many bytes follow `place` before the ring starts again.
    pub(super) fn run_from(place: u64) -> usize {
        Self::BYTES - Self::offset(place)
    }

    pub(super) fn write(&mut self, place: u64, bytes: &[u8], encoding: Encoding) {
        let (first, second) = bytes.split_at(bytes.len().min(Self::run_from(place)));
        for (offset, source) in [(Self::offset(place), first), (0, second)] {
            let target = &mut self.0[offset..][..source.len()];
            target.copy_from_slice(source);
            if encoding == Encoding::U8 {
                // The DSP's 8-bit samples have a sign.
                target.iter_mut().for_each(|sample| *sample ^= 0x80);
            }
        }
    }

    /// Lets the DSP see a run of bytes, and gives their physical address.
    pub(super) fn publish(&self, place: u64, bytes: usize) -> u32 {
        let offset = Self::offset(place);
        // It cannot fail: the range is the program's own.
        let _ = self.0.flush_part(offset..offset + bytes);
        self.0.physical_address() + offset as u32
    }
}
