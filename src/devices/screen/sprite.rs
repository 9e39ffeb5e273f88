//! Pictures that are stored as the screens store theirs, so that drawing one is a plain copy.

use core::fmt;
use core::ops::Range;

use embedded_graphics_core::pixelcolor::Rgb565;
use embedded_graphics_core::prelude::*;
use embedded_graphics_core::primitives::Rectangle;

use super::Screen;
use super::drawing::{from_the_bottom, hidden_before, visible};
use crate::horizon::services::gsp::HEIGHT as SCREEN_HEIGHT;

/// A picture of `WIDTH` × `HEIGHT` pixels, for [`Screen::draw_sprite`]. It takes 2 bytes a pixel,
/// so keep a large one in a `static`.
///
/// It is also a `DrawTarget`, so you can draw a shape or an image on it once, and then show it in
/// every frame at the cost of a copy.
///
/// ```
/// use embedded_graphics::pixelcolor::Rgb565;
/// use embedded_graphics::prelude::*;
/// use embedded_graphics::primitives::{Circle, PrimitiveStyle};
/// use leveret::screen::{Screen, Sprite};
///
/// fn app() -> leveret::Result<()> {
///     let mut ball = Sprite::<16, 16>::new().with_transparent(Rgb565::BLACK);
///     Circle::new(Point::zero(), 16)
///         .into_styled(PrimitiveStyle::with_fill(Rgb565::RED))
///         .draw(&mut ball)?;
///
///     let mut top = Screen::top()?;
///     top.draw_sprite(&ball, Point::new(192, 112));
///     top.present();
///     Ok(())
/// }
/// # leveret::test::run(|| leveret::test::with_life_cycle(app));
/// ```
#[derive(Clone)]
pub struct Sprite<const WIDTH: usize, const HEIGHT: usize> {
    columns: [[u16; HEIGHT]; WIDTH],
    transparent: Option<Rgb565>,
}

impl<const WIDTH: usize, const HEIGHT: usize> Sprite<WIDTH, HEIGHT> {
    /// A black sprite.
    pub const fn new() -> Self {
        Self {
            columns: [[0; HEIGHT]; WIDTH],
            transparent: None,
        }
    }

    /// Reads RGB565 pixels in rows from the top, each with its low byte first. In a `static`, that
    /// happens while the program is built.
    ///
    /// ```
    /// use leveret::screen::Sprite;
    ///
    /// static RED_AND_BLUE: Sprite<2, 1> = Sprite::from_rgb565(&[0x00, 0xF8, 0x1F, 0x00]);
    /// ```
    ///
    /// The build fails unless there are 2 bytes for each pixel:
    ///
    /// ```compile_fail,E0080
    /// use leveret::screen::Sprite;
    ///
    /// static TOO_SHORT: Sprite<2, 1> = Sprite::from_rgb565(&[0x00, 0xF8]);
    /// ```
    pub const fn from_rgb565<const BYTES: usize>(bytes: &[u8; BYTES]) -> Self {
        const {
            let message = "a sprite's data must have 2 * WIDTH * HEIGHT bytes, and no header";
            assert!(BYTES == 2 * WIDTH * HEIGHT, "{}", message);
        }
        let mut sprite = Self::new();
        let mut index = 0;
        while index < WIDTH * HEIGHT {
            let colour = bytes[2 * index] as u16 | (bytes[2 * index + 1] as u16) << 8;
            sprite.columns[index % WIDTH][HEIGHT - 1 - index / WIDTH] = colour;
            index += 1;
        }
        sprite
    }

    /// Has the pixels of `colour` left out whenever the sprite is drawn.
    #[must_use]
    pub const fn with_transparent(mut self, colour: Rgb565) -> Self {
        self.transparent = Some(colour);
        self
    }

    pub(super) fn columns(&mut self) -> &mut [[u16; HEIGHT]] {
        &mut self.columns
    }
}

impl<const WIDTH: usize, const HEIGHT: usize> Default for Sprite<WIDTH, HEIGHT> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const WIDTH: usize, const HEIGHT: usize> fmt::Debug for Sprite<WIDTH, HEIGHT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sprite<{WIDTH}, {HEIGHT}>")
    }
}

impl Screen {
    /// Draws `sprite` with its top left corner at `corner`. What lies outside the screen is cut off.
    pub fn draw_sprite<const WIDTH: usize, const HEIGHT: usize>(
        &mut self,
        sprite: &Sprite<WIDTH, HEIGHT>,
        corner: Point,
    ) {
        self.draw_sprite_part(sprite, sprite.bounding_box(), corner);
    }

    /// Draws one `part` of `sheet`, such as a tile, with that part's top left corner at `corner`.
    /// What lies outside the sheet or the screen is cut off.
    pub fn draw_sprite_part<const WIDTH: usize, const HEIGHT: usize>(
        &mut self,
        sheet: &Sprite<WIDTH, HEIGHT>,
        part: Rectangle,
        corner: Point,
    ) {
        let (columns, Rectangle { top_left, size }) = (self.columns(), part);
        let across = Overlap::new(top_left.x, size.width, WIDTH, corner.x, columns.len());
        let down = Overlap::new(top_left.y, size.height, HEIGHT, corner.y, SCREEN_HEIGHT);
        let Some((across, down)) = across.zip(down) else {
            return;
        };
        let from = from_the_bottom::<HEIGHT>(down.on_sheet);
        let to = from_the_bottom::<SCREEN_HEIGHT>(down.on_screen);
        let sources = sheet.columns[across.on_sheet].iter();
        for (source, target) in sources.zip(&mut columns[across.on_screen]) {
            let (source, target) = (&source[from.clone()], &mut target[to.clone()]);
            match sheet.transparent {
                None => target.copy_from_slice(source),
                Some(colour) => copy_all_but(colour.into_storage(), source, target),
            }
        }
    }
}

/// What is both on the sheet and on the screen, along one axis. The two are equally long.
struct Overlap {
    on_sheet: Range<usize>,
    on_screen: Range<usize>,
}

impl Overlap {
    fn new(start: i32, length: u32, sheet: usize, corner: i32, screen: usize) -> Option<Self> {
        let on_sheet = visible(start, length, sheet);
        let corner = corner.saturating_add_unsigned(hidden_before(start) as u32);
        let on_screen = visible(corner, on_sheet.len() as u32, screen);
        (!on_screen.is_empty()).then(|| {
            let first = on_sheet.start + hidden_before(corner);
            Self {
                on_sheet: first..first + on_screen.len(),
                on_screen,
            }
        })
    }
}

fn copy_all_but(transparent: u16, source: &[u16], target: &mut [u16]) {
    for (&colour, pixel) in source.iter().zip(target) {
        if colour != transparent {
            *pixel = colour;
        }
    }
}
