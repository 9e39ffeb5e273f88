//! Text in the system's font.

mod format;
mod scaling;

use core::fmt;
use core::ops::Range;

use embedded_graphics_core::pixelcolor::Rgb565;
use embedded_graphics_core::prelude::*;
use embedded_graphics_core::primitives::Rectangle;
use format::Font;
use scaling::Scale;

use super::drawing::visible;
use super::{Screen, Sprite};
use crate::horizon::shared_font;
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

const USUAL_HEIGHT: u8 = 15;
const DAMAGED: Error = Error::new(
    ErrorKind::InvalidData,
    "the system's font is damaged, or is in a format that is not known",
);

static FONT: Lock<Option<Font<'static>>> = Lock::new(None);

/// The font of the system's own menus, at one size. Any task or thread may use a copy.
///
/// In Japan, America and Europe it has Latin, Greek, Cyrillic, kana and kanji. A character that it
/// lacks is shown as its substitute. A line ends at `\n` or `\r\n`.
///
/// ```
/// use embedded_graphics::pixelcolor::Rgb565;
/// use embedded_graphics::prelude::*;
/// use leveret::screen::{Screen, SystemFont};
///
/// fn app() -> leveret::Result<()> {
///     let (mut top, font) = (Screen::top()?, SystemFont::get()?.with_height(20));
///     let text = "野うさぎ, заяц";
///     let left = (400 - font.measure(text).width as i32) / 2;
///     top.draw_system_text(&font, text, Point::new(left, 110), Rgb565::WHITE);
///     top.present();
///     Ok(())
/// }
/// # leveret::test::run(|| leveret::test::with_life_cycle(app));
/// ```
#[derive(Clone, Copy)]
pub struct SystemFont {
    font: Font<'static>,
    height: u8,
    scale: Scale,
}

impl SystemFont {
    /// The font, with lines 15 pixels high. The first call blocks for a few short requests.
    ///
    /// # Errors
    ///
    /// The system's if it has no font, [`WouldBlock`](ErrorKind::WouldBlock) if it is still loading
    /// it, and [`InvalidData`](ErrorKind::InvalidData) if that is damaged.
    pub fn get() -> Result<Self> {
        let font = match &mut *FONT.lock() {
            Some(font) => *font,
            none => {
                let (file, address) = shared_font::map()?;
                *none.insert(Font::read(file, address).ok_or(DAMAGED)?)
            }
        };
        Ok(Self::new(font, USUAL_HEIGHT))
    }

    fn new(font: Font<'static>, height: u8) -> Self {
        let scale = Scale::new(font.line_height, height);
        Self {
            font,
            height,
            scale,
        }
    }

    /// The same, with lines so many pixels high, from 1 to 255. Its own height is 30.
    #[must_use]
    pub fn with_height(self, pixels: u32) -> Self {
        Self::new(self.font, pixels.clamp(1, u8::MAX.into()) as u8)
    }

    /// The pixels from one line to the next.
    pub fn height(&self) -> u32 {
        self.height.into()
    }

    /// Whether it has a glyph for `character`.
    pub fn has(&self, character: char) -> bool {
        self.font.index_of(character).is_some()
    }

    /// The width of the widest line of `text`, and the height of all its lines.
    pub fn measure(&self, text: &str) -> Size {
        text.lines().fold(Size::zero(), |size, line| {
            let width = self.widths(line).last().map_or(0, |(_, width)| width);
            Size::new(
                size.width.max(width),
                size.height.saturating_add(self.height()),
            )
        })
    }

    /// As much of the first line of `text` as is no wider than `width`.
    pub fn fit<'a>(&self, text: &'a str, width: u32) -> &'a str {
        let line = text.lines().next().unwrap_or_default();
        let too_wide = self.widths(line).find(|&(_, so_far)| so_far > width);
        too_wide.map_or(line, |(index, _)| &line[..index])
    }

    /// The index of each character, and the width of the line up to its end.
    fn widths(&self, line: &str) -> impl Iterator<Item = (usize, u32)> {
        let mut pen = 0_u32;
        line.char_indices().map(move |(index, character)| {
            pen = pen.saturating_add(self.font.glyph(character).advance.into());
            (index, self.scale.covering(pen))
        })
    }

    fn draw<const H: usize>(
        &self,
        columns: &mut [[u16; H]],
        text: &str,
        corner: Point,
        ink: Rgb565,
        clip: Rectangle,
    ) {
        let across = visible(clip.top_left.x, clip.size.width, columns.len());
        let down = visible(clip.top_left.y, clip.size.height, H);
        let tops = (i64::from(corner.y)..down.end as i64).step_by(self.height.into());
        let ink = ink.into_storage();
        for (top, line) in tops.zip(text.lines()) {
            let mut pen = 0_i32;
            for glyph in line.chars().map(|character| self.font.glyph(character)) {
                let offset = self.scale.nearest(pen.saturating_add(glyph.left.into()));
                let left = i64::from(corner.x) + offset;
                pen = pen.saturating_add(glyph.advance.into());
                let Some(picture) = self.font.picture(glyph) else {
                    continue;
                };
                let (across, down) = (seen_from(left, &across), seen_from(top, &down));
                self.scale.draw(&picture, across, down, |x, y, coverage| {
                    let (x, y) = (left + i64::from(x), top + i64::from(y));
                    let pixel = &mut columns[x as usize][H - 1 - y as usize];
                    *pixel = blend(*pixel, ink, coverage);
                });
            }
        }
    }
}

/// The part of `span` from `origin` on, counted from there.
fn seen_from(origin: i64, span: &Range<usize>) -> Range<u32> {
    let shifted = |at: usize| (at as i64 - origin).clamp(0, u32::MAX.into()) as u32;
    shifted(span.start)..shifted(span.end)
}

/// With green moved to the upper half of a word, one multiplication serves all three components.
fn blend(paper: u16, ink: u16, coverage: u8) -> u16 {
    const APART: u32 = 0x07E0_F81F;
    let spread = |colour: u16| (u32::from(colour) * 0x1_0001) & APART;
    let share = (u32::from(coverage) + 4) / 8;
    let mixed = ((spread(ink) * share + spread(paper) * (32 - share)) / 32) & APART;
    (mixed | mixed >> 16) as u16
}

impl fmt::Debug for SystemFont {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SystemFont")
            .field("height", &self.height)
            .finish_non_exhaustive()
    }
}

impl Screen {
    /// Draws `text` in `ink` over what is there, from its top left `corner`. What lies outside the
    /// screen is cut off.
    pub fn draw_system_text(&mut self, font: &SystemFont, text: &str, corner: Point, ink: Rgb565) {
        self.draw_system_text_clipped(font, text, corner, ink, self.bounding_box());
    }

    /// As [`draw_system_text`](Self::draw_system_text), and cuts off what lies outside `clip` too.
    pub fn draw_system_text_clipped(
        &mut self,
        font: &SystemFont,
        text: &str,
        corner: Point,
        ink: Rgb565,
        clip: Rectangle,
    ) {
        font.draw(self.columns(), text, corner, ink, clip);
    }
}

impl<const WIDTH: usize, const HEIGHT: usize> Sprite<WIDTH, HEIGHT> {
    /// As [`Screen::draw_system_text`]. Text that is drawn here once costs only a copy in each frame.
    pub fn draw_system_text(&mut self, font: &SystemFont, text: &str, corner: Point, ink: Rgb565) {
        let clip = self.bounding_box();
        font.draw(self.columns(), text, corner, ink, clip);
    }
}
