//! Where the firmware keeps its structures, in each of the two regions that take turns.

use crate::machine::{Address, Buffer, Machine};
use crate::services::System;

pub(super) const VOICES: usize = 24;
pub(super) const VOICE_SETTINGS_BYTES: usize = 192;
pub(super) const MASTER_SETTINGS_BYTES: usize = 196;
/// What a program keeps over a suspension, from the start of [`Structure::Status`].
pub(super) const SAVED_BYTES: usize = 0x1080;

const DATA_MEMORY: u32 = 0x1FF4_0000;
const SECOND_REGION: u32 = 0x1_0000;
const STRUCTURES: u16 = 15;

pub(super) const REGIONS: [Buffer; 2] = [region(0x8000), region(0x8000 + SECOND_REGION)];

const fn region(word: u32) -> Buffer {
    let (address, size) = (convert(word), 0x8000);
    Buffer { address, size }
}

/// The number is its place in the list that the firmware gives.
#[derive(Clone, Copy)]
pub(super) enum Structure {
    Counter = 0,
    VoiceSettings = 1,
    VoiceStatus = 2,
    MasterSettings = 4,
    Status = 5,
    Output = 6,
}

/// The DSP counts its addresses in words of 16 bits.
pub(super) const fn convert(word: u32) -> Address {
    Address(DATA_MEMORY + 2 * word)
}

/// It depends on the seed, as a console's depends on the firmware.
fn word_address(index: u16, seed: u64) -> u16 {
    let shift = 2 * (seed % 64) as u16;
    match index {
        0 => 0xBFFF - shift,
        1 => 0x9000 + shift,
        5 => 0x8400 + shift,
        _ => 0xA000 + 0x180 * index + shift,
    }
}

/// What the firmware puts in the pipe when it starts.
pub(super) fn introduction(seed: u64) -> Vec<u8> {
    let addresses = (0..STRUCTURES).map(|index| word_address(index, seed));
    let words = [STRUCTURES].into_iter().chain(addresses);
    words.flat_map(u16::to_le_bytes).collect()
}

/// The fields of a structure.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    pub fn half(self, offset: usize) -> u16 {
        u16::from_le_bytes([self.0[offset], self.0[offset + 1]])
    }

    pub fn word(self, offset: usize) -> u32 {
        u32::from(self.half(offset)) | u32::from(self.half(offset + 2)) << 16
    }

    /// A number with its high half first.
    pub fn swapped(self, offset: usize) -> u32 {
        self.word(offset).rotate_left(16)
    }

    pub fn float(self, offset: usize) -> f32 {
        f32::from_bits(self.word(offset))
    }

    /// Whether the word at the start announces a change.
    pub fn announces(self, bit: u32) -> bool {
        self.word(0) >> bit & 1 != 0
    }
}

impl<M: Machine> System<M> {
    fn place_of(&self, structure: Structure, region: u16) -> Address {
        let word = u32::from(word_address(structure as u16, self.seed));
        convert(word + SECOND_REGION * u32::from(region))
    }

    pub(super) fn read_structure(&self, structure: Structure, region: u16, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        self.machine
            .read(self.place_of(structure, region), &mut bytes);
        bytes
    }

    pub(super) fn write_structure(&mut self, structure: Structure, region: u16, bytes: &[u8]) {
        self.machine.write(self.place_of(structure, region), bytes);
    }
}
