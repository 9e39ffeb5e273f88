//! Turns a picture into the two opaque squares that a menu shows.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageFormat, Pixel, Rgb, RgbImage, Rgba, RgbaImage};

const SMALL_SIDE: u32 = 24;
const LARGE_SIDE: u32 = 48;
/// What shows through a transparent picture, and beside one that is not square.
const BACKGROUND: Rgb<u8> = Rgb([u8::MAX; 3]);

pub struct Icon {
    pub small: RgbImage,
    pub large: RgbImage,
}

impl Icon {
    pub fn read(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "it is a directory");
        let bytes = fs::read(path)?;
        match image::guess_format(&bytes) {
            Ok(ImageFormat::Png) => {}
            Ok(other) => bail!("it is {}; save it as a PNG", other.to_mime_type()),
            Err(_) => bail!("it is not a PNG"),
        }
        match image::load_from_memory(&bytes) {
            // Flattened first: the colour of a transparent pixel must not bleed into others.
            Ok(picture) => Ok(Self::from_picture(&flatten(&picture.into_rgba8()))),
            Err(error) => bail!("the PNG cannot be decoded: {error}"),
        }
    }

    pub fn from_picture(picture: &RgbImage) -> Self {
        Self {
            small: fit(picture, SMALL_SIDE),
            large: fit(picture, LARGE_SIDE),
        }
    }
}

fn flatten(picture: &RgbaImage) -> RgbImage {
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let Rgba([red, green, blue, alpha]) = picture[(x, y)];
        mix(BACKGROUND, Rgb([red, green, blue]), alpha)
    })
}

fn mix(below: Rgb<u8>, above: Rgb<u8>, alpha: u8) -> Rgb<u8> {
    let share = f32::from(alpha) / f32::from(u8::MAX);
    below.map2(&above, |below, above| {
        let mixed = f32::from(below) * (1.0 - share) + f32::from(above) * share;
        mixed.round() as u8
    })
}

/// Scales `picture` to fill a square as far as its shape allows, and centres it.
fn fit(picture: &RgbImage, side: u32) -> RgbImage {
    // Pixel art stays sharp when each pixel can become a whole block.
    let filter = if side.is_multiple_of(picture.width().max(picture.height())) {
        FilterType::Nearest
    } else {
        FilterType::Triangle
    };
    let scaled = DynamicImage::from(picture.clone()).resize(side, side, filter);
    let [left, top] = [scaled.width(), scaled.height()].map(|length| (side - length) / 2);
    let mut square = RgbImage::from_pixel(side, side, BACKGROUND);
    imageops::replace(&mut square, &scaled.into_rgb8(), left.into(), top.into());
    square
}
