//! What the screens show, and saving it.

use std::error::Error;
use std::fs;
use std::path::Path;

pub(crate) const SCREEN_HEIGHT: usize = 240;

/// Red, green and blue.
pub(crate) type Colour = [u8; 3];

/// Beside the bottom screen, which is the narrower.
const CASE_COLOUR: Colour = [0x30; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Screen {
    Top = 0,
    Bottom = 1,
}

impl Screen {
    pub const BOTH: [Self; 2] = [Self::Top, Self::Bottom];

    pub fn from_number(number: u32) -> Result<Self, String> {
        let screen = Self::BOTH.get(number as usize).copied();
        screen.ok_or_else(|| format!("the screen must be 0 or 1, not {number}"))
    }

    pub fn width(self) -> usize {
        match self {
            Self::Top => 400,
            Self::Bottom => 320,
        }
    }
}

/// One screen's pixels, by row from the top left.
#[derive(Clone)]
pub(crate) struct Picture(pub Vec<Colour>);

impl Picture {
    pub fn black(screen: Screen) -> Self {
        Self(vec![[0; 3]; screen.width() * SCREEN_HEIGHT])
    }
}

/// Writes a PNG with the screens placed as on the console.
pub(crate) fn save(pictures: &[Picture; 2], file: &Path) -> Result<(), String> {
    let write = || Ok::<_, Box<dyn Error>>(fs::write(file, encode(pictures)?)?);
    write().map_err(|error| format!("cannot save the screenshot {}: {error}", file.display()))
}

fn encode([top, bottom]: &[Picture; 2]) -> Result<Vec<u8>, png::EncodingError> {
    let width = Screen::Top.width();
    let margin = vec![CASE_COLOUR; (width - Screen::Bottom.width()) / 2];
    let mut pixels = top.0.clone();
    for row in bottom.0.chunks(Screen::Bottom.width()) {
        pixels.extend([&margin, row, &margin].concat());
    }

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, 2 * SCREEN_HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}
