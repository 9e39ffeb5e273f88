//! The pictures, which are decoded from a PNG at the start.
//!
//! `sprites.png` was made for this example, from ellipses and random specks. Any PNG of its size
//! will do in its place.

use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use leveret::screen::Sprite;
use leveret::{Error, ErrorKind, Result};
use static_cell::ConstStaticCell;

const WIDTH: usize = 128;
const HEIGHT: usize = 32;
const TRANSPARENT: Rgb565 = Rgb565::MAGENTA;

pub type Sheet = Sprite<WIDTH, HEIGHT>;

pub const HARE: Rectangle = part(0, 0, 32);
pub const LEAPING_HARE: Rectangle = part(32, 0, 32);
pub const RIVAL: Rectangle = part(64, 0, 32);
pub const CARROT: Rectangle = part(96, 0, 16);
pub const GRASS: Rectangle = part(112, 0, 16);
pub const SOIL: Rectangle = part(96, 16, 16);

const fn part(x: i32, y: i32, side: u32) -> Rectangle {
    Rectangle::new(Point::new(x, y), Size::new(side, side))
}

pub fn load() -> Result<&'static Sheet> {
    /// Four bytes for each pixel, and one more for each row.
    static DECODED: ConstStaticCell<[u8; (4 * WIDTH + 1) * HEIGHT]> = ConstStaticCell::new([0; _]);
    static SHEET: ConstStaticCell<Sheet> =
        ConstStaticCell::new(Sheet::new().with_transparent(TRANSPARENT));

    let unusable =
        |cause| Error::new(ErrorKind::InvalidData, "sprites.png cannot be used").about(cause);
    let mut image =
        minipng::decode_png(include_bytes!("sprites.png"), DECODED.take()).map_err(unusable)?;
    image.convert_to_rgba8bpc().map_err(unusable)?;

    let colours = image.pixels().as_chunks().0.iter();
    let colours = colours.map(|&[red, green, blue, alpha]| match alpha {
        ..128 => TRANSPARENT,
        _ => Rgb888::new(red, green, blue).into(),
    });
    let area = Rectangle::new(Point::zero(), Size::new(image.width(), image.height()));
    let sheet = SHEET.take();
    sheet.fill_contiguous(&area, colours)?;
    Ok(sheet)
}
