//! The two screens, as targets for `embedded-graphics`.
//!
//! ```
//! use embedded_graphics::pixelcolor::Rgb565;
//! use embedded_graphics::prelude::*;
//! use embedded_graphics::primitives::{Circle, PrimitiveStyle};
//! use leveret::screen::Screen;
//!
//! async fn app() -> leveret::Result<()> {
//!     let mut top = Screen::top()?;
//!     for x in 0..10 {
//!         top.clear(Rgb565::BLACK)?;
//!         Circle::new(Point::new(x, 100), 40)
//!             .into_styled(PrimitiveStyle::with_fill(Rgb565::YELLOW))
//!             .draw(&mut top)?;
//!         top.present();
//!         top.vblank().await;
//!     }
//!     Ok(())
//! }
//! # leveret::test::run(|| leveret::test::with_life_cycle(app));
//! ```
//!
//! [`Screen::draw_sprite`] and [`Screen::draw_text`] are many times as fast as its images and text.
//! The [`SystemFont`] has far more characters, such as Japanese and Cyrillic.
//!
//! [`println!`](crate::println) writes to a text console on a screen that the program has not
//! taken: the top one at first. It shows ANSI colours.

mod capture;
pub(crate) mod console;
mod display;
mod drawing;
mod font;
mod grid;
mod history;
mod pen;
mod pixels;
mod sprite;
mod system_font;
mod text;

use core::fmt;
use core::time::Duration;

use pixels::Pixels;

use super::gpu;
use crate::Result;
use crate::app::LifeCycle;
use crate::horizon::services::gsp::{Framebuffer, HEIGHT, Interrupt, Side};
use crate::time::Instant;
use crate::wait::blocking::{block, block_for};

pub(super) use capture::capture;
pub(crate) use display::open;
pub use sprite::Sprite;
pub use system_font::SystemFont;

/// The time from one vblank to the next: 59.83 frames a second.
pub const FRAME: Duration = Instant::from_ticks(4_481_136).duration_since(Instant::from_ticks(0));

/// One screen, with two framebuffers: drawing goes to the one that is not shown.
///
/// It is a `DrawTarget` of `Rgb565` that cannot fail, with (0, 0) at the top left. Dropping it
/// leaves its last picture up until the text console needs the screen.
pub struct Screen {
    side: Side,
    /// Both framebuffers. Taken by `drop`.
    pixels: Option<Pixels>,
    /// Which of them is drawn to.
    back: usize,
}

impl Screen {
    /// Takes the top screen, of 400 × 240 pixels, and makes it black.
    ///
    /// # Errors
    ///
    /// [`InUse`](crate::ErrorKind::InUse) if it is taken, and
    /// [`Unsupported`](crate::ErrorKind::Unsupported) after `screens = false`, or where
    /// [`LifeCycle::get`] fails.
    pub fn top() -> Result<Self> {
        Self::take(Side::Top)
    }

    /// Takes the bottom screen, of 320 × 240 pixels, and makes it black.
    ///
    /// # Errors
    ///
    /// As for [`top`](Self::top).
    pub fn bottom() -> Result<Self> {
        Self::take(Side::Bottom)
    }

    fn take(side: Side) -> Result<Self> {
        LifeCycle::get()?;
        let mut pixels = display::take(side)?;
        pixels.clear();
        let mut screen = Self {
            side,
            pixels: Some(pixels),
            back: 0,
        };
        screen.present();
        console::make_way();
        Ok(screen)
    }

    /// Shows what was drawn from the next vblank on, and exchanges the framebuffers.
    ///
    /// It blocks for one short request. Wait for the [`vblank`](Self::vblank) before drawing again:
    /// until then the other framebuffer, which holds the picture before, is still shown.
    pub fn present(&mut self) {
        if display::show_drawing(self.side, Framebuffer::of(self.framebuffer())) {
            self.back ^= 1;
        }
    }

    /// Waits for the first vblank after this call, and gives the moment at which it was noticed.
    ///
    /// One wait serves both screens. There is none while the program is in the menu or asleep.
    /// Once it has been closed from the menu, the waits end at the same rate with nothing shown.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing but that vblank.
    pub fn vblank(&self) -> impl Future<Output = Instant> + use<> {
        let (mut vblanks, demand) = gpu::subscribe(Interrupt::TOP_VBLANK);
        async move {
            let _demand = demand;
            vblanks.changed().await
        }
    }

    /// Blocks the thread until the next [`vblank`](Self::vblank). Panics on a thread that has an
    /// executor, whose frame loop calls `executor.block_on(screen.vblank())`.
    #[track_caller]
    pub fn blocking_vblank(&self) -> Instant {
        block("Screen::blocking_vblank", self.vblank())
    }

    /// Blocks the thread until the next vblank, or fails with
    /// [`TimedOut`](crate::ErrorKind::TimedOut).
    pub fn blocking_vblank_timeout(&self, timeout: Duration) -> Result<Instant> {
        block_for(timeout, self.vblank())
    }

    /// The RGB565 pixels that are drawn to. They lie in columns from the left, each from the
    /// bottom, so (x, y) is at `240 * x + 239 - y`.
    pub fn framebuffer(&mut self) -> &mut [u16] {
        let count = self.side.pixels();
        let both = self.pixels.as_mut().map_or(&mut [][..], Pixels::as_mut);
        &mut both[self.back * count..][..count]
    }

    fn columns(&mut self) -> &mut [[u16; HEIGHT]] {
        self.framebuffer().as_chunks_mut().0
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        display::give_back(self.side, self.pixels.take());
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Screen").field(&self.side).finish()
    }
}
