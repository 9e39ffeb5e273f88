//! Draws the icon of a program that has none: a young hare's head.

use image::{Rgb, RgbImage};

/// Larger than any icon, so that scaling it down smooths its edges.
const SIDE: u32 = 144;

const MEADOW: Rgb<u8> = Rgb([46, 125, 96]);
const FUR: Rgb<u8> = Rgb([240, 218, 180]);
const SKIN: Rgb<u8> = Rgb([222, 140, 128]);
const DARK: Rgb<u8> = Rgb([52, 38, 34]);

/// Lengths are shares of the side. `x` counts from the middle, and is mirrored.
struct Oval {
    centre: (f32, f32),
    radii: (f32, f32),
    /// How far it moves outwards for each step upwards.
    lean: f32,
    colour: Rgb<u8>,
}

impl Oval {
    const fn new(centre: (f32, f32), radii: (f32, f32), lean: f32, colour: Rgb<u8>) -> Self {
        Self {
            centre,
            radii,
            lean,
            colour,
        }
    }

    fn covers(&self, x: f32, y: f32) -> bool {
        let down = y - self.centre.1;
        let across = x - self.centre.0 + self.lean * down;
        (across / self.radii.0).hypot(down / self.radii.1) <= 1.0
    }
}

const EYE: Oval = Oval::new((0.11, 0.68), (0.035, 0.045), 0.0, DARK);
const NOSE: Oval = Oval::new((0.0, 0.78), (0.045, 0.03), 0.0, SKIN);
const HEAD: Oval = Oval::new((0.0, 0.71), (0.26, 0.22), 0.0, FUR);
const INNER_EAR: Oval = Oval::new((0.15, 0.33), (0.04, 0.19), 0.2, SKIN);
const EAR: Oval = Oval::new((0.15, 0.33), (0.09, 0.27), 0.2, FUR);
const FRONT_TO_BACK: [Oval; 5] = [EYE, NOSE, HEAD, INNER_EAR, EAR];

pub fn draw() -> RgbImage {
    RgbImage::from_fn(SIDE, SIDE, |column, row| {
        let [x, y] = [column, row].map(|pixel| (pixel as f32 + 0.5) / SIDE as f32);
        let from_middle = (x - 0.5).abs();
        let front = FRONT_TO_BACK
            .iter()
            .find(|oval| oval.covers(from_middle, y));
        front.map_or(MEADOW, |oval| oval.colour)
    })
}
