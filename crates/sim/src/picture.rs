//! What the screens show, and saving it.

use std::error::Error;
use std::fs;
use std::path::Path;

pub(crate) const SCREEN_HEIGHT: usize = 240;

/// Of both screens together.
pub const WIDTH: usize = 400;
/// Of both screens together.
pub const HEIGHT: usize = 2 * SCREEN_HEIGHT;
/// The X and Y of the bottom screen's top left pixel.
pub const BOTTOM_SCREEN_CORNER: [usize; 2] = [40, SCREEN_HEIGHT];

/// Red, green and blue.
pub type Colour = [u8; 3];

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

/// Writes a PNG of both screens.
pub(crate) fn save(pictures: &[Picture; 2], file: &Path) -> Result<(), String> {
    let write = || Ok::<_, Box<dyn Error>>(fs::write(file, encode(pictures)?)?);
    write().map_err(|error| format!("cannot save the screenshot {}: {error}", file.display()))
}

/// One picture, with the screens placed as on the console.
pub(crate) fn join([top, bottom]: &[Picture; 2]) -> Vec<Colour> {
    let margin = [CASE_COLOUR; BOTTOM_SCREEN_CORNER[0]];
    let mut pixels = Vec::with_capacity(WIDTH * HEIGHT);
    pixels.extend_from_slice(&top.0);
    for row in bottom.0.chunks(Screen::Bottom.width()) {
        for part in [&margin, row, &margin] {
            pixels.extend_from_slice(part);
        }
    }
    pixels
}

fn encode(pictures: &[Picture; 2]) -> Result<Vec<u8>, png::EncodingError> {
    let pixels = join(pictures);
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}

/// Scripts are passed around, so one may replace a picture but nothing else.
pub(crate) fn require_no_other_contents(file: &Path) -> Result<(), String> {
    match std::fs::read(file) {
        Ok(bytes) if !bytes.is_empty() && !bytes.starts_with(b"\x89PNG") => Err(format!(
            "the screenshot would replace {}, which is not a PNG file",
            file.display()
        )),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_may_replace_only_a_picture() {
        let crate_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        let is_allowed = |path| require_no_other_contents(&crate_folder.join(path)).is_ok();
        assert!(!is_allowed("Cargo.toml"));
        assert!(is_allowed("../../docs/window.png"));
        assert!(is_allowed("new.png"));
    }
}
