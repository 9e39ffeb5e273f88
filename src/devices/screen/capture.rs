//! The copy of the screens that a library applet shows behind itself.

use super::{console, display};
use crate::horizon::MappedBlock;
use crate::horizon::services::gsp::{HEIGHT, Side};

/// A capture's columns are this long, and are cut into tiles of 8 × 8 pixels.
const COLUMN: usize = 256;

/// Copies the top and the bottom screen to those offsets of `block`.
pub(in crate::devices) fn capture(block: &MappedBlock, offsets: [usize; 2]) {
    console::hold_still(|| {
        display::with(|display| {
            for (side, offset) in Side::BOTH.into_iter().zip(offsets) {
                // SAFETY: the console is held still.
                let pixels = unsafe { display.picture(side) };
                let fits = offset + 2 * COLUMN * side.width() <= block.size();
                if let Some(pixels) = pixels.filter(|_| fits) {
                    tile(pixels, |place, pair| block.put(offset + 2 * place, pair));
                }
            }
        })
    });
}

/// Gives `store` each two pixels that stay neighbours, and the place of the first.
fn tile(pixels: &[u16], mut store: impl FnMut(usize, u32)) {
    // Within a tile, the bits of the two coordinates take turns.
    let spread = |bits: usize| bits & 1 | (bits & 2) << 1 | (bits & 4) << 2;
    for (x, column) in pixels.as_chunks::<HEIGHT>().0.iter().enumerate() {
        let start = (x & !7) * COLUMN + (spread(x) << 1);
        for (index, &[lower, upper]) in column.as_chunks().0.iter().enumerate() {
            let y = 2 * index;
            let pair = u32::from(lower) | u32::from(upper) << 16;
            store(start + (y & !7) * 8 + spread(y), pair);
        }
    }
}
