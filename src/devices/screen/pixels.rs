//! Memory that a screen can show.

use crate::Result;
use crate::horizon::memory::Pages;

pub(super) struct Pixels(Pages);

impl Pixels {
    /// At least `count` pixels, of no particular colour.
    pub(super) fn new(count: usize) -> Result<Self> {
        Pages::linear(2 * count).map(Self)
    }

    pub(super) fn as_mut(&mut self) -> &mut [u16] {
        let bytes = self.0.as_ptr();
        // SAFETY: the pages are this value's, aligned and initialised. The screens only read them.
        unsafe { core::slice::from_raw_parts_mut(bytes.cast(), bytes.len() / 2) }
    }

    pub(super) fn clear(&mut self) {
        fill(self.as_mut(), 0);
    }
}

/// Writes whole words, several at a time. `<[u16]>::fill` takes four times as many instructions.
pub(super) fn fill(pixels: &mut [u16], colour: u16) {
    // SAFETY: any bits are valid in both types.
    let (before, blocks, after) = unsafe { pixels.align_to_mut::<[u32; 4]>() };
    before.fill(colour);
    blocks.fill([u32::from(colour) * 0x1_0001; 4]);
    after.fill(colour);
}
