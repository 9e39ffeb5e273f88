//! The structures that the firmware shares with the program, in two regions that take turns.

use core::ops::Range;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::fence;

use super::VOICES;
use crate::horizon::seam::pointer_to;
use crate::{Error, ErrorKind, Result};

pub(super) const SAVED_BYTES: usize = 0x1080;
pub(super) const VOICE_SETTINGS_BYTES: usize = 192;
pub(super) const VOICE_STATUS_BYTES: usize = 12;
const MASTER_BYTES: usize = 196;

/// What every program has mapped of the DSP's memory.
const REGIONS: [Range<u32>; 2] = [0x1FF5_0000..0x1FF5_8000, 0x1FF7_0000..0x1FF7_8000];

pub(super) const STRANGE_LAYOUT: Error = Error::new(
    ErrorKind::InvalidData,
    "the DSP's firmware is not the one for sound: dump it again, with \"Dump DSP firmware\" in \
     Rosalina's miscellaneous options",
);

/// Some of the DSP's memory, which is made of 16-bit words. Offsets count bytes.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    start: *mut u16,
    bytes: usize,
}

impl Fields {
    fn within(region: &Range<u32>, address: u32, bytes: usize) -> Result<Self> {
        let fits = region.contains(&address) && bytes <= (region.end - address) as usize;
        if !fits || !address.is_multiple_of(2) {
            return Err(STRANGE_LAYOUT);
        }
        let start = pointer_to(address);
        Ok(Self { start, bytes })
    }

    /// One of an array of structures of `bytes` bytes each.
    pub(super) fn element(self, index: usize, bytes: usize) -> Self {
        assert!((index + 1) * bytes <= self.bytes);
        let start = self.start.wrapping_add(index * bytes / 2);
        Self { start, bytes }
    }

    pub(super) fn half(self, offset: usize) -> u16 {
        assert!(offset < self.bytes);
        // SAFETY: `within` found the word to be aligned and mapped, and no reference covers it.
        unsafe { self.start.add(offset / 2).read_volatile() }
    }

    pub(super) fn set_half(self, offset: usize, value: u16) {
        assert!(offset < self.bytes);
        // SAFETY: as in `half`.
        unsafe { self.start.add(offset / 2).write_volatile(value) }
    }

    pub(super) fn word(self, offset: usize) -> u32 {
        u32::from(self.half(offset)) | u32::from(self.half(offset + 2)) << 16
    }

    pub(super) fn set_word(self, offset: usize, value: u32) {
        self.set_half(offset, value as u16);
        self.set_half(offset + 2, (value >> 16) as u16);
    }

    /// Sets flags in the first word, which the DSP clears when it has taken what they stand for.
    pub(super) fn announce(self, flags: u32) {
        self.set_word(0, self.word(0) | flags);
    }
}

pub(super) struct Region {
    pub(super) counter: Fields,
    pub(super) voice_settings: Fields,
    pub(super) voice_status: Fields,
    pub(super) master: Fields,
}

pub(super) struct Structures {
    regions: [Region; 2],
    saved: Fields,
}

impl Structures {
    /// `address_of` takes a place in the firmware's list, and the number of a region.
    pub(super) fn locate(address_of: impl Fn(usize, u32) -> Result<u32>) -> Result<Self> {
        let find = |index, region: usize, bytes| {
            Fields::within(&REGIONS[region], address_of(index, region as u32)?, bytes)
        };
        let region = |region| -> Result<Region> {
            Ok(Region {
                counter: find(0, region, 2)?,
                voice_settings: find(1, region, VOICES * VOICE_SETTINGS_BYTES)?,
                voice_status: find(2, region, VOICES * VOICE_STATUS_BYTES)?,
                master: find(4, region, MASTER_BYTES)?,
            })
        };
        Ok(Self {
            regions: [region(0)?, region(1)?],
            saved: find(5, 0, SAVED_BYTES)?,
        })
    }

    /// The region of the frame with that count.
    pub(super) fn region(&self, count: u16) -> &Region {
        &self.regions[usize::from(count % 2)]
    }

    /// Gives the DSP the region of that count, with all that has been written to it.
    pub(super) fn publish(&self, count: u16) {
        fence(SeqCst);
        self.region(count).counter.set_half(0, count);
    }

    pub(super) fn save(&self, into: &mut [u8]) {
        for (index, pair) in into.as_chunks_mut().0.iter_mut().enumerate() {
            *pair = self.saved.half(2 * index).to_le_bytes();
        }
    }

    pub(super) fn restore(&self, from: &[u8]) {
        for (index, pair) in from.as_chunks().0.iter().enumerate() {
            self.saved.set_half(2 * index, u16::from_le_bytes(*pair));
        }
        fence(SeqCst);
    }
}
