//! Turns a picture into the two opaque squares that a menu shows.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::imageops::{self, FilterType};
use image::{
    DynamicImage, ImageError, ImageFormat, ImageReader, Limits, Pixel, Rgb, RgbImage, Rgba,
    RgbaImage,
};

const SMALL_SIDE: u32 = 24;
const LARGE_SIDE: u32 = 48;
/// A small file can hold a picture that fills the memory.
const LONGEST_SOURCE_SIDE: u32 = 4096;
/// What shows through a transparent picture, and beside one that is not square.
const BACKGROUND: Rgb<u8> = Rgb([u8::MAX; 3]);

pub struct Icon {
    pub small: RgbImage,
    pub large: RgbImage,
}

impl Icon {
    pub fn read(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "it is a directory");
        let mut reader =
            ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()?;
        match reader.format() {
            Some(ImageFormat::Png) => {}
            Some(other) => bail!("it is {}; save it as a PNG", other.to_mime_type()),
            None => bail!("it is not a PNG"),
        }
        let mut limits = Limits::default();
        limits.max_image_width = Some(LONGEST_SOURCE_SIDE);
        limits.max_image_height = Some(LONGEST_SOURCE_SIDE);
        reader.limits(limits);
        match reader.decode() {
            // Flattened first: the colour of a transparent pixel must not bleed into others.
            Ok(picture) => Ok(Self::from_picture(&flatten(&picture.into_rgba8()))),
            Err(ImageError::Limits(_)) => bail!(
                "it is too large: a side may have {LONGEST_SOURCE_SIDE} pixels, \
                 and the menu shows {LARGE_SIDE} x {LARGE_SIDE}"
            ),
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
